//! Where EM starts, and the tidying of where it ends.

use fsinfer_numeric::{Matrix, Svd, add_scaled, dot};
use rand::RngExt;

use crate::Rng;
use crate::graph::{Effect, Graph};
use crate::machine::weighted::Weights;

/// A positive number with a long tail.
pub(crate) fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

/// Scales `weights`, which are not negative, into probabilities. A state with no way on stops.
pub(crate) fn normalised(mut weights: Weights) -> Weights {
    let states = weights.states();
    let mut totals = weights.stops.clone();
    for (row, state) in weights.arcs.chunks_exact(states).zip((0..states).cycle()) {
        totals[state] += row.iter().sum::<f64>();
    }
    for (row, total) in
        weights.arcs.chunks_exact_mut(states).zip(totals.iter().cycle()).filter(|row| *row.1 > 0.0)
    {
        row.iter_mut().for_each(|weight| *weight /= total);
    }
    weights
        .stops
        .iter_mut()
        .zip(totals)
        .for_each(|(stop, total)| *stop = if total > 0.0 { *stop / total } else { 1.0 });
    let starts = weights.initial.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.initial.iter_mut().for_each(|weight| *weight /= starts);
    weights
}

/// A random machine that resembles the one-state machine `base`. Each state favours some labels,
/// and each label and each state some targets, so that the states differ from the first round.
pub(super) fn random(base: &Weights, states: usize, rng: &mut Rng) -> Weights {
    let mut draws = |count: usize| (0..count).map(|_| exponential(rng)).collect::<Vec<_>>();
    let (initial, onward) = (draws(states), draws(states * states));
    let stops = draws(states).iter().map(|draw| (draw + 0.5) * base.stops[0] * states as f64).collect();
    let mut arcs = Vec::with_capacity(base.arcs.len() * states * states);
    for frequency in &base.arcs {
        let frequency = frequency + 0.05 / base.arcs.len() as f64;
        let (sources, targets, own) = (draws(states), draws(states), draws(states * states));
        let weight =
            |at: usize| frequency * sources[at / states] * targets[at % states] * onward[at] * own[at];
        arcs.extend((0..states * states).map(weight));
    }
    normalised(Weights { initial, arcs, stops })
}

/// `weights`, clipped at zero, with a `share` of `noise`, which may have more states.
pub(super) fn blended(weights: &Weights, share: f64, noise: &Weights) -> Weights {
    let (mut blend, states) = (noise.clone(), weights.states());
    let rows = blend
        .arcs
        .chunks_exact_mut(noise.states().pow(2))
        .flat_map(|matrix| matrix.chunks_exact_mut(noise.states()).take(states));
    let rows = rows.chain([&mut blend.initial[..], &mut blend.stops[..states]]);
    for (row, given) in
        rows.zip(weights.arcs.chunks_exact(states).chain([&weights.initial[..], &weights.stops]))
    {
        row.iter_mut().for_each(|weight| *weight *= share);
        row.iter_mut().zip(given).for_each(|(weight, given)| *weight += given.max(0.0));
    }
    normalised(blend)
}

/// The weights of an acceptor's `graph`, as a guide for a run.
pub(crate) fn of_graph(graph: &Graph) -> Weights {
    let (states, weight) = (graph.nodes.len(), |effect: &Effect| effect.weight.unwrap_or(1.0));
    let mut weights = Weights::zeros(states, graph.inputs.len());
    graph.starts.iter().for_each(|(state, effect)| weights.initial[state.index()] += weight(effect));
    weights.stops = graph.nodes.iter().map(|node| node.stops.iter().map(weight).sum()).collect();
    for (arc, symbol) in graph.arcs.iter().filter_map(|arc| Some((arc, arc.input?))) {
        weights.arcs[(symbol.index() * states + arc.source.index()) * states + arc.target.index()] +=
            weight(&arc.effect);
    }
    weights
}

