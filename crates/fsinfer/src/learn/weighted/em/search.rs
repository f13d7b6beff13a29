//! Restarts, and the choice of the number of states.

use std::ops::Range;

use rayon::prelude::*;

use super::corpus::{Corpus, Labels, Shape};
use super::tables::{LINE, Layout};
use super::train::{Fit, Plan, train, updates};
use super::{Em, start};
use crate::learn::weighted::tally::Tally;
use crate::learn::weighted::{LADDER, climb, completion, spectral};
use crate::machine::weighted::{MAX_STATES, Weights};
use crate::{Control, Error, Result, Sample};

/// The most numbers in one table of parameters, or in the vectors of one shard.
const MAX_TABLE: usize = 1 << 25;
/// The work to spend on the restarts of one size, in multiplications.
const RESTART_WORK: f64 = 6e10;
/// No larger size is tried once a single run would cost this much.
const RUN_WORK: f64 = 6e11;
/// The runs by which a size is judged, unless their number is given. The chosen size gets the rest.
const TRIAL_RUNS: usize = 4;
/// A run makes about this many updates, in at least this many rounds.
const UPDATES: usize = 600;
const LEAST_ROUNDS: usize = 12;
/// With more labels than this, substitutions that one state uses less than this often are dropped.
const FEW_LABELS: usize = 64;
const LEAST_USES: f64 = 0.01;
/// A spectral start helps only small machines.
const MOST_SPECTRAL_STATES: usize = 12;

/// The one-state machine of `corpus`, or without one, the machine whose labels are equally likely.
pub(super) fn one_state(labels: &Labels, corpus: Option<&Corpus>, control: &Control) -> Weights {
    let flat = Weights { initial: vec![1.0], arcs: vec![1.0; labels.edits.len()], stops: vec![1.0] };
    let flat = start::normalised(flat);
    let Some(corpus) = corpus else { return flat };
    let rounds = match labels.shape {
        Shape::Strings => 1,
        _ => (200 / updates(corpus, labels.edits.len())).clamp(6, 40),
    };
    let plan = Plan { rounds, from: 0.0, rate: 0.6, prior: 0.02, discount: 0.0, hmm: false };
    train(&flat, corpus, None, plan, control).weights
}

/// `labels` and their one-state machine `base`, without the substitutions that it would almost
/// never use in this many `examples`. Most are of two symbols that merely occur in one pair.
fn useful(labels: &Labels, base: &Weights, examples: f64) -> (Labels, Weights) {
    let steps = examples / base.stops[0];
    let all = labels.edits.iter().zip(&base.arcs);
    let (edits, arcs) = all.filter(|&(edit, share)| edit.size() == 1 || share * steps > LEAST_USES).unzip();
    (Labels::of(labels.shape, edits), start::normalised(Weights { arcs, ..base.clone() }))
}

/// A sample made ready for many runs of EM.
pub(crate) struct Search<'a> {
    pub(super) labels: Labels,
    tally: &'a Tally,
    /// The examples to train on and to hold out, unless all are trained on.
    parts: Option<&'a [Tally; 2]>,
    train: Corpus,
    held: Option<Corpus>,
    /// The one-state machine.
    pub(super) base: Weights,
}

impl<'a> Search<'a> {
    pub fn new(
        shape: Shape,
        sample: &Sample,
        tally: &'a Tally,
        parts: Option<&'a [Tally; 2]>,
        control: &Control,
    ) -> Result<Self> {
        let (mut labels, trained) =
            (Labels::new(shape, sample, tally)?, parts.map_or(tally, |parts| &parts[0]));
        let mut corpus = Corpus::new(&labels, trained, &control.share(0.25)).ok_or(Error::Stopped)?;
        let mut base = one_state(&labels, Some(&corpus), &control.share(0.2));
        if shape == Shape::Pairs && labels.edits.len() > FEW_LABELS && corpus.is_whole {
            let (fewer, fewer_base) = useful(&labels, &base, trained.total);
            if let Some(lighter) =
                Corpus::new(&fewer, trained, &control.share(0.5)).filter(|new| new.is_whole)
            {
                (labels, base, corpus) = (fewer, fewer_base, lighter);
            }
        }
        let held = parts.and_then(|parts| Corpus::new(&labels, &parts[1], &control.share(0.1)));
        Ok(Self { labels, tally, parts, train: corpus, held, base })
    }

