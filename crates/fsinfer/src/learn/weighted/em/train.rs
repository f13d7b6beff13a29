//! One run of stepwise EM.
//!
//! Each update blends the expected counts of a few shards into running counts, at a rate that
//! falls in the second half of the run. The last rounds take every shard at once, which is plain EM.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::corpus::{Corpus, Shard};
use super::kernel::{Evidence, Floats, Layout, Tables, Workspace};
use crate::Control;
use crate::machine::weighted::Weights;

/// The least weight of any parameter, so that no example is impossible and nothing is subnormal.
const FLOOR: f32 = 1e-10;
/// Partial sums over shards. Their number is fixed, so that threads do not change the result.
const LANES: usize = 8;
/// The rate falls from this much of the run onwards, and plain EM takes over at the second.
const COOLING: [f64; 2] = [0.5, 0.92];

/// How a run goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// The most passes over the examples.
    pub rounds: usize,
    /// Where in the schedule to begin: 0 for a fresh start, near 1 to refine.
    pub from: f64,
    /// The rate of the first updates.
    pub rate: f64,
    /// The prior counts of the first updates, as a share of the real ones.
    pub prior: f64,
    /// About this much is taken from every expected count, which drives rare arcs to zero.
    pub discount: f32,
    /// Whether the next state is independent of the label, as in a hidden Markov model.
    pub hmm: bool,
}

/// The outcome of a run.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub weights: Weights,
    /// The mean log-likelihood of the training examples, in each round.
    pub curve: Vec<f64>,
    /// The mean log-likelihood of the held-out examples, or without any, of the training ones.
    pub score: f64,
}

/// How expected counts become probabilities in one update.
#[derive(Clone, Copy)]
struct Update {
    /// The share of the running counts that the new ones replace.
    rate: f32,
    /// Added to every count, so that an arc that a few batches miss does not die.
    prior: f32,
    discount: f32,
    hmm: bool,
}

struct Trainer<'a> {
    corpus: &'a Corpus,
    control: &'a Control,
    tables: Tables,
    counts: Floats,
    lanes: Vec<Workspace>,
}

/// Improves `start`, and returns the round that was best on `held`. When told to stop, it returns
/// the best so far; with a deadline, it cools in time.
pub(crate) fn train(
    start: &Weights,
    corpus: &Corpus,
    held: Option<&Corpus>,
    plan: Plan,
    control: &Control,
) -> Fit {
    let mut trainer = Trainer::new(start, corpus, control);
    let (shards, allowed) = (&corpus.shards, control.time_left());
    let batch = batch(corpus, start.matrices().len());
    let mut best = Fit { weights: start.clone(), curve: Vec::new(), score: f64::NEG_INFINITY };
    let prior = plan.prior * f64::from(sum(&trainer.counts)) / start.arcs.len().max(1) as f64;
    let (mut progress, mut stale) = (plan.from, 0);
    let step = (1.0 - plan.from) / plan.rounds as f64;
    while progress < 1.0 - step / 2.0 {
        let cooled = ((progress - COOLING[0]) / (COOLING[1] - COOLING[0])).clamp(0.0, 1.0);
        let is_plain = batch >= shards.len() || progress + step > COOLING[1];
        let batch = if is_plain { shards.len() } else { batch };
        let slowest = batch as f64 / shards.len() as f64;
        let rate = if is_plain { 1.0 } else { plan.rate * slowest.powf(cooled) };
        let update = Update {
            rate: rate as f32,
            prior: if is_plain { 0.0 } else { (prior * (1.0 - cooled).powi(3)) as f32 },
            discount: plan.discount * (progress / COOLING[0]).min(1.0) as f32,
            hmm: plan.hmm,
        };
        let Some(fitted) = trainer.round(batch, update) else { break };
        let score = held.map_or(fitted, |held| mean_log_likelihood(&trainer.tables, held));
        let has_settled = is_plain && best.curve.last().is_some_and(|last| (fitted - last).abs() < 2e-7);
        best.curve.push(fitted);
        stale += 1;
        if score > best.score || held.is_none() {
            (best.weights, best.score, stale) = (trainer.tables.weights(), score, 0);
        }
        let spent =
            allowed.zip(control.time_left()).map_or(0.0, |(all, left)| 1.0 - left.div_duration_f64(all));
        progress = (progress + step).max(plan.from + spent * (1.0 - plan.from));
        if has_settled || stale > (plan.rounds / 4).max(5) {
            (progress, stale) = (if progress < COOLING[0] { COOLING[0] } else { 1.0 }, 0);
        }
    }
    best
}

/// The number of shards in one update: enough arcs to outweigh the cost of renormalising.
fn batch(corpus: &Corpus, labels: usize) -> usize {
    let shards = corpus.shards.len();
    let batch = (24 * labels * shards).div_ceil(corpus.arcs.max(1)).max(2);
    if corpus.unlisted > 0.0 || 2 * batch > shards { shards } else { batch }
}

/// The number of updates in one round.
pub(super) fn updates(corpus: &Corpus, labels: usize) -> usize {
    corpus.shards.len() / batch(corpus, labels)
}

fn evaluate(tables: &Tables, corpus: &Corpus) -> Evidence {
    let each =
        corpus.shards.par_iter().map_init(Workspace::default, |space, shard| space.evaluate(tables, shard));
    each.collect::<Vec<_>>().into_iter().fold(Evidence::default(), |sum, part| sum + part)
}

fn mean_log_likelihood(tables: &Tables, corpus: &Corpus) -> f64 {
    evaluate(tables, corpus).log_likelihood / corpus.total
}

