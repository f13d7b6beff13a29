//! The products of forward-backward for many states. Arcs with one label share its matrix, so they
//! are multiplied together, a tile of registers at a time.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll into registers in any build")]

use fearless_simd::prelude::*;

use super::corpus::{Arc, Shard};
use super::tables::{Floats, Layout};

/// Arcs whose vectors stay in the first-level cache while their counts are summed.
const BLOCK: usize = 48;

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    S::f32s::from_slice(simd, &values[..S::f32s::LEN])
}

#[inline(always)]
fn store<S: Simd>(vector: S::f32s, values: &mut [f32]) {
    vector.store_slice(&mut values[..S::f32s::LEN]);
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
pub(super) struct Pass<'a> {
    pub layout: Layout,
    pub table: &'a [f32],
    pub from: usize,
}

/// Carries vectors along arcs with one label.
struct Propagation<'a> {
    vectors: &'a mut [f32],
    pass: Pass<'a>,
    arcs: &'a [Arc],
    factors: &'a [f32],
}

/// Adds the vector at one end of each arc, times its matrix and its factor, to that at the other.
#[inline(always)]
pub(super) fn propagate<S: Simd>(
    simd: S,
    vectors: &mut [f32],
    pass: Pass,
    arcs: &[Arc],
    mut factors: &[f32],
) {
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

/// Adds the outer product of each arc's forward and backward vectors to its label's gradient.
#[inline(always)]
pub(super) fn count<S: Simd>(
    simd: S,
    layout: Layout,
    shard: &Shard,
    [forward, backward]: [&[f32]; 2],
    factors: &[f32],
    gradient: &mut [f32],
) {
    let width = layout.width;
    let mut block = Floats::zeros(2 * BLOCK * width);
    let (sources, targets) = block.split_at_mut(BLOCK * width);
    let label = |arc: &u32| shard.arcs[*arc as usize].label as usize;
    for arcs in shard.by_label.chunk_by(|a, b| label(a) == label(b)).flat_map(|arcs| arcs.chunks(BLOCK)) {
        for (row, &arc) in arcs.iter().enumerate() {
            let [source, target] = shard.arcs[arc as usize].nodes;
            let (source, target) = (source as usize * width, target as usize * width);
            for part in 0..width / S::f32s::LEN {
                let at = part * S::f32s::LEN;
                let behind = load(simd, &forward[source + at..]) * factors[arc as usize];
                store::<S>(behind, &mut sources[row * width + at..]);
                store::<S>(load(simd, &backward[target + at..]), &mut targets[row * width + at..]);
            }
        }
        let gradient = &mut gradient[layout.matrix(label(&arcs[0]))..];
        let filled = arcs.len() * width;
        let mut job = Counting { sources: &sources[..filled], targets: &targets[..filled], gradient, width };
        cover(simd, &mut job, layout.states, width);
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
