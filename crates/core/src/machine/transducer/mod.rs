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

pub use solved::Solved;
pub use subsequential::{Row, Subsequential, Transition};
#[doc(hidden)]
pub use {
    paths::ShortestPaths,
    solved::SeenEdge,
    structure::{Context, Memory, Structure},
};

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[subsequential::KIND, solved::KIND];

/// The length of the longest prefix that `a` and `b` share.
#[doc(hidden)]
pub fn common_prefix<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
