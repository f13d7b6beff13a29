//! Constraint propagation: equations delete the candidates that cannot satisfy them.

use std::collections::VecDeque;

use dashu_int::UBig;
use rustc_hash::FxHashSet;

use super::budget::{Budget, Spent};
use super::domains::Domains;
use super::sweep::{Mask, Sweep};
use super::system::{System, Value, group};
use crate::symbols::Strings;

/// Past this many candidates, 400 MB, the solver gives up as if out of steps.
const MAX_CANDIDATES: usize = 25_000_000;
/// The least that a look at a candidate costs, in steps, when the output outgrows a machine word.
const WIDE_COST: usize = 6;

/// An equation of the system, or the part of one between two cuts whose positions are forced.
#[derive(Clone, Copy, Debug)]
pub(super) struct Equation {
    /// The equation of the system.
    pub row: u32,
    /// Where its edges start and end among the items of [`System::paths`].
    steps: (u32, u32),
    pub output: Value,
}

impl Equation {
    pub fn whole(system: &System, row: usize) -> Self {
        let (path, output) = (system.paths.span(row), system.outputs.span(row));
        let output = Value { at: output.start as u32, len: output.len() as u32 };
        Self { row: row as u32, steps: (path.start as u32, path.end as u32), output }
    }

    #[inline]
    pub fn path<'a>(&self, system: &'a System) -> &'a [u32] {
        &system.paths.items()[self.steps.0 as usize..self.steps.1 as usize]
    }

    fn fits_a_word(&self) -> bool {
        self.output.len < u64::BITS
    }
}

/// Why propagation ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    /// This equation cannot hold.
    Conflict(usize),
    Spent,
}

impl From<Spent> for Halt {
    fn from(_: Spent) -> Self {
        Self::Spent
    }
}

/// Equations, and the candidates that they have left.
pub(super) struct Network<'a> {
    pub system: &'a System,
    pub equations: Vec<Equation>,
    /// The equations of each edge, once for each time that they use it.
    pub uses: Strings<u32>,
    pub domains: Domains,
    pub budget: Budget,
    /// The nodes at which the search would rather hold a symbol back than copy it at once.
    pub waits: Vec<bool>,
    /// Longer strings are never candidates. With a limit, failure proves nothing.
    pub longest: usize,
    queue: VecDeque<u32>,
    queued: Vec<bool>,
    narrow: Sweep<u64>,
    wide: Sweep<UBig>,
}

impl<'a> Network<'a> {
    /// The whole of `system`. `domains` already reflect its first `settled` equations.
    pub fn new(system: &'a System, mut domains: Domains, settled: usize, budget: Budget) -> Self {
        domains.grow(system.edges.len());
        let equations = (0..system.len()).map(|row| Equation::whole(system, row)).collect();
        let mut network = Self::of(system, equations, domains, budget);
        network.queue.extend(settled as u32..system.len() as u32);
        network.queued[settled..].fill(true);
        network
    }

    fn of(system: &'a System, equations: Vec<Equation>, domains: Domains, budget: Budget) -> Self {
        let numbered = equations.iter().zip(0..);
        let uses =
            numbered.flat_map(|(equation, id)| equation.path(system).iter().map(move |&e| (e as usize, id)));
        Self {
            system,
            uses: group(system.edges.len(), uses),
            waits: vec![false; system.nodes],
            longest: usize::MAX,
            queued: vec![false; equations.len()],
            equations,
            domains,
            budget,
            queue: VecDeque::new(),
            narrow: Sweep::default(),
            wide: Sweep::default(),
        }
    }

