//! Sparse matrices, compressed by rows.

use crate::{Matrix, Operator, add_scaled, dot};

/// A matrix that stores some entries, by rows; the rest are zero.
#[derive(Clone, Debug)]
pub struct Sparse {
    width: usize,
    /// Row `i` holds the entries `starts[i]..starts[i + 1]`.
    starts: Vec<usize>,
    columns: Vec<u32>,
    /// The stored entries, in the order in which they were given.
    pub values: Vec<f64>,
}

/// Calls `$kernel` with a row length that is a constant when it is small, so that loops unroll.
macro_rules! with_length {
    ($length:expr, $kernel:expr) => {
        with_length!($length, $kernel, 1 2 3 4 5 6 7 8)
    };
    ($length:expr, $kernel:expr, $($small:literal)*) => {
        match $length {
            $($small => $kernel($small),)*
            length => $kernel(length),
        }
    };
}

impl Sparse {
    /// The matrix of `(row, column, value)` entries, which come in the order of their rows.
    pub fn new(height: usize, width: usize, entries: impl Iterator<Item = (u32, u32, f64)>) -> Self {
        let mut matrix = Self { width, starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for (row, column, value) in entries {
            assert!(row as usize + 1 >= matrix.starts.len(), "entries come in the order of rows");
            matrix.starts.resize(row as usize + 1, matrix.values.len());
            matrix.columns.push(column);
            matrix.values.push(value);
        }
        matrix.starts.resize(height + 1, matrix.values.len());
        matrix
    }

    /// Sets the stored entries to those of `left rightᵀ`.
    pub fn assign_product(&mut self, left: &Matrix, right: &Matrix) {
        with_length!(left.columns(), |length| self.assign_rows(left.values(), right.values(), length));
    }

    #[inline(always)]
    fn assign_rows(&mut self, left: &[f64], right: &[f64], length: usize) {
        for (row, span) in self.starts.windows(2).enumerate() {
            let left = &left[row * length..][..length];
            for (value, &column) in self.values[span[0]..span[1]].iter_mut().zip(&self.columns[span[0]..]) {
                *value = dot(left, &right[column as usize * length..][..length]);
            }
        }
    }

    /// Calls `visit` with each entry's value and the offsets of its row and column, in matrices
    /// whose rows have this `length`.
    #[inline(always)]
    fn each(&self, length: usize, mut visit: impl FnMut(f64, usize, usize)) {
        for (row, span) in self.starts.windows(2).enumerate() {
            for (&value, &column) in self.values[span[0]..span[1]].iter().zip(&self.columns[span[0]..]) {
                visit(value, row * length, column as usize * length);
            }
        }
    }
}

impl Operator for Sparse {
    fn shape(&self) -> (usize, usize) {
        (self.starts.len() - 1, self.width)
    }

    fn times(&self, other: &Matrix) -> Matrix {
        let mut result = Matrix::zeros(self.shape().0, other.columns());
        let (out, given) = (result.values_mut(), other.values());
        with_length!(other.columns(), |length| self.each(length, |value, row, column| {
            add_scaled(&mut out[row..][..length], value, &given[column..][..length]);
        }));
        result
    }

    fn transposed_times(&self, other: &Matrix) -> Matrix {
        let mut result = Matrix::zeros(self.width, other.columns());
        let (out, given) = (result.values_mut(), other.values());
        with_length!(other.columns(), |length| self.each(length, |value, row, column| {
            add_scaled(&mut out[column..][..length], value, &given[row..][..length]);
        }));
        result
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn products_match_those_of_the_dense_matrix() {
        let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let places = [(0, 2), (0, 0), (3, 1)];
        for length in [1, 3, 8, 11] {
            let (left, right) = (Matrix::random(5, length, rng), Matrix::random(3, length, rng));
            let mut sparse = Sparse::new(5, 3, places.iter().map(|&(row, column)| (row, column, 0.0)));
            sparse.assign_product(&left, &right);
            let full = left.times_transposed(&right);
            let kept = |i: usize, j: usize| f64::from(places.contains(&(i as u32, j as u32)));
            let dense = Matrix::from_fn(5, 3, |i, j| kept(i, j) * full[i][j]);
            for (fast, slow) in [
                (sparse.times(&right), dense.times(&right)),
                (sparse.transposed_times(&left), dense.transposed_times(&left)),
            ] {
                assert!(fast.values().iter().zip(slow.values()).all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}
