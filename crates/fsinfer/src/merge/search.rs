//! The search for the machine with the shortest code: greedy, then by beam, then by rebuilding parts.

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::beam::{self, Width};
use super::crew::Crew;
use super::{Mark, Merger, Move, Node, Order, ROOT, Rule};
use crate::machine::acceptor::Table;
use crate::{Control, Rng, StateId};

/// The rebuildings tried side by side. It is fixed, so that the number of threads changes nothing.
const BATCH: u64 = 4;
/// The least work in one move of a beam that is worth a thread.
const THREAD_WORK: usize = 1000;
/// The most points of a course, and the most points times nodes.
const COURSE_POINTS: usize = 60;
const COURSE_WORK: usize = 500_000;

/// The length of a code for a machine, and for the sample given the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bits {
    pub machine: f64,
    pub data: f64,
}

impl Bits {
    pub fn total(self) -> f64 {
        self.machine + self.data
    }
}

/// A rule whose gains are bits saved, so that different machines can be ranked.
pub trait Coded: Rule<State: Send, Arc: Send> + Clone + Send {
    /// The code for `table`, whose states and arcs carry these payloads.
    fn bits(&self, table: &Table, states: &[Self::State], arcs: &[Self::Arc]) -> Bits;

    /// The gain above which a merge beats a promotion, for a search that does not look ahead.
    fn least_gain(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// The bits that name a merge and a promotion, with `reds` states after `moves` moves, when a
    /// machine of `known` states has been found.
    ///
    /// An arc leads to any of the final states alike, and their number is guessed.
    fn prices(&self, reds: usize, _moves: usize, known: usize) -> [f64; 2] {
        let guess = (2 * reds + 8).min(known + known / 8).max(reds + 1) as f64;
        [guess.log2(), (guess / (guess - reds as f64)).log2()]
    }
}

/// The bits that say where the arcs of `table` lead, given that the names of states do not matter.
pub(crate) fn structure_bits(table: &Table) -> f64 {
    let states = table.state_count() as f64;
    table.arc_count() as f64 * states.log2() - libm::lgamma(states) / std::f64::consts::LN_2
}

/// A finished machine.
#[derive(Clone, Debug)]
struct Solution {
    moves: Vec<(Node, Move)>,
    table: Table,
    /// The weight of each state.
    weights: Vec<u32>,
    bits: Bits,
}

impl<R: Coded> Merger<R> {
    /// The machine as it stands, which `moves` made.
    fn solution(&self, moves: Vec<(Node, Move)>) -> Solution {
        let (table, nodes, arcs) = self.table();
        let states: Vec<_> = nodes.iter().map(|&node| self.state(node)).collect();
        let arcs: Vec<_> = arcs.iter().map(|&arc| self.arc(arc)).collect();
        let weights = nodes.iter().map(|&node| self.weight(node)).collect();
        Solution { bits: self.rule().bits(&table, &states, &arcs), moves, table, weights }
    }

    /// Makes the best move for each blue node in turn, as far as `budget` goes, and adds them to `moves`.
    pub(crate) fn finish_greedily(&mut self, moves: &mut Vec<(Node, Move)>, budget: u64, control: &Control) {
        let end = self.work().saturating_add(budget);
        moves.extend(self.greedy(Order::Heaviest, control, |merger, blue| {
            (merger.work() < end).then(|| merger.best_fit(blue, merger.rule().least_gain()))
        }));
    }

    /// From the start, makes the moves that give `table`, but leaves open the arcs that are not `kept`.
    fn impose(&mut self, table: &Table, kept: &[bool]) -> Vec<(Node, Move)> {
        let mut state_of = FxHashMap::from_iter([(ROOT, Table::START)]);
        let mut red_of = vec![None; table.state_count()];
        red_of[0] = Some(ROOT);
        let mut moves = Vec::new();
        // A fold can give weight to a node that was passed over, so go round until nothing moves.
        loop {
            let (before, mut next) = (moves.len(), 0);
            while let Some(&(source, blue)) = self.fringe.get(next) {
                next += 1;
                let arc = table.find(state_of[&source], self.shape().symbol(blue));
                let Some(arc) = arc.filter(|&arc| kept[arc] && self.is_open(blue)) else { continue };
                let target = table.target(arc);
                let action = red_of[target.index()].map_or(Move::Promote, Move::Merge);
                if action == Move::Promote {
                    red_of[target.index()] = Some(blue);
                    state_of.insert(blue, target);
                }
                moves.extend(self.apply(blue, action).map(|_| (blue, action)));
            }
            if moves.len() == before {
                return moves;
            }
        }
    }
}

impl Solution {
    /// Chooses the arcs to keep. The rest are some at random, and those into a few states or into
    /// the lightest ones, which are often patches for an earlier mistake.
    fn keep_at_random(&self, rng: &mut Rng) -> Vec<bool> {
        let states = self.table.state_count();
        let mut by_weight: Vec<StateId> = self.table.states().collect();
        by_weight.sort_by_key(|state| self.weights[state.index()]);
        let mut dropped = vec![false; states];
        let lightest = (rng.random::<f64>().powi(3) * 0.8 * states as f64) as usize;
        by_weight[..lightest].iter().for_each(|state| dropped[state.index()] = true);
        for _ in 0..rng.random_range(0..3) {
            dropped[rng.random_range(0..states)] = true;
        }
        let cut = rng.random::<f64>().powi(2) * 0.3;
        self.table.triples().map(|arc| !dropped[arc.2.index()] && !rng.random_bool(cut)).collect()
    }
}

/// An anytime search. It always holds a machine that fits the sample.
pub(crate) struct Search<'a, R: Coded> {
    crew: Crew<R>,
    /// The way back to the prefix tree, as long as the first merger still holds the greedy machine.
    start: Option<Mark>,
    control: &'a Control,
    best: Solution,
    /// The work done, which no number of threads changes.
    pub work: u64,
    /// The mean work of a greedy move.
    move_work: usize,
    rebuilt: u64,
}

