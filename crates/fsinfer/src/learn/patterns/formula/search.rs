//! The search for a few tests that explain the labels: add the best, then refit each in turn.

use std::cmp::Ordering;
use std::rc::Rc;

use fearless_simd::dispatch;
use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::corpus::{Corpus, Known, Matcher};
use super::edits::{Stock, family, members, neighbours, tiers};
use super::library::Library;
use super::tree::{Residue, Tree};
use crate::machine::formula::{Count, Pattern, Test};
use crate::{Control, Rng, Symbol};

/// The most tests in a tree.
const MAX_TESTS: usize = 14;
/// The library's tests that a search climbs from, and the best that they are picked among.
const STARTS: usize = 6;
const SHORTLIST: usize = 200;
/// The most symbols that edits put into tokens.
const MAX_STOCK: usize = 12;
/// The restarts without gain after which a tree with no errors stands, and one with some.
const PATIENCE: (usize, usize) = (3, 40);

/// Some tests, their tree, and the nats of both.
#[derive(Clone)]
pub(super) struct Solution {
    pub tests: Vec<Rc<Known>>,
    pub tree: Tree,
    pub cost: f64,
}

pub(super) struct Search<'c> {
    pub matcher: Matcher<'c>,
    pub library: Rc<Library>,
    pub code: Code,
    pub control: Control,
    max_work: u64,
    /// The best partners found in the library for each set of tests.
    partners: FxHashMap<Vec<Test>, Vec<Rc<Known>>>,
}

fn by_score<T>(a: &(f64, T), b: &(f64, T)) -> Ordering {
    b.0.total_cmp(&a.0)
}

impl<'c> Search<'c> {
    /// A search of `corpus` that may do `work` once its library is built.
    pub fn new(corpus: &'c Corpus<'c>, control: Control, work: u64) -> Self {
        let code = Code::new(corpus.strings.len(), corpus.symbols.len());
        let mut matcher = Matcher::new(corpus);
        let library = Rc::new(Library::new(&mut matcher, &code, &control));
        Self {
            max_work: matcher.work + work,
            matcher,
            library,
            code,
            control,
            partners: FxHashMap::default(),
        }
    }

    /// Allows `work` from now on.
    pub fn allow(&mut self, work: u64) {
        self.max_work = self.matcher.work + work;
    }

    /// Descends from no tests and from `given` ones, then again and again from the best solution
    /// with some tests changed.
    pub fn run(&mut self, given: Vec<Test>, rng: &mut Rng) -> Solution {
        let given = given.into_iter().map(|test| self.matcher.known(test)).collect();
        let starts = [Vec::new(), given].map(|tests| self.descend(self.solve(tests)));
        let mut best = starts.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there are two");
        let mut idle = 0;
        while !best.tests.is_empty()
            && idle < if best.tree.errors == 0 { PATIENCE.0 * best.tests.len() } else { PATIENCE.1 }
        {
            if self.is_spent() {
                break;
            }
            let share = rng.random_range(0.0..0.8);
            let mut tests: Vec<Rc<Known>> =
                best.tests.iter().filter(|_| rng.random_bool(share)).cloned().collect();
            let others: Vec<_> =
                self.partners(&tests).into_iter().filter(|known| !best.tests.contains(known)).collect();
            if !others.is_empty() {
                tests.push(others[rng.random_range(0..others.len())].clone());
            }
            let found = self.descend(self.solve(tests));
            idle = if found.cost < best.cost - 1.0 { 0 } else { idle + 1 };
            if found.cost < best.cost {
                best = found;
            }
            self.control.progress(
                "searching for tests",
                self.matcher.work.min(self.max_work),
                Some(self.max_work),
            );
        }
        best
    }

    pub fn is_spent(&self) -> bool {
        self.matcher.work >= self.max_work || self.control.should_stop()
    }

    /// The tree on `tests`, without those that it does not use.
    fn solve(&self, mut tests: Vec<Rc<Known>>) -> Solution {
        loop {
            let tree = Tree::fit(&tests, self.matcher.corpus, &self.code);
            if (0..tests.len()).all(|test| tree.uses(test)) {
                let cost = tree.cost + self.code.tests(tests.iter().map(|known| &known.test));
                return Solution { tests, tree, cost };
            }
            tests =
                (0..tests.len()).filter(|&test| tree.uses(test)).map(|test| tests[test].clone()).collect();
        }
    }

