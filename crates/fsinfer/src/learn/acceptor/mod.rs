//! Learners of state machines from strings and traces.
//!
//! ```
//! use fsinfer::learn::acceptor::Edsm;
//! use fsinfer::symbols::Split;
//! use fsinfer::{Control, Learner, Sample};
//!
//! let rows = [("", true), ("a", false), ("aa", true), ("aaa", false)];
//! let model = Edsm::default().learn(&Sample::from_labelled(&rows, Split::Chars), &Control::default())?;
//! assert_eq!(model.apply("aaaaaa").as_deref(), Some("accept"));
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod alarm;
mod alergia;
mod beam;
mod code;
mod counts;
mod exact;
mod greedy;
mod labelled;
mod mdl;
mod noisy;
mod rounds;
mod steps;
mod suspects;
#[cfg(test)]
mod tests;
mod traces;
mod trees;

pub use alergia::Alergia;
pub use beam::Beam;
pub(crate) use beam::{Effort, Found};
pub use code::Code;
pub use exact::Exact;
pub use greedy::{Edsm, Rpni};
pub use mdl::Mdl;
pub(crate) use rounds::in_rounds;
pub use steps::{Mealy, Moore};
pub(crate) use suspects::{list_suspects, majority_rows, predicted};
pub use trees::{Mca, Pta};

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] = &[
    Method::of::<Mca>(),
    Method::of::<Pta>(),
    Method::of::<Rpni>(),
    Method::of::<Edsm>(),
    Method::of::<Beam>(),
    Method::of::<Exact>(),
    Method::of::<Mdl>(),
    Method::of::<Alergia>(),
    Method::of::<Mealy>(),
    Method::of::<Moore>(),
];
