//! A formula in words.

use super::{Count, Formula, Literal, Pattern, Test};
use crate::Signature;
use crate::sample::{Class, Classes};
use crate::symbols::Spelling;

pub(super) fn class_name(class: Class, signature: &Signature) -> &str {
    signature.classes.as_ref().unwrap_or(&Classes::Binary).name(class)
}

impl Formula {
    /// A line for each rule, and one for all other strings.
    pub fn in_words(&self, signature: &Signature) -> Vec<String> {
        let condition =
            |literal: &Literal| self.tests[literal.test].in_words(literal.holds, &signature.input);
        let rules = self.rules.iter().map(|rule| {
            let conditions: Vec<String> = rule.literals.iter().map(condition).collect();
            match (class_name(rule.class, signature), &conditions[..]) {
                (class, []) => format!("{class} always"),
                (class, _) => format!("{class} if it {}", conditions.join(", and ")),
            }
        });
        let last = if self.rules.is_empty() { "always" } else { "otherwise" };
        rules.chain([format!("{} {last}", class_name(self.otherwise, signature))]).collect()
    }
}

impl Test {
    /// What a string does when the test's result is `holds`, such as `does not end with "ab"`.
    pub(super) fn in_words(&self, holds: bool, spelling: &Spelling) -> String {
        let Pattern { tokens, at_end, tier } = &self.pattern;
        let blocks = tokens.chunk_by(|_, later| !later.after_gap).map(|block| {
            let runs = block.chunk_by(|a, b| a.symbol.is_some() && b.symbol.is_some()).map(|run| {
                match run[0].symbol {
                    Some(_) => format!(
                        "{:?}",
                        spelling.decode(&Vec::from_iter(run.iter().filter_map(|token| token.symbol)))
                    ),
                    None => "<any>".to_owned(),
                }
            });
            runs.collect::<Vec<_>>().join(" ")
        });
        let text = blocks.collect::<Vec<_>>().join(" … ");
        let (verb, negated) = match (tokens[0].after_gap, at_end) {
            (true, false) => ("contains", "does not contain"),
            (false, false) => ("starts with", "does not start with"),
            (true, true) => ("ends with", "does not end with"),
            (false, true) => ("is", "is not"),
        };
        let claim = match (self.count, holds) {
            (Count::ONCE, _) => format!("{} {text}", if holds { verb } else { negated }),
            (Count::AtLeast(least), true) => format!("contains {text} at least {least} times"),
            (Count::AtLeast(least), false) => format!("contains {text} fewer than {least} times"),
            (Count::Modulo(modulus, remainder), _) => {
                format!(
                    "has a count of {text} that is {}{remainder} modulo {modulus}",
                    if holds { "" } else { "not " }
                )
            }
        };
        match tier {
            Some(tier) => {
                let names: Vec<&str> = tier.iter().map(|&symbol| spelling.alphabet.name(symbol)).collect();
                format!("{claim} on the tier {{{}}}", names.join(", "))
            }
            None => claim,
        }
    }
}
