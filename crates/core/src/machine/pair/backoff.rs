//! An n-gram model as an automaton with back-off arcs, in one array.
//!
//! A state is a header followed by its arcs, sorted by token, so most states lie in one cache line.

use std::ops::Range;

use super::{Token, Tokens};
use crate::format::wire::{Reader, Writer, ensure};
use crate::machine::Size;
use crate::{Error, Result, StateId};

/// A negative log probability, in units of 1/[`NAT`].
pub(super) type Cost = u32;
/// The cost of one nat.
pub(super) const NAT: Cost = 512;
/// The state with no context. It has an arc for every token.
pub(super) const ROOT: StateId = StateId(0);

const STATE_BITS: u32 = 28;
const COST_BITS: u32 = 14;
const MAX_COST: Cost = (1 << COST_BITS) - 1;

/// The natural log probability that `cost` stands for.
pub(super) fn log_probability(cost: impl Into<f64>) -> f64 {
    -cost.into() / f64::from(NAT)
}

/// An arc: its token, cost and target. Or a header: the number of arcs, and the back-off arc's
/// cost and target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Cell(u64);

impl Cell {
    fn new(key: u32, probability: f32, target: StateId) -> Self {
        let cost = ((0.5 - probability.ln() * NAT as f32) as Cost).min(MAX_COST);
        Self((u64::from(key) << COST_BITS | u64::from(cost)) << STATE_BITS | u64::from(target.0))
    }

    #[inline]
    pub fn token(self) -> Token {
        (self.0 >> (COST_BITS + STATE_BITS)) as Token
    }

    #[inline]
    pub fn cost(self) -> Cost {
        (self.0 >> STATE_BITS) as Cost & MAX_COST
    }

    #[inline]
    pub fn target(self) -> StateId {
        StateId(self.0 as u32 & ((1 << STATE_BITS) - 1))
    }
}

/// A set of tokens that can pick its own out of a state's arcs.
pub(super) trait TokenSet {
    /// Visits those of the sorted `arcs` whose tokens are in this set.
    fn pick(&self, arcs: &[Cell], visit: impl FnMut(Cell));
}

impl TokenSet for Range<Token> {
    #[inline]
    fn pick(&self, arcs: &[Cell], mut visit: impl FnMut(Cell)) {
        for &arc in &arcs[arcs.partition_point(|arc| arc.token() < self.start)..] {
            if arc.token() >= self.end {
                break;
            }
            visit(arc);
        }
    }
}

/// A sorted list.
impl TokenSet for [Token] {
    fn pick(&self, arcs: &[Cell], visit: impl FnMut(Cell)) {
        if arcs.len() < self.len() {
            arcs.iter().copied().filter(|arc| self.binary_search(&arc.token()).is_ok()).for_each(visit);
        } else {
            self.iter().filter_map(|&token| find(arcs, token)).for_each(visit);
        }
    }
}

#[inline]
fn find(arcs: &[Cell], token: Token) -> Option<Cell> {
    arcs.binary_search_by_key(&token, |arc| arc.token()).ok().map(|at| arcs[at])
}

/// The probability of each token after each context. A state's id is the position of its header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backoff {
    cells: Vec<Cell>,
    start: StateId,
    states: usize,
}

impl Backoff {
    /// The highest order of n-gram.
    pub const MAX_ORDER: usize = 16;

    pub(super) fn start(&self) -> StateId {
        self.start
    }

    /// The back-off arc of `state`, which means nothing at the root, and its other arcs.
    #[inline]
    pub(super) fn state(&self, state: StateId) -> (Cell, &[Cell]) {
        let header = self.cells[state.index()];
        (header, &self.cells[state.index() + 1..][..header.token() as usize])
    }

    /// Every state, in order.
    pub(super) fn states(&self) -> impl Iterator<Item = StateId> {
        let after = |&state: &StateId| Some(state.index() + 1 + self.state(state).1.len());
        std::iter::successors(Some(ROOT), move |state| {
            after(state).filter(|&next| next < self.cells.len()).map(StateId::new)
        })
    }

