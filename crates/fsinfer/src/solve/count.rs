//! Counting solutions without listing them.
//!
//! Groups of open edges that share no equation multiply. Within a group, equations are read edge
//! by edge, and partial solutions are merged when they agree on the edges that are still to recur.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::budget::Spent;
use super::network::Network;

/// What keeping one partial solution costs, in steps, besides its length.
const ENTRY_COST: usize = 60;

/// Bounds on the number of solutions, which are equal when it is exact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Count {
    pub least: UBig,
    pub most: UBig,
}

impl Count {
    /// The number, in decimal, if the bounds meet.
    pub fn exact(&self) -> Option<String> {
        (self.least == self.most).then(|| self.least.to_string())
    }
}

/// The number of ways to reach each key: a position in the output, then a candidate for each
/// edge that will recur.
type Table = FxHashMap<Vec<u32>, UBig>;

impl Network<'_> {
    /// Counts the solutions of a network that has some.
    pub fn count(&mut self) -> Count {
        let components = self.components();
        let mut components = Vec::from_iter(components.iter());
        components.sort_by_key(|edges| edges.len());
        let mut count = Count { least: UBig::ONE, most: UBig::ONE };
        for edges in components {
            if let Ok(exact) = self.count_component(edges) {
                count.least *= &exact;
                count.most *= exact;
            } else {
                count.least *= edges.iter().map(|&edge| self.witnesses(edge)).fold(1, usize::max);
                edges.iter().for_each(|&edge| count.most *= self.domains.of(edge).len());
            }
        }
        count
    }

    fn count_component(&mut self, edges: &[usize]) -> Result<UBig, Spent> {
        self.budget.spend(edges.iter().map(|&edge| ENTRY_COST * self.uses[edge].len()).sum())?;
        let mut remaining = FxHashMap::from_iter(edges.iter().map(|&edge| (edge, self.uses[edge].len())));
        let mut table = Table::from_iter([(vec![0], UBig::ONE)]);
        let (mut recurring, mut ranges) = (Vec::new(), Vec::new());
        for id in self.narrow_order(edges) {
            let equation = self.equations[id as usize];
            self.cut_ranges(equation, &mut ranges);
            let text = self.system.text(equation.output);
            for (edge, &(least, most)) in self.path(id).zip(&ranges[1..]) {
                let recurs = remaining.get_mut(&edge).is_some_and(|left| {
                    *left -= 1;
                    *left > 0
                });
                let slot = recurring.iter().position(|&other| other == edge);
                for (key, ways) in std::mem::take(&mut table) {
                    let places = match slot {
                        Some(slot) => key[slot + 1] as usize..key[slot + 1] as usize + 1,
                        None => self.domains.span(edge),
                    };
                    self.budget.spend(places.len())?;
                    for place in places {
                        let value = self.system.text(self.domains.pool[place].value);
                        let end = key[0] as usize + value.len();
                        if (least..=most).contains(&end) && text[..end].ends_with(value) {
                            self.budget.spend(ENTRY_COST + key.len())?;
                            *table.entry(advanced(&key, end, slot, recurs.then_some(place))).or_default() +=
                                &ways;
                        }
                    }
                }
                match (slot, recurs) {
                    (Some(slot), false) => _ = recurring.remove(slot),
                    (None, true) => recurring.push(edge),
                    _ => {}
                }
            }
            table = table.into_iter().map(|(key, ways)| (advanced(&key, 0, None, None), ways)).collect();
        }
        Ok(table.into_values().sum())
    }

    /// The equations of `edges`, each time taking the one that brings in the fewest new edges.
    fn narrow_order(&self, edges: &[usize]) -> Vec<u32> {
        let mut fresh = FxHashMap::<u32, usize>::default();
        edges.iter().flat_map(|&edge| &self.uses[edge]).for_each(|&id| *fresh.entry(id).or_default() += 1);
        let mut unmet: FxHashMap<usize, &[u32]> =
            edges.iter().map(|&edge| (edge, &self.uses[edge])).collect();
        let first = fresh.iter().map(|(&id, &new)| (new, id)).min();
        let mut heap = BinaryHeap::from_iter(first.map(Reverse));
        let mut order = Vec::new();
        while let Some(Reverse((_, id))) = heap.pop() {
            if fresh.remove(&id).is_none() {
                continue;
            }
            order.push(id);
            for &other in self.path(id).filter_map(|edge| unmet.remove(&edge)).flatten() {
                if let Some(new) = fresh.get_mut(&other) {
                    *new -= 1;
                    heap.push(Reverse((*new, other)));
                }
            }
        }
        order
    }
}

/// `key` at `position`, after the edge in `slot` took a candidate, which is `kept` if it recurs.
fn advanced(key: &[u32], position: usize, slot: Option<usize>, kept: Option<usize>) -> Vec<u32> {
    let mut next = Vec::with_capacity(key.len() + 1);
    next.push(position as u32);
    next.extend_from_slice(&key[1..]);
    match (slot, kept) {
        (Some(slot), None) => _ = next.remove(slot + 1),
        (None, Some(place)) => next.push(place as u32),
        _ => {}
    }
    next
}