    /// What a user should know if there was no time to train on every example.
    pub(super) fn remark(&self) -> Option<String> {
        let percent = 100.0 * self.train.total / self.tally.total;
        (!self.train.is_whole)
            .then(|| format!("there was time to learn from only {percent:.1}% of the examples"))
    }

    /// The numbers in the largest table that a run with this many states holds.
    fn table(&self, states: usize) -> usize {
        let layout = Layout::new(states, self.labels.edits.len());
        let nodes = self
            .train
            .shards
            .iter()
            .chain(self.held.iter().flat_map(|held| &held.shards))
            .map(|shard| shard.nodes);
        layout.len().max(nodes.max().unwrap_or(0) * layout.width / 8)
    }

    /// Whether a run with this many states is cheap enough to try unasked.
    pub fn affords(&self, states: usize) -> bool {
        states <= MAX_STATES && self.table(states) <= MAX_TABLE / 8 && self.work(states) <= RUN_WORK
    }

    /// Whether a machine has so few parameters that it bears noisy updates. Its likelihood is often
    /// flat, so it also needs more of them.
    fn is_small(&self, states: usize) -> bool {
        (2..=8).contains(&states) && self.labels.edits.len() <= FEW_LABELS
    }

    /// The usual number of rounds in a run.
    pub fn rounds(&self, states: usize) -> usize {
        let updates = updates(&self.train, self.labels.edits.len());
        let stretch = if updates > 1 && self.is_small(states) { 4 } else { 1 };
        (stretch * UPDATES / updates).max(LEAST_ROUNDS)
    }

    /// About how many multiplications one run costs.
    pub fn work(&self, states: usize) -> f64 {
        let layout = Layout::new(states, self.labels.edits.len());
        let renormalising = 20 * layout.len() * updates(&self.train, layout.labels);
        let passes = 3 * self.train.arcs * (states + 32) * layout.width.max(LINE);
        self.rounds(states) as f64 * (passes + renormalising) as f64
    }

    fn plan(&self, options: &Em, states: usize) -> Plan {
        Plan {
            rounds: options.rounds.unwrap_or(self.rounds(states)),
            from: 0.0,
            rate: if options.hmm || self.is_small(states) { 0.9 } else { 0.6 },
            prior: if self.is_small(states) { 0.001 } else { 0.02 },
            discount: if self.labels.shape == Shape::Strings { 0.3 } else { 0.1 },
            hmm: options.hmm,
        }
    }

    /// Run number `index` with this many states: from a random machine, with `guide` blended in.
    pub fn run(
        &self,
        options: &Em,
        states: usize,
        index: usize,
        guide: Option<&Weights>,
        control: &Control,
    ) -> Fit {
        let noise = start::random(&self.base, states, &mut control.rng((states * 1024 + index) as u64));
        let start = guide.map(|guide| start::blended(guide, 0.01, &noise)).unwrap_or(noise);
        train(&start, &self.train, self.held.as_ref(), self.plan(options, states), control)
    }

    fn spectral_start(&self, states: usize, control: &Control) -> Option<Weights> {
        let tally = self.parts.map_or(self.tally, |parts| &parts[0]);
        let signed = match self.labels.shape {
            _ if !(2..=MOST_SPECTRAL_STATES).contains(&states) => None,
            Shape::Strings => spectral::sketch(tally, self.labels.edits.len(), states, control),
            Shape::Pairs => completion::sketch(tally, &self.labels.edits, states, control),
            Shape::Nested => None,
        };
        start::rotated(&signed?)
    }

    /// The number of runs with this many states. Unless it is given it is even, for two threads.
    fn runs(&self, options: &Em, states: usize) -> usize {
        let affordable = 2 * (RESTART_WORK / 2.0 / self.work(states)) as usize;
        let least = if self.is_small(states) { 4 } else { 2 };
        options.restarts.unwrap_or(if states == 1 { 1 } else { affordable.clamp(least, 12) })
    }

