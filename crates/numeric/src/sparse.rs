//! Sparse matrices, compressed by rows.

use crate::{Matrix, Operator, add_scaled};

/// A matrix that stores some entries, by rows; the rest are zero.
#[derive(Clone, Debug)]
pub struct Sparse {
    width: usize,
    /// Row `i` holds the entries `starts[i]..starts[i + 1]`.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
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

    /// Calls `visit` with each entry's value and the offsets of its row and column, in matrices
    /// whose rows have this `length`.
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
        let (out, given, length) = (result.values_mut(), other.values(), other.columns());
        self.each(length, |value, row, column| {
            add_scaled(&mut out[row..][..length], value, &given[column..])
        });
        result
    }

    fn transposed_times(&self, other: &Matrix) -> Matrix {
        let mut result = Matrix::zeros(self.width, other.columns());
        let (out, given, length) = (result.values_mut(), other.values(), other.columns());
        self.each(length, |value, row, column| {
            add_scaled(&mut out[column..][..length], value, &given[row..])
        });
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
        let entries = [(0, 2, 0.5), (0, 0, -2.0), (3, 1, 3.0)];
        let (sparse, mut dense) = (Sparse::new(5, 3, entries.into_iter()), Matrix::zeros(5, 3));
        entries.iter().for_each(|&(row, column, value)| dense[row as usize][column as usize] = value);
        for length in [1, 11] {
            let (left, right) = (Matrix::random(5, length, rng), Matrix::random(3, length, rng));
            for (fast, slow) in [
                (sparse.times(&right), dense.times(&right)),
                (sparse.transposed_times(&left), dense.transposed_times(&left)),
            ] {
                assert!(fast.values().iter().zip(slow.values()).all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}
