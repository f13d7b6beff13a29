//! A small recurrent network that gives each step of a path its probability.
//!
//! A look-ahead layer reads the input backwards, so at each symbol it has seen what is to come.
//! A decoder layer follows the path forwards, given that summary, two input symbols and the step
//! before. A hidden layer then scores the [choices](super::Moves::menu) that the symbol has.
//! Both recurrent layers are LSTMs whose input and forget gates are coupled.
//!
//! The parts are public for the learner, which adds the backward pass.

pub mod matrix;
mod reading;

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use matrix::{Floats, LANES, add, add_product, dot, load, row, row_mut};
pub(super) use reading::{Reader as NetworkReader, Reading};
use serde::{Deserialize, Serialize};

use super::Choice;
use crate::format::wire::{Reader, Writer, ensure};
use crate::{Result, Symbol};

/// The gates of a recurrent unit: what to keep, what to write, and what to show.
pub const GATES: usize = 3;
/// The input symbols that the decoder sees directly: the current one and those after it.
pub const WINDOW: usize = 2;
/// No parameter is larger, so that no sum overflows.
pub const MAX_PARAMETER: f32 = 1e3;

/// The widths of a network's layers, each a multiple of [`LANES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Of a symbol's or an action's vector.
    pub embedding: usize,
    /// Of the sum of the features' vectors; 0 without features.
    pub features: usize,
    /// Of each recurrent layer.
    pub state: usize,
    /// Of the hidden layer.
    pub hidden: usize,
}

impl Shape {
    /// The widest that a layer may be.
    pub const MAX_WIDTH: usize = 1024;

    /// How much of the decoder's input depends only on the position in the input.
    pub fn context(&self) -> usize {
        self.state + WINDOW * self.embedding + self.features
    }
}

/// How many vectors a network's tables hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vocabulary {
    /// For input symbols.
    pub symbols: usize,
    /// For actions.
    pub actions: usize,
    /// For features.
    pub features: usize,
}

/// Where a matrix lies among the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    start: usize,
    /// Its number of rows.
    pub rows: usize,
    /// Its number of columns.
    pub columns: usize,
}

impl Block {
    /// The whole matrix.
    #[inline]
    pub fn all(self) -> Range<usize> {
        self.start..self.start + self.rows * self.columns
    }

    /// One row.
    #[inline]
    pub fn row(self, index: u32) -> Range<usize> {
        let start = self.start + index as usize * self.columns;
        start..start + self.columns
    }
}

/// An affine map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dense {
    /// A row for each input.
    pub weights: Block,
    /// One row.
    pub bias: Block,
}

/// A recurrent layer: its gates are the sum of a map of its input and one of its last output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recurrent {
    /// From the input.
    pub input: Dense,
    /// From the last output.
    pub feedback: Block,
}

/// Where every part of a network lies among its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The vectors of input symbols.
    pub symbols: Block,
    /// The vectors of features.
    pub features: Block,
    /// The vector of each action as the step before, and last that of the start.
    pub previous: Block,
    /// Reads a symbol and the features.
    pub lookahead: Recurrent,
    /// Reads the look-ahead's output, the window, the features and the step before.
    pub decoder: Recurrent,
    /// Reads the decoder's output.
    pub hidden: Dense,
    /// The vector that scores each action against the hidden layer.
    pub actions: Block,
}

impl Layout {
    /// The layout for these sizes.
    pub fn new(shape: Shape, vocabulary: Vocabulary) -> Self {
        let mut end = 0;
        let mut block = |rows: usize, columns: usize| {
            end += rows * columns;
            Block { start: end - rows * columns, rows, columns }
        };
        let gates = GATES * shape.state;
        let mut recurrent = |inputs| Recurrent {
            input: Dense { weights: block(inputs, gates), bias: block(1, gates) },
            feedback: block(shape.state, gates),
        };
        Self {
            lookahead: recurrent(shape.embedding + shape.features),
            decoder: recurrent(shape.context() + shape.embedding),
            hidden: Dense { weights: block(shape.state, shape.hidden), bias: block(1, shape.hidden) },
            symbols: block(vocabulary.symbols, shape.embedding),
            features: block(vocabulary.features, shape.features),
            previous: block(vocabulary.actions + 1, shape.embedding),
            actions: block(vocabulary.actions, shape.hidden),
        }
    }

    /// The number of parameters.
    pub fn parameters(&self) -> usize {
        self.actions.all().end
    }

    /// The row of [`previous`](Self::previous) before the first step.
    pub fn start(&self) -> u32 {
        self.actions.rows as u32
    }
}

/// A network's sizes and parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// Its widths.
    pub shape: Shape,
    /// Where its parts lie.
    pub layout: Layout,
    /// Its parameters.
    pub values: Floats,
}

impl Network {
    /// A network whose parameters are all zero.
    pub fn zeroed(shape: Shape, vocabulary: Vocabulary) -> Self {
        let layout = Layout::new(shape, vocabulary);
        Self { shape, layout, values: Floats::zeros(layout.parameters()) }
    }

    /// Sets `out` to the map `dense` of each row of `inputs`.
    pub fn map(&self, dense: Dense, inputs: &[f32], out: &mut Floats) {
        out.repeat(&self.values[dense.bias.all()], inputs.len() / dense.weights.rows);
        add_product(out, inputs, &self.values[dense.weights.all()], dense.weights.columns);
    }