/// A spectral machine in the coordinates where its states are the most distinct beliefs that
/// short prefixes lead to. There its weights are nearly probabilities.
pub(super) fn rotated(signed: &Weights) -> Option<Weights> {
    const LEAST_MASS: f64 = 0.005;
    let (totals, states, labels) = (signed.totals()?, signed.states(), signed.matrices().len());
    let mut beliefs = vec![signed.initial.clone()];
    let mut longest = 0..1;
    for _ in 0..2 {
        let steps =
            beliefs[longest.clone()].iter().flat_map(|row| (0..labels).map(|label| signed.step(row, label)));
        let likely: Vec<_> =
            steps.filter(|row| dot(row, &totals.ahead) > LEAST_MASS * totals.mass).take(500).collect();
        beliefs.extend(likely);
        longest = longest.end..beliefs.len();
    }
    let beliefs =
        Matrix::from_fn(beliefs.len(), states, |i, j| beliefs[i][j] / dot(&beliefs[i], &totals.ahead));
    let mut futures = beliefs.times(&Matrix::new(states, labels + 1, totals.next));
    let mut chosen = Vec::new();
    for _ in 0..states {
        let length = |row: usize| dot(&futures[row], &futures[row]);
        let farthest = (0..futures.rows()).max_by(|&a, &b| length(a).total_cmp(&length(b)))?;
        let (axis, length) =
            (futures[farthest].to_vec(), Some(length(farthest)).filter(|&length| length > 1e-12)?);
        for row in 0..futures.rows() {
            let along = dot(&futures[row], &axis) / length;
            add_scaled(&mut futures[row], -along, &axis);
        }
        chosen.push(farthest);
    }
    let basis = beliefs.select(chosen.into_iter());
    let inverse = Svd::of(&basis).inverse();
    let matrix = |values: &[f64]| Matrix::new(values.len() / states, states, values.to_vec());
    let rotated = Weights {
        initial: matrix(&signed.initial).times(&inverse).values().to_vec(),
        arcs: signed
            .matrices()
            .flat_map(|m| basis.times(&matrix(m)).times(&inverse).values().to_vec())
            .collect(),
        stops: matrix(&signed.stops).times_transposed(&basis).values().to_vec(),
    };
    rotated.is_finite().then_some(rotated)
}

/// `weights` without the parameters that `examples` draws would almost never use.
pub(super) fn pruned(weights: &Weights, examples: f64) -> Weights {
    let Some(totals) = weights.totals() else { return weights.clone() };
    let (mut kept, states) = (weights.clone(), weights.states());
    let prune = |weight: &mut f64, visits: f64| {
        if *weight * visits * examples < 1e-3 || *weight < 1e-9 {
            *weight = 0.0;
        }
    };
    kept.initial.iter_mut().for_each(|weight| prune(weight, 1.0));
    kept.stops.iter_mut().zip(&totals.visits).for_each(|(weight, &visits)| prune(weight, visits));
    for (row, &visits) in kept.arcs.chunks_exact_mut(states).zip(totals.visits.iter().cycle()) {
        row.iter_mut().for_each(|weight| prune(weight, visits));
    }
    let kept = normalised(kept);
    if kept.totals().is_some_and(|totals| (totals.mass - 1.0).abs() < 1e-6) {
        kept
    } else {
        normalised(weights.clone())
    }
}

/// `weights` without the states that nothing enters.
pub(super) fn trimmed(weights: &Weights) -> Weights {
    let states = weights.states();
    let is_entered = |state: usize| {
        weights.initial[state] > 0.0 || weights.arcs.iter().skip(state).step_by(states).any(|&w| w > 0.0)
    };
    let kept: Vec<usize> = (0..states).filter(|&state| is_entered(state)).collect();
    let pick = |row: &[f64]| kept.iter().map(|&state| row[state]).collect::<Vec<_>>();
    let rows = weights.matrices().flat_map(|matrix| kept.iter().map(move |&state| &matrix[state * states..]));
    Weights {
        initial: pick(&weights.initial),
        arcs: rows.flat_map(pick).collect(),
        stops: pick(&weights.stops),
    }
}
