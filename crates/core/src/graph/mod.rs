//! A machine as plain states and arcs: what pictures show, and what other tools' files hold.
//!
//! [`GraphFile`] reads those files, and [`Export`] writes them.

mod att;
mod builder;
mod dot;
mod epsilon;
mod export;
mod flat;
mod import;
mod json;
mod openfst;
mod regex;
mod style;
mod table;
#[cfg(test)]
mod tests;

pub use export::{Export, Format, inner_ngram};
pub use import::{GraphFile, ImportOptions};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::sample::Classes;
use crate::symbols::{Alphabet, Strings};
use crate::{Signature, StateId, Symbol};

/// How firmly the data fix an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// All solutions agree on it.
    Known,
    /// Solutions differ on it, or that is undecided.
    Open,
    /// No example uses it.
    Unseen,
}

/// What taking an arc, or stopping in a state, writes and weighs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    /// The symbols written.
    pub output: Vec<Symbol>,
    /// A probability or a real weight, never a cost. `None` in an unweighted machine.
    pub weight: Option<f64>,
    /// How much of the training data passed here, if that is known.
    pub count: Option<f64>,
    /// How firmly the data fix the output, if that is known.
    pub status: Option<Status>,
}

/// A transition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arc {
    /// Where it starts.
    pub source: StateId,
    /// Where it ends.
    pub target: StateId,
    /// The symbol read; `None` reads nothing.
    pub input: Option<Symbol>,
    /// What it writes and weighs.
    pub effect: Effect,
}

/// A state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// A name for people, if it has one.
    pub name: Option<String>,
    /// The class of strings that end here, if classes are named, or a Moore machine's output.
    pub label: Option<String>,
    /// The ways to stop here. A rejecting state has none.
    pub stops: Vec<Effect>,
}

/// What a graph's paths mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flavour {
    /// Paths read strings and write nothing.
    #[default]
    Acceptor,
    /// Each arc writes one symbol, and a path may stop anywhere.
    Mealy,
    /// As Mealy, and each arc writes the label of the state that it enters.
    Moore,
    /// Arcs, starts and stops write any strings.
    Transducer,
}

/// States and arcs, with their alphabets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    /// What its paths mean.
    pub flavour: Flavour,
    /// The symbols read.
    pub inputs: Alphabet,
    /// The symbols written.
    pub outputs: Alphabet,
    /// The ways to start.
    pub starts: Vec<(StateId, Effect)>,
    /// The states.
    pub nodes: Vec<Node>,
    /// The transitions.
    pub arcs: Vec<Arc>,
    /// How the graph departs from its model, if it does; exports repeat this to the user.
    pub caveat: Option<String>,
}

impl Effect {
    /// This effect followed by `next`.
    fn then(mut self, next: &Self) -> Self {
        self.output.extend_from_slice(&next.output);
        self.weight = self.weight.into_iter().chain(next.weight).reduce(|a, b| a * b);
        self
    }

    /// Whether it neither writes nor weighs anything.
    fn is_neutral(&self) -> bool {
        self.output.is_empty() && self.weight.is_none_or(|weight| weight == 1.0)
    }
}

impl Graph {
    /// The effects of its starts, arcs and stops.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        let starts = self.starts.iter().map(|(_, effect)| effect);
        let stops = self.nodes.iter().flat_map(|node| &node.stops);
        starts.chain(self.arcs.iter().map(|arc| &arc.effect)).chain(stops)
    }

    fn effects_mut(&mut self) -> impl Iterator<Item = &mut Effect> {
        let starts = self.starts.iter_mut().map(|(_, effect)| effect);
        let stops = self.nodes.iter_mut().flat_map(|node| &mut node.stops);
        starts.chain(self.arcs.iter_mut().map(|arc| &mut arc.effect)).chain(stops)
    }

    /// Whether any effect has a weight.
    pub fn is_weighted(&self) -> bool {
        self.effects().any(|effect| effect.weight.is_some())
    }

    /// Whether it is an acceptor whose states name classes.
    pub fn has_classes(&self) -> bool {
        self.flavour == Flavour::Acceptor && self.nodes.iter().any(|node| node.label.is_some())
    }

    /// The indices of the arcs that leave each state, in order.
    pub fn outgoing(&self) -> Strings<usize> {
        let mut lists = vec![Vec::new(); self.nodes.len()];
        for (index, arc) in self.arcs.iter().enumerate() {
            lists[arc.source.index()].push(index);
        }
        lists.into_iter().collect()
    }

    /// The indices of the first two arcs that read one symbol in one state.
    pub fn rival_arcs(&self) -> Option<[usize; 2]> {
        let mut seen = FxHashMap::default();
        let mut arcs = self.arcs.iter().enumerate();
        arcs.find_map(|(index, arc)| Some([seen.insert((arc.source, arc.input), index)?, index]))
    }

    /// Whether each input has at most one path: one start, no empty or rival arcs, no rival stops.
    pub fn is_deterministic(&self) -> bool {
        self.starts.len() == 1
            && self.nodes.iter().all(|node| node.stops.len() <= 1)
            && self.arcs.iter().all(|arc| arc.input.is_some())
            && self.rival_arcs().is_none()
    }

    /// The name of `state`, or its number if it has none.
    pub fn state_name(&self, state: StateId) -> String {
        self.nodes[state.index()].name.clone().unwrap_or_else(|| state.0.to_string())
    }

    /// The symbol handling of a model imported from it.
    pub fn signature(&self) -> Signature {
        let is_acceptor = self.flavour == Flavour::Acceptor;
        let labels = self.nodes.iter().filter_map(|node| node.label.as_deref());
        Signature {
            input: style::plainest(&self.inputs),
            output: (!is_acceptor).then(|| style::plainest(&self.outputs)),
            features: None,
            classes: (is_acceptor && !self.is_weighted()).then(|| Classes::of(labels)),
        }
    }
}
