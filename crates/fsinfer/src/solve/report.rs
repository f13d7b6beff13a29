//! A solution as plain data.

use std::ops::ControlFlow;

use serde::Serialize;

use super::count::Count;
use super::solution::Verdict;
use super::system::BEFORE;
use super::{Counted, MAX_LENGTH, Solution, rank};
use crate::machine::transducer::Context;
use crate::{Error, Result, Sample, Symbol};

/// Unseen edges are listed only for a structure of at most this many edges.
const MAX_LISTED_UNSEEN: usize = 500;
/// An edge's candidates are left out if they exceed its share of this many symbols.
const MAX_LISTED_SYMBOLS: usize = 10_000_000;
/// Without `ask`, questions are sought only up to this dimension.
const MAX_UNASKED: usize = 20_000;

/// What the pairs say of one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// All solutions agree on it.
    Known,
    /// Two solutions differ on it.
    Ambiguous,
    /// No pair uses it.
    Unseen,
    /// The budget ran out before either could be shown.
    Undecided,
}

/// The initial output, a transition's output or a final output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EdgeReport {
    /// `initial`, a state and the symbol read, or `final` and a state.
    pub name: String,
    /// What the pairs say of it.
    pub status: Status,
    /// Its candidates, shortest first: no solution gives it another. Empty if it is unseen, or
    /// they are too many to list.
    pub outputs: Vec<String>,
    /// Whether every candidate was shown to belong to a solution.
    pub exact: bool,
}

/// How many edges have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Tally {
    pub known: usize,
    pub ambiguous: usize,
    pub undecided: usize,
    pub unseen: usize,
}

/// A pair of the sample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pair {
    /// Its position in the sample.
    #[serde(skip)]
    pub row: usize,
    /// Its line, from 1.
    pub line: usize,
    /// Its input.
    pub input: String,
    /// Its output.
    pub output: String,
}

impl Pair {
    /// The pair at `row` of `sample`.
    pub(crate) fn of(sample: &Sample, row: usize) -> Self {
        let output = sample.outputs.as_ref().map(|outputs| outputs.text(row)).unwrap_or_default();
        Self { row, line: sample.origins[row].line as usize, input: sample.inputs.text(row), output }
    }
}

/// All that is known. `None` always means that a budget ran out, or that there is no solution.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The structure, in words.
    pub structure: String,
    /// The number of distinct pairs.
    pub pairs: usize,
    /// Whether there is a solution.
    pub consistent: Option<bool>,
    /// The number of [counted](super::Options::counted) solutions, in decimal.
    pub solutions: Option<String>,
    /// Bounds on the number of all solutions, when it was not found.
    pub solution_bounds: Option<[String; 2]>,
    /// The number of solutions that are onward on the seen edges.
    pub onward_solutions: Option<String>,
    /// Whether `transitions` describe the one onward solution of a sufficient sample.
    pub onward: bool,
    /// The edges. The unseen ones of a large structure are left out.
    pub transitions: Vec<EdgeReport>,
    /// How many edges have each status.
    pub tally: Tally,
    /// How many edges the pairs force up to shifts: an input that uses no others has one output.
    pub forced: Option<usize>,
    /// The lines of pairs that have no solution together.
    pub conflict: Vec<usize>,
    /// Those pairs.
    pub conflict_pairs: Vec<Pair>,
    /// Whether the conflict was shown to end when any one of them is removed.
    pub conflict_minimal: Option<bool>,
    /// Whether the inputs determine the function, whatever the target.
    pub sufficient: Option<bool>,
    /// Whether each two edges that can follow each other do so in some pair.
    pub covers_pairs: bool,
    /// The rank of the inputs' paths.
    pub rank: Option<usize>,
    /// The rank that makes a sample sufficient, unless it overflows 64 bits.
    pub dimension: Option<usize>,
    /// The fewest further inputs that make the sample sufficient.
    pub ask_next: Option<Vec<String>>,
}

/// An edge of the structure, as its source and the symbol that it reads; `None` is the initial one.
type Place = Option<(Context, Option<Symbol>)>;

/// Reports list the initial output, and then each state's transitions and final output.
fn order(place: Place) -> impl Ord {
    place.map(|(context, input)| (context, input.is_none(), input))
}

