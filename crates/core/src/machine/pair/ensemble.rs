//! The pair ensemble: n-grams and networks in both directions, which vote on each output.

use serde::{Deserialize, Serialize};

use super::candidates::{Candidate, Effort, Panel};
use super::decode::translation;
use super::network::Network;
use super::{Backoff, Moves, PairNgram, Token};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::Graph;
use crate::machine::{
    Abilities, Answer, Description, Direction, Example, MachineKind, Query, Size, Translation,
};
use crate::{Machine, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "pair-ensemble",
    load: |reader, signature| Ok(Box::new(PairEnsemble::load(reader, signature)?)),
    import: None,
};

/// The longest input that the networks read. Longer ones are left to the n-gram.
const LONGEST_INPUT: usize = 30_000;

/// How evidence becomes probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mixture {
    /// What the n-grams' and the networks' log probabilities are multiplied by.
    pub weights: [f32; 2],
    /// The probability that the output is none of the candidates.
    pub elsewhere: f32,
}

impl Mixture {
    /// The log of a candidate's share, up to a constant.
    pub fn score(&self, candidate: &Candidate) -> f32 {
        self.weights[0] * candidate.evidence[0] + self.weights[1] * candidate.evidence[1]
    }

    /// The [score](Self::score) of probability 1, when these are the candidates.
    pub fn total(&self, candidates: &[Candidate]) -> f64 {
        let scores = candidates.iter().map(|candidate| f64::from(self.score(candidate)));
        let best = scores.clone().fold(f64::MIN, f64::max);
        best + (scores.map(|score| (score - best).exp()).sum::<f64>() / f64::from(1.0 - self.elsewhere)).ln()
    }
}

/// Several models of one set of paths. A model of pairs with features has networks alone.
#[derive(Clone, Debug)]
pub struct PairEnsemble {
    /// The n-gram, and one of the paths read backwards.
    pub(super) ngrams: Option<(PairNgram, Backoff)>,
    pub(super) moves: Moves,
    pub(super) networks: Vec<Network>,
    /// How their evidence is combined.
    pub mixture: Mixture,
}

impl PairEnsemble {
    /// The most networks.
    pub const MAX_NETWORKS: usize = 32;

    /// An ensemble of `networks` that make `moves`, from [alternate sides](super::Side::of_network).
    /// Moves of chunks come with `ngrams`: the n-gram, and one of the paths read backwards.
    pub fn new(
        ngrams: Option<(PairNgram, Backoff)>,
        moves: Moves,
        networks: Vec<Network>,
        mixture: Mixture,
    ) -> Self {
        assert_eq!(ngrams.is_some(), moves.edits().is_none(), "n-grams go with chunks");
        Self { ngrams, moves, networks, mixture }
    }

    /// The n-gram inside it, which other tools can hold. A model of pairs with features has none.
    pub fn ngram(&self) -> Option<&PairNgram> {
        self.ngrams.as_ref().map(|ngrams| &ngrams.0)
    }

    fn load(reader: &mut Reader, signature: &Signature) -> Result<Self> {
        ensure(signature.output.is_some(), "it has no output alphabet")?;
        let (mixture, count): (Mixture, usize) = reader.value()?;
        let is_sound = mixture.weights.iter().all(|weight| (0.0..=100.0).contains(weight));
        ensure(is_sound && (0.0..1.0).contains(&mixture.elsewhere), "its mixing weights are invalid")?;
        ensure((1..=Self::MAX_NETWORKS).contains(&count), "its networks are miscounted")?;
        let mut ngrams = None;
        if signature.features.is_none() {
            let ngram = PairNgram::load(reader, signature)?;
            let mirrored = Backoff::load(reader, &ngram.tokens)?;
            ngrams = Some((ngram, mirrored));
        }
        let moves = Moves::load(reader, signature, ngrams.as_ref().map(|ngrams| &ngrams.0.tokens))?;
        let networks =
            (0..count).map(|_| Network::load(reader, moves.vocabulary(signature))).collect::<Result<_>>()?;
        Ok(Self::new(ngrams, moves, networks, mixture))
    }

    /// A candidate with no evidence yet. Edits are replaced by the one path that stands for their output.
    pub(super) fn candidate(&self, input: &[Symbol], mut path: Vec<Token>) -> Candidate {
        let mut output = self.ngram().map(|ngram| ngram.tokens.written(&path)).unwrap_or_default();
        if let Some(edits) = self.moves.edits() {
            output = edits.written(input, &path);
            path = edits.path(input, &output);
        }
        Candidate { output, evidence: [0.0; 2], path }
    }

