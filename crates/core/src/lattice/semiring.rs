//! The ways to add and multiply the weights of paths.

use std::fmt::Debug;

/// Weights that multiply along a path and add across paths.
pub trait Semiring: Copy + Debug + PartialEq {
    /// The weight of no path.
    const ZERO: Self;
    /// The weight of the empty path.
    const ONE: Self;

    /// The weight of either of two paths.
    #[must_use]
    fn plus(self, other: Self) -> Self;

    /// The weight of one path after another.
    #[must_use]
    fn times(self, other: Self) -> Self;
}

/// Real numbers of either sign. The fastest, but long products underflow.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Real(pub f64);

impl Semiring for Real {
    const ZERO: Self = Self(0.0);
    const ONE: Self = Self(1.0);

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }
}

/// The logarithm of the sum of the numbers whose logarithms are `a` and `b`.
#[inline]
pub(crate) fn log_add(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
}

/// Probabilities, held as their natural logarithms.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Log(pub f64);

impl Semiring for Log {
    const ZERO: Self = Self(f64::NEG_INFINITY);
    const ONE: Self = Self(0.0);

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self(log_add(self.0, other.0))
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// Scores that add along a path, of which the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Tropical(pub f64);

impl Semiring for Tropical {
    const ZERO: Self = Self(f64::NEG_INFINITY);
    const ONE: Self = Self(0.0);

    #[inline]
    fn plus(self, other: Self) -> Self {
        if other.0 > self.0 { other } else { self }
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}
