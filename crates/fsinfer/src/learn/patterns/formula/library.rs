//! Every short test, with the strings that pass it: where searches start.

use super::code::Code;
use super::corpus::{Matcher, count, shared};
use super::edits::{members, tidied};
use crate::machine::formula::{Count, Pattern, Test, Token};
use crate::{Control, Symbol};

/// The fewest strings that must pass a test, and fail it, for it to be kept.
const MIN_SUPPORT: usize = 2;
/// The moduli and the greatest threshold of the counts that are tried.
const MODULI: [u8; 5] = [2, 3, 4, 5, 7];
const MAX_THRESHOLD: u8 = 8;
/// The matcher's work after which no more patterns are added.
const MAX_WORK: u64 = 200_000_000;

/// How the tokens of a family of patterns are joined.
#[derive(Clone, Copy)]
enum Links {
    Adjacent,
    Gaps,
    Mixed,
}

#[derive(Default)]
pub(super) struct Library {
    pub tests: Vec<Test>,
    pub costs: Vec<f64>,
    /// The strings that pass each test, end to end.
    truths: Vec<u64>,
}

impl Library {
    /// Short patterns over all symbols, and longer ones over the symbols that tell the most. It
    /// is cut short if work or time runs out.
    pub fn new(matcher: &mut Matcher, code: &Code, control: &Control) -> Self {
        let mut builder = Builder { library: Self::default(), matcher, code, control };
        let alphabet = builder.matcher.corpus.symbols.clone();
        builder.keep(any_symbol(None));
        builder.add(&alphabet, None, Links::Adjacent, 1..=1);
        builder.add(top(&builder.telling(), 64), None, Links::Mixed, 2..=2);

        // Pairs of symbols have now had their say on which symbols tell the most.
        let telling = builder.telling();
        builder.add(top(&telling, 8), None, Links::Mixed, 3..=3);
        builder.add(top(&telling, 4), None, Links::Mixed, 4..=4);
        builder.add(top(&telling, 4), None, Links::Adjacent, 5..=6);
        builder.add(top(&telling, 4), None, Links::Gaps, 5..=6);
        builder.add_tiers(top(&telling, 5));
        builder.library
    }

    pub fn truth(&self, index: usize) -> &[u64] {
        let words = self.truths.len() / self.tests.len();
        &self.truths[index * words..][..words]
    }
}

fn top(symbols: &[Symbol], count: usize) -> &[Symbol] {
    &symbols[..count.min(symbols.len())]
}

/// The pattern whose count is the length of a string on `tier`.
fn any_symbol(tier: Option<Vec<Symbol>>) -> Pattern {
    Pattern { tokens: vec![Token { symbol: None, after_gap: true }], at_end: false, tier }
}

struct Builder<'b, 'c> {
    library: Library,
    matcher: &'b mut Matcher<'c>,
    code: &'b Code,
    control: &'b Control,
}

impl Builder<'_, '_> {
    /// The symbols, by what the best test so far that names each saves on the labels.
    fn telling(&self) -> Vec<Symbol> {
        let corpus = self.matcher.corpus;
        let (marked, all) = (count(&corpus.marked), corpus.strings.len());
        let mut best = vec![f64::INFINITY; corpus.alphabet];
        for (index, test) in self.library.tests.iter().enumerate() {
            let truth = self.library.truth(index);
            let (hits, passes) = (shared(truth, &corpus.marked), count(truth));
            let cost = self.code.labels(hits, passes - hits)
                + self.code.labels(marked - hits, all - passes - (marked - hits));
            for symbol in test.pattern.tokens.iter().filter_map(|token| token.symbol) {
                best[symbol.index()] = best[symbol.index()].min(cost + self.library.costs[index]);
            }
        }
        let mut symbols = corpus.symbols.clone();
        symbols.sort_by(|a, b| best[a.index()].total_cmp(&best[b.index()]));
        symbols
    }

