//! Learners of statistical transducers from real, unaligned pairs.

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[];
