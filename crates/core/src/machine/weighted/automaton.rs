//! A distribution over strings, with hidden states.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::scaled::{dot, rescale};
use super::weights::{Totals, choose};
use super::{Edit, MAX_DRAW, Weights, endless_draw, graph};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::{Flavour, Graph};
use crate::machine::{Abilities, Answer, Description, Example, MachineKind, Query, Size};
use crate::sample::Class;
use crate::{Machine, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "weighted-automaton", load, import: Some(import) };

/// What keeps every string possible, and where anomalies begin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Smoothing {
    /// The share of each step that is drawn from the background.
    pub share: f64,
    /// The background probability of each symbol, and last of stopping.
    pub background: Vec<f64>,
    /// A string is rejected when one of its steps is at most this likely.
    pub threshold: f64,
}

/// A weighted automaton, read as the probability of each next symbol given those before it.
///
/// Negative predictions are clipped and the rest renormalised, so the scores form a distribution
/// whatever the weights. Without smoothing, a probabilistic automaton keeps its own scores.
#[derive(Clone, Debug)]
pub struct WeightedAutomaton {
    weights: Weights,
    totals: Totals,
    smoothing: Smoothing,
    /// Whether a prediction can be negative, so that all are needed to renormalise any.
    is_clipped: bool,
}

/// The forward vector after a prefix, and what it predicts.
struct Cursor<'a> {
    machine: &'a WeightedAutomaton,
    row: Vec<f64>,
    /// The weight of all that can follow, if that alone turns a weight into a probability.
    total: Option<f64>,
    /// Otherwise, the probability of each event before smoothing.
    chances: Vec<f64>,
}

impl Cursor<'_> {
    /// The probability of a symbol, or of stopping if `event` is one past the alphabet.
    fn chance(&self, event: usize) -> f64 {
        let Smoothing { share, background, .. } = &self.machine.smoothing;
        let own = self.total.map_or_else(
            || self.chances[event],
            |total| {
                let column = self.machine.totals.next[event..].iter().step_by(background.len());
                (column.zip(&self.row).map(|(next, weight)| next * weight).sum::<f64>() / total).min(1.0)
            },
        );
        (1.0 - share) * own + share * background[event]
    }

    /// The probability of each event, before smoothing.
    fn chances(&mut self) -> &[f64] {
        if self.total.is_some() {
            self.machine.totals.predict(&self.row, &mut self.chances);
        }
        &self.chances
    }

    /// Reads `symbol`. Where the weights have no way on, it forgets the prefix.
    fn advance(&mut self, symbol: usize) {
        let WeightedAutomaton { weights, totals, smoothing, .. } = self.machine;
        let is_dead = !self.settle(weights.step(&self.row, symbol));
        if is_dead
            && !self.settle(weights.step(&totals.visits, symbol))
            && !self.settle(totals.visits.clone())
        {
            self.chances.clone_from(&smoothing.background);
        }
    }

    /// Moves to the forward vector `row`, and says whether anything can follow it.
    fn settle(&mut self, mut row: Vec<f64>) -> bool {
        rescale(&mut row, 0);
        let WeightedAutomaton { totals, is_clipped, .. } = self.machine;
        self.total = Some(dot(&row, &totals.ahead)).filter(|total| !is_clipped && total.is_normal());
        self.row = row;
        if self.total.is_some() {
            return true;
        }
        totals.predict(&self.row, &mut self.chances);
        self.chances.iter().any(|&chance| chance > 0.0)
    }
}

impl WeightedAutomaton {
    /// The automaton with a matrix for each symbol, unless the weights have no positive finite sum.
    pub fn new(weights: Weights, smoothing: Smoothing) -> Option<Self> {
        assert_eq!(smoothing.background.len(), weights.matrices().len() + 1);
        let totals = weights.totals()?;
        let is_clipped = weights.is_signed() || totals.next.iter().chain(&totals.ahead).any(|&sum| sum < 0.0);
        Some(Self { weights, totals, smoothing, is_clipped })
    }