    /// The cost of `token` in `state`, and the state that follows.
    #[inline]
    pub(super) fn step(&self, mut state: StateId, token: Token) -> (Cost, StateId) {
        let mut cost = 0;
        while state != ROOT {
            let (back, arcs) = self.state(state);
            if let Some(arc) = find(arcs, token) {
                return (cost + arc.cost(), arc.target());
            }
            (cost, state) = (cost + back.cost(), back.target());
        }
        let arc = self.cells[1 + token as usize];
        (cost + arc.cost(), arc.target())
    }

    /// The natural log probability of a whole path.
    pub fn log_probability(&self, path: impl IntoIterator<Item = Token>) -> f64 {
        let (mut total, mut state) = (0.0, self.start);
        for token in path {
            let (cost, next) = self.step(state, token);
            (total, state) = (total + log_probability(cost), next);
        }
        total
    }

    pub(super) fn size(&self) -> Size {
        Size { states: self.states, transitions: self.cells.len() - 1 }
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.value(&self.start);
        out.block(&self.cells);
    }

    pub(super) fn load(reader: &mut Reader, tokens: &Tokens) -> Result<Self> {
        let (start, cells): (StateId, Vec<Cell>) = (reader.value()?, reader.block()?);
        let root_arcs = cells.first().map(|header| header.token() as usize);
        ensure(root_arcs == Some(tokens.count()), "its n-gram lacks a token")?;
        // One more than the length of each state's back-off chain; 0 where no state starts.
        let mut depths = vec![0u8; cells.len()];
        let (mut states, mut next_header, mut least_token) = (0, 0, 0);
        let mut sound = true;
        for (at, cell) in cells.iter().enumerate() {
            if at == next_header {
                let below = depths.get(cell.target().index()).copied().unwrap_or(0);
                ensure(at == 0 || (1..Self::MAX_ORDER as u8).contains(&below), "a back-off arc is invalid")?;
                depths[at] = below + 1;
                (states, next_header, least_token) = (states + 1, at + 1 + cell.token() as usize, 0);
            } else {
                sound &= cell.token() >= least_token && (cell.token() as usize) < tokens.count();
                least_token = cell.token() + 1;
            }
        }
        ensure(sound && next_header == cells.len(), "a state's arcs are invalid")?;
        let is_state = |state: StateId| depths.get(state.index()).is_some_and(|&depth| depth > 0);
        ensure(is_state(start) && cells.iter().all(|cell| is_state(cell.target())), "an arc leads nowhere")?;
        Ok(Self { cells, start, states })
    }
}

/// Lays out a [`Backoff`] whose states are numbered from 0, the root.
#[derive(Debug)]
pub struct BackoffBuilder {
    cells: Vec<Cell>,
    ids: Vec<StateId>,
    added: usize,
}

impl BackoffBuilder {
    /// Makes room for states with these numbers of arcs.
    pub fn new(arc_counts: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut len = 0;
        let place = |arcs| {
            len += 1 + arcs;
            StateId::new(len - 1 - arcs)
        };
        let ids = arc_counts.into_iter().map(place).collect();
        if len >> STATE_BITS > 0 {
            let most = 1 << STATE_BITS;
            return Err(Error::Limit(format!("the model would pass {most} arcs; lower --order")));
        }
        Ok(Self { cells: Vec::with_capacity(len), ids, added: 0 })
    }

    /// Adds the next state: the earlier state that it backs off to, the weight of doing so, and
    /// each arc's token, probability and target, in the order of tokens.
    pub fn push(&mut self, below: u32, weight: f32, arcs: impl ExactSizeIterator<Item = (Token, f32, u32)>) {
        assert_eq!(self.cells.len(), self.ids[self.added].index(), "states have the arcs announced");
        self.added += 1;
        let cell = |(key, probability, state)| Cell::new(key, probability, self.ids[state as usize]);
        self.cells.push(cell((arcs.len() as u32, weight, below)));
        self.cells.extend(arcs.map(cell));
    }

    /// The model, whose paths begin in state number `start`.
    pub fn finish(self, start: u32) -> Backoff {
        Backoff { cells: self.cells, start: self.ids[start as usize], states: self.ids.len() }
    }
}
