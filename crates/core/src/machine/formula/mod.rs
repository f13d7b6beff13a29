//! Languages given by formulas over substrings, subsequences, tiers and counts.
//!
//! Each [`Test`] of a [`Formula`] is a tiny automaton, and the formula is their product.
//!
//! ```
//! use fsinfer_core::Symbol;
//! use fsinfer_core::machine::formula::{Formula, Literal, Pattern, Rule, Test};
//! use fsinfer_core::sample::Class;
//!
//! // Rejects the strings with an `a` somewhere before a `b`.
//! let (a, b) = (Symbol(0), Symbol(1));
//! let rule = Rule { literals: vec![Literal { test: 0, holds: true }], class: Class::REJECT };
//! let tests = vec![Test::from(Pattern::subsequence(&[a, b]))];
//! let formula = Formula { tests, rules: vec![rule], otherwise: Class::ACCEPT };
//! assert_eq!(formula.classify(&[b, b, a]), Class::ACCEPT);
//! assert_eq!(formula.classify(&[a, a, b]), Class::REJECT);
//! ```

mod machine;
mod pattern;
pub mod phonotactics;
mod product;
mod words;

pub use machine::FormulaMachine;
pub use pattern::{Count, Pattern, Test, Token};
#[doc(hidden)]
pub use product::Product;
use serde::{Deserialize, Serialize};

use super::MachineKind;
use crate::Symbol;
use crate::sample::Class;

pub(super) const KINDS: &[MachineKind] = &[machine::KIND, phonotactics::KIND];

/// A test, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Literal {
    /// An index into [`Formula::tests`].
    pub test: usize,
    /// The result that it asks for.
    pub holds: bool,
}

/// A class for the strings that meet all of some conditions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rule {
    /// The conditions.
    pub literals: Vec<Literal>,
    /// The class.
    pub class: Class,
}

/// A list of rules, of which the first that a string meets gives its class.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Formula {
    /// What the rules ask of a string.
    pub tests: Vec<Test>,
    /// The rules.
    pub rules: Vec<Rule>,
    /// The class of a string that meets none.
    pub otherwise: Class,
}

impl Formula {
    /// The class of `word`.
    pub fn classify(&self, word: &[Symbol]) -> Class {
        let results: Vec<bool> = self.tests.iter().map(|test| test.holds(word)).collect();
        self.decide(|test| results[test])
    }

    /// The class of a string with these results of the tests.
    fn decide(&self, result: impl Fn(usize) -> bool) -> Class {
        let is_met = |rule: &&Rule| rule.literals.iter().all(|literal| result(literal.test) == literal.holds);
        self.rules.iter().find(is_met).map_or(self.otherwise, |rule| rule.class)
    }
}
