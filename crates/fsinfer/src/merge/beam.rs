//! Beam search over sequences of moves.
//!
//! Hypotheses form a tree of moves. Each thread has one merger, which goes from a hypothesis to the
//! next by undoing and redoing moves, so no machine is ever copied. Nothing is pruned for trailing the
//! leader, because a nearly right hypothesis often leaps ahead of the right one.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::{Coded, Mark, Merger, Move, Node, ROOT};
use crate::Control;

/// The most steps that are stored. Past them the beam keeps one hypothesis.
const MOST_STEPS: usize = 20_000_000;
/// The moves past the horizon within which a beam must show a saving.
const GRACE: usize = 32;
/// The most finished hypotheses that are returned.
const FINALISTS: usize = 4;

/// How many hypotheses to keep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Width {
    pub most: usize,
    /// The number of moves after which the beam narrows: by then, a right one gains plainly.
    pub horizon: usize,
    /// The number of moves after which the search is abandoned.
    pub last_move: usize,
    /// The number of states in the best machine so far.
    pub known: usize,
}

impl Width {
    fn after(self, moves: usize) -> usize {
        let share = (self.horizon as f64 / moves.max(1) as f64).min(1.0).powi(4);
        (self.most as f64 * share).ceil().max(1.0) as usize
    }
}

/// The last move of a hypothesis. Step 0 is the start, and a step comes after its parent.
#[derive(Clone, Copy, Debug)]
struct Step {
    parent: u32,
    blue: Node,
    /// The red node of a merge, or `blue` itself for a promotion.
    into: Node,
}

impl Step {
    fn action(self) -> Move {
        if self.into == self.blue { Move::Promote } else { Move::Merge(self.into) }
    }
}

/// A hypothesis that may enter the beam, with the bits that it saves.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    saved: f64,
    step: Step,
}

impl Candidate {
    fn place(&self) -> (u32, Node) {
        (self.step.parent, self.step.into)
    }

    fn rank(&self, other: &Self) -> Ordering {
        other.saved.total_cmp(&self.saved).then_with(|| self.place().cmp(&other.place()))
    }
}

/// Keeps the best `width`, and gives the least that one of them saves if any had to go.
fn cull(candidates: &mut Vec<Candidate>, width: usize) -> Option<f64> {
    (candidates.len() > width).then(|| {
        let least = candidates.select_nth_unstable_by(width - 1, Candidate::rank).1.saved;
        candidates.truncate(width);
        least
    })
}

/// What one thread found among its share of the beam.
#[derive(Default)]
struct Harvest {
    candidates: Vec<Candidate>,
    /// The hypotheses with no blue node left, and what they save.
    finished: Vec<(u32, f64)>,
    work: u64,
}

/// A merger, and the steps that it has taken with the moment before each.
#[repr(align(128))]
struct Walker<'a, R: Coded> {
    merger: &'a mut Merger<R>,
    path: Vec<(u32, Mark)>,
    ahead: Vec<u32>,
}

impl<R: Coded> Walker<'_, R> {
    fn go_to(&mut self, mut step: u32, steps: &[Step]) {
        let mut back_to = None;
        loop {
            let here = self.path.last().map_or(0, |taken| taken.0);
            match here.cmp(&step) {
                Ordering::Equal => break,
                Ordering::Greater => back_to = self.path.pop().map(|taken| taken.1),
                Ordering::Less => {
                    self.ahead.push(step);
                    step = steps[step as usize].parent;
                }
            }
        }
        if let Some(mark) = back_to {
            self.merger.rewind(mark);
        }
        while let Some(id) = self.ahead.pop() {
            self.path.push((id, self.merger.mark()));
            self.merger.apply(steps[id as usize].blue, steps[id as usize].action());
        }
    }

    /// Tries every move for the heaviest blue node of each hypothesis, which has made `moves` moves.
    fn expand(
        &mut self,
        share: &[(u32, f64)],
        steps: &[Step],
        moves: usize,
        width: usize,
        known: usize,
        control: &Control,
    ) -> Harvest {
        let (mut harvest, mut least) = (Harvest::default(), f64::NEG_INFINITY);
        for (index, &(parent, saved)) in share.iter().enumerate() {
            if index % 16 == 15 && control.should_stop() {
                break;
            }
            self.go_to(parent, steps);
            let merger = &mut *self.merger;
            let Some(blue) = merger.heaviest_blue() else {
                harvest.finished.push((parent, saved));
                continue;
            };
            let (reds, work) = (merger.reds().len(), merger.work());
            let [merge, promote] = merger.rule().prices(reds, moves, known);
            let mut offer = |into, saved| {
                if saved >= least {
                    harvest.candidates.push(Candidate { saved, step: Step { parent, blue, into } });
                }
            };
            offer(blue, saved - promote);
            merger.each_fit(blue, |red, gain| offer(red, saved + gain - merge));
            harvest.work += merger.work() - work + merger.fringe.len() as u64 / 4;
            if harvest.candidates.len() > 2 * width {
                least = cull(&mut harvest.candidates, width).unwrap_or(least);
            }
        }
        harvest
    }
}

