//! Ranking the events of a trace by how anomalous they are, so that the mildest can be let through.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::counts::{Counts, Event, commonest};
use crate::{StateId, Symbol};

/// The weight that a state lends to its peers' events, and they to all, for each kind of event seen.
/// It is fixed, so that a level found with one machine suits another of the same source.
const LENT: f64 = 0.25;
/// The share of anomalies that are taken to be traces cut short.
const CUT_SHORT: f64 = 0.5;

/// Which traces a [`Pdfa`](super::Pdfa) rejects, when some unseen events are to be let through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    /// A trace is rejected if its [least lift](super::Pdfa::least_lifts) is below this.
    pub level: f64,
    /// Where a trace may end.
    pub ends: Ends,
}

/// Where a trace may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ends {
    /// Only in a state where one ended in training.
    Seen,
    /// Wherever the end has lift enough, like any other event.
    Any,
}

/// States are peers if the same symbol enters each most often. An event that is new to a state is
/// plausible if many of its peers saw it, as in Kneser and Ney's smoothing.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Peers {
    /// The group of each state. `None` is for a start that nothing enters.
    groups: Vec<Option<Symbol>>,
    /// For a group and an event, the number of its states that saw it, and where it most often led.
    precedents: FxHashMap<(Option<Symbol>, Event), (f64, StateId)>,
    /// For a group, the sum of those numbers, and the weight that it lends.
    totals: FxHashMap<Option<Symbol>, (f64, f64)>,
}

impl Peers {
    pub fn new(counts: &Counts) -> Self {
        let arcs = counts.table.triples().zip(&counts.arcs);
        let mut groups = vec![None; counts.table.state_count()];
        for (state, symbol) in commonest(arcs.map(|((_, symbol, target), &count)| (target, symbol, count))) {
            groups[state.index()] = Some(symbol);
        }
        let mut seen = Vec::new();
        for (state, &group) in counts.table.states().zip(&groups) {
            seen.extend(counts.seen(state).map(|(event, count, next)| ((group, event), next, count)));
        }
        let (mut precedents, mut totals) = (FxHashMap::default(), FxHashMap::default());
        for (key, next) in commonest(seen.iter().copied()) {
            precedents.insert(key, (0.0, next));
            totals.entry(key.0).or_insert((0.0, 0.0)).1 += LENT;
        }
        for (key, ..) in seen {
            precedents.entry(key).and_modify(|precedent| precedent.0 += 1.0);
            totals.entry(key.0).and_modify(|total| total.0 += 1.0);
        }
        Self { groups, precedents, totals }
    }

    /// How many times likelier `event` is in `state` in a normal trace than as a fault, and the next state.
    /// A fault is a symbol drawn by its overall frequency, or the end.
    pub fn lift(&self, counts: &Counts, state: StateId, event: Event, ends: Ends) -> (f64, StateId) {
        let (count, next) = counts.follow(state, event);
        let (group, overall) = (self.groups[state.index()], counts.overall(event));
        let (peers, usual_next) = self.precedents.get(&(group, event)).copied().unwrap_or((0.0, next));
        let (total, lent) = self.totals.get(&group).copied().unwrap_or((0.0, LENT));
        let probability = counts.blend(state, count, LENT, (peers + lent * overall) / (total + lent));
        match event {
            Some(_) => (probability / overall, if count > 0.0 { next } else { usual_next }),
            None if count == 0.0 && ends == Ends::Seen => (0.0, state),
            None => (probability / CUT_SHORT, state),
        }
    }
}
