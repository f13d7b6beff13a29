//! How much each arc is used, and so which part of a large machine matters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fsinfer::graph::{Effect, Graph};
use fsinfer::sample::read::RowList;
use fsinfer::symbols::Strings;
use fsinfer::{Model, StateId};
use rustc_hash::FxHashMap;

/// The length of the random walks that stand in for counts.
const STEPS: usize = 24;

pub(crate) struct Traffic {
    pub arcs: Vec<f64>,
    pub outgoing: Strings<usize>,
    /// Whether it comes from counts or weights, and not from walking blindly.
    pub is_measured: bool,
}

/// Counts the paths of `rows` on the arcs of `graph`, if it is deterministic.
pub(crate) fn count(graph: &mut Graph, model: &Model, rows: &RowList) {
    if !graph.is_deterministic() {
        return;
    }
    let arcs: FxHashMap<_, _> = graph.arcs.iter().map(|arc| (arc.source, arc.input)).zip(0..).collect();
    graph.arcs.iter_mut().for_each(|arc| arc.effect.count = Some(0.0));
    for row in rows.iter() {
        let mut state = graph.starts[0].0;
        for symbol in model.read_input(&row.input).unwrap_or_default() {
            let Some(&index): Option<&usize> = arcs.get(&(state, Some(symbol))) else { break };
            let arc = &mut graph.arcs[index];
            *arc.effect.count.get_or_insert_default() += row.count;
            state = arc.target;
        }
    }
}

pub(crate) fn magnitude(effect: &Effect) -> f64 {
    effect.weight.map_or(1.0, f64::abs)
}

impl Traffic {
    pub fn of(graph: &Graph) -> Self {
        let counted = graph.arcs.iter().any(|arc| arc.effect.count.is_some());
        let arcs = match counted {
            true => graph.arcs.iter().map(|arc| arc.effect.count.unwrap_or(0.0)).collect(),
            false => walked(graph),
        };
        Self { arcs, outgoing: graph.outgoing(), is_measured: counted || graph.is_weighted() }
    }

    /// The states, each with one before it that leads to it. The next is always one that is both
    /// much visited and much entered from those before. States that no path reaches come last.
    pub fn ranking(&self, graph: &Graph) -> impl Iterator<Item = (StateId, Option<StateId>)> {
        let mut listed = vec![false; graph.nodes.len()];
        let mut inflows = vec![0.0_f64; graph.nodes.len()];
        let mut visits = inflows.clone();
        graph.arcs.iter().zip(&self.arcs).for_each(|(arc, flow)| visits[arc.target.index()] += flow);
        // The bits of non-negative floats sort as the floats do.
        let starts =
            graph.starts.iter().map(|(state, effect)| (magnitude(effect).to_bits(), Reverse(*state), None));
        let mut frontier: BinaryHeap<_> = starts.collect();
        let mut rest = (0..graph.nodes.len()).map(StateId::new);
        std::iter::from_fn(move || {
            loop {
                let reached = frontier.pop().map(|(_, Reverse(state), parent)| (state, parent));
                let (state, parent) = reached.or_else(|| Some((rest.next()?, None)))?;
                if std::mem::replace(&mut listed[state.index()], true) {
                    continue;
                }
                for &arc in &self.outgoing[state.index()] {
                    let target = graph.arcs[arc].target;
                    inflows[target.index()] += self.arcs[arc];
                    if !listed[target.index()] {
                        let priority = (inflows[target.index()] * visits[target.index()]).sqrt();
                        frontier.push((priority.to_bits(), Reverse(target), Some(state)));
                    }
                }
                return Some((state, parent));
            }
        })
    }
}

/// The expected uses of each arc by a walk that chooses in proportion to the weights.
fn walked(graph: &Graph) -> Vec<f64> {
    let mut totals: Vec<f64> =
        graph.nodes.iter().map(|node| node.stops.iter().map(magnitude).sum()).collect();
    graph.arcs.iter().for_each(|arc| totals[arc.source.index()] += magnitude(&arc.effect));
    let step = |arc: &fsinfer::graph::Arc| {
        let share = magnitude(&arc.effect) / totals[arc.source.index()].max(f64::MIN_POSITIVE);
        (arc.source.index(), arc.target.index(), share)
    };
    let steps: Vec<_> = graph.arcs.iter().map(step).collect();
    let mut here = vec![0.0; graph.nodes.len()];
    graph.starts.iter().for_each(|(state, effect)| here[state.index()] += magnitude(effect));
    let mut flows = vec![0.0; steps.len()];
    for _ in 0..STEPS {
        let mut next = vec![0.0; here.len()];
        for (&(source, target, share), flow) in steps.iter().zip(&mut flows) {
            *flow += here[source] * share;
            next[target] += here[source] * share;
        }
        here = next;
    }
    flows
}
