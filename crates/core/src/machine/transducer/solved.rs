//! A structure whose outputs were solved for, with guesses for the rest.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::run::{self, Run};
use super::{Context, ShortestPaths, Structure, Subsequential, compare, convert};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::{Graph, Status};
use crate::machine::{Abilities, Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::symbols::Strings;
use crate::{Error, Machine, Model, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "structured", load: Solved::load, import: None };

/// A machine with more outputs than this is run, but never listed whole.
const MAX_EXPANDED: usize = 2_000_000;

/// A transition or final output that some example used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenEdge {
    /// The symbol read; `None` for the final output.
    pub input: Option<Symbol>,
    /// Whether all solutions agree on its output.
    pub known: bool,
}

/// A transducer that stores only the edges that its examples used, and guesses the others.
///
/// An unseen edge writes what its source holds back and the usual output of its input, less as
/// many symbols as its target holds back. Strings are stored in the order of reading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Solved {
    /// The states and transitions.
    pub structure: Structure,
    /// The initial output, and whether all solutions agree on it.
    pub initial: (Vec<Symbol>, bool),
    /// The visited states, sorted.
    pub contexts: Vec<Context>,
    /// What each visited state has read but not yet written.
    pub held: Strings,
    /// Each visited state's seen edges, sorted by input.
    pub edges: Strings<SeenEdge>,
    /// The output of each seen edge.
    pub outputs: Strings,
    /// What each input symbol usually writes.
    pub usual: Strings,
    /// Accepts the inputs whose output is the same in every solution. `None` when all are.
    pub certain: Option<Subsequential>,
}

impl Solved {
    /// The number of a seen edge.
    fn seen(&self, context: Context, input: Option<Symbol>) -> Option<usize> {
        let state = self.contexts.binary_search(&context).ok()?;
        let place = self.edges[state].binary_search_by_key(&input, |edge| edge.input).ok()?;
        Some(self.edges.span(state).start + place)
    }

    fn held(&self, context: Context) -> &[Symbol] {
        self.contexts.binary_search(&context).map_or(&[], |state| &self.held[state])
    }

    fn status(&self, context: Context, input: Option<Symbol>) -> Status {
        self.seen(context, input).map_or(Status::Unseen, |edge| status_of(self.edges.items()[edge].known))
    }

    /// Whether the examples force the output for `input`, given the structure.
    pub fn is_certain(&self, input: &[Symbol]) -> bool {
        match &self.certain {
            None => true,
            Some(certain) if self.right_to_left() => {
                certain.accepts(&Vec::from_iter(input.iter().rev().copied()))
            }
            Some(certain) => certain.accepts(input),
        }
    }

    /// Every state and transition, in the order of reading, and each state's context.
    fn expand(&self) -> Result<(Subsequential, Vec<Context>)> {
        let Size { states, .. } = self.structure.size();
        if states.saturating_mul(self.structure.symbols()) > MAX_EXPANDED {
            return Err(Error::Limit(format!(
                "this structure has too many transitions to list (the limit is {MAX_EXPANDED}); \
                 `fsinfer solve` lists those that the examples use"
            )));
        }
        Ok(run::expand(self, self.structure.symbols()))
    }

    /// The graph of the machine as it reads, whichever way that is.
    fn reading_graph(&self, signature: &Signature) -> Result<Graph> {
        let (machine, contexts) = self.expand()?;
        let mut graph = machine.to_graph(signature);
        graph.starts[0].1.status = Some(status_of(self.initial.1));
        for (node, &context) in graph.nodes.iter_mut().zip(&contexts) {
            node.name = Some(self.name(context, signature));
            node.stops.iter_mut().for_each(|stop| stop.status = Some(self.status(context, None)));
        }
        for arc in &mut graph.arcs {
            arc.effect.status = Some(self.status(contexts[arc.source.index()], arc.input));
        }
        Ok(graph)
    }

