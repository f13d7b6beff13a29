//! The parameters during a run of EM: in single precision, and padded to whole vectors.

use std::ops::{Deref, DerefMut};

use crate::machine::weighted::Weights;

/// The numbers in a cache line, and in the widest vector.
pub(super) const LINE: usize = 16;
/// The least weight of any parameter, so that no example is impossible and nothing is subnormal.
const FLOOR: f32 = 1e-10;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// Numbers aligned to cache lines.
#[derive(Clone, Debug, Default)]
pub(super) struct Floats {
    lines: Vec<Line>,
    len: usize,
}

impl Floats {
    pub fn zeros(len: usize) -> Self {
        Self { lines: bytemuck::zeroed_vec(len.div_ceil(LINE)), len }
    }

    /// Becomes `len` zeros, and keeps its memory.
    pub fn reset(&mut self, len: usize) {
        self.lines.resize(len.div_ceil(LINE), Line([0.0; LINE]));
        self.len = len;
        bytemuck::fill_zeroes(&mut self.lines);
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}

/// Where parameters lie in a table of padded rows: each label's matrix, then α, then β.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub states: usize,
    pub labels: usize,
    /// The length of a padded row: 4, 8 or a multiple of 16.
    pub width: usize,
}

impl Layout {
    pub fn new(states: usize, labels: usize) -> Self {
        Self { states, labels, width: states.next_multiple_of(states.next_power_of_two().clamp(4, LINE)) }
    }

    /// Where the matrix of `label` begins.
    #[inline(always)]
    pub fn matrix(self, label: usize) -> usize {
        label * self.states * self.width
    }

    #[inline(always)]
    pub fn initial(self) -> usize {
        self.matrix(self.labels)
    }

    #[inline(always)]
    pub fn stops(self) -> usize {
        self.initial() + self.width
    }

    pub fn len(self) -> usize {
        self.stops() + self.width
    }

    /// A table that holds, for each parameter, `scale` times the `visits` of the state that it leaves.
    pub fn spread(self, visits: &[f64], scale: f64) -> Floats {
        let mut table = Floats::zeros(self.len());
        for (row, visits) in table[..self.initial()].chunks_exact_mut(self.width).zip(visits.iter().cycle()) {
            row[..self.states].fill((scale * visits) as f32);
        }
        table[self.initial()..][..self.states].fill(scale as f32);
        table[self.stops()..]
            .iter_mut()
            .zip(visits)
            .for_each(|(entry, visits)| *entry = (scale * visits) as f32);
        table
    }
}

/// The parameters, and the same with each matrix transposed.
#[derive(Clone, Debug)]
pub(super) struct Tables {
    pub layout: Layout,
    pub forward: Floats,
    pub backward: Floats,
}

/// A smooth form of `count - discount` that stays positive.
#[inline(always)]
pub(super) fn discounted(count: f32, discount: f32) -> f32 {
    count * (count / (count + discount))
}

/// The sum of padded rows.
#[inline(always)]
pub(super) fn sum(rows: &[f32]) -> f32 {
    let mut sums = [0.0; 4];
    for part in rows.as_chunks::<4>().0 {
        for lane in 0..4 {
            sums[lane] += part[lane];
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

impl Tables {
    pub fn new(weights: &Weights) -> Self {
        let layout = Layout::new(weights.states(), weights.matrices().len());
        let mut forward = Floats::zeros(layout.len());
        let rows = weights.arcs.chunks_exact(layout.states).chain([&weights.initial[..], &weights.stops]);
        for (padded, row) in forward.chunks_exact_mut(layout.width).zip(rows) {
            padded.iter_mut().zip(row).for_each(|(padded, &weight)| *padded = weight as f32);
        }
        let mut tables = Self { layout, forward, backward: Floats::zeros(layout.len()) };
        tables.normalise();
        tables
    }

    pub fn weights(&self) -> Weights {
        let Layout { states, width, .. } = self.layout;
        let mut arcs = Vec::with_capacity(self.forward.len() / width * states);
        for row in self.forward.chunks_exact(width) {
            arcs.extend(row[..states].iter().map(|&weight| f64::from(weight)));
        }
        let (stops, initial) = (arcs.split_off(arcs.len() - states), arcs.split_off(arcs.len() - states));
        Weights { initial, arcs, stops }
    }

    /// Replaces counts by the product of their margins: a label, and then independently a state.
    #[inline(always)]
    pub fn factorise(&mut self, discount: f32) {
        let Layout { states, width, .. } = self.layout;
        let arcs = &mut self.forward[..self.layout.initial()];
        let mut onward = vec![0.0; states * width];
        for matrix in arcs.chunks_exact(states * width) {
            onward.iter_mut().zip(matrix).for_each(|(sum, count)| *sum += count);
        }
        for row in onward.chunks_exact_mut(width) {
            row.iter_mut().for_each(|count| *count = discounted(*count, discount).max(1e-15));
            let total = sum(row);
            row.iter_mut().for_each(|count| *count /= total);
        }
        for (row, onward) in arcs.chunks_exact_mut(width).zip(onward.chunks_exact(width).cycle()) {
            let emitted = discounted(sum(row), discount).max(1e-15);
            row.iter_mut().zip(onward).for_each(|(count, share)| *count = emitted * share);
        }
    }

    /// Turns counts into probabilities, and fills the transposed table.
    #[inline(always)]
    pub fn normalise(&mut self) {
        let Layout { states, width, .. } = self.layout;
        let (arcs, ends) = self.forward.split_at_mut(self.layout.initial());
        let (initial, stops) = ends.split_at_mut(width);
        let mut sums = vec![0.0; states * width];
        for matrix in arcs.chunks_exact(states * width) {
            sums.iter_mut().zip(matrix).for_each(|(sum, count)| *sum += count);
        }
        // What each entry of a matrix is multiplied by, and its least value. Padding has zero for both.
        let (mut scales, mut floors) = (vec![0.0; states * width], vec![0.0; states * width]);
        for (state, stop) in stops[..states].iter_mut().enumerate() {
            let total = sum(&sums[state * width..][..width]) + *stop + 1e-30;
            scales[state * width..][..states].fill(total.recip());
            floors[state * width..][..states].fill(FLOOR);
            *stop = (*stop / total).max(FLOOR);
        }
        for matrix in arcs.chunks_exact_mut(states * width) {
            for ((weight, scale), floor) in matrix.iter_mut().zip(&scales).zip(&floors) {
                *weight = (*weight * scale).max(*floor);
            }
        }
        let starts = sum(initial) + 1e-30;
        initial[..states].iter_mut().for_each(|weight| *weight = (*weight / starts).max(FLOOR));
        initial[states..].fill(0.0);
        stops[states..].fill(0.0);
        for (matrix, flipped) in
            arcs.chunks_exact(states * width).zip(self.backward.chunks_exact_mut(states * width))
        {
            for (column, flipped) in flipped.chunks_exact_mut(width).enumerate() {
                for row in 0..states {
                    flipped[row] = matrix[row * width + column];
                }
            }
        }
    }
}