    /// The best of the runs with these `numbers`. Of several, number 0 has a spectral start.
    fn restarts(&self, options: &Em, states: usize, numbers: Range<usize>, control: &Control) -> Fit {
        let (first, count) = (numbers.start, numbers.len());
        let run = |index: usize| {
            let control = control.share(if count > rayon::current_num_threads() { 0.5 } else { 1.0 });
            let guide =
                (index == 0 && count > 1).then(|| self.spectral_start(states, &control.share(0.3))).flatten();
            (index == first || !control.should_stop())
                .then(|| (index, self.run(options, states, index, guide.as_ref(), &control)))
        };
        let fits = numbers.into_par_iter().with_max_len(1).filter_map(run);
        let best = fits.max_by(|a, b| a.1.score.total_cmp(&b.1.score).then(b.0.cmp(&a.0)));
        best.expect("the first run is never skipped").1
    }

    /// The best machine of the size that `options` give, or of the size that generalises best.
    pub fn best(&self, options: &Em, control: &Control) -> Result<Fit> {
        if let Some(states) = options.states {
            if self.table(states) > MAX_TABLE {
                return Err(Error::Limit(format!(
                    "{states} states need tables of {} numbers for these examples, and at most {MAX_TABLE} fit; lower --states",
                    self.table(states)
                )));
            }
            return Ok(self.restarts(options, states, 0..self.runs(options, states), control));
        }
        let sizes = LADDER.into_iter().filter(|&states| states == 1 || self.affords(states));
        let margin = self.held.as_ref().map_or(1e-5, |held| 2.0 / held.total);
        let trials = |states: usize| options.restarts.unwrap_or(self.runs(options, states).min(TRIAL_RUNS));
        let best = climb(sizes, margin, |states| {
            control.progress("trying sizes", states as u64, None);
            let fit = (states == 1 || !control.should_stop())
                .then(|| self.restarts(options, states, 0..trials(states), &control.share(0.5)))?;
            Some((self.loss(&fit), fit))
        });
        let best = best.expect("one state is always tried");
        let states = best.weights.states();
        let rest = Some(trials(states)..self.runs(options, states));
        let rest = rest.filter(|rest| !rest.is_empty() && !control.should_stop());
        let rival = rest.map(|rest| self.restarts(options, states, rest, control));
        Ok(rival.filter(|rival| rival.score > best.score).unwrap_or(best))
    }

    /// The held-out loss; without held-out examples, the training loss and a charge for each parameter.
    fn loss(&self, fit: &Fit) -> f64 {
        if self.held.is_some() {
            return -fit.score;
        }
        let total = self.tally.total;
        let used = start::pruned(&fit.weights, total).all().filter(|&weight| weight > 0.0).count();
        0.5 * (total + 1.0).ln() * used as f64 / total - fit.score
    }

    /// The weights of each run after a few more rounds on all the examples, tidied.
    pub fn finish(&self, runs: &[(&Em, &Fit)], control: &Control) -> Vec<Weights> {
        let is_wanted =
            self.parts.is_some() && self.train.is_whole && !runs.is_empty() && !control.should_stop();
        let all = is_wanted.then(|| Corpus::new(&self.labels, self.tally, &control.share(0.5)));
        let all = all.flatten().filter(|all| all.is_whole);
        let finish = |&(options, fit): &(&Em, &Fit)| {
            let states = fit.weights.states();
            let from = if self.is_small(states) { 0.3 } else { 0.7 };
            let rounds = ((1.0 - from) * fit.curve.len() as f64).ceil().max(1.0) as usize;
            let plan = Plan { rounds, from, ..self.plan(options, states) };
            let refined = all.as_ref().map(|all| train(&fit.weights, all, None, plan, control).weights);
            self.tidy(options, refined.as_ref().unwrap_or(&fit.weights))
        };
        runs.par_iter().with_max_len(1).map(finish).collect()
    }

    /// `weights` without the arcs that the examples never use, nor such states unless `options` ask for them.
    pub fn tidy(&self, options: &Em, weights: &Weights) -> Weights {
        let pruned = start::pruned(weights, self.tally.total);
        if options.states.is_some() { pruned } else { start::trimmed(&pruned) }
    }
}
