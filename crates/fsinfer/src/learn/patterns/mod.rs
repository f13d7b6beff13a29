//! Learners of languages described by their substrings, subsequences and tiers.

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[];
