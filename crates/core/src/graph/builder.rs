//! Collecting a graph from a file, whose symbols arrive by name.

use super::style::Styles;
use super::{Arc, Effect, Flavour, Graph, GraphFile, Node};
use crate::symbols::{Alphabet, Interner};
use crate::{StateId, Symbol};

/// A graph whose symbols have provisional ids.
#[derive(Default)]
pub(super) struct Builder {
    pub graph: Graph,
    pub inputs: Interner,
    pub outputs: Interner,
    pub styles: Styles,
    /// What was assumed.
    pub notes: Vec<String>,
    /// The line of each arc, or 0.
    pub lines: Vec<usize>,
}

impl Builder {
    pub fn state(&mut self, name: Option<String>) -> StateId {
        self.graph.nodes.push(Node { name, ..Node::default() });
        StateId::new(self.graph.nodes.len() - 1)
    }

    pub fn effect<S: AsRef<str>>(
        &mut self,
        output: impl IntoIterator<Item = S>,
        weight: Option<f64>,
    ) -> Effect {
        let output = output.into_iter().map(|name| self.outputs.intern(name.as_ref())).collect();
        Effect { output, weight, ..Effect::default() }
    }

    pub fn arc(&mut self, [source, target]: [StateId; 2], input: Option<&str>, effect: Effect, line: usize) {
        let input = input.map(|name| self.inputs.intern(name));
        self.graph.arcs.push(Arc { source, target, input, effect });
        self.lines.push(line);
    }

    /// Sorts the alphabets. If anything has a weight, whatever has none gets 1.
    pub fn finish(self, name: &str) -> GraphFile {
        let mut graph = self.graph;
        let (inputs, input_ids) = self.inputs.finish();
        let (outputs, output_ids) = self.outputs.finish();
        let rename = |symbol: &mut Symbol, ids: &[Symbol]| *symbol = ids[symbol.index()];
        graph.arcs.iter_mut().flat_map(|arc| &mut arc.input).for_each(|symbol| rename(symbol, &input_ids));
        let unit = graph.is_weighted().then_some(1.0);
        for effect in graph.effects_mut() {
            effect.output.iter_mut().for_each(|symbol| rename(symbol, &output_ids));
            effect.weight = effect.weight.or(unit);
        }
        graph.inputs = inputs;
        graph.outputs = if graph.flavour == Flavour::Acceptor { Alphabet::default() } else { outputs };
        GraphFile { graph, notes: self.notes, name: name.to_owned(), lines: self.lines, styles: self.styles }
    }
}
