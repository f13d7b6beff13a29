//! Completing a matrix at one rank after another, and choosing among the machines that result.

use std::collections::BTreeMap;
use std::iter::repeat;

use fsinfer_numeric::Svd;
use rayon::prelude::*;

use super::Solver;
use super::constraints::Constraints;
use super::solve::{Factors, Problem};
use crate::learn::weighted::tally::Tally;
use crate::learn::weighted::{no_distribution, record_series};
use crate::{Control, Model, Result};

/// The most entries of a matrix that is cheap to fit several times over.
const SMALL_MATRIX: usize = 50_000;
/// The highest rank that is tried unasked.
const USUAL_RANK: usize = 12;

/// A Hankel matrix to complete, and the machines that its completions give.
pub(crate) trait Hankel: Sync {
    type Machine: Send + Sync;

    fn constraints(&self) -> &Constraints;

    /// The most symbols of an example whose probability is observed.
    fn observed(&self) -> usize;

    /// The number of examples, shortest first, on which machines are compared.
    fn judged(&self) -> usize;

    /// The machine of exactly this rank, if `x` gives one.
    fn recover(&self, x: &Factors, rank: usize) -> Option<Self::Machine>;

    /// The probability of each example that is judged.
    fn predict(&self, machine: &Self::Machine) -> Vec<f64>;
}

/// A machine from a completed matrix.
pub(crate) struct Completed<M> {
    pub machine: M,
    pub report: Report,
}

/// How a completion went.
pub(crate) struct Report {
    observed: usize,
    singular_values: Vec<f64>,
    notes: Vec<String>,
}

impl Report {
    pub fn record(self, mut model: Model) -> Model {
        model.fact("observed_size", self.observed);
        model.record.notes.extend(self.notes);
        record_series(&mut model, "singular_values", &self.singular_values);
        model
    }
}

/// Completions of rank 1, 2, …, each with the matrix that it is recovered from.
pub(super) fn completions(problem: Problem, solver: Solver, most: usize) -> impl Iterator<Item = Factors> {
    let relaxed = (solver == Solver::Fista).then(|| problem.fista(most + 12));
    let mut x = problem.nothing();
    (1..=most).map_while(move |rank| {
        if relaxed.is_some() || (rank > 1 && problem.control.should_stop()) {
            return relaxed.clone();
        }
        problem.control.progress("completing", rank as u64, None);
        x = problem.refined(problem.grown(&x)?, 1);
        Some(x.clone())
    })
}

/// A machine, and the completion that it came from.
struct Candidate<M> {
    machine: M,
    rank: usize,
    loss: f64,
    x: Factors,
}

/// Finds the best machine of each rank, as `loss` judges their predictions.
struct Ranking<'a, H: Hankel> {
    hankel: &'a H,
    problem: Problem<'a>,
    loss: &'a (dyn Fn(&[f64]) -> f64 + Sync),
    best: BTreeMap<usize, Candidate<H::Machine>>,
}

impl<H: Hankel> Ranking<'_, H> {
    fn candidate(&self, x: Factors, rank: usize) -> Option<Candidate<H::Machine>> {
        let machine = self.hankel.recover(&x, rank)?;
        let loss = (self.loss)(&self.hankel.predict(&machine)).min(f64::MAX);
        Some(Candidate { machine, rank, loss, x })
    }

    /// The machine of `x`, and if the matrix is small, those of longer fits. A small matrix leaves
    /// some directions loose, so the length of fit that gives the best machine varies.
    fn refits(&self, x: &Factors, rank: usize) -> Vec<Candidate<H::Machine>> {
        let efforts = if self.problem.entries() <= SMALL_MATRIX { 0..4 } else { 0..1 };
        let fit = |effort: usize| match effort {
            0 => Some(x.clone()),
            _ => (!self.problem.control.should_stop()).then(|| self.problem.refined(x.clone(), effort)),
        };
        efforts.into_par_iter().filter_map(|effort| self.candidate(fit(effort)?, rank)).collect()
    }

    /// The machines of one rank less than `x`, as it is and refitted.
    fn cut_back(&self, x: &Factors, rank: usize) -> Vec<Candidate<H::Machine>> {
        let (plain, refitted) = rayon::join(
            || self.candidate(x.clone(), rank - 1),
            || self.refits(&self.problem.refined(x.truncated(rank - 1), 1), rank - 1),
        );
        plain.into_iter().chain(refitted).collect()
    }

    fn keep(&mut self, candidates: impl IntoIterator<Item = Candidate<H::Machine>>) {
        for found in candidates {
            if self.best.get(&found.rank).is_none_or(|best| found.loss < best.loss) {
                self.best.insert(found.rank, found);
            }
        }
    }

    /// Tries ranks up to `most`, or if it `may_stop`, until they no longer help.
    ///
    /// Greedy growth can stall at the right rank and escape at the next, so each completion is
    /// also cut back by one rank and refitted.
    fn grow(&mut self, solver: Solver, most: usize, may_stop: bool) {
        let (is_greedy, control) = (solver == Solver::Greedy, self.problem.control);
        let mut completions =
            completions(self.problem, solver, most + usize::from(is_greedy)).zip(1..).peekable();
        while let Some((x, rank)) = completions.next() {
            let own = || match rank {
                _ if rank > most => Vec::new(),
                _ if is_greedy && (may_stop || rank == most) => self.refits(&x, rank),
                _ => Vec::from_iter(self.candidate(x.clone(), rank)),
            };
            let is_cut = is_greedy && rank > 2 && (may_stop || rank > most) && !control.should_stop();
            let lower = || if is_cut { self.cut_back(&x, rank) } else { Vec::new() };
            // A completion that is sure to be wanted is made meanwhile.
            let ahead = || _ = (!may_stop).then(|| completions.peek());
            let ((), (own, lower)) = rayon::join(ahead, || rayon::join(own, lower));
            self.keep(own.into_iter().chain(lower));
            let Some(least) = self.least() else { continue };
            if may_stop && (least.loss < 1e-6 || rank >= (least.rank + 3).max(6)) {
                break;
            }
        }
    }

    fn least(&self) -> Option<&Candidate<H::Machine>> {
        self.best.values().min_by(|a, b| a.loss.total_cmp(&b.loss))
    }

    /// The ranks whose loss is near the least, lowest first.
    fn near_best(&self) -> Vec<usize> {
        let Some(least) = self.least().map(|least| least.loss) else { return Vec::new() };
        let slack = 0.05 * least.min((self.loss)(&[]) - least).max(0.0) + 1e-7;
        self.best.values().filter(|found| found.loss <= least + slack).map(|found| found.rank).collect()
    }
}

