//! How well a spectral automaton predicts examples, and how much smoothing it needs.

use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::{Smoothing, WeightedAutomaton, Weights};

/// The most held-out symbols on which ranks are compared.
const MOST_JUDGED: usize = 60_000;
/// A step costs in proportion to the alphabet, so beyond this size fewer symbols are judged.
const USUAL_ALPHABET: usize = 100;

/// Compares automata on examples.
pub(super) struct Judge<'a> {
    pub smoothing: Smoothing,
    pub held: &'a Tally,
    /// Whether those are the training examples, because none could be held out.
    pub is_training: bool,
}

impl Judge<'_> {
    /// The loss of `weights` under its best smoothing, and the share of that smoothing.
    pub fn loss(&self, weights: Weights) -> Option<(f64, f64)> {
        let (held, Smoothing { share: least, background, .. }) = (self.held, &self.smoothing);
        let charge = if self.is_training { (weights.states() * background.len()) as f64 } else { 0.0 };
        let machine = WeightedAutomaton::new(weights, Smoothing { share: 0.0, ..self.smoothing.clone() })?;
        let most = (MOST_JUDGED * USUAL_ALPHABET / background.len()).clamp(1_000, MOST_JUDGED);
        let judged = (0..held.len()).step_by(held.inputs.items().len().div_ceil(most).max(1));
        let events = |index: usize| held.inputs[index].iter().map(|symbol| symbol.index());
        if held.listed.is_some() {
            // The table may leave strings out, so compare proportions.
            let pairs: Vec<(f64, f64)> =
                judged.map(|index| (machine.weights().weight(events(index)), held.weights[index])).collect();
            let sums = pairs.iter().fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
            let distance: f64 = pairs.iter().map(|pair| (pair.0 / sums.0 - pair.1 / sums.1).abs()).sum();
            return distance.is_finite().then_some((distance, (distance * 0.01).clamp(*least, 0.1)));
        }
        let mut steps = Vec::new();
        for index in judged {
            let usual = events(index).chain([background.len() - 1]).map(|event| background[event]);
            steps.extend(
                machine
                    .steps(events(index))
                    .take(most)
                    .zip(usual)
                    .map(|(own, usual)| (own, usual, held.weights[index])),
            );
        }
        let loss = |share: f64| {
            -steps.iter().map(|(own, usual, weight)| weight * (own + share * (usual - own)).ln()).sum::<f64>()
        };
        let shares = [*least, 1e-4, 1e-3, 0.005, 0.02, 0.1].into_iter().filter(|share| share >= least);
        shares.map(|share| (loss(share) + 0.5 * charge, share)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// How much worse than the `least` loss a simpler automaton may be.
    pub fn margin(&self, least: f64) -> f64 {
        if self.held.listed.is_some() { least * 0.2 + 1e-11 } else { 1.0 }
    }
}
