//! Machines that write one symbol for each that they read.

use std::ops::ControlFlow;

use rand::RngExt;

use super::automaton::{all_or_nothing, is_weighted, walk_length};
use super::{Table, compare, text};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::{Effect, Flavour, Graph, Node};
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::symbols::Alphabet;
use crate::{Error, Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) const MEALY: MachineKind = MachineKind {
    name: "mealy",
    load: |reader, signature| {
        let (table, symbols) = load_table(reader, signature)?;
        let outputs: Vec<Symbol> = reader.block()?;
        ensure(outputs.len() == table.arc_count() && symbols.covers(&outputs), "an output is unknown")?;
        Ok(Box::new(Mealy::new(table, outputs)))
    },
    import: Some(|graph| Ok(Box::new(Mealy::from_graph(graph)?))),
};

pub(super) const MOORE: MachineKind = MachineKind {
    name: "moore",
    load: |reader, signature| {
        let (table, symbols) = load_table(reader, signature)?;
        let shown: Vec<Option<Symbol>> = reader.value()?;
        ensure(shown.iter().flatten().all(|output| output.index() < symbols.len()), "an output is unknown")?;
        Ok(Box::new(Mealy::moore(table, shown).ok_or_else(|| damaged("a state has no output"))?))
    },
    import: Some(|graph| {
        let (table, nodes) = Table::from_graph(graph);
        let output = |node: &Option<usize>| graph.outputs.get(graph.nodes[(*node)?].label.as_deref()?);
        let fits = graph.flavour == Flavour::Moore && table.is_deterministic() && !is_weighted(graph);
        match Mealy::moore(table, nodes.iter().map(output).collect()) {
            Some(machine) if fits => Ok(Box::new(machine)),
            _ => Err(Error::Data("a Moore machine is deterministic, with an output in each state".into())),
        }
    }),
};

fn load_table<'a>(reader: &mut Reader, signature: &'a Signature) -> Result<(Table, &'a Alphabet)> {
    let output = signature.output.as_ref().ok_or_else(|| damaged("it has no output symbols"))?;
    Ok((Table::load_deterministic(reader, signature.input.alphabet.len())?, &output.alphabet))
}

fn output_names(signature: &Signature) -> &Alphabet {
    &signature.output.as_ref().unwrap_or(&signature.input).alphabet
}

/// A Mealy machine, or a Moore machine: one in which all arcs into a state write the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mealy {
    table: Table,
    /// What each arc writes.
    outputs: Vec<Symbol>,
    /// The output of each state of a Moore machine. Its start may have none.
    shown: Option<Vec<Option<Symbol>>>,
}

impl Mealy {
    /// A machine with an output for each arc. Panics unless `table` is deterministic.
    pub fn new(table: Table, outputs: Vec<Symbol>) -> Self {
        assert!(table.is_deterministic() && outputs.len() == table.arc_count());
        Self { table, outputs, shown: None }
    }

    /// A Moore machine, or `None` if a state that an arc enters has no output.
    pub fn moore(table: Table, shown: Vec<Option<Symbol>>) -> Option<Self> {
        if shown.len() != table.state_count() {
            return None;
        }
        let outputs = table.triples().map(|arc| shown[arc.2.index()]).collect::<Option<_>>()?;
        Some(Self { table, outputs, shown: Some(shown) })
    }

    /// Its states and arcs.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What `arc` writes.
    pub fn output(&self, arc: usize) -> Symbol {
        self.outputs[arc]
    }

    /// The outputs for `input`, as far as there are arcs for it.
    pub fn run(&self, input: &[Symbol]) -> Vec<Symbol> {
        self.table.path(input).map(|arc| self.outputs[arc]).collect()
    }

    /// The smallest Mealy machine with the same outputs and the same gaps.
    #[must_use]
    pub fn minimize(&self) -> Self {
        let (table, old) = self.table.minimize(|_| (), |arc| self.outputs[arc]);
        let arcs = old.iter().flat_map(|&state| self.table.span(state));
        Self { outputs: arcs.map(|arc| self.outputs[arc]).collect(), table, shown: None }
    }

