//! Branch and bound: is there a machine with at most so many states?
//!
//! The tree of choices is cut into a few branches, each searched depth first for a turn at a time. The
//! cuts depend only on the work done, so threads can share the branches without changing the result.

use super::crew::Crew;
use super::{Mark, Merger, Move, Node, Rule};
use crate::Control;

/// The most branches searched side by side.
const BRANCHES: usize = 8;
/// The work of one branch's turn.
const TURN: u64 = 2_000_000;

/// What a bounded search established.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// These moves give such a machine.
    Found(Vec<(Node, Move)>),
    /// There is none.
    Impossible,
    /// Time or work ran out first.
    Unknown,
}

/// The merges that are open to a blue node. A conflict never heals, so they only get fewer.
#[derive(Clone, Debug)]
struct Options {
    blue: Node,
    /// The red nodes that it fits, with the gains.
    fits: Vec<(Node, f64)>,
    /// How many red nodes there were to try.
    tried: usize,
}

/// A point of choice.
#[derive(Clone)]
struct Frame {
    mark: Mark,
    options: Vec<Options>,
    blue: Node,
    /// The moves for `blue`, and how many have been taken.
    moves: Vec<Move>,
    taken: usize,
}

impl Frame {
    fn current(&self) -> (Node, Move) {
        (self.blue, self.moves[self.taken - 1])
    }
}

/// The choices that lead to where a search stands. Their moves not yet taken are the rest of its task.
type Branch = Vec<Frame>;

/// Takes from `branch` the moves left at its earliest choice that has any.
fn split(branch: &mut Branch) -> Option<Branch> {
    let at = branch.iter().position(|frame| frame.taken < frame.moves.len())?;
    let mut rest = branch[..=at].to_vec();
    rest[at].taken += 1;
    let frame = &mut branch[at];
    frame.moves.truncate(frame.taken);
    Some(rest)
}

/// Searches exhaustively from where a merger stands.
pub(crate) struct Prover<R: Rule> {
    crew: Crew<R>,
    /// The work done, which no number of threads changes.
    pub work: u64,
    pub(super) turn: u64,
}

impl<R: Rule<State: Send, Arc: Send> + Clone + Send> Prover<R> {
    pub fn new(merger: Merger<R>) -> Self {
        Self { work: merger.work(), crew: Crew::new(merger), turn: TURN }
    }

    /// Searches all ways to finish with at most `states` states, until the work passes `budget`.
    pub fn solve_within(&mut self, states: usize, budget: u64, control: &Control) -> Verdict {
        let (mut branches, mut wanted) = (vec![Branch::new()], 1);
        while !branches.is_empty() {
            if self.work > budget || control.should_stop() {
                return Verdict::Unknown;
            }
            let turns = self.crew.each(&branches, &mut self.work, |merger, branch| {
                let mut branch = branch.clone();
                (merger.take_turn(&mut branch, states, self.turn, control), branch)
            });
            branches.clear();
            for (verdict, branch) in turns {
                match verdict {
                    Verdict::Found(_) => return verdict,
                    Verdict::Impossible => {}
                    Verdict::Unknown => branches.push(branch),
                }
            }
            // The first branch is the likeliest to hold a machine, so it shares its time only by degrees.
            wanted = BRANCHES.min(wanted + 1);
            let mut next = 0;
            while next < branches.len() && branches.len() < wanted {
                let rest = split(&mut branches[next]);
                branches.extend(rest);
                next += 1;
            }
        }
        Verdict::Impossible
    }

    /// The merger, after the `moves` that were found.
    pub fn finish(self, moves: &[(Node, Move)]) -> Merger<R> {
        let mut merger = self.crew.into_first();
        merger.replay(moves);
        merger
    }
}

impl<R: Rule> Merger<R> {
    /// Goes to where `branch` stands, and searches on depth first for this much `work`.
    fn take_turn(&mut self, branch: &mut Branch, states: usize, work: u64, control: &Control) -> Verdict {
        for frame in branch.iter_mut() {
            frame.mark = self.mark();
            self.replay(&[frame.current()]);
        }
        let end = self.work() + work;
        while self.work() < end && !control.should_stop() {
            match self.choice(branch.last().map_or(&[], |frame| &frame.options), states) {
                Some(frame) => branch.push(frame),
                None => return Verdict::Found(branch.iter().map(Frame::current).collect()),
            }
            while branch.pop_if(|frame| frame.taken == frame.moves.len()).is_some() {}
            let Some(frame) = branch.last_mut() else { return Verdict::Impossible };
            self.rewind(frame.mark);
            frame.taken += 1;
            self.replay(&[frame.current()]);
        }
        Verdict::Unknown
    }

    /// The blue node with the fewest moves for its weight, or `None` if the machine is finished.
    fn choice(&mut self, earlier: &[Options], states: usize) -> Option<Frame> {
        let may_promote = self.reds().len() < states;
        let mut blues: Vec<Node> = self.blues().collect();
        blues.sort_unstable_by_key(|&blue| (u32::MAX - self.weight(blue), blue));
        let mut options = earlier.to_vec();
        options.retain(|old| self.is_open(old.blue));
        let mut best: Option<(f64, usize)> = None;
        for blue in blues {
            let index = options.iter().position(|old| old.blue == blue).unwrap_or_else(|| {
                options.push(Options { blue, fits: Vec::new(), tried: 0 });
                options.len() - 1
            });
            self.refresh(&mut options[index]);
            let moves = options[index].fits.len() + usize::from(may_promote);
            let cost = (moves as f64 - 1.0) / f64::from(self.weight(blue));
            if best.is_none_or(|best| cost < best.0) {
                best = Some((cost, index));
            }
            if moves <= 1 {
                break;
            }
        }
        let chosen = &mut options[best?.1];
        chosen.fits.sort_by(|a, b| b.1.total_cmp(&a.1));
        let merges = chosen.fits.iter().map(|fit| Move::Merge(fit.0));
        let moves = merges.chain(may_promote.then_some(Move::Promote)).collect();
        Some(Frame { mark: self.mark(), blue: chosen.blue, moves, taken: 0, options })
    }

    fn refresh(&mut self, options: &mut Options) {
        options.fits.extend(self.reds()[options.tried..].iter().map(|&red| (red, 0.0)));
        options.tried = self.reds().len();
        options.fits.retain_mut(|fit| self.score(fit.0, options.blue).map(|gain| fit.1 = gain).is_some());
    }
}
