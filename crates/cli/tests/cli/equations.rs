//! Exact transducers.
