//! Unsupervised spectral learning, after Bailly, Carreras and Quattoni: complete a Hankel matrix
//! of which only sums can be observed, and then recover a machine from it.

pub(super) mod constraints;
mod lbfgs;
mod pairs;
mod pattern;
mod ranking;
mod solve;

use pairs::{Basis, PairHankel};
use ranking::{Completed, completions};
pub(super) use ranking::{Hankel, complete};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(super) use solve::Factors;
use solve::Problem;

use super::em::fallback::{one_state, with_fallback};
use super::no_distribution;
use super::tally::Tally;
use crate::machine::weighted::{Edit, EditWeights, WeightedTransducer, Weights};
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// The highest rank of a completion.
const MAX_RANK: usize = 32;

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
        let completing = control.share(0.8);
        let completed = PairHankel::new(&tally, basis, &completing).and_then(|hankel| {
            Ok((complete(&hankel, &tally, self.solver, self.states, &completing)?, hankel.edits))
        });
        if let Err(Error::Stopped) = completed {
            let machine = WeightedTransducer::new(one_state(sample, &tally, control)?, None);
            let mut model = Model::new(machine.ok_or_else(no_distribution)?, sample.signature());
            model.note("there was no time to complete the matrix, so the machine has one state");
            return Ok(model);
        }
        let (Completed { mut machine, report }, edits) = completed?;
        // The machine of a whole basis leaves the long pairs out, and so may a table that sums to 1.
        let mut unexplained = 0.0;
        if let Some(totals) = machine.totals().filter(|_| basis.is_whole || tally.listed == Some(1.0)) {
            machine.initial.iter_mut().for_each(|weight| *weight /= totals.mass);
            unexplained = if basis.is_whole { 1.0 - totals.mass } else { 0.0 };
        }
        let machine = EditWeights::new(&edits, &machine);
        Ok(report.record(with_fallback(machine, unexplained, sample, &tally, control)?))
    }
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
    let problem = Problem::new(hankel.constraints(), &frequencies, tally, control);
    let found = hankel.recover(&completions(problem, Solver::Greedy, rank).last()?, rank)?;
    let zeros = vec![0.0; rank * rank];
    let matrix = |edit| hankel.edits.binary_search(edit).map_or(&zeros[..], |label| found.matrix(label));
    Some(Weights { arcs: edits.iter().flat_map(matrix).copied().collect(), ..found.clone() })
}
