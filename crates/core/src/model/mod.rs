//! A machine together with its symbol handling and the record of how it was made.

mod apply;
mod describe;
mod examples;
mod lexicon;
mod reading;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

pub use apply::{ApplyOptions, MAX_NBEST, Outcome, Prediction};
pub use lexicon::Lexicon;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::format::model_file;
use crate::sample::Classes;
use crate::sample::read::Layout;
use crate::symbols::Spelling;
use crate::{Error, Machine, Result, file};

/// How a model's text turns into symbols and classes, and back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The strings, or the inputs of pairs.
    pub input: Spelling,
    /// The outputs, for a transducer.
    pub output: Option<Spelling>,
    /// The conditions, for a transducer that takes any.
    pub features: Option<Spelling>,
    /// The labels, for a model of labelled strings.
    pub classes: Option<Classes>,
}

/// How a model was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The method that learned it, or `import`.
    pub method: String,
    /// That method's options.
    pub options: Map<String, Value>,
    /// The layout of the training file, which `apply` and `score` also read.
    pub layout: Option<Layout>,
    /// The random seed.
    pub seed: u64,
    /// The number of training examples.
    pub examples: usize,
    /// Whether a time limit or an interrupt ended learning, so that another run may differ.
    pub stopped_early: bool,
    /// What the learner found, for people: sentences for the summary and for `show`.
    pub notes: Vec<String>,
    /// What the learner found, for programs: further fields of `show --json`.
    pub facts: Map<String, Value>,
    /// The course of learning, for reports: named lists such as merges or a learning curve.
    pub history: Map<String, Value>,
}

/// What every learner returns, and what a model file holds. Cloning shares the machine.
#[derive(Clone, Debug)]
pub struct Model {
    machine: Arc<dyn Machine>,
    signature: Signature,
    /// How it was made.
    pub record: Record,
}

impl Model {
    /// A model of `machine`, whose symbol ids index the alphabets of `signature`.
    pub fn new(machine: impl Machine, signature: Signature) -> Self {
        Self::boxed(Box::new(machine), signature)
    }

    /// As [`new`](Self::new), for a machine of any kind.
    pub fn boxed(machine: Box<dyn Machine>, signature: Signature) -> Self {
        Self { machine: machine.into(), signature, record: Record::default() }
    }

    /// The machine.
    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    /// The machine, if it is an `M`.
    pub fn machine_as<M: Machine>(&self) -> Option<&M> {
        (self.machine() as &dyn Any).downcast_ref()
    }

    /// Its symbol handling.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Adds a sentence to the [record](Record::notes).
    pub fn note(&mut self, sentence: impl Into<String>) {
        self.record.notes.push(sentence.into());
    }

    /// Adds a field to the [record](Record::facts).
    pub fn fact(&mut self, name: &str, value: impl Into<Value>) {
        self.record.facts.insert(name.to_owned(), value.into());
    }

    /// Opens the model file at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&file::read(path)?)
            .map_err(|cause| Error::Model(format!("{}: {cause}", path.display())))
    }

    /// Writes a model file. An earlier file at `path` is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), |out| out.write_all(&self.to_bytes()))
    }

    /// Reads and validates the content of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        model_file::decode(bytes)
    }

    /// The content of its model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        model_file::encode(self)
    }
}
