//! Weighted context-free grammars in Chomsky normal form.

use super::chart::{Chart, Parses, Span};
use super::scaled::{add_product, dot, logarithm, rescale, times_column};
use super::weights::choose;
use super::{MAX_DRAW, MAX_NONTERMINALS, MAX_PARSE_LENGTH, endless_draw, listing, terminal};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::Graph;
use crate::machine::{Abilities, Answer, Description, Example, MachineKind, Query, Size};
use crate::{Machine, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "grammar", load, import: None };

/// The weights of a grammar's rules. With in(a) the vector of a letter, and in(x) the sum of
/// T(in(y), in(z)) over x = yz, a string weighs αᵀ in(x).
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    /// α: the weight of starting from each nonterminal. There is at least one.
    pub start: Vec<f64>,
    /// The weight of `A → a`, by letter and then by `A`.
    pub letters: Vec<f64>,
    /// T: the weight of `A → B C`, by `B`, then `C`, then `A`.
    pub binary: Vec<f64>,
}

impl Rules {
    /// The number of nonterminals.
    pub fn states(&self) -> usize {
        self.start.len()
    }

    /// Every weight.
    pub fn all(&self) -> impl Iterator<Item = f64> + Clone {
        self.start.iter().chain(&self.letters).chain(&self.binary).copied()
    }

    /// Every weight, to change in place.
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.start.iter_mut().chain(&mut self.letters).chain(&mut self.binary)
    }

    /// Whether every weight is a finite number.
    pub fn is_finite(&self) -> bool {
        self.all().all(f64::is_finite)
    }

    /// The weights of the rules of `state`: those to letters, then the binary ones.
    fn of(&self, state: usize) -> impl Iterator<Item = f64> + Clone {
        self.letters.iter().chain(&self.binary).skip(state).step_by(self.states()).copied()
    }

    /// What the rule at `index` of [`of`](Self::of) writes.
    fn body(&self, index: usize) -> Body {
        match index.checked_sub(self.letters.len() / self.states()) {
            Some(pair) => Body::Pair(pair / self.states(), pair % self.states()),
            None => Body::Letter(Symbol::new(index)),
        }
    }
}

#[derive(Clone, Copy)]
enum Body {
    Letter(Symbol),
    Pair(usize, usize),
}

/// A distribution over strings. A string whose weight is negative, or above 1, is impossible.
#[derive(Clone, Debug)]
pub struct Grammar {
    rules: Rules,
    /// The probability of the empty string, which the rules cannot write. They share the rest.
    empty: f64,
    is_signed: bool,
}

/// What remains to be written of a parse.
enum Task {
    /// A span, and the weight of each nonterminal over it.
    Node(usize, usize, Vec<f64>),
    Close,
}

impl Grammar {
    /// The grammar of `rules`, which writes the empty string with probability `empty`.
    pub fn new(rules: Rules, empty: f64) -> Self {
        let is_signed = rules.all().any(|weight| weight < 0.0);
        Self { rules, empty, is_signed }
    }

    /// The weight of starting from each nonterminal, and last of the empty string.
    fn starts(&self) -> impl Iterator<Item = f64> + Clone {
        self.rules.start.iter().map(|weight| weight * (1.0 - self.empty)).chain([self.empty])
    }

    /// The position of the heaviest of `weights`, and that weight.
    fn heaviest(weights: impl Iterator<Item = f64>) -> (usize, f64) {
        weights
            .enumerate()
            .fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
    }

    fn only(&self, state: usize) -> Vec<f64> {
        (0..self.rules.states()).map(|other| f64::from(other == state)).collect()
    }

    /// Where to cut a span whose nonterminals weigh `above`, and their weights over each part.
    ///
    /// With probabilities this follows the best parse. Signed weights give nonterminals no
    /// meaning, so the cut is the one with the most weight over all of them.
    fn cut(&self, chart: &Chart, start: usize, end: usize, above: &[f64]) -> Option<(usize, [Vec<f64>; 2])> {
        let states = self.rules.states();
        let rule: Vec<f64> = times_column(&self.rules.binary, above).collect();
        let weigh = |(left, right): (&Span, &Span)| {
            let (y, z) = (chart.vector(left), chart.vector(right));
            let terms = rule.iter().enumerate().map(|(at, weight)| weight * y[at / states] * z[at % states]);
            let (pair, weight) = if self.is_signed { (0, terms.sum()) } else { Self::heaviest(terms) };
            (pair, logarithm(weight, left.exponent + right.exponent))
        };
        let best = Self::heaviest(chart.splits(start, end).map(|split| weigh(split).1)).0;
        let (left, right) = chart.splits(start, end).nth(best)?;
        if !self.is_signed {
            let pair = weigh((left, right)).0;
            return Some((left.end, [self.only(pair / states), self.only(pair % states)]));
        }
        let mut parts = [times_column(&rule, chart.vector(right)).collect(), vec![0.0; states]];
        add_product(&mut parts[1], 1.0, chart.vector(left), &rule);
        parts.iter_mut().for_each(|part| _ = rescale(part, 0));
        Some((left.end, parts))
    }

