//! A subsequential transducer with every state and transition listed.

use std::hash::Hash;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::run::{self, Run};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::Graph;
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::symbols::Strings;
use crate::{Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "subsequential",
    load: Subsequential::load,
    import: Some(|graph| Ok(Box::new(Subsequential::import(graph)?))),
};

/// An arc of a [`Subsequential`] transducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    /// The symbol read.
    pub input: Symbol,
    /// Where it leads.
    pub target: StateId,
    /// The number of its output. Equal outputs have equal numbers.
    pub(super) output: u32,
}

/// A deterministic transducer that writes a string on starting, on each arc and on stopping.
///
/// ```
/// use fsinfer_core::Symbol;
/// use fsinfer_core::machine::transducer::Subsequential;
///
/// let a = Symbol(0);
/// // Keeps every second symbol. The states are "odd" and "even".
/// let (halve, _) = Subsequential::explore(&[], false, |&odd, row| {
///     row.arc(a, &[a][..usize::from(odd)], !odd);
///     row.stop(&[]);
/// });
/// assert_eq!(halve.translate(&[a; 5]), Some(vec![a; 2]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subsequential {
    initial: Vec<Symbol>,
    /// Each state's arcs, sorted by input.
    arcs: Strings<Transition>,
    /// The number of each state's final output.
    stops: Vec<Option<u32>>,
    outputs: Strings,
}

/// Takes the arcs and the final output of one state, for [`Subsequential::explore`].
#[derive(Debug)]
pub struct Row<K> {
    arcs: Vec<(Symbol, u32, K)>,
    stop: Option<u32>,
    outputs: Strings,
    numbers: FxHashMap<Vec<Symbol>, u32>,
}

impl<K> Row<K> {
    /// Adds an arc. Each `input` may be given once, in any order.
    pub fn arc(&mut self, input: Symbol, output: &[Symbol], target: K) {
        let output = self.number(output);
        self.arcs.push((input, output, target));
    }

    /// Makes the state final.
    pub fn stop(&mut self, output: &[Symbol]) {
        self.stop = Some(self.number(output));
    }

    fn number(&mut self, output: &[Symbol]) -> u32 {
        self.numbers.get(output).copied().unwrap_or_else(|| {
            let number = self.outputs.len() as u32;
            self.outputs.push(output);
            self.numbers.insert(output.to_vec(), number);
            number
        })
    }
}

impl Subsequential {
    /// The state in which every path starts.
    pub const START: StateId = StateId(0);

    /// The machine of the states reachable from `start`, each described by `fill`, and the key of
    /// each. States are numbered breadth first, in the order of symbols.
    pub fn explore<K: Clone + Eq + Hash>(
        initial: &[Symbol],
        start: K,
        mut fill: impl FnMut(&K, &mut Row<K>),
    ) -> (Self, Vec<K>) {
        let mut row =
            Row { arcs: Vec::new(), stop: None, outputs: Strings::default(), numbers: FxHashMap::default() };
        let mut ids = FxHashMap::from_iter([(start.clone(), Self::START)]);
        let (mut keys, mut arcs, mut stops) = (vec![start], Strings::default(), Vec::new());
        while let Some(key) = keys.get(stops.len()) {
            fill(key, &mut row);
            stops.push(row.stop.take());
            row.arcs.sort_unstable_by_key(|arc| arc.0);
            arcs.push_with(|arcs| {
                for (input, output, key) in row.arcs.drain(..) {
                    let target = *ids.entry(key).or_insert_with_key(|key| {
                        keys.push(key.clone());
                        StateId::new(keys.len() - 1)
                    });
                    arcs.push(Transition { input, target, output });
                }
            });
        }
        (Self { initial: initial.to_vec(), arcs, stops, outputs: row.outputs }, keys)
    }

