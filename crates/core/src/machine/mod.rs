//! Machines, by family, and the one trait through which every verb runs them.
//!
//! A machine works on symbol ids. The [`Model`] around it turns text into ids and back.

pub mod acceptor;
pub mod formula;
pub mod pair;
mod query;
pub mod semidet;
pub mod transducer;
pub mod weighted;

use std::any::Any;
use std::fmt::Debug;
use std::ops::ControlFlow;

pub use query::{Answer, Description, Difference, Direction, Example, Query, Size, Translation};

use crate::format::wire::{Reader, Writer};
use crate::graph::Graph;
use crate::id::id;
use crate::{Error, Model, Result, Rng, Signature, Symbol};

id! {
    /// A state's position in its machine.
    StateId
}

/// What a machine can do beyond the basics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    /// [`Machine::score`] is a log probability, and translations carry probabilities.
    pub probabilities: bool,
    /// It answers [`Direction::Reverse`] queries.
    pub reverse: bool,
    /// Its translations say whether they are certain.
    pub certainty: bool,
    /// It can copy symbols that it never saw. The k-th such symbol of a query has the id
    /// `input alphabet size + k`, and is written as `output alphabet size + k`.
    pub copies: bool,
}

/// A learned or imported machine. Calls come from many threads at once, and their symbols lie
/// within the alphabets of the model's [`Signature`].
pub trait Machine: Any + Debug + Send + Sync {
    /// The name of its [`MachineKind`].
    fn kind(&self) -> &'static str;

    /// How large it is.
    fn size(&self) -> Size;

    /// What it can do beyond the basics.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// The most symbols on one side of an example that it scores or answers in reasonable time.
    fn longest(&self) -> usize {
        usize::MAX
    }

    /// Writes it for its kind's [`load`](MachineKind::load).
    fn save(&self, out: &mut Writer);

    /// Classifies or translates one input.
    fn answer(&self, query: &Query, signature: &Signature) -> Answer;

    /// The natural log probability of a string, or the joint one of a pair. A machine without
    /// probabilities gives 0 to what it accepts. Impossible examples get negative infinity.
    fn score(&self, example: &Example<&[Symbol]>) -> f64;

    /// Draws a random example: by its probability if the machine has any, or by a random walk.
    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>>;

    /// What `show` prints after the lines that all models share.
    fn describe(&self, signature: &Signature) -> Description;

    /// Its states and arcs, for pictures and other tools, or why it has no such form.
    fn graph(&self, signature: &Signature) -> Result<Graph>;

    /// Visits every output of `input`, lazily, until `visit` breaks.
    fn each_output(
        &self,
        _input: &[Symbol],
        _visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
    ) -> Result<()> {
        Err(self.cannot("list all outputs; use --nbest"))
    }

    /// How it treats one input, step by step, for `show --input`.
    fn explain(&self, _input: &[Symbol], _signature: &Signature) -> Result<Description> {
        Err(self.cannot("show the path of one input"))
    }

    /// A sample from which its learner recovers it exactly.
    fn characteristic_sample(&self, _signature: &Signature) -> Result<Vec<Example<Vec<Symbol>>>> {
        Err(self.cannot("give a characteristic sample"))
    }

    /// A shortest input on which it and `other` differ, or `None` if they are equivalent.
    /// Symbols of the two models correspond by name.
    fn difference(&self, _signature: &Signature, _other: &Model) -> Result<Option<Difference>> {
        Err(self.cannot("be compared exactly; run eval on each model instead"))
    }

    /// The error for asking this machine to do `what` its kind cannot.
    fn cannot(&self, what: &str) -> Error {
        Error::Usage(format!("a model of kind {} cannot {what}", self.kind()))
    }
}

/// Reads a saved machine, and checks every index in it against its tables and the signature.
pub type Load = fn(&mut Reader, &Signature) -> Result<Box<dyn Machine>>;

/// Builds a machine with exactly a graph's behaviour, or says why this kind cannot.
pub type Import = fn(&Graph) -> Result<Box<dyn Machine>>;

/// A kind of machine, as model files and `import` know it.
#[derive(Clone, Copy, Debug)]
pub struct MachineKind {
    /// The name in model files and in `show`.
    pub name: &'static str,
    /// Reads what [`Machine::save`] wrote.
    pub load: Load,
    /// Builds one from a graph, if this kind can be imported.
    pub import: Option<Import>,
}

/// Every kind of machine, the most restricted first.
pub fn kinds() -> impl Iterator<Item = &'static MachineKind> {
    [acceptor::KINDS, formula::KINDS, transducer::KINDS, semidet::KINDS, weighted::KINDS, pair::KINDS]
        .into_iter()
        .flatten()
}
