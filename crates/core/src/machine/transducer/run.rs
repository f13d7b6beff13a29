//! What all deterministic transducers do alike, given how each takes one step.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::Subsequential;
use crate::format::wire::damaged;
use crate::graph::{Graph, Status};
use crate::machine::{Answer, Description, Example, Translation};
use crate::symbols::Spelling;
use crate::{Result, Signature, StateId, Symbol};

/// `show` lists at most this many outputs.
const MAX_LISTED: usize = 60;

/// One step at a time. Each method appends what it writes to `written`.
pub(super) trait Run {
    type State: Copy + Eq + std::hash::Hash;

    fn begin(&self, written: &mut Vec<Symbol>) -> Self::State;

    fn read(&self, state: Self::State, input: Symbol, written: &mut Vec<Symbol>) -> Option<Self::State>;

    fn end(&self, state: Self::State, written: &mut Vec<Symbol>) -> Option<()>;

    fn name(&self, state: Self::State, signature: &Signature) -> String;

    /// Whether it reads and writes from the last symbol to the first.
    fn right_to_left(&self) -> bool {
        false
    }
}

/// The sizes of the input and output alphabets.
pub(super) fn alphabet_sizes(signature: &Signature) -> Result<(usize, usize)> {
    let output = signature.output.as_ref().ok_or_else(|| damaged("it has no output alphabet"))?;
    Ok((signature.input.alphabet.len(), output.alphabet.len()))
}

pub(super) fn output_spelling(signature: &Signature) -> &Spelling {
    signature.output.as_ref().unwrap_or(&signature.input)
}

/// The positions of a string of `len` symbols, in the order in which `machine` reads them.
fn positions(machine: &impl Run, len: usize) -> impl Iterator<Item = usize> {
    let backwards = machine.right_to_left();
    (0..len).map(move |step| if backwards { len - 1 - step } else { step })
}

/// The output, or else the position at which the path breaks off; `None` is the end.
pub(super) fn translate(machine: &impl Run, input: &[Symbol]) -> Result<Vec<Symbol>, Option<usize>> {
    let mut written = Vec::with_capacity(input.len() + 2);
    let mut state = machine.begin(&mut written);
    for at in positions(machine, input.len()) {
        state = machine.read(state, input[at], &mut written).ok_or(Some(at))?;
    }
    machine.end(state, &mut written).ok_or(None)?;
    if machine.right_to_left() {
        written.reverse();
    }
    Ok(written)
}

pub(super) fn answer(
    machine: &impl Run,
    input: &[Symbol],
    certain: Option<bool>,
    signature: &Signature,
) -> Answer {
    match translate(machine, input) {
        Ok(output) => Answer::Outputs(vec![Translation { output, probability: None, certain }]),
        Err(None) => Answer::None("the input ends in a state that has no final output".into()),
        Err(Some(at)) => {
            let name = signature.input.alphabet.name(input[at]);
            Answer::None(format!("no transition reads \"{name}\" at position {}", at + 1))
        }
    }
}

pub(super) fn score(machine: &impl Run, example: &Example<&[Symbol]>) -> f64 {
    let holds = translate(machine, example.input).is_ok_and(|output| output == example.output);
    if holds { 0.0 } else { f64::NEG_INFINITY }
}

/// The pair of an input that has an output.
pub(super) fn example(machine: &impl Run, input: Vec<Symbol>) -> Example<Vec<Symbol>> {
    let output = translate(machine, &input).unwrap_or_default();
    Example::pair(input, output)
}

pub(super) fn each_output(
    machine: &impl Run,
    input: &[Symbol],
    visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
) -> Result<()> {
    if let Ok(output) = translate(machine, input) {
        let _ = visit(&output);
    }
    Ok(())
}

/// Lists every reachable state of `machine`, reading in its own direction, with the state's key.
pub(super) fn expand<R: Run>(machine: &R, inputs: usize) -> (Subsequential, Vec<R::State>) {
    let (mut initial, mut written) = (Vec::new(), Vec::new());
    let start = machine.begin(&mut initial);
    Subsequential::explore(&initial, start, |&state, row| {
        for input in (0..inputs).map(Symbol::new) {
            if let Some(target) = machine.read(state, input, &mut written) {
                row.arc(input, &written, target);
            }
            written.clear();
        }
        if machine.end(state, &mut written).is_some() {
            row.stop(&written);
        }
        written.clear();
    })
}

