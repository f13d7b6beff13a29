//! Examples from Python. Files and tables in memory go through the same readers as the command's.

use std::path::PathBuf;

use fsinfer::sample::DataKind;
use fsinfer::sample::read::{self, Document, ReadOptions, Rows};
use fsinfer::symbols::Split;
use fsinfer::{Error, Model, Result};
use pyo3::prelude::*;

/// Files with their weights, or else the rows of a table; and the reading options.
#[derive(FromPyObject)]
pub(crate) struct Data {
    files: Vec<(PathBuf, f64)>,
    names: Option<Vec<String>>,
    rows: Vec<Vec<String>>,
    format: Option<String>,
    columns: Option<String>,
    header: Option<bool>,
    skip_lines: usize,
    keep_empty: bool,
    encoding: Option<String>,
    input_symbols: Option<String>,
    output_symbols: Option<String>,
}

impl Data {
    pub fn options(&self) -> Result<ReadOptions> {
        Ok(ReadOptions {
            format: self.format.as_deref().map(str::parse).transpose().map_err(Error::Usage)?,
            columns: self.columns.clone(),
            header: self.header,
            skip_lines: self.skip_lines,
            keep_empty: self.keep_empty,
            encoding: self.encoding.clone(),
            input_symbols: self.input_symbols.as_deref().map(Split::named),
            output_symbols: self.output_symbols.as_deref().map(Split::named),
            ..ReadOptions::default()
        })
    }

    fn documents(&self) -> Result<Vec<Document>> {
        let options = self.options()?;
        self.files
            .iter()
            .map(|(path, weight)| Ok(Document { weight: *weight, ..Document::open(path, &options)? }))
            .collect()
    }

    /// Its one file.
    pub fn document(&self) -> Result<Document> {
        let only = <[Document; 1]>::try_from(self.documents()?);
        only.map(|[only]| only).map_err(|_| Error::Usage("give one file here".into()))
    }

    /// The examples, for a caller that can use `kinds` of data. The `fsinfer` logger hears what was read.
    pub fn sample(self, kinds: &[DataKind]) -> Result<fsinfer::Sample> {
        let options = self.options()?.expecting(kinds);
        let reading = match self.files[..] {
            [] => read::read_table(self.names.as_deref(), &self.rows, &options),
            _ => read::read(self.documents()?, &options),
        }?;
        log(&reading.notes);
        Ok(reading.sample)
    }

    /// The examples, written as `model` reads them.
    pub fn rows(&self, model: &Model) -> Result<Rows> {
        let options = self.options()?;
        let rows = match self.files[..] {
            [] => read::read_table_examples(model, self.names.as_deref(), &self.rows, &options),
            _ => read::read_examples(model, &self.document()?, &options),
        }?;
        log(&rows.notes);
        Ok(rows)
    }
}

/// Tells the `fsinfer` logger what the command would say on standard error.
pub(crate) fn log(notes: &[String]) {
    Python::attach(|py| {
        let tell = || -> PyResult<()> {
            // A program that has not imported `logging` has no handler, and is spared that import.
            let logging = py.import("sys")?.getattr("modules")?.call_method1("get", ("logging",))?;
            if logging.is_none() {
                return Ok(());
            }
            let logger = logging.call_method1("getLogger", ("fsinfer",))?;
            notes.iter().try_for_each(|note| logger.call_method1("info", (note,)).map(drop))
        };
        if let Err(failure) = tell() {
            failure.write_unraisable(py, None);
        }
    });
}
