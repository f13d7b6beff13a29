//! Forward-backward over a shard, as batched matrix products in single precision.
//!
//! Each node's forward vector carries a power of two. The backward pass is the derivative of the
//! log-likelihood, so an expected count is a parameter times its entry of the gradient.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll into registers in any build")]

use std::ops::{Deref, DerefMut};

use fearless_simd::{Level, dispatch, prelude::*};

use super::corpus::{Arc, Shard};
use crate::machine::weighted::scaled::{logarithm, power_of_two};

const LINE: usize = 16;
/// Arcs whose vectors stay in the first-level cache while their counts are summed.
const BLOCK: usize = 48;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// Numbers aligned to cache lines.
#[derive(Clone, Debug, Default)]
pub(super) struct Floats(Vec<Line>);

impl Floats {
    pub fn zeros(len: usize) -> Self {
        Self(bytemuck::zeroed_vec(len / LINE))
    }

    fn reset(&mut self, len: usize) {
        self.0.resize(len / LINE, Line([0.0; LINE]));
        self.fill(0.0);
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Where parameters lie in a table of padded rows: each label's matrix, then α, then β.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub states: usize,
    pub labels: usize,
    pub width: usize,
}

impl Layout {
    pub fn new(states: usize, labels: usize) -> Self {
        Self { states, labels, width: states.next_multiple_of(LINE) }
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
}

/// The parameters, and the same with each matrix transposed.
#[derive(Clone, Debug)]
pub(super) struct Tables {
    pub layout: Layout,
    pub forward: Floats,
    pub backward: Floats,
}

/// What a pass over examples found.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    pub log_likelihood: f64,
    pub weight: f64,
    /// The probability of the examples, each counted once.
    pub mass: f64,
}

impl std::ops::Add for Evidence {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            log_likelihood: self.log_likelihood + other.log_likelihood,
            weight: self.weight + other.weight,
            mass: self.mass + other.mass,
        }
    }
}

/// The buffers of one thread's passes.
#[derive(Debug, Default)]
pub(super) struct Workspace {
    forward: Floats,
    backward: Floats,
    exponents: Vec<i32>,
    /// What each node's vector was multiplied by, after its arcs were summed.
    scales: Vec<f32>,
    /// What brings each arc's source to the exponent of its target.
    factors: Vec<f32>,
    block: Floats,
    /// The gradient of the passes so far, laid out as the parameters.
    pub gradient: Floats,
}

impl Workspace {
    /// The forward pass alone.
    pub fn evaluate(&mut self, tables: &Tables, shard: &Shard) -> Evidence {
        dispatch!(Level::new(), simd => self.forward(simd, tables, shard));
        let mut evidence = Evidence::default();
        for (ends, &weight) in shard.ends.iter().zip(&shard.weights) {
            let (value, exponent) = self.probability(tables, ends);
            let log_likelihood = weight * logarithm(value, exponent);
            evidence = evidence + Evidence { log_likelihood, weight, mass: value * power_of_two(exponent) };
        }
        evidence
    }

    /// Both passes, adding to the gradient. Each example's weight is first lowered by `censor`
    /// times its probability.
    pub fn learn(&mut self, tables: &Tables, shard: &Shard, censor: f64) -> Evidence {
        let (evidence, layout) = (self.evaluate(tables, shard), tables.layout);
        self.backward.reset(shard.nodes * layout.width);
        for (ends, weight) in shard.ends.iter().zip(&shard.weights) {
            let (value, top) = self.probability(tables, ends);
            let weight = weight - censor * value * power_of_two(top);
            for &node in ends {
                let seed = (weight / value * power_of_two(self.exponents[node as usize] - top)) as f32;
                let at = node as usize * layout.width;
                add_scaled(&mut self.backward[at..], seed, &tables.forward[layout.stops()..]);
                add_scaled(&mut self.gradient[layout.stops()..], seed, &self.forward[at..]);
            }
        }
        dispatch!(Level::new(), simd => self.backward(simd, tables, shard));
        dispatch!(Level::new(), simd => self.count(simd, layout, shard));
        add_scaled(&mut self.gradient[layout.initial()..], 1.0, &self.backward[..layout.width]);
        evidence
    }

