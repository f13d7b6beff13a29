//! The machines of OpenFst and foma: one start, one symbol a side on each arc, and costs.

use super::builder::Builder;
use super::style::Styles;
use super::table::{self, EPSILON, FOMA_EPSILON, Table};
use super::{Effect, Export, Flavour, Graph, GraphFile, epsilon};
use crate::symbols::Alphabet;
use crate::{Error, Result, StateId, Symbol};

/// An arc whose labels are numbers in a [`Table`].
#[derive(Clone, Copy)]
pub(super) struct FlatArc {
    pub input: u32,
    pub output: u32,
    pub cost: f64,
    pub target: u32,
}

#[derive(Clone, Default)]
pub(super) struct FlatState {
    /// Sorted by input, as composition needs them.
    pub arcs: Vec<FlatArc>,
    /// The cost of stopping here.
    pub stop: Option<f64>,
}

/// A graph, flattened. It starts in state 0.
pub(super) struct Flat {
    pub states: Vec<FlatState>,
    /// The input and the output symbols.
    pub tables: [Table; 2],
    /// Holds the notes, and awaits the bytes.
    pub export: Export,
    /// The state in which the chains that write final outputs end.
    end: Option<u32>,
}

fn label(symbol: Option<Symbol>) -> u32 {
    symbol.map_or(0, |symbol| symbol.0 + 1)
}

/// The cost of `effect`, or `None` if it is impossible.
fn cost(effect: &Effect) -> Option<f64> {
    Some(0.0 - effect.weight.unwrap_or(1.0).ln()).filter(|cost| cost.is_finite())
}

impl Flat {
    /// Flattens `graph`, for a format whose symbols cannot hold `forbidden` characters.
    pub fn new(graph: &Graph, styles: &Styles, forbidden: fn(char) -> bool) -> Result<Self> {
        if graph.effects().any(|effect| effect.weight.is_some_and(|weight| weight < 0.0)) {
            return Err(Error::Data(
                "this model has negative weights, which no cost can stand for; \
                 use --to json, or learn with --method em"
                    .into(),
            ));
        }
        if graph.has_classes() {
            let mut flat = Self::new(&writing_classes(graph), styles, forbidden)?;
            flat.export
                .notes
                .push("the machine is a transducer that writes each input's class at its end".into());
            return Ok(flat);
        }
        let copies = graph.flavour == Flavour::Acceptor;
        let alphabets = [&graph.inputs, if copies { &graph.inputs } else { &graph.outputs }];
        let taken = alphabets.iter().any(|alphabet| alphabet.get(EPSILON).is_some());
        let epsilon = if taken { FOMA_EPSILON } else { EPSILON };
        let styles = [&styles[0], &styles[usize::from(!copies)]];
        let tables =
            [0, 1].map(|side| Table::new(alphabets[side], epsilon, styles[side].as_ref(), forbidden));

        let mut export = Export::default();
        let spellings = tables.iter().flat_map(Table::symbols).map(|(_, written)| written);
        export.note_renamed(alphabets.into_iter().flat_map(Alphabet::names).zip(spellings));
        if graph.is_weighted() && graph.caveat.is_none() && !graph.is_deterministic() {
            export
                .notes
                .push("this model adds up its paths: use the log semiring for its probabilities".into());
        }
        let mut flat = Self { states: Vec::new(), tables, export, end: None };
        flat.fill(graph);
        Ok(flat)
    }

    fn fill(&mut self, graph: &Graph) {
        // The start trades numbers with state 0, unless a new state must lead to the starts.
        let plain_start = match &graph.starts[..] {
            [(start, effect)] if effect.is_neutral() => Some(start.0),
            _ => None,
        };
        let number = |StateId(state)| match plain_start {
            None => state + 1,
            Some(start) if state == start => 0,
            Some(start) if state == 0 => start,
            Some(_) => state,
        };
        self.states = vec![FlatState::default(); graph.nodes.len() + usize::from(plain_start.is_none())];
        for (start, effect) in graph.starts.iter().filter(|_| plain_start.is_none()) {
            self.chain(0, None, &effect.output, cost(effect), number(*start));
        }
        for arc in &graph.arcs {
            let copies = graph.flavour == Flavour::Acceptor;
            let output = if copies { arc.input.as_slice() } else { &arc.effect.output };
            self.chain(number(arc.source), arc.input, output, cost(&arc.effect), number(arc.target));
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            node.stops.iter().for_each(|stop| self.stop(number(StateId::new(index)), stop));
        }
        self.states.iter_mut().for_each(|state| state.arcs.sort_by_key(|arc| arc.input));
    }

