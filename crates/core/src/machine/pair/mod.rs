//! Statistical transducers for real, unaligned pairs.
//!
//! A pair is a path of tokens, each an input symbol with the chunk of output that it
//! emits. [`PairNgram`] is an n-gram model of those paths, and [`PairEnsemble`] adds
//! recurrent networks that see the whole input.

mod backoff;
mod candidates;
mod decode;
mod edits;
mod ensemble;
mod moves;
#[doc(hidden)]
pub mod network;
mod ngram;
mod search;
mod show;
mod tokens;
mod walks;

pub use ensemble::PairEnsemble;
pub use ngram::PairNgram;
#[doc(hidden)]
pub use {
    backoff::{Backoff, BackoffBuilder},
    candidates::Candidate,
    edits::Edits,
    ensemble::Mixture,
    moves::{Choice, Moves, Side},
    tokens::{Token, Tokens},
};

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[ngram::KIND, ensemble::KIND];
