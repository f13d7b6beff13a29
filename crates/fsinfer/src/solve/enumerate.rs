//! Listing solutions: all of them, or those that are onward on the seen edges.

use std::ops::ControlFlow;

use super::Counted;
use super::budget::Spent;
use super::network::Network;
use super::search::{Move, Outcome, Search};
use super::system::{AFTER, BEFORE};
use crate::Symbol;

/// How the complete continuations from a node start.
#[derive(Clone, Copy, PartialEq, Eq)]
enum First {
    /// None has been found yet.
    Unset,
    Always(Symbol),
    /// They differ, or one is empty.
    Mixed,
}

impl First {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, either) | (either, Self::Unset) => either,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

impl Network<'_> {
    /// Calls `visit` with each solution, as domains of one candidate each, until it breaks.
    pub fn enumerate(
        &mut self,
        counted: Counted,
        mut visit: impl FnMut(&Self) -> ControlFlow<()>,
    ) -> Result<(), Spent> {
        let order = self.last_edges_first();
        let open = Vec::from_iter(order.iter().copied().filter(|&edge| self.domains.is_open(edge)));
        let (mark, mut search) = (self.domains.trail.len(), Search::new(0));
        let outcome = loop {
            let outcome = search.run(self, |network, cursor| {
                let hopeless = counted == Counted::Onward && network.holds_back(&order)?;
                Ok(if hopeless { Move::Reject } else { network.fix_next(&open, cursor) })
            });
            if outcome != Ok(Outcome::Found) || visit(self).is_break() {
                break outcome;
            }
        };
        self.domains.rewind(mark);
        outcome.map(drop)
    }

    /// The edges, grouped by source, with the sources nearest to an end first. In this order a
    /// state that is not onward shows soonest.
    fn last_edges_first(&self) -> Vec<usize> {
        let system = self.system;
        let (entering, leaving) = (system.edges_by(|edge| edge.target), system.edges_by(|edge| edge.source));
        let (mut nodes, mut unvisited) = (vec![AFTER], vec![true; system.nodes]);
        let mut next = 0;
        while let Some(&node) = nodes.get(next).filter(|_| system.nodes > 0) {
            next += 1;
            let sources = entering[node].iter().map(|&edge| system.edges[edge as usize].source);
            nodes.extend(sources.filter(|&source| std::mem::take(&mut unvisited[source])));
        }
        nodes[1..].iter().flat_map(|&node| &leaving[node]).map(|&edge| edge as usize).collect()
    }

    /// Whether some state's continuations all start with one symbol, whichever candidates are
    /// chosen. Empty outputs pass the question on to their targets, so this is a fixed point.
    fn holds_back(&mut self, edges: &[usize]) -> Result<bool, Spent> {
        let mut firsts = vec![First::Unset; self.system.nodes];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &edge in edges {
                let (source, target) = (self.system.edges[edge].source, self.system.edges[edge].target);
                let after = if target == AFTER { First::Mixed } else { firsts[target] };
                let first = self.domains.of(edge).iter().fold(firsts[source], |first, candidate| {
                    first.or(if candidate.value.len == 0 { after } else { First::Always(candidate.head) })
                });
                changed |= std::mem::replace(&mut firsts[source], first) != first;
                self.budget.spend(1 + self.domains.of(edge).len())?;
            }
        }
        Ok(firsts.iter().enumerate().any(|(node, first)| node != BEFORE && matches!(first, First::Always(_))))
    }
}