/// Searches on from where all `mergers` stand, after `made` moves, and leaves them there. Gives the
/// further moves of the best finished hypotheses, and the work done, which stops soon after `budget`.
pub(super) fn run<R: Coded>(
    mergers: &mut [Merger<R>],
    mut width: Width,
    budget: u64,
    control: &Control,
) -> (Vec<Vec<(Node, Move)>>, u64) {
    let mut walkers: Vec<_> =
        mergers.iter_mut().map(|merger| Walker { merger, path: Vec::new(), ahead: Vec::new() }).collect();
    let mut steps = vec![Step { parent: 0, blue: ROOT, into: ROOT }];
    let (mut beam, mut finished) = (vec![(0, 0.0)], Vec::new());
    let (mut moves, mut work) = (0, 0);
    while !beam.is_empty() && moves <= width.last_move && work < budget && !control.should_stop() {
        if moves % 8 == 7 {
            control.progress(&format!("searching, {} wide", width.most), moves as u64, None);
        }
        let keep = if steps.len() < MOST_STEPS { width.after(moves) } else { 1 };
        let shares = beam.par_chunks(beam.len().div_ceil(walkers.len()));
        let expand = |(walker, share): (&mut Walker<R>, _)| {
            walker.expand(share, &steps, moves, keep, width.known, control)
        };
        let mut candidates = Vec::new();
        for harvest in walkers.par_iter_mut().zip(shares).map(expand).collect::<Vec<_>>() {
            candidates.extend(harvest.candidates);
            finished.extend(harvest.finished);
            work += harvest.work;
        }
        if !finished.is_empty() {
            width.last_move = width.last_move.min(moves * 9 / 8 + 8);
        }
        // Past the horizon, a beam that saves nothing is memorising, which is slow and leads nowhere.
        if moves.saturating_sub(GRACE) > width.horizon && candidates.iter().all(|next| next.saved < 0.0) {
            candidates.clear();
        }
        cull(&mut candidates, keep);
        // Neighbours in this order share most of their moves.
        candidates.sort_unstable_by_key(Candidate::place);
        beam = candidates.iter().zip(steps.len() as u32..).map(|(next, id)| (id, next.saved)).collect();
        steps.extend(candidates.iter().map(|next| next.step));
        moves += 1;
    }
    walkers.iter_mut().for_each(|walker| walker.go_to(0, &steps));
    finished.extend(beam.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| finished.is_empty()));
    finished.sort_by(|a, b| b.1.total_cmp(&a.1));
    (finished.iter().take(FINALISTS).map(|best| moves_of(best.0, &steps)).collect(), work)
}

fn moves_of(last: u32, steps: &[Step]) -> Vec<(Node, Move)> {
    let ids =
        std::iter::successors(Some(last), |&id| Some(steps[id as usize].parent)).take_while(|&id| id != 0);
    let mut moves: Vec<_> = ids.map(|id| (steps[id as usize].blue, steps[id as usize].action())).collect();
    moves.reverse();
    moves
}
