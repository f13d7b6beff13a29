//! Why a system has no solution, and what to set aside so that it has one.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::budget::{Budget, Spent};
use super::domains::Domains;
use super::network::{Halt, Network};
use super::system::{System, group};

/// Shrinking ends once this many members were kept only because a trial ran out of steps.
const MAX_UNDECIDED: usize = 8;

/// Equations that have no solution together.
#[derive(Clone, Debug)]
pub(super) struct Conflict {
    pub rows: Vec<usize>,
    /// Whether the rest were shown to have a solution without any one of them.
    pub minimal: bool,
}

/// Every equation, starting from those that `failed` and going outwards through the equations
/// that deleted their candidates.
pub(super) fn suspects(system: &System, domains: &Domains, failed: &[usize]) -> Vec<usize> {
    let logged = domains.trail.iter().rev().filter_map(|change| Some((change.edge as usize, change.cause?)));
    let causes = group(system.edges.len(), logged);
    let (mut unlisted, mut unvisited) = (vec![true; system.len()], vec![true; system.edges.len()]);
    let mut list = |row: &usize| std::mem::take(&mut unlisted[*row]);
    let mut order = Vec::from_iter(failed.iter().copied().filter(&mut list));
    let mut next = 0;
    while let Some(&row) = order.get(next) {
        next += 1;
        for &edge in system.paths[row].iter().filter(|&&edge| std::mem::take(&mut unvisited[edge as usize])) {
            order.extend(causes[edge as usize].iter().map(|&cause| cause as usize).filter(&mut list));
        }
    }
    order.extend((0..system.len()).filter(list));
    order
}

/// Solves `system` afresh. If it has no solution, `refuted` hears which equations failed.
fn decide<T>(
    system: &System,
    budget: &mut Budget,
    refuted: impl FnOnce(&Domains, &[usize]) -> T,
) -> Result<Option<T>, Spent> {
    budget.spend(4 * system.paths.items().len())?;
    let mut root = Network::new(system, Domains::default(), 0, budget.clone());
    let propagated = root.propagate();
    *budget = root.budget.clone();
    let failed = match propagated {
        Err(Halt::Spent) => return Err(Spent),
        Err(Halt::Conflict(row)) => Err(vec![row]),
        Ok(()) => {
            let mut residue = root.residue();
            let picked = residue.pick(|edge| root.uses[edge].len());
            *budget = residue.budget;
            picked?
        }
    };
    Ok(failed.err().map(|failed| refuted(&root.domains, &failed)))
}

/// Whether the equations at `rows` have a solution, if an eighth of the budget can tell.
fn is_solvable(system: &System, mut rows: Vec<usize>, budget: &mut Budget) -> Option<bool> {
    rows.sort_unstable();
    let limit = budget.narrow(budget.left() / 8);
    let refuted = decide(&system.select(&rows), budget, |_, _| ());
    budget.widen(limit);
    Some(refuted.ok()?.is_none())
}

/// Shrinks `suspects`, which have no solution, to a minimal conflict. As in QuickXplain, each
/// member costs a logarithmic number of trials: it ends the shortest prefix that still conflicts.
pub(super) fn shrink(system: &System, mut suspects: Vec<usize>, budget: &mut Budget) -> Conflict {
    let mut conflict = Conflict { rows: Vec::new(), minimal: true };
    let mut undecided = 0;
    while !suspects.is_empty() && undecided < MAX_UNDECIDED {
        // The shortest such prefix has from `least` to `most` equations.
        let (mut least, mut most, mut proved) = (0, suspects.len(), true);
        while least < most {
            let len = (2 * least).min(least.midpoint(most));
            match is_solvable(system, [&conflict.rows, &suspects[..len]].concat(), budget) {
                Some(false) => most = len,
                verdict => (least, proved) = (len + 1, verdict.is_some()),
            }
        }
        suspects.truncate(most);
        conflict.rows.extend(suspects.pop());
        undecided += usize::from(!proved);
    }
    conflict.minimal = undecided == 0;
    conflict.rows.extend(suspects);
    conflict
}

/// Few equations without which the others have a solution. `cost` is the price of losing one,
/// and then a rank for ties: the higher, the sooner it is blamed.
///
/// Conflicts are collected until a greedy set that meets them all leaves no more. A wrongly
/// blamed equation is cleared when the true exception turns up in a second conflict.
pub(super) fn exceptions(
    system: &System,
    cost: impl Fn(usize) -> (usize, usize),
    budget: &mut Budget,
) -> Result<Vec<usize>, Spent> {
    let others =
        |aside: &[usize]| Vec::from_iter((0..system.len()).filter(|row| aside.binary_search(row).is_err()));
    let mut conflicts: Vec<Vec<usize>> = Vec::new();
    let mut aside = Vec::new();
    loop {
        let kept = others(&aside);
        let part = system.select(&kept);
        let rows = match part.clash() {
            Some(rows) => rows.to_vec(),
            None => match decide(&part, budget, |domains, failed| suspects(&part, domains, failed))? {
                Some(suspects) => shrink(&part, suspects, budget).rows,
                None => break,
            },
        };
        budget.spend(8 * part.paths.items().len())?;
        conflicts.push(rows.iter().map(|&row| kept[row]).collect());
        aside = hitting_set(&conflicts, &cost);
    }
    Ok(aside)
}

/// A sorted set that meets every conflict, and no longer does without any one member.
fn hitting_set(conflicts: &[Vec<usize>], cost: impl Fn(usize) -> (usize, usize)) -> Vec<usize> {
    let mut homes = FxHashMap::<usize, Vec<usize>>::default();
    for (index, conflict) in conflicts.iter().enumerate() {
        conflict.iter().for_each(|&row| homes.entry(row).or_default().push(index));
    }
    let mut hits = vec![0; conflicts.len()];
    let merit = |row: usize, hits: &[usize]| {
        let (price, rank) = cost(row);
        let met = homes[&row].iter().filter(|&&index| hits[index] == 0).count();
        ((met << 20).div_ceil(price), rank, Reverse(row))
    };
    let mut heap = std::collections::BinaryHeap::from_iter(homes.keys().map(|&row| merit(row, &hits)));
    let mut chosen = Vec::new();
    while let Some(stale @ (1.., _, Reverse(row))) = heap.pop() {
        if merit(row, &hits) == stale {
            chosen.push(row);
            homes[&row].iter().for_each(|&index| hits[index] += 1);
        } else {
            heap.push(merit(row, &hits));
        }
    }
    chosen.retain(|row| {
        let needed = homes[row].iter().any(|&index| hits[index] == 1);
        homes[row].iter().for_each(|&index| hits[index] -= usize::from(!needed));
        needed
    });
    chosen.sort_unstable();
    chosen
}