/// Lines for people and rows for programs, one for each output.
#[derive(Default)]
struct Table {
    lines: Vec<String>,
    rows: Vec<Value>,
}

impl Table {
    /// Adds an initial output (no `source`), an arc, or a final output (no `target`).
    fn add(&mut self, source: Option<&str>, input: Option<&str>, output: &str, target: Option<&str>) {
        let shown = if output.is_empty() { "ε" } else { output };
        let read = input.unwrap_or(if source.is_none() { "start" } else { "end" });
        let from = source.map_or(String::new(), |source| format!("{source}  "));
        let to = target.map_or(String::new(), |target| format!("  → {target}"));
        self.lines.push(format!("{from}{read} : {shown}{to}"));
        self.rows.push(json!({"source": source, "input": input, "output": output, "target": target}));
    }

    fn finish(self, field: &str) -> Description {
        Description {
            lines: self.lines,
            fields: [(field.to_owned(), self.rows.into())].into_iter().collect(),
        }
    }
}

/// The path of `input`, a step a line.
pub(super) fn explain(machine: &impl Run, input: &[Symbol], signature: &Signature) -> Description {
    let (mut table, mut written) = (Table::default(), Vec::new());
    let text = |written: &mut Vec<Symbol>| {
        if machine.right_to_left() {
            written.reverse();
        }
        output_spelling(signature).decode(&std::mem::take(written))
    };
    let mut state = machine.begin(&mut written);
    let mut name = machine.name(state, signature);
    table.add(None, None, &text(&mut written), Some(&name));
    for at in positions(machine, input.len()) {
        let symbol = signature.input.alphabet.name(input[at]);
        let Some(target) = machine.read(state, input[at], &mut written) else {
            table.lines.push(format!("{name}  has no transition for {symbol}"));
            return table.finish("path");
        };
        let next = machine.name(target, signature);
        table.add(Some(&name), Some(symbol), &text(&mut written), Some(&next));
        (state, name) = (target, next);
    }
    match machine.end(state, &mut written) {
        Some(()) => table.add(Some(&name), None, &text(&mut written), None),
        None => table.lines.push(format!("{name}  has no final output")),
    }
    table.finish("path")
}

/// The outputs of `graph`, a line each. A long list leaves out copies and guesses, and is cut short.
pub(super) fn listing(graph: &Graph, signature: &Signature) -> Description {
    let name = |state: StateId| graph.state_name(state);
    let mut edges = Vec::new();
    edges.extend(graph.starts.iter().map(|(state, effect)| (None, None, effect, Some(*state))));
    edges.extend(graph.arcs.iter().map(|arc| (Some(arc.source), arc.input, &arc.effect, Some(arc.target))));
    for (state, node) in graph.nodes.iter().enumerate() {
        edges.extend(node.stops.iter().map(|effect| (Some(StateId::new(state)), None, effect, None)));
    }
    edges.sort_by_key(|edge| edge.0);
    let (mut table, all) = (Table::default(), edges.len());
    if all > MAX_LISTED {
        edges.retain(|(_, input, effect, _)| {
            let written = effect.output.iter().map(|&symbol| graph.outputs.name(symbol));
            effect.status != Some(Status::Unseen)
                && !written.eq(input.map(|symbol| graph.inputs.name(symbol)))
        });
        table
            .lines
            .push(format!("{} of the {all} outputs are learned and differ from the input:", edges.len()));
    }
    for &(source, input, effect, target) in edges.iter().take(MAX_LISTED) {
        let input = input.map(|symbol| graph.inputs.name(symbol));
        let output = output_spelling(signature).decode(&effect.output);
        table.add(source.map(name).as_deref(), input, &output, target.map(name).as_deref());
        if let (Some(Status::Open | Status::Unseen), Some(line)) = (effect.status, table.lines.last_mut()) {
            line.push_str("  (guess)");
        }
    }
    if edges.len() > MAX_LISTED {
        table.lines.push(format!("and {} more; export lists them all", edges.len() - MAX_LISTED));
    }
    table.finish("edges")
}
