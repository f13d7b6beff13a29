//! The two searches for a matrix of low rank that satisfies the constraints.
//!
//! Both keep the matrix as a product of thin factors, and its projection as a sparse matrix.

use fsinfer_numeric::{Matrix, Operator, Svd};
use rayon::prelude::*;

use super::constraints::Constraints;
use super::lbfgs::minimise;
use super::pattern::{Pattern, Product, Thin};
use crate::Control;
use crate::learn::weighted::tally::Tally;

/// The matrix `left rightᵀ`.
#[derive(Clone, Debug)]
pub(crate) struct Factors {
    pub left: Matrix,
    pub right: Matrix,
}

impl Factors {
    fn thin(&self) -> [Thin; 2] {
        [&self.left, &self.right].map(Thin::of)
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
    constraints: &'a Constraints,
    frequencies: &'a [f64],
    /// A fit ends when a step gains less than this share.
    tolerance: f64,
    pub control: &'a Control,
}

/// A sparse matrix less a product of two thin ones, such as P(X) − X.
struct Residual<'a> {
    pattern: &'a Pattern,
    values: &'a [f64],
    factors: &'a [Thin; 2],
}

impl Residual<'_> {
    /// Its product with `other`; or on `side` 1, that of its transpose.
    fn product(&self, side: usize, other: &Matrix) -> Matrix {
        let (rows, b) = (&self.pattern.sides[side], &Thin::of(other));
        let (rt_b, scales) = (&self.factors[1 - side].transposed_times(b), &vec![1.0; other.columns()]);
        let mut result = Matrix::zeros(rows.len(), other.columns());
        rows.multiply(
            &Product { values: self.values, l: &self.factors[side], rt_b, b, scales },
            result.values_mut(),
        );
        result
    }
}

impl Operator for Residual<'_> {
    fn shape(&self) -> (usize, usize) {
        self.pattern.shape()
    }

    fn times(&self, other: &Matrix) -> Matrix {
        self.product(0, other)
    }

    fn transposed_times(&self, other: &Matrix) -> Matrix {
        self.product(1, other)
    }
}

/// ½‖X − P(X)‖² as a function of A and B, where X = A S⁻¹ Bᵀ.
struct Objective<'a> {
    problem: Problem<'a>,
    /// The diagonal of S⁻¹.
    inverse: &'a [f64],
    /// A S⁻¹ and B, and P(X), at the last point.
    factors: [Thin; 2],
    projected: Vec<f64>,
}

impl Objective<'_> {
    /// The value at `point`, which is A and then B. With E = X − P(X), the `gradient` is E B S⁻¹
    /// and then Eᵀ A S⁻¹.
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (pattern, rank) = (&self.problem.constraints.pattern, self.inverse.len());
        let ((rows, columns), ones) = (pattern.shape(), vec![1.0; rank]);
        self.factors[0].assign(rows, point, self.inverse);
        self.factors[1].assign(columns, &point[rows * rank..], &ones);
        let (norm, moved) = self.problem.project(&self.factors, &mut self.projected);
        let grams = self.factors.each_ref().map(|factor| factor.transposed_times(factor));
        let halves: [&mut [f64]; 2] = gradient.split_at_mut(rows * rank).into();
        halves.into_par_iter().zip([self.inverse, &ones]).enumerate().for_each(|(side, (half, scales))| {
            let product = Product {
                values: &self.projected,
                l: &self.factors[side],
                rt_b: &grams[1 - side],
                b: &self.factors[1 - side],
                scales: &Vec::from_iter(scales.iter().map(|scale| -scale)),
            };
            pattern.sides[side].multiply(&product, half);
        });
        // P(X) is zero outside the pattern, so all of X that lies there counts.
        let outside = if pattern.cells.len() < rows * columns { grams[0].dot(&grams[1]) - norm } else { 0.0 };
        0.5 * (outside + moved)
    }
}

impl<'a> Problem<'a> {
    /// The problem for `frequencies` from `tally`. Those of a sample are not worth fitting closely.
    pub fn new(
        constraints: &'a Constraints,
        frequencies: &'a [f64],
        tally: &Tally,
        control: &'a Control,
    ) -> Self {
        Self {
            constraints,
            frequencies,
            tolerance: if tally.listed.is_some() { 1e-10 } else { 1e-6 },
            control,
        }
    }

    /// The matrix of zeros.
    pub fn nothing(&self) -> Factors {
        let (rows, columns) = self.constraints.pattern.shape();
        Factors { left: Matrix::zeros(rows, 0), right: Matrix::zeros(columns, 0) }
    }

    /// The number of entries that need not be zero.
    pub fn entries(&self) -> usize {
        self.constraints.pattern.cells.len()
    }

