//! The tree of all prefixes of a set of strings.

use std::ops::AddAssign;

use super::{Node, ROOT};
use crate::Symbol;
use crate::symbols::Strings;

/// One node for each distinct prefix, in preorder, so that the order of the strings does not matter.
#[derive(Clone, Debug)]
pub struct PrefixTree {
    /// The parent of each node. The root's is itself.
    pub parents: Vec<Node>,
    /// The symbol on the arc into each node. The root's means nothing.
    pub symbols: Vec<Symbol>,
    /// The node at which each string ends.
    pub ends: Vec<Node>,
}

impl PrefixTree {
    /// The tree of `strings`. O(symbols), after sorting.
    pub fn new(strings: &Strings) -> Self {
        let mut tree =
            Self { parents: vec![ROOT], symbols: vec![Symbol(0)], ends: vec![ROOT; strings.len()] };
        let (mut path, mut previous) = (vec![ROOT], &[][..]);
        for row in sorted_rows(strings) {
            let string = &strings[row];
            let shared = string.iter().zip(previous).take_while(|(a, b)| a == b).count();
            path.truncate(shared + 1);
            for &symbol in &string[shared..] {
                tree.parents.push(path[path.len() - 1]);
                path.push(tree.symbols.len() as Node);
                tree.symbols.push(symbol);
            }
            (tree.ends[row], previous) = (path[path.len() - 1], string);
        }
        tree
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.parents.len()
    }

    /// The nodes of the string that ends at `end`, from there up to but without the root.
    pub fn ancestry(&self, end: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(end), |&node| Some(self.parents[node as usize])).take_while(|&n| n != ROOT)
    }

    /// Turns a value for each node into the sum over the node's subtree.
    pub fn subtree_sums<T: Copy + AddAssign>(&self, mut values: Vec<T>) -> Vec<T> {
        for node in (1..values.len()).rev() {
            let value = values[node];
            values[self.parents[node] as usize] += value;
        }
        values
    }
}

/// The rows in lexicographic order. Most comparisons need only the first symbols, packed in a word.
fn sorted_rows(strings: &Strings) -> impl Iterator<Item = usize> {
    let largest = strings.items().iter().max().map_or(0, |symbol| u64::from(symbol.0));
    let bits = (largest + 1).ilog2() + 1;
    let key = |string: &[Symbol]| {
        let shifts = (0..=u64::BITS - bits).rev().step_by(bits as usize);
        string.iter().zip(shifts).fold(0, |key, (symbol, shift)| key | (u64::from(symbol.0) + 1) << shift)
    };
    let mut keyed: Vec<(u64, usize)> = strings.iter().map(key).zip(0..).collect();
    keyed.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| strings[a.1].cmp(&strings[b.1])));
    keyed.into_iter().map(|(_, row)| row)
}
