//! Where two machines differ, by a breadth-first walk of their product.

use std::any::Any;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::automaton::{Automaton, classes_of, verdict_name};
use super::{Dfa, Mealy, Nfa, Pdfa, Table};
use crate::graph::{Effect, Flavour, Graph};
use crate::machine::Difference;
use crate::symbols::{Alphabet, Spelling, Split};
use crate::{Error, Machine, Model, Result, Signature, StateId, Symbol};

/// The most states and arcs of the product that a comparison visits.
const LARGEST_PRODUCT: usize = 30_000_000;

/// The places where two machines give the same two different answers to the same last input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DifferenceGroup {
    /// A shortest input that ends in this difference.
    pub witness: String,
    /// Its last symbol; `None` for the empty string.
    pub last: Option<String>,
    /// Each machine's class for it, or output at its last step; `None` is no answer.
    pub answers: [Option<String>; 2],
    /// The number of pairs of states in which that symbol shows this difference.
    pub places: usize,
    /// Whether the machines differ at an earlier step of the witness too, so that this may be a consequence.
    pub follows_another: bool,
}

/// Every way in which two machines differ on the inputs that both know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// The differences that follow no other, and then the rest, each shortest witness first.
    pub groups: Vec<DifferenceGroup>,
    /// The input symbols that only the first machine has, and those that only the second has.
    pub unshared: [Vec<String>; 2],
}

/// A shortest input on which two models differ, or `None` if they are equivalent.
/// Models of traces are compared by what they accept, not by their probabilities.
pub fn compare(first: &Model, second: &Model) -> Result<Option<Difference>> {
    match first.machine().difference(first.signature(), second) {
        // The second kind may know how to meet the first.
        Err(refusal @ Error::Usage(_)) => {
            let found = second.machine().difference(second.signature(), first).map_err(|_| refusal)?;
            Ok(found.map(|Difference { input, answers: [b, a] }| Difference { input, answers: [a, b] }))
        }
        result => result,
    }
}

/// All differences between two acceptors, or two Mealy or Moore machines.
pub fn compare_all(first: &Model, second: &Model) -> Result<Comparison> {
    let sides = sides(first.machine(), first.signature(), second)?;
    let names = |side: usize, shared: bool| {
        let other = &sides[1 - side].signature.input.alphabet;
        sides[side].signature.input.alphabet.names().filter(move |name| other.get(name).is_some() == shared)
    };
    let product = Product::new(&sides, Alphabet::new(names(0, true)));
    let (mut firsts, mut index) = (Vec::new(), FxHashMap::default());
    let parents = product.walk(|place| {
        let group = *index.entry((place.last, place.answers)).or_insert(firsts.len());
        if group == firsts.len() {
            firsts.push((place, 0));
        }
        firsts[group].1 += 1;
        Walk::On
    })?;
    let group = |(place, places): (Place, usize)| DifferenceGroup {
        witness: product.spelling.decode(&place.witness(&parents)),
        follows_another: product.differs_before_end(&place.witness(&parents)),
        last: place.last.map(|symbol| product.spelling.alphabet.name(symbol).to_owned()),
        answers: place.answers.map(|answer| answer.map(str::to_owned)),
        places,
    };
    let unshared = [0, 1].map(|side| names(side, false).map(str::to_owned).collect());
    let mut groups: Vec<DifferenceGroup> = firsts.into_iter().map(group).collect();
    groups.sort_by_key(|group| group.follows_another);
    Ok(Comparison { groups, unshared })
}

/// [`Machine::difference`] for every kind of this family.
pub(super) fn shortest(
    machine: &dyn Machine,
    signature: &Signature,
    other: &Model,
) -> Result<Option<Difference>> {
    let sides = sides(machine, signature, other)?;
    let product =
        Product::new(&sides, Alphabet::new(sides.iter().flat_map(|s| s.signature.input.alphabet.names())));
    let mut found = None;
    let parents = product.walk(|place| {
        found = Some(place);
        Walk::Stop
    })?;
    Ok(found.map(|place| {
        let witness = place.witness(&parents);
        let answers = [0, 1].map(|side| match &sides[side].machine {
            Minimal::Acceptor(_) => place.answers[side].map(str::to_owned),
            Minimal::Stepwise(mealy) => {
                let input: Option<Vec<_>> = witness.iter().map(|s| product.own[side][s.index()]).collect();
                let output = mealy.run(&input?);
                (output.len() == witness.len()).then(|| sides[side].outputs().decode(&output))
            }
        });
        Difference { input: product.spelling.decode(&witness), answers }
    }))
}

