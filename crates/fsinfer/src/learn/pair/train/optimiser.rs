//! Adam for the tables and biases. For the matrices, momentum that is whitened on the input side.
//!
//! Whitening makes every direction of a layer's input learn at the same pace, which takes
//! fewer passes than Adam. It is the idea of the Shampoo and Muon optimisers; here the whitening
//! matrix is refreshed only now and then, so that it costs one product for each update.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use crate::machine::pair::network::matrix::{
    Floats, LANES, add, add_product, add_transposed_product, dot, load, update,
};
use crate::machine::pair::network::{Block, Layout, MAX_PARAMETER, Network};

const MOMENTUM: f32 = 0.9;
/// Longer gradients are scaled down to this.
const LONGEST_GRADIENT: f32 = 1.0;
/// The learning rates of embeddings and of matrices, relative to that of the other tables.
const EMBEDDING_RATE: f32 = 3.0;
const MATRIX_RATE: f32 = 0.2;
/// Weight decay, relative to the learning rate.
const TABLE_DECAY: f32 = 0.02;
const MATRIX_DECAY: f32 = 0.1;
/// The updates between refreshes of a whitener, and the share of its old estimate that it keeps.
const REFRESH: i32 = 16;
const GRAM_MEMORY: f32 = 0.7;
/// What is added to each eigenvalue, relative to their mean.
const DAMPING: f32 = 1e-3;
const NEWTON_STEPS: usize = 4;

/// The blocks that multiply a layer's inputs.
pub(super) fn matrices(layout: &Layout) -> [Block; 5] {
    let Layout { lookahead, decoder, hidden, .. } = layout;
    [lookahead.input.weights, lookahead.feedback, decoder.input.weights, decoder.feedback, hidden.weights]
}

/// All other blocks.
pub(super) fn tables(layout: &Layout) -> [Block; 7] {
    let Layout { symbols, features, previous, lookahead, decoder, hidden, actions } = *layout;
    [symbols, features, previous, lookahead.input.bias, decoder.input.bias, hidden.bias, actions]
}

/// For one matrix: the running mean of `G·Gᵀ` over its updates `G`, and that to the power −½.
#[derive(Default)]
struct Whitener {
    gram: Floats,
    root: Floats,
}

pub(super) struct Optimiser {
    steps: i32,
    momentum: Floats,
    /// Adam's running mean of squares.
    squares: Floats,
    whiteners: [Whitener; 5],
    transposed: Floats,
    scratch: Floats,
}

impl Optimiser {
    pub fn new(network: &Network) -> Self {
        let [momentum, squares, transposed] = [(); 3].map(|()| Floats::zeros(network.values.len()));
        let mut optimiser = Self {
            steps: 0,
            momentum,
            squares,
            transposed,
            whiteners: Default::default(),
            scratch: Floats::default(),
        };
        optimiser.transpose(network);
        optimiser
    }

    /// The network's matrices, each transposed in its own place.
    pub fn transposed(&self) -> &[f32] {
        &self.transposed
    }

    fn transpose(&mut self, network: &Network) {
        for block in matrices(&network.layout) {
            transpose(&network.values[block.all()], block.columns, &mut self.transposed[block.all()]);
        }
    }

    /// Moves `network` against `gradient`, which is a sum over steps of that total `weight`.
    pub fn step(&mut self, network: &mut Network, gradient: &mut [f32], weight: f32, rate: f32) {
        self.steps += 1;
        let mean = weight.recip();
        let norm = dispatch!(Level::new(), simd => {
            update(simd, gradient, #[inline(always)] |slope, _| slope * mean);
            dot(simd, gradient, gradient).sqrt()
        });
        if !norm.is_finite() {
            return;
        }
        let scale = (LONGEST_GRADIENT / norm).min(1.0);
        let embeddings = [network.layout.symbols, network.layout.features, network.layout.previous];
        for block in tables(&network.layout) {
            let rate = rate * if embeddings.contains(&block) { EMBEDDING_RATE } else { 1.0 };
            self.adam(&mut network.values, gradient, block, scale, rate);
        }
        for (index, block) in matrices(&network.layout).into_iter().enumerate() {
            self.whitened(
                index,
                &mut network.values[block.all()],
                &mut gradient[block.all()],
                block,
                scale,
                rate,
            );
        }
        self.transpose(network);
    }

    fn adam(&mut self, values: &mut [f32], gradient: &[f32], block: Block, scale: f32, rate: f32) {
        let (first, second) = (MOMENTUM, 0.99f32);
        let pace = rate * (1.0 - second.powi(self.steps)).sqrt() / (1.0 - first.powi(self.steps));
        let kept = 1.0 - rate * TABLE_DECAY;
        let (momentum, squares) = (&mut self.momentum[block.all()], &mut self.squares[block.all()]);
        let gradient = &gradient[block.all()];
        dispatch!(Level::new(), simd => update(simd, &mut values[block.all()], #[inline(always)] |value, at| {
            // The tiny term keeps the moments of unused rows from becoming subnormal.
            let slope = load(simd, gradient, at) * scale + 1e-15;
            let mean = load(simd, momentum, at) * first + slope * (1.0 - first);
            let square = load(simd, squares, at) * second + slope * slope * (1.0 - second);
            mean.store_slice(&mut momentum[at..at + LANES]);
            square.store_slice(&mut squares[at..at + LANES]);
            (value * kept - mean * pace / (square.sqrt() + 1e-7)).max(-MAX_PARAMETER).min(MAX_PARAMETER)
        }));
    }