    fn add_state(&mut self, stop: Option<f64>) -> u32 {
        self.states.push(FlatState { arcs: Vec::new(), stop });
        self.states.len() as u32 - 1
    }

    fn stop(&mut self, state: u32, effect: &Effect) {
        let stop = &mut self.states[state as usize].stop;
        if effect.output.is_empty() && stop.is_none() {
            *stop = cost(effect);
        } else {
            let end = self.end.unwrap_or_else(|| self.add_state(Some(0.0)));
            self.end = Some(end);
            self.chain(state, None, &effect.output, cost(effect), end);
        }
    }

    /// Adds an arc for each symbol of `output`. The first one reads `input` and bears the cost.
    fn chain(
        &mut self,
        mut source: u32,
        input: Option<Symbol>,
        output: &[Symbol],
        cost: Option<f64>,
        last: u32,
    ) {
        let Some(mut cost) = cost else { return };
        let mut input = label(input);
        for step in 0..output.len().max(1) {
            let target = if step + 1 < output.len() { self.add_state(None) } else { last };
            let output = label(output.get(step).copied());
            self.states[source as usize].arcs.push(FlatArc { input, output, cost, target });
            (source, input, cost) = (target, 0, 0.0);
        }
    }
}

/// The transducer that writes the class of each string of a classifier.
fn writing_classes(graph: &Graph) -> Graph {
    let outputs = Alphabet::new(graph.nodes.iter().flat_map(|node| &node.label));
    let mut transducer = Graph { flavour: Flavour::Transducer, outputs, ..graph.clone() };
    for node in &mut transducer.nodes {
        let class = node.label.take().and_then(|label| transducer.outputs.get(&label));
        node.stops = Vec::from_iter(class.map(|class| Effect { output: vec![class], ..Effect::default() }));
    }
    transducer
}

/// Reading flat machines.
impl Builder {
    /// The effect that writes `output` at `cost`; none if the cost is infinite.
    pub fn costing(&mut self, output: Option<&str>, cost: f64) -> Result<Option<Effect>, String> {
        let weight = (-cost).exp();
        if !weight.is_finite() || weight == 0.0 && cost.is_finite() {
            return Err(format!("the cost {cost} is out of range; costs lie within ±700"));
        }
        Ok(cost.is_finite().then(|| self.effect(output, (cost != 0.0).then_some(weight))))
    }

    /// Adds the symbols of the input and output tables, whether or not arcs use them.
    pub fn take_tables(&mut self, tables: &[Option<Table>; 2]) {
        for (table, interner) in tables.iter().zip([&mut self.inputs, &mut self.outputs]) {
            for (_, name) in
                table.iter().flat_map(Table::symbols).filter(|(_, name)| !table::is_reserved(name))
            {
                interner.intern(&table::unescape(name));
            }
        }
        self.styles = tables.each_ref().map(|table| table.as_ref()?.style());
    }

    /// Undoes flattening, and finds the flavour: a machine that only copies is an acceptor.
    pub fn unflatten(mut self, name: &str) -> Result<GraphFile> {
        self.graph.flavour = Flavour::Transducer;
        let mut file = self.finish(name);
        let graph = &mut file.graph;
        let copies = graph.arcs.iter().all(|arc| {
            let written = arc.effect.output.first().map(|&symbol| graph.outputs.name(symbol));
            arc.input.map(|symbol| graph.inputs.name(symbol)) == written
        });
        if copies {
            (graph.flavour, graph.outputs) = (Flavour::Acceptor, Alphabet::default());
            graph.effects_mut().for_each(|effect| effect.output.clear());
        }
        epsilon::join_chains(graph, &mut file.lines)?;
        let in_step = graph.arcs.iter().all(|arc| arc.input.is_some() && arc.effect.output.len() == 1)
            && graph.starts.iter().all(|(_, effect)| effect.is_neutral())
            && graph.nodes.iter().all(|node| node.stops == [Effect::default()]);
        if in_step && !copies {
            graph.flavour = Flavour::Mealy;
        }
        Ok(file)
    }
}