impl<'a> Trainer<'a> {
    fn new(start: &Weights, corpus: &'a Corpus, control: &'a Control) -> Self {
        let tables = Tables::new(start);
        let (layout, mut counts) = (tables.layout, tables.forward.clone());
        // The running counts begin as those that the start expects of itself.
        let visits = start.totals().map_or(vec![1.0; layout.states], |totals| totals.visits);
        counts
            .iter_mut()
            .zip(&*layout.spread(&visits, corpus.total))
            .for_each(|(count, visits)| *count *= visits);
        Self { corpus, control, tables, counts, lanes: Vec::new() }
    }

    /// One pass over the corpus, in updates of about `batch` shards. Returns the mean
    /// log-likelihood, unless it was stopped.
    fn round(&mut self, batch: usize, update: Update) -> Option<f64> {
        let Corpus { shards, unlisted, total, .. } = self.corpus;
        let (mut censor, mut log_likelihood) = (0.0, 0.0);
        if *unlisted > 0.0 {
            let rest = (1.0 - evaluate(&self.tables, self.corpus).mass).max(1e-6);
            (censor, log_likelihood) = (unlisted / rest, unlisted * rest.ln());
        }
        let updates = shards.len() / batch;
        for index in 0..updates {
            let evidence = self.expect(
                &shards[index * shards.len() / updates..(index + 1) * shards.len() / updates],
                censor,
            )?;
            log_likelihood += evidence.log_likelihood;
            let scale = (total / evidence.weight) as f32;
            dispatch!(Level::new(), _simd => self.maximise(scale, update));
        }
        Some(log_likelihood / (total + unlisted))
    }

    /// The E step: leaves the gradient of `shards` in the lanes.
    ///
    /// What a table does not list is one censored event. Its counts are those of all sequences,
    /// less those of the listed ones, each `censor` times over.
    fn expect(&mut self, shards: &[Shard], censor: f64) -> Option<Evidence> {
        let (tables, control, layout) = (&self.tables, self.control, self.tables.layout);
        let lanes = shards.len().min(if layout.len() > 1 << 22 { 2 } else { LANES });
        self.lanes.resize_with(lanes, || {
            let mut lane = Workspace::default();
            lane.gradient = Floats::zeros(layout.len());
            lane
        });
        if censor > 0.0 {
            self.lanes[0].gradient = layout.spread(&tables.weights().totals()?.visits, censor);
        }
        let sums = self.lanes.par_iter_mut().enumerate().map(|(index, lane)| {
            shards.iter().skip(index).step_by(lanes).try_fold(Evidence::default(), |sum, shard| {
                (!control.should_stop()).then(|| sum + lane.learn(tables, shard, censor))
            })
        });
        sums.collect::<Vec<_>>().into_iter().try_fold(Evidence::default(), |sum, part| Some(sum + part?))
    }

    /// The M step: blends in the counts of the lanes, times `scale`, and renormalises.
    #[inline(always)]
    fn maximise(&mut self, scale: f32, Update { rate, prior, discount, hmm }: Update) {
        let (first, others) = self.lanes.split_at_mut(1);
        let gradient = &mut *first[0].gradient;
        for lane in others {
            gradient.iter_mut().zip(&mut *lane.gradient).for_each(|(sum, part)| *sum += std::mem::take(part));
        }
        let own_discount = if hmm { 0.0 } else { discount };
        for ((count, weight), slope) in self.counts.iter_mut().zip(&mut *self.tables.forward).zip(gradient) {
            *count = ((1.0 - rate) * *count + rate * scale * *weight * std::mem::take(slope)).max(1e-15);
            *weight = discounted(*count, own_discount);
        }
        for row in self.tables.forward.chunks_exact_mut(self.tables.layout.width).filter(|_| prior > 0.0) {
            row[..self.tables.layout.states].iter_mut().for_each(|count| *count += prior);
        }
        if hmm {
            self.tables.factorise(discount);
        }
        self.tables.normalise();
    }
}

/// A smooth form of `count - discount` that stays positive.
#[inline(always)]
fn discounted(count: f32, discount: f32) -> f32 {
    count * (count / (count + discount))
}

#[inline(always)]
fn sum(row: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for part in row.as_chunks::<8>().0 {
        for lane in 0..8 {
            sums[lane] += part[lane];
        }
    }
    sums.iter().sum()
}

impl Layout {
    /// A table that holds, for each parameter, `scale` times the `visits` of the state that it leaves.
    fn spread(self, visits: &[f64], scale: f64) -> Floats {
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
    fn factorise(&mut self, discount: f32) {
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
    fn normalise(&mut self) {
        let Layout { states, width, .. } = self.layout;
        let (arcs, ends) = self.forward.split_at_mut(self.layout.initial());
        let (initial, stops) = ends.split_at_mut(width);
        let mut totals: Vec<f32> = stops[..states].iter().map(|stop| stop + 1e-30).collect();
        for (row, state) in arcs.chunks_exact(width).zip((0..states).cycle()) {
            totals[state] += sum(row);
        }
        let starts = sum(initial) + 1e-30;
        for (row, total) in
            arcs.chunks_exact_mut(width).zip(totals.iter().cycle()).chain([(initial, &starts)])
        {
            let scale = total.recip();
            row[..states].iter_mut().for_each(|weight| *weight = (*weight * scale).max(FLOOR));
            row[states..].fill(0.0);
        }
        stops.iter_mut().zip(&totals).for_each(|(stop, total)| *stop = (*stop / total).max(FLOOR));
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
