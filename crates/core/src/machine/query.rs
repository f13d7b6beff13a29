//! What is asked of a machine, and what it answers.

use serde_json::{Map, Value};

use crate::Symbol;
use crate::sample::Class;

/// Which side of a transducer is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// From input to output.
    #[default]
    Forward,
    /// From output to input.
    Reverse,
}

/// One input for a machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The given string: over the output alphabet, in reverse.
    pub input: &'a [Symbol],
    /// Its conditions, for a model with features.
    pub features: &'a [Symbol],
    /// Which side is given.
    pub direction: Direction,
    /// Up to this many distinct outputs, with their probabilities. `None` asks for the best
    /// output alone, whose probability may then be left out.
    pub nbest: Option<usize>,
}

/// One output of a transducer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation<T = Vec<Symbol>> {
    /// The output.
    pub output: T,
    /// Its probability given the input.
    pub probability: Option<f64>,
    /// Whether the training data force it, given the machine's structure.
    pub certain: Option<bool>,
}

impl<T> From<T> for Translation<T> {
    fn from(output: T) -> Self {
        Self { output, probability: None, certain: None }
    }
}

/// What a machine says of one input.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The input's class. Models of unlabelled strings use accept and reject.
    Class(Class),
    /// The input is rejected, for this reason.
    Rejected(String),
    /// At least one output, likeliest first.
    Outputs(Vec<Translation>),
    /// An answer that is no string of symbols, such as a parse.
    Text(String),
    /// There is no answer, for this reason.
    None(String),
}

/// A string, a labelled string or a pair. The parts that it lacks are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Example<T> {
    /// The string, or the input.
    pub input: T,
    /// The output of a pair.
    pub output: T,
    /// The conditions on a pair.
    pub features: T,
    /// The label.
    pub class: Option<Class>,
}

impl<T: Default> Example<T> {
    /// An unlabelled string.
    pub fn string(input: T) -> Self {
        Self { input, ..Self::default() }
    }

    /// A pair.
    pub fn pair(input: T, output: T) -> Self {
        Self { input, output, ..Self::default() }
    }
}

/// How large a machine is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The number of states.
    pub states: usize,
    /// The number of transitions.
    pub transitions: usize,
}

/// Something said both to people and to programs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// Lines for people.
    pub lines: Vec<String>,
    /// Fields for `--json`.
    pub fields: Map<String, Value>,
}

/// An input on which two machines differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The input, as text.
    pub input: String,
    /// What each machine gives for it; `None` is no answer, or not this output.
    pub answers: [Option<String>; 2],
}
