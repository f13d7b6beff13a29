//! Getting rid of arcs that read nothing.

use rustc_hash::FxHashSet;

use super::{Arc, Effect, Graph};
use crate::symbols::Strings;
use crate::{Error, Result, StateId};

/// The most steps and output symbols that may be made in place of empty arcs, beyond one an arc.
const MAX_WORK: usize = 2_000_000;

/// The work that is still allowed.
struct Work(usize);

impl Work {
    fn on(graph: &Graph) -> Self {
        Self(MAX_WORK + graph.arcs.len())
    }

    /// `first` followed by `second`, if the limit allows.
    fn join(&mut self, first: &Effect, second: &Effect) -> Result<Effect> {
        self.spend(1 + first.output.len() + second.output.len())?;
        Ok(first.clone().then(second))
    }

    fn spend(&mut self, amount: usize) -> Result<()> {
        if amount > self.0 {
            return Err(Error::Limit(format!(
                "removing this machine's arcs that read nothing takes more than {MAX_WORK} steps; \
                 try fstrmepsilon first, or for an exported n-gram, use the model that it came from"
            )));
        }
        self.0 -= amount;
        Ok(())
    }
}

/// Joins each chain of empty arcs that leaves no choice to the arc, start or stop before it, and
/// drops the states along it. `lines` has an entry for each arc, and keeps in step.
pub(super) fn join_chains(graph: &mut Graph, lines: &mut Vec<usize>) -> Result<()> {
    let outgoing = graph.outgoing();
    let forced = forced_arcs(graph, &outgoing);
    let mut dropped: Vec<bool> = forced.iter().map(Option::is_some).collect();
    let mut work = Work::on(graph);
    let mut follow = |state: &mut StateId, effect: &mut Effect| -> Result<()> {
        while let Some(arc) = &forced[state.index()] {
            work.spend(1)?;
            (*state, *effect) = (arc.target, std::mem::take(effect).then(&arc.effect));
        }
        Ok(())
    };
    graph.starts.iter_mut().try_for_each(|(state, effect)| follow(state, effect))?;

    let arcs = std::mem::take(&mut graph.arcs).into_iter().zip(std::mem::take(lines));
    for (mut arc, line) in arcs.filter(|(arc, _)| forced[arc.source.index()].is_none()) {
        follow(&mut arc.target, &mut arc.effect)?;
        let target = arc.target.index();
        match &graph.nodes[target].stops[..] {
            [stop] if arc.input.is_none() && outgoing[target].is_empty() => {
                let stop = arc.effect.then(stop);
                graph.nodes[arc.source.index()].stops.push(stop);
                dropped[target] = true;
            }
            _ if arc.input.is_none() && arc.source == arc.target && arc.effect == Effect::default() => {}
            _ => {
                graph.arcs.push(arc);
                lines.push(line);
            }
        }
    }
    drop_states(graph, dropped);
    Ok(())
}

/// For each state, the empty arc that is the only way on from it. No cycle is made of these.
fn forced_arcs(graph: &Graph, outgoing: &Strings<usize>) -> Vec<Option<Arc>> {
    let only_way = |(node, arcs): (&super::Node, &[usize])| match arcs {
        &[arc] if node.stops.is_empty() && graph.arcs[arc].input.is_none() => Some(graph.arcs[arc].clone()),
        _ => None,
    };
    let mut forced: Vec<_> = graph.nodes.iter().zip(outgoing.iter()).map(only_way).collect();
    let mut reached_from = vec![None; forced.len()];
    for first in 0..forced.len() {
        let mut state = first;
        while let (Some(arc), None) = (&forced[state], reached_from[state]) {
            reached_from[state] = Some(first);
            state = arc.target.index();
        }
        if reached_from[state] == Some(first) {
            forced[state] = None;
        }
    }
    forced
}

/// Removes the `dropped` states, which no arc leaves, except those still entered.
fn drop_states(graph: &mut Graph, mut dropped: Vec<bool>) {
    let entered = graph.starts.iter().map(|start| start.0).chain(graph.arcs.iter().map(|arc| arc.target));
    entered.for_each(|state| dropped[state.index()] = false);
    let mut renamed = Vec::with_capacity(dropped.len());
    for (node, dropped) in std::mem::take(&mut graph.nodes).into_iter().zip(dropped) {
        renamed.push(StateId::new(graph.nodes.len()));
        graph.nodes.extend((!dropped).then_some(node));
    }
    let ends = graph.arcs.iter_mut().flat_map(|arc| [&mut arc.source, &mut arc.target]);
    for state in ends.chain(graph.starts.iter_mut().map(|start| &mut start.0)) {
        *state = renamed[state.index()];
    }
}

/// An equivalent graph without empty arcs, unless a cycle of them writes or weighs something.
pub(super) fn removed(graph: &Graph) -> Result<Option<Graph>> {
    let outgoing = graph.outgoing();
    let weighted = graph.is_weighted();
    let mut result = Graph { arcs: Vec::new(), ..graph.clone() };
    let mut work = Work::on(graph);
    for (source, node) in result.nodes.iter_mut().enumerate() {
        node.stops.clear();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(source, Effect::default(), 0)];
        while let Some((state, effect, depth)) = pending.pop() {
            // Weights add up over paths; without them, one path for each output is enough.
            if !weighted && !seen.insert((state, effect.output.clone())) {
                continue;
            }
            if depth >= graph.nodes.len() {
                return Ok(None);
            }
            for stop in &graph.nodes[state].stops {
                let stop = work.join(&effect, stop)?;
                if weighted || node.stops.last() != Some(&stop) {
                    node.stops.push(stop);
                }
            }
            for arc in outgoing[state].iter().map(|&arc| &graph.arcs[arc]) {
                let effect = work.join(&effect, &arc.effect)?;
                match arc.input {
                    None => pending.push((arc.target.index(), effect, depth + 1)),
                    Some(_) => result.arcs.push(Arc { source: StateId::new(source), effect, ..*arc }),
                }
            }
        }
    }
    Ok(Some(result))
}
