//! From a tree to rules, and from rules that fit the labels to the likeliest such rules.

use std::rc::Rc;

use super::background::{Background, Census};
use super::corpus::{Bits, Known, count, restrict, shared};
use super::edits::{Stock, family, members, neighbours, tidied, tiers, toggled};
use super::search::Search;
use crate::machine::formula::{Formula, Literal, Product, Rule, Test};
use crate::sample::Class;

/// The nats of a rule, and of a condition in one.
const RULE: f64 = 1.5;
const LITERAL: f64 = 2.0;
/// The most transitions of an automaton whose language is measured.
const MAX_PRODUCT: usize = 60_000;
/// The library's tests that are tried as a further condition of a rule.
const EXTRA_CONDITIONS: usize = 60;
/// The tests after which no condition is added.
const MAX_TESTS: usize = 20;
/// The share of strings that likelier rules may get wrong beyond those that the tree does, and the
/// further nats of each, since real strings are not quite like the background.
const SLACK: f64 = 0.003;
const ERROR: f64 = 10.0;

/// Rules, any of which makes a string marked, or else makes it unmarked.
#[derive(Clone)]
pub(super) struct Rules {
    tests: Vec<Rc<Known>>,
    rules: Vec<Vec<Literal>>,
    marks: bool,
}

/// Rules, the strings that they get wrong, and their nats.
pub(super) struct Rated {
    pub rules: Rules,
    pub errors: usize,
    pub cost: f64,
    /// Whether the cost includes the strings, which takes an automaton of modest size.
    pub is_measured: bool,
    pub background: Rc<Background>,
}

impl Rated {
    pub fn is_better_than(&self, other: &Self) -> bool {
        match (self.is_measured, other.is_measured) {
            (true, false) => self.errors <= other.errors,
            (false, true) => false,
            _ => self.cost < other.cost - 1e-6,
        }
    }
}

impl Rules {
    pub fn new(tests: Vec<Rc<Known>>, rules: Vec<Vec<Literal>>, marks: bool) -> Self {
        Self { tests, rules, marks }.tidied()
    }

    /// The formula that accepts the marked strings.
    pub fn formula(&self) -> Formula {
        let rule = |literals: &Vec<Literal>| Rule { literals: literals.clone(), class: self.marks.into() };
        let tests = self.tests.iter().map(|known| known.test.clone()).collect();
        Formula { tests, rules: self.rules.iter().map(rule).collect(), otherwise: Class::from(!self.marks) }
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().map(|known| &known.test)
    }

    /// These rules in order, without repeated or unused tests.
    fn tidied(mut self) -> Self {
        let mut tests: Vec<Rc<Known>> = Vec::new();
        for literal in self.rules.iter_mut().flatten() {
            let known = &self.tests[literal.test];
            literal.test = tests.iter().position(|other| other.test == known.test).unwrap_or_else(|| {
                tests.push(known.clone());
                tests.len() - 1
            });
        }
        for rule in &mut self.rules {
            rule.sort_unstable();
            rule.dedup();
        }
        self.rules.sort_unstable();
        self.rules.dedup();
        Self { tests, ..self }
    }

    fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut rules = self.clone();
        change(&mut rules);
        rules.tidied()
    }

    /// The strings of `all` that meet any of `rules`, where `truth` gives those that pass a test.
    pub fn meeting<'t>(rules: &[Vec<Literal>], all: &[u64], truth: impl Fn(usize) -> &'t [u64]) -> Bits {
        let word = |at: usize| {
            let literal =
                |literal: &Literal| truth(literal.test)[at] ^ if literal.holds { 0 } else { u64::MAX };
            rules.iter().fold(0, |any, rule| any | rule.iter().fold(all[at], |all, own| all & literal(own)))
        };
        (0..all.len()).map(word).collect()
    }
}

pub(super) struct Polisher<'c> {
    pub search: Search<'c>,
    /// The work that one run may do.
    pub work: u64,
    /// The errors of the tree that the rules came from.
    pub tree_errors: usize,
}

