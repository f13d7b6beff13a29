//! A sample from which OSTIA recovers a machine.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use super::compare::shortest_difference;
use super::{ShortestPaths, Subsequential};
use crate::{Error, Result, StateId, Symbol};

/// Every pair of states is compared, so larger machines are refused.
const MAX_STATES: usize = 500;

impl Subsequential {
    /// The characteristic inputs of a minimal onward machine, shortest first: each arc, followed by
    /// suffixes that show its output whole and that tell its target from every other state.
    pub(super) fn characteristic_inputs(&self) -> Result<Vec<Vec<Symbol>>> {
        if self.states().len() > MAX_STATES {
            return Err(Error::Limit(format!(
                "a characteristic sample is limited to {MAX_STATES} states, and this machine has {}",
                self.states().len()
            )));
        }
        let paths = ShortestPaths::of(self);
        let mut suffixes: Vec<_> = self.states().map(|state| self.diverging(state, &paths)).collect();
        for state in self.states() {
            for earlier in self.states().take(state.index()) {
                let suffix = shortest_difference([self; 2], [state, earlier], [&[]; 2])?;
                suffixes[state.index()].extend(suffix.clone());
                suffixes[earlier.index()].extend(suffix);
            }
        }
        let mut inputs = Vec::from_iter(suffixes[0].iter().cloned());
        for state in self.states() {
            let access = paths.access(state);
            for arc in self.arcs(state) {
                let after = suffixes[arc.target.index()].iter();
                inputs.extend(after.map(|suffix| [&access[..], &[arc.input], suffix].concat()));
            }
        }
        inputs.retain(|input| self.accepts(input));
        inputs.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        inputs.dedup();
        Ok(inputs)
    }

    /// The shortest completion of `start`, and completions whose outputs share no first symbol.
    fn diverging(&self, start: StateId, paths: &ShortestPaths) -> BTreeSet<Vec<Symbol>> {
        let mut found = BTreeSet::from([paths.completion(start).collect()]);
        let mut first = None;
        let mut seen = FxHashSet::from_iter([start]);
        let mut silent = VecDeque::from([(start, Vec::new())]);
        while let Some((state, prefix)) = silent.pop_front() {
            let mut endings = Vec::from_iter(self.stop(state).map(|output| (output.first(), prefix.clone())));
            for arc in self.arcs(state) {
                let mut input = [&prefix[..], &[arc.input]].concat();
                if let Some(letter) = self.output(arc).first() {
                    input.extend(paths.completion(arc.target));
                    endings.push((Some(letter), input));
                } else if seen.insert(arc.target) {
                    silent.push_back((arc.target, input));
                }
            }
            for (letter, input) in endings {
                if letter.is_none() || first != letter {
                    found.insert(input);
                    if letter.is_none() || first.is_some() {
                        return found;
                    }
                    first = letter;
                }
            }
        }
        found
    }
}
