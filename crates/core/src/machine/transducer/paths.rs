//! Shortest ways into and out of each state.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Subsequential;
use crate::{Error, Result, Rng, StateId, Symbol};

/// The chance that a random walk ends in a final state that it reaches.
pub(super) const STOP_CHANCE: f64 = 0.15;
/// A random walk of this many steps takes the shortest way out.
const LONGEST_WALK: usize = 200;

/// Two breadth-first trees: one from the start, and one towards the final states.
#[derive(Clone, Debug)]
pub struct ShortestPaths {
    /// The last arc of each state's access path, as its source and input.
    entries: Vec<Option<(StateId, Symbol)>>,
    /// The first arc of each state's completion, as its input and target; none in a final state.
    exits: Vec<Option<(Symbol, StateId)>>,
    live: Vec<bool>,
}

impl ShortestPaths {
    /// The trees of `machine`. O(states + arcs).
    pub fn of(machine: &Subsequential) -> Self {
        let mut entries = vec![None; machine.states().len()];
        let mut queue = vec![Subsequential::START];
        let mut sources = vec![Vec::new(); entries.len()];
        let mut next = 0;
        while let Some(&state) = queue.get(next) {
            next += 1;
            for arc in machine.arcs(state) {
                sources[arc.target.index()].push((state, arc.input));
                if arc.target != Subsequential::START && entries[arc.target.index()].is_none() {
                    entries[arc.target.index()] = Some((state, arc.input));
                    queue.push(arc.target);
                }
            }
        }

        let mut live: Vec<bool> = machine.states().map(|state| machine.stop(state).is_some()).collect();
        let mut exits = vec![None; entries.len()];
        queue.retain(|state| live[state.index()]);
        next = 0;
        while let Some(&state) = queue.get(next) {
            next += 1;
            for &(source, input) in &sources[state.index()] {
                if !std::mem::replace(&mut live[source.index()], true) {
                    exits[source.index()] = Some((input, state));
                    queue.push(source);
                }
            }
        }
        Self { entries, exits, live }
    }

    /// Whether a final state can be reached from `state`.
    fn is_live(&self, state: StateId) -> bool {
        self.live[state.index()]
    }

    /// The source and input of the last arc on the way to `state`.
    pub fn entry(&self, state: StateId) -> Option<(StateId, Symbol)> {
        self.entries[state.index()]
    }

    /// The first symbol on the way from `state` to a final state.
    pub fn exit(&self, state: StateId) -> Option<Symbol> {
        self.exits[state.index()].map(|exit| exit.0)
    }

    /// The first of the shortest inputs that reach `state`.
    pub(super) fn access(&self, state: StateId) -> Vec<Symbol> {
        let steps = std::iter::successors(self.entry(state), |&(source, _)| self.entry(source));
        let mut input: Vec<Symbol> = steps.map(|step| step.1).collect();
        input.reverse();
        input
    }

    /// A shortest input that leads from `state` to a final state.
    pub(super) fn completion(&self, state: StateId) -> impl Iterator<Item = Symbol> {
        let exit = |state: StateId| self.exits[state.index()];
        std::iter::successors(exit(state), move |&(_, target)| exit(target)).map(|step| step.0)
    }

    /// A shortest accepted input that reads `input` in `state`, or stops there for `None`.
    pub fn through(&self, machine: &Subsequential, state: StateId, input: Option<Symbol>) -> Vec<Symbol> {
        let mut word = self.access(state);
        if let Some(arc) = input.and_then(|input| machine.arc(state, input)) {
            word.push(arc.input);
            word.extend(self.completion(arc.target));
        }
        word
    }
}

impl Subsequential {
    /// This machine without the states that lie on no accepting path, and each state's old id.
    pub fn trim(&self) -> (Self, Vec<StateId>) {
        let paths = ShortestPaths::of(self);
        Self::explore(self.initial(), Self::START, |&state, row| {
            for arc in self.arcs(state).iter().filter(|arc| paths.is_live(arc.target)) {
                row.arc(arc.input, self.output(arc), arc.target);
            }
            if let Some(output) = self.stop(state) {
                row.stop(output);
            }
        })
    }

    /// An accepted input, by a random walk.
    pub(super) fn random_input(&self, rng: &mut Rng) -> Result<Vec<Symbol>> {
        let (mut state, mut input) = (Self::START, Vec::new());
        while input.len() < LONGEST_WALK {
            let arc = self.arcs(state).choose(rng);
            if self.stop(state).is_some() && (arc.is_none() || rng.random_bool(STOP_CHANCE)) {
                return Ok(input);
            }
            let Some(arc) = arc else { break };
            input.push(arc.input);
            state = arc.target;
        }
        let paths = ShortestPaths::of(self);
        while let Some(state) = self.walk(Self::START, &input) {
            if paths.is_live(state) {
                input.extend(paths.completion(state));
                return Ok(input);
            }
            if input.pop().is_none() {
                break;
            }
        }
        Err(Error::Data("the transducer accepts no input, so there is nothing to sample".into()))
    }
}