impl Polisher<'_> {
    /// Makes the best change of each kind in turn, until none lowers the cost.
    pub fn run(&mut self, rules: Rules) -> Rated {
        self.search.allow(self.work);
        let backgrounds = Background::candidates(self.search.matcher.corpus).into_iter();
        let rated = backgrounds.map(|background| self.rate(rules.clone(), &Rc::new(background)));
        let mut best = rated.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there are backgrounds");
        loop {
            let before = best.cost;
            while self.simplify(&mut best) {}
            for test in 0..best.rules.tests.len() {
                while test < best.rules.tests.len() && self.edit(test, &mut best) {}
            }
            while self.retier(&mut best) {}
            let has_gained = best.cost < before;
            if !has_gained && !self.add_condition(&mut best) {
                return best;
            }
        }
    }

    pub fn max_errors(&self) -> usize {
        self.tree_errors + (SLACK * self.search.matcher.corpus.strings.len() as f64) as usize
    }

    /// The errors of `rules`, with one test's truth replaced if that is given.
    fn errors(&self, rules: &Rules, replaced: Option<(usize, &[u64])>) -> usize {
        let corpus = self.search.matcher.corpus;
        let truth = |test: usize| {
            replaced.filter(|new| new.0 == test).map_or(&rules.tests[test].truth[..], |new| new.1)
        };
        let met = Rules::meeting(&rules.rules, &corpus.all, truth);
        let differing = count(&met) + count(&corpus.marked) - 2 * shared(&met, &corpus.marked);
        if rules.marks { differing } else { corpus.strings.len() - differing }
    }

    /// The automaton of `rules` if it is small enough, and the strings on each side of it.
    pub fn measure(&mut self, rules: &Rules) -> Option<(Product, Census)> {
        let matcher = &mut self.search.matcher;
        let met = Rules::meeting(&rules.rules, &matcher.corpus.all, |test| &rules.tests[test].truth);
        let census = Census::new(matcher.corpus, &restrict(&matcher.corpus.all, &met, rules.marks));
        let product = rules.formula().product(matcher.corpus.alphabet, MAX_PRODUCT);
        let transitions = product.as_ref().map_or(MAX_PRODUCT, |product| product.next.len());
        let setting_up = 50 * matcher.corpus.alphabet + matcher.corpus.strings.len();
        matcher.work += (transitions * (census.steps() / 2 + 4 * rules.tests.len()) + setting_up) as u64;
        Some((product?, census))
    }

    fn rate(&mut self, rules: Rules, background: &Rc<Background>) -> Rated {
        let strings = self.measure(&rules).map(|(product, census)| background.cost(&product, &census));
        let (code, errors) = (&self.search.code, self.errors(&rules, None));
        let shape = rules.rules.iter().map(|rule| RULE + LITERAL * rule.len() as f64).sum::<f64>();
        let labels = code.labels(errors, self.search.matcher.corpus.strings.len() - errors)
            + ERROR * errors.saturating_sub(self.tree_errors) as f64;
        let cost = code.tests(rules.tests()) + shape + labels + strings.unwrap_or(0.0);
        Rated { rules, errors, cost, is_measured: strings.is_some(), background: Rc::clone(background) }
    }

    /// Takes the cheapest of `offers` without too many errors, if it is cheaper than `best`.
    fn choose(&mut self, offers: Vec<Rules>, best: &mut Rated) -> bool {
        let (errors, mut is_better) = (best.errors.max(self.max_errors()), false);
        for offer in offers {
            if self.errors(&offer, None) <= errors && !self.search.is_spent() {
                let rated = self.rate(offer, &best.background);
                if rated.is_better_than(best) {
                    (*best, is_better) = (rated, true);
                }
            }
        }
        is_better
    }

    /// Drops a rule, a condition or a test, or gives a rule a condition on a test that it lacks.
    fn simplify(&mut self, best: &mut Rated) -> bool {
        let (rules, mut offers) = (&best.rules, Vec::new());
        for (index, rule) in rules.rules.iter().enumerate() {
            offers.push(rules.changed(|rules| _ = rules.rules.remove(index)));
            offers.extend((0..rule.len()).map(|at| rules.changed(|rules| _ = rules.rules[index].remove(at))));
            for test in (0..rules.tests.len()).filter(|&test| rule.iter().all(|literal| literal.test != test))
            {
                offers
                    .extend([false, true].map(|holds| {
                        rules.changed(|rules| rules.rules[index].push(Literal { test, holds }))
                    }));
            }
        }
        for test in 0..rules.tests.len() {
            offers.push(rules.changed(|rules| {
                rules.rules.iter_mut().for_each(|rule| rule.retain(|own| own.test != test))
            }));
        }
        self.choose(offers, best)
    }

    fn edit(&mut self, index: usize, best: &mut Rated) -> bool {
        let (rules, corpus) = (&best.rules, self.search.matcher.corpus);
        let (tiers, old) = (tiers(rules.tests()), &rules.tests[index].test);
        let stock = Stock { symbols: &corpus.symbols, alphabet: &corpus.symbols, tiers: &tiers };
        let mut offers = Vec::new();
        for pattern in neighbours(&old.pattern, &stock).into_iter().chain([old.pattern.clone()]) {
            if self.search.is_spent() {
                return false;
            }
            let family = family(&pattern, old.count);
            let sets = self.search.matcher.counts(&pattern, family).to_vec();
            self.search.matcher.work +=
                (sets.len() * (2 + rules.rules.iter().map(Vec::len).sum::<usize>())) as u64;
            for (count, truth) in members(family).zip(sets.chunks(corpus.all.len())) {
                // A test that no string passes could be anything.
                if truth.iter().any(|&word| word != 0)
                    && self.errors(rules, Some((index, truth))) <= best.errors.max(self.max_errors())
                {
                    let known =
                        Known { test: Test { pattern: pattern.clone(), count }, truth: truth.to_vec() };
                    offers.push(rules.changed(|rules| rules.tests[index] = Rc::new(known)));
                }
            }
        }
        self.choose(offers, best)
    }

    /// Changes the tier of all the tests that share one, or puts all tests on one tier.
    fn retier(&mut self, best: &mut Rated) -> bool {
        let (rules, alphabet) = (&best.rules, &self.search.matcher.corpus.symbols);
        let tiers = tiers(rules.tests());
        let mut changes = Vec::new();
        for &tier in &tiers {
            changes.push((None, tier.clone()));
            changes
                .extend(alphabet.iter().map(|&symbol| (Some(tier), toggled(Some(tier), symbol, alphabet))));
        }
        let mut union: Vec<_> = tiers.iter().copied().flatten().copied().collect();
        union.sort_unstable();
        union.dedup();
        changes.extend((!union.is_empty()).then_some((None, union)));
        let mut offers = Vec::new();
        for (old, new) in changes.into_iter().filter(|_| rules.tests.len() > 1) {
            offers.push(rules.changed(|rules| {
                for known in rules
                    .tests
                    .iter_mut()
                    .filter(|known| old.is_none() || known.test.pattern.tier.as_ref() == old)
                {
                    let mut test = known.test.clone();
                    test.pattern.tier = Some(new.clone());
                    test.pattern = tidied(test.pattern, alphabet);
                    *known = self.search.matcher.known(test);
                }
            }));
        }
        self.choose(offers, best)
    }

    /// Gives one rule, or all, a condition that all its strings meet and many others do not.
    fn add_condition(&mut self, best: &mut Rated) -> bool {
        let (rules, corpus, library) =
            (&best.rules, self.search.matcher.corpus, Rc::clone(&self.search.library));
        if !best.is_measured || rules.tests.len() >= MAX_TESTS || self.search.is_spent() {
            return false;
        }
        let own = restrict(&corpus.all, &corpus.marked, rules.marks);
        let others = restrict(&corpus.all, &own, false);
        let whole = rules.rules.len();
        let mut offers = Vec::new();
        for chosen in (0..whole).map(|rule| rule..rule + 1).chain((whole > 1).then_some(0..whole)) {
            let met = Rules::meeting(&rules.rules[chosen.clone()], &own, |test| &rules.tests[test].truth);
            let (size, total) = (count(&met), count(&others));
            let promise = |index: usize| {
                let hits = shared(library.truth(index), &met);
                let holds = (hits == 0 || hits == size).then_some(hits == size)?;
                let passes = shared(library.truth(index), &others);
                let share = (if holds { passes } else { total - passes } as f64 + 0.5) / (total as f64 + 1.0);
                let saving = -(size as f64) * share.ln() - library.costs[index];
                (saving > 0.0).then_some((saving, index, holds))
            };
            let mut promising: Vec<_> = (0..library.tests.len()).filter_map(promise).collect();
            self.search.matcher.work += (library.tests.len() * met.len()) as u64;
            promising.sort_by(|a, b| b.0.total_cmp(&a.0));
            for &(_, index, holds) in promising.iter().take(EXTRA_CONDITIONS) {
                offers.push(rules.changed(|rules| {
                    let literal = Literal { test: rules.tests.len(), holds };
                    rules.tests.push(Rc::new(Known {
                        test: library.tests[index].clone(),
                        truth: library.truth(index).to_vec(),
                    }));
                    rules.rules[chosen.clone()].iter_mut().for_each(|rule| rule.push(literal));
                }));
            }
        }
        self.choose(offers, best)
    }
}
