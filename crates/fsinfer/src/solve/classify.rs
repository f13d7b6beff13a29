//! Which candidates belong to some solution, starting from the one that was picked.

use super::budget::Spent;
use super::network::Network;
use super::search::{Move, Outcome, Search, holds};
use super::system::Value;

/// The steps that a question gets at first. Each further round gives eight times as many.
const FIRST_STEPS: u64 = 4_000;

/// A place in the list of equations that a repair must look at: a change, and one of the
/// equations of its edge.
type Cursor = (usize, usize);

impl Network<'_> {
    /// How many values `edge` is known to take.
    pub fn witnesses(&self, edge: usize) -> usize {
        self.domains.of(edge).iter().filter(|candidate| candidate.witnessed).count()
    }

    /// Shows each open edge to have a second value, or deletes all but its first.
    pub fn classify_edges(&mut self) {
        self.witness_shifts();
        self.in_rounds(|network, edge, steps| {
            let Some(pick) = network.domains.pick(edge) else { return true };
            !network.domains.is_open(edge)
                || network.witnesses(edge) > 1
                || network.probe(edge, |value| value != pick, steps)
        });
    }

    /// Shows each candidate to be in a solution, or deletes it.
    pub fn classify_candidates(&mut self) {
        self.in_rounds(|network, edge, steps| {
            while let Some(doubtful) = network.domains.of(edge).iter().find(|candidate| !candidate.witnessed)
            {
                let wanted = doubtful.value;
                if !network.probe(edge, |value| value == wanted, steps) {
                    return false;
                }
            }
            true
        });
    }

    /// Asks `settle` about each open edge, the rarest first, and again with more steps about
    /// those that it left, for as long as the budget lasts.
    fn in_rounds(&mut self, settle: impl Fn(&mut Self, usize, u64) -> bool) {
        let mut edges = Vec::from_iter((0..self.uses.len()).filter(|&edge| self.domains.is_open(edge)));
        edges.sort_by_key(|&edge| self.uses[edge].len());
        let mut steps = FIRST_STEPS;
        while !edges.is_empty() && self.budget.left() > 0 {
            edges.retain(|&edge| self.budget.left() == 0 || !settle(self, edge, steps));
            steps = steps.saturating_mul(8);
        }
    }

    /// Looks for a solution in which `edge` has a `wanted` value, which the pick is not. Marks the
    /// values of one, or deletes the wanted values if there is none. False if `steps` were too few.
    fn probe(&mut self, edge: usize, wanted: impl Fn(Value) -> bool, steps: u64) -> bool {
        let (mark, limit) = (self.domains.trail.len(), self.budget.narrow(steps));
        let outcome = holds(self.restrict(edge, &wanted)).and_then(|possible| match possible {
            true => Search::new((mark, 0)).run(self, |network, cursor| network.repair(cursor)),
            false => Ok(Outcome::Exhausted),
        });
        if outcome == Ok(Outcome::Found) {
            for change in mark..self.domains.trail.len() {
                if let [only] = self.domains.of_mut(self.domains.trail[change].edge as usize) {
                    only.witnessed = true;
                }
            }
        }
        self.domains.rewind(mark);
        self.budget.widen(limit);
        if outcome == Ok(Outcome::Exhausted) && self.restrict(edge, |value| !wanted(value)).is_err() {
            // Half a propagation would leave equations unchecked.
            self.domains.rewind(mark);
            return false;
        }
        outcome.is_ok()
    }

    /// The next move towards a solution in which each edge that still can keeps its pick. Only
    /// the equations of edges that lost theirs can be broken.
    fn repair(&mut self, (change, used): &mut Cursor) -> Result<Move, Spent> {
        while let Some(edge) = self.domains.trail.get(*change).map(|change| change.edge as usize) {
            if self.domains.pick(edge).is_none() {
                while let Some(&id) = self.uses[edge].get(*used) {
                    self.budget.spend(self.equations[id as usize].path(self.system).len())?;
                    if let Some(next) = self.mend(id) {
                        return Ok(next);
                    }
                    *used += 1;
                }
            }
            (*change, *used) = (*change + 1, 0);
        }
        Ok(Move::Accept)
    }

    /// A move that helps equation `id`, unless it holds already.
    fn mend(&self, id: u32) -> Option<Move> {
        let mut rest = Some(self.system.text(self.equations[id as usize].output));
        for edge in self.path(id) {
            let value = match (self.domains.of(edge), self.domains.pick(edge)) {
                ([only], _) => only.value,
                (_, Some(pick)) => pick,
                (_, None) => return Some(Move::Try(edge, self.favourite(edge))),
            };
            rest = rest.and_then(|rest| rest.strip_prefix(self.system.text(value)));
        }
        if rest == Some(&[]) {
            return None;
        }
        let open = self.path(id).filter(|&edge| self.domains.is_open(edge));
        let rarest = open.min_by_key(|&edge| self.uses[edge].len());
        Some(rarest.map_or(Move::Reject, |edge| {
            let candidates = self.domains.of(edge).iter();
            let other = candidates.min_by_key(|candidate| (candidate.picked, self.distance(edge, candidate)));
            Move::Try(edge, other.expect("an open edge has candidates").value)
        }))
    }
}
