//! How often each event happened in each state, and the probabilities that come of it.

use super::Table;
use crate::{StateId, Symbol};

/// A symbol, or `None` for the end of a trace.
pub(super) type Event = Option<Symbol>;

/// A deterministic table with a positive count on each arc, and a count of stops in each state.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Counts {
    pub table: Table,
    pub arcs: Vec<f64>,
    pub stops: Vec<f64>,
    /// Each state's total count, and the number of kinds of event that it saw.
    totals: Vec<(f64, f64)>,
    /// The overall probability of each symbol, and lastly of the end.
    overall: Vec<f64>,
    /// The state that each symbol most often enters.
    resume: Vec<StateId>,
}

impl Counts {
    pub fn new(table: Table, arcs: Vec<f64>, stops: Vec<f64>, symbols: usize) -> Self {
        let entered = || table.triples().zip(&arcs).map(|((_, symbol, target), &n)| (symbol, target, n));
        let mut overall = vec![0.5; symbols + 1];
        overall[symbols] += stops.iter().sum::<f64>();
        entered().for_each(|(symbol, _, count)| overall[symbol.index()] += count);
        let all: f64 = overall.iter().sum();
        overall.iter_mut().for_each(|share| *share /= all);
        let mut resume = vec![Table::START; symbols];
        commonest(entered()).into_iter().for_each(|(symbol, target)| resume[symbol.index()] = target);
        let total = |state: StateId| {
            let (arcs, stop) = (&arcs[table.span(state)], stops[state.index()]);
            (arcs.iter().sum::<f64>() + stop, (arcs.len() + usize::from(stop > 0.0)).max(1) as f64)
        };
        let totals = table.states().map(total).collect();
        Self { table, arcs, stops, totals, overall, resume }
    }

    /// The size of the alphabet.
    pub fn symbols(&self) -> usize {
        self.resume.len()
    }

    /// The number of events in `state`.
    pub fn total(&self, state: StateId) -> f64 {
        self.totals[state.index()].0
    }

    /// The probability of `event` in no particular state.
    pub fn overall(&self, event: Event) -> f64 {
        self.overall[event.map_or(self.symbols(), Symbol::index)]
    }

    /// The events seen in `state`, each with its count and the next state.
    pub fn seen(&self, state: StateId) -> impl Iterator<Item = (Event, f64, StateId)> {
        let arc = |arc| (Some(self.table.symbol(arc)), self.arcs[arc], self.table.target(arc));
        let stop = (None, self.stops[state.index()], state);
        self.table.span(state).map(arc).chain([stop]).filter(|seen| seen.1 > 0.0)
    }

    /// How often `event` was seen in `state`, and the next state: if never, the one that it most often enters.
    #[inline]
    pub fn follow(&self, state: StateId, event: Event) -> (f64, StateId) {
        let Some(symbol) = event else { return (self.stops[state.index()], state) };
        match self.table.find(state, symbol) {
            Some(arc) => (self.arcs[arc], self.table.target(arc)),
            None => (0.0, self.resume[symbol.index()]),
        }
    }

    /// The probability of an event seen `count` times in `state`, which lends a weight of `smoothing`,
    /// for each kind of event that it saw, to a distribution that gives the event `fallback`.
    #[inline]
    pub fn blend(&self, state: StateId, count: f64, smoothing: f64, fallback: f64) -> f64 {
        let (total, kinds) = self.totals[state.index()];
        (count + smoothing * kinds * fallback) / (total + smoothing * kinds)
    }

    /// The log likelihood of each event given all the others, under this `smoothing`. States with one
    /// event are left out, since no smoothing changes their part.
    pub fn leave_one_out(&self, smoothing: f64) -> f64 {
        let of_state = |state: StateId| {
            let (total, kinds) = self.totals[state.index()];
            let term = |(event, count, _): (Event, f64, StateId)| {
                let (own, lent) = (count.min(1.0), kinds * smoothing);
                count * ((count - own + lent * self.overall(event)) / (total - own + lent)).ln()
            };
            self.seen(state).map(term).sum::<f64>()
        };
        self.table.states().filter(|&state| self.total(state) > 1.0).map(of_state).sum()
    }
}

/// Each key with the value whose counts add up to most, or the least of such values.
pub(super) fn commonest<K: Copy + Ord, V: Copy + Ord>(
    counted: impl Iterator<Item = (K, V, f64)>,
) -> Vec<(K, V)> {
    let mut counted: Vec<_> = counted.collect();
    counted.sort_by_key(|&(key, value, _)| (key, value));
    let winner = |of_key: &[(K, V, f64)]| {
        let total = |same: &[(K, V, f64)]| (same[0].1, same.iter().map(|one| one.2).sum::<f64>());
        let totals = of_key.chunk_by(|a, b| a.1 == b.1).map(total);
        Some((of_key[0].0, totals.reduce(|best, next| if next.1 > best.1 { next } else { best })?.0))
    };
    counted.chunk_by(|a, b| a.0 == b.0).filter_map(winner).collect()
}
