//! Machines that classify strings, and those that answer a step at a time.

mod alarm;
mod automaton;
mod compare;
mod counts;
mod dfa;
mod mealy;
mod minimize;
mod monitor;
mod nfa;
mod pdfa;
mod table;
#[cfg(test)]
mod tests;
mod text;

#[doc(hidden)]
pub use alarm::{Alarm, Ends};
pub use compare::{Comparison, DifferenceGroup, compare, compare_all};
pub use dfa::Dfa;
pub use mealy::Mealy;
pub use monitor::{CaseReport, CaseStatus, Monitor, MonitorLimits};
pub use nfa::Nfa;
pub use pdfa::Pdfa;
pub use table::Table;

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[dfa::KIND, nfa::KIND, pdfa::KIND, mealy::MOORE, mealy::MEALY];
