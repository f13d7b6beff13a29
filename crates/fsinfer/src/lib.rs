//! Learn finite-state machines from examples.
