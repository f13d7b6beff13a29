//! The one onward solution of a sufficient sample, in polynomial time.
//!
//! Lengths are known up to an offset for each state. The offsets start as high as the outputs
//! allow, and fall only as far as every solution needs.

use super::budget::{Budget, Spent};
use super::system::{AFTER, BEFORE, System, Value};
use crate::machine::transducer::common_prefix;

/// Each edge's value in the onward solution, or `None` if there is no solution.
pub(super) fn onward_solution(
    system: &System,
    lengths: &[i64],
    budget: &mut Budget,
) -> Result<Option<Vec<Value>>, Spent> {
    // Each use of an edge, with the position of the cut before it, offsets aside.
    let mut uses = Vec::with_capacity(system.paths.items().len());
    let (mut offsets, mut floors) = (vec![i64::MAX; system.nodes], vec![i64::MIN; system.nodes]);
    for (row, path) in system.paths.iter().enumerate() {
        let output = system.outputs.span(row);
        let mut position = output.start as i64;
        for &edge in path {
            let source = system.edges[edge as usize].source;
            offsets[source] = offsets[source].min(output.end as i64 - position);
            floors[source] = floors[source].max(output.start as i64 - position);
            uses.push((edge as usize, position));
            position += lengths[edge as usize];
        }
        if position != output.end as i64 {
            return Ok(None);
        }
    }
    (offsets[BEFORE], offsets[AFTER], floors[AFTER]) = (0, 0, 0);
    if offsets.iter().zip(&floors).any(|(offset, floor)| offset < floor) {
        return Ok(None);
    }

    let mut firsts = vec![0; system.edges.len()];
    uses.iter().rev().for_each(|&(edge, position)| firsts[edge] = position);
    let value = |edge: usize, position: i64, offsets: &[i64]| {
        let (source, target) = (offsets[system.edges[edge].source], offsets[system.edges[edge].target]);
        let len = lengths[edge] + target - source;
        if len < 0 { Err(-len) } else { Ok(Value { at: (position + source) as u32, len: len as u32 }) }
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        budget.spend(uses.len())?;
        for &(edge, position) in &uses {
            let ends = system.edges[edge];
            let (node, excess) = match (value(edge, position, &offsets), value(edge, firsts[edge], &offsets))
            {
                (Ok(here), Ok(first)) => {
                    let agreed = common_prefix(system.text(here), system.text(first));
                    (ends.target, i64::from(here.len) - agreed as i64)
                }
                (Err(shortfall), _) | (_, Err(shortfall)) => (ends.source, shortfall),
            };
            offsets[node] -= excess;
            changed |= excess > 0;
            if offsets[node] < floors[node] {
                return Ok(None);
            }
        }
        uses.reverse();
    }
    Ok((0..system.edges.len()).map(|edge| value(edge, firsts[edge], &offsets).ok()).collect())
}
