//! Machines in Graphviz's DOT, as AALpy and LearnLib write and read them.
//!
//! Their files hold DFAs, Mealy machines and Moore machines. Ours add a graph attribute that
//! names the flavour, and spell any other effect in its label, as `input/output:weight`.

mod label;
mod read;
mod syntax;
mod write;

pub(super) use read::read;
pub(super) use syntax::is_dot;
pub(super) use write::{DeadState, write};

/// The node whose edges lead to the start states.
const START: &str = "__start0";
/// The node that a stop leads to if it writes or weighs something.
const STOP: &str = "__stop0";
/// The state that makes a DFA complete.
const DEAD: &str = "__dead0";

/// The graph attribute that names the flavour.
const FLAVOUR: &str = "fsinfer_flavour";
/// The graph attribute that is present if each label ends in a weight.
const WEIGHTED: &str = "fsinfer_weighted";
/// The graph attributes that give the spelling of the inputs and of the outputs.
const STYLES: [&str; 2] = ["fsinfer_input_spelling", "fsinfer_output_spelling"];
/// The flavour of an acceptor with named classes.
const CLASSIFIER: &str = "classifier";
