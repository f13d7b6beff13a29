//! The red-blue state-merging engine.
