//! The red-blue state-merging engine.
//!
//! A [`Merger`] starts from a [`PrefixTree`]. Its red nodes are the states of the machine so far; a
//! blue node hangs from a red one, and is the root of a tree. Each step either merges a blue node into
//! a red one, folding its tree into the machine, or promotes it to red. A [`Rule`] says what nodes and
//! arcs carry, when they conflict, and what a fold gains. A search, such as [`Merger::greedy`], picks
//! the steps. Every change is logged, so a step is undone rather than copied.

mod beam;
mod crew;
mod exact;
mod greedy;
mod logged;
mod merger;
mod prefix_tree;
mod search;
mod shape;
mod sieve;
#[cfg(test)]
mod tests;

pub(crate) use exact::{Prover, Verdict};
pub use greedy::Order;
pub use logged::Logged;
pub use merger::{Fold, Mark, Merger, Move, Rule};
pub use prefix_tree::PrefixTree;
pub(crate) use search::{Bits, Coded, Search, structure_bits};
pub use shape::Shape;

/// A node of the prefix tree, numbered in preorder from the root, 0.
///
/// An arc has the number of the node that it entered in the prefix tree, wherever it leads now.
pub type Node = u32;

/// The node of the empty string.
pub const ROOT: Node = 0;
