//! Unsupervised spectral learning, after Bailly, Carreras and Quattoni: complete a Hankel matrix
//! of which only sums can be observed, and then recover a machine from it.

pub(super) mod constraints;
mod pairs;
mod solve;

use std::collections::BTreeMap;
use std::iter::repeat;

use constraints::Constraints;
use fsinfer_numeric::Svd;
use pairs::{Basis, PairHankel};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(super) use solve::Factors;
use solve::Problem;

use super::spectral::no_distribution;
use super::tally::Tally;
use super::{em, record_series};
use crate::machine::weighted::{Edit, EditWeights, Weights};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample};

/// The highest rank of a completion.
pub(super) const MAX_RANK: usize = 32;
/// The most entries of a matrix that is cheap to fit several times over.
const SMALL_MATRIX: usize = 50_000;
/// The highest rank that is tried unasked.
const USUAL_RANK: usize = 12;

/// How a matrix of low rank is sought.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// Add one rank at a time, and refit. The more accurate.
    #[default]
    Greedy,
    /// Minimise the nuclear norm. Convex, but its minimum is seldom the true matrix.
    Fista,
}

/// A weighted transducer from unaligned pairs, by completing a Hankel matrix at low rank.
///
/// It sees only short pairs, and is accurate only when they repeat, as over small alphabets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Completion {
    /// The rank, unless a lower one fits clearly better. By default it is chosen on held-out examples.
    #[schemars(range(min = 1, max = MAX_RANK))]
    pub states: Option<usize>,
    /// How a matrix of low rank is sought.
    pub solver: Solver,
    /// The most symbols, on both sides together, of a pair in the basis. By default 3, or more
    /// when short pairs are rare.
    #[schemars(range(min = 1, max = 16))]
    pub basis_length: Option<usize>,
}

impl Learner for Completion {
    const NAME: &'static str = "completion";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let (tally, (inputs, outputs)) = (Tally::of(sample), sample.pairs()?);
        let alphabets = [inputs, outputs].map(|column| column.alphabet().len());
        let basis = Basis::choose(&tally, alphabets, self.basis_length, self.solver == Solver::Greedy);
        let hankel = PairHankel::new(&tally, basis, control)?;
        let Completed { mut machine, report } =
            complete(&hankel, &tally, self.solver, self.states, &control.share(0.85))?;
        // The machine of a whole basis leaves the long pairs out, and so may a table that sums to 1.
        let mut unexplained = 0.0;
        if let Some(totals) = machine.totals().filter(|_| basis.is_whole || tally.listed == Some(1.0)) {
            machine.initial.iter_mut().for_each(|weight| *weight /= totals.mass);
            unexplained = if basis.is_whole { 1.0 - totals.mass } else { 0.0 };
        }
        Ok(report.record(em::with_fallback(
            EditWeights::new(&hankel.edits, &machine),
            unexplained,
            sample,
            &tally,
            control,
        )?))
    }
}

/// A Hankel matrix to complete, and the machines that its completions give.
pub(super) trait Hankel {
    type Machine;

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
pub(super) struct Completed<M> {
    pub machine: M,
    pub report: Report,
}

/// How a completion went.
pub(super) struct Report {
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
fn completions(problem: Problem, solver: Solver, most: usize) -> impl Iterator<Item = Factors> {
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
    loss: &'a dyn Fn(&[f64]) -> f64,
    best: BTreeMap<usize, Candidate<H::Machine>>,
}

impl<H: Hankel> Ranking<'_, H> {
    fn offer(&mut self, x: &Factors, rank: usize) {
        let Some(machine) = self.hankel.recover(x, rank) else { return };
        let loss = (self.loss)(&self.hankel.predict(&machine)).min(f64::MAX);
        if self.best.get(&rank).is_none_or(|best| loss < best.loss) {
            self.best.insert(rank, Candidate { machine, rank, loss, x: x.clone() });
        }
    }

    /// Offers `x`, and if the matrix is small, longer fits of it. A small matrix leaves some
    /// directions loose, so the length of fit that gives the best machine varies.
    fn offer_refits(&mut self, x: &Factors, rank: usize) {
        self.offer(x, rank);
        if self.problem.constraints.pattern.values.len() <= SMALL_MATRIX {
            for effort in [1, 2, 3] {
                self.offer(&self.problem.refined(x.clone(), effort), rank);
            }
        }
    }