    /// Sets `projected` to P(X). Returns what [`Constraints::project`] does.
    fn project(&self, x: &[Thin; 2], projected: &mut [f64]) -> (f64, f64) {
        let given = |positions| self.constraints.pattern.entries_of(x, positions);
        self.constraints.project(given, self.frequencies, projected)
    }

    /// The greedy step: `x` and the top singular pair of its residual, unless there is none.
    pub fn grown(&self, x: &Factors) -> Option<Factors> {
        let (factors, mut projected) = (&x.thin(), vec![0.0; self.entries()]);
        self.project(factors, &mut projected);
        let residual = Residual { pattern: &self.constraints.pattern, values: &projected, factors };
        let Svd { u, values, v } = Svd::randomised(&residual, 1, &mut self.control.rng(2));
        let grown = || Factors { left: x.left.beside(&u.scale_columns(&values)), right: x.right.beside(&v) };
        (!values.is_empty()).then(grown)
    }

    /// Lowers ½‖X − P(X)‖² over both factors, in three rounds of L-BFGS. Their length is in
    /// proportion to `effort`; on a sample, long ones fit noise.
    ///
    /// Each round writes X as A S⁻¹ Bᵀ with A = U S and B = V S, which makes the problem well
    /// conditioned in A and B however unequal the singular values S are.
    pub fn refined(&self, mut x: Factors, effort: usize) -> Factors {
        const ITERATIONS: usize = 25;
        let (rows, columns) = self.constraints.pattern.shape();
        for _ in (0..3).take_while(|_| !self.control.should_stop()) {
            let Svd { u, values, v } = Svd::of_product(&x.left, &x.right).truncated(usize::MAX);
            let (rank, inverse) = (values.len(), &Vec::from_iter(values.iter().map(|value| value.recip())));
            let (factors, projected) = (Default::default(), vec![0.0; self.entries()]);
            let mut objective = Objective { problem: *self, inverse, factors, projected };
            let start = [u.scale_columns(&values).values(), v.scale_columns(&values).values()].concat();
            let evaluate = |point: &[f64], gradient: &mut [f64]| objective.evaluate(point, gradient);
            // Inside the pool, each of the many short parallel loops starts without a hand-over.
            let mut a = rayon::scope(|_| {
                minimise(start, effort * ITERATIONS, self.tolerance, evaluate, self.control)
            });
            let right = Matrix::new(columns, rank, a.split_off(rows * rank));
            x = Factors { left: Matrix::new(rows, rank, a).scale_columns(inverse), right };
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
        const TASK: usize = 8192;
        let (pattern, mut x) = (&self.constraints.pattern, self.nothing());
        let (factors, mut projected) = (&x.thin(), vec![0.0; self.entries()]);
        self.project(factors, &mut projected);
        let ((rows, columns), rng) = (pattern.shape(), &mut self.control.rng(2));
        let top = Svd::randomised(&Residual { pattern, values: &projected, factors }, 1, rng);
        let Some(&largest) = top.values.first() else { return x };
        let mut guess = Matrix::random(columns, rank.min(rows).min(columns), rng);
        let mut entries = vec![0.0; self.entries()];
        for (stage, shrinkage) in SHRINKAGES.into_iter().enumerate() {
            let (mut ahead, mut t) = (entries.clone(), 1.0f64);
            for step in (0..ITERATIONS).take_while(|step| stage + step == 0 || !self.control.should_stop()) {
                self.control.progress(
                    "completing",
                    (stage * ITERATIONS + step) as u64,
                    Some(4 * ITERATIONS as u64),
                );
                self.constraints.project(
                    |positions| ahead[positions].to_vec(),
                    self.frequencies,
                    &mut projected,
                );
                let Svd { u, values, v } =
                    Svd::refined(&Residual { pattern, values: &projected, factors }, &guess);
                let shrunk: Vec<f64> =
                    values.iter().map(|value| value - shrinkage * largest).take_while(|&v| v > 0.0).collect();
                x = Factors {
                    left: u.leading(shrunk.len()).scale_columns(&shrunk),
                    right: v.leading(shrunk.len()),
                };
                guess = v;
                let (thin, new) = (x.thin(), &mut projected);
                new.par_chunks_mut(TASK).enumerate().for_each(|(task, new)| {
                    new.copy_from_slice(&pattern.entries_of(&thin, task * TASK..task * TASK + new.len()));
                });
                let moves = new.iter().zip(&entries).zip(&ahead);
                if moves.map(|((new, old), ahead)| (ahead - new) * (new - old)).sum::<f64>() > 0.0 {
                    t = 1.0;
                }
                let next = (1.0 + (1.0 + 4.0 * t * t).sqrt()) / 2.0;
                for ((ahead, old), &new) in ahead.iter_mut().zip(&mut entries).zip(&*new) {
                    (*ahead, *old) = (new + (t - 1.0) / next * (new - *old), new);
                }
                t = next;
            }
        }
        x
    }
}
