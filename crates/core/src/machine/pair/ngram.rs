//! The pair n-gram: a joint model of inputs and outputs.

use std::sync::OnceLock;

use rand::RngExt;

use super::backoff::{Backoff, ROOT, log_probability};
use super::walks::ChunkIndex;
use super::{Token, Tokens};
use crate::format::wire::{Reader, Writer};
use crate::graph::Graph;
use crate::machine::{Abilities, Answer, Description, Direction, Example, MachineKind, Query, Size};
use crate::{Error, Machine, Result, Rng, Signature, StateId, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "pair-ngram",
    load: |reader, signature| Ok(Box::new(PairNgram::load(reader, signature)?)),
    import: None,
};

/// The most symbols in a random input.
const LONGEST_SAMPLE: usize = 100_000;

/// An n-gram model of paths of [`Tokens`]. A pair's probability is the sum over its paths.
#[derive(Clone, Debug)]
pub struct PairNgram {
    pub(super) tokens: Tokens,
    pub(super) model: Backoff,
    /// Built when it first runs in reverse.
    pub(super) by_chunk: OnceLock<ChunkIndex>,
}

impl PairNgram {
    /// The machine whose paths over `tokens` have the probabilities of `model`.
    pub fn new(tokens: Tokens, model: Backoff) -> Self {
        Self { tokens, model, by_chunk: OnceLock::new() }
    }

    pub(super) fn load(reader: &mut Reader, signature: &Signature) -> Result<Self> {
        let tokens = Tokens::load(reader, signature)?;
        let model = Backoff::load(reader, &tokens)?;
        Ok(Self::new(tokens, model))
    }

    /// A random token in `state`. An arc's probability includes its share of the back-off weight,
    /// so only the rest of it is drawn before backing off.
    fn draw(&self, mut state: StateId, rng: &mut Rng) -> Token {
        loop {
            let (back, arcs) = self.model.state(state);
            let weight = if state == ROOT { 0.0 } else { log_probability(back.cost()).exp() };
            let mut left = rng.random::<f64>() - weight;
            for arc in arcs.iter().take(if left < 0.0 { 0 } else { usize::MAX }) {
                let below = weight * log_probability(self.model.step(back.target(), arc.token()).0).exp();
                left -= log_probability(arc.cost()).exp() - below;
                if left < 0.0 {
                    return arc.token();
                }
            }
            if state == ROOT {
                return arcs[arcs.len() - 1].token();
            }
            state = back.target();
        }
    }
}

impl Machine for PairNgram {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.model.size()
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, reverse: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        self.tokens.save(out);
        self.model.save(out);
    }

    fn answer(&self, query: &Query, _: &Signature) -> Answer {
        match (self.translate(query), query.direction) {
            (Some(found), _) => Answer::Outputs(found),
            (None, Direction::Forward) => Answer::None("no training pair reads one of its symbols".into()),
            (None, Direction::Reverse) => Answer::None("no chunks seen in training spell it".into()),
        }
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        self.joint(example.input, example.output)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut path, mut state) = (Vec::new(), self.model.start());
        for _ in 0..LONGEST_SAMPLE {
            let token = self.draw(state, rng);
            let ends = self.tokens.input(token).is_none();
            // Only an empty input ends with a chunk.
            if ends && !path.is_empty() && !self.tokens.chunk(token).is_empty() {
                continue;
            }
            path.push(token);
            if ends {
                return Ok(Example::pair(self.tokens.read(&path), self.tokens.written(&path)));
            }
            state = self.model.step(state, token).1;
        }
        Err(Error::Limit(format!("a random pair passed {LONGEST_SAMPLE} symbols; try another --seed")))
    }

    fn describe(&self, signature: &Signature) -> Description {
        self.describe_tokens(signature)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        self.explain_answer(self, input, signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(self.to_graph(signature))
    }
}
