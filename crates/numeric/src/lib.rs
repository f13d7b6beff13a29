//! The linear algebra behind fsinfer's spectral learners.
//!
//! Nothing generic that touches `faer` is exported, so it is compiled once, here. Every routine
//! is sequential and gives the same bits on each run.

mod dense;
mod sparse;
mod svd;

pub use dense::{Matrix, add_scaled, dot};
pub use sparse::Sparse;
pub use svd::{Operator, Svd};
