//! The stages of solving, in order, and what can be asked afterwards.

use std::ops::ControlFlow;

use super::budget::{Budget, Spent};
use super::certify::Certificate;
use super::domains::Domains;
use super::network::{Halt, Network};
use super::rank::{self, Rank};
use super::search::{rote_solution, short_solution};
use super::solver::Problem;
use super::system::Value;
use super::{Counted, Options, Pair, Status, conflict, construct, guess};
use crate::machine::transducer::{Solved, Subsequential};
use crate::{Control, Error, Model, Result};

/// The steps that propagation and search get for each use of an edge, on top of the budget.
const STEPS_PER_USE: u64 = 400;
/// Rank is found for structures of at most this many edges.
const MAX_RANKED: usize = 5_000_000;

pub(super) enum Verdict<'a> {
    /// There is a solution, and the network has it marked.
    Solvable(Box<Network<'a>>),
    /// The sample is sufficient and has a solution, but propagation ran out of steps.
    Constructed,
    /// There is none. These equations have none either, the likeliest culprits first.
    Refuted(Vec<usize>),
    /// The steps ran out. Every solution is within these candidates, and one may have been found.
    Undecided(Domains, Option<Vec<Value>>),
}

/// What a [`Solver`](super::Solver)'s equations settle.
pub struct Solution<'a> {
    pub(super) problem: &'a Problem,
    pub(super) options: Options,
    pub(super) control: Control,
    /// The budget of one stage.
    pub(super) steps: u64,
    pub(super) verdict: Verdict<'a>,
    /// `None` until it is sought.
    pub(super) rank: Option<Result<Rank, Spent>>,
    /// The onward solution, if the sample is sufficient.
    pub(super) onward: Option<Vec<Value>>,
}

impl<'a> Solution<'a> {
    /// Solves `problem`. `known` are the candidates that its first so many equations leave, and
    /// are brought up to date.
    pub(super) fn find(
        problem: &'a Problem,
        known: (&mut Domains, &mut usize),
        steps: u64,
        options: &Options,
        control: &Control,
    ) -> Self {
        let (system, (domains, settled)) = (&problem.system, known);
        let (options, control, verdict) = (*options, control.clone(), Verdict::Constructed);
        let mut solution = Self { problem, options, control, steps, verdict, rank: None, onward: None };
        if let Some(rows) = system.clash() {
            solution.verdict = Verdict::Refuted(rows.to_vec());
            return solution;
        }
        solution.control.progress("solving", 0, None);
        let budget = Budget::new(solution.ample(4), &solution.control);
        let mut root = Network::new(system, std::mem::take(domains), *settled, budget);
        let propagated = root.propagate();
        solution.verdict = solution.decide(&mut root, propagated);
        (*domains, *settled) = (root.domains, if propagated.is_ok() { system.len() } else { 0 });
        let (describes_all, ample) = (solution.describes_all(), solution.ample(1));
        if let (Verdict::Solvable(network), true) = (&mut solution.verdict, describes_all) {
            network.budget.renew(ample);
            network.classify_edges();
        }
        solution
    }

    /// `times` the budget of a stage, and more for a large sample.
    pub(super) fn ample(&self, times: u64) -> u64 {
        let uses = self.problem.system.paths.items().len() as u64;
        self.steps.saturating_add(STEPS_PER_USE * uses).saturating_mul(times)
    }

