//! The onward form, and the smallest machine for a function.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Subsequential, common_prefix};
use crate::{StateId, Symbol};

impl Subsequential {
    /// The same function, with every output written as early as it can be. States on no accepting
    /// path are dropped.
    pub fn onward(&self) -> Self {
        let (machine, _) = self.trim();
        let prefixes = machine.common_prefixes();
        let prefix = |state: StateId| prefixes[state.index()].as_deref().unwrap_or_default();
        let initial = [machine.initial(), prefix(Self::START)].concat();
        let (onward, _) = Self::explore(&initial, Self::START, |&state, row| {
            let moved = prefix(state).len();
            for arc in machine.arcs(state) {
                row.arc(arc.input, &[machine.output(arc), prefix(arc.target)].concat()[moved..], arc.target);
            }
            if let Some(output) = machine.stop(state) {
                row.stop(&output[moved..]);
            }
        });
        onward
    }

    /// For each live state, the longest string with which all its complete continuations start.
    /// Estimates only shrink, so each arc is visited once for each symbol that its target loses.
    fn common_prefixes(&self) -> Vec<Option<Vec<Symbol>>> {
        let mut sources = vec![Vec::new(); self.states().len()];
        for state in self.states() {
            for arc in self.arcs(state) {
                sources[arc.target.index()].push((state, self.output(arc)));
            }
        }
        let mut prefixes: Vec<_> = self.states().map(|state| self.stop(state).map(<[_]>::to_vec)).collect();
        let mut queue: VecDeque<_> = self.states().filter(|&state| self.stop(state).is_some()).collect();
        while let Some(state) = queue.pop_front() {
            for &(source, output) in &sources[state.index()] {
                let offered = [output, prefixes[state.index()].as_deref().unwrap_or_default()].concat();
                match &mut prefixes[source.index()] {
                    Some(prefix) if offered.starts_with(prefix) => continue,
                    Some(prefix) => prefix.truncate(common_prefix(prefix, &offered)),
                    unset => *unset = Some(offered),
                }
                queue.push_back(source);
            }
        }
        prefixes
    }

    /// The onward machine with the fewest states for this function. Machines for one function
    /// give equal results. Moore's refinement: O(arcs) a round, and at worst a round a state.
    pub fn minimal(&self) -> Self {
        let machine = self.onward();
        let mut classes = vec![Self::START; machine.states().len()];
        loop {
            // A class is named by its first member.
            let mut firsts = FxHashMap::default();
            let refine = |state: StateId| {
                let arcs = machine.arcs(state).iter();
                let arcs: Vec<_> =
                    arcs.map(|arc| (arc.input, arc.output, classes[arc.target.index()])).collect();
                *firsts.entry((machine.stop(state), arcs)).or_insert(state)
            };
            let refined: Vec<StateId> = machine.states().map(refine).collect();
            if refined == classes {
                break;
            }
            classes = refined;
        }
        let (minimal, _) = Self::explore(machine.initial(), Self::START, |&state, row| {
            for arc in machine.arcs(state) {
                row.arc(arc.input, machine.output(arc), classes[arc.target.index()]);
            }
            if let Some(output) = machine.stop(state) {
                row.stop(output);
            }
        });
        minimal
    }
}
