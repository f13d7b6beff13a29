//! The forward and backward passes of single layers, over a batch of sequences.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rand::RngExt;

use crate::Rng;
use crate::machine::pair::network::matrix::{
    Floats, LANES, add_product, add_scaled, add_transposed_product, load, update,
};
use crate::machine::pair::network::{Dense, GATES, Network, Recurrent};

/// The network, and its matrices transposed in the same places.
pub(super) type Parameters<'a> = (&'a Network, &'a [f32]);

/// Sequences as the rows of a matrix: all first items, then all second items, and so on. Longer
/// sequences come first, so those that go on are the top rows of the step before.
#[derive(Default)]
pub(super) struct Packing {
    /// The first row of each step, and the number of rows.
    starts: Vec<usize>,
    ranks: Vec<usize>,
}

impl Packing {
    pub fn arrange(&mut self, lengths: impl Iterator<Item = usize>) {
        let mut sorted: Vec<(usize, usize)> = lengths.enumerate().collect();
        sorted.sort_by_key(|&(_, length)| std::cmp::Reverse(length));
        self.ranks.resize(sorted.len(), 0);
        sorted.iter().enumerate().for_each(|(rank, &(sequence, _))| self.ranks[sequence] = rank);
        self.starts.clear();
        self.starts.push(0);
        for step in 0..sorted.first().map_or(0, |longest| longest.1) {
            self.starts.push(self.rows() + sorted.partition_point(|&(_, length)| length > step));
        }
    }

    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    #[inline]
    pub fn row(&self, sequence: usize, step: usize) -> usize {
        self.starts[step] + self.ranks[sequence]
    }

    /// The rows of each step, and the first row of the step before.
    fn steps(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, Option<usize>)> {
        let before = |step: usize| step.checked_sub(1).map(|before| self.starts[before]);
        (0..self.starts.len() - 1).map(move |step| (self.starts[step]..self.starts[step + 1], before(step)))
    }
}

/// Dropout, with masks cut from one pool of noise at random places.
pub(super) struct Dropout {
    pool: Floats,
    offsets: Vec<usize>,
}

impl Dropout {
    const POOL: usize = 1 << 13;
    const PIECE: usize = 128;

    pub fn new(share: f32, rng: &mut Rng) -> Self {
        let mut pool = Floats::zeros(Self::POOL + Self::PIECE);
        pool.fill_with(|| if rng.random::<f32>() < share { 0.0 } else { 1.0 / (1.0 - share) });
        Self { pool, offsets: Vec::new() }
    }

    /// Masks `values` afresh.
    pub fn draw(&mut self, values: &mut [f32], rng: &mut Rng) {
        self.offsets.clear();
        self.offsets
            .resize_with(values.len().div_ceil(Self::PIECE), || rng.random::<u32>() as usize % Self::POOL);
        self.repeat(values);
    }

    /// Masks `values` as the last [`draw`](Self::draw) did.
    pub fn repeat(&self, values: &mut [f32]) {
        dispatch!(Level::new(), simd => for (piece, values) in values.chunks_mut(Self::PIECE).enumerate() {
            let mask = &self.pool[self.offsets[piece]..];
            update(simd, values, #[inline(always)] |value, at| value * load(simd, mask, at));
        });
    }
}

/// Given the `slopes` of a map's outputs, adds to its gradient, and replaces `inputs` by their slopes.
pub(super) fn map_backward(
    transposed: &[f32],
    dense: Dense,
    inputs: &mut [f32],
    slopes: &[f32],
    gradient: &mut [f32],
) {
    let columns = dense.weights.columns;
    add_transposed_product(&mut gradient[dense.weights.all()], inputs, slopes, columns);
    let bias = &mut gradient[dense.bias.all()];
    dispatch!(Level::new(), simd => for slopes in slopes.chunks_exact(columns) {
        add_scaled(simd, bias, slopes, 1.0);
    });
    inputs.fill(0.0);
    add_product(inputs, slopes, &transposed[dense.weights.all()], dense.weights.rows);
}

/// What a recurrent layer computes and remembers for one batch.
pub(super) struct Unrolled {
    pub packing: Packing,
    /// The caller fills these. After the backward pass they hold their slopes.
    pub inputs: Floats,
    /// Before the backward pass, the caller replaces these by their slopes.
    pub outputs: Floats,
    dropout: Dropout,
    gates: Floats,
    cells: Floats,
    /// For each row, the output of the step before.
    earlier: Floats,
    /// The slopes of the cells, carried back from step to step.
    carried: Floats,
}

impl Unrolled {
    pub fn new(dropout: Dropout) -> Self {
        let [inputs, outputs, gates, cells, earlier, carried] = Default::default();
        Self { packing: Packing::default(), dropout, inputs, outputs, gates, cells, earlier, carried }
    }

