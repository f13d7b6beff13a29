//! The lattice of all ways to cut one pair's output into chunks.

use std::ops::RangeInclusive;

use crate::Symbol;
use crate::lattice::ArcList;

/// The longest chunk in a pair that needs no longer one.
const USUAL_CHUNK: usize = 3;
/// How far, in output symbols, a path may stray from the diagonal. It keeps long pairs linear.
const BAND: usize = 48;
/// An odd number with well-mixed bits, for fingerprints.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// An input symbol with a chunk. The chunk is known by a fingerprint, so that no table of all
/// chunks is needed; two that collided would merely share a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Emission {
    pub fingerprint: u64,
    pub symbol: Symbol,
    pub length: u32,
}

/// A fingerprint of `symbols`, continued from `seed`.
#[inline]
pub(super) fn fingerprint(seed: u64, symbols: &[Symbol]) -> u64 {
    symbols
        .iter()
        .fold(seed, |hash, symbol| (hash.rotate_left(29) ^ (u64::from(symbol.0) + 1)).wrapping_mul(MIXER))
}

/// Fills `lattice` with a node for each pair of prefixes that a path can join, and an arc for
/// each emission. `label` is told the arc's source and target. An empty input has no arcs.
#[inline]
pub(super) fn build<L>(
    lattice: &mut ArcList<L>,
    input: &[Symbol],
    output: &[Symbol],
    mut label: impl FnMut(Emission, usize, usize) -> L,
) {
    lattice.clear();
    if input.is_empty() {
        return;
    }
    let mean = output.len().div_ceil(input.len());
    let longest = if mean < USUAL_CHUNK { USUAL_CHUNK } else { mean + 2 };
    let written_after = |read: usize| -> RangeInclusive<usize> {
        let least = output.len().saturating_sub((input.len() - read) * longest);
        let most = output.len().min(read * longest);
        if output.len() <= BAND {
            return least..=most;
        }
        let diagonal = read * output.len() / input.len();
        least.max(diagonal.saturating_sub(BAND))..=most.min(diagonal + BAND)
    };
    let (mut source, mut starts) = (0, 0..=0);
    for (read, &symbol) in input.iter().enumerate() {
        let (first_end, last_end) = written_after(read + 1).into_inner();
        let first_target = source + starts.end() - starts.start() + 1;
        let seed = fingerprint(MIXER, &[symbol]);
        for start in starts {
            let nearest = first_end.max(start);
            let mut hash = fingerprint(seed, &output[start..nearest]);
            for end in nearest..last_end.min(start + longest) + 1 {
                let emission = Emission { fingerprint: hash, symbol, length: (end - start) as u32 };
                let target = first_target + end - first_end;
                lattice.push(source, target, label(emission, source, target));
                hash = fingerprint(hash, output.get(end..end + 1).unwrap_or_default());
            }
            source += 1;
        }
        starts = first_end..=last_end;
    }
}

/// Scales the weights of a long pair's arcs as they are built, so that the paths to each layer of
/// nodes add up to about 1. Every path takes one arc of each layer, so no posterior changes, and
/// forward-backward needs no logarithms.
#[derive(Default)]
pub(super) struct Rescaler {
    forward: Vec<f64>,
    /// The first node of the layer that arcs now enter, and what their weights are multiplied by.
    layer: usize,
    scale: f64,
}

impl Rescaler {
    /// Starts a lattice.
    pub fn reset(&mut self) {
        self.forward.clear();
        self.forward.push(1.0);
        self.layer = 0;
    }

    /// The scaled `weight` of the next arc that [`build`] makes.
    #[inline]
    pub fn scaled(&mut self, weight: f32, source: usize, target: usize) -> f32 {
        if source >= self.layer {
            self.scale = self.forward[self.layer..].iter().sum::<f64>().recip().min(1e30);
            self.layer = self.forward.len();
        }
        if target >= self.forward.len() {
            self.forward.resize(target + 1, 0.0);
        }
        let weight = (f64::from(weight) * self.scale) as f32;
        self.forward[target] += self.forward[source] * f64::from(weight);
        weight
    }
}