enum Minimal {
    Acceptor(Dfa),
    Stepwise(Mealy),
}

/// One of the two machines.
struct Side {
    machine: Minimal,
    signature: Signature,
}

fn sides(machine: &dyn Machine, signature: &Signature, other: &Model) -> Result<[Side; 2]> {
    let refusal = || {
        let kinds = (machine.kind(), other.machine().kind());
        Error::Usage(format!(
            "models of kinds {} and {} cannot be compared in this way; run eval on each model instead",
            kinds.0, kinds.1
        ))
    };
    let first = Side::of(machine, signature)?.ok_or_else(refusal)?;
    let second = Side::of(other.machine(), other.signature())?.ok_or_else(refusal)?;
    let alike = std::mem::discriminant(&first.machine) == std::mem::discriminant(&second.machine);
    if alike { Ok([first, second]) } else { Err(refusal()) }
}

/// A transducer as a Mealy machine, if it writes one symbol on each arc and can stop anywhere.
fn stepwise(machine: &dyn Machine, signature: &Signature) -> Option<Mealy> {
    let graph = machine.graph(signature).ok()?;
    let is_silent = |effect: &Effect| effect.output.is_empty();
    let fits = graph.caveat.is_none()
        && graph.inputs == signature.input.alphabet
        && graph.outputs == signature.output.as_ref()?.alphabet
        && graph.starts.iter().all(|start| is_silent(&start.1))
        && graph.nodes.iter().all(|node| matches!(&node.stops[..], [stop] if is_silent(stop)));
    Mealy::from_graph(&Graph { flavour: Flavour::Mealy, ..fits.then_some(graph)? }).ok()
}

impl Side {
    /// `None` if `machine` is neither an acceptor nor stepwise.
    fn of(machine: &dyn Machine, signature: &Signature) -> Result<Option<Self>> {
        let (any, mut signature) = (machine as &dyn Any, signature.clone());
        let machine = if let Some(dfa) = any.downcast_ref::<Dfa>() {
            Minimal::Acceptor(dfa.minimize())
        } else if let Some(pdfa) = any.downcast_ref::<Pdfa>() {
            Minimal::Acceptor(pdfa.accepted()?.minimize())
        } else if let Some(mealy) = any.downcast_ref::<Mealy>() {
            Minimal::Stepwise(mealy.minimize())
        } else if machine.abilities().probabilities {
            return Ok(None);
        } else if signature.output.is_some() {
            let Some(mealy) = stepwise(machine, &signature) else { return Ok(None) };
            Minimal::Stepwise(mealy.minimize())
        } else {
            let graph = machine.graph(&signature)?;
            if graph.flavour != Flavour::Acceptor {
                return Ok(None);
            }
            signature.classes = Some(classes_of(&graph));
            Minimal::Acceptor(Nfa::of(Automaton::from_graph(&graph)?).determinize()?.minimize())
        };
        Ok(Some(Self { machine, signature }))
    }

    fn table(&self) -> &Table {
        match &self.machine {
            Minimal::Acceptor(dfa) => dfa.table(),
            Minimal::Stepwise(mealy) => mealy.table(),
        }
    }

    fn outputs(&self) -> &Spelling {
        self.signature.output.as_ref().unwrap_or(&self.signature.input)
    }

    /// What it says on taking `arc` into `state`. Both are `None` if the arc is missing.
    fn answer(&self, arc: Option<usize>, state: Option<StateId>) -> Option<&str> {
        match &self.machine {
            Minimal::Acceptor(dfa) => Some(verdict_name(state.and_then(|s| dfa.verdict(s)), &self.signature)),
            Minimal::Stepwise(mealy) => arc.map(|arc| self.outputs().alphabet.name(mealy.output(arc))),
        }
    }
}

/// Each machine's state, or `None` once it has no path.
type States = [Option<StateId>; 2];
/// What each machine says, if anything.
type Answers<'a> = [Option<&'a str>; 2];

/// A step of the product at which the two answers differ.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The pair of states before the step.
    source: StateId,
    /// `None` for the empty string.
    last: Option<Symbol>,
    answers: Answers<'a>,
}

/// For each pair of states but the first, the step by which a shortest input enters it.
type Parents = Vec<Option<(StateId, Symbol)>>;

