//! EM on p(chunk | symbol). Each lattice is built, used and forgotten.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::grid::{self, Emission, Rescaler};
use crate::lattice::{ArcList, Posteriors, Trellis};
use crate::symbols::Strings;
use crate::{Control, Symbol};

const ROUNDS: usize = 10;
/// Early rounds see about this many pairs, or [`PAIRS_PER_SYMBOL`] for each input symbol.
const EARLY_PAIRS: usize = 8_000;
const PAIRS_PER_SYMBOL: usize = 50;
/// Early rounds see only the start of a longer input: its first half in the last round but one,
/// its first quarter before that, and so on down to this many symbols.
const EARLY_SYMBOLS: usize = 128;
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
/// This many tasks find their best paths however short time is.
const ASSURED_TASKS: usize = 16;
/// In a pair with more input symbols, the weight of a path may underflow.
const LONG: usize = 60;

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

/// Expected counts, with the buffers that find them.
#[derive(Default)]
struct Tally {
    counts: Counts,
    lattice: ArcList<(Emission, f32)>,
    posteriors: Posteriors,
    rescaler: Rescaler,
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
        // The best paths cost as much as a round over all pairs, which in a large sample is most of EM.
        let control = &control.share(if parts > 2 { 0.25 } else { 0.7 });
        let mut weights = Weights::start();
        for round in 0..ROUNDS {
            control.progress("aligning", round as u64, Some(ROUNDS as u64));
            let takes_part = |&row: &usize| round + 1 == ROUNDS || row_parts[row] == round % parts;
            let rows: Vec<usize> = (0..self.inputs.len()).filter(takes_part).collect();
            let Some(counts) = self.expected_counts(&rows, round, &weights, control) else { break };
            weights = Weights::from_counts(&counts, symbols);
        }
        weights
    }

    /// What `round` sees of a pair. Near its start, a long pair's sides cannot have drifted far
    /// apart, so EM finds its bearings there sooner and for less.
    #[inline]
    fn seen_in(&self, round: usize, row: usize) -> (&[Symbol], &[Symbol]) {
        let (input, output) = (&self.inputs[row], &self.outputs[row]);
        let len = (input.len() >> (ROUNDS - 1 - round)).max(EARLY_SYMBOLS);
        if len >= input.len() {
            (input, output)
        } else {
            (&input[..len], &output[..len * output.len() / input.len()])
        }
    }

    /// The expectation step, unless it is stopped.
    fn expected_counts(
        &self,
        rows: &[usize],
        round: usize,
        weights: &Weights,
        control: &Control,
    ) -> Option<Counts> {
        let count_task = |mut tally: Tally, rows: &[usize]| {
            let Tally { counts, lattice, posteriors, rescaler } = &mut tally;
            for (index, &row) in rows.iter().enumerate() {
                let (input, output) = self.seen_in(round, row);
                if (index == 0 || input.len() > LONG) && control.should_stop() {
                    return None;
                }
                if input.len() > LONG {
                    rescaler.reset();
                    grid::build(lattice, input, output, |emission, source, target| {
                        (emission, rescaler.scaled(weights.of(emission).real, source, target))
                    });
                } else {
                    grid::build(lattice, input, output, |emission, _, _| {
                        (emission, weights.of(emission).real)
                    });
                }
                let count = |(emission, _), posterior: f64| {
                    if posterior > NEGLIGIBLE {
                        *counts.entry(emission).or_default() += (posterior * FIXED_POINT) as u64;
                    }
                };
                posteriors.each(lattice, |(_, weight)| f64::from(weight), count);
            }
            Some(tally)
        };
        let tasks = rows.par_chunks(self.task_size());
        tasks
            .try_fold(Tally::default, count_task)
            .map(|tally| Some(tally?.counts))
            .try_reduce_with(|mut all, part| {
                for (emission, count) in part {
                    *all.entry(emission).or_default() += count;
                }
                Some(all)
            })
            .unwrap_or_else(|| Some(Counts::default()))
    }

    /// The chunk lengths on each pair's best path. In a tie, earlier symbols emit first. Pairs that
    /// are not reached before `control` says to stop get none; they are spread through the sample.
    pub fn best_paths(&self, weights: &Weights, control: &Control) -> Strings<u32> {
        let size = self.task_size();
        let mut tasks = Vec::from_iter(0..self.inputs.len().div_ceil(size));
        tasks.sort_unstable_by_key(|task| task.reverse_bits());
        let align_task = |lattice: &mut ArcList<_>, (turn, task): (usize, usize)| {
            let (mut trellis, mut path, mut lengths) = (Trellis::default(), Vec::new(), Strings::default());
            let is_in_time = turn < ASSURED_TASKS || !control.should_stop();
            for row in task * size..self.inputs.len().min((task + 1) * size) {
                if is_in_time {
                    grid::build(lattice, &self.inputs[row], &self.outputs[row], |emission, _, _| {
                        (emission.length, weights.of(emission).score)
                    });
                    trellis.best_path(lattice, |(_, score)| f64::from(score), &mut path);
                }
                lengths.push_with(|lengths| lengths.extend(path.iter().map(|step| step.0)));
            }
            (task, lengths)
        };
        let mut parts: Vec<_> =
            tasks.into_par_iter().enumerate().map_init(ArcList::default, align_task).collect();
        parts.sort_unstable_by_key(|part| part.0);
        parts.iter().flat_map(|part| part.1.iter()).collect()
    }

    /// Fewer pairs make a task when they are long.
    fn task_size(&self) -> usize {
        let mean_length = self.inputs.items().len() / self.inputs.len().max(1);
        (TASK / (1 + mean_length / 16)).max(1)
    }
}
