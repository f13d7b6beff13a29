//! The entries of a matrix that need not be zero, and its products with thin matrices.
//!
//! The entries are indexed both by row and by column. Each number of a product is then gathered
//! by one thread, in one order.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fsinfer_numeric::Matrix;
use rayon::prelude::*;

const LANES: usize = 8;
/// About how many rows, and at most how many entries, make one task.
const TASK_ROWS: usize = 1024;
const TASK_ENTRIES: usize = 8192;

/// A row and a column.
pub(crate) type Cell = (u32, u32);

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Vector([f64; LANES]);

impl Vector {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0)
    }
}

/// A matrix of few columns, with each row padded to whole vectors.
#[derive(Default)]
pub(super) struct Thin {
    columns: usize,
    /// The vectors in a row.
    width: usize,
    vectors: Vec<Vector>,
}

impl Thin {
    pub fn of(matrix: &Matrix) -> Self {
        let mut thin = Self::default();
        thin.assign(matrix.rows(), matrix.values(), &vec![1.0; matrix.columns()]);
        thin
    }

    /// Becomes the matrix of `rows` that lie end to end in `values`, each column times its scale.
    pub fn assign(&mut self, rows: usize, values: &[f64], scales: &[f64]) {
        let (columns, width) = (scales.len(), scales.len().div_ceil(LANES).max(1));
        if (columns, width, rows * width) != (self.columns, self.width, self.vectors.len()) {
            *self = Self { columns, width, vectors: vec![Vector::default(); rows * width] };
        }
        self.vectors.par_chunks_mut(TASK_ROWS * width).enumerate().for_each(|(task, vectors)| {
            for (row, padded) in (task * TASK_ROWS..).zip(vectors.chunks_exact_mut(width)) {
                for (column, (value, scale)) in values[row * columns..].iter().zip(scales).enumerate() {
                    padded[column / LANES].0[column % LANES] = value * scale;
                }
            }
        });
    }

    #[inline(always)]
    fn get(&self, row: usize, column: usize) -> f64 {
        self.vectors[row * self.width + column / LANES].0[column % LANES]
    }

    /// `Aᵀ B`.
    pub fn transposed_times(&self, other: &Self) -> Self {
        let rows = self.vectors.len() / self.width;
        let parts = (0..rows.div_ceil(TASK_ROWS)).into_par_iter().map(|task| {
            let rows = task * TASK_ROWS..rows.min((task + 1) * TASK_ROWS);
            dispatch!(Level::new(), simd => self.outer_products(simd, other, rows))
        });
        let mut vectors = vec![Vector::default(); self.columns * other.width];
        for part in parts.collect::<Vec<_>>() {
            for (sum, term) in vectors.iter_mut().zip(part) {
                sum.0.iter_mut().zip(term.0).for_each(|(sum, term)| *sum += term);
            }
        }
        Self { vectors, ..*other }
    }

    /// The share of `Aᵀ B` that these `rows` of both give.
    #[inline(always)]
    fn outer_products<S: Simd>(&self, simd: S, other: &Self, rows: Range<usize>) -> Vec<Vector> {
        let mut result = vec![Vector::default(); self.width * LANES * other.width];
        for own in 0..self.width {
            for theirs in 0..other.width {
                let mut sums = [f64x8::splat(simd, 0.0); LANES];
                for row in rows.clone() {
                    let weights = &self.vectors[row * self.width + own].0;
                    let vector = other.vectors[row * other.width + theirs].load(simd);
                    for lane in 0..LANES {
                        sums[lane] = vector.mul_add(weights[lane], sums[lane]);
                    }
                }
                for (lane, sum) in sums.iter().enumerate() {
                    sum.store_slice(&mut result[(own * LANES + lane) * other.width + theirs].0);
                }
            }
        }
        result
    }

    /// The sum of the products of corresponding entries.
    pub fn dot(&self, other: &Self) -> f64 {
        self.vectors.iter().zip(&other.vectors).map(|(a, b)| fsinfer_numeric::dot(&a.0, &b.0)).sum()
    }
}

/// The entries of each row of a matrix, or of its transpose.
pub(super) struct Rows {
    /// Row `i` has the entries `starts[i]..starts[i + 1]`.
    starts: Vec<usize>,
    /// Each entry's column, and the position of its value.
    entries: Vec<(u32, u32)>,
}

/// The product `(P − L Rᵀ) B`, where P is sparse, with each column times its scale.
pub(super) struct Product<'a> {
    pub values: &'a [f64],
    pub l: &'a Thin,
    pub rt_b: &'a Thin,
    pub b: &'a Thin,
    pub scales: &'a [f64],
}

