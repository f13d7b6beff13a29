//! A machine as plain states and arcs: what pictures show, and what other tools' files hold.

use crate::symbols::Alphabet;
use crate::{StateId, Symbol};

/// How firmly the data fix an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// All solutions agree on it.
    Known,
    /// Solutions differ on it, or that is undecided.
    Open,
    /// No example uses it.
    Unseen,
}

/// What taking an arc, or stopping in a state, writes and weighs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    /// The symbols written.
    pub output: Vec<Symbol>,
    /// A probability or a real weight, never a cost. `None` in an unweighted machine.
    pub weight: Option<f64>,
    /// How much of the training data passed here, if that is known.
    pub count: Option<f64>,
    /// How firmly the data fix the output, if that is known.
    pub status: Option<Status>,
}

/// A transition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arc {
    /// Where it starts.
    pub source: StateId,
    /// Where it ends.
    pub target: StateId,
    /// The symbol read; `None` reads nothing.
    pub input: Option<Symbol>,
    /// What it writes and weighs.
    pub effect: Effect,
}

/// A state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// A name for people, if it has one.
    pub name: Option<String>,
    /// The class of strings that end here, if classes are named, or a Moore machine's output.
    pub label: Option<String>,
    /// The ways to stop here. A rejecting state has none.
    pub stops: Vec<Effect>,
}

/// What a graph's paths mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flavour {
    /// Paths read strings and write nothing.
    #[default]
    Acceptor,
    /// Each arc writes one symbol, and a path may stop anywhere.
    Mealy,
    /// As Mealy, and each arc writes the label of the state that it enters.
    Moore,
    /// Arcs, starts and stops write any strings.
    Transducer,
}

/// States and arcs, with their alphabets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    /// What its paths mean.
    pub flavour: Flavour,
    /// The symbols read.
    pub inputs: Alphabet,
    /// The symbols written.
    pub outputs: Alphabet,
    /// The ways to start.
    pub starts: Vec<(StateId, Effect)>,
    /// The states.
    pub nodes: Vec<Node>,
    /// The transitions.
    pub arcs: Vec<Arc>,
    /// How the graph departs from its model, if it does; exports repeat this to the user.
    pub caveat: Option<String>,
}
