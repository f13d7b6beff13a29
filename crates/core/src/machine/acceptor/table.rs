//! States and arcs in three flat arrays, shared by every machine of this family.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::{Arc, Graph};
use crate::{Result, StateId, Symbol};

/// The symbol on an arc that reads nothing. Only an [`Nfa`](super::Nfa) has such arcs.
pub(super) const EPSILON: Symbol = Symbol(u32::MAX);

/// The arcs of a machine, by state and then by symbol. State 0 is the start.
///
/// Arcs are numbered in that order, so a machine keeps what they carry in a parallel array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The arcs of state `s` are `first[s]..first[s + 1]`.
    first: Vec<u32>,
    symbols: Vec<Symbol>,
    targets: Vec<StateId>,
}

impl Table {
    /// The state in which every string starts.
    pub const START: StateId = StateId(0);

    /// A table of `states` states and these `(source, symbol, target)` arcs, in any order.
    /// Panics if there is no state, or an arc names a state that is not there.
    pub fn new(states: usize, mut arcs: Vec<(StateId, Symbol, StateId)>) -> Self {
        assert!(states > 0 && arcs.iter().all(|arc| arc.0.max(arc.2).index() < states));
        arcs.sort_unstable();
        arcs.dedup();
        let mut first = vec![0; states + 1];
        for arc in &arcs {
            first[arc.0.index() + 1] += 1;
        }
        for state in 0..states {
            first[state + 1] += first[state];
        }
        let (symbols, targets) = arcs.iter().map(|arc| (arc.1, arc.2)).unzip();
        Self { first, symbols, targets }
    }

    /// The states reachable from `start`, numbered breadth first, and the key of each.
    /// `expand` lists the arcs of one key. Gives `None` past `limit` states and arcs together.
    pub fn explore<K: Clone + Eq + Hash>(
        start: K,
        limit: usize,
        mut expand: impl FnMut(&K, &mut Vec<(Symbol, K)>),
    ) -> Option<(Self, Vec<K>)> {
        let mut table = Self { first: vec![0], symbols: Vec::new(), targets: Vec::new() };
        let mut ids = FxHashMap::from_iter([(start.clone(), Self::START)]);
        let (mut keys, mut arcs) = (vec![start], Vec::new());
        while let Some(key) = keys.get(table.state_count()) {
            expand(key, &mut arcs);
            arcs.sort_by_key(|arc| arc.0);
            for (symbol, key) in arcs.drain(..) {
                table.symbols.push(symbol);
                table.targets.push(*ids.entry(key).or_insert_with_key(|key| {
                    keys.push(key.clone());
                    StateId::new(keys.len() - 1)
                }));
            }
            table.first.push(table.arc_count() as u32);
            if keys.len() + table.arc_count() > limit {
                return None;
            }
        }
        Some((table, keys))
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.first.len() - 1
    }

    /// The number of arcs.
    pub fn arc_count(&self) -> usize {
        self.symbols.len()
    }