impl<'a, R: Coded> Search<'a, R> {
    /// Finds a first machine greedily. Past `budget`, it leaves the rest as trees.
    pub fn new(mut merger: Merger<R>, budget: u64, control: &'a Control) -> Self {
        let (start, mut moves) = (merger.mark(), Vec::new());
        merger.finish_greedily(&mut moves, budget, control);
        Self::after(merger, start, moves, control)
    }

    /// Takes as its first machine the one that `merger` has made by `moves` since `start`.
    pub fn after(merger: Merger<R>, start: Mark, moves: Vec<(Node, Move)>, control: &'a Control) -> Self {
        let best = merger.solution(moves);
        let work = merger.work();
        let move_work = work as usize / best.moves.len().max(1);
        Self { crew: Crew::new(merger), start: Some(start), control, best, work, move_work, rebuilt: 0 }
    }

    /// The code of the best machine so far.
    pub fn bits(&self) -> Bits {
        self.best.bits
    }

    /// The size of the best machine so far.
    pub fn states(&self) -> usize {
        self.best.table.state_count()
    }

    fn offer(&mut self, solution: Solution) -> bool {
        let saved = self.best.bits.total() - solution.bits.total();
        // An equally good machine is a fresh place to rebuild from.
        if saved >= 0.0 {
            self.best = solution;
        }
        saved > 1e-6
    }

    /// Takes the mergers to the prefix tree. It is put off, because a large sample may get no further search.
    fn rewind(&mut self) {
        if let Some(start) = self.start.take() {
            self.crew.first().rewind(start);
        }
    }

    /// Runs a beam of `width` hypotheses, which narrows after `horizon` moves, and says whether it
    /// found a better machine. It gives up when the work of the whole search passes `budget`.
    pub fn beam(&mut self, width: usize, horizon: usize, budget: u64) -> bool {
        if self.control.should_stop() {
            return false;
        }
        self.rewind();
        let threads = width.min(width.saturating_mul(self.move_work) / THREAD_WORK);
        let width = Width {
            most: width,
            horizon,
            last_move: self.best.moves.len() * 5 / 4 + 8,
            known: self.states(),
        };
        let allowed = budget.saturating_sub(self.work);
        let (finished, work) = beam::run(self.crew.members(threads), width, allowed, self.control);
        self.work += work;
        let mut improved = false;
        for mut moves in finished {
            let merger = self.crew.first();
            let start = merger.mark();
            merger.replay(&moves);
            merger.finish_greedily(&mut moves, allowed, self.control);
            let solution = merger.solution(moves);
            merger.rewind(start);
            improved |= self.offer(solution);
        }
        improved
    }

    /// Takes random parts out of the best machine and learns them again, until `patience` tries in a row
    /// bring nothing or the work of the whole search passes `budget`. Says whether any helped.
    pub fn rebuild(&mut self, patience: u64, budget: u64) -> bool {
        let (mut failures, mut improved) = (0, false);
        while failures < patience && self.work < budget && !self.control.should_stop() {
            self.control.progress("rebuilding parts", self.rebuilt, None);
            failures += BATCH;
            for solution in self.rebuild_batch(budget - self.work) {
                if self.offer(solution) {
                    (failures, improved) = (0, true);
                }
            }
        }
        improved
    }

    fn rebuild_batch(&mut self, allowed: u64) -> Vec<Solution> {
        self.rewind();
        let streams: Vec<u64> = (self.rebuilt..self.rebuilt + BATCH).collect();
        self.rebuilt += BATCH;
        let (best, control) = (&self.best, self.control);
        self.crew.each(&streams, &mut self.work, |merger, &stream| {
            let mut moves = merger.impose(&best.table, &best.keep_at_random(&mut control.rng(stream)));
            merger.finish_greedily(&mut moves, allowed, control);
            merger.solution(moves)
        })
    }

    /// Alternates beams of up to `widest` hypotheses with rebuilding, within `budget` work in all. A beam
    /// that is cut short is wasted, so none is begun unless its width in greedy searches is left.
    pub fn improve(&mut self, widest: usize, budget: u64) {
        let (greedy, mut width) = (self.work, 1);
        while width < widest && self.work.saturating_add(BATCH * greedy) < budget {
            width = widest.min(width * 4);
            if greedy.saturating_mul(width as u64) < budget - self.work {
                self.beam(width, usize::MAX, budget);
            }
            self.rebuild(width as u64 * 2, budget);
        }
    }

    /// The code on the way from the prefix tree to the best machine, whose own code comes last.
    /// A larger tree gives fewer points, because each takes a pass over it.
    pub fn course(&mut self) -> Vec<Bits> {
        let points = (COURSE_WORK / self.crew.first().shape().node_count()).min(COURSE_POINTS);
        if points == 0 {
            return vec![self.best.bits];
        }
        self.rewind();
        let (merger, moves) = (self.crew.first(), &self.best.moves);
        let (start, mut course) = (merger.mark(), Vec::new());
        for stretch in moves.chunks(moves.len().div_ceil(points).max(1)) {
            course.push(merger.solution(Vec::new()).bits);
            merger.replay(stretch);
        }
        merger.rewind(start);
        course.push(self.best.bits);
        course
    }

    /// The best machine, and the moves that made it.
    pub fn finish(self) -> (Merger<R>, Vec<(Node, Move)>) {
        let mut merger = self.crew.into_first();
        if self.start.is_none() {
            merger.replay(&self.best.moves);
        }
        (merger, self.best.moves)
    }
}