impl Place<'_> {
    fn witness(&self, parents: &Parents) -> Vec<Symbol> {
        let steps = std::iter::successors(parents[self.source.index()], |step| parents[step.0.index()]);
        let mut witness: Vec<Symbol> = self.last.into_iter().chain(steps.map(|step| step.1)).collect();
        witness.reverse();
        witness
    }
}

#[derive(PartialEq)]
enum Walk {
    On,
    Stop,
}

/// Two machines run side by side over one alphabet.
struct Product<'a> {
    sides: &'a [Side; 2],
    spelling: Spelling,
    /// Each side's id for each symbol of the product.
    own: [Vec<Option<Symbol>>; 2],
    /// The product's id for each symbol of each side.
    common: [Vec<Option<Symbol>>; 2],
}

impl<'a> Product<'a> {
    fn new(sides: &'a [Side; 2], alphabet: Alphabet) -> Self {
        let rename = |from: &Alphabet, to: &Alphabet| from.names().map(|name| to.get(name)).collect();
        let inputs = sides.each_ref().map(|side| &side.signature.input);
        let own = inputs.map(|input| rename(&alphabet, &input.alphabet));
        let common = inputs.map(|input| rename(&input.alphabet, &alphabet));
        // Witnesses are written as the first model reads them, unless that would be ambiguous.
        let split = match (&inputs[0].split, Split::suiting(&alphabet)) {
            (Split::Chars, plainest) | (Split::Spaces, plainest @ Split::Separator(_)) => plainest,
            (split, _) => split.clone(),
        };
        Self { sides, own, common, spelling: Spelling { alphabet, split, ..inputs[0].clone() } }
    }

    /// The answers for the empty string.
    fn first_answers(&self) -> Answers<'a> {
        self.sides.each_ref().map(|side| side.answer(None, Some(Table::START)))
    }

    /// The states that `symbol` leads to, and the answers on the way.
    fn step(&self, states: &States, symbol: Symbol) -> (States, Answers<'a>) {
        let arcs = [0, 1].map(|i| self.sides[i].table().find(states[i]?, self.own[i][symbol.index()]?));
        let next = [0, 1].map(|i| arcs[i].map(|arc| self.sides[i].table().target(arc)));
        (next, [0, 1].map(|i| self.sides[i].answer(arcs[i], next[i])))
    }

    /// Whether the answers differ for a proper prefix of `input`.
    fn differs_before_end(&self, input: &[Symbol]) -> bool {
        let (mut states, mut answers) = ([Some(Table::START); 2], self.first_answers());
        input.iter().any(|&symbol| {
            let differ = answers[0] != answers[1];
            (states, answers) = self.step(&states, symbol);
            differ
        })
    }

    /// Visits the differences in order of length.
    fn walk(&self, mut visit: impl FnMut(Place<'a>) -> Walk) -> Result<Parents> {
        let answers = self.first_answers();
        let mut differ =
            |place: Place<'a>| if place.answers[0] == place.answers[1] { Walk::On } else { visit(place) };
        let mut going = differ(Place { source: Table::START, last: None, answers });
        let (mut source, mut symbols) = (Table::START, Vec::new());
        let explored = Table::explore([Some(Table::START); 2], LARGEST_PRODUCT, |states, out| {
            self.symbols_at(states, &mut symbols);
            for &symbol in &symbols {
                if going == Walk::Stop {
                    break;
                }
                let (next, answers) = self.step(states, symbol);
                going = differ(Place { source, last: Some(symbol), answers });
                // Past a step that has no answer, nothing more can be said.
                if answers.iter().all(Option::is_some) {
                    out.push((symbol, next));
                }
            }
            source.0 += 1;
        });
        let too_large = format!("the two machines have more than {LARGEST_PRODUCT} joint states and arcs");
        let (table, _) = explored.ok_or(Error::Limit(too_large))?;
        let mut parents = vec![None; table.state_count()];
        for (source, symbol, target) in table.triples().filter(|arc| arc.2 != Table::START) {
            parents[target.index()].get_or_insert((source, symbol));
        }
        Ok(parents)
    }

    /// Lists the symbols that either machine reads in its state.
    fn symbols_at(&self, states: &States, symbols: &mut Vec<Symbol>) {
        symbols.clear();
        for (side, state) in states.iter().enumerate() {
            let arcs = state.iter().flat_map(|&state| self.sides[side].table().arcs(state));
            symbols.extend(arcs.filter_map(|arc| self.common[side][arc.0.index()]));
        }
        symbols.sort_unstable();
        symbols.dedup();
    }
}