impl Solution<'_> {
    pub(super) fn place(&self, edge: usize) -> Place {
        let edge = self.problem.system.edges[edge];
        (edge.source != BEFORE).then(|| (self.problem.walker.contexts[edge.source], edge.input))
    }

    pub(super) fn seen_in_order(&self) -> Vec<usize> {
        let mut edges = Vec::from_iter(0..self.problem.system.edges.len());
        edges.sort_by_cached_key(|&edge| order(self.place(edge)));
        edges
    }

    pub(super) fn name(&self, place: Place) -> String {
        let Some((context, input)) = place else { return "initial".to_owned() };
        let state = self.problem.walker.structure.name(context, &self.problem.inputs);
        match input {
            Some(input) => [&state, " ", self.problem.inputs.alphabet.name(input)].concat(),
            None => format!("final {state}"),
        }
    }

    pub(super) fn tally(&self) -> Tally {
        let seen = self.problem.system.edges.len();
        let mut tally = Tally { unseen: self.problem.walker.structure.edges() - seen, ..Tally::default() };
        for edge in 0..seen {
            match self.edge(edge).0 {
                Status::Known => tally.known += 1,
                Status::Ambiguous => tally.ambiguous += 1,
                Status::Undecided | Status::Unseen => tally.undecided += 1,
            }
        }
        tally
    }

    pub(super) fn edge_report(&self, edge: usize) -> EdgeReport {
        let (problem, (status, mut values, mut exact)) = (self.problem, self.edge(edge));
        let allowance = (MAX_LISTED_SYMBOLS / problem.system.edges.len()).max(MAX_LENGTH);
        if values.iter().map(|value| value.len as usize).sum::<usize>() > allowance {
            (values, exact) = (Vec::new(), false);
        }
        values.sort_by_key(|&value| (value.len, problem.system.text(value)));
        let outputs = values.iter().map(|&value| problem.text(&problem.outputs, problem.system.text(value)));
        EdgeReport { name: self.name(self.place(edge)), status, outputs: outputs.collect(), exact }
    }

    fn edge_reports(&self) -> Vec<EdgeReport> {
        let (walker, seen) = (&self.problem.walker, self.problem.system.edges.len());
        if walker.structure.edges() > MAX_LISTED_UNSEEN {
            return self.seen_in_order().into_iter().map(|edge| self.edge_report(edge)).collect();
        }
        let (table, contexts) = walker.structure.expand();
        let mut places = vec![None];
        for (state, context) in table.states().zip(contexts) {
            let inputs =
                table.arcs(state).iter().map(|arc| Some(arc.input)).chain(table.stop(state).map(|_| None));
            places.extend(inputs.map(|input| Some((context, input))));
        }
        places.sort_by_key(|&place| order(place));
        let report = |place: Place| match place.map_or((seen > 0).then_some(0), |at| walker.seen(at.0, at.1))
        {
            Some(edge) => self.edge_report(edge),
            None => {
                EdgeReport { name: self.name(place), status: Status::Unseen, outputs: vec![], exact: false }
            }
        };
        places.into_iter().map(report).collect()
    }

    /// Bounds on the number of all solutions, if there are any.
    pub(super) fn count(&mut self) -> Option<Count> {
        let Verdict::Solvable(network) = &mut self.verdict else { return None };
        network.budget.renew(self.steps);
        Some(network.residue().count())
    }

    /// The number of onward solutions. Unless they were asked for, they get a small budget.
    pub(super) fn count_onward(&mut self) -> Option<u64> {
        let (Verdict::Solvable(network), None) = (&mut self.verdict, &self.onward) else {
            return self.onward.as_ref().map(|_| 1);
        };
        let asked = self.options.counted == Counted::Onward;
        network.budget.renew(if asked { self.steps.saturating_mul(8) } else { self.steps / 20 });
        let mut count = 0;
        let listed = network.enumerate(Counted::Onward, |_| {
            count += 1;
            ControlFlow::Continue(())
        });
        listed.ok().map(|()| count)
    }

    fn report_counts(&mut self, report: &mut Report) {
        let count = self.count();
        let exact = count.as_ref().and_then(Count::exact);
        let bounds = count.filter(|_| exact.is_none());
        report.solution_bounds = bounds.map(|count| [count.least.to_string(), count.most.to_string()]);
        report.onward_solutions = self.count_onward().map(|count| count.to_string());
        report.solutions = match self.options.counted {
            Counted::All => exact,
            Counted::Onward => report.onward_solutions.clone(),
        };
    }

    fn report_sufficiency(&mut self, report: &mut Report) -> Result<()> {
        let (problem, sees_all) = (self.problem, self.sees_all());
        report.dimension = rank::dimension(&problem.walker.structure);
        let dimension = report.dimension.unwrap_or(usize::MAX);
        report.covers_pairs = sees_all && rank::covers_pairs(&problem.system);
        report.sufficient = (!sees_all || report.pairs < dimension).then_some(false);
        let wanted = self.options.ask || dimension <= MAX_UNASKED || self.rank.is_some();
        if let Some(rank) = wanted.then(|| self.rank()).flatten() {
            report.rank = Some(rank.rank);
            report.sufficient = Some(rank.questions.is_empty());
            let mut questions = Vec::from_iter(rank.questions.iter());
            questions.sort_by_key(|question| (question.len(), *question));
            report.ask_next =
                Some(questions.iter().map(|word| problem.text(&problem.inputs, word)).collect());
        } else if self.options.ask && !self.control.should_stop() {
            return Err(Error::Limit(
                "finding the rank for so large a structure needs too much memory; rank real words with --candidates".into(),
            ));
        }
        Ok(())
    }

    /// Everything that can be said within the budget. It fails only if questions were
    /// [asked for](super::Options::ask) and the structure is too large for them.
    pub fn report(&mut self) -> Result<Report> {
        let problem = self.problem;
        let mut report = Report {
            structure: problem.walker.structure.summary(&problem.inputs),
            pairs: problem.system.len(),
            consistent: self.is_consistent(),
            onward: !self.describes_all(),
            ..Report::default()
        };
        self.report_sufficiency(&mut report)?;
        if let Some((pairs, minimal)) = self.conflict() {
            report.conflict = pairs.iter().map(|pair| pair.line).collect();
            (report.conflict_pairs, report.conflict_minimal) = (pairs, Some(minimal));
            (report.solutions, report.onward_solutions) = (Some("0".into()), Some("0".into()));
            return Ok(report);
        }
        if let (Verdict::Solvable(network), false) = (&mut self.verdict, report.onward) {
            network.budget.renew(self.steps);
            network.classify_candidates();
        }
        self.report_counts(&mut report);
        let forced = self.certificate().map(|certificate| certificate.forced(&problem.system));
        report.forced = forced.or(self.onward.as_ref().map(Vec::len));
        (report.transitions, report.tally) = (self.edge_reports(), self.tally());
        Ok(report)
    }
}
