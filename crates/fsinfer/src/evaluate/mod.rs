//! Held-out splits, and measures of a model on examples.
//!
//! ```
//! use fsinfer::learn::acceptor::Edsm;
//! use fsinfer::sample::read::{Document, read_examples};
//! use fsinfer::symbols::Split;
//! use fsinfer::{Control, Learner, Sample, evaluate};
//!
//! let even = [("", true), ("a", false), ("aa", true), ("aaa", false)];
//! let model = Edsm::default().learn(&Sample::from_labelled(&even, Split::Chars), &Control::default())?;
//! let test = Document::new("test.tsv", "aaaa\taccept\naaaaa\taccept\n");
//! let evaluation = evaluate::evaluate(&model, &read_examples(&model, &test, &Default::default())?);
//! assert_eq!((evaluation.accuracy, evaluation.mistakes[0].line), (0.5, 2));
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod anomalies;
mod measure;
mod split;

pub use anomalies::{AnomalyRates, Rate, anomaly_rates};
pub(crate) use measure::edit_distance;
pub use measure::{Evaluation, Mistake, evaluate};
pub(crate) use split::folds;
pub use split::hold_out;
