//! OpenFst's binary `vector` format, little-endian.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::flat::Flat;
use super::style::Styles;
use super::table::{self, Table};
use super::{Effect, Export, Graph, GraphFile};
use crate::{Error, Result, StateId};

pub(super) const MAGIC: [u8; 4] = 2_125_659_606_i32.to_le_bytes();
const TABLE_MAGIC: [u8; 4] = 2_125_658_996_i32.to_le_bytes();
const VERSION: i32 = 2;
/// The flags that announce the input and the output symbol table.
const HAS_TABLE: [i32; 2] = [1, 2];
/// The properties "expanded", "mutable" and "sorted by input".
const PROPERTIES: u64 = 0x1000_0003;

pub(super) fn write(graph: &Graph, styles: &Styles) -> Result<Export> {
    let flat = Flat::new(graph, styles, |_| false)?;
    let count = |count: usize| (count as i64).to_le_bytes();
    let text = |text: &str| [&(text.len() as i32).to_le_bytes(), text.as_bytes()].concat();

    let mut bytes = [&MAGIC[..], &text("vector"), &text("standard"), &VERSION.to_le_bytes()].concat();
    bytes.extend((HAS_TABLE[0] | HAS_TABLE[1]).to_le_bytes());
    bytes.extend(PROPERTIES.to_le_bytes());
    let arcs = flat.states.iter().map(|state| state.arcs.len()).sum();
    bytes.extend([0, flat.states.len(), arcs].map(count).as_flattened());
    for (Table(names), side) in flat.tables.iter().zip(["inputs", "outputs"]) {
        bytes.extend([&TABLE_MAGIC[..], &text(side), &count(names.len()), &count(names.len())].concat());
        for (number, name) in names {
            bytes.extend(text(name));
            bytes.extend(number.to_le_bytes());
        }
    }
    for state in &flat.states {
        bytes.extend(state.stop.map_or(f32::INFINITY, |cost| cost as f32).to_le_bytes());
        bytes.extend(count(state.arcs.len()));
        for arc in &state.arcs {
            let fields = [arc.input, arc.output, (arc.cost as f32).to_bits(), arc.target];
            bytes.extend(fields.map(u32::to_le_bytes).as_flattened());
        }
    }
    Ok(Export { bytes, ..flat.export })
}

/// Reads `bytes`. The `given` tables stand in for the file's own.
pub(super) fn read(bytes: &[u8], name: &str, given: [Option<Table>; 2]) -> Result<GraphFile> {
    let builder = Reader { rest: bytes, wide_costs: false }.machine(given);
    builder.map_err(|cause| Error::Data(format!("{name}: {cause}")))?.unflatten(name)
}

struct Reader<'a> {
    rest: &'a [u8],
    /// Whether costs have 64 bits.
    wide_costs: bool,
}

fn damaged(what: &str) -> String {
    format!("this OpenFst file is damaged: {what}; compile or copy it again")
}

impl<'a> Reader<'a> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| damaged("it ends early"))?;
        self.rest = rest;
        Ok(*bytes)
    }

    fn int(&mut self) -> Result<i32, String> {
        self.bytes().map(i32::from_le_bytes)
    }

    fn long(&mut self) -> Result<i64, String> {
        self.bytes().map(i64::from_le_bytes)
    }

    fn cost(&mut self) -> Result<f64, String> {
        if self.wide_costs {
            self.bytes().map(f64::from_le_bytes)
        } else {
            Ok(f32::from_le_bytes(self.bytes()?).into())
        }
    }

    fn text(&mut self) -> Result<&'a str, String> {
        let length = self.int()? as usize;
        let text = self.rest.split_off(..length).ok_or_else(|| damaged("it ends early"))?;
        str::from_utf8(text).map_err(|_| "a name in it is not UTF-8; compile it with UTF-8 tables".into())
    }

    fn table(&mut self) -> Result<Table, String> {
        if self.bytes()? != TABLE_MAGIC {
            return Err(damaged("a symbol table is missing"));
        }
        let (_name, _next_number, size) = (self.text()?, self.long()?, self.long()?);
        let entries = (0..size).map(|_| self.text().and_then(|name| Ok((self.long()?, name.to_owned()))));
        entries.collect::<Result<_, _>>().map(Table)
    }

    /// Checks the types of the machine and of its arcs.
    fn types(&mut self) -> Result<(), String> {
        if self.bytes() != Ok(MAGIC) {
            return Err("this is not an OpenFst binary file; leave out --format".into());
        }
        match (self.text()?, self.text()?) {
            ("vector", "standard" | "log") => {}
            ("vector", "log64" | "tropical64") => self.wide_costs = true,
            ("vector", arcs) => {
                return Err(format!("its arcs are of type {arcs:?}; only standard and log arcs are read"));
            }
            (kind, _) => {
                return Err(format!("it is of type {kind:?}; run `fstconvert --fst_type=vector` first"));
            }
        }
        Ok(())
    }

    fn machine(mut self, mut tables: [Option<Table>; 2]) -> Result<Builder, String> {
        self.types()?;
        let (_version, flags, _properties) = (self.int()?, self.int()?, self.long()?);
        let (start, states, _arcs) = (self.long()?, self.long()?, self.long()?);
        for (table, flag) in tables.iter_mut().zip(HAS_TABLE) {
            if flags & flag != 0 {
                table.get_or_insert(self.table()?);
            }
        }
        let mut builder = Builder::default();
        builder.take_tables(&tables);
        if tables.iter().all(Option::is_none) {
            builder
                .notes
                .push("the file has no symbol tables, so symbols are numbers; --isymbols names them".into());
        }
        let names = tables.map(|table| {
            table.map(|table| table.symbols().map(|(number, name)| (number, table::unescape(name))).collect())
        });
        // A file written to a pipe gives -1 for its number of states.
        while if states < 0 { !self.rest.is_empty() } else { (builder.graph.nodes.len() as i64) < states } {
            self.state(&mut builder, &names)?;
        }
        let start =
            if start == -1 { builder.state(None) } else { StateId(u32::try_from(start).unwrap_or(u32::MAX)) };
        let graph = &mut builder.graph;
        graph.starts.push((start, Effect::default()));
        if graph
            .arcs
            .iter()
            .map(|arc| arc.target)
            .chain([start])
            .any(|state| state.index() >= graph.nodes.len())
        {
            return Err(damaged("it names a state that it lacks"));
        }
        Ok(builder)
    }

    fn state(
        &mut self,
        builder: &mut Builder,
        names: &[Option<FxHashMap<i64, String>>; 2],
    ) -> Result<(), String> {
        let source = builder.state(None);
        builder.graph.nodes[source.index()].stops = Vec::from_iter(builder.costing(None, self.cost()?)?);
        for _ in 0..self.long()? {
            let [input, output] = names.each_ref().map(|names| match (self.int()?, names) {
                (0, _) => Ok(None),
                (label, None) => Ok(Some(label.to_string())),
                (label, Some(names)) => match names.get(&label.into()) {
                    None => Err(format!("its symbol table lacks the label {label}")),
                    name => Ok(name.cloned()),
                },
            });
            let (input, output, cost, target) = (input?, output?, self.cost()?, StateId(self.int()? as u32));
            if let Some(effect) = builder.costing(output.as_deref(), cost)? {
                builder.arc([source, target], input.as_deref(), effect, 0);
            }
        }
        Ok(())
    }
}
