//! From another tool's file to a graph, and from a graph to a model.

use std::path::{Path, PathBuf};

use super::style::Styles;
use super::table::{self, Table};
use super::{Format, Graph, att, dot, epsilon, json, openfst};
use crate::format::model_file::MAGIC;
use crate::machine::kinds;
use crate::symbols::Split;
use crate::{Error, Machine, Model, Result, Signature, error, file};

/// What a machine's file may leave unsaid.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The file's format; otherwise its content tells.
    pub format: Option<Format>,
    /// The encoding of a text file; otherwise UTF-8.
    pub encoding: Option<String>,
    /// The label of the empty string in AT&T text; otherwise `@0@`, `<eps>` or `<epsilon>`.
    pub epsilon: Option<String>,
    /// OpenFst symbol tables for the inputs and the outputs; otherwise those beside the file.
    pub tables: [Option<PathBuf>; 2],
    /// How the model is to cut its inputs and join its outputs; otherwise as suits the symbols.
    pub splits: [Option<Split>; 2],
}

impl ImportOptions {
    /// The symbol tables of the text at `path`: those given, or else those that lie beside it.
    pub fn tables_of(&self, path: &Path) -> [Option<PathBuf>; 2] {
        match self.tables {
            [None, None] => table::paths_beside(path).map(|table| table.is_file().then_some(table)),
            _ => self.tables.clone(),
        }
    }
}

/// A graph, and where it came from.
///
/// ```
/// use fsinfer_core::graph::{Flavour, GraphFile};
///
/// let text = r#"digraph { __start0 -> idle; idle -> idle [label="coin/ok"] }"#;
/// let file = GraphFile::parse(text.into(), "till.dot", &Default::default())?;
/// assert_eq!(file.graph.flavour, Flavour::Mealy);
/// # Ok::<(), fsinfer_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GraphFile {
    /// The machine. Chains of arcs that read nothing and leave no choice are joined.
    pub graph: Graph,
    /// What the reader assumed, for people.
    pub notes: Vec<String>,
    pub(super) name: String,
    /// The line of each arc, or 0.
    pub(super) lines: Vec<usize>,
    pub(super) styles: Styles,
}

impl GraphFile {
    /// Reads the machine at `path`, with any symbol tables that lie beside it.
    pub fn read(path: &Path, options: &ImportOptions) -> Result<Self> {
        let bytes = file::read(path)?;
        let has_own_tables = bytes.starts_with(&openfst::MAGIC);
        let tables = if has_own_tables { options.tables.clone() } else { options.tables_of(path) };
        Self::parse(bytes, &file::name(path), &ImportOptions { tables, ..options.clone() })
    }

    /// Reads the machine in `bytes`. Errors call the file `name`.
    pub fn parse(bytes: Vec<u8>, name: &str, options: &ImportOptions) -> Result<Self> {
        if bytes.starts_with(MAGIC) {
            return Err(Error::Data(format!("{name} is an fsinfer model already; use it as it is")));
        }
        let tables = || -> Result<[Option<Table>; 2]> {
            let [inputs, outputs] = options.tables.each_ref().map(|path| path.as_deref().map(Table::read));
            Ok([inputs.transpose()?, outputs.transpose()?])
        };
        if bytes.starts_with(&openfst::MAGIC) || options.format == Some(Format::Openfst) {
            return openfst::read(&bytes, name, tables()?);
        }
        let text = file::decode(bytes, name, options.encoding.as_deref())?;
        match options.format.unwrap_or_else(|| recognise(&text)) {
            Format::Dot => dot::read(&text, name),
            Format::Json => json::read(&text, name),
            Format::Regex => Err(Error::Usage(
                "a regular expression cannot be imported; compile it with foma, and import its `write att`"
                    .into(),
            )),
            Format::Foma => att::read(&text, name, options, [None, None]),
            Format::Att | Format::Openfst => att::read(&text, name, options, tables()?),
        }
    }

    /// Reads the machine at `path` as a model.
    pub fn import(path: &Path, options: &ImportOptions) -> Result<Model> {
        Self::read(path, options)?.to_model(options)
    }

    /// Where the arcs with these indices are, for a message: "rule.att, lines 3 and 7".
    pub fn place(&self, arcs: &[usize]) -> String {
        error::place(&self.name, arcs.iter().map(|&arc| self.lines[arc]).filter(|&line| line > 0))
    }

    /// A model with exactly this behaviour, of the most restricted kind that can have it.
    pub fn to_model(&self, options: &ImportOptions) -> Result<Model> {
        let mut machine = first_kind(&self.graph)?;
        if machine.is_err() && self.graph.arcs.iter().any(|arc| arc.input.is_none()) {
            machine = match epsilon::removed(&self.graph)? {
                Some(graph) => first_kind(&graph)?,
                None => Err(" a cycle of arcs that read nothing writes or weighs something".into()),
            };
        }
        let mut model = Model::boxed(machine.map_err(|cause| self.refusal(&cause))?, self.signature(options));
        model.record.method = "import".to_owned();
        model.record.notes.clone_from(&self.notes);
        Ok(model)
    }

    fn signature(&self, options: &ImportOptions) -> Signature {
        let mut signature = self.graph.signature();
        let spellings = [Some(&mut signature.input), signature.output.as_mut()];
        for ((spelling, style), split) in spellings.into_iter().zip(&self.styles).zip(&options.splits) {
            let Some(spelling) = spelling else { continue };
            style.iter().for_each(|style| style.apply(spelling));
            split.iter().for_each(|split| spelling.split = split.clone());
        }
        signature
    }

    fn refusal(&self, cause: &str) -> Error {
        let place = self.place(self.graph.rival_arcs().as_ref().map_or(&[], |arcs| arcs));
        Error::Data(format!("{place}: no kind of model holds this machine exactly:{cause}"))
    }
}

/// The machine of the first kind that takes `graph`, or the reasons of them all.
fn first_kind(graph: &Graph) -> Result<Result<Box<dyn Machine>, String>> {
    let mut reasons = String::new();
    for (name, import) in kinds().filter_map(|kind| Some((kind.name, kind.import?))) {
        match import(graph) {
            Ok(machine) => return Ok(Ok(machine)),
            Err(limit @ Error::Limit(_)) => return Err(limit),
            Err(reason) => reasons += &format!("\n  {name}: {reason}"),
        }
    }
    Ok(Err(reasons))
}

fn recognise(text: &str) -> Format {
    if text.trim_start().starts_with('{') {
        Format::Json
    } else if dot::is_dot(text) {
        Format::Dot
    } else {
        Format::Att
    }
}
