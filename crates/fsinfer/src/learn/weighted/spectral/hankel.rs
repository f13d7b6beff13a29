//! The Hankel matrix of a sample, which is never formed, and the automaton that its SVD gives.
//!
//! Each cut of a string has a longest context in the basis on its left, and one on its right. The
//! matrix is the table of those two, summed over the shorter contexts that each implies.

use fsinfer_numeric::{Matrix, Operator, Sparse, Svd, add_scaled};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Statistics;
use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::Weights;
use crate::{Control, Result, Symbol};

/// The cuts that are counted between looks at the clock. A smaller sample is never stopped.
pub(super) const POLL: usize = 1 << 17;

/// Which Hankel matrix to use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Basis {
    pub statistics: Statistics,
    /// The longest context.
    pub length: usize,
    /// The most contexts on each side; the most frequent are kept.
    pub size: usize,
    /// Whether rows and columns are divided by the root of their frequency.
    pub is_scaled: bool,
}

/// The contexts on one side of a cut. Context 0 is the empty one.
struct Contexts {
    /// For each cut of each string, end to end: its longest context in the basis.
    at_cut: Vec<Option<u32>>,
    /// The context one symbol shorter that each implies; it comes earlier. Empty if none is implied.
    shorter: Vec<usize>,
    scales: Vec<f64>,
}

impl Contexts {
    /// The contexts after each cut, or if `is_left`, before it.
    fn new(tally: &Tally, basis: Basis, is_left: bool, control: &Control) -> Result<Self> {
        let is_anchored = basis.statistics == Statistics::Strings;
        let mut children: FxHashMap<(u32, Symbol), u32> = FxHashMap::default();
        let (mut parents, mut counts, mut at_cut) = (vec![0], vec![0.0], Vec::new());
        for (string, &weight) in tally.inputs.iter().zip(&tally.weights) {
            for cut in 0..=string.len() {
                poll(at_cut.len(), control)?;
                let side = if is_left { &string[..cut] } else { &string[cut..] };
                if is_anchored && side.len() > basis.length {
                    at_cut.push(None);
                    continue;
                }
                let mut node = 0;
                for depth in 0..side.len().min(basis.length) {
                    // Anchored contexts grow from the end of the string, and the others from the cut.
                    let symbol = side[if is_anchored == is_left { depth } else { side.len() - 1 - depth }];
                    let child = *children.entry((node, symbol)).or_insert(parents.len() as u32);
                    if child as usize == parents.len() {
                        parents.push(node as usize);
                        counts.push(0.0);
                    }
                    node = child;
                }
                counts[node as usize] += weight;
                at_cut.push(Some(node));
            }
        }
        if !is_anchored {
            (1..parents.len()).rev().for_each(|node| counts[parents[node]] += counts[node]);
        }
        let mut kept: Vec<usize> = (0..counts.len()).collect();
        kept[1..].sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
        kept.truncate(basis.size);
        let mut ids = vec![None; counts.len()];
        kept.iter().zip(0..).for_each(|(&node, id)| ids[node] = Some(id));
        let mut shorter = Vec::new();
        if !is_anchored {
            (1..ids.len()).for_each(|node| ids[node] = ids[node].or(ids[parents[node]]));
            shorter = kept.iter().map(|&node| ids[parents[node]].unwrap_or(0) as usize).collect();
        }
        let scale =
            |&node: &usize| if basis.is_scaled { (tally.total / (counts[node] + 5.0)).sqrt() } else { 1.0 };
        at_cut.iter_mut().for_each(|context| *context = context.and_then(|node| ids[node as usize]));
        Ok(Self { at_cut, shorter, scales: kept.iter().map(scale).collect() })
    }

    /// Gives each context the sum of the scaled rows of the contexts that it implies.
    fn gather(&self, rows: &Matrix) -> Matrix {
        let mut sums = self.scaled(rows.clone());
        for (context, &shorter) in self.shorter.iter().enumerate().skip(1) {
            add_row(&mut sums, context, shorter);
        }
        sums
    }

    /// The transpose of [`gather`](Self::gather), without its scaling.
    fn scatter(&self, mut rows: Matrix) -> Matrix {
        for (context, &shorter) in self.shorter.iter().enumerate().skip(1).rev() {
            add_row(&mut rows, shorter, context);
        }
        rows
    }

    fn scaled(&self, mut rows: Matrix) -> Matrix {
        for (row, scale) in self.scales.iter().enumerate() {
            rows[row].iter_mut().for_each(|value| *value *= scale);
        }
        rows
    }
}

/// Fails if `cut` is one at which to look at the clock, and it is time to stop.
fn poll(cut: usize, control: &Control) -> Result<()> {
    if (cut + 1).is_multiple_of(POLL) { control.check() } else { Ok(()) }
}

fn add_row(matrix: &mut Matrix, to: usize, from: usize) {
    let width = matrix.columns();
    let rows = matrix
        .values_mut()
        .get_disjoint_mut([to * width..(to + 1) * width, from * width..(from + 1) * width]);
    let [to, from] = rows.expect("a context differs from those that it implies");
    add_scaled(to, 1.0, from);
}

/// The frequency of each symbol, or none, between each left and right context; in that order.
type Table = Vec<((u32, u32, u32), f64)>;

