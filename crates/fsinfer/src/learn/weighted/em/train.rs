//! One run of stepwise EM.
//!
//! Each update blends the expected counts of a few shards into running counts, at a rate that
//! falls in the second half of the run. The last rounds take every shard at once, which is plain EM.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::corpus::{Corpus, Shard};
use super::kernel::{Evidence, Workspace};
use super::tables::{Floats, Layout, Tables, discounted, sum};
use crate::Control;
use crate::machine::weighted::Weights;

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
        let Some(fitted) = trainer.round(batch, update) else {
            // Even a part of the first round improves on the start.
            if best.curve.is_empty() {
                best.weights = trainer.tables.weights();
            }
            break;
        };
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
        self.lanes.resize_with(lanes, || Workspace::new(layout));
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
        if prior > 0.0 {
            let Layout { states, width, .. } = self.tables.layout;
            let priors =
                Vec::from_iter((0..16 * width).map(|at| if at % width < states { prior } else { 0.0 }));
            for rows in self.tables.forward.chunks_mut(priors.len()) {
                rows.iter_mut().zip(&priors).for_each(|(count, prior)| *count += prior);
            }
        }
        if hmm {
            self.tables.factorise(discount);
        }
        self.tables.normalise();
    }
}