    /// The n-gram, if `query` is one that it answers alone.
    fn delegate(&self, query: &Query) -> Option<&PairNgram> {
        let readable =
            |ngram: &PairNgram| query.input.iter().all(|&symbol| !ngram.tokens.of(symbol).is_empty());
        let suits_networks =
            query.direction == Direction::Forward && (1..=LONGEST_INPUT).contains(&query.input.len());
        self.ngram().filter(|ngram| !(suits_networks && readable(ngram)))
    }

    fn translate(&self, panel: &mut Panel, nbest: Option<usize>) -> Option<Vec<Translation>> {
        let Some(count) = nbest else { return Some(vec![panel.best()?.output.into()]) };
        let found = panel.weigh(Effort::USUAL);
        let total = self.mixture.total(&found);
        let probability = |candidate: &Candidate| (f64::from(self.mixture.score(candidate)) - total).exp();
        let best = probability(found.first()?);
        let mut answers: Vec<_> =
            found.iter().map(|found| translation(found.output.clone(), probability(found))).collect();
        if found.len() < count {
            let mut further = panel.weigh(Effort::listing(count));
            further.retain(|candidate| found.iter().all(|known| known.output != candidate.output));
            // These share what calibration left over for outputs that the usual search misses.
            let spare = f64::from(self.mixture.elsewhere).min(best);
            let scale = (spare / further.iter().map(probability).sum::<f64>()).min(1.0);
            answers.extend(
                further.iter().map(|found| translation(found.output.clone(), scale * probability(found))),
            );
            answers[1..]
                .sort_by(|a, b| b.probability.unwrap_or(0.0).total_cmp(&a.probability.unwrap_or(0.0)));
        }
        answers.truncate(count);
        Some(answers)
    }
}

impl Machine for PairEnsemble {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        // Without an n-gram, the skeleton that the networks weigh is one state with a loop for each move.
        let loops = Size { states: 1, transitions: self.networks[0].layout.actions.rows - 1 };
        self.ngram().map_or(loops, Machine::size)
    }

    fn abilities(&self) -> Abilities {
        let has_ngram = self.ngrams.is_some();
        Abilities { probabilities: true, reverse: has_ngram, copies: !has_ngram, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        out.value(&(self.mixture, self.networks.len()));
        if let Some((ngram, mirrored)) = &self.ngrams {
            ngram.save(out);
            mirrored.save(out);
        }
        self.moves.save(out);
        self.networks.iter().for_each(|network| network.save(out));
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        if let Some(ngram) = self.delegate(query) {
            return ngram.answer(query, signature);
        }
        if query.input.len() > LONGEST_INPUT {
            return Answer::None(format!("it is longer than the limit of {LONGEST_INPUT} symbols"));
        }
        let found = self.consult(query.input, query.features, |panel| self.translate(panel, query.nbest));
        found.map_or_else(|| Answer::None("the search found no path".into()), Answer::Outputs)
    }

    /// With features there is no model of the inputs, so the probability is that of the output given them.
    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        match (self.ngram(), self.moves.edits()) {
            (Some(ngram), _) => ngram.score(example),
            (_, Some(edits)) if example.input.len().max(example.output.len()) <= LONGEST_INPUT => {
                let path = edits.path(example.input, example.output);
                let mut pair = [Candidate { output: Vec::new(), evidence: [0.0; 2], path }];
                self.consult(example.input, example.features, |panel| panel.score(&mut pair));
                pair[0].evidence[1].min(0.0).into()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        let ngram = self
            .ngram()
            .ok_or_else(|| self.cannot("draw pairs with features, since it has no model of their inputs"))?;
        ngram.sample(rng, signature)
    }

    fn describe(&self, signature: &Signature) -> Description {
        let mut description = self.ngram().map(|ngram| ngram.describe(signature)).unwrap_or_default();
        let parameters: usize = self.networks.iter().map(|network| network.values.len()).sum();
        let (count, width) = (self.networks.len(), self.networks[0].shape.state);
        let role = if self.ngrams.is_some() {
            "which vote with two n-grams"
        } else {
            "which copy, delete and insert"
        };
        description.lines.insert(
            0,
            format!("networks: {count} of width {width}, with {parameters} parameters in all, {role}"),
        );
        description.fields.insert("networks".to_owned(), count.into());
        description.fields.insert("parameters".to_owned(), parameters.into());
        description
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let ngram = self.ngram().ok_or_else(|| self.cannot("show a path without its features"))?;
        ngram.explain_answer(self, input, signature)
    }

    fn graph(&self, _: &Signature) -> Result<Graph> {
        Err(self.cannot(match self.ngrams {
            Some(_) => {
                "be written as states and arcs, since its networks compute weights on demand; \
                 `export --ngram` writes the n-gram inside it, and `learn --method pair-ngram` makes one alone"
            }
            None => "be written as states and arcs, since its networks compute weights on demand",
        }))
    }
}