    /// The best parse of a string that is not empty, in brackets.
    fn parse(&self, string: &[Symbol], signature: &Signature) -> Option<String> {
        let chart = Chart::new(&self.rules, string, if self.is_signed { Parses::All } else { Parses::Best });
        let whole = chart.vector(chart.span(0, string.len())?);
        let root = match Self::heaviest(whole.iter().zip(&self.rules.start).map(|(a, b)| a * b)).0 {
            _ if dot(whole, &self.rules.start) <= 0.0 => return None,
            _ if self.is_signed => self.rules.start.clone(),
            state => self.only(state),
        };
        let (mut text, mut tasks) = (String::new(), vec![Task::Node(0, string.len(), root)]);
        while let Some(task) = tasks.pop() {
            let Task::Node(start, end, above) = task else {
                text.push(')');
                continue;
            };
            let state = Self::heaviest(above.iter().copied()).0;
            text += &if self.is_signed { " (S".to_owned() } else { format!(" (S{state}") };
            tasks.push(Task::Close);
            if start + 1 == end {
                text += &format!(" {}", terminal(&signature.input, string[start]));
            } else {
                let (middle, [left, right]) = self.cut(&chart, start, end, &above)?;
                tasks.extend([Task::Node(middle, end, right), Task::Node(start, middle, left)]);
            }
        }
        Some(text.trim_start().to_owned())
    }
}

impl Machine for Grammar {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        let rules = self.rules.all().skip(self.rules.states());
        Size { states: self.rules.states(), transitions: rules.filter(|&weight| weight != 0.0).count() }
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn longest(&self) -> usize {
        MAX_PARSE_LENGTH
    }

    fn save(&self, out: &mut Writer) {
        [&self.rules.start, &self.rules.letters, &self.rules.binary]
            .into_iter()
            .for_each(|table| out.block(table));
        out.value(&self.empty);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let parse = match query.input.len() {
            0 => (self.empty > 0.0).then(|| "()".to_owned()),
            _ => self.parse(query.input, signature),
        };
        parse.map_or_else(|| Answer::Rejected("the grammar has no parse of it".into()), Answer::Text)
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        if example.input.is_empty() {
            return self.empty.ln();
        }
        let chart = Chart::new(&self.rules, example.input, Parses::All);
        let whole = chart.span(0, example.input.len());
        match whole.map(|span| logarithm(dot(chart.vector(span), &self.rules.start), span.exponent)) {
            Some(log_weight) if log_weight <= 1e-6 => log_weight.min(0.0) + (1.0 - self.empty).ln(),
            _ => f64::NEG_INFINITY,
        }
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        if self.is_signed {
            return Err(
                self.cannot("be sampled when its weights are signed; learn it with --solver inside-outside")
            );
        }
        let mut pending =
            Vec::from_iter(choose(self.starts(), rng).filter(|&state| state < self.rules.states()));
        let mut string = Vec::new();
        for _ in 0..MAX_DRAW {
            let Some(state) = pending.pop() else { return Ok(Example::string(string)) };
            match self.rules.body(choose(self.rules.of(state), rng).ok_or_else(endless_draw)?) {
                Body::Letter(letter) => string.push(letter),
                Body::Pair(left, right) => pending.extend([right, left]),
            }
        }
        Err(endless_draw())
    }

    fn describe(&self, signature: &Signature) -> Description {
        let mut rules: Vec<_> =
            self.starts().enumerate().map(|(index, weight)| ((None, index), weight)).collect();
        for state in 0..self.rules.states() {
            rules.extend(
                self.rules.of(state).enumerate().map(|(index, weight)| ((Some(state), index), weight)),
            );
        }
        rules.retain(|rule| rule.1 != 0.0);
        let mut description =
            listing("rules", rules, |&(head, index)| match (head, self.rules.body(index)) {
                (None, _) if index == self.rules.states() => "start → ε".to_owned(),
                (None, _) => format!("start → S{index}"),
                (Some(head), Body::Letter(letter)) => {
                    format!("S{head} → {}", terminal(&signature.input, letter))
                }
                (Some(head), Body::Pair(left, right)) => format!("S{head} → S{left} S{right}"),
            });
        if self.is_signed {
            let signed = super::signed_description();
            description.lines.splice(..0, signed.lines);
            description.fields.extend(signed.fields);
        }
        description
    }

    fn graph(&self, _: &Signature) -> Result<Graph> {
        Err(self.cannot("be written as states and arcs; show prints its rules"))
    }
}

fn load(input: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    ensure(signature.output.is_none(), "it is not a model of strings")?;
    let rules = Rules { start: input.block()?, letters: input.block()?, binary: input.block()? };
    let (states, empty) = (rules.states(), input.value::<f64>()?);
    ensure((1..=MAX_NONTERMINALS).contains(&states), "its number of nonterminals is out of range")?;
    let fits =
        rules.letters.len() == signature.input.alphabet.len() * states && rules.binary.len() == states.pow(3);
    ensure(fits, "its tables differ in size")?;
    ensure(rules.is_finite() && (0.0..=1.0).contains(&empty), "a weight is not a number")?;
    Ok(Box::new(Grammar::new(rules, empty)))
}