    /// Replaces, drops and adds one test at a time, while that shortens the code.
    fn descend(&mut self, mut current: Solution) -> Solution {
        let (mut turn, mut idle) = (current.tests.len(), 0);
        while idle <= current.tests.len() && !self.is_spent() {
            turn %= current.tests.len() + 1;
            let mut kept = current.tests.clone();
            let removed = (turn < kept.len()).then(|| kept.remove(turn));
            let mut offers = Vec::new();
            if kept.len() < MAX_TESTS {
                offers = self.partners(&kept);
                offers.truncate(3);
                offers.extend(removed.as_ref().and_then(|removed| self.refit(removed, &kept)));
            }
            let with = |offer: Option<Rc<Known>>| {
                let mut tests = kept.clone();
                tests.splice(turn..turn, offer);
                self.solve(tests)
            };
            let solutions: Vec<Solution> = offers.into_iter().map(Some).chain([None]).map(with).collect();
            self.matcher.work += (solutions.len() * 2000 * current.tests.len().pow(2)) as u64;
            match solutions.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)) {
                Some(better) if better.cost < current.cost - 1e-6 => (current, idle) = (better, 0),
                _ => idle += 1,
            }
            turn += 1;
        }
        current
    }

    fn residue(&self, tests: &[Rc<Known>]) -> Residue {
        Residue::new(tests, self.matcher.corpus, &self.code)
    }

    /// The best test that edits make of `removed`, as a partner for `kept`.
    fn refit(&mut self, removed: &Known, kept: &[Rc<Known>]) -> Option<Rc<Known>> {
        let (alphabet, tiers) = (&self.matcher.corpus.symbols, tiers(kept.iter().map(|known| &known.test)));
        let stock = Stock { symbols: alphabet, alphabet, tiers: &tiers };
        let residue = self.residue(kept);
        let test = self.climb(removed.test.clone(), &residue, &stock, &mut FxHashSet::default()).1;
        (test != removed.test).then(|| self.matcher.known(test))
    }

    /// Tests that explain much of what `kept` leave, best first.
    fn partners(&mut self, kept: &[Rc<Known>]) -> Vec<Rc<Known>> {
        let mut key: Vec<Test> = kept.iter().map(|known| known.test.clone()).collect();
        key.sort_unstable();
        if let Some(known) = self.partners.get(&key) {
            return known.clone();
        }
        let residue = self.residue(kept);
        if residue.cells() == 0 {
            return Vec::new();
        }
        let library = Rc::clone(&self.library);
        let shortlist = self.shortlist(&library, &residue);
        let (alphabet, tiers) = (&self.matcher.corpus.symbols, tiers(key.iter()));
        let mut symbols: Vec<Symbol> = Vec::new();
        let named = shortlist
            .iter()
            .copied()
            .chain(&key)
            .flat_map(|test| &test.pattern.tokens)
            .filter_map(|token| token.symbol);
        for symbol in named.chain(alphabet.iter().copied()) {
            if symbols.len() < MAX_STOCK && !symbols.contains(&symbol) {
                symbols.push(symbol);
            }
        }
        let stock = Stock { symbols: &symbols, alphabet, tiers: &tiers };

        // Tests of one shape tend to climb to one peak.
        let mut shapes = FxHashSet::default();
        let shape = |Test { pattern, count }: &Test| {
            let gaps = pattern.tokens[1..].iter().filter(|token| token.after_gap).count();
            let ends = (pattern.tokens[0].after_gap, pattern.at_end);
            (gaps.min(2), ends, pattern.tier.is_some(), matches!(count, Count::Modulo(..)))
        };
        let starts =
            shortlist.iter().enumerate().filter(|(rank, test)| shapes.insert(shape(test)) || *rank < 2);
        let mut seen = FxHashSet::default();
        let mut peaks: Vec<(f64, Test)> = starts
            .take(STARTS)
            .map(|(_, &start)| self.climb(start.clone(), &residue, &stock, &mut seen))
            .collect();
        peaks.sort_by(by_score);
        let mut found: Vec<Rc<Known>> = Vec::new();
        for (_, test) in peaks {
            let new = self.matcher.known(test);
            if found.iter().all(|known| known.truth != new.truth) {
                found.push(new);
            }
        }
        self.partners.insert(key, found.clone());
        found
    }

    /// The library's best tests for `residue`, best first.
    fn shortlist<'l>(&mut self, library: &'l Library, residue: &Residue) -> Vec<&'l Test> {
        let mut scored: Vec<(f64, usize)> = Vec::with_capacity(library.tests.len());
        dispatch!(self.matcher.level, _ => score_all(library, residue, &self.code, &mut scored));
        self.matcher.work += (scored.len() * residue.cells() * self.matcher.corpus.all.len()) as u64;
        if scored.len() > SHORTLIST {
            scored.select_nth_unstable_by(SHORTLIST, by_score);
            scored.truncate(SHORTLIST);
        }
        scored.sort_by(by_score);
        scored.iter().map(|&(_, index)| &library.tests[index]).collect()
    }

    /// Takes the best edit until none gains, or until it meets an earlier climb.
    fn climb(
        &mut self,
        start: Test,
        residue: &Residue,
        stock: &Stock,
        seen: &mut FxHashSet<Test>,
    ) -> (f64, Test) {
        let mut best = self.rate(start.pattern.clone(), start.count, residue, stock);
        while seen.insert(best.1.clone()) && !self.is_spent() {
            let near = best.1.count;
            for pattern in neighbours(&best.1.pattern, stock) {
                let rated = self.rate(pattern, near, residue, stock);
                if rated.0 > best.0 {
                    best = rated;
                }
            }
        }
        best
    }

    /// The best count for `pattern` among those like `near`, and what that test saves.
    fn rate(&mut self, pattern: Pattern, near: Count, residue: &Residue, stock: &Stock) -> (f64, Test) {
        let (family, words, level) =
            (family(&pattern, near), self.matcher.corpus.all.len(), self.matcher.level);
        let mut test = Test::from(pattern);
        let (mut best, mut rated) = ((f64::NEG_INFINITY, Count::ONCE), 0);
        for (count, truth) in members(family).zip(self.matcher.counts(&test.pattern, family).chunks(words)) {
            if rated > 0 && truth.iter().all(|&word| word == 0) {
                continue;
            }
            let gain = dispatch!(level, _ => residue.gain(truth, &self.code));
            rated += 1;
            if gain > best.0 {
                test.count = count;
                let score = gain - self.code.test(&test, stock.tiers);
                best = if score > best.0 { (score, count) } else { best };
            }
        }
        self.matcher.work += (rated * residue.cells() * words + 200) as u64;
        (best.0, Test { count: best.1, ..test })
    }
}

#[inline(always)]
fn score_all(library: &Library, residue: &Residue, code: &Code, scored: &mut Vec<(f64, usize)>) {
    for (index, cost) in library.costs.iter().enumerate() {
        scored.push((residue.gain(library.truth(index), code) - cost, index));
    }
}