impl Rows {
    fn new(rows: usize, cells: impl Iterator<Item = Cell> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        cells.clone().for_each(|(row, _)| starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let (mut entries, mut free) = (vec![(0, 0); starts[rows]], starts.clone());
        for ((row, column), position) in cells.zip(0..) {
            entries[free[row as usize]] = (column, position);
            free[row as usize] += 1;
        }
        Self { starts, entries }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Writes the rows of `product`, end to end, to `out`.
    pub fn multiply(&self, product: &Product, out: &mut [f64]) {
        let rows = (TASK_ENTRIES * self.len() / self.entries.len().max(1)).clamp(1, TASK_ROWS);
        out.par_chunks_mut(rows * product.b.columns.max(1)).enumerate().for_each(|(task, out)| {
            dispatch!(Level::new(), simd => self.multiply_from(simd, task * rows, product, out));
        });
    }

    #[inline(always)]
    fn multiply_from<S: Simd>(&self, simd: S, first: usize, product: &Product, out: &mut [f64]) {
        let &Product { values, l, rt_b, b, scales } = product;
        for (row, out) in (first..).zip(out.chunks_exact_mut(b.columns)) {
            let entries = &self.entries[self.starts[row]..self.starts[row + 1]];
            for (part, (out, scales)) in out.chunks_mut(LANES).zip(scales.chunks(LANES)).enumerate() {
                let (mut sparse, mut dense) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
                for &(column, position) in entries {
                    let vector = b.vectors[column as usize * b.width + part].load(simd);
                    sparse += vector * values[position as usize];
                }
                for inner in 0..l.columns {
                    dense += rt_b.vectors[inner * b.width + part].load(simd) * l.get(row, inner);
                }
                let result = sparse - dense;
                for ((out, scale), value) in out.iter_mut().zip(scales).zip(result.as_slice()) {
                    *out = value * scale;
                }
            }
        }
    }
}

/// Where the entries of a matrix lie. Their values are kept elsewhere, in the order of `cells`.
pub(super) struct Pattern {
    pub cells: Vec<Cell>,
    /// The rows of the matrix, and those of its transpose.
    pub sides: [Rows; 2],
}

impl Pattern {
    pub fn new(rows: usize, columns: usize, cells: Vec<Cell>) -> Self {
        let (by_row, by_column) = rayon::join(
            || Rows::new(rows, cells.iter().copied()),
            || Rows::new(columns, cells.iter().map(|&(row, column)| (column, row))),
        );
        Self { cells, sides: [by_row, by_column] }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.sides[0].len(), self.sides[1].len())
    }

    /// The entries of `left rightᵀ` at these `positions`.
    pub fn entries_of(&self, [left, right]: &[Thin; 2], positions: Range<usize>) -> Vec<f64> {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, left: &Thin, right: &Thin, cells: &[Cell], out: &mut [f64]) {
            let (width, left, right) = (left.width, &left.vectors[..], &right.vectors[..]);
            for part in 0..width {
                for (out, &(row, column)) in out.iter_mut().zip(cells) {
                    let own = left[row as usize * width + part].load(simd);
                    *out += (own * right[column as usize * width + part].load(simd)).reduce_sum();
                }
            }
        }
        let mut out = vec![0.0; positions.len()];
        dispatch!(Level::new(), simd => fill(simd, left, right, &self.cells[positions], &mut out));
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Control;

    #[test]
    fn products_match_those_of_the_dense_matrix() {
        let rng = &mut Control::default().rng(1);
        let (rows, columns) = (TASK_ROWS + 5, 7);
        let cells: Vec<Cell> = (0..900).map(|at| (at * 37 % rows as u32, at % 7)).collect();
        let pattern = Pattern::new(rows, columns, cells.clone());
        for (rank, width) in [(0, 1), (3, 11), (17, 8)] {
            let [l, r] = [rows, columns].map(|rows| Matrix::random(rows, rank, rng));
            let (thin, low_rank) = ([&l, &r].map(Thin::of), l.times_transposed(&r));
            let values = Matrix::random(1, cells.len(), rng);
            let mut dense = low_rank.clone().scale_columns(&[-1.0; 7]);
            for (at, entry) in pattern.entries_of(&thin, 0..cells.len()).into_iter().enumerate() {
                let (row, column) = (cells[at].0 as usize, cells[at].1 as usize);
                assert!((entry - low_rank[row][column]).abs() < 1e-12);
                dense[row][column] += values[0][at];
            }
            let [tall, short] = [rows, columns].map(|rows| Matrix::random(rows, width, rng));
            for (side, b, slow) in
                [(0, &short, dense.times(&short)), (1, &tall, dense.transposed_times(&tall))]
            {
                let (b, mut fast) = (&Thin::of(b), vec![0.0; slow.values().len()]);
                let (rt_b, scales) = (&thin[1 - side].transposed_times(b), &vec![2.0; width]);
                let product = Product { values: values.values(), l: &thin[side], rt_b, b, scales };
                pattern.sides[side].multiply(&product, &mut fast);
                assert!(fast.iter().zip(slow.values()).all(|(fast, slow)| (fast - 2.0 * slow).abs() < 1e-9));
            }
        }
    }
}
