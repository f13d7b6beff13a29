//! Taking output sets off the front of a transition's pairs: by peeling, or to fit a known state.

use rustc_hash::FxHashMap;

use super::profile::Profile;
use super::{Lengths, Setting};
use crate::Symbol;
use crate::learn::semidet::pairs::{Item, clashes, is_rare, merge_repeats, weight};
use crate::machine::semidet::OutputSet;

/// The longest member that a search looks for. It bounds the recursion too.
const MAX_MEMBER: usize = 24;

/// The pairs of one transition, after some sets have been taken from their outputs.
#[derive(Clone)]
pub(super) struct Stage<'a> {
    pub sets: Vec<OutputSet>,
    /// What remains of the pairs, by output.
    pub rest: Vec<Item<'a>>,
    /// The nats that the sets, the choices from them, and the pairs that they miss cost.
    pub cost: f64,
}

/// A node of the trie of outputs: the items below it, and its depth.
#[derive(Clone, Copy)]
struct Branch<'s, 'a>(&'s [Item<'a>], usize);

impl<'s, 'a> Branch<'s, 'a> {
    fn text(self) -> &'a [Symbol] {
        &self.0[0].output[..self.1]
    }

    /// The items whose output ends here, and the nodes below.
    fn split(self) -> (&'s [Item<'a>], impl Iterator<Item = Self>) {
        let Self(items, depth) = self;
        let (ended, longer) = items.split_at(items.partition_point(|item| item.output.len() == depth));
        (
            ended,
            longer
                .chunk_by(move |a, b| a.output[depth] == b.output[depth])
                .map(move |below| Self(below, depth + 1)),
        )
    }
}

impl<'a> Stage<'a> {
    pub fn new(mut rest: Vec<Item<'a>>) -> Self {
        rest.sort_by_key(|item| item.output);
        Self { sets: Vec::new(), rest, cost: 0.0 }
    }

    /// The stage after a set of `members`, unless they or the outputs after them are not prefix-free.
    fn then(&self, members: &[&[Symbol]], setting: &Setting) -> Option<Self> {
        let set = OutputSet::new(members).ok()?;
        let (mut cost, mut counts, mut rest) = (self.cost, vec![0.0; set.count()], Vec::new());
        for item in &self.rest {
            match set.position(item.output) {
                Some(index) => {
                    counts[index] += item.weight;
                    rest.push(Item { output: &item.output[set.member(index).len()..], ..*item });
                }
                None => cost += item.weight * setting.exception(item),
            }
        }
        let total = weight(&rest);
        if set.count() > 1 {
            merge_repeats(&mut rest);
            let clashing = clashes(&rest).map(|(shorter, longer)| shorter.weight.min(longer.weight)).sum();
            if !setting.excuses(clashing, total) {
                return None;
            }
            rest.sort_by_key(|item| item.output);
        }
        let weighted: Vec<_> = set.members().zip(counts).collect();
        cost +=
            weighted.iter().map(|&(member, count)| setting.member(member.len(), count, total)).sum::<f64>();
        let sets = self.sets.iter().cloned().chain(OutputSet::weighted(&weighted).ok()).collect();
        Some(Self { sets, rest, cost })
    }

    /// The next stage, if the outputs begin with a set whose choice tells nothing of what follows.
    pub fn peeled(&self, setting: &Setting) -> Option<Self> {
        let (first, last) = (self.rest.first()?.output, self.rest.last()?.output);
        let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
        let total = weight(&self.rest);
        let is_common = |items: &[Item]| !is_rare(weight(items), total, setting.test.noise);
        if self.rest.iter().all(|item| item.input.is_empty()) {
            let members: Vec<_> =
                self.rest.chunks(1).filter(|item| is_common(item)).map(|item| item[0].output).collect();
            return if last.is_empty() || members == [[]] { None } else { self.then(&members, setting) };
        }
        if shared > 0 {
            return self.then(&[&first[..shared]], setting);
        }
        let mut search = Cover { setting, total, profiles: FxHashMap::default() };
        let mut guide = Branch(&self.rest, 0);
        while guide.1 < MAX_MEMBER {
            let (ended, below) = guide.split();
            guide = below.max_by(|a, b| weight(a.0).total_cmp(&weight(b.0))).filter(|_| !is_common(ended))?;
            if weight(guide.0) < setting.enough() {
                return None;
            }
            let mut members = Vec::new();
            if search.cover(Branch(&self.rest, 0), guide, &mut members) && search.agree(&members) {
                let texts: Vec<_> = members.iter().map(|member| member.text()).collect();
                if let Some(stage) = self.then(&texts, setting) {
                    let kept = weight(&stage.rest);
                    let is_attested = members.iter().all(|member| weight(member.0) >= setting.enough());
                    return (is_attested && setting.excuses(total - kept, total)).then_some(stage);
                }
            }
        }
        None
    }

