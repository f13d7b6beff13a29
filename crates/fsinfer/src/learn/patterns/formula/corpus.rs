//! Labelled strings as bit planes, so that one instruction matches a token in 256 strings.

use std::ops::Range;
use std::rc::Rc;

use fearless_simd::{Level, dispatch};

use crate::Symbol;
use crate::machine::formula::{Count, Pattern, Test, Token};

/// One bit for each string of a group.
type Lane = [u64; WORDS];
const WORDS: usize = 4;
const GROUP: usize = 64 * WORDS;
/// The most symbols that tests may name: the commonest.
const MAX_SYMBOLS: usize = 256;

/// A set of the corpus's strings.
pub(super) type Bits = Vec<u64>;

#[inline(always)]
fn lane(word: impl FnMut(usize) -> u64) -> Lane {
    std::array::from_fn(word)
}

/// The size of the intersection of two sets.
#[inline(always)]
pub(super) fn shared(first: &[u64], second: &[u64]) -> usize {
    first.iter().zip(second).map(|(a, b)| (a & b).count_ones()).sum::<u32>() as usize
}

pub(super) fn count(set: &[u64]) -> usize {
    shared(set, set)
}

/// The strings of `within` where `truth` is as `holds` says.
pub(super) fn restrict(within: &[u64], truth: &[u64], holds: bool) -> Bits {
    within.iter().zip(truth).map(|(all, truth)| all & if holds { *truth } else { !truth }).collect()
}

/// A test, and the strings that pass it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Known {
    pub test: Test,
    pub truth: Bits,
}

/// Strings in groups of like length. A row is one position of one group.
pub(super) struct Corpus<'a> {
    /// The strings and whether each is marked, shortest first.
    pub strings: Vec<(&'a [Symbol], bool)>,
    /// The size of the alphabet, and those of its symbols that tests may name.
    pub alphabet: usize,
    pub symbols: Vec<Symbol>,
    pub all: Bits,
    pub marked: Bits,
    groups: Vec<Range<usize>>,
    /// For each symbol and row, the strings that have the symbol there.
    planes: Vec<Vec<Lane>>,
    /// For each row, the strings that have any symbol there.
    present: Vec<Lane>,
}

impl<'a> Corpus<'a> {
    pub fn new(strings: Vec<(&'a [Symbol], bool)>, alphabet: usize) -> Self {
        let mut uses = vec![0_usize; alphabet];
        strings.iter().flat_map(|string| string.0).for_each(|symbol| uses[symbol.index()] += 1);
        let mut symbols: Vec<Symbol> =
            (0..alphabet).filter(|&symbol| uses[symbol] > 0).map(Symbol::new).collect();
        symbols.sort_by_key(|symbol| std::cmp::Reverse(uses[symbol.index()]));
        symbols.truncate(MAX_SYMBOLS);
        symbols.sort_unstable();
        Self::with_symbols(strings, alphabet, symbols)
    }

    pub fn with_symbols(
        mut strings: Vec<(&'a [Symbol], bool)>,
        alphabet: usize,
        symbols: Vec<Symbol>,
    ) -> Self {
        strings.sort_unstable_by_key(|string| (string.0.len(), *string));
        let mut rows = 0;
        let longest = strings.chunks(GROUP).map(|group| group[group.len() - 1].0.len());
        let mut groups = Vec::new();
        for length in longest {
            groups.push(rows..rows + length);
            rows += length;
        }
        let mut planes = vec![Vec::new(); alphabet];
        symbols.iter().for_each(|symbol| planes[symbol.index()] = vec![Lane::default(); rows]);
        let mut present = vec![Lane::default(); rows];
        let (mut all, mut marked) = (vec![0; groups.len() * WORDS], vec![0; groups.len() * WORDS]);
        for (index, &(string, is_marked)) in strings.iter().enumerate() {
            let (word, bit) = (index % GROUP / 64, 1 << (index % 64));
            all[index / 64] |= bit;
            marked[index / 64] |= if is_marked { bit } else { 0 };
            for (row, symbol) in groups[index / GROUP].clone().zip(string) {
                present[row][word] |= bit;
                if let Some(plane) = planes[symbol.index()].get_mut(row) {
                    plane[word] |= bit;
                }
            }
        }
        Self { strings, alphabet, symbols, all, marked, groups, planes, present }
    }
}

/// Runs tests on a corpus. It keeps the last pattern's matches, for a next that begins alike.
pub(super) struct Matcher<'c> {
    pub corpus: &'c Corpus<'c>,
    /// The rows and words gone through, which is what budgets count.
    pub work: u64,
    pub level: Level,
    tier: Option<Vec<Symbol>>,
    on_tier: Vec<Lane>,
    tokens: Vec<Token>,
    /// For each of `tokens` and each row, the strings where the pattern up to it ends there.
    ends: Vec<Vec<Lane>>,
    /// The sets that the last call found, end to end.
    found: Vec<u64>,
}

impl<'c> Matcher<'c> {
    pub fn new(corpus: &'c Corpus<'c>) -> Self {
        let (on_tier, ends) = (corpus.present.clone(), Vec::new());
        Self {
            corpus,
            work: 0,
            level: Level::new(),
            tier: None,
            on_tier,
            tokens: Vec::new(),
            ends,
            found: Vec::new(),
        }
    }

