//! Vectors that carry a power of two beside them, so that long products do not underflow.

use fearless_simd::{Level, dispatch};

/// The exponent of a vector of zeros. Sums of a few of these do not overflow.
pub(super) const NOTHING: i32 = i32::MIN / 8;

/// 2 to the `exponent`, which is at most 1023; zero when that is too small for a normal number.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023).max(0) as u64) << 52)
}

/// Brings the largest entry of `vector`, which stands for itself times 2 to the `exponent`, near
/// 1. Returns the new exponent. A vector that is negligible or not finite becomes zeros.
#[inline(always)]
pub fn rescale(vector: &mut [f64], exponent: i32) -> i32 {
    let largest = vector.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    let shift = (largest >> 52) as i32 - 1023;
    if shift.abs() > 1000 || exponent < NOTHING / 2 {
        vector.fill(0.0);
        return NOTHING;
    }
    let factor = power_of_two(-shift);
    vector.iter_mut().for_each(|value| *value *= factor);
    exponent + shift
}

/// The natural logarithm of `value` times 2 to the `exponent`. A weight that is not positive is
/// clipped to zero.
pub fn logarithm(value: f64, exponent: i32) -> f64 {
    let is_usable = value > 0.0 && value.is_finite();
    if is_usable { value.ln() + f64::from(exponent) * std::f64::consts::LN_2 } else { f64::NEG_INFINITY }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `total += factor * term`.
#[inline(always)]
pub(super) fn add_scaled(total: &mut [f64], factor: f64, term: &[f64]) {
    total.iter_mut().zip(term).for_each(|(total, term)| *total += factor * term);
}

/// `total += factor * row * matrix`, where the matrix has rows as long as `total`.
#[inline]
pub(super) fn add_product(total: &mut [f64], factor: f64, row: &[f64], matrix: &[f64]) {
    #[inline(always)]
    fn add_rows(total: &mut [f64], factor: f64, row: &[f64], matrix: &[f64]) {
        for (at, &weight) in row.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            add_scaled(total, factor * weight, &matrix[at * total.len()..]);
        }
    }
    if total.len() < 12 {
        add_rows(total, factor, row, matrix);
    } else {
        dispatch!(Level::new(), _simd => add_rows(total, factor, row, matrix));
    }
}

/// `matrix * column`.
pub(super) fn times_column<'a>(matrix: &'a [f64], column: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    matrix.chunks_exact(column.len()).map(|line| dot(line, column))
}