    fn load(reader: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
        let machine: Self = reader.value()?;
        let (inputs, outputs) = run::alphabet_sizes(signature)?;
        machine.structure.validate(inputs)?;
        machine.certain.iter().try_for_each(|certain| certain.validate(inputs, 0))?;
        let states = machine.contexts.len();
        ensure(machine.held.len() == states && machine.edges.len() == states, "its states are miscounted")?;
        ensure(machine.outputs.len() == machine.edges.items().len(), "its outputs are miscounted")?;
        ensure(machine.usual.len() == inputs, "its guesses are miscounted")?;
        let written =
            [&machine.initial.0, machine.held.items(), machine.outputs.items(), machine.usual.items()];
        let known = written.into_iter().flatten().all(|symbol| symbol.index() < outputs);
        ensure(known, "an output symbol is unknown")?;
        Ok(Box::new(machine))
    }
}

fn status_of(known: bool) -> Status {
    if known { Status::Known } else { Status::Open }
}

impl Run for Solved {
    type State = Context;

    fn begin(&self, written: &mut Vec<Symbol>) -> Context {
        written.extend_from_slice(&self.initial.0);
        Context::default()
    }

    fn read(&self, context: Context, input: Symbol, written: &mut Vec<Symbol>) -> Option<Context> {
        let target = self.structure.step(context, input)?;
        if let Some(edge) = self.seen(context, Some(input)) {
            written.extend_from_slice(&self.outputs[edge]);
        } else {
            let (held, usual) = (self.held(context), &self.usual[input.index()]);
            let released = (held.len() + usual.len()).saturating_sub(self.held(target).len());
            written.extend(held.iter().chain(usual).take(released));
        }
        Some(target)
    }

    fn end(&self, context: Context, written: &mut Vec<Symbol>) -> Option<()> {
        let output = self.seen(context, None).map_or(self.held(context), |edge| &self.outputs[edge]);
        self.structure.is_final(context).then(|| written.extend_from_slice(output))
    }

    fn name(&self, context: Context, signature: &Signature) -> String {
        self.structure.name(context, &signature.input)
    }

    fn right_to_left(&self) -> bool {
        self.structure.is_right_to_left()
    }
}

impl Machine for Solved {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.structure.size()
    }

    fn abilities(&self) -> Abilities {
        Abilities { certainty: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        out.value(self);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        run::answer(self, query.input, Some(self.is_certain(query.input)), signature)
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        run::score(self, example)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        Ok(run::example(self, self.structure.random_input(rng)?))
    }

    fn describe(&self, signature: &Signature) -> Description {
        match self.graph(signature) {
            Ok(graph) => run::listing(&graph, signature),
            Err(cause) => Description { lines: vec![cause.to_string()], ..Description::default() },
        }
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        let mut graph = self.reading_graph(signature)?;
        if self.right_to_left() {
            convert::mirror(&mut graph);
        }
        Ok(graph)
    }

    fn each_output(
        &self,
        input: &[Symbol],
        visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
    ) -> Result<()> {
        run::each_output(self, input, visit)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        Ok(run::explain(self, input, signature))
    }

    fn characteristic_sample(&self, _: &Signature) -> Result<Vec<Example<Vec<Symbol>>>> {
        let machine = &self.expand()?.0.trim().0;
        let paths = &ShortestPaths::of(machine);
        let words = machine.states().flat_map(|state| {
            let inputs = machine.arcs(state).iter().map(|arc| Some(arc.input));
            inputs
                .chain(machine.stop(state).map(|_| None))
                .map(move |input| paths.through(machine, state, input))
        });
        let mut inputs: Vec<Vec<Symbol>> = words.collect();
        if self.right_to_left() {
            inputs.iter_mut().for_each(|input| input.reverse());
        }
        inputs.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        inputs.dedup();
        Ok(inputs.into_iter().map(|input| run::example(self, input)).collect())
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        let graph = self.reading_graph(signature)?;
        match other.machine_as::<Self>().filter(|other| other.right_to_left()) {
            Some(theirs) if self.right_to_left() => {
                let graphs = [&graph, &theirs.reading_graph(other.signature())?];
                compare::between(graphs, [signature, other.signature()], |string| string.reverse())
            }
            _ if self.right_to_left() => Err(self.cannot("be compared with one that reads the other way")),
            _ => compare::difference(&graph, signature, other),
        }
    }
}