    pub fn forward(&mut self, network: &Network, layer: Recurrent, rng: &mut Rng) {
        let width = network.shape.state;
        self.dropout.draw(&mut self.inputs, rng);
        network.map(layer.input, &self.inputs, &mut self.gates);
        for matrix in [&mut self.cells, &mut self.outputs, &mut self.earlier] {
            matrix.reset(self.packing.rows() * width);
        }
        for (rows, before) in self.packing.steps() {
            let here = rows.start * width..rows.end * width;
            if let Some(before) = before {
                let there = before * width..before * width + here.len();
                self.earlier[here.clone()].copy_from_slice(&self.outputs[there.clone()]);
                self.outputs.copy_within(there.clone(), here.start);
                self.cells.copy_within(there, here.start);
            }
            let gates = &mut self.gates[GATES * here.start..GATES * here.end];
            network.advance(layer, gates, &mut self.cells[here.clone()], &mut self.outputs[here]);
        }
    }

    /// Backpropagation through time.
    pub fn backward(&mut self, (network, transposed): Parameters, layer: Recurrent, gradient: &mut [f32]) {
        let width = network.shape.state;
        self.carried.reset(self.packing.ranks.len() * width);
        for (rows, before) in self.packing.steps().rev() {
            let here = rows.start * width..rows.end * width;
            let gates = &mut self.gates[GATES * here.start..GATES * here.end];
            dispatch!(Level::new(), simd => for (rank, gates) in gates.chunks_exact_mut(GATES * width).enumerate() {
                let at = |first: usize| (first + rank) * width..(first + rank + 1) * width;
                let cells = (before.map(|before| &self.cells[at(before)]), &self.cells[at(rows.start)]);
                gate_slopes(simd, gates, cells, &self.outputs[at(rows.start)], &mut self.carried[at(0)]);
            });
            if let Some(before) = before {
                let slopes = &mut self.outputs[before * width..][..here.len()];
                add_product(slopes, gates, &transposed[layer.feedback.all()], width);
            }
        }
        let later = self.packing.starts.get(1).map_or(0, |&second| second * width);
        let feedback = &mut gradient[layer.feedback.all()];
        add_transposed_product(feedback, &self.earlier[later..], &self.gates[GATES * later..], GATES * width);
        map_backward(transposed, layer.input, &mut self.inputs, &self.gates, gradient);
        self.dropout.repeat(&mut self.inputs);
    }
}

/// Replaces one row's activated `gates` by the slopes of their sums, given the cells before and
/// after the step and the `slopes` of its outputs.
#[inline(always)]
fn gate_slopes<S: Simd>(
    simd: S,
    gates: &mut [f32],
    cells: (Option<&[f32]>, &[f32]),
    slopes: &[f32],
    carried: &mut [f32],
) {
    let (width, one) = (slopes.len(), f32x16::splat(simd, 1.0));
    for line in 0..width / LANES {
        let unit = line * LANES;
        let at = |gate: usize| gate * width + unit..gate * width + unit + LANES;
        let keep = f32x16::from_slice(simd, &gates[at(0)]);
        let write = f32x16::from_slice(simd, &gates[at(1)]);
        let show = f32x16::from_slice(simd, &gates[at(2)]);
        let before = f32x16::from_slice(simd, cells.0.map_or(&[0.0; LANES], |cells| &cells[at(0)]));
        let output_slope = f32x16::from_slice(simd, &slopes[at(0)]);
        let cell_slope = output_slope.mul_add(show, f32x16::from_slice(simd, &carried[at(0)]));
        let written = cell_slope * (one - keep);
        (written * keep * (before - write)).store_slice(&mut gates[at(0)]);
        (written * (one - write * write)).store_slice(&mut gates[at(1)]);
        let show_slope = output_slope * f32x16::from_slice(simd, &cells.1[at(0)]);
        (show_slope * show * (one - show * 0.5)).store_slice(&mut gates[at(2)]);
        // Slopes that fade over a long path would become subnormal, which is slow.
        (cell_slope * keep + 1e-15 - 1e-15).store_slice(&mut carried[at(0)]);
    }
}
