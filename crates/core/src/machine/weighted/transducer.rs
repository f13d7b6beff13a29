//! A joint distribution over pairs, with hidden states.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::decode::{Decoder, Side};
use super::weights::{Totals, choose};
use super::{Edit, EditWeights, graph};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::{Flavour, Graph};
use crate::lattice::log_add;
use crate::machine::{
    Abilities, Answer, Description, Direction, Example, MachineKind, Query, Size, Translation,
};
use crate::{Machine, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "weighted-transducer", load, import: Some(import) };

/// The most symbols on one side of a pair.
const MAX_PAIR_LENGTH: usize = 10_000;
/// The most numbers that the backward pass of one query may hold.
const MAX_DECODING: usize = 1 << 26;

/// A weighted transducer, mixed with a fallback that keeps every pair possible.
///
/// A pair whose weight is negative, or above 1, has only the fallback's probability.
#[derive(Clone, Debug)]
pub struct WeightedTransducer {
    /// The transducer itself, then the fallback if there is one.
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
struct Part {
    share: f64,
    machine: EditWeights,
    totals: Totals,
    sides: [OnceLock<Option<Side>>; 2],
}

impl Part {
    fn new(share: f64, machine: EditWeights) -> Option<Self> {
        Some(Self { share, totals: machine.weights.totals()?, machine, sides: Default::default() })
    }

    fn score(&self, input: &[Symbol], output: &[Symbol]) -> f64 {
        let log_weight = self.machine.log_weight(input, output);
        if log_weight > 1e-6 { f64::NEG_INFINITY } else { self.share.ln() + log_weight }
    }

    fn decoder<'a>(&'a self, query: &Query<'a>) -> Option<Decoder<'a>> {
        let side =
            self.sides[query.direction as usize].get_or_init(|| Side::new(&self.machine, query.direction));
        Some(Decoder::new(&self.machine, side.as_ref()?, query.input))
    }
}

impl WeightedTransducer {
    /// `machine`, giving a share of the probability to a fallback. `None` if the weights of either
    /// have no positive finite sum.
    pub fn new(machine: EditWeights, fallback: Option<(f64, EditWeights)>) -> Option<Self> {
        let main = (1.0 - fallback.as_ref().map_or(0.0, |fallback| fallback.0), machine);
        let parts = [main].into_iter().chain(fallback).map(|(share, machine)| Part::new(share, machine));
        Some(Self { parts: parts.collect::<Option<_>>()? })
    }

    /// Outputs to rescore, and the log probability of the given string.
    fn candidates(&self, query: &Query, count: usize, symbols: usize) -> (BTreeSet<Vec<Symbol>>, f64) {
        let (mut outputs, mut log_marginal) = (BTreeSet::new(), f64::NEG_INFINITY);
        for part in &self.parts {
            let Some(decoder) = part.decoder(query) else { continue };
            let own = part.share.ln() + decoder.log_marginal;
            log_marginal = log_add(log_marginal, own);
            if outputs.len() < count || own - log_marginal > -7.0 {
                outputs.extend(decoder.best(count, symbols));
            }
        }
        (outputs, log_marginal)
    }

    fn main(&self) -> &EditWeights {
        &self.parts[0].machine
    }
}

impl Machine for WeightedTransducer {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.main().weights.size()
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, reverse: true, ..Abilities::default() }
    }

    fn longest(&self) -> usize {
        MAX_PAIR_LENGTH
    }

    fn save(&self, out: &mut Writer) {
        self.main().save(out);
        out.value(&self.parts.get(1).map(|fallback| fallback.share));
        self.parts[1..].iter().for_each(|fallback| fallback.machine.save(out));
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let is_forward = query.direction == Direction::Forward;
        let written = signature.output.as_ref().filter(|_| is_forward).unwrap_or(&signature.input);
        let (count, symbols) = (query.nbest.unwrap_or(1).max(1), written.alphabet.len());
        if query.input.len() * symbols * self.main().weights.states() > MAX_DECODING {
            return Answer::None("the input is too long for this model to decode; cut it into parts".into());
        }
        let (outputs, log_marginal) = self.candidates(query, count, symbols);
        let joint = |output: &[Symbol]| match is_forward {
            true => self.score(&Example::pair(query.input, output)),
            false => self.score(&Example::pair(output, query.input)),
        };
        let mut scored: Vec<_> = outputs.into_iter().map(|output| (joint(&output), output)).collect();
        scored.retain(|candidate| candidate.0 > f64::NEG_INFINITY);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Negative weights can leave the marginal below the outputs that were found.
        let total =
            scored.iter().fold(f64::NEG_INFINITY, |sum, found| log_add(sum, found.0)).max(log_marginal);
        let found: Vec<_> = (scored.into_iter().take(count))
            .map(|(score, output)| Translation { probability: Some((score - total).exp()), ..output.into() })
            .collect();
        if found.is_empty() {
            Answer::None("no path of the model reads it".into())
        } else {
            Answer::Outputs(found)
        }
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        let scores = self.parts.iter().map(|part| part.score(example.input, example.output));
        scores.fold(f64::NEG_INFINITY, log_add).min(0.0)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let part = &self.parts[choose(self.parts.iter().map(|part| part.share), rng).unwrap_or(0)];
        let (input, output) = part.machine.spell(&part.machine.weights.draw(&part.totals, rng)?);
        Ok(Example::pair(input, output))
    }

    fn describe(&self, signature: &Signature) -> Description {
        graph::describe(&self.main().weights, &self.main().edits, signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(graph::of(&self.main().weights, &self.main().edits, 1.0 - self.parts[0].share, signature))
    }
}

fn load(input: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    let outputs = &signature.output.as_ref().ok_or_else(|| damaged("it has no output symbols"))?.alphabet;
    let machine = EditWeights::load(input, &signature.input.alphabet, outputs)?;
    let mut fallback = None;
    if let Some(share) = input.value::<Option<f64>>()? {
        ensure((0.0..=1.0).contains(&share), "its smoothing is invalid")?;
        fallback = Some((share, EditWeights::load(input, &signature.input.alphabet, outputs)?));
    }
    Ok(Box::new(
        WeightedTransducer::new(machine, fallback).ok_or_else(|| damaged("its weights have no sum"))?,
    ))
}

fn import(graph: &Graph) -> Result<Box<dyn Machine>> {
    let edits: BTreeSet<Edit> = graph.arcs.iter().map(Edit::of).filter(|edit| edit.size() > 0).collect();
    let edits = Vec::from_iter(edits);
    let weights =
        graph::weights(graph, Flavour::Transducer, edits.len(), |edit| edits.binary_search(&edit).ok())?;
    let machine = WeightedTransducer::new(EditWeights::new(&edits, &weights), None);
    Ok(Box::new(machine.ok_or_else(graph::no_distribution)?))
}
