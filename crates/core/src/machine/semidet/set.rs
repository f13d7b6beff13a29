//! Prefix-free sets of strings, their valid antichains, and their factorisation into primes.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Product;
use crate::symbols::Strings;
use crate::{Rng, Symbol};

/// Why some strings are no [`OutputSet`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotPrefixFree {
    /// There are none.
    #[error("an output set is empty")]
    Empty,
    /// The first of these begins the second.
    #[error("one member of an output set begins another")]
    Prefix(Vec<Symbol>, Vec<Symbol>),
}

/// A finite, non-empty set of strings, none of which begins another, with a probability for each.
/// Sets with the same members are equal, whatever their probabilities. Clones share the members.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Members", into = "Members")]
pub struct OutputSet(Arc<Members>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Members {
    /// In dictionary order.
    strings: Strings,
    /// Empty when the members are equally likely.
    probabilities: Vec<f64>,
}

impl OutputSet {
    /// The set of `strings`, equally likely. Repeats are one member.
    pub fn new<S: AsRef<[Symbol]>>(strings: impl IntoIterator<Item = S>) -> Result<Self, NotPrefixFree> {
        let mut strings: Vec<S> = strings.into_iter().collect();
        strings.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
        strings.dedup_by(|a, b| a.as_ref() == b.as_ref());
        if let Some(pair) = strings.windows(2).find(|pair| pair[1].as_ref().starts_with(pair[0].as_ref())) {
            return Err(NotPrefixFree::Prefix(pair[0].as_ref().to_vec(), pair[1].as_ref().to_vec()));
        }
        if strings.is_empty() { Err(NotPrefixFree::Empty) } else { Ok(Self::sorted(strings)) }
    }

    /// The set of the strings, each with its share of the weights, which must be positive.
    pub fn weighted<S: AsRef<[Symbol]>>(members: &[(S, f64)]) -> Result<Self, NotPrefixFree> {
        let strings = Self::new(members.iter().map(|member| &member.0))?;
        let total: f64 = members.iter().map(|member| member.1).sum();
        let mut probabilities = vec![0.0; strings.count()];
        for (string, weight) in members {
            probabilities[strings.position(string.as_ref()).expect("a member matches itself")] += weight;
        }
        probabilities.iter_mut().for_each(|weight| *weight = (*weight / total).clamp(f64::MIN_POSITIVE, 1.0));
        Ok(Self(Arc::new(Members { probabilities, ..strings.into() })))
    }

    /// The set of strings known to be prefix-free and in dictionary order.
    pub(super) fn sorted<S: AsRef<[Symbol]>>(strings: impl IntoIterator<Item = S>) -> Self {
        Self(Arc::new(Members { strings: strings.into_iter().collect(), probabilities: Vec::new() }))
    }

    /// Each member between `before` and `after`, with its probability unchanged.
    pub(super) fn between(&self, before: &[Symbol], after: &[Symbol]) -> Self {
        let strings = self.members().map(|member| [before, member, after].concat()).collect();
        Self(Arc::new(Members { strings, probabilities: self.0.probabilities.clone() }))
    }

    /// The number of members.
    pub fn count(&self) -> usize {
        self.0.strings.len()
    }

    /// The members, in dictionary order.
    pub fn members(&self) -> impl ExactSizeIterator<Item = &[Symbol]> + DoubleEndedIterator + Clone {
        self.0.strings.iter()
    }

    /// Member number `index`.
    #[inline]
    pub fn member(&self, index: usize) -> &[Symbol] {
        &self.0.strings[index]
    }

    /// The probability of member number `index`.
    pub fn probability(&self, index: usize) -> f64 {
        self.0.probabilities.get(index).copied().unwrap_or(1.0 / self.count() as f64)
    }

    /// The shortest member; of several, the first.
    pub fn least(&self) -> &[Symbol] {
        self.members().min_by_key(|member| member.len()).expect("a set has members")
    }

    /// The likeliest member; of several, the first.
    pub(super) fn likeliest(&self) -> &[Symbol] {
        let shares = self.0.probabilities.iter().enumerate().rev();
        self.member(shares.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |best| best.0))
    }

    /// The number of the one member that begins `text`, if any does.
    #[inline]
    pub fn position(&self, text: &[Symbol]) -> Option<usize> {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = (low + high) / 2;
            let member = self.member(middle);
            match member.cmp(&text[..member.len().min(text.len())]) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// A member drawn by its probability.
    pub(super) fn draw(&self, rng: &mut Rng) -> &[Symbol] {
        let mut left: f64 = rng.random();
        let found = (0..self.count()).find(|&index| {
            left -= self.probability(index);
            left < 0.0
        });
        self.member(found.unwrap_or(0))
    }

    /// The unique factorisation of this set into primes: sets that are no product of two others.
    ///
    /// Each prime costs at most one pass over the set for each symbol of its least member.
    pub fn primes(&self) -> Product {
        let mut rest: Vec<&[Symbol]> = self.members().collect();
        let mut primes = Vec::new();
        while !rest[0].is_empty() {
            let (heads, tails) = if rest[0][0] == rest[rest.len() - 1][0] {
                (vec![&rest[0][..1]], rest.iter().map(|member| &member[1..]).collect())
            } else {
                let least = rest.iter().min_by_key(|member| member.len()).expect("a set has members");
                let mut splits = (1..=least.len()).filter_map(|cut| split(&rest, &least[..cut]));
                splits.next().expect("a set splits after a whole member")
            };
            primes.push(Self::sorted(heads));
            rest = tails;
        }
        primes.into_iter().collect()
    }

    /// Whether `heads` is a valid antichain of this set: every member begins with one of them,
    /// and the same strings follow each.
    pub fn has_valid_antichain(&self, heads: &Self) -> bool {
        let members: Vec<&[Symbol]> = self.members().collect();
        split(&members, heads.member(0)).is_some_and(|found| heads.members().eq(found.0))
    }

    /// Every valid antichain of this set, in [their order](Self::antichain_order). They are the
    /// products of its first 0, 1, 2, … primes.
    pub fn valid_antichains(&self) -> Vec<Self> {
        let mut antichains = vec![Self::sorted([[]])];
        for prime in self.primes() {
            let heads = antichains[antichains.len() - 1].members();
            let longer = heads.flat_map(|head| prime.members().map(move |tail| [head, tail].concat()));
            antichains.push(Self::sorted(longer));
        }
        antichains
    }

    /// The antichain order: the set with fewer members is less, and of two sets of one size, the
    /// one that holds the shorter string wherever a member of one begins a member of the other.
    /// It is total on the valid antichains of a set.
    pub fn antichain_order(&self, other: &Self) -> Option<Ordering> {
        let never_extends = |a: &Self, b: &Self| a.members().all(|member| b.position(member).is_none());
        match self.count().cmp(&other.count()) {
            Ordering::Equal if self != other => {
                match (never_extends(self, other), never_extends(other, self)) {
                    (true, false) => Some(Ordering::Less),
                    (false, true) => Some(Ordering::Greater),
                    _ => None,
                }
            }
            order => Some(order),
        }
    }
}

type Split<'a> = (Vec<&'a [Symbol]>, Vec<&'a [Symbol]>);

/// The sorted `members` as prefix-free heads times tails, if they split with `head` among the heads.
fn split<'a>(members: &[&'a [Symbol]], head: &[Symbol]) -> Option<Split<'a>> {
    let tails: Vec<&[Symbol]> = members.iter().filter_map(|member| member.strip_prefix(head)).collect();
    if tails.is_empty() || !members.len().is_multiple_of(tails.len()) {
        return None;
    }
    let mut heads: Vec<&[Symbol]> = Vec::new();
    for block in members.chunks(tails.len()) {
        let head = block[0].strip_suffix(tails[0])?;
        let is_apart = heads.last().is_none_or(|last| !head.starts_with(last) && !last.starts_with(head));
        if !is_apart
            || block.iter().zip(&tails).any(|(member, &tail)| member.strip_prefix(head) != Some(tail))
        {
            return None;
        }
        heads.push(head);
    }
    Some((heads, tails))
}

impl PartialEq for OutputSet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.strings == other.0.strings
    }
}

impl Eq for OutputSet {}

impl Hash for OutputSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.strings.hash(state);
    }
}

impl From<OutputSet> for Members {
    fn from(set: OutputSet) -> Self {
        Arc::unwrap_or_clone(set.0)
    }
}

impl TryFrom<Members> for OutputSet {
    type Error = &'static str;

    fn try_from(members: Members) -> Result<Self, Self::Error> {
        let Members { strings, probabilities } = &members;
        let is_valid = !strings.is_empty()
            && strings.iter().is_sorted_by(|a, b| a < b && !b.starts_with(a))
            && [0, strings.len()].contains(&probabilities.len())
            && probabilities.iter().all(|&share| share > 0.0 && share <= 1.0);
        if is_valid { Ok(Self(Arc::new(members))) } else { Err("bad output set") }
    }
}