    fn decide(&mut self, root: &mut Network<'a>, propagated: Result<(), Halt>) -> Verdict<'a> {
        let system = root.system;
        let refuted = |root: &Network, failed: &[usize]| {
            Verdict::Refuted(conflict::suspects(system, &root.domains, failed))
        };
        if let Err(Halt::Conflict(row)) = propagated {
            return refuted(root, &[row]);
        }
        let constructed = self.construct();
        self.onward = constructed.clone().flatten();
        let mut residue = propagated.is_ok().then(|| Box::new(root.residue()));
        let picked = residue.as_mut().map_or(Err(Spent), |network| {
            network.budget.renew(self.ample(2));
            let Some(values) = &self.onward else { return network.pick(|edge| root.uses[edge].len()) };
            for (edge, &value) in values.iter().enumerate() {
                network.adopt(edge, |other| system.text(other) == system.text(value));
            }
            Ok(Ok(()))
        });
        match (picked, residue, constructed) {
            (Ok(Ok(())), Some(network), _) => Verdict::Solvable(network),
            (Ok(Err(failed)), ..) => refuted(root, &failed),
            (.., Some(Some(_))) => Verdict::Constructed,
            (.., Some(None)) => refuted(root, &[]),
            _ => {
                let short =
                    |longest| short_solution(system, longest, Budget::new(self.ample(1), &self.control));
                let found = [1, 2, 4].into_iter().find_map(short).or_else(|| rote_solution(system));
                Verdict::Undecided(root.domains.compacted(), found)
            }
        }
    }

    /// If the sample is shown sufficient: its onward solution, or `None` for no solution.
    fn construct(&mut self) -> Option<Option<Vec<Value>>> {
        let (system, mut budget) = (&self.problem.system, Budget::new(u64::MAX, &self.control));
        let lengths = self.sees_all().then(|| self.rank())??.lengths.as_ref()?;
        construct::onward_solution(system, lengths, &mut budget).ok()
    }

    /// Whether the equations use every edge of the structure.
    pub(super) fn sees_all(&self) -> bool {
        self.problem.system.edges.len() == self.problem.walker.structure.edges()
    }

    /// The rank, unless it takes more than its budget.
    pub(super) fn rank(&mut self) -> Option<&Rank> {
        let Problem { system, walker, .. } = self.problem;
        let steps = if self.options.ask { u64::MAX } else { self.steps.saturating_mul(8) };
        let find = || match walker.structure.edges() {
            ..=MAX_RANKED => rank::rank(system, walker, &mut Budget::new(steps, &self.control)),
            _ => Err(Spent),
        };
        self.rank.get_or_insert_with(find).as_ref().ok()
    }

    /// Whether statuses are about all solutions, rather than the onward one.
    pub(super) fn describes_all(&self) -> bool {
        self.onward.is_none() || self.options.shifts
    }

    /// Whether there is a solution. `None` if the budget ran out first.
    pub fn is_consistent(&self) -> Option<bool> {
        match self.verdict {
            Verdict::Solvable(_) | Verdict::Constructed => Some(true),
            Verdict::Refuted(_) => Some(false),
            Verdict::Undecided(_, ref found) => found.as_ref().map(|_| true),
        }
    }

    /// The status of a seen edge, the values that it may have, and whether each of them occurs.
    pub(super) fn edge(&self, edge: usize) -> (Status, Vec<Value>, bool) {
        let values = |domains: &Domains| domains.of(edge).iter().map(|candidate| candidate.value).collect();
        match (&self.verdict, &self.onward) {
            (_, Some(onward)) if !self.options.shifts => (Status::Known, vec![onward[edge]], true),
            (Verdict::Solvable(network), _) => {
                let (candidates, witnesses) = (network.domains.of(edge).len(), network.witnesses(edge));
                let open = if witnesses > 1 { Status::Ambiguous } else { Status::Undecided };
                (
                    if candidates == 1 { Status::Known } else { open },
                    values(&network.domains),
                    witnesses == candidates,
                )
            }
            (Verdict::Undecided(domains, _), _) => (Status::Undecided, values(domains), false),
            _ => (Status::Undecided, Vec::new(), false),
        }
    }

    /// For contradictory pairs: some that have no solution together, and whether they were
    /// shown to be a minimal such set.
    pub fn conflict(&self) -> Option<(Vec<Pair>, bool)> {
        let Verdict::Refuted(suspects) = &self.verdict else { return None };
        let mut budget = Budget::new(self.ample(8), &self.control);
        let conflict = conflict::shrink(&self.problem.system, suspects.clone(), &mut budget);
        let mut pairs = Vec::from_iter(conflict.rows.iter().map(|&row| self.problem.pair(row)));
        pairs.sort_by_key(|pair| pair.row);
        Some((pairs, conflict.minimal))
    }

    /// The error for asking something of equations that have no solution, or none found.
    pub(super) fn unsolved(&self) -> Error {
        match self.verdict {
            Verdict::Refuted(_) => Error::Data("the pairs contradict each other under this structure".into()),
            _ if self.control.should_stop() => Error::Stopped,
            _ => Error::Limit("the solver ran out of steps before it could decide; raise --budget".into()),
        }
    }

    /// The classes of cuts, unless all outputs are certain or nothing is solved.
    pub(super) fn certificate(&mut self) -> Option<Certificate> {
        let ample = self.ample(1);
        let (Verdict::Solvable(network), None) = (&mut self.verdict, &self.onward) else { return None };
        network.budget.renew(ample);
        Some(Certificate::of(network))
    }

    pub(super) fn machine(&mut self) -> Result<Solved> {
        let Problem { system, walker, .. } = self.problem;
        let values = match (&self.onward, &self.verdict) {
            (Some(values), _) | (_, Verdict::Undecided(_, Some(values))) => values.clone(),
            (_, Verdict::Solvable(network)) => network.favourites(),
            _ => return Err(self.unsolved()),
        };
        let nothing = self.onward.is_none().then(|| Subsequential::explore(&[], (), |_, _| {}).0);
        let certain = self.certificate().map(|certificate| certificate.acceptor(system)).or(nothing);
        Ok(guess::machine(system, walker, &values, |edge| self.edge(edge).0 == Status::Known, certain))
    }

    /// A model that fits every pair, and says of each answer whether it is certain. Where the pairs
    /// leave a choice, it stays as near to copying as the search found.
    pub fn model(&mut self) -> Result<Model> {
        let mut model = Model::new(self.machine()?, self.problem.signature());
        let (structure, tally) = (self.problem.walker.structure.summary(&self.problem.inputs), self.tally());
        model.record.method = "equations".to_owned();
        model.note(match self.onward {
            Some(_) => format!("{structure}: the pairs are sufficient, so every answer is certain"),
            None => format!("{structure}: its outputs are {tally}"),
        });
        model.fact("structure", structure);
        model.fact("tally", serde_json::json!(tally));
        Ok(model)
    }

    /// The names of the seen edges, in the order of reports.
    pub fn names(&self) -> Vec<String> {
        self.seen_in_order().into_iter().map(|edge| self.name(self.place(edge))).collect()
    }

    /// Calls `visit` with each solution until it breaks: an output for each of the
    /// [`names`](Self::names). There can be very many.
    pub fn each(&mut self, mut visit: impl FnMut(&[String]) -> ControlFlow<()>) -> Result<()> {
        let (problem, order) = (self.problem, self.seen_in_order());
        let mut emit = |value: &dyn Fn(usize) -> Value| {
            let text = |&edge: &usize| problem.text(&problem.outputs, problem.system.text(value(edge)));
            visit(&Vec::from_iter(order.iter().map(text)))
        };
        match (&mut self.verdict, &self.onward, self.options.counted) {
            (_, Some(onward), Counted::Onward) => _ = emit(&|edge| onward[edge]),
            (Verdict::Solvable(network), _, counted) => {
                network.budget.renew(u64::MAX);
                let listed = network.enumerate(counted, |network| emit(&|edge| network.favourite(edge)));
                listed
                    .map_err(|_| Error::Limit("the time ran out before all solutions were listed".into()))?;
            }
            (Verdict::Refuted(_), ..) => {}
            _ => return Err(self.unsolved()),
        }
        Ok(())
    }
}