    pub fn known(&mut self, test: Test) -> Rc<Known> {
        let words = self.corpus.all.len();
        let index = match test.count {
            Count::AtLeast(least) => least - 1,
            Count::Modulo(_, remainder) => remainder,
        };
        let truth = self.counts(&test.pattern, test.count)[usize::from(index) * words..][..words].to_vec();
        Rc::new(Known { test, truth })
    }

    /// The sets for a family of counts, end to end: at least 1, 2, … up to `family`'s threshold, or
    /// each remainder of its modulus.
    pub fn counts(&mut self, pattern: &Pattern, family: Count) -> &[u64] {
        let level = self.level;
        dispatch!(level, _ => self.run(pattern, family));
        &self.found
    }

    #[inline(always)]
    fn run(&mut self, pattern: &Pattern, family: Count) {
        let corpus = self.corpus;
        if self.tier != pattern.tier {
            self.set_tier(&pattern.tier);
        }
        let kept = self.tokens.iter().zip(&pattern.tokens).take_while(|(a, b)| a == b).count();
        self.tokens.truncate(kept);
        for &token in &pattern.tokens[kept..] {
            self.push(token);
        }
        let (Count::AtLeast(sets) | Count::Modulo(sets, _)) = family;
        let (sets, words) = (usize::from(sets), corpus.all.len());
        self.work += ((pattern.tokens.len() - kept + sets) * corpus.present.len() + 100) as u64;
        self.found.resize(sets * words, 0);
        let mut counters = [Lane::default(); Self::MAX_COUNT];
        let counters = &mut counters[..sets];
        for (index, rows) in corpus.groups.iter().enumerate() {
            let ends = &self.ends[pattern.tokens.len() - 1][rows.clone()];
            counters.fill(Lane::default());
            match family {
                _ if pattern.at_end => {
                    let steps = ends.iter().zip(&self.on_tier[rows.clone()]);
                    counters[0] =
                        steps.fold(counters[0], |last, (end, on)| lane(|w| last[w] & !on[w] | end[w]));
                }
                Count::ONCE => {
                    counters[0] = ends.iter().fold(counters[0], |any, end| lane(|w| any[w] | end[w]))
                }
                Count::AtLeast(_) => ends.iter().for_each(|end| count_up(counters, end)),
                Count::Modulo(..) => {
                    counters[0] = lane(|w| corpus.all[index * WORDS + w]);
                    ends.iter().for_each(|end| count_round(counters, end));
                }
            }
            for (set, counter) in counters.iter().enumerate() {
                self.found[set * words + index * WORDS..][..WORDS].copy_from_slice(counter);
            }
        }
    }

    /// The greatest threshold or modulus.
    pub const MAX_COUNT: usize = 24;

    #[inline(always)]
    fn set_tier(&mut self, tier: &Option<Vec<Symbol>>) {
        self.tokens.clear();
        self.tier.clone_from(tier);
        self.on_tier.copy_from_slice(&self.corpus.present);
        let Some(tier) = tier else { return };
        self.on_tier.fill(Lane::default());
        for symbol in tier {
            for (on, own) in self.on_tier.iter_mut().zip(&self.corpus.planes[symbol.index()]) {
                *on = lane(|w| on[w] | own[w]);
            }
        }
        self.work += (tier.len() * self.on_tier.len() / 2) as u64;
    }

    /// Extends the pattern by `token`, whose symbol is on the tier.
    #[inline(always)]
    fn push(&mut self, token: Token) {
        let (depth, corpus) = (self.tokens.len(), self.corpus);
        self.tokens.push(token);
        if self.ends.len() == depth {
            self.ends.push(vec![Lane::default(); corpus.present.len()]);
        }
        let (earlier, ends) = self.ends.split_at_mut(depth);
        let plane = token.symbol.map_or(&self.on_tier, |symbol| &corpus.planes[symbol.index()]);
        let (before, from_before) = earlier.last().map_or((plane, 0), |before| (before, u64::MAX));
        let breaks = if token.after_gap { 0 } else { u64::MAX };
        for rows in &corpus.groups {
            let mut ready = [!from_before; WORDS];
            let inputs =
                plane[rows.clone()].iter().zip(&self.on_tier[rows.clone()]).zip(&before[rows.clone()]);
            for (end, ((own, on), before)) in ends[0][rows.clone()].iter_mut().zip(inputs) {
                *end = lane(|w| ready[w] & own[w]);
                ready = lane(|w| ready[w] & !(on[w] & breaks) | before[w] & from_before);
            }
        }
    }
}

/// Adds one to the strings in `end`, where `counters[i]` holds those with more than i.
#[inline(always)]
fn count_up(counters: &mut [Lane], end: &Lane) {
    let mut below = [u64::MAX; WORDS];
    for counter in counters {
        let old = *counter;
        *counter = lane(|w| old[w] | below[w] & end[w]);
        below = old;
    }
}

/// Adds one to the strings in `end`, where `counters[i]` holds those with the remainder i.
#[inline(always)]
fn count_round(counters: &mut [Lane], end: &Lane) {
    let mut below = counters[counters.len() - 1];
    for counter in counters {
        let old = *counter;
        *counter = lane(|w| old[w] & !end[w] | below[w] & end[w]);
        below = old;
    }
}