    /// Adds patterns on each tier made of some of the `telling` symbols. They are longer on a tier that is
    /// smaller, or whose symbols tell more.
    fn add_tiers(&mut self, telling: &[Symbol]) {
        for chosen in 1_u32..1 << telling.len() {
            let mut tier: Vec<Symbol> =
                (0..telling.len()).filter(|rank| chosen >> rank & 1 == 1).map(|rank| telling[rank]).collect();
            tier.sort_unstable();
            if tier.len() == self.matcher.corpus.symbols.len() {
                continue;
            }
            let is_among_best = |count: u32| chosen < 1 << count;
            let longest = match tier.len() {
                1 | 2 => 6,
                3 if is_among_best(4) => 6,
                3 | 4 => 4,
                _ => 3,
            };
            self.keep(any_symbol(Some(tier.clone())));
            self.add(&tier, Some(&tier), Links::Adjacent, 1..=longest);
            if tier.len() == 2 || tier.len() == 3 && is_among_best(3) {
                self.add(&tier, Some(&tier), Links::Mixed, 4..=4);
            }
        }
    }

    /// Adds the patterns of these `lengths` over `symbols`, free or tied to either end.
    fn add(
        &mut self,
        symbols: &[Symbol],
        tier: Option<&Vec<Symbol>>,
        links: Links,
        lengths: std::ops::RangeInclusive<usize>,
    ) {
        let tokens = |gaps: &'static [bool]| {
            gaps.iter().flat_map(|&after_gap| {
                symbols.iter().map(move |&symbol| Token { symbol: Some(symbol), after_gap })
            })
        };
        let (firsts, laters): (&[bool], &[bool]) = match links {
            Links::Adjacent => (&[true, false], &[false]),
            Links::Gaps => (&[true], &[true]),
            Links::Mixed => (&[true, false], &[true, false]),
        };
        let mut pattern = Pattern { tier: tier.cloned(), ..Pattern::default() };
        let mut stack: Vec<(usize, Token)> = tokens(firsts).map(|token| (0, token)).collect();
        while let Some((depth, token)) =
            stack.pop().filter(|_| self.matcher.work < MAX_WORK && !self.control.should_stop())
        {
            pattern.tokens.truncate(depth);
            pattern.tokens.push(token);
            if count(self.matcher.counts(&pattern, Count::ONCE)) < MIN_SUPPORT {
                continue;
            }
            if lengths.contains(&(depth + 1)) {
                self.keep(pattern.clone());
                if pattern.tokens[0].after_gap && !matches!(links, Links::Gaps) {
                    self.keep(Pattern { at_end: true, ..pattern.clone() });
                }
            }
            if depth + 1 < *lengths.end() {
                stack.extend(tokens(laters).map(|token| (depth + 1, token)));
            }
        }
    }

    /// Keeps `pattern` with each count that splits the strings.
    fn keep(&mut self, pattern: Pattern) {
        let corpus = self.matcher.corpus;
        if tidied(pattern.clone(), &corpus.symbols) != pattern {
            return;
        }
        let moduli = MODULI.map(|modulus| Count::Modulo(modulus, 0));
        let families = if pattern.is_countable() {
            [Count::AtLeast(MAX_THRESHOLD)].into_iter().chain(moduli).collect()
        } else {
            vec![Count::ONCE]
        };
        // A remainder says nothing new unless some counts go round.
        let mut reached = 0;
        for family in families {
            if matches!(family, Count::Modulo(modulus, _) if modulus > reached || pattern.tokens.len() > 3) {
                break;
            }
            let sets = self.matcher.counts(&pattern, family).chunks(corpus.all.len());
            for (own, truth) in members(family).zip(sets).filter(|set| set.0 != Count::Modulo(2, 1)) {
                let passes = count(truth);
                reached += u8::from(matches!(own, Count::AtLeast(_)) && passes >= 4 * MIN_SUPPORT);
                if passes >= MIN_SUPPORT && passes + MIN_SUPPORT <= corpus.strings.len() {
                    let test = Test { pattern: pattern.clone(), count: own };
                    self.library.costs.push(self.code.test(&test, &[]));
                    self.library.tests.push(test);
                    self.library.truths.extend_from_slice(truth);
                }
            }
        }
    }
}
