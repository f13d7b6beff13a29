//! Held-out splits, and measures of a model on examples.

mod split;

pub use split::{folds, hold_out};
