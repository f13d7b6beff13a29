//! Subsequential transducers to and from graphs.

use super::Subsequential;
use super::run::output_spelling;
use crate::graph::{Arc, Effect, Flavour, Graph, Node};
use crate::{Error, Result, Signature, StateId, Symbol};

impl Subsequential {
    /// The machine with the behaviour of a deterministic, unweighted transducer's graph.
    pub fn import(graph: &Graph) -> Result<Self> {
        if graph.flavour == Flavour::Acceptor {
            return Err(Error::Data("it is an acceptor, not a transducer".into()));
        }
        if graph.effects().any(|effect| effect.weight.is_some_and(|weight| weight != 1.0)) {
            return Err(Error::Data("it has weights".into()));
        }
        Ok(Self::from_graph(graph)?.0)
    }

    /// The machine of any deterministic graph, weights aside, and the node of each state.
    pub(super) fn from_graph(graph: &Graph) -> Result<(Self, Vec<StateId>)> {
        if !graph.is_deterministic() {
            return Err(Error::Data("it is not deterministic".into()));
        }
        let ((start, initial), outgoing) = (&graph.starts[0], graph.outgoing());
        let stops_anywhere = matches!(graph.flavour, Flavour::Mealy | Flavour::Moore);
        Ok(Self::explore(&initial.output, *start, |&state, row| {
            match graph.nodes[state.index()].stops.first() {
                Some(stop) => row.stop(&stop.output),
                None if stops_anywhere => row.stop(&[]),
                None => {}
            }
            for arc in outgoing[state.index()].iter().map(|&number| &graph.arcs[number]) {
                arc.input.into_iter().for_each(|input| row.arc(input, &arc.effect.output, arc.target));
            }
        }))
    }

    /// This machine with each symbol replaced by its entry in `inputs` or `outputs`.
    pub(super) fn renamed(&self, inputs: &[Symbol], outputs: &[Symbol]) -> Self {
        let rename = |output: &[Symbol]| Vec::from_iter(output.iter().map(|symbol| outputs[symbol.index()]));
        let (renamed, _) = Self::explore(&rename(self.initial()), Self::START, |&state, row| {
            for arc in self.arcs(state) {
                row.arc(inputs[arc.input.index()], &rename(self.output(arc)), arc.target);
            }
            if let Some(output) = self.stop(state) {
                row.stop(&rename(output));
            }
        });
        renamed
    }

    pub(super) fn to_graph(&self, signature: &Signature) -> Graph {
        let effect = |output: &[Symbol]| Effect { output: output.to_vec(), ..Effect::default() };
        let node = |state| Node { stops: Vec::from_iter(self.stop(state).map(effect)), ..Node::default() };
        let arcs = self.states().flat_map(|source| {
            self.arcs(source).iter().map(move |arc| Arc {
                source,
                target: arc.target,
                input: Some(arc.input),
                effect: effect(self.output(arc)),
            })
        });
        Graph {
            flavour: Flavour::Transducer,
            inputs: signature.input.alphabet.clone(),
            outputs: output_spelling(signature).alphabet.clone(),
            starts: vec![(Self::START, effect(self.initial()))],
            nodes: self.states().map(node).collect(),
            arcs: arcs.collect(),
            ..Graph::default()
        }
    }
}

/// Turns the graph of a machine that works on reversed strings into one that works from the left.
pub(super) fn mirror(graph: &mut Graph) {
    let starts = std::mem::take(&mut graph.starts);
    for (state, node) in graph.nodes.iter_mut().enumerate() {
        graph.starts.extend(node.stops.drain(..).map(|effect| (StateId::new(state), effect)));
    }
    for (state, mut effect) in starts {
        effect.output.reverse();
        graph.nodes[state.index()].stops.push(effect);
    }
    for (_, effect) in &mut graph.starts {
        effect.output.reverse();
    }
    for arc in &mut graph.arcs {
        (arc.source, arc.target) = (arc.target, arc.source);
        arc.effect.output.reverse();
    }
}
