//! Semi-deterministic transducers, after Beros and de la Higuera.
//!
//! Each input has at most one path, and each step of it writes any one member of a prefix-free
//! set. An input can therefore have exponentially many translations. They are kept as a
//! [`Product`] of sets, which is tested, counted and sampled without being multiplied out.
//!
//! ```
//! use fsinfer_core::machine::semidet::{OutputSet, Sdt, State, Step};
//! use fsinfer_core::{StateId, Symbol};
//!
//! let (a, b) = (Symbol(0), Symbol(1));
//! let doubled = OutputSet::new([[a, a], [b, b]]).expect("neither begins the other");
//! let state = State { edges: vec![(a, Step::new(doubled), StateId(0))], stop: Some(Step::default()) };
//! let sdt = Sdt::new(Default::default(), vec![state]);
//!
//! assert!(sdt.accepts(&[a, a], &[b, b, a, a]));
//! assert_eq!(sdt.translations(&[a; 100]).unwrap().count().to_string(), (1u128 << 100).to_string());
//! ```

mod canonical;
mod characteristic;
mod compare;
mod describe;
mod export;
mod import;
mod machine;
mod product;
mod reverse;
mod set;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub use compare::Witness;
pub use product::Product;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
pub use set::{NotPrefixFree, OutputSet};

use super::MachineKind;
use crate::{Error, Result, Rng, StateId, Symbol};

const KIND: &str = "sdt";

pub(super) const KINDS: &[MachineKind] = &[MachineKind {
    name: KIND,
    load: machine::load,
    import: Some(|graph| Ok(Box::new(Sdt::from_graph(graph)?))),
}];

/// An input and one of its outputs.
pub type Pair = (Vec<Symbol>, Vec<Symbol>);

/// What reading a letter, or the end of the input, does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What it may write.
    pub output: Product,
    /// How often its state takes it; 1 in a machine without probabilities.
    pub probability: f64,
}

impl Step {
    /// A step of a machine without probabilities.
    pub fn new(output: impl Into<Product>) -> Self {
        Self { output: output.into(), probability: 1.0 }
    }
}

impl Default for Step {
    fn default() -> Self {
        Self::new(Product::default())
    }
}

/// A state's ways on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The letter, step and target of each transition, in the order of letters.
    pub edges: Vec<(Symbol, Step, StateId)>,
    /// The step at the end of the input, if the input may end here.
    pub stop: Option<Step>,
}

impl State {
    /// The step and target for `letter`.
    #[inline]
    pub fn edge(&self, letter: Symbol) -> Option<(&Step, StateId)> {
        let (_, step, target) = &self.edges[self.edges.binary_search_by_key(&letter, |edge| edge.0).ok()?];
        Some((step, *target))
    }

    /// Every step, the stop first, with the letter and target of those that have any.
    pub fn steps(&self) -> impl Iterator<Item = (&Step, Option<(Symbol, StateId)>)> + Clone {
        let edges = self.edges.iter().map(|(letter, step, target)| (step, Some((*letter, *target))));
        self.stop.iter().map(|step| (step, None)).chain(edges)
    }

    fn map_steps(&self, mut change: impl FnMut(&Step, Option<StateId>) -> Step) -> Self {
        let stop = self.stop.as_ref().map(|step| change(step, None));
        let edges = self.edges.iter().map(|(letter, step, to)| (*letter, change(step, Some(*to)), *to));
        Self { edges: edges.collect(), stop }
    }
}

/// A semi-deterministic transducer. State 0 is the start, and every state lies on an accepted
/// path, so the empty relation has no states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sdt {
    initial: Product,
    states: Vec<State>,
    /// The length of the shortest input that each state accepts.
    distances: Vec<u32>,
    probabilistic: bool,
}

const UNREACHED: u32 = u32::MAX;

/// A walk without probabilities heads for the nearest stop after this many letters.
const WANDER: usize = 100;
/// The most symbols in a pair drawn by its probability.
const MAX_DRAWN: usize = 10_000_000;