/// The sum of the frequencies of the cuts that have each key. `key` takes the number of a cut,
/// and the symbol after it.
fn table(
    tally: &Tally,
    key: impl Fn(usize, Option<&Symbol>) -> Option<(u32, u32, u32)>,
    control: &Control,
) -> Result<Table> {
    let (mut sums, mut cuts) = (FxHashMap::default(), 0..);
    for (string, frequency) in tally.inputs.iter().zip(tally.frequencies(&tally.weights)) {
        for (symbol, cut) in string.iter().map(Some).chain([None]).zip(&mut cuts) {
            poll(cut, control)?;
            if let Some(key) = key(cut, symbol) {
                *sums.entry(key).or_insert(0.0) += frequency;
            }
        }
    }
    let mut table = Table::from_iter(sums);
    table.par_sort_unstable_by_key(|&((symbol, left, right), _)| {
        u128::from(symbol) << 64 | u128::from(left) << 32 | u128::from(right)
    });
    Ok(table)
}

struct Hankel {
    left: Contexts,
    right: Contexts,
    cuts: Sparse,
    across: Table,
}

impl Hankel {
    fn new(tally: &Tally, basis: Basis, control: &Control) -> Result<Self> {
        let contexts = |is_left: bool| Contexts::new(tally, basis, is_left, control);
        let (left, right) = rayon::join(|| contexts(true), || contexts(false));
        let (left, right) = (left?, right?);
        let (cuts, across) = rayon::join(
            || table(tally, |cut, _| Some((0, left.at_cut[cut]?, right.at_cut[cut]?)), control),
            || table(tally, |cut, next| Some((next?.0, left.at_cut[cut]?, right.at_cut[cut + 1]?)), control),
        );
        let entries = cuts?.into_iter().map(|((_, row, column), frequency)| (row, column, frequency));
        let cuts = Sparse::new(left.scales.len(), right.scales.len(), entries);
        Ok(Self { left, right, cuts, across: across? })
    }

    /// With H = U S Vᵀ: αᵀ = H(ε, ·) V, β = S⁻¹ Uᵀ H(·, ε) and M(σ) = S⁻¹ Uᵀ H(σ) V.
    fn recover(&self, svd: &Svd, symbols: usize) -> Weights {
        let rank = svd.values.len();
        let past = self.left.gather(&svd.u.clone().scale_columns(&svd.reciprocals()));
        let future = self.right.gather(&svd.v);
        let mut weights = Weights {
            initial: self.left.scatter(self.cuts.times(&future))[0].to_vec(),
            stops: self.right.scatter(self.cuts.transposed_times(&past))[0].to_vec(),
            ..Weights::zeros(rank, symbols)
        };
        for steps in self.across.chunk_by(|a, b| a.0.0 == b.0.0) {
            let rows: Vec<_> = steps.chunk_by(|a, b| a.0.1 == b.0.1).collect();
            let mut ahead = Matrix::zeros(rows.len(), rank);
            for (row, steps) in rows.iter().enumerate() {
                steps.iter().for_each(|step| add_scaled(&mut ahead[row], step.1, &future[step.0.2 as usize]));
            }
            let matrix = past.select(rows.iter().map(|steps| steps[0].0.1 as usize)).transposed_times(&ahead);
            weights.arcs[steps[0].0.0 as usize * rank * rank..][..rank * rank]
                .copy_from_slice(matrix.values());
        }
        weights
    }
}

impl Operator for Hankel {
    fn shape(&self) -> (usize, usize) {
        self.cuts.shape()
    }

    fn times(&self, other: &Matrix) -> Matrix {
        self.left.scaled(self.left.scatter(self.cuts.times(&self.right.gather(other))))
    }

    fn transposed_times(&self, other: &Matrix) -> Matrix {
        self.right.scaled(self.right.scatter(self.cuts.transposed_times(&self.left.gather(other))))
    }
}

/// The automaton of the highest rank, whose leading coordinates give those of every lower rank.
pub(super) struct Spectrum {
    pub values: Vec<f64>,
    weights: Weights,
    statistics: Statistics,
}

impl Spectrum {
    pub fn new(tally: &Tally, symbols: usize, basis: Basis, rank: usize, control: &Control) -> Result<Self> {
        let hankel = Hankel::new(tally, basis, control)?;
        let svd = Svd::randomised(&hankel, rank, &mut control.rng(1));
        Ok(Self { weights: hankel.recover(&svd, symbols), values: svd.values, statistics: basis.statistics })
    }

    /// The automaton of this rank, scaled to a total weight of 1, unless it has no positive total.
    pub fn automaton(&self, rank: usize) -> Option<Weights> {
        let (full, all) = (&self.weights, self.values.len());
        if !(1..=all).contains(&rank) {
            return None;
        }
        let rows = full.matrices().flat_map(|matrix| matrix.chunks_exact(all).take(rank));
        let arcs = rows.flat_map(|row| &row[..rank]).copied().collect();
        let mut weights =
            Weights { initial: full.initial[..rank].to_vec(), arcs, stops: full.stops[..rank].to_vec() };
        if self.statistics == Statistics::Substrings {
            // Counting substrings multiplies both ends by (I − M)⁻¹.
            let sum = Matrix::new(rank, rank, weights.sum(0..weights.matrices().len()));
            let before = Matrix::new(1, rank, weights.initial.clone()).times(&sum);
            let after = Matrix::new(1, rank, weights.stops.clone()).times_transposed(&sum);
            add_scaled(&mut weights.initial, -1.0, before.values());
            add_scaled(&mut weights.stops, -1.0, after.values());
        }
        let mass = weights.totals()?.mass;
        weights.initial.iter_mut().for_each(|weight| *weight /= mass);
        weights.is_finite().then_some(weights)
    }
}
