//! Dense matrices, stored by rows.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rand::{Rng, RngExt};

/// The inner product, summed in a fixed order that vectorises.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for at in 0..a.len().min(b.len()) {
        for lane in 0..4 {
            sums[lane] += a[at][lane] * b[at][lane];
        }
    }
    let mut total = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for at in 0..a_rest.len().min(b_rest.len()) {
        total += a_rest[at] * b_rest[at];
    }
    total
}

/// `total += factor * term`.
#[inline]
pub fn add_scaled(total: &mut [f64], factor: f64, term: &[f64]) {
    for at in 0..total.len().min(term.len()) {
        total[at] += factor * term[at];
    }
}

/// A dense matrix. `matrix[i]` is row `i`.
///
/// ```
/// use fsinfer_numeric::Matrix;
///
/// let a = Matrix::new(1, 2, vec![3.0, 4.0]);
/// assert_eq!(a.times_transposed(&a).values(), [25.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// The matrix whose rows lie end to end in `values`.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Self {
        assert_eq!(rows * columns, values.len());
        Self { rows, columns, values }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    /// The matrix with `entry(row, column)` at each place.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| entry(row, column)));
        }
        Self::new(rows, columns, values)
    }

    /// Entries drawn uniformly from -1 to 1.
    pub fn random(rows: usize, columns: usize, rng: &mut impl Rng) -> Self {
        Self::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The rows, end to end.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The rows, end to end, to change in place.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The rows at `rows`, in that order.
    pub fn select(&self, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let (count, mut values) = (rows.len(), Vec::with_capacity(rows.len() * self.columns));
        rows.for_each(|row| values.extend_from_slice(&self[row]));
        Self::new(count, self.columns, values)
    }

    /// The first `count` columns.
    pub fn leading(&self, count: usize) -> Self {
        Self::from_fn(self.rows, count, |row, column| self[row][column])
    }

    /// This matrix with the columns of `other` on its right.
    pub fn beside(&self, other: &Self) -> Self {
        let rows: Vec<&[f64]> = (0..self.rows).flat_map(|row| [&self[row], &other[row]]).collect();
        Self::new(self.rows, self.columns + other.columns, rows.concat())
    }

    /// This matrix with each column multiplied by its factor.
    #[must_use]
    pub fn scale_columns(mut self, factors: &[f64]) -> Self {
        for row in 0..self.rows {
            self[row].iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
        self
    }

    /// `A B`.
    pub fn times(&self, other: &Self) -> Self {
        product(self.view(), other.view())
    }

    /// `Aᵀ B`.
    pub fn transposed_times(&self, other: &Self) -> Self {
        product(self.view().transpose(), other.view())
    }

    /// `A Bᵀ`.
    pub fn times_transposed(&self, other: &Self) -> Self {
        product(self.view(), other.view().transpose())
    }

    /// Orthonormal columns whose span includes that of this matrix's columns.
    pub fn orthonormal(&self) -> Self {
        Self::copy_of(self.view().qr().compute_thin_Q().as_ref())
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.rows, self.columns)
    }

    pub(crate) fn copy_of(view: MatRef<'_, f64>) -> Self {
        Self::from_fn(view.nrows(), view.ncols(), |row, column| view[(row, column)])
    }
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    let target = MatMut::from_row_major_slice_mut(&mut result.values, result.rows, result.columns);
    matmul(target, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline]
    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }
}