    /// Every state.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + DoubleEndedIterator + use<> {
        (0..self.stops.len() as u32).map(StateId)
    }

    /// What it writes before reading anything.
    pub fn initial(&self) -> &[Symbol] {
        &self.initial
    }

    /// The arcs that leave `state`, sorted by input.
    #[inline]
    pub fn arcs(&self, state: StateId) -> &[Transition] {
        &self.arcs[state.index()]
    }

    /// The arc that reads `input` from `state`.
    #[inline]
    pub fn arc(&self, state: StateId, input: Symbol) -> Option<&Transition> {
        self.arc_number(state, input).map(|number| &self.arcs.items()[number])
    }

    /// The position of that arc among all arcs, which are ordered by state and then by input.
    #[inline]
    pub fn arc_number(&self, state: StateId, input: Symbol) -> Option<usize> {
        let arcs = self.arcs(state);
        let place = match arcs.get(input.index()) {
            Some(arc) if arc.input == input => input.index(),
            _ => arcs.binary_search_by_key(&input, |arc| arc.input).ok()?,
        };
        Some(self.arcs.span(state.index()).start + place)
    }

    /// What `arc` writes.
    #[inline]
    pub fn output(&self, arc: &Transition) -> &[Symbol] {
        &self.outputs[arc.output as usize]
    }

    /// What it writes on stopping in `state`, if that state is final.
    #[inline]
    pub fn stop(&self, state: StateId) -> Option<&[Symbol]> {
        self.stops[state.index()].map(|output| &self.outputs[output as usize])
    }

    /// The state that `input` leads to from `state`.
    pub fn walk(&self, state: StateId, input: &[Symbol]) -> Option<StateId> {
        input.iter().try_fold(state, |state, &symbol| Some(self.arc(state, symbol)?.target))
    }

    /// Whether `input` has an output.
    pub fn accepts(&self, input: &[Symbol]) -> bool {
        self.walk(Self::START, input).is_some_and(|state| self.stop(state).is_some())
    }

    /// The output for `input`, if it has one.
    pub fn translate(&self, input: &[Symbol]) -> Option<Vec<Symbol>> {
        run::translate(self, input).ok()
    }

    /// Checks the tables of a machine that was read from a file, against the alphabets' sizes.
    pub(super) fn validate(&self, inputs: usize, outputs: usize) -> Result<()> {
        let states = self.stops.len();
        ensure(states > 0 && self.arcs.len() == states, "its states are miscounted")?;
        let ordered = self.arcs.iter().all(|arcs| arcs.is_sorted_by(|a, b| a.input < b.input));
        ensure(ordered, "its arcs are out of order")?;
        let arcs = self.arcs.items();
        let inside = |arc: &Transition| arc.input.index() < inputs && arc.target.index() < states;
        ensure(arcs.iter().all(inside), "an arc is out of range")?;
        let mut numbers = arcs.iter().map(|arc| arc.output).chain(self.stops.iter().flatten().copied());
        ensure(numbers.all(|number| (number as usize) < self.outputs.len()), "an output is missing")?;
        let mut written = self.initial.iter().chain(self.outputs.items());
        ensure(written.all(|symbol| symbol.index() < outputs), "an output symbol is unknown")
    }

    fn load(reader: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
        let machine: Self = reader.value()?;
        let (inputs, outputs) = run::alphabet_sizes(signature)?;
        machine.validate(inputs, outputs)?;
        Ok(Box::new(machine))
    }
}

impl Run for Subsequential {
    type State = StateId;

    fn begin(&self, written: &mut Vec<Symbol>) -> StateId {
        written.extend_from_slice(&self.initial);
        Self::START
    }

    #[inline]
    fn read(&self, state: StateId, input: Symbol, written: &mut Vec<Symbol>) -> Option<StateId> {
        let arc = self.arc(state, input)?;
        written.extend_from_slice(self.output(arc));
        Some(arc.target)
    }

    fn end(&self, state: StateId, written: &mut Vec<Symbol>) -> Option<()> {
        self.stop(state).map(|output| written.extend_from_slice(output))
    }

    fn name(&self, state: StateId, _: &Signature) -> String {
        state.0.to_string()
    }
}

impl Machine for Subsequential {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        Size { states: self.stops.len(), transitions: self.arcs.items().len() }
    }

    fn save(&self, out: &mut Writer) {
        out.value(self);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        run::answer(self, query.input, None, signature)
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        run::score(self, example)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        Ok(run::example(self, self.random_input(rng)?))
    }

    fn describe(&self, signature: &Signature) -> Description {
        run::listing(&self.to_graph(signature), signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(self.to_graph(signature))
    }

    fn each_output(
        &self,
        input: &[Symbol],
        visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
    ) -> Result<()> {
        run::each_output(self, input, visit)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        Ok(run::explain(self, input, signature))
    }

    fn characteristic_sample(&self, _: &Signature) -> Result<Vec<Example<Vec<Symbol>>>> {
        let inputs = self.minimal().characteristic_inputs()?;
        Ok(inputs.into_iter().map(|input| run::example(self, input)).collect())
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        super::compare::difference(&self.to_graph(signature), signature, other)
    }
}
