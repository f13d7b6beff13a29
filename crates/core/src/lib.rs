//! Finite-state machines, their samples and their files.