/// The rank that predicts held-out examples best, unless too few examples repeat to tell.
fn held_out_rank(hankel: &impl Hankel, tally: &Tally, solver: Solver, control: &Control) -> Option<usize> {
    let [train, held] = tally.thin(&mut control.rng(0)).filter(|_| tally.repeats())?;
    let [train, held, all] = [&train, &held, &tally.weights].map(|weights| tally.frequencies(weights));
    let chi_square =
        |predicted: &[f64]| (0..predicted.len()).map(|at| (predicted[at] - held[at]).powi(2) / all[at]).sum();
    let problem = Problem::new(hankel.constraints(), &train, tally, control);
    let mut ranking = Ranking { hankel, problem, loss: &chi_square, best: BTreeMap::new() };
    ranking.grow(solver, USUAL_RANK, true);
    ranking.least().map(|least| least.rank)
}

/// The machine that `solver` finds, of this rank unless a lower one fits clearly better.
pub(crate) fn complete<H: Hankel>(
    hankel: &H,
    tally: &Tally,
    solver: Solver,
    states: Option<usize>,
    control: &Control,
) -> Result<Completed<H::Machine>> {
    let rank = states.or_else(|| held_out_rank(hankel, tally, solver, &control.share(0.5)));
    let frequencies = tally.frequencies(&tally.weights);
    let problem = Problem::new(hankel.constraints(), &frequencies, tally, control);
    let judged = &frequencies[..hankel.judged()];
    let distance = |predicted: &[f64]| {
        judged.iter().zip(predicted.iter().chain(repeat(&0.0))).map(|(a, b)| (a - b).abs()).sum()
    };
    let mut ranking = Ranking { hankel, problem, loss: &distance, best: BTreeMap::new() };
    ranking.grow(solver, rank.unwrap_or(USUAL_RANK), rank.is_none() && tally.listed.is_some());
    let near = ranking.near_best();
    let Some(&found) = (if states.is_some() { near.last() } else { near.first() }) else {
        control.check()?;
        return Err(no_distribution());
    };
    if solver == Solver::Greedy && !control.should_stop() {
        let effort = if tally.listed.is_some() { 16 } else { 4 };
        ranking.keep(ranking.candidate(problem.refined(ranking.best[&found].x.clone(), effort), found));
    }
    let Candidate { machine, loss, x, .. } = ranking.best.remove(&found).ok_or_else(no_distribution)?;
    let share: f64 = frequencies[..tally.up_to(hankel.observed())].iter().sum();
    let mut notes = vec![format!(
        "the basis observes examples of up to {} symbols, which weigh {share:.3}; the L1 error on short ones is {loss:.2e}",
        hankel.observed()
    )];
    notes.extend(match (states, rank) {
        (Some(asked), _) => (asked != found).then(|| format!("rank {found} fits better than rank {asked}")),
        (None, Some(_)) => Some("the rank was chosen on a held-out tenth".to_owned()),
        (None, None) => Some("the rank was chosen by its fit to the training examples".to_owned()),
    });
    notes.extend(tally.remark());
    let singular_values = Svd::of_product(&x.left, &x.right).values;
    Ok(Completed { machine, report: Report { observed: hankel.observed(), singular_values, notes } })
}
