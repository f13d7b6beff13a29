//! An SDT as a graph, with one arc for each member of a set.

use super::{OutputSet, Product, Sdt};
use crate::graph::{Arc, Effect, Flavour, Graph, Node};
use crate::symbols::Alphabet;
use crate::{StateId, Symbol};

impl Sdt {
    /// Its states and arcs. The members of a set are parallel arcs. The factors of a product
    /// follow one another through extra states, on arcs that read nothing.
    pub fn to_graph(&self, inputs: &Alphabet, outputs: &Alphabet) -> Graph {
        let graph = Graph {
            flavour: Flavour::Transducer,
            inputs: inputs.clone(),
            outputs: outputs.clone(),
            nodes: vec![Node::default(); self.states.len().max(1)],
            ..Graph::default()
        };
        let mut builder = Builder { graph, probabilistic: self.probabilistic };
        let start = match &self.initial.compact()[..] {
            [only] if only.count() == 1 => (StateId(0), builder.effects(only, 1.0).remove(0)),
            _ => {
                let start = builder.add_node();
                builder.write(start, None, &self.initial, 1.0, Some(StateId(0)));
                (start, Effect { weight: self.probabilistic.then_some(1.0), ..Effect::default() })
            }
        };
        builder.graph.starts.push(start);
        for (source, state) in self.states.iter().enumerate() {
            for (step, next) in state.steps() {
                let (letter, target) = next.unzip();
                builder.write(StateId::new(source), letter, &step.output, step.probability, target);
            }
        }
        builder.graph
    }
}

struct Builder {
    graph: Graph,
    probabilistic: bool,
}

impl Builder {
    fn add_node(&mut self) -> StateId {
        self.graph.nodes.push(Node::default());
        StateId::new(self.graph.nodes.len() - 1)
    }

    fn effects(&self, set: &OutputSet, probability: f64) -> Vec<Effect> {
        let effect = |index| Effect {
            output: set.member(index).to_vec(),
            weight: self.probabilistic.then(|| probability * set.probability(index)),
            ..Effect::default()
        };
        (0..set.count()).map(effect).collect()
    }

    /// Adds the paths that read `input` and write `output`, from `source` to `end` or to a stop.
    fn write(
        &mut self,
        mut source: StateId,
        mut input: Option<Symbol>,
        output: &Product,
        mut probability: f64,
        end: Option<StateId>,
    ) {
        let sets = output.compact();
        for (index, set) in sets.iter().enumerate() {
            let effects = self.effects(set, probability);
            let Some(target) = (if index + 1 < sets.len() { Some(self.add_node()) } else { end }) else {
                self.graph.nodes[source.index()].stops = effects;
                return;
            };
            self.graph.arcs.extend(effects.into_iter().map(|effect| Arc { source, target, input, effect }));
            (source, input, probability) = (target, None, 1.0);
        }
    }
}
