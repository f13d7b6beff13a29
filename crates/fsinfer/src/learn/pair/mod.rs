//! Learners of statistical transducers from real, unaligned pairs.

mod corpus;
mod kneser_ney;
mod ngram;
#[cfg(test)]
mod tests;

pub use corpus::Counts;
pub use ngram::Ngram;

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[Method::of::<Ngram>()];
