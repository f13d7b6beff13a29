//! Finite-state machines, their samples and their files.
//!
//! This crate reads examples and runs saved models. It learns nothing: the
//! learners are in `fsinfer`, which re-exports everything here.

mod error;
pub mod file;
#[doc(hidden)]
pub mod format;
pub mod graph;
mod id;
#[doc(hidden)]
pub mod lattice;
pub mod machine;
pub mod model;
pub mod sample;
pub mod symbols;
mod text;

pub use error::{Error, Result};
pub use machine::{Machine, StateId};
pub use model::{Model, Signature};
pub use sample::Sample;
pub use symbols::Symbol;

/// The random number generator. It is named so that a seed keeps its meaning between releases.
pub type Rng = rand_chacha::ChaCha8Rng;
