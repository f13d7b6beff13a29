//! Deterministic transducers: each input has one path, and so at most one output.

mod characteristic;
mod compare;
mod convert;
mod onward;
mod paths;
mod run;
mod solved;
mod structure;
mod subsequential;
#[cfg(test)]
mod tests;

pub use paths::ShortestPaths;
pub use solved::{SeenEdge, Solved};
pub use structure::{Context, Memory, Structure};
pub use subsequential::{Row, Subsequential, Transition};

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[subsequential::KIND, solved::KIND];

/// The length of the longest prefix that `a` and `b` share.
pub fn common_prefix<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
