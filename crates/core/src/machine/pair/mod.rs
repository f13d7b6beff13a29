//! Statistical transducers for real, unaligned pairs.
//!
//! A pair is a path of [tokens](Tokens), each an input symbol with the chunk of output that it
//! emits. [`PairNgram`] is an n-gram model of those paths, and [`PairEnsemble`] adds
//! recurrent [networks](network) that see the whole input.

mod backoff;
mod candidates;
mod decode;
mod edits;
mod ensemble;
mod moves;
pub mod network;
mod ngram;
mod search;
mod show;
mod tokens;
mod walks;

pub use backoff::{Backoff, BackoffBuilder};
pub use candidates::Candidate;
pub use edits::Edits;
pub use ensemble::{Mixture, PairEnsemble};
pub use moves::{Choice, Moves, Side};
pub use ngram::PairNgram;
pub use tokens::{Token, Tokens};

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[ngram::KIND, ensemble::KIND];
