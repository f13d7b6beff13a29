//! Dense row-major matrices, with vector instructions chosen at run time.
//!
//! A matrix is a slice. The number of columns of a product is a multiple of [`LANES`].

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

/// The numbers in a cache line, and in the widest vector.
pub const LANES: usize = 16;
/// The most rows in a tile of a product.
const TILE_ROWS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line([f32; LANES]);

/// Numbers aligned to cache lines. Their count is a multiple of [`LANES`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Floats(pub(super) Vec<Line>);

impl Floats {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self(vec![Line([0.0; LANES]); len / LANES])
    }

    /// Becomes `len` zeros.
    pub fn reset(&mut self, len: usize) {
        self.0.clear();
        self.grow(len);
    }

    /// Appends `len` zeros, and returns them.
    pub fn grow(&mut self, len: usize) -> &mut [f32] {
        let old = self.0.len();
        self.0.resize(old + len / LANES, Line([0.0; LANES]));
        bytemuck::cast_slice_mut(&mut self.0[old..])
    }

    /// Becomes `count` copies of `row`.
    pub fn repeat(&mut self, row: &[f32], count: usize) {
        self.0.clear();
        (0..count).for_each(|_| self.push(row));
    }

    /// Appends `row`, which is part of another [`Floats`].
    #[inline]
    pub fn push(&mut self, row: &[f32]) {
        self.0.extend_from_slice(bytemuck::cast_slice(row));
    }

    /// Appends a copy of its own `len` numbers from `start`.
    #[inline]
    pub(super) fn push_again(&mut self, start: usize, len: usize) {
        self.0.extend_from_within(start / LANES..(start + len) / LANES);
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Floats {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Row `index` of a matrix with that many `columns`.
#[inline]
pub fn row(matrix: &[f32], columns: usize, index: usize) -> &[f32] {
    &matrix[index * columns..][..columns]
}

/// As [`row`], to change.
#[inline]
pub fn row_mut(matrix: &mut [f32], columns: usize, index: usize) -> &mut [f32] {
    &mut matrix[index * columns..][..columns]
}

/// Adds `left · right` to `out`, which has as many `columns` as `right`.
pub fn add_product(out: &mut [f32], left: &[f32], right: &[f32], columns: usize) {
    dispatch!(Level::new(), simd => Product::<false>::new(out, left, right, columns).add(simd));
}

/// Adds `leftᵀ · right` to `out`, which has as many `columns` as `right`.
pub fn add_transposed_product(out: &mut [f32], left: &[f32], right: &[f32], columns: usize) {
    dispatch!(Level::new(), simd => Product::<true>::new(out, left, right, columns).add(simd));
}

/// The vector that starts at `at`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

/// Replaces each vector of `values` by `change` of it and its place.
#[inline(always)]
pub fn update<S: Simd>(simd: S, values: &mut [f32], mut change: impl FnMut(f32x16<S>, usize) -> f32x16<S>) {
    for line in 0..values.len() / LANES {
        let at = line * LANES;
        change(load(simd, values, at), at).store_slice(&mut values[at..at + LANES]);
    }
}

/// Adds `scale` times the start of `from` to `to`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, to: &mut [f32], from: &[f32], scale: f32) {
    let from = &from[..to.len()];
    update(
        simd,
        to,
        #[inline(always)]
        |value, at| load(simd, from, at).mul_add(scale, value),
    );
}

/// As [`add_scaled`], outside a kernel.
pub fn add(to: &mut [f32], from: &[f32], scale: f32) {
    dispatch!(Level::new(), simd => add_scaled(simd, to, from, scale));
}

/// Replaces negative values by zero.
pub fn rectify(values: &mut [f32]) {
    dispatch!(Level::new(), simd => update(simd, values, #[inline(always)] |value, _| value.max(0.0)));
}

/// The dot product.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (b, mut sum) = (&b[..a.len()], f32x16::splat(simd, 0.0));
    for line in 0..a.len() / LANES {
        sum = load(simd, a, line * LANES).mul_add(load(simd, b, line * LANES), sum);
    }
    sum.reduce_sum()
}

/// A product computed in tiles that fill the vector registers. Each sum runs in one fixed order,
/// so a row's result does not depend on the rows around it.
struct Product<'a, const TRANSPOSED: bool> {
    out: &'a mut [f32],
    left: &'a [f32],
    right: &'a [f32],
    rows: usize,
    inner: usize,
    columns: usize,
}

impl<'a, const TRANSPOSED: bool> Product<'a, TRANSPOSED> {
    #[inline(always)]
    fn new(out: &'a mut [f32], left: &'a [f32], right: &'a [f32], columns: usize) -> Self {
        let (rows, inner) = (out.len() / columns, right.len() / columns);
        assert!(left.len() == rows * inner && columns.is_multiple_of(LANES), "the shapes agree");
        Self { out, left, right, rows, inner, columns }
    }

    #[inline(always)]
    fn add<S: Simd>(mut self, simd: S) {
        let has_32_registers = S::f32s::LEN == 16 || cfg!(target_arch = "aarch64");
        let mut column = 0;
        while column < self.columns {
            column += match (self.columns - column) / S::f32s::LEN {
                4.. if has_32_registers => self.panel::<S, 4>(simd, column),
                3 if has_32_registers => self.panel::<S, 3>(simd, column),
                2.. => self.panel::<S, 2>(simd, column),
                _ => self.panel::<S, 1>(simd, column),
            };
        }
    }

    /// Computes `VECTORS` vectors of every row, and returns how many columns that is.
    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize>(&mut self, simd: S, column: usize) -> usize {
        let mut row = 0;
        while row < self.rows {
            row += match self.rows - row {
                1 => self.tile::<S, 1, VECTORS>(simd, row, column),
                2 => self.tile::<S, 2, VECTORS>(simd, row, column),
                3 | 5 => self.tile::<S, 3, VECTORS>(simd, row, column),
                4 | 7 | 8 => self.tile::<S, 4, VECTORS>(simd, row, column),
                _ => self.tile::<S, TILE_ROWS, VECTORS>(simd, row, column),
            };
        }
        VECTORS * S::f32s::LEN
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        top: usize,
        column: usize,
    ) -> usize {
        let (lanes, inner) = (S::f32s::LEN, self.inner);
        let mut left = [&self.left[..0]; ROWS];
        if !TRANSPOSED {
            for i in 0..ROWS {
                left[i] = row(self.left, inner, top + i);
            }
        }
        let zero = S::f32s::splat(simd, 0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        for k in 0..inner {
            let right = &self.right[k * self.columns + column..][..VECTORS * lanes];
            let mut vectors = [zero; VECTORS];
            for j in 0..VECTORS {
                vectors[j] = S::f32s::from_slice(simd, &right[j * lanes..][..lanes]);
            }
            let across = if TRANSPOSED { &self.left[k * self.rows + top..][..ROWS] } else { &[] };
            for i in 0..ROWS {
                let factor = S::f32s::splat(simd, if TRANSPOSED { across[i] } else { left[i][k] });
                for j in 0..VECTORS {
                    sums[i][j] = factor.mul_add(vectors[j], sums[i][j]);
                }
            }
        }
        for i in 0..ROWS {
            let out = &mut self.out[(top + i) * self.columns + column..][..VECTORS * lanes];
            for j in 0..VECTORS {
                let out = &mut out[j * lanes..][..lanes];
                (S::f32s::from_slice(simd, out) + sums[i][j]).store_slice(out);
            }
        }
        ROWS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_three_loops() {
        let number = |index: usize| (index * 7919 % 23) as f32 - 11.0;
        for (rows, inner, columns) in
            (0..15).flat_map(|rows| (1..8).map(move |n| (rows, n * 5 % 7, n * LANES)))
        {
            let left: Vec<f32> = (0..rows * inner).map(number).collect();
            let right: Vec<f32> = (5..5 + inner * columns).map(number).collect();
            let (mut plain, mut transposed) = (vec![1.0; rows * columns], vec![1.0; rows * columns]);
            add_product(&mut plain, &left, &right, columns);
            add_transposed_product(&mut transposed, &left, &right, columns);
            for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
                let sum = |at: &dyn Fn(usize) -> usize| {
                    (0..inner).map(|k| left[at(k)] * right[k * columns + j]).sum::<f32>()
                };
                assert_eq!(plain[i * columns + j], 1.0 + sum(&|k| i * inner + k));
                assert_eq!(transposed[i * columns + j], 1.0 + sum(&|k| k * rows + i));
            }
        }
    }
}
