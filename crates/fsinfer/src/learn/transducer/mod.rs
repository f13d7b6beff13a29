//! Learners of deterministic transducers.

mod aligned;
mod equations;
mod islfla;
mod ostia;
mod pushback;
mod sosfia;
#[cfg(test)]
mod tests;
mod tree;

pub use equations::Equations;
pub use islfla::Islfla;
pub use ostia::Ostia;
pub use sosfia::Sosfia;

use crate::catalog::Method;

pub(crate) const METHODS: &[Method] =
    &[Method::of::<Ostia>(), Method::of::<Islfla>(), Method::of::<Sosfia>(), Method::of::<Equations>()];
