//! The one pipeline from files, as people really save them, to a [`Sample`].
//!
//! Text becomes lines; the lines decide a [`Layout`]; the layout turns each line into a [`Row`];
//! and the rows decide how each column splits into symbols. Whatever was assumed or set aside on
//! the way is said in [`Reading::notes`].
//!
//! ```
//! use fsinfer_core::sample::DataKind;
//! use fsinfer_core::sample::read::{Document, ReadOptions, read};
//!
//! let file = Document::new("words.csv", "word;phones\r\ncat;k a t\r\ntack;t a k\r\n");
//! let sample = read([file], &ReadOptions::default())?.sample;
//! assert_eq!((sample.kind(), sample.len()), (DataKind::Pairs, 2));
//! # Ok::<(), fsinfer_core::Error>(())
//! ```

mod blocks;
mod build;
mod cells;
mod events;
mod grid;
mod header;
mod layout;
mod lexicon;
mod lines;
mod queries;
mod recognise;
mod roles;
mod row;
mod rows;
mod spaced;
mod splits;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use blocks::Blocks;
pub use events::EventReader;
pub use layout::{Format, Layout, Role};
#[doc(hidden)]
pub use lines::{lines, lines_with_ends};
pub use queries::{Purpose, QueryReader, QueryRow, read_examples, read_table_examples};
pub use row::{Row, RowList};
pub use rows::Rows;

use super::{DataKind, Sample};
use crate::symbols::Split;
use crate::{Result, file};

/// What the user says about a file. Whatever is left out is recognised.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format.
    pub format: Option<Format>,
    /// The columns, separated by commas: a role for each (`input,output,skip,count`), roles by
    /// number or header (`case=Order,event=3`), or just the columns to use (`1,3`).
    pub columns: Option<String>,
    /// Whether a table's first row is a header.
    pub header: Option<bool>,
    /// The number of lines to pass over at the top.
    pub skip_lines: usize,
    /// Whether an empty row is an example: the empty string, or a pair of them.
    pub keep_empty: bool,
    /// The text encoding, if it is not UTF-8 and no byte order mark says so.
    pub encoding: Option<String>,
    /// How inputs split into symbols.
    pub input_symbols: Option<Split>,
    /// How outputs split into symbols.
    pub output_symbols: Option<Split>,
    /// The kinds of data that the caller can use, the most natural first; empty for any.
    /// This settles files that could be read in two ways.
    pub expect: Vec<DataKind>,
}

impl ReadOptions {
    /// These options, for a caller that can use only `kinds`.
    #[must_use]
    pub fn expecting(self, kinds: &[DataKind]) -> Self {
        Self { expect: kinds.to_vec(), ..self }
    }

    fn allows(&self, kind: DataKind) -> bool {
        self.expect.is_empty() || self.expect.contains(&kind)
    }

    fn needs_pairs(&self) -> bool {
        !self.allows(DataKind::Labelled) && !self.allows(DataKind::Unlabelled)
    }
}

/// The text of one file.
#[derive(Clone, Debug)]
pub struct Document {
    /// Its name, for messages.
    pub name: String,
    /// Its content.
    pub text: String,
    /// How much each of its examples counts, relative to those of other files.
    pub weight: f64,
}

impl Document {
    /// `text`, under the name `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), weight: 1.0 }
    }

    /// The file at `path`; `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self::new(file::name(path), file::read_text(path, options.encoding.as_deref())?))
    }

    /// Its rows, still as text.
    pub fn rows(&self, options: &ReadOptions) -> Result<Rows> {
        Rows::parse(self, options, None)
    }
}

/// A sample, and what was done to read it.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The examples.
    pub sample: Sample,
    /// Sentences for the user: what was read, what was assumed, and how to change that.
    pub notes: Vec<String>,
}

/// The examples in the file at `path`.
pub fn read_file(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Reading> {
    let rows = Document::open(path, options)?.rows(options)?;
    build::sample(vec![rows], options)
}

/// The examples in `documents`, which may differ in format but must hold one kind of data.
pub fn read(documents: impl IntoIterator<Item = Document>, options: &ReadOptions) -> Result<Reading> {
    let files = documents.into_iter().map(|document| document.rows(options)).collect::<Result<Vec<_>>>()?;
    build::sample(files, options)
}

/// The examples in a table that is already in memory. Cells are taken as they are: none is
/// trimmed, no row is a header, and an empty row is an example.
pub fn read_table(header: Option<&[String]>, rows: &[Vec<String>], options: &ReadOptions) -> Result<Reading> {
    build::sample(vec![Rows::from_table(header, rows, options, None)?], options)
}

/// "1 row" or "2 rows".
#[doc(hidden)]
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
