//! Semi-deterministic transducers.
