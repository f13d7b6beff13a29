//! What deterministic and nondeterministic acceptors have in common.

use std::sync::OnceLock;

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::table::EPSILON;
use super::{Table, text};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::{Effect, Flavour, Graph, Node};
use crate::machine::{Answer, Description, Example};
use crate::sample::{Class, Classes};
use crate::{Error, Result, Rng, Signature, StateId, Symbol};

/// A table whose states give classes to the strings that end in them.
#[derive(Clone, Debug)]
pub(super) struct Automaton {
    pub table: Table,
    /// `None` rejects. A two-way machine has only that and [`Class::ACCEPT`].
    pub verdicts: Vec<Option<Class>>,
    distances: OnceLock<Vec<Option<u32>>>,
}

impl PartialEq for Automaton {
    fn eq(&self, other: &Self) -> bool {
        self.table == other.table && self.verdicts == other.verdicts
    }
}

/// The names of the classes, unless the model only accepts and rejects.
fn named(signature: &Signature) -> Option<&Classes> {
    signature.classes.as_ref().filter(|classes| matches!(classes, Classes::Named(_)))
}

/// What `apply` prints for `verdict`.
pub(super) fn verdict_name(verdict: Option<Class>, signature: &Signature) -> &str {
    verdict.map_or("reject", |class| named(signature).unwrap_or(&Classes::Binary).name(class))
}

/// The answer for `verdict`. Without labels, a rejection is news and comes with its `reason`.
pub(super) fn answer(verdict: Option<Class>, signature: &Signature, reason: impl Fn() -> String) -> Answer {
    match (verdict, &signature.classes) {
        (Some(class), _) => Answer::Class(class),
        (None, Some(Classes::Binary)) => Answer::Class(Class::REJECT),
        (None, _) => Answer::Rejected(reason()),
    }
}

/// The log "probability" of a string in a machine that has none.
pub(super) fn all_or_nothing(holds: bool) -> f64 {
    if holds { 0.0 } else { f64::NEG_INFINITY }
}

/// The score of a string that gets `verdict`, and has the class `named` if classes are named.
pub(super) fn score(verdict: Option<Class>, named: Option<Class>) -> f64 {
    all_or_nothing(verdict.is_some_and(|class| named.is_none_or(|named| named == class)))
}

/// A length for a random walk: long enough, on average, to get about a machine of this size.
pub(super) fn walk_length(table: &Table, rng: &mut Rng) -> usize {
    rng.random_range(0..=4 * table.state_count().ilog2() as usize + 12)
}

/// Whether anything in `graph` has a weight other than 1.
pub(super) fn is_weighted(graph: &Graph) -> bool {
    let stops = graph.nodes.iter().flat_map(|node| &node.stops);
    let mut effects =
        stops.chain(graph.arcs.iter().map(|a| &a.effect)).chain(graph.starts.iter().map(|s| &s.1));
    effects.any(|effect| effect.weight.is_some_and(|weight| weight != 1.0))
}

/// The classes that the nodes of `graph` name; two-way if they name none.
pub(super) fn classes_of(graph: &Graph) -> Classes {
    Classes::of(graph.nodes.iter().filter_map(|node| node.label.as_deref()))
}

impl Automaton {
    pub fn new(table: Table, verdicts: Vec<Option<Class>>) -> Self {
        assert_eq!(table.state_count(), verdicts.len(), "each state has one verdict");
        Self { table, verdicts, distances: OnceLock::new() }
    }

    /// The fewest arcs from `state` to one that does not reject; `None` if it is dead.
    pub fn distance(&self, state: StateId) -> Option<u32> {
        let compute = || self.table.distances(|state| self.verdicts[state.index()].is_some());
        self.distances.get_or_init(compute)[state.index()]
    }

    /// The arcs of `state` that do not enter a dead state.
    pub fn live_arcs(&self, state: StateId) -> impl Iterator<Item = (Symbol, StateId)> {
        self.table.arcs(state).filter(|arc| self.distance(arc.1).is_some())
    }