impl Sdt {
    /// The machine that writes `initial` and starts in `states[0]`. Useless states are dropped, and
    /// the others numbered breadth-first.
    ///
    /// # Panics
    /// If a target is no state, or a state has two edges for one letter.
    pub fn new(initial: Product, mut states: Vec<State>) -> Self {
        let distances = distances(&states);
        if distances.first().is_none_or(|&distance| distance == UNREACHED) {
            return Self::default();
        }
        let mut numbers = vec![None; states.len()];
        numbers[0] = Some(StateId(0));
        let (mut order, mut kept) = (vec![0], Vec::new());
        while let Some(&old) = order.get(kept.len()) {
            let mut state = std::mem::take(&mut states[old]);
            state.edges.retain(|edge| distances[edge.2.index()] != UNREACHED);
            state.edges.sort_by_key(|edge| edge.0);
            assert!(state.edges.is_sorted_by(|a, b| a.0 < b.0), "two edges of a state read one letter");
            for (_, _, target) in &mut state.edges {
                *target = *numbers[target.index()].get_or_insert_with(|| {
                    order.push(target.index());
                    StateId::new(order.len() - 1)
                });
            }
            kept.push(state);
        }
        let distances = order.iter().map(|&old| distances[old]).collect();
        Self { initial, states: kept, distances, probabilistic: false }
    }

    /// As [`new`](Self::new), for steps and sets that carry probabilities. Those of each state's
    /// steps are scaled to a sum of 1.
    pub fn with_probabilities(initial: Product, states: Vec<State>) -> Self {
        let mut sdt = Self { probabilistic: true, ..Self::new(initial, states) };
        for state in &mut sdt.states {
            let total: f64 = state.steps().map(|step| step.0.probability).sum();
            for step in state.edges.iter_mut().map(|edge| &mut edge.1).chain(&mut state.stop) {
                step.probability = (step.probability / total).max(f64::MIN_POSITIVE);
            }
        }
        sdt
    }

    /// What is written before any input is read.
    pub fn initial(&self) -> &Product {
        &self.initial
    }

    /// The states.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// All translations of `input`, or `None` if it has none.
    pub fn translations(&self, input: &[Symbol]) -> Option<Product> {
        let steps = self.path(StateId(0), input).ok()?;
        Some(self.initial.factors().iter().chain(factors(&steps)).cloned().collect())
    }

    /// The translation query: whether `output` is a translation of `input`. Linear in both.
    pub fn accepts(&self, input: &[Symbol], output: &[Symbol]) -> bool {
        self.follow(input, output, |_, _, _| {})
    }

