//! Weighted machines with hidden states, grammars, and mixtures.
//!
//! Weights from spectral methods may be negative. Each machine clips them where it turns a weight
//! into a probability, so that none reaches a caller.

mod automaton;
mod chart;
mod decode;
mod edits;
mod grammar;
mod graph;
mod linear;
mod mixture;
#[doc(hidden)]
pub mod scaled;
#[cfg(test)]
mod tests;
mod transducer;
mod weights;

pub use automaton::WeightedAutomaton;
pub use grammar::Grammar;
pub use linear::LinearGrammar;
pub use mixture::Mixture;
pub use transducer::WeightedTransducer;
pub use weights::Weights;
// What learners build machines from.
#[doc(hidden)]
pub use {automaton::Smoothing, edits::Edit, edits::EditWeights, grammar::Rules, weights::Totals};

use super::{Description, MachineKind};
use crate::symbols::Spelling;
use crate::{Error, Symbol};

/// The most hidden states of an automaton, a transducer or a linear grammar.
pub const MAX_STATES: usize = 512;
/// The most nonterminals of a grammar.
pub const MAX_NONTERMINALS: usize = 32;
/// The longest string that a grammar parses.
pub const MAX_PARSE_LENGTH: usize = 5_000;
/// The most steps of one random draw.
const MAX_DRAW: usize = 100_000;

pub(super) const KINDS: &[MachineKind] =
    &[automaton::KIND, transducer::KIND, linear::KIND, grammar::KIND, mixture::KIND];

fn endless_draw() -> Error {
    Error::Limit(format!("a draw from this model passed {MAX_DRAW} steps without ending; try another --seed"))
}

/// A symbol as it appears in a rule or a parse: quoted, unless it cannot be taken for syntax.
fn terminal(spelling: &Spelling, symbol: Symbol) -> String {
    let name = spelling.alphabet.name(symbol);
    let like_state = name.strip_prefix('S').is_some_and(|rest| rest.parse::<u32>().is_ok());
    let is_plain = name.chars().all(char::is_alphanumeric) && !like_state && name != "ε";
    if is_plain { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

/// Describes weighted rules or arcs as lines, and as the JSON field `field`. Of a long list, only
/// the heaviest are given, in their order.
fn listing<T>(field: &str, mut items: Vec<(T, f64)>, text: impl Fn(&T) -> String) -> Description {
    const MOST: usize = 200;
    let all = items.len();
    if all > MOST {
        let mut sizes: Vec<f64> = items.iter().map(|item| -item.1.abs()).collect();
        let least = -*sizes.select_nth_unstable_by(MOST - 1, f64::total_cmp).1;
        items.retain(|item| item.1.abs() >= least);
        items.truncate(MOST);
    }
    let mut description = Description::default();
    let mut listed = Vec::new();
    for (item, weight) in &items {
        let rule = text(item);
        let shown = if weight.abs() < 1e-3 { format!("{weight:.1e}") } else { format!("{weight:.4}") };
        description.lines.push(format!("{shown:>8}  {rule}"));
        listed.push(serde_json::json!({"rule": rule, "weight": weight}));
    }
    if all > MOST {
        description.lines.push(format!("and {} lighter ones", all - MOST));
    }
    description.fields.insert(field.to_owned(), listed.into());
    description
}

/// What `show` says of a machine with negative weights, in place of the weights.
fn signed_description() -> Description {
    let line =
        "Its weights have both signs, so its states are coordinates and its weights are not probabilities.";
    Description {
        lines: vec![line.to_owned()],
        fields: [("signed".to_owned(), true.into())].into_iter().collect(),
    }
}
