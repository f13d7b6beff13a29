//! Concatenations of prefix-free sets, worked on factor by factor.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::ControlFlow;

use dashu_int::UBig;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::OutputSet;
use crate::{Rng, Symbol};

/// The strings made of one member of each factor in turn. The default holds the empty string alone.
///
/// Equality compares factors. Two products hold the same strings exactly when their
/// [primes](Self::primes) are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Product(Vec<OutputSet>);

impl Product {
    /// The factors.
    pub fn factors(&self) -> &[OutputSet] {
        &self.0
    }

    /// The same strings as a product of primes.
    pub fn primes(&self) -> Self {
        self.0.iter().flat_map(OutputSet::primes).collect()
    }

    /// The number of strings.
    pub fn count(&self) -> UBig {
        // Multiplying numbers of like size keeps a million factors quick.
        let mut counts: VecDeque<UBig> = self.0.iter().map(|set| set.count().into()).collect();
        while counts.len() > 1 {
            let product = counts.drain(..2).product();
            counts.push_back(product);
        }
        counts.pop_front().unwrap_or(UBig::ONE)
    }

    /// What follows the one string of this product that begins `text`, if any does.
    #[inline]
    #[doc(hidden)]
    pub fn strip<'a>(&self, text: &'a [Symbol]) -> Option<&'a [Symbol]> {
        self.0.iter().try_fold(text, |rest, set| Some(&rest[set.member(set.position(rest)?).len()..]))
    }

    /// As `strip`, with the natural log probability of that string.
    #[doc(hidden)]
    pub fn strip_scored<'a>(&self, text: &'a [Symbol]) -> Option<(&'a [Symbol], f64)> {
        self.0.iter().try_fold((text, 0.0), |(rest, score), set| {
            let index = set.position(rest)?;
            Some((&rest[set.member(index).len()..], score + set.probability(index).ln()))
        })
    }

    /// Whether `text` is one of the strings.
    pub fn contains(&self, text: &[Symbol]) -> bool {
        self.strip(text).is_some_and(<[_]>::is_empty)
    }

    /// The shortest string; of several, the first.
    pub fn least(&self) -> Vec<Symbol> {
        self.0.iter().flat_map(OutputSet::least).copied().collect()
    }

    /// Appends a string drawn by its probability to `text`.
    pub fn draw(&self, rng: &mut Rng, text: &mut Vec<Symbol>) {
        self.0.iter().for_each(|set| text.extend_from_slice(set.draw(rng)));
    }

    /// Visits the strings in dictionary order, until `visit` breaks.
    pub fn each(&self, mut visit: impl FnMut(&[Symbol]) -> ControlFlow<()>) {
        let (mut chosen, mut text) = (Vec::with_capacity(self.0.len()), Vec::new());
        let mut next = 0;
        loop {
            while let Some(set) = self.0.get(chosen.len()) {
                text.extend_from_slice(set.member(next));
                chosen.push(std::mem::take(&mut next));
            }
            if visit(&text).is_break() {
                return;
            }
            while next == 0 {
                let Some(index) = chosen.pop() else { return };
                let set = &self.0[chosen.len()];
                text.truncate(text.len() - set.member(index).len());
                next = (index + 1) % set.count();
            }
        }
    }

    /// Up to `most` strings with their probabilities, likeliest first.
    ///
    /// A string is a chain of departures from the likeliest one. With the factors ordered by
    /// their cheapest departure, each chain has three successors, none of them likelier.
    pub fn likeliest(&self, most: usize) -> Vec<(Vec<Symbol>, f64)> {
        let ranked: Vec<Vec<(f64, &[Symbol])>> = self.0.iter().map(ranked).collect();
        let loss = |factor: usize, rank: usize| ranked[factor][rank].0 - ranked[factor][0].0;
        let mut open: Vec<usize> =
            (0..ranked.len()).rev().filter(|&factor| ranked[factor].len() > 1).collect();
        open.sort_by(|&a, &b| loss(a, 1).total_cmp(&loss(b, 1)));

        // A chain is its total loss, its last departure (place in `open`, rank), and the chain before.
        let mut chains = vec![(0.0, 0, 0, 0)];
        let mut heap = BinaryHeap::new();
        while chains.len() < most {
            let last = chains.len() - 1;
            let (_, place, rank, before) = chains[last];
            let successors = [
                Some((place + usize::from(last > 0), 1, last)),
                (last > 0).then_some((place, rank + 1, before)),
                (rank == 1).then_some((place + 1, 1, before)),
            ];
            for (place, rank, before) in successors.into_iter().flatten() {
                if let Some(&factor) = open.get(place).filter(|&&factor| rank < ranked[factor].len()) {
                    // Numbers that are not negative have the order of their bits.
                    let total: f64 = chains[before].0 + loss(factor, rank);
                    heap.push(Reverse((total.to_bits(), place, rank, before)));
                }
            }
            let Some(Reverse((total, place, rank, before))) = heap.pop() else { break };
            chains.push((f64::from_bits(total), place, rank, before));
        }

        let best: f64 = ranked.iter().map(|members| members[0].0).sum();
        let spell = |mut chain: usize| {
            let probability = (-best - chains[chain].0).exp();
            let mut members: Vec<&[Symbol]> = ranked.iter().map(|members| members[0].1).collect();
            while chain > 0 {
                let (_, place, rank, before) = chains[chain];
                members[open[place]] = ranked[open[place]][rank].1;
                chain = before;
            }
            (members.concat(), probability)
        };
        (0..chains.len().min(most)).map(spell).collect()
    }

    /// A string that is in exactly one of the two products, if there is any.
    ///
    /// It reads both at once, depth first, and visits each pair of places once.
    pub(super) fn separate(&self, other: &Self) -> Option<Vec<Symbol>> {
        let (mut seen, mut text) = (FxHashSet::default(), Vec::new());
        let mut stack = vec![([Place::start(&self.0), Place::start(&other.0)], 0, None)];
        while let Some(([left, right], length, symbol)) = stack.pop() {
            text.truncate(length);
            text.extend(symbol);
            if !seen.insert((left.key(), right.key())) {
                continue;
            }
            let (lefts, rights) = (left.branches(), right.branches());
            for (own, others) in [(&lefts, &rights), (&rights, &lefts)] {
                let is_own = |symbol| others.binary_search_by_key(&symbol, |other| other.0).is_err();
                if let Some(&(symbol, place)) = own.iter().find(|branch| is_own(branch.0)) {
                    text.push(symbol);
                    text.extend(place.completion());
                    return Some(text);
                }
            }
            stack.extend(
                lefts.iter().zip(rights).map(|(left, right)| ([left.1, right.1], text.len(), Some(left.0))),
            );
        }
        None
    }

    /// What can follow `prefix`, if any string begins with it.
    pub(super) fn after(&self, mut prefix: &[Symbol]) -> Option<Self> {
        let mut factors = self.0.iter();
        while !prefix.is_empty() {
            let set = factors.next()?;
            let Some(index) = set.position(prefix) else {
                let tails =
                    OutputSet::new(set.members().filter_map(|member| member.strip_prefix(prefix))).ok()?;
                return Some([tails].into_iter().chain(factors.cloned()).collect());
            };
            prefix = &prefix[set.member(index).len()..];
        }
        Some(factors.cloned().collect())
    }

    /// The least string, and every string that differs from it in the choice of one factor.
    pub(super) fn star(&self) -> Vec<Vec<Symbol>> {
        let least = self.least();
        let (mut star, mut start) = (vec![least.clone()], 0);
        for set in &self.0 {
            let end = start + set.least().len();
            let others = set.members().filter(|&member| member != &least[start..end]);
            star.extend(others.map(|member| [&least[..start], member, &least[end..]].concat()));
            start = end;
        }
        star
    }

    /// The same strings in at least one factor, with each lone string joined to a neighbour.
    pub(super) fn compact(&self) -> Vec<OutputSet> {
        let (mut sets, mut lone) = (Vec::new(), Vec::new());
        for set in &self.0 {
            if set.count() == 1 {
                lone.extend_from_slice(set.member(0));
            } else {
                sets.push(set.between(&std::mem::take(&mut lone), &[]));
            }
        }
        let last = sets.pop().map_or_else(|| OutputSet::sorted([&lone]), |set| set.between(&[], &lone));
        sets.push(last);
        sets
    }
}

