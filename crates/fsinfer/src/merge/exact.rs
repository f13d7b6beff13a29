//! Branch and bound: is there a machine with at most so many states?

use super::{Mark, Merger, Move, Node, Rule};
use crate::Control;

/// What a bounded search established.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// These moves give such a machine, and the merger has made them.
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
struct Frame {
    mark: Mark,
    options: Vec<Options>,
    blue: Node,
    /// The moves for `blue`, and how many have been taken.
    moves: Vec<Move>,
    taken: usize,
}

impl<R: Rule> Merger<R> {
    /// Searches all ways to finish with at most `states` states, until the work passes `budget`.
    pub(crate) fn solve_within(&mut self, states: usize, budget: u64, control: &Control) -> Verdict {
        let start = self.mark();
        let mut stack: Vec<Frame> = Vec::new();
        loop {
            if self.work() > budget || control.should_stop() {
                self.rewind(start);
                return Verdict::Unknown;
            }
            match self.choice(stack.last().map_or(&[], |frame| &frame.options), states) {
                Some(frame) => stack.push(frame),
                None => {
                    return Verdict::Found(stack.iter().map(|f| (f.blue, f.moves[f.taken - 1])).collect());
                }
            }
            while stack.pop_if(|frame| frame.taken == frame.moves.len()).is_some() {}
            let Some(frame) = stack.last_mut() else {
                self.rewind(start);
                return Verdict::Impossible;
            };
            self.rewind(frame.mark);
            self.apply(frame.blue, frame.moves[frame.taken]);
            frame.taken += 1;
        }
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
