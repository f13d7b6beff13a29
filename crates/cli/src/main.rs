//! The `fsinfer` command.
fn main() {}
