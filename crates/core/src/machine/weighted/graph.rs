//! Between matrices and graphs.

use super::scaled::add_product;
use super::weights::closure;
use super::{Edit, MAX_STATES, Weights, listing, signed_description, terminal};
use crate::graph::{Arc, Effect, Flavour, Graph, Node};
use crate::machine::Description;
use crate::{Error, Result, Signature, StateId};

/// The most weights that an imported machine may need.
const MAX_WEIGHTS: usize = 1 << 25;

/// The states and arcs of `weights`, whose labels are `edits`. It leaves out a `smoothing` share.
pub(super) fn of(weights: &Weights, edits: &[Edit], smoothing: f64, signature: &Signature) -> Graph {
    let weighing = |weight: f64| Effect { weight: Some(weight), ..Effect::default() };
    let starts = weights.initial.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
    let stops = |&weight: &f64| Vec::from_iter((weight != 0.0).then(|| weighing(weight)));
    let arcs = weights.each_arc().map(|(label, source, target, weight)| Arc {
        source: StateId::new(source),
        target: StateId::new(target),
        input: edits[label].input,
        effect: Effect { output: Vec::from_iter(edits[label].output), ..weighing(weight) },
    });
    let caveat = if weights.is_signed() {
        Some("the weights have both signs and are not probabilities; the model clips their sums".to_owned())
    } else {
        (smoothing > 0.0).then(|| format!("the model's smoothing, a share of {smoothing:.1e}, is left out"))
    };
    Graph {
        flavour: if signature.output.is_some() { Flavour::Transducer } else { Flavour::Acceptor },
        inputs: signature.input.alphabet.clone(),
        outputs: signature.output.as_ref().map(|spelling| spelling.alphabet.clone()).unwrap_or_default(),
        starts: starts.map(|(state, &weight)| (StateId::new(state), weighing(weight))).collect(),
        nodes: weights.stops.iter().map(|stop| Node { stops: stops(stop), ..Node::default() }).collect(),
        arcs: arcs.collect(),
        caveat,
    }
}

/// A start, an arc or a stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub source: Option<usize>,
    /// The label and the target. A start has only a target, and a stop has neither.
    pub step: Option<(usize, usize)>,
}

/// Everything in `weights` that weighs anything, state by state.
pub(super) fn moves(weights: &Weights) -> Vec<(Move, f64)> {
    let starts =
        (0..).zip(&weights.initial).map(|(state, &w)| (Move { source: None, step: Some((0, state)) }, w));
    let stops = (0..).zip(&weights.stops).map(|(state, &w)| (Move { source: Some(state), step: None }, w));
    let arcs = weights
        .each_arc()
        .map(|(label, from, to, w)| (Move { source: Some(from), step: Some((label, to)) }, w));
    let mut moves: Vec<_> = starts.chain(arcs).chain(stops).filter(|(_, weight)| *weight != 0.0).collect();
    moves.sort_by_key(|entry| entry.0);
    moves
}

/// The probability of each start, arc and stop.
pub(super) fn describe(weights: &Weights, edits: &[Edit], signature: &Signature) -> Description {
    if weights.is_signed() {
        return signed_description();
    }
    let side =
        |spelling, symbol: Option<_>| symbol.map_or("ε".to_owned(), |symbol| terminal(spelling, symbol));
    listing("weights", moves(weights), |step| match (step.source, step.step) {
        (Some(source), Some((label, target))) => {
            let read = side(&signature.input, edits[label].input);
            let written =
                signature.output.as_ref().map(|output| format!(":{}", side(output, edits[label].output)));
            format!("{source} --{read}{}--> {target}", written.unwrap_or_default())
        }
        (Some(source), None) => format!("{source} stops"),
        (None, start) => format!("start in {}", start.unwrap_or_default().1),
    })
}

pub(super) fn no_distribution() -> Error {
    Error::Data("the weights of its paths do not add up to 1, so it is not a distribution".into())
}

/// The weights of `graph`, which must be a distribution of this `flavour`. `label` numbers its
/// edits below `labels`, and gives `None` for an empty one; such arcs are removed by their closure.
pub(super) fn weights(
    graph: &Graph,
    flavour: Flavour,
    labels: usize,
    label: impl Fn(Edit) -> Option<usize>,
) -> Result<Weights> {
    let states = graph.nodes.len();
    let stops = graph.nodes.iter().flat_map(|node| &node.stops);
    let ends = graph.starts.iter().map(|start| &start.1).chain(stops);
    let effects = ends.clone().chain(graph.arcs.iter().map(|arc| &arc.effect));
    let is_plain = graph.flavour == flavour
        && graph.nodes.iter().all(|node| node.label.is_none())
        && ends.clone().all(|effect| effect.output.is_empty())
        && effects.clone().all(|effect| effect.output.len() <= 1);
    if !is_plain || effects.clone().all(|effect| effect.weight.is_none()) {
        return Err(Error::Data("it is not a weighted machine whose arcs take single symbols".into()));
    }
    if !(1..=MAX_STATES).contains(&states) || labels * states * states > MAX_WEIGHTS {
        return Err(Error::Limit(format!(
            "it has {states} states and {labels} labels; a machine with hidden states has at most \
             {MAX_STATES} states and {MAX_WEIGHTS} weights"
        )));
    }
    let weight = |effect: &Effect| effect.weight.unwrap_or(1.0);
    let (mut raw, mut silent) = (Weights::zeros(states, labels), vec![0.0; states * states]);
    for (state, effect) in &graph.starts {
        raw.initial[state.index()] += weight(effect);
    }
    raw.stops = graph.nodes.iter().map(|node| node.stops.iter().map(weight).sum()).collect();
    for arc in &graph.arcs {
        let at = arc.source.index() * states + arc.target.index();
        match label(Edit::of(arc)) {
            Some(label) => raw.arcs[label * states * states + at] += weight(&arc.effect),
            None => silent[at] += weight(&arc.effect),
        }
    }
    let silent = closure(silent, states).ok_or_else(no_distribution)?;
    let mut weights = Weights { stops: raw.stops.clone(), ..Weights::zeros(states, labels) };
    add_product(&mut weights.initial, 1.0, &raw.initial, &silent);
    for (row, raw) in weights.arcs.chunks_exact_mut(states).zip(raw.arcs.chunks_exact(states)) {
        add_product(row, 1.0, raw, &silent);
    }
    let sums_to_one = weights.totals().is_some_and(|totals| (totals.mass - 1.0).abs() < 1e-3);
    if sums_to_one { Ok(weights) } else { Err(no_distribution()) }
}
