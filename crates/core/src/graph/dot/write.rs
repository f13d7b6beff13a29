//! A graph as a digraph, one statement a line, as AALpy needs it.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::label::{EMPTY, escape};
use super::{CLASSIFIER, DEAD, FLAVOUR, START, STOP, STYLES, WEIGHTED};
use crate::graph::style::Styles;
use crate::graph::{Effect, Export, Flavour, Graph, Node};
use crate::{StateId, Symbol};

/// The largest table of states and symbols that is made complete.
const MAX_COMPLETED: usize = 1_000_000;

/// What becomes of the arcs that a DFA lacks.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::graph) enum DeadState {
    /// They lead to a rejecting state, because AALpy fails at a missing arc.
    Written,
    /// They are left out.
    Implied,
}

struct Writer<'a> {
    graph: &'a Graph,
    /// The symbols, escaped.
    inputs: Vec<String>,
    outputs: Vec<String>,
    weighted: bool,
    text: String,
}

pub(in crate::graph) fn write(graph: &Graph, styles: &Styles, dead_state: DeadState) -> Export {
    let (in_inputs, in_outputs) = match graph.flavour {
        Flavour::Acceptor | Flavour::Moore => ("", ""),
        Flavour::Mealy => ("/", ""),
        Flavour::Transducer => ("/", " "),
    };
    let mut writer = Writer {
        graph,
        inputs: graph.inputs.names().map(|name| escape(name, in_inputs)).collect(),
        outputs: graph.outputs.names().map(|name| escape(name, in_outputs)).collect(),
        weighted: graph.is_weighted(),
        text: String::new(),
    };
    let mut export = Export::default();
    export.note_renamed(
        graph.inputs.names().zip(&writer.inputs).chain(graph.outputs.names().zip(&writer.outputs)),
    );
    writer.header(styles);
    let labelled = graph.has_classes() || graph.flavour == Flavour::Moore;
    graph.nodes.iter().enumerate().for_each(|(state, node)| writer.node(state, node, labelled));
    for arc in &graph.arcs {
        writer.edge(&id(arc.source), &id(arc.target), &writer.label(writer.input(arc.input), &arc.effect));
    }
    if dead_state == DeadState::Written && writer.complete() {
        export.notes.push(format!("missing arcs lead to the added rejecting state {DEAD}"));
    }
    writer.markers();
    Export { bytes: (writer.text + "}\n").into(), ..export }
}

fn id(state: StateId) -> String {
    format!("s{}", state.0)
}

/// Whether the only way to stop at `node` is one that a double circle can show.
fn stops_plainly(node: &Node) -> bool {
    matches!(&node.stops[..], [stop] if stop.is_neutral())
}

impl Writer<'_> {
    fn header(&mut self, styles: &Styles) {
        let flavour =
            if self.graph.has_classes() { CLASSIFIER.into() } else { serde_json::json!(self.graph.flavour) };
        _ = writeln!(self.text, "digraph machine {{\nrankdir=LR;\n{FLAVOUR}={flavour};");
        if self.weighted {
            _ = writeln!(self.text, "{WEIGHTED}=true;");
        }
        for (key, style) in STYLES.iter().zip(styles).filter_map(|(key, style)| Some((key, style.as_ref()?)))
        {
            _ = writeln!(self.text, "{key}=\"{}\";", escape(&style.to_text(), ">"));
        }
    }

    fn node(&mut self, state: usize, node: &Node, labelled: bool) {
        // AALpy takes any line with an arrow for an edge.
        let escape = |name: &str, special: &str| escape(name, special).replace("->", "-&#62;");
        let mut label = node.name.as_deref().map_or_else(|| format!("s{state}"), |name| escape(name, "|"));
        let shape = if labelled {
            let output = escape(node.label.as_deref().unwrap_or_default(), "");
            let fits_record = ![&label, &output].iter().any(|text| text.contains(['|', '{', '}', '<', '>']));
            label = format!("{label}|{output}");
            if fits_record { "record, style=rounded" } else { "box, style=rounded" }
        } else if stops_plainly(node) && self.graph.flavour != Flavour::Mealy {
            "doublecircle"
        } else {
            "circle"
        };
        _ = writeln!(self.text, "s{state} [label=\"{label}\", shape={shape}];");
    }

    fn input(&self, input: Option<Symbol>) -> &str {
        input.map_or(EMPTY, |symbol| &self.inputs[symbol.index()])
    }

    fn label(&self, input: &str, effect: &Effect) -> String {
        let mut label = input.to_owned();
        if matches!(self.graph.flavour, Flavour::Mealy | Flavour::Transducer) {
            let output: Vec<&str> =
                effect.output.iter().map(|symbol| &*self.outputs[symbol.index()]).collect();
            _ = write!(label, "/{}", if output.is_empty() { EMPTY.to_owned() } else { output.join(" ") });
        }
        if self.weighted {
            _ = write!(label, ":{:?}", effect.weight.unwrap_or(1.0));
        }
        label
    }

    fn edge(&mut self, source: &str, target: &str, label: &str) {
        _ = writeln!(self.text, "{source} -> {target} [label=\"{label}\"];");
    }

    /// Writes the arcs that a DFA lacks, and says whether there were any.
    fn complete(&mut self) -> bool {
        let graph = self.graph;
        let cells = graph.nodes.len() * graph.inputs.len();
        let is_dfa = graph.flavour == Flavour::Acceptor && !self.weighted && !graph.has_classes();
        if !is_dfa || graph.arcs.len() >= cells || cells > MAX_COMPLETED || !graph.is_deterministic() {
            return false;
        }
        _ = writeln!(self.text, "{DEAD} [label=\"{DEAD}\", shape=circle];");
        let present: FxHashSet<_> = graph.arcs.iter().map(|arc| (arc.source, arc.input)).collect();
        for state in (0..=graph.nodes.len()).map(StateId::new) {
            let source = if state.index() < graph.nodes.len() { id(state) } else { DEAD.to_owned() };
            for symbol in graph.inputs.symbols().filter(|&symbol| !present.contains(&(state, Some(symbol)))) {
                self.edge(&source, DEAD, &self.inputs[symbol.index()].clone());
            }
        }
        true
    }

    /// Writes the starts, and the stops that no double circle shows.
    fn markers(&mut self) {
        let graph = self.graph;
        let spelled = |writer: &Self, effect: &Effect| {
            if effect.is_neutral() { String::new() } else { writer.label("", effect) }
        };
        let mut stopping = graph
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| !node.stops.is_empty() && !stops_plainly(node))
            .peekable();
        if stopping.peek().is_some() {
            _ = writeln!(self.text, "{STOP} [label=\"\", shape=point];");
        }
        for (state, node) in stopping {
            node.stops
                .iter()
                .for_each(|stop| self.edge(&id(StateId::new(state)), STOP, &spelled(self, stop)));
        }
        _ = writeln!(self.text, "{START} [label=\"\", shape=none];");
        graph.starts.iter().for_each(|(start, effect)| self.edge(START, &id(*start), &spelled(self, effect)));
    }
}
