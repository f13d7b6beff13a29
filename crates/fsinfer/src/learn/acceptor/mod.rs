//! Learners of state machines from strings and traces.

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[];
