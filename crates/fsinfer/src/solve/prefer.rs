//! Which solution to prefer: the one nearest to copying the input.

use rustc_hash::FxHashMap;

use super::domains::Candidate;
use super::network::Network;
use super::system::{Edge, Value};
use crate::Symbol;

impl Network<'_> {
    /// How far `candidate` is from copying the input of `edge`, allowing for the nodes that wait.
    pub fn distance(&self, edge: usize, candidate: &Candidate) -> impl Ord + use<> {
        let (ends, Value { at, len }) = (self.system.edges[edge], candidate.value);
        let copy = ends.copy.filter(|_| !self.waits[ends.target]);
        let lost = copy.is_some_and(|copy| !self.system.text(candidate.value).contains(&copy));
        let expected = u32::from(self.waits[ends.source]) + u32::from(copy.is_some());
        (2 * len.abs_diff(expected) + u32::from(lost), len, at)
    }

    /// The value to try first: the one picked, or else the nearest to a copy.
    pub fn favourite(&self, edge: usize) -> Value {
        let candidates = self.domains.of(edge).iter();
        let best = candidates.min_by_key(|candidate| (!candidate.picked, self.distance(edge, candidate)));
        best.expect("propagation leaves every edge a candidate").value
    }

    /// The favourite of every edge: once there is a pick, that solution.
    pub fn favourites(&self) -> Vec<Value> {
        (0..self.system.edges.len()).map(|edge| self.favourite(edge)).collect()
    }

    /// The nodes where a change is better explained by what follows than by what precedes: the
    /// symbol sometimes surfaces after all, or fewer edges follow its changes than make them.
    /// Ties go by all changes of that symbol.
    pub fn waiting_nodes(&self) -> Vec<bool> {
        let system = self.system;
        let mut nodes = vec![Evidence::default(); system.nodes];
        let mut withholds = vec![false; system.edges.len()];
        for (edge, ends) in system.edges.iter().enumerate() {
            let mut outputs = self.domains.of(edge).iter().map(|candidate| system.text(candidate.value));
            let node = &mut nodes[ends.target];
            node.must_write |= !outputs.clone().any(<[_]>::is_empty);
            if ends.copy.is_some_and(|copy| outputs.all(|output| !output.contains(&copy))) {
                (withholds[edge], node.symbol) = (true, ends.copy);
                node.saving += 1;
            }
        }
        let mut follows = vec![false; system.edges.len()];
        for (path, output) in system.paths.iter().zip(system.outputs.iter()) {
            for pair in path.windows(2).filter(|pair| withholds[pair[0] as usize]) {
                let Edge { copy, target, .. } = system.edges[pair[0] as usize];
                let read = path.iter().filter(|&&edge| system.edges[edge as usize].copy == copy).count();
                if output.iter().filter(|&&symbol| Some(symbol) == copy).count() >= read {
                    nodes[target].surfaces = true;
                } else if !std::mem::replace(&mut follows[pair[1] as usize], true) {
                    nodes[target].saving -= 1;
                }
            }
        }
        let mut savings = FxHashMap::<_, i64>::default();
        nodes.iter().for_each(|node| *savings.entry(node.symbol).or_default() += node.saving);
        let waits = |node: &Evidence| node.surfaces || (node.saving, savings[&node.symbol]) > (0, 0);
        nodes.iter().map(|node| node.symbol.is_some() && !node.must_write && waits(node)).collect()
    }
}

/// Whether to wait at one node.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// A symbol that an edge into the node reads and cannot write.
    symbol: Option<Symbol>,
    /// How many such edges there are, less the edges that follow where the symbol is lost.
    saving: i64,
    /// Whether some pair writes the symbol later.
    surfaces: bool,
    /// Whether some edge into the node cannot be silent.
    must_write: bool,
}
