//! AT&T text, in the dialects of OpenFst, foma and HFST.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::flat::Flat;
use super::style::Styles;
use super::table::{self, EPSILON, FOMA_EPSILON, Table};
use super::{Effect, Export, Format, Graph, GraphFile, ImportOptions};
use crate::sample::read::lines;
use crate::{Error, Result, StateId};

/// Names of the empty string. The first that a file uses has that meaning, and the others none.
const EPSILONS: [&str; 4] = [FOMA_EPSILON, "@_EPSILON_SYMBOL_@", EPSILON, "<epsilon>"];

pub(super) fn write(graph: &Graph, styles: &Styles) -> Result<Export> {
    let flat = Flat::new(graph, styles, char::is_whitespace)?;
    let tables = Some(flat.tables.each_ref().map(Table::to_text));
    Ok(Export { bytes: to_text(&flat).into(), tables, ..flat.export })
}

pub(super) fn write_foma(graph: &Graph) -> Result<Export> {
    if graph.is_weighted() {
        return Err(Error::Data(
            "foma would discard this model's weights; use --to openfst or --to att".into(),
        ));
    }
    let mut flat = Flat::new(graph, &[None, None], |_| false)?;
    for table in &mut flat.tables {
        table.0.insert(0, FOMA_EPSILON.to_owned());
    }
    Ok(Export { bytes: to_text(&flat).into(), ..flat.export })
}

fn to_text(flat: &Flat) -> String {
    let [inputs, outputs] = flat.tables.each_ref().map(|table| Vec::from_iter(table.0.values()));
    let mut text = String::new();
    if flat.states[0].arcs.is_empty() && flat.states[0].stop.is_none() {
        // The first line names the start, and foma would accept at an infinite final cost.
        return format!("0\t0\t{}\t{}\n", inputs[0], outputs[0]);
    }
    let end_line = |text: &mut String, cost: f64| {
        _ = if cost == 0.0 { writeln!(text) } else { writeln!(text, "\t{cost:?}") };
    };
    for (source, state) in flat.states.iter().enumerate() {
        for arc in &state.arcs {
            let (input, output) = (inputs[arc.input as usize], outputs[arc.output as usize]);
            _ = write!(text, "{source}\t{}\t{input}\t{output}", arc.target);
            end_line(&mut text, arc.cost);
        }
        if let Some(cost) = state.stop {
            _ = write!(text, "{source}");
            end_line(&mut text, cost);
        }
    }
    text
}

/// The number and the fields of a line.
type Row<'a> = (usize, Vec<&'a str>);

/// Tabs separate the fields of a line that uses them, so that a symbol may hold spaces.
fn fields(line: &str) -> Vec<&str> {
    let tabbed: Vec<_> = line.split('\t').map(table::trim_symbol).filter(|field| !field.is_empty()).collect();
    if tabbed.iter().take(2).any(|field| field.contains(' ')) {
        line.split_ascii_whitespace().collect()
    } else {
        tabbed
    }
}

/// Whether arcs have one label, as under OpenFst's `--acceptor`.
fn has_one_label(rows: &[Row]) -> bool {
    let arcs = || rows.iter().map(|row| &row.1).filter(|fields| fields.len() > 2);
    let fourth_is_cost = arcs().all(|fields| fields.len() == 4 && fields[3].parse::<f64>().is_ok())
        && arcs().any(|fields| fields[3].contains('.') && fields[2] != fields[3]);
    fourth_is_cost || arcs().any(|fields| fields.len() == 3)
}

/// What each of one side's `labels` stands for: a symbol's name, or the empty string.
/// A label that `table` lacks has no entry.
fn meanings<'a>(
    labels: &FxHashSet<&'a str>,
    table: Option<&Table>,
    epsilon: Option<&str>,
) -> FxHashMap<&'a str, Option<String>> {
    let meaning = |name: &str| (Some(name) != epsilon).then(|| table::unescape(name));
    let Some(Table(names)) = table else {
        return labels.iter().map(|&label| (label, meaning(label))).collect();
    };
    let numbers: FxHashMap<&str, i64> = names.iter().map(|(&number, name)| (&**name, number)).collect();
    let numbered = !labels.iter().all(|label| numbers.contains_key(label))
        && labels.iter().all(|label| label.parse::<i64>().is_ok());
    let entry = |&label: &&'a str| {
        let number = if numbered { label.parse().ok()? } else { *numbers.get(label)? };
        Some((label, if number == 0 { None } else { meaning(names.get(&number)?) }))
    };
    labels.iter().filter_map(entry).collect()
}

