//! Statistical transducers for real, unaligned pairs.
//!
//! A pair is a path of [tokens](Tokens), each an input symbol with the chunk of output that it
//! emits. [`PairNgram`] is an n-gram model of those paths.

mod backoff;
mod decode;
mod ngram;
mod search;
mod show;
mod tokens;
mod walks;

pub use backoff::{Backoff, BackoffBuilder};
pub use ngram::PairNgram;
pub use tokens::{Token, Tokens};

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[ngram::KIND];
