//! Ruling out many red nodes at once, before any fold.
//!
//! Nearly all folds end in a conflict, and most conflicts show without changing anything: some string
//! leads from both nodes to labels that clash. So the blue tree is walked once, carrying the node that
//! each red one has reached. The inner loop has no branch and no load that waits for another.

use super::{Logged, Node, Rule, Shape};

/// With this many red nodes left, folding each is quicker than sifting on.
const FEW: usize = 2;
/// The steps of a sieve that take as long as one step of a fold.
const STEPS_PER_JOIN: usize = 4;

/// Buffers for sifting.
#[derive(Clone, Debug, Default)]
pub(super) struct Sieve {
    /// Whether each red node is still in the running.
    pub fits: Vec<bool>,
    /// A stack of lists: the position of a red node, and the node that it has reached.
    walkers: Vec<(u32, Node)>,
    /// Arcs of the blue tree still to follow, each with the list at its source.
    pending: Vec<(Node, usize, usize)>,
}

impl Sieve {
    /// Clears [`fits`](Self::fits) for red nodes that cannot merge with `blue`, and gives the work done.
    pub fn sift<R: Rule>(
        &mut self,
        shape: &Shape,
        states: &Logged<R::State>,
        reds: &[Node],
        blue: Node,
    ) -> u64 {
        let Self { fits, walkers, pending } = self;
        fits.clear();
        fits.resize(reds.len(), true);
        if !R::HAS_LABELS || reds.len() <= 2 * FEW {
            return 0;
        }
        walkers.resize(walkers.len().max(reds.len()), (0, 0));
        walkers.iter_mut().zip((0..).zip(reds)).for_each(|(walker, (index, &red))| *walker = (index, red));
        pending.clear();
        let (mut node, mut start, mut end) = (blue, 0, reds.len());
        let (mut left, mut steps) = (reds.len(), 0);
        loop {
            if let Some(theirs) = R::label(states[node]) {
                for &(index, at) in &walkers[start..end] {
                    let fails = (R::label(states[at]).unwrap_or(theirs) != theirs) & fits[index as usize];
                    fits[index as usize] &= !fails;
                    left -= usize::from(fails);
                }
            }
            if end > start {
                pending.extend(shape.arcs(node).map(|arc| (arc, start, end)));
            }
            let Some((arc, from, to)) = pending.pop().filter(|_| left > FEW) else {
                return (steps / STEPS_PER_JOIN) as u64;
            };
            // The new list replaces the old one, unless another arc still needs that.
            start = if pending.last().is_some_and(|next| next.1 == from) { to } else { from };
            if walkers.len() < start + to - from {
                walkers.resize(start + to - from, (0, 0));
            }
            end = start;
            let symbol = shape.symbol(arc);
            for position in from..to {
                let (index, at) = walkers[position];
                let (has_arc, next) = shape.step(at, symbol);
                walkers[end] = (index, next);
                end += usize::from(has_arc & fits[index as usize]);
            }
            (node, steps) = (arc, steps + to - from + STEPS_PER_JOIN);
        }
    }
}
