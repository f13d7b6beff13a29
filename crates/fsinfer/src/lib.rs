//! Learn finite-state machines from examples.

pub mod align;
pub mod catalog;
pub mod choose;
mod control;
pub mod dictionary;
pub mod evaluate;
pub mod learn;
pub mod merge;
pub mod solve;

pub use catalog::Learner;
pub use control::{Control, Progress};
pub use fsinfer_core::*;