    pub(super) fn from_graph(graph: &Graph) -> Result<Self> {
        let refuse = |rule: &str| Err(Error::Data(format!("a Mealy machine {rule}")));
        let stepwise = matches!(graph.flavour, Flavour::Mealy | Flavour::Moore);
        if !stepwise || is_weighted(graph) || graph.arcs.iter().any(|arc| arc.effect.output.len() != 1) {
            return refuse("writes one symbol on each arc, and has no weights");
        }
        let (table, nodes) = Table::from_graph(graph);
        let mut written: Vec<_> =
            graph.arcs.iter().map(|a| (a.source, a.input, a.effect.output[0])).collect();
        // The start changed places with node 0, so `nodes` is its own inverse.
        written.sort_unstable_by_key(|&(source, input, output)| (nodes[source.index()], input, output));
        written.dedup();
        if !table.is_deterministic() || written.len() != table.arc_count() {
            return refuse("has one start, and one arc for a state and an input");
        }
        Ok(Self::new(table, written.iter().map(|arc| arc.2).collect()))
    }

    fn state_output(&self, state: StateId, signature: &Signature) -> Option<String> {
        Some(output_names(signature).name(self.shown.as_ref()?[state.index()]?).to_owned())
    }

    fn arc_text(&self, arc: usize, signature: &Signature) -> String {
        let input = signature.input.alphabet.name(self.table.symbol(arc));
        format!("{input} / {}", output_names(signature).name(self.outputs[arc]))
    }

    /// Why there is no output after the first `done` symbols of `input`.
    fn gap(&self, input: &[Symbol], done: usize, signature: &Signature) -> String {
        let name = signature.input.alphabet.name(input[done]);
        let state = self.table.walk(&input[..done]).unwrap_or_default().0;
        format!("step {} is {name:?}, which was never seen in state {state}", done + 1)
    }
}

impl Machine for Mealy {
    fn kind(&self) -> &'static str {
        if self.shown.is_some() { MOORE.name } else { MEALY.name }
    }

    fn size(&self) -> Size {
        text::size(&self.table)
    }

    fn save(&self, out: &mut Writer) {
        self.table.save(out);
        match &self.shown {
            Some(shown) => out.value(shown),
            None => out.block(&self.outputs),
        }
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        match self.run(query.input) {
            output if output.len() == query.input.len() => Answer::Outputs(vec![output.into()]),
            partial => Answer::None(self.gap(query.input, partial.len(), signature)),
        }
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        all_or_nothing(
            example.input.len() == example.output.len() && self.run(example.input) == example.output,
        )
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut state, mut walk) = (Table::START, Example::<Vec<Symbol>>::default());
        for _ in 0..=walk_length(&self.table, rng) {
            if self.table.span(state).is_empty() {
                break;
            }
            let arc = rng.random_range(self.table.span(state));
            walk.input.push(self.table.symbol(arc));
            walk.output.push(self.outputs[arc]);
            state = self.table.target(arc);
        }
        Ok(walk)
    }

    fn describe(&self, signature: &Signature) -> Description {
        text::listing(
            &self.table,
            |s| self.state_output(s, signature),
            |_, arc| self.arc_text(arc, signature),
        )
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        let node = |state| Node {
            name: None,
            label: self.state_output(state, signature),
            stops: vec![Effect::default()],
        };
        let mut arcs = self.table.graph_arcs();
        arcs.iter_mut().zip(&self.outputs).for_each(|(arc, &output)| arc.effect.output = vec![output]);
        Ok(Graph {
            flavour: if self.shown.is_some() { Flavour::Moore } else { Flavour::Mealy },
            inputs: signature.input.alphabet.clone(),
            outputs: output_names(signature).clone(),
            starts: vec![(Table::START, Effect::default())],
            nodes: self.table.states().map(node).collect(),
            arcs,
            caveat: None,
        })
    }

    fn each_output(
        &self,
        input: &[Symbol],
        visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
    ) -> Result<()> {
        let output = self.run(input);
        if output.len() == input.len() {
            _ = visit(&output);
        }
        Ok(())
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let mut steps = text::walk(&self.table, input, |_, arc| self.arc_text(arc, signature));
        if steps.lines.len() < input.len() {
            steps.lines.push(self.gap(input, steps.lines.len(), signature));
        }
        Ok(steps)
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        compare::shortest(self, signature, other)
    }
}
