//! Searches that never take a step back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Merger, Move, Node, Rule};
use crate::Control;

/// The work between two looks at the clock.
const POLL: u64 = 50_000;

/// Which blue node is decided next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The one with the shortest access string, and of those the first in the alphabet.
    Shortest,
    /// The one with the most data below it.
    Heaviest,
}

impl<R: Rule> Merger<R> {
    /// The first red node that `blue` can merge into, or else a promotion.
    pub fn first_fit(&mut self, blue: Node) -> Move {
        let fit = (0..self.reds().len()).find(|&index| self.score(self.reds()[index], blue).is_some());
        fit.map_or(Move::Promote, |index| Move::Merge(self.reds()[index]))
    }

    /// The merge of `blue` that gains most, if any gains more than `least`, or else a promotion.
    pub fn best_fit(&mut self, blue: Node, least: f64) -> Move {
        let mut best = (least, Move::Promote);
        self.each_fit(blue, |red, gain| {
            if gain > best.0 {
                best = (gain, Move::Merge(red));
            }
        });
        best.1
    }

    /// As [`best_fit`](Self::best_fit), when only a few `reds` can fit.
    pub fn best_among(&mut self, reds: &[Node], blue: Node, least: f64) -> Move {
        let fits = reds.iter().filter_map(|&red| Some((self.score(red, blue)?, Move::Merge(red))));
        fits.fold((least, Move::Promote), |best, fit| if fit.0 > best.0 { fit } else { best }).1
    }

    /// Gives each blue node, heaviest first, its [best fit](Self::best_fit). The moves cannot be undone.
    pub fn merge_greedily(&mut self, least: f64, control: &Control) -> Vec<(Node, Move)> {
        self.greedy(Order::Heaviest, control, |merger, blue| {
            merger.forget();
            Some(merger.best_fit(blue, least))
        })
    }

    /// Decides blue nodes in `order` until there are none, `choose` gives `None`, or `control` says to
    /// stop. Gives the moves made. A chosen merge that conflicts becomes a promotion.
    pub fn greedy(
        &mut self,
        order: Order,
        control: &Control,
        mut choose: impl FnMut(&mut Self, Node) -> Option<Move>,
    ) -> Vec<(Node, Move)> {
        let (mut queue, mut moves) = (Queue::new(order), Vec::new());
        queue.extend(self, 0, self.weights.log.len());
        let mut next_poll = self.work();
        while let Some(blue) = queue.pop(self) {
            if self.work() >= next_poll {
                next_poll = self.work() + POLL;
                control.progress("merging states", moves.len() as u64, None);
                if control.should_stop() {
                    break;
                }
            }
            let Some(mut action) = choose(self, blue) else { break };
            let mark = self.mark();
            if self.apply(blue, action).is_none() {
                action = Move::Promote;
                self.apply(blue, action);
            }
            moves.push((blue, action));
            queue.extend(self, mark.fringe, mark.weights);
        }
        moves
    }
}

/// The blue nodes by priority. A node whose weight grows is entered again; stale entries are skipped.
struct Queue {
    order: Order,
    heap: BinaryHeap<(Reverse<(u32, u32)>, Node)>,
    /// For each arc that leaves a red node, that node's position among the red ones.
    sources: FxHashMap<Node, u32>,
    ranks: FxHashMap<Node, u32>,
}

impl Queue {
    fn new(order: Order) -> Self {
        Self { order, heap: BinaryHeap::new(), sources: FxHashMap::default(), ranks: FxHashMap::default() }
    }

    /// Enters the blue nodes that appeared or grew since these lengths of the fringe and the weight log.
    fn extend<R: Rule>(&mut self, merger: &Merger<R>, fringe: usize, weights: usize) {
        for (rank, &red) in merger.reds().iter().enumerate().skip(self.ranks.len()) {
            self.ranks.insert(red, rank as u32);
        }
        let appeared = &merger.fringe[fringe..];
        self.sources.extend(appeared.iter().map(|&(red, arc)| (arc, self.ranks[&red])));
        let grown = merger.weights.log[weights..].iter().map(|change| change.0);
        for arc in appeared.iter().map(|entry| entry.1).chain(grown).filter(|&arc| merger.is_open(arc)) {
            let Some(&source) = self.sources.get(&arc) else { continue };
            let key = match self.order {
                Order::Shortest => (source, merger.shape().symbol(arc).0),
                Order::Heaviest => (u32::MAX - merger.weight(arc), arc),
            };
            self.heap.push((Reverse(key), arc));
        }
    }

    fn pop<R: Rule>(&mut self, merger: &Merger<R>) -> Option<Node> {
        std::iter::from_fn(|| self.heap.pop()).map(|entry| entry.1).find(|&arc| merger.is_open(arc))
    }
}
