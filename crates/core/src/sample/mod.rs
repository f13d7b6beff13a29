//! Examples to learn from: labelled strings, unlabelled strings, or pairs.

mod column;
mod labels;
pub mod read;
mod steps;
mod texts;

use std::fmt;

pub use column::Column;
pub use labels::{Class, Classes, Labels};
pub use steps::write_alignment;

use crate::model::Signature;
use crate::symbols::{Split, Strings};
use crate::{Error, Result, error};

/// What a sample's examples are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataKind {
    /// Strings, each with a class.
    Labelled,
    /// Strings or traces alone.
    Unlabelled,
    /// Inputs with outputs.
    Pairs,
    /// Pairs whose output also depends on features, as in inflection.
    Conditioned,
}

impl fmt::Display for DataKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Labelled => "labelled strings",
            Self::Unlabelled => "unlabelled strings",
            Self::Pairs => "pairs",
            Self::Conditioned => "pairs with features",
        })
    }
}

/// A file that examples came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// Its name, for messages.
    pub name: String,
    /// How much each of its examples counts, relative to those of other files.
    pub weight: f64,
}

/// Where an example came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// An index into [`Sample::sources`].
    pub source: u32,
    /// The line, from 1.
    pub line: u32,
}

/// One step of an alignment: how many symbols it takes from each side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The number of input symbols.
    pub inputs: u32,
    /// The number of output symbols.
    pub outputs: u32,
}

/// Examples in file order, repeats included. Every list here has one entry for each example.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The strings, or the inputs of pairs.
    pub inputs: Column,
    /// The outputs of pairs.
    pub outputs: Option<Column>,
    /// The conditions on each pair, such as `V;PST`.
    pub features: Option<Column>,
    /// The class of each string.
    pub labels: Option<Labels>,
    /// How each pair lines up, when the file said so.
    pub alignments: Option<Strings<Step>>,
    /// Each example's count or probability: positive, finite, and 1 unless the file gave one.
    pub counts: Vec<f64>,
    /// Each example's file and line.
    pub origins: Vec<Origin>,
    /// The files.
    pub sources: Vec<Source>,
    /// The layout of the first file.
    pub layout: Option<read::Layout>,
}

impl Sample {
    /// Unlabelled strings, cut by `split`.
    pub fn from_strings<S: AsRef<str>>(strings: &[S], split: Split) -> Self {
        Self::of(Column::new(strings.iter().map(S::as_ref), split))
    }

    /// Strings cut by `split`, each accepted (`true`) or rejected.
    pub fn from_labelled<S: AsRef<str>>(rows: &[(S, bool)], split: Split) -> Self {
        let of = rows.iter().map(|row| Class::from(row.1)).collect();
        let inputs = Column::new(rows.iter().map(|row| row.0.as_ref()), split);
        Self { labels: Some(Labels { classes: Classes::Binary, of }), ..Self::of(inputs) }
    }

    /// Pairs, with each side cut by its split.
    pub fn from_pairs<S: AsRef<str>>(rows: &[(S, S)], input: Split, output: Split) -> Self {
        let inputs = Column::new(rows.iter().map(|row| row.0.as_ref()), input);
        let outputs = Column::new(rows.iter().map(|row| row.1.as_ref()), output);
        Self { outputs: Some(outputs), ..Self::of(inputs) }
    }

    /// Unlabelled `inputs`, numbered from line 1.
    pub fn of(inputs: Column) -> Self {
        let len = inputs.strings.len();
        Self {
            inputs,
            counts: vec![1.0; len],
            origins: (1..=len as u32).map(|line| Origin { source: 0, line }).collect(),
            sources: vec![Source { name: "the data".to_owned(), weight: 1.0 }],
            ..Self::default()
        }
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// What the examples are.
    pub fn kind(&self) -> DataKind {
        match (&self.outputs, &self.features, &self.labels) {
            (Some(_), Some(_), _) => DataKind::Conditioned,
            (Some(_), None, _) => DataKind::Pairs,
            (None, _, Some(_)) => DataKind::Labelled,
            (None, _, None) => DataKind::Unlabelled,
        }
    }

    /// The inputs and outputs, or an error if these are not pairs.
    pub fn pairs(&self) -> Result<(&Column, &Column)> {
        let missing = || Error::Data(format!("this needs pairs, but the examples are {}", self.kind()));
        Ok((&self.inputs, self.outputs.as_ref().ok_or_else(missing)?))
    }

    /// The weight of the file that example `row` came from.
    pub fn source_weight(&self, row: usize) -> f64 {
        self.sources[self.origins[row].source as usize].weight
    }

    /// How much example `row` counts: its count times its file's weight.
    pub fn weight(&self, row: usize) -> f64 {
        self.counts[row] * self.source_weight(row)
    }

    /// Where `rows` are, for a message: "rules.tsv, lines 3 and 7".
    pub fn place(&self, rows: &[usize]) -> String {
        let mut origins: Vec<Origin> = rows.iter().map(|&row| self.origins[row]).collect();
        origins.sort_unstable();
        origins.dedup();
        let places = origins.chunk_by(|a, b| a.source == b.source).map(|origins| {
            let name = &self.sources[origins[0].source as usize].name;
            error::place(name, origins.iter().map(|origin| origin.line as usize))
        });
        places.collect::<Vec<_>>().join(" and ")
    }

    /// The examples at `rows`, in that order. Alphabets and symbol ids stay as they are.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select(rows),
            outputs: self.outputs.as_ref().map(|column| column.select(rows)),
            features: self.features.as_ref().map(|column| column.select(rows)),
            labels: self.labels.as_ref().map(|labels| Labels {
                classes: labels.classes.clone(),
                of: rows.iter().map(|&row| labels.of[row]).collect(),
            }),
            alignments: self.alignments.as_ref().map(|steps| steps.select(rows)),
            counts: rows.iter().map(|&row| self.counts[row]).collect(),
            origins: rows.iter().map(|&row| self.origins[row]).collect(),
            sources: self.sources.clone(),
            layout: self.layout.clone(),
        }
    }

    /// The symbol handling that a model of this sample needs.
    pub fn signature(&self) -> Signature {
        Signature {
            input: self.inputs.spelling.clone(),
            output: self.outputs.as_ref().map(|column| column.spelling.clone()),
            features: self.features.as_ref().map(|column| column.spelling.clone()),
            classes: self.labels.as_ref().map(|labels| labels.classes.clone()),
        }
    }
}
