//! EM on p(chunk | symbol). Each lattice is built, used and forgotten.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::grid::{self, Emission};
use crate::Control;
use crate::lattice::{ArcList, Posteriors, Trellis};
use crate::symbols::Strings;

const ROUNDS: usize = 10;
/// Early rounds see about this many pairs, or [`PAIRS_PER_SYMBOL`] for each input symbol.
const EARLY_PAIRS: usize = 8_000;
const PAIRS_PER_SYMBOL: usize = 50;
/// The weights before the first round, by chunk length.
const START: [f64; 4] = [0.3, 1.0, 0.05, 0.003];
/// What each output symbol after a chunk's first multiplies its weight by, after every round.
const LENGTH_PENALTY: f64 = 0.3;
/// The share of its start weight that an emission keeps when no pair has used it.
const FLOOR: f64 = 1e-7;
/// Less likely uses of an emission are not counted.
const NEGLIGIBLE: f64 = 1e-3;
/// Counts and scores are multiples of one over this, so that their sums are exact in any order.
const FIXED_POINT: f64 = (1 << 20) as f64;
/// The pairs in one parallel task.
const TASK: usize = 512;

type Counts = FxHashMap<Emission, u64>;

/// An emission's weight, and its logarithm in fixed point.
#[derive(Clone, Copy)]
struct Weight {
    real: f32,
    score: i32,
}

impl Weight {
    fn new(real: f64) -> Self {
        Self { real: real as f32, score: (real.ln() * FIXED_POINT) as i32 }
    }
}

/// The weight of every emission.
pub(super) struct Weights {
    counted: FxHashMap<u64, Weight>,
    /// For all others, by chunk length.
    others: [Weight; START.len()],
}

impl Weights {
    fn start() -> Self {
        Self { counted: FxHashMap::default(), others: START.map(Weight::new) }
    }

    /// The maximisation step.
    fn from_counts(counts: &Counts, symbols: usize) -> Self {
        let mut totals = vec![0; symbols];
        for (emission, count) in counts {
            totals[emission.symbol.index()] += count;
        }
        let counted = counts.iter().map(|(emission, &count)| {
            let penalty = LENGTH_PENALTY.powi(emission.length.clamp(1, 8) as i32 - 1);
            let probability = count as f64 / totals[emission.symbol.index()] as f64;
            (emission.fingerprint, Weight::new((probability * penalty).max(floor(emission.length as usize))))
        });
        Self { counted: counted.collect(), others: std::array::from_fn(|length| Weight::new(floor(length))) }
    }

    #[inline]
    fn of(&self, emission: Emission) -> Weight {
        let other = &self.others[(emission.length as usize).min(START.len() - 1)];
        *self.counted.get(&emission.fingerprint).unwrap_or(other)
    }
}

fn floor(length: usize) -> f64 {
    FLOOR * START[length.min(START.len() - 1)]
}

/// The pairs to align.
pub(super) struct Aligner<'a> {
    pub inputs: &'a Strings,
    pub outputs: &'a Strings,
}

impl Aligner<'_> {
    /// Runs EM. In a large sample, each early round sees a different part, picked by content.
    pub fn estimate(&self, control: &Control) -> Weights {
        let symbols = self.inputs.items().iter().max().map_or(0, |last| last.index() + 1);
        let parts = (self.inputs.len() / EARLY_PAIRS.max(PAIRS_PER_SYMBOL * symbols)).max(1);
        let part_of = |input| (grid::fingerprint(0, input) >> 32) as usize % parts;
        let row_parts: Vec<usize> = self.inputs.iter().map(part_of).collect();
        let mut weights = Weights::start();
        for round in 0..ROUNDS {
            control.progress("aligning", round as u64, Some(ROUNDS as u64));
            let takes_part = |&row: &usize| round + 1 == ROUNDS || row_parts[row] == round % parts;
            let rows: Vec<usize> = (0..self.inputs.len()).filter(takes_part).collect();
            let Some(counts) = self.expected_counts(&rows, &weights, control) else { break };
            weights = Weights::from_counts(&counts, symbols);
        }
        weights
    }

    /// The expectation step, unless it is stopped.
    fn expected_counts(&self, rows: &[usize], weights: &Weights, control: &Control) -> Option<Counts> {
        let count_task = |mut counts: Counts, rows: &[usize]| {
            let (mut lattice, mut posteriors) = (ArcList::default(), Posteriors::default());
            for (index, &row) in rows.iter().enumerate() {
                if (index == 0 || self.inputs[row].len() > 100) && control.should_stop() {
                    return None;
                }
                grid::build(&mut lattice, &self.inputs[row], &self.outputs[row], |emission| {
                    (emission, weights.of(emission).real)
                });
                let count = |(emission, _), posterior: f64| {
                    if posterior > NEGLIGIBLE {
                        *counts.entry(emission).or_default() += (posterior * FIXED_POINT) as u64;
                    }
                };
                posteriors.each(&lattice, |(_, weight)| f64::from(weight), count);
            }
            Some(counts)
        };
        let tasks = rows.par_chunks(self.task_size());
        tasks
            .try_fold(Counts::default, count_task)
            .try_reduce_with(|mut all, part| {
                for (emission, count) in part {
                    *all.entry(emission).or_default() += count;
                }
                Some(all)
            })
            .unwrap_or_else(|| Some(Counts::default()))
    }

    /// The chunk lengths on each pair's best path. In a tie, earlier symbols emit first.
    pub fn best_paths(&self, weights: &Weights) -> Strings<u32> {
        let align_task = |rows: &[usize]| {
            let (mut lattice, mut trellis, mut path) = (ArcList::default(), Trellis::default(), Vec::new());
            let mut lengths = Strings::default();
            for &row in rows {
                grid::build(&mut lattice, &self.inputs[row], &self.outputs[row], |emission| {
                    (emission.length, weights.of(emission).score)
                });
                trellis.best_path(&lattice, |(_, score)| f64::from(score), &mut path);
                lengths.push_with(|lengths| lengths.extend(path.iter().map(|step| step.0)));
            }
            lengths
        };
        let rows: Vec<usize> = (0..self.inputs.len()).collect();
        let parts: Vec<Strings<u32>> = rows.par_chunks(self.task_size()).map(align_task).collect();
        parts.iter().flat_map(Strings::iter).collect()
    }

    /// Fewer pairs make a task when they are long.
    fn task_size(&self) -> usize {
        let mean_length = self.inputs.items().len() / self.inputs.len().max(1);
        (TASK / (1 + mean_length / 16)).max(1)
    }
}
