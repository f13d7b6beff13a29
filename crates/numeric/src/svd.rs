//! Singular value decompositions: dense, of a product, and randomised.

use rand::Rng;

use crate::Matrix;

/// A matrix known only by its products.
pub trait Operator {
    /// The numbers of rows and columns.
    fn shape(&self) -> (usize, usize);
    /// `A B`.
    fn times(&self, other: &Matrix) -> Matrix;
    /// `Aᵀ B`.
    fn transposed_times(&self, other: &Matrix) -> Matrix;
}

/// `A ≈ U diag(values) Vᵀ`, with the values descending.
#[derive(Clone, Debug)]
pub struct Svd {
    /// The left singular vectors, as columns.
    pub u: Matrix,
    /// The singular values.
    pub values: Vec<f64>,
    /// The right singular vectors, as columns.
    pub v: Matrix,
}

impl Svd {
    /// The thin decomposition. It has no columns if the matrix is empty or not finite.
    pub fn of(matrix: &Matrix) -> Self {
        let usable = !matrix.values().is_empty() && matrix.values().iter().all(|value| value.is_finite());
        match usable.then(|| matrix.view().thin_svd()) {
            Some(Ok(svd)) => Self {
                u: Matrix::copy_of(svd.U()),
                values: svd.S().column_vector().iter().copied().collect(),
                v: Matrix::copy_of(svd.V()),
            },
            _ => Self {
                u: Matrix::zeros(matrix.rows(), 0),
                values: Vec::new(),
                v: Matrix::zeros(matrix.columns(), 0),
            },
        }
    }

    /// The decomposition of `left rightᵀ`, which is never formed.
    pub fn of_product(left: &Matrix, right: &Matrix) -> Self {
        let range = left.orthonormal();
        Self::within(&range, &right.times_transposed(&range.transposed_times(left)))
    }

    /// One step of subspace iteration from `guess`, whose columns approximate right singular vectors.
    pub fn refined(matrix: &dyn Operator, guess: &Matrix) -> Self {
        let range = matrix.times(guess).orthonormal();
        Self::within(&range, &matrix.transposed_times(&range))
    }

    /// The leading `rank` singular triples, by a randomised range finder with power iterations.
    /// Exact, up to rounding, when the matrix has at most that rank.
    pub fn randomised(matrix: &dyn Operator, rank: usize, rng: &mut impl Rng) -> Self {
        const OVERSAMPLING: usize = 10;
        const POWER_ITERATIONS: usize = 3;
        let (rows, columns) = matrix.shape();
        let mut guess = Matrix::random(columns, (rank + OVERSAMPLING).min(rows).min(columns), rng);
        for _ in 0..POWER_ITERATIONS {
            guess = matrix.transposed_times(&matrix.times(&guess).orthonormal()).orthonormal();
        }
        Self::refined(matrix, &guess).truncated(rank)
    }

    /// The decomposition of `range projectedᵀ`, where `range` has orthonormal columns.
    fn within(range: &Matrix, projected: &Matrix) -> Self {
        let Self { u, values, v } = Self::of(projected);
        Self { u: range.times(&v), values, v: u }
    }

    /// The number of singular values above `tolerance` times the largest.
    pub fn rank(&self, tolerance: f64) -> usize {
        self.values.iter().take_while(|&&value| value > tolerance * self.values[0]).count()
    }

    /// At most `rank` leading triples, without those that are mere rounding error.
    #[must_use]
    pub fn truncated(&self, rank: usize) -> Self {
        let rank = rank.min(self.rank(1e-13));
        Self { u: self.u.leading(rank), values: self.values[..rank].to_vec(), v: self.v.leading(rank) }
    }

    /// The reciprocals of the singular values.
    pub fn reciprocals(&self) -> Vec<f64> {
        self.values.iter().map(|value| value.recip()).collect()
    }

    /// The pseudo-inverse.
    pub fn inverse(&self) -> Matrix {
        let kept = self.truncated(self.rank(1e-10));
        kept.v.clone().scale_columns(&kept.reciprocals()).times_transposed(&kept.u)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::Sparse;

    #[test]
    fn every_route_finds_a_matrix_of_low_rank() {
        let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let (left, right) = (Matrix::random(60, 3, rng), Matrix::random(40, 3, rng));
        let dense = left.times_transposed(&right);
        let entries = (0..2400).map(|at| (at / 40, at % 40, dense.values()[at as usize]));
        let randomised = Svd::randomised(&Sparse::new(60, 40, entries), 5, rng);
        for svd in [Svd::of(&dense).truncated(5), Svd::of_product(&left, &right), randomised] {
            assert_eq!(svd.values.len(), 3);
            let rebuilt = dense.times(&svd.inverse()).times(&svd.u.scale_columns(&svd.values));
            let rebuilt = rebuilt.times_transposed(&svd.v);
            assert!(rebuilt.values().iter().zip(dense.values()).all(|(a, b)| (a - b).abs() < 1e-10));
        }
    }

    #[test]
    fn a_matrix_that_is_zero_or_not_finite_has_no_rank() {
        for value in [0.0, f64::NAN] {
            assert!(Svd::of(&Matrix::new(1, 2, vec![value; 2])).truncated(2).values.is_empty());
        }
    }
}