    /// As [`accepts`](Self::accepts), visiting each state on the way with what remains of the pair.
    #[doc(hidden)]
    pub fn follow<'a>(
        &self,
        input: &'a [Symbol],
        output: &'a [Symbol],
        visit: impl FnMut(StateId, &'a [Symbol], &'a [Symbol]),
    ) -> bool {
        let rest = self.initial.strip(output).filter(|_| !self.states.is_empty());
        rest.is_some_and(|rest| self.follow_from(StateId(0), input, rest, visit))
    }

    /// Whether the pair is accepted from `state`, without the initial output.
    #[doc(hidden)]
    pub fn accepts_from(&self, state: StateId, input: &[Symbol], output: &[Symbol]) -> bool {
        self.follow_from(state, input, output, |_, _, _| {})
    }

    fn follow_from<'a>(
        &self,
        mut state: StateId,
        input: &'a [Symbol],
        mut output: &'a [Symbol],
        mut visit: impl FnMut(StateId, &'a [Symbol], &'a [Symbol]),
    ) -> bool {
        for (at, &letter) in input.iter().enumerate() {
            visit(state, &input[at..], output);
            let Some((step, target)) = self.states[state.index()].edge(letter) else { return false };
            let Some(rest) = step.output.strip(output) else { return false };
            (state, output) = (target, rest);
        }
        visit(state, &[], output);
        self.states[state.index()].stop.as_ref().is_some_and(|stop| stop.output.contains(output))
    }

    /// A random pair accepted from `state`: by its probability, or else by even choices.
    #[doc(hidden)]
    pub fn draw_from(&self, mut state: StateId, rng: &mut Rng) -> Result<Pair> {
        let (mut input, mut output) = Pair::default();
        while input.len() + output.len() < MAX_DRAWN {
            let steps: Vec<_> = self.states[state.index()].steps().collect();
            let chosen = if self.probabilistic || input.len() < WANDER {
                steps.choose_weighted(rng, |step| step.0.probability).ok().copied()
            } else {
                None
            };
            let (step, next) = chosen.unwrap_or_else(|| self.exit(state));
            step.output.draw(rng, &mut output);
            let Some((letter, target)) = next else { return Ok((input, output)) };
            input.push(letter);
            state = target;
        }
        Err(Error::Limit(format!("the model drew a pair of over {MAX_DRAWN} symbols; it hardly ever stops")))
    }

    /// For each state, the least input that reaches it and the least output written on the way.
    #[doc(hidden)]
    pub fn least_prefixes(&self) -> Vec<Pair> {
        let mut prefixes = vec![(Vec::new(), self.initial.least())];
        for (source, state) in self.states.iter().enumerate() {
            for (letter, step, target) in &state.edges {
                // States are numbered in the order in which this loop first reaches them.
                if target.index() == prefixes.len() {
                    let (input, output) = &prefixes[source];
                    prefixes.push((
                        [input, &[*letter][..]].concat(),
                        [&output[..], &step.output.least()].concat(),
                    ));
                }
            }
        }
        prefixes.truncate(self.states.len());
        prefixes
    }

    /// The steps of `input` from `state`, its stop included, or how many letters could be read.
    fn path(&self, state: StateId, input: &[Symbol]) -> Result<Vec<&Step>, usize> {
        let mut state = self.states.get(state.index()).ok_or(0_usize)?;
        let mut steps = Vec::with_capacity(input.len() + 1);
        for &letter in input {
            let (step, target) = state.edge(letter).ok_or(steps.len())?;
            steps.push(step);
            state = &self.states[target.index()];
        }
        steps.push(state.stop.as_ref().ok_or(input.len())?);
        Ok(steps)
    }

    /// The translations of `input` from `state`.
    fn translations_from(&self, state: StateId, input: &[Symbol]) -> Option<Product> {
        Some(factors(&self.path(state, input).ok()?).cloned().collect())
    }

    /// The first step of the least input that `state` accepts.
    fn exit(&self, state: StateId) -> (&Step, Option<(Symbol, StateId)>) {
        let nearer = |target: StateId| self.distances[target.index()] < self.distances[state.index()];
        let mut steps = self.states[state.index()].steps();
        steps.find(|(_, next)| next.is_none_or(|next| nearer(next.1))).expect("every state reaches a stop")
    }

    /// The least input that `state` accepts.
    fn least_suffix(&self, state: StateId) -> Vec<Symbol> {
        std::iter::successors(self.exit(state).1, |next| self.exit(next.1).1).map(|next| next.0).collect()
    }

    /// This machine with every set replaced by a product, and without probabilities.
    fn map_sets(&self, mut change: impl FnMut(&OutputSet) -> Product) -> (Product, Vec<State>) {
        let mut map = |product: &Product| product.factors().iter().flat_map(&mut change).collect::<Product>();
        let states = self.states.iter().map(|state| state.map_steps(|step, _| Step::new(map(&step.output))));
        let states = states.collect();
        (map(&self.initial), states)
    }
}

fn factors<'a>(steps: &[&'a Step]) -> impl Iterator<Item = &'a OutputSet> {
    steps.iter().flat_map(|step| step.output.factors())
}

/// For each state, the states with an edge into it.
fn sources(states: &[State]) -> Vec<Vec<usize>> {
    let mut sources = vec![Vec::new(); states.len()];
    for (source, state) in states.iter().enumerate() {
        state.edges.iter().for_each(|edge| sources[edge.2.index()].push(source));
    }
    sources
}

fn distances(states: &[State]) -> Vec<u32> {
    let sources = sources(states);
    let mut distances: Vec<u32> =
        states.iter().map(|state| if state.stop.is_some() { 0 } else { UNREACHED }).collect();
    let mut queue: VecDeque<usize> = (0..states.len()).filter(|&state| distances[state] == 0).collect();
    while let Some(state) = queue.pop_front() {
        for &source in &sources[state] {
            if distances[source] == UNREACHED {
                distances[source] = distances[state] + 1;
                queue.push_back(source);
            }
        }
    }
    distances
}
