//! What aligned OSTIA does differently: its tree, its choice of merges, and its missing arcs.

use rustc_hash::FxHashMap;

use super::pushback::Merging;
use super::tree::OutputTree;
use crate::machine::transducer::{Context, Subsequential};
use crate::merge::{Node, Order};
use crate::symbols::Strings;
use crate::{Control, Result, Sample, StateId, Symbol, align};

/// Missing arcs are not filled in if that would make more than this many.
const MAX_COMPLETED: usize = 2_000_000;

/// How many output symbols each input symbol writes: as the sample's file says, or else by EM.
pub(super) fn chunks(sample: &Sample, control: &Control) -> Result<Strings<u32>> {
    let (inputs, outputs) = sample.pairs()?;
    let Some(alignments) = &sample.alignments else {
        align::check_lengths(sample)?;
        return Ok(align::chunk_lengths(&inputs.strings, &outputs.strings, control));
    };
    let mut chunks = Strings::default();
    for steps in alignments.iter() {
        // A step writes on its last symbol, and one that reads nothing waits for the next.
        let mut waiting = 0;
        chunks.push_with(|lengths| {
            for step in steps {
                waiting += step.outputs;
                lengths.extend(
                    (1..=step.inputs)
                        .map(|at| if at == step.inputs { std::mem::take(&mut waiting) } else { 0 }),
                );
            }
        });
    }
    Ok(chunks)
}

/// Decides the best-attested blue node first. A merge scores the outputs that agree in it, up to
/// twice that if the arcs with the same symbol mostly lead to the same state.
pub(super) fn merge<'a>(
    tree: &'a OutputTree<'a>,
    contexts: Option<&[Context]>,
    budget: u64,
    control: &Control,
) -> Merging<'a> {
    let mut arrivals = FxHashMap::<(Symbol, Node), f64>::default();
    let mut totals = FxHashMap::<Symbol, f64>::default();
    Merging::run(tree, contexts, Order::Heaviest, budget, control, |merger, reds, blue| {
        let (input, weight) = (merger.shape().symbol(blue), f64::from(merger.weight(blue)));
        let total = totals.entry(input).or_default();
        let mut best = (0.0, None);
        for &red in reds {
            let Some(agreements) = merger.score(red, blue) else { continue };
            let share = arrivals.get(&(input, red)).map_or(0.0, |arrived| arrived / *total);
            let merit = (1.0 + agreements) * (1.0 + share);
            if merit > best.0 {
                best = (merit, Some(red));
            }
        }
        *total += weight;
        *arrivals.entry((input, best.1.unwrap_or(blue))).or_default() += weight;
        best.1
    })
}

/// The merged machine, in which a state that lacks an arc or a final output writes what it holds
/// back, and then does as the busiest state that has one.
pub(super) fn completed(merging: &Merging) -> Subsequential {
    let (machine, nodes) = merging.machine();
    let mut busiest = Vec::from_iter(machine.states());
    busiest.sort_by_key(|state| std::cmp::Reverse(merging.merger.weight(nodes[state.index()])));
    let mut donors = FxHashMap::<Option<Symbol>, StateId>::default();
    for &state in &busiest {
        for input in
            machine.arcs(state).iter().map(|arc| Some(arc.input)).chain(machine.stop(state).map(|_| None))
        {
            donors.entry(input).or_insert(state);
        }
    }
    if donors.len().saturating_mul(nodes.len()) > MAX_COMPLETED {
        return machine;
    }
    let mut inputs = Vec::from_iter(donors.keys().copied());
    inputs.sort_unstable();
    let edge = |state: StateId, input: Option<Symbol>| match input {
        Some(input) => machine.arc(state, input).map(|arc| (machine.output(arc), arc.target)),
        None => machine.stop(state).map(|output| (output, state)),
    };
    let (completed, _) = Subsequential::explore(machine.initial(), Subsequential::START, |&state, row| {
        let surplus =
            |&input: &Option<Symbol>| edge(state, input)?.0.strip_suffix(edge(donors[&input], input)?.0);
        let mut surpluses = Vec::from_iter(inputs.iter().filter_map(surplus));
        surpluses.sort_unstable();
        let held =
            surpluses.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).map_or(&[][..], |run| run[0]);
        for &input in &inputs {
            let own = edge(state, input).map(|edge| (&[][..], edge));
            let Some((held, (output, target))) = own.or(edge(donors[&input], input).map(|edge| (held, edge)))
            else {
                continue;
            };
            match input {
                Some(input) => row.arc(input, &[held, output].concat(), target),
                None => row.stop(&[held, output].concat()),
            }
        }
    });
    completed
}
