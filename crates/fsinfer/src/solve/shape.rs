//! The user's description of a structure.

use std::path::{Path, PathBuf};

use crate::graph::{Graph, GraphFile, ImportOptions};
use crate::machine::transducer::{Memory, Structure};
use crate::symbols::{Alphabet, Spelling};
use crate::{Error, Model, Result, Symbol, file};

/// Which states and transitions the transducer has. Give `isl` or `structure`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The k of a k-ISL structure, whose states are the last k − 1 input symbols.
    pub isl: Option<usize>,
    /// A deterministic machine, as AT&T text, DOT or a model file. Its outputs are ignored.
    pub structure: Option<PathBuf>,
    /// The only symbols that states remember, written as an input or separated by spaces or commas.
    pub tier: Option<String>,
    /// States remember the first k − 1 symbols rather than the last.
    pub anchored: bool,
    /// Inputs are read from their last symbol.
    pub right_to_left: bool,
}

impl Shape {
    /// The k-ISL structure.
    pub fn isl(k: usize) -> Self {
        Self { isl: Some(k), ..Self::default() }
    }

    /// The structure over `inputs`. Symbols that only a given machine has are appended to them.
    pub(crate) fn build(&self, inputs: &mut Spelling) -> Result<Structure> {
        let structure = match (self.isl, &self.structure) {
            (Some(k), None) => {
                let tier = self.tier.as_deref().map(|tier| tier_symbols(tier, inputs)).transpose()?;
                let memory = if self.anchored { Memory::Earliest } else { Memory::Latest };
                Structure::local(k, memory, tier.as_deref(), inputs.alphabet.len())?
            }
            (None, Some(path)) if self.tier.is_none() && !self.anchored => {
                let graph = deterministic_graph(path)?;
                extend(&mut inputs.alphabet, graph.inputs.names());
                Structure::given(&graph, &inputs.alphabet)
                    .map_err(|cause| Error::Data(format!("{} is no structure: {cause}", path.display())))?
            }
            (None, None) => {
                return Err(Error::Usage("give a structure, with --isl K or --structure FILE".into()));
            }
            _ => {
                return Err(Error::Usage(
                    "--structure cannot be combined with --isl, --tier or --anchored".into(),
                ));
            }
        };
        Ok(if self.right_to_left { structure.from_the_right() } else { structure })
    }
}

/// The symbols of `tier`, read as one input, or else as several between spaces, or else commas too.
fn tier_symbols(tier: &str, inputs: &Spelling) -> Result<Vec<Symbol>> {
    let read = |separators: &[char]| -> Result<Vec<_>, _> {
        tier.split(separators).filter(|piece| !piece.is_empty()).map(|piece| inputs.encode(piece)).collect()
    };
    let pieces = read(&[]).or_else(|_| read(&[' ', '\t'])).or_else(|_| read(&[' ', '\t', ',']));
    Ok(pieces.map_err(|unknown| Error::Usage(format!("--tier: {unknown}")))?.concat())
}

fn deterministic_graph(path: &Path) -> Result<Graph> {
    if let Ok(model) = Model::from_bytes(&file::read(path)?) {
        return model.machine().graph(model.signature());
    }
    let file = GraphFile::read(path, &ImportOptions::default())?;
    let graph = &file.graph;
    let silent = graph.arcs.iter().position(|arc| arc.input.is_none()).map(|arc| vec![arc]);
    let Some(arcs) = silent.or(graph.rival_arcs().map(Vec::from)) else { return Ok(file.graph) };
    let arc = &graph.arcs[arcs[0]];
    let fault = match arc.input {
        Some(input) => format!("two transitions on \"{}\"", graph.inputs.name(input)),
        None => "a transition that reads nothing".to_owned(),
    };
    Err(Error::Data(format!(
        "{}: state {} has {fault}, so the structure is not deterministic; determinise it first",
        file.place(&arcs),
        graph.state_name(arc.source)
    )))
}

/// Appends those of `names` that `alphabet` lacks, so that its symbols keep their ids.
pub(super) fn extend<'a>(alphabet: &mut Alphabet, names: impl Iterator<Item = &'a str>) {
    let missing = Alphabet::new(names.filter(|name| alphabet.get(name).is_none()));
    if !missing.is_empty() {
        let all = Vec::from_iter(alphabet.names().chain(missing.names()).map(str::to_owned));
        *alphabet = Alphabet::try_from(all).expect("the new names differ from the old");
    }
}
