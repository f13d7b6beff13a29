//! Two ways to put nodes in columns. Node 0 is alone in the first.

use std::collections::VecDeque;

use super::Edge;

/// The targets of each node's edges, the heaviest first.
fn successors(nodes: usize, edges: &[Edge]) -> Vec<Vec<usize>> {
    let mut edges: Vec<&Edge> = edges.iter().filter(|edge| !edge.is_loop()).collect();
    edges.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.ends.cmp(&b.ends)));
    let mut successors = vec![Vec::new(); nodes];
    edges.iter().for_each(|edge| successors[edge.ends[0]].push(edge.ends[1]));
    successors
}

/// By the distance from node 0: compact, but some edges stay within a column.
pub(super) fn by_distance(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let successors = successors(nodes, edges);
    let mut ranks = vec![None; nodes];
    for root in 0..nodes {
        let mut queue = VecDeque::from([(root, root.min(1))]);
        while let Some((node, rank)) = queue.pop_front() {
            if ranks[node].is_none() {
                ranks[node] = Some(rank);
                queue.extend(successors[node].iter().map(|&next| (next, rank + 1)));
            }
        }
    }
    ranks.into_iter().flatten().collect()
}

/// By the longest path, once the edges that close cycles are turned round: a process reads in order.
pub(super) fn by_longest_path(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let successors = successors(nodes, edges);
    let mut seen = vec![false; nodes];
    let mut finished = Vec::new();
    for root in 0..nodes {
        let mut path = Vec::from_iter((!seen[root]).then_some(root));
        while let Some(&node) = path.last() {
            seen[node] = true;
            match successors[node].iter().find(|&&next| !seen[next]) {
                Some(&next) => path.push(next),
                None => finished.extend(path.pop()),
            }
        }
    }
    let mut ranks = vec![None; nodes];
    ranks[0] = Some(0);
    for &node in finished.iter().rev().filter(|&&node| node > 0) {
        let touching = edges.iter().filter(|edge| edge.ends.contains(&node));
        let earlier = touching.flat_map(|edge| edge.ends).filter_map(|end| ranks[end]);
        ranks[node] = Some(earlier.max().unwrap_or(0) + 1);
    }
    ranks.into_iter().flatten().collect()
}