    /// Tries ranks up to `most`, or if it `may_stop`, until they no longer help.
    ///
    /// Greedy growth can stall at the right rank and escape at the next, so each completion is
    /// also cut back by one rank and refitted.
    fn grow(&mut self, solver: Solver, most: usize, may_stop: bool) {
        for (x, rank) in completions(self.problem, solver, most + 1).zip(1..) {
            if solver == Solver::Greedy && rank <= most && (may_stop || rank == most) {
                self.offer_refits(&x, rank);
            } else if rank <= most {
                self.offer(&x, rank);
            }
            if solver == Solver::Greedy && rank > 2 && (may_stop || rank > most) {
                self.offer(&x, rank - 1);
                self.offer_refits(&self.problem.refined(x.truncated(rank - 1), 1), rank - 1);
            }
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
    let problem = Problem { constraints: hankel.constraints(), frequencies: &train, control };
    let mut ranking = Ranking { hankel, problem, loss: &chi_square, best: BTreeMap::new() };
    ranking.grow(solver, USUAL_RANK, true);
    ranking.least().map(|least| least.rank)
}

/// The machine that `solver` finds, of this rank unless a lower one fits clearly better.
pub(super) fn complete<H: Hankel>(
    hankel: &H,
    tally: &Tally,
    solver: Solver,
    states: Option<usize>,
    control: &Control,
) -> Result<Completed<H::Machine>> {
    let rank = states.or_else(|| held_out_rank(hankel, tally, solver, &control.share(0.5)));
    let frequencies = tally.frequencies(&tally.weights);
    let problem = Problem { constraints: hankel.constraints(), frequencies: &frequencies, control };
    let judged = &frequencies[..hankel.judged()];
    let distance = |predicted: &[f64]| {
        judged.iter().zip(predicted.iter().chain(repeat(&0.0))).map(|(a, b)| (a - b).abs()).sum()
    };
    let mut ranking = Ranking { hankel, problem, loss: &distance, best: BTreeMap::new() };
    ranking.grow(solver, rank.unwrap_or(USUAL_RANK), rank.is_none() && tally.listed.is_some());
    let near = ranking.near_best();
    let found = *if states.is_some() { near.last() } else { near.first() }.ok_or_else(no_distribution)?;
    if solver == Solver::Greedy {
        let effort = if tally.listed.is_some() { 16 } else { 4 };
        ranking.offer(&problem.refined(ranking.best[&found].x.clone(), effort), found);
    }
    let Candidate { machine, loss, x, .. } = ranking.best.remove(&found).ok_or_else(no_distribution)?;
    let share: f64 = frequencies[..tally.up_to(hankel.observed())].iter().sum();
    let mut notes = vec![format!(
        "The basis observes examples of up to {} symbols, which weigh {share:.3}. The L1 error on short examples is {loss:.2e}.",
        hankel.observed()
    )];
    notes.extend(match (states, rank) {
        (Some(asked), _) => (asked != found).then(|| format!("Rank {found} fits better than rank {asked}.")),
        (None, Some(_)) => Some("The rank was chosen on a held-out tenth.".to_owned()),
        (None, None) => Some("The rank was chosen by its fit to the training examples.".to_owned()),
    });
    notes.extend(tally.remark());
    let singular_values = Svd::of_product(&x.left, &x.right).values;
    Ok(Completed { machine, report: Report { observed: hankel.observed(), singular_values, notes } })
}

/// A quick transducer over `edits`, as a start for EM, if the alphabets are small enough.
pub(super) fn sketch(tally: &Tally, edits: &[Edit], rank: usize, control: &Control) -> Option<Weights> {
    let alphabets = [
        edits.iter().filter(|edit| edit.output.is_none()).count(),
        edits.iter().filter(|edit| edit.input.is_none()).count(),
    ];
    let basis =
        Some(Basis::choose(tally, alphabets, None, false)).filter(|basis| basis.alphabets.is_some())?;
    let hankel = PairHankel::new(tally, basis, control).ok()?;
    let frequencies = tally.frequencies(&tally.weights);
    let problem = Problem { constraints: hankel.constraints(), frequencies: &frequencies, control };
    let found = hankel.recover(&completions(problem, Solver::Greedy, rank).last()?, rank)?;
    let zeros = vec![0.0; rank * rank];
    let matrix = |edit| hankel.edits.binary_search(edit).map_or(&zeros[..], |label| found.matrix(label));
    Some(Weights { arcs: edits.iter().flat_map(matrix).copied().collect(), ..found.clone() })
}
