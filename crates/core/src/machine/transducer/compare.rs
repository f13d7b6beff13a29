//! A shortest input on which two subsequential transducers differ.

use rustc_hash::FxHashMap;

use super::run::output_spelling;
use super::{Subsequential, common_prefix};
use crate::graph::Graph;
use crate::machine::Difference;
use crate::symbols::{Alphabet, Spelling};
use crate::{Error, Model, Result, Signature, StateId, Symbol};

/// The most pairs of states, plus symbols of their delays, that a comparison keeps.
const MAX_PRODUCT: usize = 10_000_000;

/// Where two machines are after one input.
struct Visit {
    /// `None` once a machine has no path.
    states: [Option<StateId>; 2],
    /// What each has written, less the common prefix.
    delays: [Vec<Symbol>; 2],
    /// The visit before this one, and the symbol read.
    origin: Option<(usize, Symbol)>,
}

impl Visit {
    fn new(
        states: [Option<StateId>; 2],
        mut delays: [Vec<Symbol>; 2],
        origin: Option<(usize, Symbol)>,
    ) -> Self {
        let shared = common_prefix(&delays[0], &delays[1]);
        for delay in &mut delays {
            delay.drain(..if states.contains(&None) { delay.len() } else { shared });
        }
        Self { states, delays, origin }
    }
}

/// A shortest input for which `machines` write different strings from `starts`, having already
/// written `written`, or for which only one has an output.
///
/// At most one delay at a pair of states lets a given suffix agree, so two visits to each pair
/// are enough: O(pairs of states × symbols).
pub(super) fn shortest_difference(
    machines: [&Subsequential; 2],
    starts: [StateId; 2],
    written: [&[Symbol]; 2],
) -> Result<Option<Vec<Symbol>>> {
    let mut visits = vec![Visit::new(starts.map(Some), written.map(<[_]>::to_vec), None)];
    // The first visit to each pair; `None` once there was a second.
    let mut firsts = FxHashMap::from_iter([(visits[0].states, Some(0))]);
    let (mut next, mut kept) = (0, 0);
    while let Some(Visit { states, delays, .. }) = visits.get(next) {
        let (states, delays) = (*states, delays.clone());
        let ending = |side: usize| Some([&delays[side], machines[side].stop(states[side]?)?].concat());
        if ending(0) != ending(1) {
            let steps = std::iter::successors(visits[next].origin, |&(visit, _)| visits[visit].origin);
            let mut input: Vec<Symbol> = steps.map(|step| step.1).collect();
            input.reverse();
            return Ok(Some(input));
        }
        let leaving = |side: usize| states[side].map_or(&[][..], |state| machines[side].arcs(state));
        let mut inputs: Vec<Symbol> = leaving(0).iter().chain(leaving(1)).map(|arc| arc.input).collect();
        inputs.sort();
        inputs.dedup();
        for input in inputs {
            let arcs = [0, 1].map(|side| machines[side].arc(states[side]?, input));
            let longer = |side: usize| {
                arcs[side].map_or(Vec::new(), |arc| [&delays[side], machines[side].output(arc)].concat())
            };
            let visit =
                Visit::new(arcs.map(|arc| Some(arc?.target)), [0, 1].map(longer), Some((next, input)));
            match firsts.get(&visit.states) {
                None => firsts.insert(visit.states, Some(visits.len())),
                Some(&Some(first)) if visits[first].delays != visit.delays => {
                    firsts.insert(visit.states, None)
                }
                Some(_) => continue,
            };
            kept += 2 + visit.delays[0].len() + visit.delays[1].len();
            visits.push(visit);
        }
        if kept > MAX_PRODUCT {
            return Err(Error::Limit("the two machines are too large to compare; run eval on each".into()));
        }
        next += 1;
    }
    Ok(None)
}

/// Compares the machine whose graph is `graph` with `other`.
pub(super) fn difference(graph: &Graph, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
    between([graph, &other.machine().graph(other.signature())?], [signature, other.signature()], |_| {})
}

/// Compares two deterministic graphs. `orient` puts a string that they read or write in the
/// user's order.
pub(super) fn between(
    graphs: [&Graph; 2],
    signatures: [&Signature; 2],
    orient: fn(&mut [Symbol]),
) -> Result<Option<Difference>> {
    let inputs = Alphabet::new(graphs.iter().flat_map(|graph| graph.inputs.names()));
    let outputs = Alphabet::new(graphs.iter().flat_map(|graph| graph.outputs.names()));
    let renaming =
        |from: &Alphabet, to: &Alphabet| Vec::from_iter(from.names().filter_map(|name| to.get(name)));
    let [ours, theirs] = graphs.map(|graph| match Subsequential::import(graph) {
        Ok(machine) => {
            Ok(machine.renamed(&renaming(&graph.inputs, &inputs), &renaming(&graph.outputs, &outputs)))
        }
        Err(cause) => Err(Error::Usage(format!("the other model is no deterministic transducer: {cause}"))),
    });
    let machines = [&ours?, &theirs?];
    let found =
        shortest_difference(machines, [Subsequential::START; 2], machines.map(Subsequential::initial))?;
    let text = |mut string: Vec<Symbol>, alphabet: &Alphabet, spelling: &Spelling| {
        orient(&mut string);
        spelling.join(string.iter().map(|&symbol| alphabet.name(symbol)))
    };
    Ok(found.map(|input| Difference {
        answers: [0, 1].map(|side| {
            Some(text(machines[side].translate(&input)?, &outputs, output_spelling(signatures[side])))
        }),
        input: text(input, &inputs, &signatures[0].input),
    }))
}
