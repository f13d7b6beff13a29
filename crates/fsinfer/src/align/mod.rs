//! Alignment of pairs by EM.