    /// The edges of equation `id`.
    #[inline]
    pub fn path(&self, id: u32) -> impl Iterator<Item = usize> + Clone + use<'a> {
        self.equations[id as usize].path(self.system).iter().map(|&edge| edge as usize)
    }

    /// Makes `value` the only candidate of `edge`, and propagates.
    pub fn assign(&mut self, edge: usize, value: Value) -> Result<(), Halt> {
        self.restrict(edge, |other| other == value)
    }

    /// Deletes `value` from the candidates of an open `edge`, and propagates.
    pub fn forbid(&mut self, edge: usize, value: Value) -> Result<(), Halt> {
        self.restrict(edge, |other| other != value)
    }

    /// Deletes the candidates of `edge` that `keep` refuses, and propagates.
    pub fn restrict(&mut self, edge: usize, keep: impl Fn(Value) -> bool) -> Result<(), Halt> {
        self.domains.retain(edge, keep);
        self.wake(edge, None);
        self.propagate()
    }

    /// Queues the equations of `edge`. The one that changed it has nothing to add, unless it
    /// uses the edge twice.
    #[inline]
    fn wake(&mut self, edge: usize, mut cause: Option<u32>) {
        for &id in &self.uses[edge] {
            if cause.take_if(|cause| *cause == id).is_none() && !self.queued[id as usize] {
                self.queued[id as usize] = true;
                self.queue.push_back(id);
            }
        }
    }

    /// Revises the queued equations until each candidate left fits every one of its equations.
    pub fn propagate(&mut self) -> Result<(), Halt> {
        let (mut narrow, mut wide) = (std::mem::take(&mut self.narrow), std::mem::take(&mut self.wide));
        let mut outcome = Ok(());
        while let Some(id) = self.queue.pop_front() {
            self.queued[id as usize] = false;
            if outcome.is_ok() {
                let fits = self.equations[id as usize].fits_a_word();
                outcome = if fits { self.revise(id, &mut narrow) } else { self.revise(id, &mut wide) };
            }
        }
        (self.narrow, self.wide) = (narrow, wide);
        outcome
    }

    #[inline]
    fn revise<M: Mask>(&mut self, id: u32, sweep: &mut Sweep<M>) -> Result<(), Halt> {
        let equation = self.equations[id as usize];
        let path = equation.path(self.system);
        let cost = if equation.fits_a_word() { 1 } else { WIDE_COST + equation.output.len as usize / 32 };
        if !sweep.run(self.system, &self.domains, path, equation.output) {
            return Err(Halt::Conflict(id as usize));
        }
        sweep.doomed.sort_unstable_by(|a, b| b.cmp(a));
        sweep.doomed.dedup();
        for doomed in sweep.doomed.chunk_by(|a, b| a.1 == b.1) {
            let edge = doomed[0].1 as usize;
            self.domains.delete(edge, doomed.iter().map(|doomed| doomed.0 as usize), Some(id));
            self.wake(edge, Some(id));
        }
        for (step, &edge) in path.iter().enumerate() {
            if self.domains.is_free(edge as usize) {
                self.bind(id, step, sweep)?;
                self.budget.spend(std::mem::take(&mut sweep.steps) * cost)?;
            }
        }
        Ok(self.budget.spend(sweep.steps * cost)?)
    }

    /// Gives the free edge at `step` of equation `id` its first candidates. A second equation of
    /// that edge, if there is one, keeps their number linear in the output's length.
    fn bind<M: Mask>(&mut self, id: u32, step: usize, sweep: &mut Sweep<M>) -> Result<(), Spent> {
        let path = self.equations[id as usize].path(self.system);
        let (edge, start) = (path[step] as usize, self.domains.pool.len());
        if start > MAX_CANDIDATES {
            return Err(Spent);
        }
        let repeats = path.iter().filter(|&&other| other == path[step]).count();
        let other = self.uses[edge].iter().copied().find(|&other| other != id);
        let elsewhere = other.map(|other| self.system.text(self.equations[other as usize].output));
        sweep.substrings(self.system, step, repeats, self.longest, elsewhere, &mut self.domains.pool);
        self.domains.bind(edge, start, other.into_iter().chain([id]));
        self.wake(edge, None);
        Ok(())
    }

    /// The least and the greatest position of each cut of a satisfiable `equation`.
    pub fn cut_ranges(&mut self, equation: Equation, ranges: &mut Vec<(usize, usize)>) {
        fn ranges_of<M: Mask>(sweep: &Sweep<M>) -> impl Iterator<Item = (usize, usize)> {
            sweep.cuts.iter().map(|cut| (cut.lowest(), cut.highest()))
        }
        let path = equation.path(self.system);
        ranges.clear();
        if equation.fits_a_word() {
            self.narrow.run(self.system, &self.domains, path, equation.output);
            ranges.extend(ranges_of(&self.narrow));
        } else {
            self.wide.run(self.system, &self.domains, path, equation.output);
            ranges.extend(ranges_of(&self.wide));
        }
    }

    /// Whether some edge of `equation` has a choice left.
    pub fn is_open(&self, equation: Equation) -> bool {
        equation.path(self.system).iter().any(|&edge| self.domains.is_open(edge as usize))
    }

    /// What is left to solve after propagation: the distinct stretches between forced cuts that
    /// hold an open edge. It has the same solutions.
    pub fn residue(&mut self) -> Self {
        let (system, mut ranges) = (self.system, Vec::new());
        let (mut parts, mut distinct) = (Vec::new(), FxHashSet::default());
        for id in 0..self.equations.len() {
            let whole = self.equations[id];
            if !self.is_open(whole) {
                continue;
            }
            self.cut_ranges(whole, &mut ranges);
            let forced = ranges.iter().zip(0..).filter(|(range, _)| range.0 == range.1);
            let mut forced = forced.map(|(range, step)| (whole.steps.0 + step, range.0 as u32)).peekable();
            while let (Some(from), Some(&to)) = (forced.next(), forced.peek()) {
                let output = Value { at: whole.output.at + from.1, len: to.1 - from.1 };
                let part = Equation { row: whole.row, steps: (from.0, to.0), output };
                if self.is_open(part) && distinct.insert((part.path(system), system.text(output))) {
                    parts.push(part);
                }
            }
        }
        Self::of(system, parts, self.domains.compacted(), self.budget.clone())
    }

    /// The open edges, in groups that share no equation.
    pub fn components(&self) -> Strings<usize> {
        let mut components = Strings::default();
        let mut waiting = Vec::from_iter((0..self.uses.len()).map(|edge| self.domains.is_open(edge)));
        let mut unvisited = vec![true; self.equations.len()];
        for first in 0..waiting.len() {
            if !std::mem::take(&mut waiting[first]) {
                continue;
            }
            components.push_with(|members| {
                let mut next = members.len();
                members.push(first);
                while let Some(&edge) = members.get(next) {
                    next += 1;
                    for &id in
                        self.uses[edge].iter().filter(|&&id| std::mem::take(&mut unvisited[id as usize]))
                    {
                        members.extend(self.path(id).filter(|&edge| std::mem::take(&mut waiting[edge])));
                    }
                }
            });
        }
        components
    }
}
