//! Nondeterministic acceptors.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::automaton::{self, Automaton};
use super::table::EPSILON;
use super::{Dfa, Table, compare, text};
use crate::format::wire::Writer;
use crate::graph::Graph;
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::sample::Class;
use crate::{Error, Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "nfa",
    load: |reader, signature| {
        let table = Table::load(reader, signature.input.alphabet.len())?;
        Ok(Box::new(Nfa::of(Automaton::load(table, reader, signature)?)))
    },
    import: Some(|graph| Ok(Box::new(Nfa::of(Automaton::from_graph(graph)?)))),
};

/// The states that the subset construction may handle, beyond a few for each of the machine's own.
const SUBSET_WORK: usize = 10_000_000;

/// A nondeterministic finite automaton. A string with paths to several classes gets the first.
#[derive(Clone, Debug)]
pub struct Nfa {
    automaton: Automaton,
    /// If it is a tree, which is no larger once deterministic, that machine. It answers in one pass.
    prefix_tree: OnceLock<Option<Dfa>>,
}

impl Nfa {
    /// A machine with a class for each state, as for [`Dfa::classifier`].
    pub fn new(table: Table, verdicts: Vec<Option<Class>>) -> Self {
        Self::of(Automaton::new(table, verdicts))
    }

    pub(super) fn of(automaton: Automaton) -> Self {
        Self { automaton, prefix_tree: OnceLock::new() }
    }

    /// `states` and all that they reach by reading nothing, sorted.
    fn closure(&self, mut states: Vec<StateId>) -> Vec<StateId> {
        let silent = |state| self.automaton.table.all_next(state, EPSILON);
        let mut pending: Vec<StateId> = states.iter().flat_map(|&state| silent(state)).copied().collect();
        let mut seen = FxHashSet::default();
        while let Some(state) = pending.pop() {
            if seen.insert(state) {
                states.push(state);
                pending.extend(silent(state));
            }
        }
        states.sort_unstable();
        states.dedup();
        states
    }

    fn verdict(&self, states: &[StateId]) -> Option<Class> {
        states.iter().filter_map(|state| self.automaton.verdicts[state.index()]).min()
    }

    /// The class of `word`; `None` rejects.
    pub fn classify(&self, word: &[Symbol]) -> Option<Class> {
        let is_tree = self.automaton.table.arc_count() < self.automaton.table.state_count();
        match self.prefix_tree.get_or_init(|| is_tree.then(|| self.determinize().ok()).flatten()) {
            Some(tree) => tree.classify(word),
            None => self.follow_all_paths(word),
        }
    }

    pub(super) fn follow_all_paths(&self, word: &[Symbol]) -> Option<Class> {
        let step = |states: Vec<StateId>, &symbol| {
            self.closure(
                states.iter().flat_map(|&s| self.automaton.table.all_next(s, symbol)).copied().collect(),
            )
        };
        self.verdict(&word.iter().fold(self.closure(vec![Table::START]), step))
    }

    /// An equivalent deterministic machine, by the subset construction.
    pub fn determinize(&self) -> Result<Dfa> {
        let limit = SUBSET_WORK + 4 * self.automaton.table.state_count();
        let mut work = 0;
        let explored = Table::explore(self.closure(vec![Table::START]), limit, |states, out| {
            if work > limit {
                return;
            }
            let mut arcs: Vec<_> =
                states.iter().flat_map(|&state| self.automaton.table.arcs(state)).collect();
            arcs.sort_unstable();
            for same in arcs.chunk_by(|a, b| a.0 == b.0).filter(|same| same[0].0 != EPSILON) {
                let next = self.closure(same.iter().map(|arc| arc.1).collect());
                work += next.len();
                out.push((same[0].0, next));
            }
        });
        let (table, subsets) = explored.filter(|_| work <= limit).ok_or_else(|| {
            Error::Limit("the machine is too large once deterministic; run eval on each model instead".into())
        })?;
        Ok(Dfa::classifier(table, subsets.iter().map(|states| self.verdict(states)).collect()))
    }
}

impl Machine for Nfa {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        text::size(&self.automaton.table)
    }

    fn save(&self, out: &mut Writer) {
        self.automaton.save(out);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        automaton::answer(self.classify(query.input), signature, || "no path accepts it".to_owned())
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        automaton::score(self.classify(example.input), example.class)
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        self.automaton.sample(rng, signature, |word| self.classify(word))
    }

    fn describe(&self, signature: &Signature) -> Description {
        self.automaton.describe(signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(self.automaton.graph(signature))
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        compare::shortest(self, signature, other)
    }
}