    /// Walks at random, then takes a shortest way to a state that does not reject.
    fn accepted_string(&self, rng: &mut Rng) -> Option<Vec<Symbol>> {
        self.distance(Table::START)?;
        let (mut state, mut string) = (Table::START, Vec::new());
        let mut wander = walk_length(&self.table, rng);
        loop {
            let here = self.distance(state);
            let allowed = self.live_arcs(state).filter(|arc| wander > 0 || self.distance(arc.1) < here);
            let Some((symbol, target)) = allowed.choose(rng) else { return Some(string) };
            string.extend((symbol != EPSILON).then_some(symbol));
            (state, wander) = (target, wander.saturating_sub(1));
        }
    }

    /// An accepted string. With labels, half are changed or wholly random, to show both sides.
    pub fn sample(
        &self,
        rng: &mut Rng,
        signature: &Signature,
        classify: impl Fn(&[Symbol]) -> Option<Class>,
    ) -> Result<Example<Vec<Symbol>>> {
        let accepted = self.accepted_string(rng);
        let symbols = signature.input.alphabet.len();
        if signature.classes != Some(Classes::Binary) {
            let input = accepted.ok_or_else(|| Error::Data("the machine accepts no string".into()))?;
            return Ok(Example { class: named(signature).and(classify(&input)), ..Example::string(input) });
        }
        let mut input = accepted.unwrap_or_default();
        if symbols > 0 && rng.random_bool(0.5) {
            input.truncate(rng.random_range(0..=input.len()));
            for _ in 0..walk_length(&self.table, rng) / 2 {
                input.push(Symbol::new(rng.random_range(0..symbols)));
            }
        }
        Ok(Example { class: Some(classify(&input).unwrap_or(Class::REJECT)), ..Example::string(input) })
    }

    /// The name of the symbol that `arc` reads.
    pub fn arc_text(&self, arc: usize, signature: &Signature) -> String {
        match self.table.symbol(arc) {
            EPSILON => "(nothing)".to_owned(),
            symbol => signature.input.alphabet.name(symbol).to_owned(),
        }
    }

    pub fn describe(&self, signature: &Signature) -> Description {
        let about = |state: StateId| {
            self.verdicts[state.index()].map(|class| verdict_name(Some(class), signature).to_owned())
        };
        text::listing(&self.table, about, |_, arc| self.arc_text(arc, signature))
    }

    pub fn graph(&self, signature: &Signature) -> Graph {
        let node = |verdict: &Option<Class>| Node {
            name: None,
            label: named(signature).zip(*verdict).map(|(classes, class)| classes.name(class).to_owned()),
            stops: verdict.iter().map(|_| Effect::default()).collect(),
        };
        Graph {
            inputs: signature.input.alphabet.clone(),
            starts: vec![(Table::START, Effect::default())],
            nodes: self.verdicts.iter().map(node).collect(),
            arcs: self.table.graph_arcs(),
            ..Graph::default()
        }
    }

    pub fn from_graph(graph: &Graph) -> Result<Self> {
        if graph.flavour != Flavour::Acceptor || is_weighted(graph) {
            return Err(Error::Data("an acceptor has neither outputs nor weights".into()));
        }
        let (table, nodes) = Table::from_graph(graph);
        let classes = classes_of(graph);
        let verdict = |node: &Node| match (&classes, &node.label) {
            (Classes::Named(_), label) => classes.get(label.as_deref()?),
            (Classes::Binary, Some(label)) => classes.get(label).filter(|&class| class == Class::ACCEPT),
            (Classes::Binary, None) => node.stops.first().map(|_| Class::ACCEPT),
        };
        Ok(Self::new(table, nodes.iter().map(|node| verdict(&graph.nodes[(*node)?])).collect()))
    }

    pub fn save(&self, out: &mut Writer) {
        self.table.save(out);
        out.value(&self.verdicts);
    }

    /// Reads what follows `table`.
    pub fn load(table: Table, reader: &mut Reader, signature: &Signature) -> Result<Self> {
        let verdicts: Vec<Option<Class>> = reader.value()?;
        ensure(verdicts.len() == table.state_count(), "a state has no class")?;
        let known =
            |&class: &Class| named(signature).map_or(class == Class::ACCEPT, |c| class.index() < c.count());
        ensure(verdicts.iter().flatten().all(known), "a class is unknown")?;
        ensure(signature.output.is_none(), "an acceptor has outputs")?;
        Ok(Self::new(table, verdicts))
    }
}
