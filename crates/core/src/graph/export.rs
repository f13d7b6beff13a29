//! From a model to another tool's file.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::style::Style;
use super::{Graph, att, dot, json, openfst, regex, table};
use crate::machine::pair::PairEnsemble;
use crate::{Error, Model, Result, Signature, file};

/// A file format of other tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// AT&T text with symbol tables, for OpenFst.
    Att,
    /// OpenFst's binary `vector` format.
    Openfst,
    /// AT&T text as foma and HFST read it.
    Foma,
    /// Graphviz, as AALpy and LearnLib read it.
    Dot,
    /// States and arcs in JSON.
    Json,
    /// A regular expression, for Python's `re` and for PCRE.
    Regex,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [Self::Att, Self::Openfst, Self::Foma, Self::Dot, Self::Json, Self::Regex];

    /// The name after `--to`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Att => "att",
            Self::Openfst => "openfst",
            Self::Foma => "foma",
            Self::Dot => "dot",
            Self::Json => "json",
            Self::Regex => "regex",
        }
    }

    /// The format that the extension of `path` stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "fst" => Some(Self::Openfst),
            "gv" => Some(Self::Dot),
            extension => extension.parse().ok(),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Usage(format!("there is no machine format {name:?}; the formats are {names}"))
        })
    }
}

/// The n-gram inside an ensemble, which has states and arcs where the ensemble has none.
/// A model that is an n-gram gives itself.
pub fn inner_ngram(model: &Model) -> Result<Model> {
    let ngram = model.machine_as::<PairEnsemble>().and_then(PairEnsemble::ngram).or(model.machine_as());
    let ngram = ngram
        .ok_or_else(|| model.machine().cannot("give an n-gram, since it holds none; leave out --ngram"))?;
    Ok(Model::new(ngram.clone(), model.signature().clone()))
}

/// A model in another tool's format.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// The content of the file.
    pub bytes: Vec<u8>,
    /// The input and output symbol tables, where they are files of their own.
    pub tables: Option<[String; 2]>,
    /// What its user must know, such as symbols that were renamed.
    pub notes: Vec<String>,
}

impl Export {
    /// `model` in `format`. A model that the format cannot hold is refused.
    pub fn new(model: &Model, format: Format) -> Result<Self> {
        Self::of_graph(&model.machine().graph(model.signature())?, model.signature(), format)
    }

    /// `graph` in `format`. Its text is cut into symbols as `signature` says.
    pub fn of_graph(graph: &Graph, signature: &Signature, format: Format) -> Result<Self> {
        let styles = Style::of(signature);
        let mut export = match format {
            Format::Att => att::write(graph, &styles)?,
            Format::Foma => att::write_foma(graph)?,
            Format::Openfst => openfst::write(graph, &styles)?,
            Format::Dot => dot::write(graph, &styles, dot::DeadState::Written),
            Format::Json => json::write(graph, styles),
            Format::Regex => regex::write(graph, signature.input.split.joiner())?,
        };
        export.notes.splice(..0, graph.caveat.clone());
        Ok(export)
    }

    /// `graph` in DOT, for Graphviz to draw: a DFA's missing arcs stay missing.
    pub fn drawing(graph: &Graph, signature: &Signature) -> Self {
        dot::write(graph, &Style::of(signature), dot::DeadState::Implied)
    }

    /// The files that [`save`](Self::save) writes: `path`, then any symbol tables beside it.
    pub fn paths(&self, path: &Path) -> Vec<PathBuf> {
        let is_device = path.exists() && !path.is_file()
            || path.parent().is_some_and(|folder| folder.starts_with("/dev/fd") || folder == "/dev");
        let tables = (self.tables.is_some() && !is_device).then(|| table::paths_beside(path));
        std::iter::once(path.to_owned()).chain(tables.into_iter().flatten()).collect()
    }

    /// Writes it to `path`, and returns the [files written](Self::paths).
    pub fn save(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let paths = self.paths(path);
        paths.iter().try_for_each(|path| file::check_writable(path))?;
        let contents =
            std::iter::once(&self.bytes[..]).chain(self.tables.iter().flatten().map(String::as_bytes));
        paths
            .iter()
            .zip(contents)
            .try_for_each(|(path, bytes)| file::write(path, |out| out.write_all(bytes)))?;
        Ok(paths)
    }

    /// Notes that `format` cannot spell some symbols, given each name and how it is written.
    pub(super) fn note_renamed<'a>(&mut self, names: impl Iterator<Item = (&'a str, &'a String)>) {
        let mut renamed: Vec<_> = names.filter(|(name, written)| name != written).collect();
        renamed.sort_unstable();
        renamed.dedup();
        if let Some((name, written)) = renamed.first() {
            let others = if renamed.len() > 1 {
                format!(", and {} more likewise", renamed.len() - 1)
            } else {
                String::new()
            };
            self.notes
                .push(format!("the symbol {name:?} is written as {written}{others}; `import` undoes this"));
        }
    }
}