    /// The stage after the set that makes the pairs cheapest, when `cost` prices what follows it,
    /// and their cost in all. It is found by dynamic programming on the trie of outputs.
    pub fn fitted(&self, cost: impl Fn(&Item) -> Option<f64>, setting: &Setting) -> Option<(Self, f64)> {
        let mut members = Vec::new();
        let total = weight(&self.rest);
        let fitted = fit(Branch(&self.rest, 0), total, &cost, setting, &mut members);
        let stage = self.then(&members, setting).filter(|_| fitted.is_finite())?;
        Some((stage, self.cost + fitted))
    }
}

/// The least cost of the items below `branch`. Appends the members that achieve it.
fn fit<'a>(
    branch: Branch<'_, 'a>,
    total: f64,
    cost: &impl Fn(&Item) -> Option<f64>,
    setting: &Setting,
    members: &mut Vec<&'a [Symbol]>,
) -> f64 {
    let Branch(items, depth) = branch;
    let lost = |items: &[Item]| items.iter().map(|item| item.weight * setting.exception(item)).sum::<f64>();
    let count = weight(items);
    if is_rare(count, total, setting.test.noise) {
        return lost(items);
    }
    let (ended, below) = branch.split();
    let mark = members.len();
    let mut deeper = if depth < MAX_MEMBER { lost(ended) } else { f64::INFINITY };
    for child in below {
        if deeper.is_finite() {
            deeper += fit(child, total, cost, setting, members);
        }
    }
    let mut here = setting.member(depth, count, total);
    for item in items {
        if here > deeper || here.is_infinite() {
            return deeper;
        }
        let rest = Item { output: &item.output[depth..], ..*item };
        here += item.weight * cost(&rest).unwrap_or_else(|| setting.exception(item));
    }
    if here <= deeper {
        members.truncate(mark);
        members.push(branch.text());
    }
    here.min(deeper)
}

/// The search for the nodes of a trie that continue as one given node does.
struct Cover<'c, 'a> {
    setting: &'c Setting,
    total: f64,
    profiles: FxHashMap<&'a [Symbol], Profile>,
}

impl<'a> Cover<'_, 'a> {
    /// Appends `guide` and the shallowest nodes below `branch` that are like it. Fails if an output
    /// passes through none.
    fn cover<'s>(
        &mut self,
        branch: Branch<'s, 'a>,
        guide: Branch<'s, 'a>,
        members: &mut Vec<Branch<'s, 'a>>,
    ) -> bool {
        let (noise, total) = (self.setting.test.noise, self.total);
        let is_above = guide.text().starts_with(branch.text());
        if !is_above && is_rare(weight(branch.0), total, noise) {
            return true;
        }
        if if is_above { branch.1 == guide.1 } else { !self.differ(branch, guide) } {
            members.push(branch);
            return true;
        }
        let (ended, mut below) = branch.split();
        is_rare(weight(ended), total, noise)
            && branch.1 < MAX_MEMBER
            && below.all(|child| self.cover(child, guide, members))
    }

    /// Whether `members` are all like the heaviest. A light guide is like anything.
    fn agree(&mut self, members: &[Branch<'_, 'a>]) -> bool {
        let heaviest = members.iter().max_by(|a, b| weight(a.0).total_cmp(&weight(b.0)));
        heaviest.is_some_and(|&heaviest| members.iter().all(|&member| !self.differ(member, heaviest)))
    }

    fn differ(&mut self, first: Branch<'_, 'a>, second: Branch<'_, 'a>) -> bool {
        if first.text() == second.text() {
            return false;
        }
        for branch in [first, second] {
            self.profiles
                .entry(branch.text())
                .or_insert_with(|| Profile::of(branch.0, branch.1, Lengths::ByState));
        }
        self.profiles[first.text()].differs(&self.profiles[second.text()], self.setting.test)
    }
}
