//! Forward-backward over a shard, in single precision.
//!
//! Each node's forward vector carries a power of two. The backward pass is the derivative of the
//! log-likelihood, so an expected count is a parameter times its entry of the gradient.
//!
//! With up to 16 states a node's numbers fit one vector, and arcs are taken one at a time. With
//! more, they are taken in [`tiles`].

use fearless_simd::{Level, dispatch, f32x4, f32x8, f32x16, prelude::*};

use super::corpus::{Arc, Shard};
use super::tables::{Floats, Layout, Tables};
use super::tiles::{self, Pass};
use crate::machine::weighted::scaled::{logarithm, power_of_two};

/// Runs a pass of the workspace with the vectors that suit rows of this width.
macro_rules! with_vectors {
    ($width:expr, $space:ident.$pass:ident($($argument:expr),*)) => {
        match $width {
            4 => dispatch!(Level::new(), simd => $space.$pass::<_, f32x4<_>, false>(simd, $($argument),*)),
            8 => dispatch!(Level::new(), simd => $space.$pass::<_, f32x8<_>, false>(simd, $($argument),*)),
            16 => dispatch!(Level::new(), simd => $space.$pass::<_, f32x16<_>, false>(simd, $($argument),*)),
            _ => dispatch!(Level::new(), simd => $space.$pass::<_, f32x16<_>, true>(simd, $($argument),*)),
        }
    };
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
    /// The probability of each example, and its exponent.
    probabilities: Vec<(f64, i32)>,
    /// The gradient of the passes so far, laid out as the parameters.
    pub gradient: Floats,
}

impl Workspace {
    /// A workspace that can learn.
    pub fn new(layout: Layout) -> Self {
        Self { gradient: Floats::zeros(layout.len()), ..Self::default() }
    }