    /// Adds the vectors of `features` to `sum`.
    pub fn add_features(&self, features: &[Symbol], sum: &mut [f32]) {
        for feature in features {
            add(sum, &self.values[self.layout.features.row(feature.0)], 1.0);
        }
    }

    /// One step of `layer` for several rows. `gates` come in with the input's part and go out
    /// activated, `cells` are updated, and `outputs` are the last outputs and then the new ones.
    pub fn advance(&self, layer: Recurrent, gates: &mut [f32], cells: &mut [f32], outputs: &mut [f32]) {
        let width = self.shape.state;
        if outputs.iter().any(|&output| output != 0.0) {
            add_product(gates, outputs, &self.values[layer.feedback.all()], GATES * width);
        }
        dispatch!(Level::new(), simd => for index in 0..cells.len() / width {
            let gates = row_mut(gates, GATES * width, index);
            activate(simd, gates, row_mut(cells, width, index), row_mut(outputs, width, index));
        });
    }

    /// Appends the log probability of each choice on `menu`, given the hidden layer, and then
    /// padding. Returns where they start.
    pub fn choose(&self, hidden: &[f32], menu: &[Choice], scores: &mut Floats) -> usize {
        let (actions, start) = (&self.values[self.layout.actions.all()], scores.len());
        let scores = scores.grow(menu.len().next_multiple_of(LANES));
        dispatch!(Level::new(), simd => {
            let padding = scores.len() - LANES;
            f32x16::splat(simd, f32::MIN).store_slice(&mut scores[padding..]);
            let mut best = f32::MIN;
            for index in 0..menu.len() {
                scores[index] = dot(simd, hidden, row(actions, hidden.len(), menu[index].action as usize));
                best = if scores[index] > best { scores[index] } else { best };
            }
            let mut sums = f32x16::splat(simd, 0.0);
            for line in 0..scores.len() / LANES {
                sums += exp(load(simd, scores, line * LANES) - best);
            }
            let total = best + sums.reduce_sum().ln();
            matrix::update(simd, scores, #[inline(always)] |score, _| score - total);
        });
        start
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.value(&self.shape);
        out.block(&self.values.0);
    }

    pub(super) fn load(reader: &mut Reader, vocabulary: Vocabulary) -> Result<Self> {
        let (shape, values): (Shape, _) = (reader.value()?, Floats(reader.block()?));
        let fits = |width: &usize| width.is_multiple_of(LANES) && *width <= Shape::MAX_WIDTH;
        let widths = [shape.embedding, shape.state, shape.hidden];
        ensure(
            widths.iter().all(fits) && !widths.contains(&0) && fits(&shape.features),
            "a layer's width is invalid",
        )?;
        let layout = Layout::new(shape, vocabulary);
        ensure(values.len() == layout.parameters(), "a network's size is wrong")?;
        let is_bounded = values.iter().fold(true, |all, value| all & (value.abs() <= MAX_PARAMETER));
        ensure(is_bounded, "a network's weight is out of range")?;
        Ok(Self { shape, layout, values })
    }
}

/// The units of one row: `cell = keep · cell + (1 − keep) · write`, and `output = show · cell`.
#[inline(always)]
fn activate<S: Simd>(simd: S, gates: &mut [f32], cells: &mut [f32], outputs: &mut [f32]) {
    let width = cells.len();
    for line in 0..width / LANES {
        let unit = line * LANES;
        let at = |gate: usize| gate * width + unit..gate * width + unit + LANES;
        let keep = tanh(f32x16::from_slice(simd, &gates[at(0)]) * 0.5) * 0.5 + 0.5;
        let write = tanh(f32x16::from_slice(simd, &gates[at(1)]));
        let show = tanh(f32x16::from_slice(simd, &gates[at(2)]) * 0.5) + 1.0;
        let cell = keep.mul_add(f32x16::from_slice(simd, &cells[at(0)]) - write, write);
        keep.store_slice(&mut gates[at(0)]);
        write.store_slice(&mut gates[at(1)]);
        show.store_slice(&mut gates[at(2)]);
        cell.store_slice(&mut cells[at(0)]);
        (show * cell).store_slice(&mut outputs[at(0)]);
    }
}

/// The 7/6 Padé approximant, which is within 1e-4.
#[inline(always)]
fn tanh<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-4.95).min(4.95);
    let square = x * x;
    let above = (square + 378.0).mul_add(square, 17325.0).mul_add(square, 135135.0);
    let below = square.mul_add(28.0, 3150.0).mul_add(square, 62370.0).mul_add(square, 135135.0);
    x * above / below
}

/// The exponential of numbers up to 0, to about five digits, and never below e⁻³².
#[inline(always)]
pub fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-32.0) * (1.0 / 32.0);
    let mut power = x
        .mul_add(1.0 / 120.0, 1.0 / 24.0)
        .mul_add(x, 1.0 / 6.0)
        .mul_add(x, 0.5)
        .mul_add(x, 1.0)
        .mul_add(x, 1.0);
    for _ in 0..5 {
        power *= power;
    }
    power
}
