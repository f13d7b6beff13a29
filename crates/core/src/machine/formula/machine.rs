//! A formula as a model's machine.

use std::sync::OnceLock;

use rand::RngExt;

use super::words::class_name;
use super::{Count, Formula, Test};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::Graph;
use crate::machine::acceptor::Dfa;
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::sample::{Class, Classes};
use crate::{Error, Machine, Model, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "formula", load, import: None };

/// The most transitions of the product, and of the minimal DFA.
const MAX_PRODUCT: usize = 300_000;
const MAX_DFA: usize = 2_000_000;
/// The most tests and conditions in a saved formula.
const MAX_PARTS: usize = 100_000;
/// The longest string that is drawn when there is no DFA to walk.
const MAX_DRAWN: usize = 40;

/// A [`Formula`] that runs as its minimal DFA, or test by test when that would be too large.
#[derive(Debug)]
pub struct FormulaMachine {
    formula: Formula,
    symbols: usize,
    classes: Classes,
    dfa: OnceLock<Option<Dfa>>,
}

fn load(reader: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    let formula: Formula = reader.value()?;
    let classes = signature.classes.as_ref().ok_or_else(|| damaged("a formula has no classes"))?;
    let mut literals = formula.rules.iter().flat_map(|rule| &rule.literals);
    ensure(formula.tests.len() + literals.clone().count() <= MAX_PARTS, "the formula is too long")?;
    ensure(
        formula.tests.iter().all(|test| test.is_valid(signature.input.alphabet.len())),
        "a test is invalid",
    )?;
    ensure(literals.all(|literal| literal.test < formula.tests.len()), "a rule names no test")?;
    let mut named = formula.rules.iter().map(|rule| rule.class).chain([formula.otherwise]);
    ensure(named.all(|class| class.index() < classes.count()), "a rule names no class")?;
    Ok(Box::new(FormulaMachine::new(formula, signature)))
}

impl FormulaMachine {
    /// The machine for `formula`, over the symbols and classes of `signature`.
    pub fn new(formula: Formula, signature: &Signature) -> Self {
        let classes = signature.classes.clone().unwrap_or(Classes::Binary);
        Self { formula, symbols: signature.input.alphabet.len(), classes, dfa: OnceLock::new() }
    }

    /// The formula.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The minimal DFA, unless it is too large to build.
    pub fn dfa(&self) -> Option<&Dfa> {
        let limit = MAX_PRODUCT / self.formula.tests.len().div_ceil(16).max(1);
        self.dfa
            .get_or_init(|| self.formula.product(self.symbols, limit)?.to_dfa(&self.classes, MAX_DFA))
            .as_ref()
    }

    fn whole_dfa(&self) -> Result<&Dfa> {
        self.dfa().ok_or_else(|| {
            Error::Limit(
                "the formula's automaton is too large to build; `show` prints the formula itself".into(),
            )
        })
    }

    /// The class of `word`.
    pub fn classify(&self, word: &[Symbol]) -> Class {
        match self.dfa() {
            Some(dfa) => dfa.classify(word).unwrap_or(Class::REJECT),
            None => self.formula.classify(word),
        }
    }
}

impl Machine for FormulaMachine {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        let own = |test: &Test| {
            let (Count::AtLeast(counts) | Count::Modulo(counts, _)) = test.count;
            test.pattern.tokens.len() * usize::from(counts) + 1
        };
        let states = self.formula.tests.iter().map(own).sum();
        self.dfa().map_or(Size { states, transitions: states * self.symbols }, Dfa::size)
    }

    fn save(&self, out: &mut Writer) {
        out.value(&self.formula);
    }

    fn answer(&self, query: &Query, _signature: &Signature) -> Answer {
        Answer::Class(self.classify(query.input))
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        let class = self.classify(example.input);
        let wanted = if self.classes == Classes::Binary { Some(Class::ACCEPT) } else { example.class };
        if wanted.is_none_or(|wanted| wanted == class) { 0.0 } else { f64::NEG_INFINITY }
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        if let Some(dfa) = self.dfa() {
            return dfa.sample(rng, signature);
        }
        let input: Vec<Symbol> = (0..rng.random_range(0..=MAX_DRAWN))
            .map(|_| Symbol::new(rng.random_range(0..self.symbols)))
            .collect();
        Ok(Example { class: Some(self.classify(&input)), ..Example::string(input) })
    }

    fn describe(&self, signature: &Signature) -> Description {
        let mut lines = self.formula.in_words(signature);
        let fields = [("formula", lines.clone().into()), ("compiled", self.dfa().is_some().into())];
        if self.dfa().is_none() {
            lines.push(
                "its DFA is too large to build, so the size above is that of its tests, which run in turn"
                    .into(),
            );
        }
        Description {
            lines,
            fields: fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        self.whole_dfa()?.graph(signature)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let results = self
            .formula
            .tests
            .iter()
            .map(|test| format!("it {}", test.in_words(test.holds(input), &signature.input)));
        let mut lines: Vec<String> = results.collect();
        let class = class_name(self.formula.classify(input), signature);
        let fields = [("tests".to_owned(), lines.clone().into()), ("answer".to_owned(), class.into())];
        lines.push(class.to_owned());
        Ok(Description { lines, fields: fields.into_iter().collect() })
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        self.whole_dfa()?.difference(signature, other)
    }
}
