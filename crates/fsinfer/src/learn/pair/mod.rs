//! Learners of statistical transducers from real, unaligned pairs.

mod calibrate;
mod corpus;
mod ensemble;
mod kneser_ney;
mod ngram;
#[cfg(test)]
mod tests;
mod train;

pub use corpus::Counts;
pub use ensemble::Ensemble;
pub use ngram::Ngram;

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[Method::of::<Ngram>(), Method::of::<Ensemble>()];
