//! The fsinfer command: learn finite-state machines from examples.