/// A place inside a product: the factors left, and a node in the trie of the first of them.
#[derive(Clone, Copy)]
struct Place<'a> {
    factors: &'a [OutputSet],
    /// The first member below the node.
    first: usize,
    depth: usize,
}

impl<'a> Place<'a> {
    fn start(factors: &'a [OutputSet]) -> Self {
        let silent = factors.iter().take_while(|set| set.member(0).is_empty()).count();
        Self { factors: &factors[silent..], first: 0, depth: 0 }
    }

    fn key(self) -> (usize, usize, usize) {
        (self.factors.len(), self.first, self.depth)
    }

    /// Each symbol that can come next, in order, and where it leads.
    fn branches(self) -> Vec<(Symbol, Self)> {
        let Some((set, later)) = self.factors.split_first() else { return Vec::new() };
        let read = &set.member(self.first)[..self.depth];
        let below = (self.first..set.count()).take_while(|&index| set.member(index).starts_with(read));
        let branch = |first| {
            let (member, depth) = (set.member(first), self.depth + 1);
            (
                member[self.depth],
                if member.len() == depth { Self::start(later) } else { Self { first, depth, ..self } },
            )
        };
        let mut branches: Vec<_> = below.map(branch).collect();
        branches.dedup_by_key(|branch| branch.0);
        branches
    }

    /// A way from here to the end.
    fn completion(self) -> Vec<Symbol> {
        let Some((set, later)) = self.factors.split_first() else { return Vec::new() };
        set.member(self.first)[self.depth..]
            .iter()
            .chain(later.iter().flat_map(OutputSet::least))
            .copied()
            .collect()
    }
}

/// The members with their costs in nats, cheapest first.
fn ranked(set: &OutputSet) -> Vec<(f64, &[Symbol])> {
    let mut members: Vec<_> =
        (0..set.count()).map(|at| (-set.probability(at).ln(), set.member(at))).collect();
    members.sort_by(|a, b| a.0.total_cmp(&b.0));
    members
}

impl From<OutputSet> for Product {
    fn from(set: OutputSet) -> Self {
        Self(vec![set])
    }
}

impl FromIterator<OutputSet> for Product {
    fn from_iter<I: IntoIterator<Item = OutputSet>>(factors: I) -> Self {
        Self(factors.into_iter().collect())
    }
}

impl IntoIterator for Product {
    type Item = OutputSet;
    type IntoIter = std::vec::IntoIter<OutputSet>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
