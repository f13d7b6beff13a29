//! From an output back to the inputs that have it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

use super::{Sdt, Step};
use crate::lattice::log_add;
use crate::machine::Translation;
use crate::{StateId, Symbol};

/// Silent cycles are followed until they add less than this share, or this many times.
const NEGLIGIBLE: f64 = 1e-12;
const MAX_LAPS: usize = 10_000;

impl Sdt {
    /// Up to `most` inputs that have `output`: the likeliest, or else the shortest. A best-first
    /// search, which leaves each state at each place in the output at most `most` times.
    pub(super) fn inputs(&self, output: &[Symbol], most: usize) -> Vec<Translation> {
        let Some((rest, _)) = self.initial.strip_scored(output).filter(|_| !self.states.is_empty()) else {
            return Vec::new();
        };
        let mut trails: Vec<Option<(usize, Symbol)>> = vec![None];
        // Costs are not negative, so their bits have their order.
        let mut heap = BinaryHeap::from([Reverse((0_u64, 0, Some(StateId(0)), rest.len()))]);
        let mut departures: FxHashMap<(StateId, usize), usize> = FxHashMap::default();
        let mut found = Vec::new();
        while found.len() < most
            && let Some(Reverse((cost, trail, state, left))) = heap.pop()
        {
            let cost = f64::from_bits(cost);
            let Some(state) = state else {
                let letters = std::iter::successors(trails[trail], |from| trails[from.0]).map(|from| from.1);
                found.push((letters.collect::<Vec<_>>().into_iter().rev().collect(), cost));
                continue;
            };
            let departed = departures.entry((state, left)).or_default();
            *departed += 1;
            if *departed > most {
                continue;
            }
            for (next, left, score) in self.ways(state, &output[output.len() - left..]) {
                let cost = cost + if self.probabilistic { score.abs() } else { 1.0 };
                let trail = next.map_or(trail, |(letter, _)| {
                    trails.push(Some((trail, letter)));
                    trails.len() - 1
                });
                heap.push(Reverse((cost.to_bits(), trail, next.map(|next| next.1), left)));
            }
        }
        let total = (self.probabilistic && !found.is_empty()).then(|| self.output_score(rest));
        let translation = |(output, cost): (Vec<Symbol>, f64)| Translation {
            output,
            probability: total.map(|total| (-cost - total).exp().min(1.0)),
            certain: None,
        };
        found.into_iter().map(translation).collect()
    }

    /// The steps from `state` that can write the start of `text`, or all of it if they stop: each
    /// with its letter and target, the length of the text left, and its log probability.
    fn ways(
        &self,
        state: StateId,
        text: &[Symbol],
    ) -> impl Iterator<Item = (Option<(Symbol, StateId)>, usize, f64)> {
        self.states[state.index()].steps().filter_map(move |(Step { output, probability }, next)| {
            let (rest, score) = output.strip_scored(text)?;
            (next.is_some() || rest.is_empty()).then(|| (next, rest.len(), score + probability.ln()))
        })
    }

    /// The log probability that the start state writes `text`, on any input.
    fn output_score(&self, text: &[Symbol]) -> f64 {
        let mut waiting = BTreeMap::from([((Reverse(text.len()), 0, StateId(0)), 0.0)]);
        let mut arrived: FxHashMap<(usize, StateId), f64> = FxHashMap::default();
        let mut total = f64::NEG_INFINITY;
        while let Some(((Reverse(left), lap, state), score)) = waiting.pop_first() {
            let so_far = arrived.entry((left, state)).or_insert(f64::NEG_INFINITY);
            *so_far = log_add(*so_far, score);
            if score < *so_far + NEGLIGIBLE.ln() || lap > MAX_LAPS {
                continue;
            }
            for (next, rest, step) in self.ways(state, &text[text.len() - left..]) {
                let lap = if rest == left { lap + 1 } else { 0 };
                let sum = match next {
                    Some((_, target)) => {
                        waiting.entry((Reverse(rest), lap, target)).or_insert(f64::NEG_INFINITY)
                    }
                    None => &mut total,
                };
                *sum = log_add(*sum, score + step);
            }
        }
        total
    }
}