    /// The forward pass alone.
    pub fn evaluate(&mut self, tables: &Tables, shard: &Shard) -> Evidence {
        with_vectors!(tables.layout.width, self.forward(tables, shard));
        self.probabilities.clear();
        let mut evidence = Evidence::default();
        for (ends, &weight) in shard.ends.iter().zip(&shard.weights) {
            let (value, exponent) = self.probability(tables, ends);
            self.probabilities.push((value, exponent));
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
        for ((ends, weight), &(value, top)) in shard.ends.iter().zip(&shard.weights).zip(&self.probabilities)
        {
            let weight = weight - censor * value * power_of_two(top);
            for &node in ends {
                let seed = (weight / value * power_of_two(self.exponents[node as usize] - top)) as f32;
                let at = node as usize * layout.width;
                add_scaled(&mut self.backward[at..], seed, &tables.forward[layout.stops()..]);
                add_scaled(&mut self.gradient[layout.stops()..], seed, &self.forward[at..]);
            }
        }
        with_vectors!(layout.width, self.backward(tables, shard));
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
    fn forward<S: Simd, V: SimdFloat<S, Element = f32>, const IS_TILED: bool>(
        &mut self,
        simd: S,
        tables: &Tables,
        shard: &Shard,
    ) {
        let (layout, table) = (tables.layout, &*tables.forward);
        let width = if IS_TILED { layout.width } else { V::LEN };
        self.forward.reset(shard.nodes * width);
        self.exponents.clear();
        self.exponents.resize(shard.nodes, i32::MIN);
        self.scales.resize(shard.nodes, 1.0);
        self.factors.resize(shard.arcs.len(), 1.0);
        let (vectors, exponents, scales) = (&mut *self.forward, &mut *self.exponents, &mut *self.scales);
        vectors[..width].copy_from_slice(&table[layout.initial()..][..width]);
        exponents[0] = 0;
        for level in shard.levels.windows(2) {
            let (nodes, arcs) = (level[0].0..level[1].0, level[0].1..level[1].1);
            let (arcs, factors) = (&shard.arcs[arcs.clone()], &mut self.factors[arcs]);
            align_exponents(arcs, nodes.len(), exponents, factors);
            if IS_TILED {
                tiles::propagate(simd, vectors, Pass { layout, table, from: 0 }, arcs, factors);
            } else {
                for (arc, &factor) in arcs.iter().zip(&*factors) {
                    let [source, target] = arc.nodes.map(|node| node as usize * width);
                    let matrix = &table[layout.matrix(arc.label as usize)..];
                    let product: V = times(simd, &vectors[source..][..layout.states], matrix);
                    add_into(simd, &mut vectors[target..], product, factor);
                }
            }
            for node in nodes {
                let vector = &mut vectors[node * width..][..width];
                let mut sum: V = load(simd, vector);
                for part in 1..width / V::LEN {
                    sum += load::<S, V>(simd, &vector[part * V::LEN..]);
                }
                let shift = (sum.reduce_sum().to_bits() >> 23) as i32 - 127;
                (scales[node], exponents[node]) = (single_power_of_two(-shift), exponents[node] + shift);
                rescale::<S, V>(simd, vector, scales[node]);
            }
        }
    }

    /// The backward pass. Each arc adds the outer product of its forward and backward vectors to
    /// the gradient of its label.
    #[inline(always)]
    fn backward<S: Simd, V: SimdFloat<S, Element = f32>, const IS_TILED: bool>(
        &mut self,
        simd: S,
        tables: &Tables,
        shard: &Shard,
    ) {
        let (layout, table) = (tables.layout, &*tables.backward);
        let (states, width) = (layout.states, if IS_TILED { layout.width } else { V::LEN });
        let (forward, vectors, gradient) = (&*self.forward, &mut *self.backward, &mut *self.gradient);
        for level in shard.levels.windows(2).rev() {
            let (nodes, arcs) = (level[0].0..level[1].0, level[0].1..level[1].1);
            let (arcs, factors) = (&shard.arcs[arcs.clone()], &self.factors[arcs]);
            for node in nodes {
                rescale::<S, V>(simd, &mut vectors[node * width..][..width], self.scales[node]);
            }
            if IS_TILED {
                tiles::propagate(simd, vectors, Pass { layout, table, from: 1 }, arcs, factors);
                continue;
            }
            for (arc, &factor) in arcs.iter().zip(factors) {
                let [source, target] = arc.nodes.map(|node| node as usize * width);
                let matrix = layout.matrix(arc.label as usize);
                let ahead = load::<S, V>(simd, &vectors[target..]) * factor;
                let (behind, rows) =
                    (&forward[source..][..states], &mut gradient[matrix..][..states * width]);
                for state in 0..states {
                    add_into(simd, &mut rows[state * width..], ahead, behind[state]);
                }
                let product: V = times(simd, &vectors[target..][..states], &table[matrix..]);
                add_into(simd, &mut vectors[source..], product, factor);
            }
        }
        if IS_TILED {
            tiles::count(simd, layout, shard, [forward, vectors], &self.factors, gradient);
        }
    }
}

/// Gives each of the `targets` of `arcs` the highest exponent of its sources, and each arc the
/// factor that brings its source to that.
#[inline(always)]
fn align_exponents(arcs: &[Arc], targets: usize, exponents: &mut [i32], factors: &mut [f32]) {
    for arc in arcs {
        let (source, target) = (arc.nodes[0] as usize, arc.nodes[1] as usize);
        exponents[target] = exponents[target].max(exponents[source]);
    }
    if arcs.len() == targets {
        return factors.fill(1.0);
    }
    for (factor, arc) in factors.iter_mut().zip(arcs) {
        let gap = exponents[arc.nodes[0] as usize] - exponents[arc.nodes[1] as usize];
        *factor = single_power_of_two(if gap < -50 { -127 } else { gap });
    }
}

/// 2 to the `exponent`, which is at most 127; zero from -127 down.
#[inline(always)]
fn single_power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127).max(0) as u32) << 23)
}

#[inline(always)]
fn load<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, values: &[f32]) -> V {
    V::from_slice(simd, &values[..V::LEN])
}

/// `out += factor * term`.
#[inline(always)]
fn add_into<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, out: &mut [f32], term: V, factor: f32) {
    term.mul_add(factor, load::<S, V>(simd, out)).store_slice(&mut out[..V::LEN]);
}

/// `row` times a `matrix` whose rows are one vector each.
#[inline(always)]
fn times<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, row: &[f32], matrix: &[f32]) -> V {
    let (mut sum, matrix) = (V::splat(simd, 0.0), &matrix[..row.len() * V::LEN]);
    for state in 0..row.len() {
        sum = load::<S, V>(simd, &matrix[state * V::LEN..]).mul_add(row[state], sum);
    }
    sum
}

fn add_scaled(total: &mut [f32], factor: f32, term: &[f32]) {
    total.iter_mut().zip(term).for_each(|(total, term)| *total += factor * term);
}

/// Multiplies by `scale`, and zeroes what would soon be subnormal, which is slow.
#[inline(always)]
fn rescale<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, vector: &mut [f32], scale: f32) {
    for part in vector.chunks_exact_mut(V::LEN) {
        let scaled = V::from_slice(simd, part) * scale;
        scaled.abs().simd_lt(1e-20).select(V::splat(simd, 0.0), scaled).store_slice(part);
    }
}
