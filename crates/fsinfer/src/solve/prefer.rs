//! Which solution to prefer: the one nearest to copying the input.

use rustc_hash::FxHashMap;

use super::domains::Candidate;
use super::network::Network;
use super::system::{Edge, Value};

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

    /// The nodes where a changed symbol is better explained by what follows than by what precedes:
    /// fewer edges follow the changes than make them. Ties go by all changes of that symbol.
    pub fn waiting_nodes(&self) -> Vec<bool> {
        let system = self.system;
        let candidates =
            |edge: usize| self.domains.of(edge).iter().map(|candidate| system.text(candidate.value));
        let changes = |(edge, ends): (usize, &Edge)| {
            ends.copy.is_some_and(|copy| candidates(edge).all(|output| !output.contains(&copy)))
        };
        let changes = Vec::from_iter(system.edges.iter().enumerate().map(changes));
        let mut follows = vec![false; changes.len()];
        for pair in system.paths.iter().flat_map(|path| path.windows(2)) {
            follows[pair[1] as usize] |= changes[pair[0] as usize];
        }

        // For each node: the edges that change, those that follow them, and a changed symbol.
        let mut tallies = vec![(0i64, 0i64, None); system.nodes];
        let mut can_wait = vec![true; system.nodes];
        for (edge, ends) in system.edges.iter().enumerate() {
            can_wait[ends.target] &= ends.input.is_some() && candidates(edge).any(<[_]>::is_empty);
            tallies[ends.source].1 += i64::from(follows[edge]);
            if changes[edge] {
                tallies[ends.target].0 += 1;
                tallies[ends.target].2 = ends.input;
            }
        }
        let mut by_symbol = FxHashMap::<_, i64>::default();
        tallies.iter().for_each(|&(changed, following, input)| {
            *by_symbol.entry(input).or_default() += changed - following
        });
        let waits = |(&(changed, following, input), can_wait): (&(i64, i64, _), bool)| {
            can_wait && changed > 0 && (changed - following, by_symbol[&input]) > (0, 0)
        };
        tallies.iter().zip(can_wait).map(waits).collect()
    }
}