    fn whitened(
        &mut self,
        index: usize,
        values: &mut [f32],
        gradient: &mut [f32],
        block: Block,
        scale: f32,
        rate: f32,
    ) {
        let (whitener, change) = (&mut self.whiteners[index], &mut self.scratch);
        let (decay, momentum) = (MOMENTUM, &mut self.momentum[block.all()]);
        // Nesterov's momentum, left in place of the gradient.
        dispatch!(Level::new(), simd => update(simd, gradient, #[inline(always)] |slope, at| {
            let sum = load(simd, momentum, at) * decay + slope * scale + 1e-15;
            sum.store_slice(&mut momentum[at..at + LANES]);
            sum * decay + slope * scale
        }));
        if self.steps < 4 || self.steps % REFRESH == 0 {
            whitener.refresh(gradient, block);
        }
        change.reset(values.len());
        add_product(change, &whitener.root, gradient, block.columns);
        dispatch!(Level::new(), simd => {
            let size = (dot(simd, change, change) / values.len() as f32).sqrt() + 1e-12;
            let (kept, pace) = (1.0 - rate * MATRIX_DECAY, MATRIX_RATE * rate / size);
            update(simd, values, #[inline(always)] |value, at| {
                (value * kept - load(simd, change, at) * pace).max(-MAX_PARAMETER).min(MAX_PARAMETER)
            });
        });
    }
}

impl Whitener {
    fn refresh(&mut self, update: &[f32], block: Block) {
        let side = block.rows;
        let (mut transposed, mut gram) = (Floats::zeros(update.len()), Floats::zeros(side * side));
        transpose(update, block.columns, &mut transposed);
        add_transposed_product(&mut gram, &transposed, &transposed, side);
        normalise(&mut gram, side);
        self.gram.grow(gram.len() - self.gram.len());
        add(&mut gram, &self.gram, GRAM_MEMORY / (1.0 - GRAM_MEMORY));
        normalise(&mut gram, side);
        self.root = inverse_root(&gram, side);
        self.gram = gram;
    }
}

/// Scales a symmetric matrix with no negative eigenvalue so that they add up to 1.
fn normalise(matrix: &mut [f32], side: usize) {
    let trace = matrix.iter().step_by(side + 1).sum::<f32>() + 1e-30;
    matrix.iter_mut().for_each(|entry| *entry /= trace);
}

/// Roughly `matrix` to the power −½, by a quintic Newton-Schulz iteration. Its eigenvalues are at most 1.
fn inverse_root(matrix: &Floats, side: usize) -> Floats {
    let product = |left: &[f32], right: &[f32]| {
        let mut out = Floats::zeros(side * side);
        add_product(&mut out, left, right, side);
        out
    };
    let add_identity = |matrix: &mut [f32], times: f32| {
        matrix.iter_mut().step_by(side + 1).for_each(|entry| *entry += times)
    };
    let (mut rest, mut root) = (matrix.clone(), None::<Floats>);
    add_identity(&mut rest, DAMPING / side as f32);
    for left in (0..NEWTON_STEPS).rev() {
        let mut factor = product(&rest, &rest);
        dispatch!(Level::new(), simd => update(simd, &mut factor, #[inline(always)] |square, at| square * 2.0315 - load(simd, &rest, at) * 4.775));
        add_identity(&mut factor, 3.4445);
        if left > 0 {
            rest = product(&product(&factor, &rest), &factor);
        }
        root = Some(root.map_or_else(|| factor.clone(), |root| product(&factor, &root)));
    }
    root.unwrap_or_default()
}

/// Both sides of `matrix` are multiples of [`LANES`].
fn transpose(matrix: &[f32], columns: usize, out: &mut [f32]) {
    let rows = matrix.len() / columns;
    dispatch!(Level::new(), simd => for top in (0..rows).step_by(LANES) {
        for left in (0..columns).step_by(LANES) {
            let mut tile = [f32x16::splat(simd, 0.0); LANES];
            for (row, vector) in tile.iter_mut().enumerate() {
                *vector = f32x16::from_slice(simd, &matrix[(top + row) * columns + left..][..LANES]);
            }
            // Four perfect shuffles transpose a tile of sixteen rows.
            for _ in 0..4 {
                let before = tile;
                for row in 0..LANES / 2 {
                    (tile[2 * row], tile[2 * row + 1]) = before[row].interleave(before[row + LANES / 2]);
                }
            }
            for (column, vector) in tile.iter().enumerate() {
                vector.store_slice(&mut out[(left + column) * rows + top..][..LANES]);
            }
        }
    });
}
