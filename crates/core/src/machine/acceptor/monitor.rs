//! Following many interleaved cases of a live log, in bounded memory.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::counts::Event;
use super::{Dfa, Pdfa, Table, text};
use crate::symbols::Alphabet;
use crate::{Model, Result, StateId};

/// What became of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseStatus {
    /// It stopped where the model accepts.
    Complete,
    /// All its events are normal, but more should follow.
    Unfinished,
    /// One of its events is anomalous, whatever follows.
    Deviant,
}

impl fmt::Display for CaseStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Complete => "complete",
            Self::Unfinished => "unfinished",
            Self::Deviant => "deviant",
        })
    }
}

/// The one report on a case: at its first anomaly, or else when it is closed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CaseReport {
    /// The case's name.
    pub case: String,
    /// What became of it.
    pub status: CaseStatus,
    /// The number of its events, up to the first anomaly.
    pub events: usize,
    /// What was expected, unless it is complete.
    pub reason: Option<String>,
}

/// When a [`Monitor`] closes a case before the log ends. A later event of it then starts a new case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MonitorLimits {
    /// The most cases kept open. Past it, the one that has been silent longest is closed.
    pub cases: usize,
    /// Close a case after this many events of other cases.
    pub idle: Option<u64>,
}

impl Default for MonitorLimits {
    fn default() -> Self {
        Self { cases: 100_000, idle: None }
    }
}

#[derive(Clone, Copy, Debug)]
enum Rules<'a> {
    Exact(&'a Dfa),
    Probable(&'a Pdfa),
}

impl Rules<'_> {
    /// The state after `event`, unless that is anomalous.
    fn allows(self, state: StateId, event: Event) -> Option<StateId> {
        match (self, event) {
            (Self::Exact(dfa), Some(symbol)) => dfa.live_next(state, symbol),
            (Self::Exact(dfa), None) => dfa.verdict(state).map(|_| state),
            (Self::Probable(pdfa), _) => pdfa.allows(state, event),
        }
    }

    fn expected(self, state: StateId) -> Vec<Event> {
        match self {
            Self::Exact(dfa) => dfa.expected(state),
            Self::Probable(pdfa) => pdfa.expected(state),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    /// `None` once it has been reported as deviant.
    state: Option<StateId>,
    events: usize,
    last_heard: u64,
}

/// Checks each event of a log as it arrives. It keeps a state for each open case, never its events.
#[derive(Debug)]
pub struct Monitor<'a> {
    rules: Rules<'a>,
    alphabet: &'a Alphabet,
    limits: MonitorLimits,
    cases: FxHashMap<String, Case>,
    /// The open cases, by the time of their last event.
    by_age: BTreeMap<u64, String>,
    clock: u64,
    evicted: u64,
}

impl<'a> Monitor<'a> {
    /// A monitor for a deterministic acceptor, with or without probabilities.
    pub fn new(model: &'a Model, limits: MonitorLimits) -> Result<Self> {
        let rules = model.machine_as().map(Rules::Exact).or(model.machine_as().map(Rules::Probable));
        let rules =
            rules.ok_or_else(|| model.machine().cannot("follow a live log; learn with --method mdl"))?;
        let alphabet = &model.signature().input.alphabet;
        Ok(Self {
            rules,
            alphabet,
            limits,
            cases: <_>::default(),
            by_age: <_>::default(),
            clock: 0,
            evicted: 0,
        })
    }

    /// Takes the next `event` of the case called `name`, and adds the reports that are now due.
    pub fn event(&mut self, name: &str, event: &str, reports: &mut Vec<CaseReport>) {
        self.clock += 1;
        let new = Case { state: Some(Table::START), events: 0, last_heard: 0 };
        let (key, mut case) = self.cases.remove_entry(name).unwrap_or_else(|| (name.to_owned(), new));
        let entry = self.by_age.remove(&case.last_heard).unwrap_or_else(|| name.to_owned());
        if let Some(state) = case.state {
            case.state = self.alphabet.get(event).and_then(|symbol| self.rules.allows(state, Some(symbol)));
            if case.state.is_none() {
                let reason =
                    text::departure(self.alphabet, case.events, Some(event), &self.rules.expected(state));
                let (status, events) = (CaseStatus::Deviant, case.events + 1);
                reports.push(CaseReport { case: name.to_owned(), status, events, reason: Some(reason) });
            }
        }
        self.cases.insert(key, Case { events: case.events + 1, last_heard: self.clock, ..case });
        self.by_age.insert(self.clock, entry);

        while let Some((&oldest, _)) = self.by_age.first_key_value() {
            let is_idle = self.limits.idle.is_some_and(|idle| self.clock - oldest >= idle);
            if !is_idle && self.cases.len() <= self.limits.cases {
                break;
            }
            self.evicted += u64::from(!is_idle);
            reports.extend(self.close_oldest());
        }
    }

    /// How many cases were closed only to make room.
    pub fn evicted(&self) -> u64 {
        self.evicted
    }

    /// Closes every case, at the end of the log.
    pub fn finish(&mut self) -> Vec<CaseReport> {
        (0..self.cases.len()).filter_map(|_| self.close_oldest()).collect()
    }

    fn close_oldest(&mut self) -> Option<CaseReport> {
        let (_, case) = self.by_age.pop_first()?;
        let Case { state, events, .. } = self.cases.remove(&case)?;
        let state = state?;
        let (status, reason) = match self.rules.allows(state, None) {
            Some(_) => (CaseStatus::Complete, None),
            None => {
                let reason = text::departure(self.alphabet, events, None, &self.rules.expected(state));
                (CaseStatus::Unfinished, Some(reason))
            }
        };
        Some(CaseReport { case, status, events, reason })
    }
}
