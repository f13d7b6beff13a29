//! Onwarding and the canonical form.
//!
//! Prefix-free sets factor uniquely into primes, so a list of primes behaves like a string, and an
//! SDT like a subsequential transducer that writes primes. Both steps are the usual ones for those.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{OutputSet, Product, Sdt, State, Step, sources};
use crate::StateId;

impl Sdt {
    /// The same relation, with every output a list of primes written as early as it can be.
    /// Probabilities are dropped.
    pub fn onward(&self) -> Self {
        if self.states.is_empty() {
            return Self::default();
        }
        let machine = self.in_primes();
        let shared = machine.shared_lengths();
        let moved = |output: &Product, target: Option<StateId>, skipped: usize| -> Product {
            let length = output.factors().len() + target.map_or(0, |target| shared[target.index()]);
            let primes = machine.primes_after(output, target).take(length);
            if length == skipped { Product::default() } else { primes.skip(skipped).cloned().collect() }
        };
        let states = machine.states.iter().zip(&shared);
        let states = states
            .map(|(state, &skipped)| state.map_steps(|step, to| Step::new(moved(&step.output, to, skipped))));
        Self::new(moved(&machine.initial, Some(StateId(0)), 0), states.collect())
    }

    /// The onward machine with the fewest states. Two machines define one relation exactly when
    /// their canonical forms are equal.
    pub fn canonical(&self) -> Self {
        let onward = self.onward();
        let classes = equivalence_classes(&onward.states);
        let mut first = FxHashMap::default();
        let merged: Vec<StateId> = (0..classes.len())
            .map(|state| *first.entry(classes[state]).or_insert(StateId::new(state)))
            .collect();
        let Self { initial, mut states, .. } = onward;
        for (_, _, target) in states.iter_mut().flat_map(|state| &mut state.edges) {
            *target = merged[target.index()];
        }
        Self::new(initial, states)
    }

    /// The same machine with every set factored.
    pub(super) fn in_primes(&self) -> Self {
        let mut factored: FxHashMap<OutputSet, Product> = FxHashMap::default();
        let (initial, states) =
            self.map_sets(|set| factored.entry(set.clone()).or_insert_with(|| set.primes()).clone());
        Self::new(initial, states)
    }

    /// The factors of `output`, then those written on the least input that `target` accepts.
    fn primes_after<'a>(
        &'a self,
        output: &'a Product,
        target: Option<StateId>,
    ) -> impl Iterator<Item = &'a OutputSet> {
        let steps = std::iter::successors(Some((output, target)), |&(_, state)| {
            let (step, next) = self.exit(state?);
            Some((&step.output, next.map(|next| next.1)))
        });
        steps.flat_map(|(output, _)| output.factors())
    }

    /// For each state, how many primes begin the outputs of every input that it accepts. They
    /// begin the output of its least input in particular, so only their number need be stored.
    fn shared_lengths(&self) -> Vec<usize> {
        let sources = sources(&self.states);
        let mut order: Vec<usize> = (0..self.states.len()).collect();
        order.sort_by_key(|&state| self.distances[state]);
        let mut queue = VecDeque::from(order);
        let mut is_queued = vec![true; self.states.len()];
        let mut shared = vec![usize::MAX; self.states.len()];
        while let Some(state) = queue.pop_front() {
            is_queued[state] = false;
            let target = |next: Option<(_, StateId)>| next.map(|next| next.1);
            let bound = |step: &Step, next| {
                step.output.factors().len().saturating_add(target(next).map_or(0, |to| shared[to.index()]))
            };
            let (exit, exit_next) = self.exit(StateId::new(state));
            let mut length = bound(exit, exit_next);
            for (step, next) in self.states[state].steps().filter(|&(_, next)| next != exit_next) {
                let reference = self.primes_after(&exit.output, target(exit_next));
                let both = reference.zip(self.primes_after(&step.output, target(next)));
                length = both.take(length.min(bound(step, next))).take_while(|(a, b)| a == b).count();
            }
            if length < shared[state] {
                shared[state] = length;
                queue.extend(
                    sources[state].iter().filter(|&&source| !std::mem::replace(&mut is_queued[source], true)),
                );
            }
        }
        shared
    }
}

/// Partition refinement: states stay together while their letters, outputs and target classes
/// agree. The largest part of a class keeps its number, and only the sources of renumbered states
/// are looked at again.
fn equivalence_classes(states: &[State]) -> Vec<usize> {
    let sources = sources(states);
    let mut classes = vec![0; states.len()];
    let mut members: Vec<rustc_hash::FxHashSet<usize>> = vec![(0..states.len()).collect()];
    let mut stale: Vec<usize> = (0..states.len()).collect();
    while !stale.is_empty() {
        stale.sort_unstable_by_key(|&state| (classes[state], state));
        stale.dedup();
        let mut parts = Vec::new();
        for group in stale.chunk_by(|&a, &b| classes[a] == classes[b]) {
            let mut by_behaviour: FxHashMap<Vec<_>, Vec<usize>> = FxHashMap::default();
            for &state in group {
                let behaviour = states[state].steps().map(|(step, next)| {
                    (&step.output, next.map(|(letter, target)| (letter, classes[target.index()])))
                });
                by_behaviour.entry(behaviour.collect()).or_default().push(state);
            }
            let mut split: Vec<Vec<usize>> = by_behaviour.into_values().collect();
            split.sort_unstable_by_key(Vec::len);
            // A stale state leads to a new class and the others do not, so those are one more part.
            let class = &members[classes[group[0]]];
            if class.len() - group.len() < split[split.len() - 1].len() {
                split.pop();
                let others = class.iter().copied().filter(|state| group.binary_search(state).is_err());
                split.push(others.collect());
            }
            parts.extend(split.into_iter().filter(|part| !part.is_empty()));
        }
        stale.clear();
        for part in parts {
            for &state in &part {
                members[classes[state]].remove(&state);
                classes[state] = members.len();
                stale.extend(&sources[state]);
            }
            members.push(part.into_iter().collect());
        }
    }
    classes
}
