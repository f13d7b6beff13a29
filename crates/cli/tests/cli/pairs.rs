//! Transducers from unaligned pairs.
