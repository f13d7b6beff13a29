//! Learners of weighted machines with hidden states, and of grammars.

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[];
