//! Learn finite-state machines from examples.
//!
//! Read a [`Sample`], learn a [`Model`] from it, and apply that to text:
//!
//! ```
//! use fsinfer::sample::read::{Document, ReadOptions, read};
//! use fsinfer::{Control, Model, choose};
//!
//! let file = Document::new("words.tsv", "bat\tb a t\ncat\tk a t\ntab\tt a b\n");
//! let sample = read([file], &ReadOptions::default())?.sample;
//! let model = choose::learn(&sample, &Control::default())?;
//!
//! let reopened = Model::from_bytes(&model.to_bytes())?;
//! assert_eq!(reopened.apply("cab").as_deref(), Some("k a b"));
//! # Ok::<(), fsinfer::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read a file | [`sample::read::read_file`] |
//! | Let the data pick the method | [`choose::learn`] |
//! | Name the method | An options struct in [`learn`], which is a [`Learner`], or [`catalog::method`] |
//! | Set a seed or a time limit, cancel, or follow progress | [`Control`] |
//! | Measure a model | [`evaluate::evaluate`] |
//! | Find which outputs the pairs fix | [`solve`] |
//! | Read and write other tools' files | [`graph`] |

pub mod align;
pub mod catalog;
pub mod choose;
mod control;
pub mod dictionary;
pub mod evaluate;
pub mod learn;
mod merge;
pub mod solve;

pub use catalog::Learner;
pub use control::{Control, Progress};
use fsinfer_core::lattice;
pub use fsinfer_core::{Error, Machine, Model, Result, Rng, Sample, Signature, StateId, Symbol};
pub use fsinfer_core::{file, graph, machine, model, sample, symbols};