    /// Every state, in order.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count() as u32).map(StateId)
    }

    /// The numbers of the arcs that leave `state`.
    #[inline]
    pub fn span(&self, state: StateId) -> Range<usize> {
        self.first[state.index()] as usize..self.first[state.index() + 1] as usize
    }

    /// The symbol and target of each arc that leaves `state`.
    pub fn arcs(&self, state: StateId) -> impl ExactSizeIterator<Item = (Symbol, StateId)> + Clone {
        self.span(state).map(|arc| (self.symbols[arc], self.targets[arc]))
    }

    /// The symbol that `arc` reads.
    #[inline]
    pub fn symbol(&self, arc: usize) -> Symbol {
        self.symbols[arc]
    }

    /// The state that `arc` enters.
    #[inline]
    pub fn target(&self, arc: usize) -> StateId {
        self.targets[arc]
    }

    /// The number of an arc that reads `symbol` in `state`. O(1) if the state lacks no symbol.
    #[inline]
    pub fn find(&self, state: StateId, symbol: Symbol) -> Option<usize> {
        let span = self.span(state);
        let row = &self.symbols[span.clone()];
        if row.get(symbol.index()) == Some(&symbol) {
            return Some(span.start + symbol.index());
        }
        row.binary_search(&symbol).ok().map(|offset| span.start + offset)
    }

    /// The state that `symbol` leads to from `state`.
    #[inline]
    pub fn next(&self, state: StateId, symbol: Symbol) -> Option<StateId> {
        self.find(state, symbol).map(|arc| self.targets[arc])
    }

    /// The state that `word` leads to, or `None` if an arc is missing.
    pub fn walk(&self, word: &[Symbol]) -> Option<StateId> {
        word.iter().try_fold(Self::START, |state, &symbol| self.next(state, symbol))
    }

    /// The arcs that `word` takes, as far as there are any.
    pub fn path(&self, word: &[Symbol]) -> impl Iterator<Item = usize> {
        word.iter().scan(Self::START, |state, &symbol| {
            self.find(*state, symbol).inspect(|&arc| *state = self.targets[arc])
        })
    }

    /// The targets of all arcs that read `symbol` in `state`.
    pub(super) fn all_next(&self, state: StateId, symbol: Symbol) -> &[StateId] {
        let span = self.span(state);
        let row = &self.symbols[span.clone()];
        &self.targets[span][row.partition_point(|&s| s < symbol)..row.partition_point(|&s| s <= symbol)]
    }

    /// Every arc as `(source, symbol, target)`, in order.
    pub fn triples(&self) -> impl Iterator<Item = (StateId, Symbol, StateId)> {
        self.states()
            .flat_map(|source| self.arcs(source).map(move |(symbol, target)| (source, symbol, target)))
    }

    /// Whether every arc reads a symbol, and no two of one state read the same.
    pub fn is_deterministic(&self) -> bool {
        let distinct = |state| self.symbols[self.span(state)].is_sorted_by(|a, b| a < b);
        !self.symbols.contains(&EPSILON) && self.states().all(distinct)
    }

    /// The fewest arcs from each state to a goal, or `None` if it can reach none.
    pub(super) fn distances(&self, is_goal: impl Fn(StateId) -> bool) -> Vec<Option<u32>> {
        let backward = Self::new(self.state_count(), self.triples().map(|(s, a, t)| (t, a, s)).collect());
        let mut distances: Vec<_> = self.states().map(|state| is_goal(state).then_some(0)).collect();
        let mut queue: VecDeque<_> = self.states().filter(|&state| is_goal(state)).collect();
        while let Some(state) = queue.pop_front() {
            for (_, source) in backward.arcs(state) {
                if distances[source.index()].is_none() {
                    distances[source.index()] = distances[state.index()].map(|steps| steps + 1);
                    queue.push_back(source);
                }
            }
        }
        distances
    }

    /// The arcs, for a [`Graph`].
    pub(super) fn graph_arcs(&self) -> Vec<Arc> {
        let arc = |(source, symbol, target)| Arc {
            source,
            target,
            input: (symbol != EPSILON).then_some(symbol),
            ..Arc::default()
        };
        self.triples().map(arc).collect()
    }

    /// The table of `graph`, and the node behind each state. A lone start changes places with
    /// node 0; several starts hang from a new state, which has no node.
    pub(super) fn from_graph(graph: &Graph) -> (Self, Vec<Option<usize>>) {
        let mut nodes: Vec<_> = (0..graph.nodes.len()).map(Some).collect();
        let mut arcs: Vec<_> =
            graph.arcs.iter().map(|arc| (arc.source, arc.input.unwrap_or(EPSILON), arc.target)).collect();
        let start = if let [(start, _)] = graph.starts[..] {
            start
        } else {
            let start = StateId::new(nodes.len());
            nodes.push(None);
            arcs.extend(graph.starts.iter().map(|entry| (start, EPSILON, entry.0)));
            start
        };
        nodes.swap(0, start.index());
        for state in arcs.iter_mut().flat_map(|arc| [&mut arc.0, &mut arc.2]) {
            if *state == start {
                *state = Self::START;
            } else if *state == Self::START {
                *state = start;
            }
        }
        (Self::new(nodes.len(), arcs), nodes)
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.block(&self.first);
        out.block(&self.symbols);
        out.block(&self.targets);
    }

    /// Reads a table over `symbols` symbols, which may be nondeterministic.
    pub(super) fn load(reader: &mut Reader, symbols: usize) -> Result<Self> {
        let table = Self { first: reader.block()?, symbols: reader.block()?, targets: reader.block()? };
        let spans_all = matches!(table.first[..], [0, .., last] if last as usize == table.arc_count());
        ensure(spans_all && table.first.is_sorted(), "its states do not cover its arcs")?;
        ensure(table.targets.len() == table.arc_count(), "an arc has no target")?;
        ensure(table.targets.iter().all(|t| t.index() < table.state_count()), "an arc leads nowhere")?;
        ensure(table.symbols.iter().all(|&s| s == EPSILON || s.index() < symbols), "a symbol is unknown")?;
        ensure(table.states().all(|s| table.symbols[table.span(s)].is_sorted()), "its arcs are unsorted")?;
        Ok(table)
    }

    /// As [`load`](Self::load), for a deterministic machine.
    pub(super) fn load_deterministic(reader: &mut Reader, symbols: usize) -> Result<Self> {
        let table = Self::load(reader, symbols)?;
        ensure(table.is_deterministic(), "it is not deterministic")?;
        Ok(table)
    }
}
