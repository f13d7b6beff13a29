//! Learners of deterministic transducers.

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[];
