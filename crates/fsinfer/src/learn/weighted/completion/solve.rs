//! The two searches for a matrix of low rank that satisfies the constraints.
//!
//! Both keep the matrix as a product of thin factors, and its projection as a sparse matrix.

use fsinfer_numeric::{Matrix, Operator, Sparse, Svd, add_scaled, dot, minimise};

use super::constraints::Constraints;
use crate::Control;

/// The matrix `left rightᵀ`.
#[derive(Clone, Debug)]
pub(crate) struct Factors {
    pub left: Matrix,
    pub right: Matrix,
}

impl Factors {
    fn squared_norm(&self) -> f64 {
        dot(
            self.left.transposed_times(&self.left).values(),
            self.right.transposed_times(&self.right).values(),
        )
    }

    /// The nearest matrix of at most this rank.
    pub fn truncated(&self, rank: usize) -> Self {
        let Svd { u, values, v } = Svd::of_product(&self.left, &self.right).truncated(rank);
        Self { left: u.scale_columns(&values), right: v }
    }
}

/// Constraints, with the frequencies that they observe.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub constraints: &'a Constraints,
    pub frequencies: &'a [f64],
    pub control: &'a Control,
}

/// P(X) − X.
struct Residual<'a> {
    projected: &'a Sparse,
    factors: &'a Factors,
}

impl Operator for Residual<'_> {
    fn shape(&self) -> (usize, usize) {
        self.projected.shape()
    }

    fn times(&self, other: &Matrix) -> Matrix {
        minus(
            self.projected.times(other),
            &self.factors.left.times(&self.factors.right.transposed_times(other)),
        )
    }

    fn transposed_times(&self, other: &Matrix) -> Matrix {
        minus(
            self.projected.transposed_times(other),
            &self.factors.right.times(&self.factors.left.transposed_times(other)),
        )
    }
}

fn minus(mut a: Matrix, b: &Matrix) -> Matrix {
    add_scaled(a.values_mut(), -1.0, b.values());
    a
}

impl Problem<'_> {
    /// The matrix of zeros.
    pub fn nothing(&self) -> Factors {
        let (rows, columns) = self.constraints.pattern.shape();
        Factors { left: Matrix::zeros(rows, 0), right: Matrix::zeros(columns, 0) }
    }

    /// Sets `projected` to P(X), and returns ½‖X − P(X)‖².
    fn project(&self, x: &Factors, projected: &mut Sparse) -> f64 {
        projected.assign_product(&x.left, &x.right);
        let mut outside = 0.0;
        if projected.values.len() < x.left.rows() * x.right.rows() {
            outside = x.squared_norm() - dot(&projected.values, &projected.values);
        }
        0.5 * (outside + self.constraints.project(&mut projected.values, self.frequencies))
    }

    /// The greedy step: `x` and the top singular pair of its residual, unless there is none.
    pub fn grown(&self, x: &Factors) -> Option<Factors> {
        let mut projected = self.constraints.pattern.clone();
        self.project(x, &mut projected);
        let top =
            Svd::randomised(&Residual { projected: &projected, factors: x }, 1, &mut self.control.rng(2));
        let grown = || Factors {
            left: x.left.beside(&top.u.clone().scale_columns(&top.values)),
            right: x.right.beside(&top.v),
        };
        (!top.values.is_empty()).then(grown)
    }

    /// Lowers ½‖X − P(X)‖² over both factors, in three rounds of L-BFGS. Their length is in
    /// proportion to `effort`; on a sample, long ones fit noise.
    ///
    /// Each round writes X as A S⁻¹ Bᵀ with A = U S and B = V S, which makes the problem well
    /// conditioned in A and B however unequal the singular values S are.
    pub fn refined(&self, mut x: Factors, effort: usize) -> Factors {
        const ITERATIONS: usize = 25;
        let mut projected = self.constraints.pattern.clone();
        for _ in (0..3).take_while(|_| !self.control.should_stop()) {
            let svd = Svd::of_product(&x.left, &x.right).truncated(usize::MAX);
            let (rows, columns, rank, inverse) =
                (x.left.rows(), x.right.rows(), svd.values.len(), svd.reciprocals());
            let factors = |point: &[f64]| Factors {
                left: Matrix::new(rows, rank, point[..rows * rank].to_vec()).scale_columns(&inverse),
                right: Matrix::new(columns, rank, point[rows * rank..].to_vec()),
            };
            let objective = |point: &[f64]| {
                let x = factors(point);
                let value = self.project(&x, &mut projected);
                let residual = Residual { projected: &projected, factors: &x };
                let (left, right) =
                    (residual.times(&x.right).scale_columns(&inverse), residual.transposed_times(&x.left));
                (value, left.values().iter().chain(right.values()).map(|slope| -slope).collect())
            };
            let mut point =
                [svd.u, svd.v].map(|side| side.scale_columns(&svd.values).values().to_vec()).concat();
            minimise(&mut point, effort * ITERATIONS, objective, || self.control.should_stop());
            x = factors(&point);
        }
        x
    }

    /// Minimises ½‖X − P(X)‖² + λ‖X‖* by FISTA with restarts, for a falling λ.
    ///
    /// Each step shrinks only the leading `rank` singular values, which one step of subspace
    /// iteration follows from the last.
    pub fn fista(&self, rank: usize) -> Factors {
        const SHRINKAGES: [f64; 4] = [0.1, 0.01, 0.001, 0.0001];
        const ITERATIONS: usize = 100;
        let (mut x, mut scratch) = (self.nothing(), self.constraints.pattern.clone());
        self.project(&x, &mut scratch);
        let (rows, columns) = scratch.shape();
        let rng = &mut self.control.rng(2);
        let Some(&largest) = Svd::randomised(&scratch, 1, rng).values.first() else { return x };
        let mut guess = Matrix::random(columns, rank.min(rows).min(columns), rng);
        let mut entries = self.constraints.pattern.values.clone();
        for (stage, shrinkage) in SHRINKAGES.into_iter().enumerate() {
            let (mut ahead, mut t) = (entries.clone(), 1.0f64);
            for step in (0..ITERATIONS).take_while(|step| stage + step == 0 || !self.control.should_stop()) {
                self.control.progress(
                    "completing",
                    (stage * ITERATIONS + step) as u64,
                    Some(4 * ITERATIONS as u64),
                );
                scratch.values.copy_from_slice(&ahead);
                self.constraints.project(&mut scratch.values, self.frequencies);
                let Svd { u, values, v } = Svd::refined(&scratch, &guess);
                let shrunk: Vec<f64> =
                    values.iter().map(|value| value - shrinkage * largest).take_while(|&v| v > 0.0).collect();
                x = Factors {
                    left: u.leading(shrunk.len()).scale_columns(&shrunk),
                    right: v.leading(shrunk.len()),
                };
                guess = v;
                scratch.assign_product(&x.left, &x.right);
                let moves = scratch.values.iter().zip(&entries).zip(&ahead);
                if moves.map(|((new, old), ahead)| (ahead - new) * (new - old)).sum::<f64>() > 0.0 {
                    t = 1.0;
                }
                let next = (1.0 + (1.0 + 4.0 * t * t).sqrt()) / 2.0;
                for ((ahead, old), &new) in ahead.iter_mut().zip(&mut entries).zip(&scratch.values) {
                    (*ahead, *old) = (new + (t - 1.0) / next * (new - *old), new);
                }
                t = next;
            }
        }
        x
    }
}