    /// The probability of stopping at one of `ends`, and its exponent.
    fn probability(&self, tables: &Tables, ends: &[u32]) -> (f64, i32) {
        let Layout { states, width, .. } = tables.layout;
        let top = ends.iter().map(|&node| self.exponents[node as usize]).max().unwrap_or(0);
        let stops = &tables.forward[tables.layout.stops()..][..states];
        let terms = ends.iter().map(|&node| {
            let value: f32 =
                self.forward[node as usize * width..].iter().zip(stops).map(|(a, b)| a * b).sum();
            f64::from(value) * power_of_two(self.exponents[node as usize] - top)
        });
        (terms.sum(), top)
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, tables: &Tables, shard: &Shard) {
        let (layout, width) = (tables.layout, tables.layout.width);
        self.forward.reset(shard.nodes * width);
        self.exponents.clear();
        self.exponents.resize(shard.nodes, i32::MIN);
        self.scales.resize(shard.nodes, 1.0);
        self.factors.resize(shard.arcs.len(), 1.0);
        let (vectors, exponents) = (&mut *self.forward, &mut *self.exponents);
        vectors[..width].copy_from_slice(&tables.forward[layout.initial()..][..width]);
        exponents[0] = 0;
        for level in shard.levels.windows(2) {
            let (arcs, factors) =
                (&shard.arcs[level[0].1..level[1].1], &mut self.factors[level[0].1..level[1].1]);
            for arc in arcs {
                let (source, target) = (arc.nodes[0] as usize, arc.nodes[1] as usize);
                exponents[target] = exponents[target].max(exponents[source]);
            }
            for (factor, arc) in factors.iter_mut().zip(arcs) {
                let gap = exponents[arc.nodes[0] as usize] - exponents[arc.nodes[1] as usize];
                *factor = if gap < -50 { 0.0 } else { power_of_two(gap) as f32 };
            }
            propagate(simd, vectors, Pass { layout, table: &tables.forward, from: 0 }, arcs, factors);
            for node in level[0].0..level[1].0 {
                let vector = &mut vectors[node * width..][..width];
                let mut sum = S::f32s::splat(simd, 0.0);
                for part in 0..width / S::f32s::LEN {
                    sum += load(simd, &vector[part * S::f32s::LEN..]);
                }
                let shift = (sum.reduce_sum().to_bits() >> 23) as i32 - 127;
                (self.scales[node], exponents[node]) = (power_of_two(-shift) as f32, exponents[node] + shift);
                rescale(simd, vector, self.scales[node]);
            }
        }
    }

    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, tables: &Tables, shard: &Shard) {
        let (layout, vectors) = (tables.layout, &mut *self.backward);
        for level in shard.levels.windows(2).rev() {
            for node in level[0].0..level[1].0 {
                rescale(simd, &mut vectors[node * layout.width..][..layout.width], self.scales[node]);
            }
            let (arcs, factors) =
                (&shard.arcs[level[0].1..level[1].1], &self.factors[level[0].1..level[1].1]);
            propagate(simd, vectors, Pass { layout, table: &tables.backward, from: 1 }, arcs, factors);
        }
    }

    /// Adds the outer product of each arc's forward and backward vectors to its label's gradient.
    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, layout: Layout, shard: &Shard) {
        let width = layout.width;
        self.block.reset(2 * BLOCK * width);
        let (sources, targets) = self.block.split_at_mut(BLOCK * width);
        let label = |arc: &u32| shard.arcs[*arc as usize].label as usize;
        for arcs in shard.by_label.chunk_by(|a, b| label(a) == label(b)).flat_map(|arcs| arcs.chunks(BLOCK)) {
            for (row, &arc) in arcs.iter().enumerate() {
                let [source, target] = shard.arcs[arc as usize].nodes;
                let (source, target) = (source as usize * width, target as usize * width);
                for part in 0..width / S::f32s::LEN {
                    let at = part * S::f32s::LEN;
                    let behind = load(simd, &self.forward[source + at..]) * self.factors[arc as usize];
                    store::<S>(behind, &mut sources[row * width + at..]);
                    store::<S>(load(simd, &self.backward[target + at..]), &mut targets[row * width + at..]);
                }
            }
            let gradient = &mut self.gradient[layout.matrix(label(&arcs[0]))..];
            let filled = arcs.len() * width;
            let mut job =
                Counting { sources: &sources[..filled], targets: &targets[..filled], gradient, width };
            cover(simd, &mut job, layout.states, width);
        }
    }
}

fn add_scaled(total: &mut [f32], factor: f32, term: &[f32]) {
    total.iter_mut().zip(term).for_each(|(total, term)| *total += factor * term);
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    S::f32s::from_slice(simd, &values[..S::f32s::LEN])
}

#[inline(always)]
fn store<S: Simd>(vector: S::f32s, values: &mut [f32]) {
    vector.store_slice(&mut values[..S::f32s::LEN]);
}

/// Multiplies by `scale`, and zeroes what would soon be subnormal, which is slow.
#[inline(always)]
fn rescale<S: Simd>(simd: S, vector: &mut [f32], scale: f32) {
    for part in 0..vector.len() / S::f32s::LEN {
        let part = &mut vector[part * S::f32s::LEN..];
        let scaled = load(simd, part) * scale;
        store::<S>(scaled.abs().simd_lt(1e-20).select(S::f32s::splat(simd, 0.0), scaled), part);
    }
}

