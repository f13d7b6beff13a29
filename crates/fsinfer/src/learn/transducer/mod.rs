//! Learners of deterministic transducers.

mod aligned;
mod equations;
mod islfla;
mod ostia;
mod pushback;
mod rules;
mod sosfia;
#[cfg(test)]
mod tests;
mod tree;

pub use equations::Equations;
pub use islfla::Islfla;
pub use ostia::Ostia;
pub use sosfia::Sosfia;

use crate::Model;
use crate::catalog::Method;
use crate::sample::read::counted;
use crate::solve::Pair;

pub(crate) const METHODS: &[Method] =
    &[Method::of::<Ostia>(), Method::of::<Islfla>(), Method::of::<Sosfia>(), Method::of::<Equations>()];

/// Lists the pairs that `model` does not fit: the first in its notes, and all in its facts.
fn note_exceptions(model: &mut Model, pairs: &[Pair]) {
    const MAX_NOTED: usize = 50;
    let rest = if pairs.len() > MAX_NOTED { "; show --json lists them all" } else { "" };
    model.note(format!("{} set aside{rest}", counted(pairs.len(), "exception")));
    pairs.iter().take(MAX_NOTED).for_each(|pair| model.note(format!("  {pair}")));
    model.fact("exceptions", serde_json::json!(pairs));
}
