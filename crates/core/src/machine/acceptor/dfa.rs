//! Deterministic acceptors and classifiers.

use super::automaton::{self, Automaton};
use super::{Table, compare, text};
use crate::format::wire::Writer;
use crate::graph::Graph;
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::sample::Class;
use crate::{Error, Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "dfa",
    load: |reader, signature| {
        let table = Table::load_deterministic(reader, signature.input.alphabet.len())?;
        Ok(Box::new(Dfa(Automaton::load(table, reader, signature)?)))
    },
    import: Some(|graph| {
        let automaton = Automaton::from_graph(graph)?;
        if !automaton.table.is_deterministic() {
            return Err(Error::Data("the machine is not deterministic".into()));
        }
        Ok(Box::new(Dfa(automaton)))
    }),
};

/// A deterministic finite automaton. A string that meets a missing arc is rejected.
///
/// ```
/// use fsinfer_core::machine::acceptor::{Dfa, Table};
/// use fsinfer_core::Symbol;
///
/// // Counts to four, but only tells even lengths from odd ones.
/// let step = |&count: &u32, arcs: &mut Vec<_>| arcs.push((Symbol(0), (count + 1) % 4));
/// let (table, counts) = Table::explore(0, 100, step).unwrap();
/// let even = Dfa::acceptor(table, counts.iter().map(|count| count % 2 == 0)).minimize();
/// assert_eq!(even.table().state_count(), 2);
/// assert!(even.classify(&[Symbol(0); 6]).is_some());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dfa(pub(super) Automaton);

impl Dfa {
    /// A machine that accepts in the states marked `true`. Panics unless `table` is deterministic.
    pub fn acceptor(table: Table, accepting: impl IntoIterator<Item = bool>) -> Self {
        Self::classifier(
            table,
            accepting.into_iter().map(|accepts| accepts.then_some(Class::ACCEPT)).collect(),
        )
    }

    /// A machine with a class for each state, where `None` rejects. With two-way labels the only
    /// class is [`Class::ACCEPT`]. Panics unless `table` is deterministic.
    pub fn classifier(table: Table, verdicts: Vec<Option<Class>>) -> Self {
        assert!(table.is_deterministic(), "a DFA has one arc for a state and a symbol");
        Self(Automaton::new(table, verdicts))
    }

    /// Its states and arcs.
    pub fn table(&self) -> &Table {
        &self.0.table
    }

    /// The class of the strings that end in `state`; `None` rejects.
    pub fn verdict(&self, state: StateId) -> Option<Class> {
        self.0.verdicts[state.index()]
    }

    /// The class of `word`; `None` rejects. O(|word|).
    pub fn classify(&self, word: &[Symbol]) -> Option<Class> {
        self.verdict(self.table().walk(word)?)
    }

    /// The smallest equivalent machine, without a dead state. Equivalent machines give equal results.
    #[must_use]
    pub fn minimize(&self) -> Self {
        let live = self.table().triples().filter(|arc| self.0.distance(arc.2).is_some());
        let trimmed = Table::new(self.table().state_count(), live.collect());
        let (table, old) = trimmed.minimize(|state| self.0.verdicts[state], |_| ());
        Self(Automaton::new(table, old.iter().map(|&state| self.verdict(state)).collect()))
    }

    /// The events after which a string in `state` can still be accepted; `None` is its end.
    pub(super) fn expected(&self, state: StateId) -> Vec<Option<Symbol>> {
        let end = self.verdict(state).map(|_| None);
        self.0.live_arcs(state).map(|arc| Some(arc.0)).chain(end).collect()
    }

    /// The next state, unless it is missing or dead.
    pub(super) fn live_next(&self, state: StateId, symbol: Symbol) -> Option<StateId> {
        self.table().next(state, symbol).filter(|&next| self.0.distance(next).is_some())
    }

    fn why_rejected(&self, word: &[Symbol], signature: &Signature) -> String {
        let (mut state, mut done) = (Table::START, 0);
        while let Some(next) = word.get(done).and_then(|&symbol| self.live_next(state, symbol)) {
            (state, done) = (next, done + 1);
        }
        let alphabet = &signature.input.alphabet;
        text::departure(alphabet, done, word.get(done).map(|&s| alphabet.name(s)), &self.expected(state))
    }
}

impl Machine for Dfa {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        text::size(self.table())
    }

    fn save(&self, out: &mut Writer) {
        self.0.save(out);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        automaton::answer(self.classify(query.input), signature, || self.why_rejected(query.input, signature))
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        automaton::score(self.classify(example.input), example.class)
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        self.0.sample(rng, signature, |word| self.classify(word))
    }

    fn describe(&self, signature: &Signature) -> Description {
        self.0.describe(signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(self.0.graph(signature))
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let mut steps = text::walk(self.table(), input, |_, arc| self.0.arc_text(arc, signature));
        steps.lines.push(match self.classify(input) {
            None => format!("reject: {}", self.why_rejected(input, signature)),
            verdict => automaton::verdict_name(verdict, signature).to_owned(),
        });
        Ok(steps)
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        compare::shortest(self, signature, other)
    }
}