/// A matrix product that is computed one tile of registers at a time.
trait Product {
    /// Computes `R` rows from `row`, and `C` vectors of columns from `column`.
    fn tile<S: Simd, const R: usize, const C: usize>(&mut self, simd: S, row: usize, column: usize);
}

/// Covers a product of this size with the largest tiles that the registers hold.
#[inline(always)]
fn cover<S: Simd>(simd: S, product: &mut impl Product, rows: usize, width: usize) {
    #[inline(always)]
    fn band<S: Simd, const R: usize>(simd: S, product: &mut impl Product, row: usize, width: usize) -> usize {
        let (lanes, mut column) = (S::f32s::LEN, 0);
        while (R < 4 || lanes == 16) && column + 4 * lanes <= width {
            product.tile::<S, R, 4>(simd, row, column);
            column += 4 * lanes;
        }
        while column + 2 * lanes <= width {
            product.tile::<S, R, 2>(simd, row, column);
            column += 2 * lanes;
        }
        if column < width {
            product.tile::<S, R, 1>(simd, row, column);
        }
        R
    }
    let mut row = 0;
    while row < rows {
        row += match rows - row {
            1 => band::<S, 1>(simd, product, row, width),
            2 | 3 => band::<S, 2>(simd, product, row, width),
            _ => band::<S, 4>(simd, product, row, width),
        };
    }
}

/// `sums += weights ⊗ line`.
#[inline(always)]
fn accumulate<S: Simd, const R: usize, const C: usize>(
    simd: S,
    sums: &mut [[S::f32s; C]; R],
    weights: &[f32],
    line: &[f32],
) {
    let line = &line[..C * S::f32s::LEN];
    for c in 0..C {
        let part = load(simd, &line[c * S::f32s::LEN..]);
        for r in 0..R {
            sums[r][c] = part.mul_add(weights[r], sums[r][c]);
        }
    }
}

/// `out += factor * sums`.
#[inline(always)]
fn add_into<S: Simd, const C: usize>(simd: S, out: &mut [f32], factor: f32, sums: [S::f32s; C]) {
    let out = &mut out[..C * S::f32s::LEN];
    for c in 0..C {
        let out = &mut out[c * S::f32s::LEN..];
        store::<S>(sums[c].mul_add(factor, load(simd, out)), out);
    }
}

/// A direction of travel: its matrices, and which end of an arc it comes from.
#[derive(Clone, Copy)]
struct Pass<'a> {
    layout: Layout,
    table: &'a [f32],
    from: usize,
}

/// Carries vectors along arcs with one label.
struct Propagation<'a> {
    vectors: &'a mut [f32],
    pass: Pass<'a>,
    arcs: &'a [Arc],
    factors: &'a [f32],
}

#[inline(always)]
fn propagate<S: Simd>(simd: S, vectors: &mut [f32], pass: Pass, arcs: &[Arc], mut factors: &[f32]) {
    for arcs in arcs.chunk_by(|a, b| a.label == b.label) {
        let pass = Pass { table: &pass.table[pass.layout.matrix(arcs[0].label as usize)..], ..pass };
        cover(simd, &mut Propagation { vectors, pass, arcs, factors }, arcs.len(), pass.layout.width);
        factors = &factors[arcs.len()..];
    }
}

impl Product for Propagation<'_> {
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const C: usize>(&mut self, simd: S, row: usize, column: usize) {
        let Pass { layout: Layout { states, width, .. }, table, from } = self.pass;
        let arcs = &self.arcs[row..][..R];
        let mut given = [&self.vectors[..states]; R];
        for r in 0..R {
            given[r] = &self.vectors[arcs[r].nodes[from & 1] as usize * width..][..states];
        }
        let mut sums = [[S::f32s::splat(simd, 0.0); C]; R];
        for state in 0..states {
            let mut weights = [0.0; R];
            for r in 0..R {
                weights[r] = given[r][state];
            }
            accumulate(simd, &mut sums, &weights, &table[state * width + column..]);
        }
        for r in 0..R {
            let at = arcs[r].nodes[!from & 1] as usize * width + column;
            add_into(simd, &mut self.vectors[at..], self.factors[row + r], sums[r]);
        }
    }
}

/// `gradient += sourcesᵀ targets`.
struct Counting<'a> {
    sources: &'a [f32],
    targets: &'a [f32],
    gradient: &'a mut [f32],
    width: usize,
}

impl Product for Counting<'_> {
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const C: usize>(&mut self, simd: S, row: usize, column: usize) {
        let (mut sums, mut at) = ([[S::f32s::splat(simd, 0.0); C]; R], 0);
        while at < self.sources.len() {
            let source = &self.sources[at + row..][..R];
            accumulate(simd, &mut sums, source, &self.targets[at + column..]);
            at += self.width;
        }
        for r in 0..R {
            add_into(simd, &mut self.gradient[(row + r) * self.width + column..], 1.0, sums[r]);
        }
    }
}