struct Reader<'a> {
    builder: Builder,
    states: FxHashMap<u64, StateId>,
    /// The fields that hold the input and the output.
    columns: [usize; 2],
    meanings: [FxHashMap<&'a str, Option<String>>; 2],
}

pub(super) fn read(
    text: &str,
    name: &str,
    options: &ImportOptions,
    mut tables: [Option<Table>; 2],
) -> Result<GraphFile> {
    let rows: Vec<Row> = (1..).zip(lines(text).map(fields)).filter(|row| !row.1.is_empty()).collect();
    if rows.is_empty() {
        return Err(Error::Data(format!("{name} is empty, so it holds no machine")));
    }
    let columns = if has_one_label(&rows) { [2, 2] } else { [2, 3] };
    if columns == [2, 2] {
        tables[1] = tables[0].clone();
    }
    let labels = columns.map(|at| FxHashSet::from_iter(rows.iter().filter_map(|row| row.1.get(at).copied())));
    let is_used = |label: &&str| labels.iter().any(|labels| labels.contains(label));
    let is_foma = options.format == Some(Format::Foma);
    let usual = if is_foma { Some(FOMA_EPSILON) } else { EPSILONS.into_iter().find(is_used) };
    let meanings = [0, 1].map(|side| {
        let epsilon = options.epsilon.as_deref().or(usual.filter(|_| tables[side].is_none()));
        meanings(&labels[side], tables[side].as_ref(), epsilon)
    });

    let mut reader = Reader { builder: Builder::default(), states: FxHashMap::default(), columns, meanings };
    reader.builder.take_tables(&tables);
    let all_numbers = labels.iter().flatten().all(|label| label.parse::<u64>().is_ok());
    if all_numbers && is_used(&"0") && tables[0].is_none() && options.epsilon.is_none() && !is_foma {
        reader
            .builder
            .notes
            .push("the label 0 was read as a symbol; if it is the empty string, add --epsilon 0".into());
    }
    // foma starts in state 0, and OpenFst in the state of the first line.
    let start =
        if is_foma || usual == Some(FOMA_EPSILON) && tables[0].is_none() { "0" } else { rows[0].1[0] };
    let start = reader.state(start).map_err(|cause| Error::at(name, rows[0].0, cause))?;
    reader.builder.graph.starts.push((start, Effect::default()));
    for (line, fields) in &rows {
        reader.row(fields, *line).map_err(|cause| Error::at(name, *line, cause))?;
    }
    reader.builder.unflatten(name)
}

impl Reader<'_> {
    fn row(&mut self, fields: &[&str], line: usize) -> Result<(), String> {
        let source = self.state(fields[0])?;
        let is_arc = fields.len() > 2;
        let cost = match fields[if is_arc { self.columns[1] + 1 } else { 1 }..] {
            [] => 0.0,
            [cost] => cost
                .parse()
                .map_err(|_| format!("{cost:?} stands where a cost belongs; is a field missing?"))?,
            _ => {
                return Err(
                    "there are too many fields; an arc is source, target, input, output and cost".into()
                );
            }
        };
        if !is_arc {
            self.builder.graph.nodes[source.index()].stops =
                Vec::from_iter(self.builder.costing(None, cost)?);
            return Ok(());
        }
        let target = self.state(fields[1])?;
        let [input, output] = [0, 1].map(|side| match (fields[self.columns[side]], &self.meanings[side]) {
            (label, meanings) if !meanings.contains_key(label) => Err(format!(
                "the symbol table lacks {label:?}; name the right tables with --isymbols and --osymbols"
            )),
            (label, meanings) if meanings[label].is_some() && table::is_reserved(label) => Err(format!(
                "{label} is a wildcard or a flag diacritic; in foma, use `eliminate flags` and list the symbols"
            )),
            (label, meanings) => Ok(meanings[label].as_deref()),
        });
        if let Some(effect) = self.builder.costing(output?, cost)? {
            self.builder.arc([source, target], input?, effect, line);
        }
        Ok(())
    }

    fn state(&mut self, field: &str) -> Result<StateId, String> {
        let number = field.parse().map_err(|_| match field {
            "--" => "a second machine starts here; give each machine a file of its own".to_owned(),
            "##foma-net" => "this is foma's binary form; save the machine with `write att`".to_owned(),
            _ => format!(
                "{field:?} is not a state's number; a machine is AT&T text, OpenFst binary, DOT or JSON, \
                 and examples go to `fsinfer learn`"
            ),
        })?;
        Ok(*self.states.entry(number).or_insert_with(|| self.builder.state(Some(number.to_string()))))
    }
}