    /// Its weights, before smoothing.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    fn start(&self) -> Cursor<'_> {
        let mut cursor = Cursor { machine: self, row: Vec::new(), total: None, chances: Vec::new() };
        cursor.settle(self.weights.initial.clone());
        cursor
    }

    fn stop(&self) -> usize {
        self.smoothing.background.len() - 1
    }

    /// The probability of each symbol of `string` after those before it, and last of its end.
    /// Each costs O(states²), and if the weights are signed, O(states × symbols) more.
    pub fn steps(&self, string: impl Iterator<Item = usize>) -> impl Iterator<Item = f64> {
        let mut cursor = self.start();
        string.chain([self.stop()]).map(move |event| {
            let chance = cursor.chance(event);
            if event != self.stop() {
                cursor.advance(event);
            }
            chance
        })
    }

    /// Why `string` is rejected at step `at`.
    fn rejection(&self, string: &[Symbol], at: usize, signature: &Signature) -> String {
        let mut cursor = self.start();
        string[..at].iter().for_each(|symbol| cursor.advance(symbol.index()));
        let name = |event: usize| match event == self.stop() {
            true => "the end".to_owned(),
            false => format!("\"{}\"", signature.input.alphabet.name(Symbol::new(event))),
        };
        let found = string.get(at).map_or(self.stop(), |symbol| symbol.index());
        let expected = (0..=self.stop()).max_by(|&a, &b| cursor.chance(a).total_cmp(&cursor.chance(b)));
        format!(
            "{} at position {} has probability {:.1e}; the likeliest there is {}",
            name(found),
            at + 1,
            cursor.chance(found),
            name(expected.unwrap_or(found))
        )
    }

    fn edits(&self) -> Vec<Edit> {
        (0..self.stop()).map(|symbol| Edit { input: Some(Symbol::new(symbol)), output: None }).collect()
    }
}

impl Machine for WeightedAutomaton {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.weights.size()
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        self.weights.save(out);
        out.value(&self.smoothing);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let mut steps = self.steps(query.input.iter().map(|symbol| symbol.index()));
        match steps.position(|chance| chance <= self.smoothing.threshold) {
            Some(at) => Answer::Rejected(self.rejection(query.input, at, signature)),
            None => Answer::Class(Class::ACCEPT),
        }
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        self.steps(example.input.iter().map(|symbol| symbol.index())).map(f64::ln).sum::<f64>().min(0.0)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut cursor, mut string) = (self.start(), Vec::new());
        while string.len() < MAX_DRAW {
            let is_smoothed = rng.random::<f64>() < self.smoothing.share;
            let chances = if is_smoothed { &self.smoothing.background } else { cursor.chances() };
            match choose(chances.iter().copied(), rng).filter(|&event| event != self.stop()) {
                Some(symbol) => {
                    string.push(Symbol::new(symbol));
                    cursor.advance(symbol);
                }
                None => return Ok(Example::string(string)),
            }
        }
        Err(endless_draw())
    }

    fn describe(&self, signature: &Signature) -> Description {
        graph::describe(&self.weights, &self.edits(), signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(graph::of(&self.weights, &self.edits(), self.smoothing.share, signature))
    }
}

fn load(input: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    ensure(signature.classes.is_none() && signature.output.is_none(), "it is not a model of strings")?;
    let symbols = signature.input.alphabet.len();
    let (weights, smoothing) = (Weights::load(input, symbols)?, input.value::<Smoothing>()?);
    let chances = smoothing.background.iter().chain([&smoothing.share, &smoothing.threshold]);
    let is_valid = chances.into_iter().all(|chance| (0.0..=1.0).contains(chance));
    ensure(is_valid && smoothing.background.len() == symbols + 1, "its smoothing is invalid")?;
    let machine =
        WeightedAutomaton::new(weights, smoothing).ok_or_else(|| damaged("its weights have no sum"))?;
    Ok(Box::new(machine))
}

fn import(graph: &Graph) -> Result<Box<dyn Machine>> {
    let symbols = graph.inputs.len();
    let label = |edit: Edit| edit.input.map(Symbol::index);
    let weights = graph::weights(graph, Flavour::Acceptor, symbols, label)?;
    let smoothing = Smoothing { background: vec![0.0; symbols + 1], ..Smoothing::default() };
    Ok(Box::new(WeightedAutomaton::new(weights, smoothing).ok_or_else(graph::no_distribution)?))
}
