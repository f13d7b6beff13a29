//! Equivalence, with a pair that only one machine accepts.

use rustc_hash::FxHashMap;

use super::{OutputSet, Pair, Product, Sdt, Step};
use crate::machine::Difference;
use crate::symbols::{Alphabet, Spelling};
use crate::{Error, Model, Result, Signature, StateId, Symbol};

/// A pair that exactly one of two machines accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The pair.
    pub pair: Pair,
    /// Whether the first machine is the one that accepts it.
    pub in_first: bool,
}

/// The primes that each side has written beyond the other; `None` once they have diverged.
type Delay<'a> = Option<[Vec<&'a OutputSet>; 2]>;

/// Where an input leads in both machines, and the visit and letter that it came by.
struct Visit<'a> {
    states: [Option<StateId>; 2],
    delay: Delay<'a>,
    from: Option<(usize, Symbol)>,
}

impl Sdt {
    /// A pair with a shortest input that only one of the machines accepts, or `None` if they
    /// define one relation. Both must number their symbols alike. Probabilities are ignored.
    pub fn compare(&self, other: &Self) -> Option<Witness> {
        let machines = [self.canonical(), other.canonical()];
        let starts = machines.each_ref().map(|sdt| (!sdt.states.is_empty()).then_some(StateId(0)));
        separate(machines.each_ref(), starts, machines.each_ref().map(|sdt| &sdt.initial))
    }

    /// [`compare`](Self::compare) on text, with any transducer that has a semi-deterministic graph.
    pub(super) fn differ(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        let (Some(own_output), Some(other_output)) = (&signature.output, &other.signature().output) else {
            return Err(Error::Usage("a transducer can be compared only with another transducer".into()));
        };
        let (theirs, their_inputs, their_outputs) = match other.machine_as::<Self>() {
            Some(sdt) => {
                (sdt.clone(), other.signature().input.alphabet.clone(), other_output.alphabet.clone())
            }
            None => {
                let graph = other.machine().graph(other.signature())?;
                (Self::from_graph(&graph)?, graph.inputs, graph.outputs)
            }
        };
        let (input, output) = (widened(&signature.input, &their_inputs), widened(own_output, &their_outputs));
        let own = self.renamed([&signature.input.alphabet, &own_output.alphabet], [&input, &output]);
        let theirs = theirs.renamed([&their_inputs, &their_outputs], [&input, &output]);
        Ok(own.compare(&theirs).map(|Witness { pair, in_first }| Difference {
            input: input.decode(&pair.0),
            answers: [in_first, !in_first].map(|accepts| accepts.then(|| output.decode(&pair.1))),
        }))
    }

    /// This machine with its input and output symbols numbered as in wider spellings.
    fn renamed(&self, from: [&Alphabet; 2], to: [&Spelling; 2]) -> Self {
        let rename =
            |side: usize, symbol| to[side].alphabet.get(from[side].name(symbol)).expect("it is wider");
        let (initial, mut states) = self.map_sets(|set| {
            let members =
                set.members().map(|member| Vec::from_iter(member.iter().map(|&symbol| rename(1, symbol))));
            OutputSet::new(members).expect("renaming keeps a set prefix-free").into()
        });
        states.iter_mut().flat_map(|state| &mut state.edges).for_each(|edge| edge.0 = rename(0, edge.0));
        Self::new(initial, states)
    }
}

fn widened(spelling: &Spelling, more: &Alphabet) -> Spelling {
    Spelling { alphabet: Alphabet::new(spelling.alphabet.names().chain(more.names())), ..spelling.clone() }
}

/// A witness between two machines that write primes, when each writes `before` and goes on from
/// its one of `starts`.
///
/// The search is breadth-first. If two delays reach one pair of states, every accepted suffix
/// shows a difference after one of them, so no pair of states needs a third visit.
pub(super) fn separate(
    machines: [&Sdt; 2],
    starts: [Option<StateId>; 2],
    before: [&Product; 2],
) -> Option<Witness> {
    let delay = extend(&Some(Default::default()), before.map(Some));
    let mut visits = vec![Visit { states: starts, delay, from: None }];
    let mut seen: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let mut at = 0;
    loop {
        let Visit { states, delay, .. } = visits.get(at)?;
        let (states, delay) =
            ([0, 1].map(|side| states[side].map(|id| &machines[side].states[id.index()])), delay.clone());
        let stops = states.map(|state| Some(&state?.stop.as_ref()?.output));
        if stops != [None, None] && extend(&delay, stops) != Some(Default::default()) {
            break;
        }
        let mut letters: Vec<Symbol> =
            states.iter().flatten().flat_map(|state| &state.edges).map(|edge| edge.0).collect();
        letters.sort_unstable();
        letters.dedup();
        for letter in letters {
            let edges: [Option<(&Step, StateId)>; 2] = states.map(|state| state?.edge(letter));
            let delay = extend(&delay, edges.map(|edge| Some(&edge?.0.output)));
            let states = edges.map(|edge| Some(edge?.1));
            let earlier = seen.entry(states).or_default();
            if earlier.len() < 2 && earlier.iter().all(|&visit| visits[visit].delay != delay) {
                earlier.push(visits.len());
                visits.push(Visit { states, delay, from: Some((at, letter)) });
            }
        }
        at += 1;
    }
    let mut input: Vec<Symbol> =
        std::iter::successors(visits[at].from, |from| visits[from.0].from).map(|from| from.1).collect();
    input.reverse();
    let outputs = [0, 1].map(|side| {
        let after = machines[side].translations_from(starts[side]?, &input)?;
        Some(before[side].clone().into_iter().chain(after).collect::<Product>())
    });
    let output = match &outputs {
        [Some(first), Some(second)] => first.separate(second)?,
        [first, second] => first.as_ref().or(second.as_ref())?.least(),
    };
    let in_first = outputs[0].as_ref().is_some_and(|first| first.contains(&output));
    Some(Witness { pair: (input, output), in_first })
}

/// The delay after each side writes its one of `outputs`; a side without one has diverged.
fn extend<'a>(delay: &Delay<'a>, outputs: [Option<&'a Product>; 2]) -> Delay<'a> {
    let mut sides = delay.clone()?;
    for (side, output) in sides.iter_mut().zip(outputs) {
        side.extend(output?.factors());
    }
    let common = sides[0].iter().zip(&sides[1]).take_while(|(a, b)| a == b).count();
    sides.iter_mut().for_each(|side| drop(side.drain(..common)));
    sides.iter().any(Vec::is_empty).then_some(sides)
}
