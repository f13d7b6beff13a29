//! Learners of weighted machines with hidden states, and of grammars.
//!
//! ```
//! use fsinfer::learn::weighted::Em;
//! use fsinfer::{Control, Learner, Sample, symbols::Split};
//!
//! let sample = Sample::from_strings(&["c", "cab", "cabab", "cababab"], Split::Chars);
//! let model = Em { states: Some(3), ..Em::default() }.learn(&sample, &Control::default())?;
//! assert_eq!(model.apply("cabababab").as_deref(), Some("accept"));
//! assert_eq!(model.apply("cba").as_deref(), Some("reject"));
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod completion;
pub(crate) mod em;
mod grammar;
mod spectral;
pub(crate) mod tally;
#[cfg(test)]
mod tests;

pub use completion::{Completion, Solver};
pub use em::Em;
pub use grammar::{ContextFree, GrammarSolver};
pub use spectral::{Spectral, Statistics};

use crate::catalog::Method;
use crate::{Error, Model};

pub(crate) const METHODS: &[Method] =
    &[Method::of::<Em>(), Method::of::<Spectral>(), Method::of::<Completion>(), Method::of::<ContextFree>()];

/// The numbers of states that are tried, in turn, when none is given.
const LADDER: [usize; 14] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// Tries growing `sizes` until two in a row fail to lower the loss by `margin`, or `attempt`
/// gives up. Returns the last attempt that did lower it.
fn climb<T>(
    sizes: impl IntoIterator<Item = usize>,
    margin: f64,
    mut attempt: impl FnMut(usize) -> Option<(f64, T)>,
) -> Option<T> {
    let (mut best, mut failures): (Option<(f64, T)>, _) = (None, 0);
    for (loss, result) in sizes.into_iter().map_while(&mut attempt) {
        if best.as_ref().is_none_or(|best| loss < best.0 - margin) {
            (best, failures) = (Some((loss, result)), 0);
        } else if failures == 1 {
            break;
        } else {
            failures += 1;
        }
    }
    best.map(|best| best.1)
}

fn no_distribution() -> Error {
    Error::Data("the Hankel matrix of these examples gives no distribution; give more short examples, or use --method em".into())
}

/// Records a series for reports, thinned to a few hundred points.
fn record_series(model: &mut Model, name: &str, series: &[f64]) {
    let points = series.iter().step_by(series.len().div_ceil(500).max(1)).filter(|point| point.is_finite());
    model.record.history.insert(name.to_owned(), points.copied().collect());
}
