//! What tests and labels cost to write down, in nats.

use crate::Symbol;
use crate::machine::formula::{Count, Test};

/// The cost of a choice between two things that are about as likely.
const COIN: f64 = std::f64::consts::LN_2;

/// The prices for one corpus. The bare numbers are rough priors that favour short, plain tests.
pub(super) struct Code {
    symbols: usize,
    /// ln n! for each n up to the number of strings or symbols, and one more.
    factorials: Vec<f64>,
}

impl Code {
    pub fn new(strings: usize, symbols: usize) -> Self {
        let factorials = (0..strings.max(symbols) + 2).map(|n| libm::lgamma(n as f64 + 1.0)).collect();
        Self { symbols, factorials }
    }

    fn ln(&self, n: usize) -> f64 {
        self.factorials[n] - self.factorials[n - 1]
    }

    #[inline(always)]
    fn choose(&self, n: usize, k: usize) -> f64 {
        self.factorials[n] - self.factorials[k] - self.factorials[n - k]
    }

    /// The labels of a set of strings, `marked` of one class and `others` of the other.
    #[inline(always)]
    pub fn labels(&self, marked: usize, others: usize) -> f64 {
        let all = marked + others;
        if marked == 0 || others == 0 { COIN } else { 2.0 + self.ln(all) + self.choose(all, marked) }
    }

    /// A test, when `tiers` have been written already.
    pub fn test(&self, test: &Test, tiers: &[&Vec<Symbol>]) -> f64 {
        let (tokens, tier) = (&test.pattern.tokens, &test.pattern.tier);
        // The tier; then each token's symbol and link; then the tie to the end, and the count.
        let mut cost = 1.0
            + match tier {
                None => 0.3,
                Some(tier) if tiers.contains(&tier) => 0.4,
                Some(tier) => 1.5 + self.ln(tier.len().max(1)) + self.choose(self.symbols, tier.len()),
            };
        let (fresh, mut distinct) = (self.ln(tier.as_ref().map_or(self.symbols, Vec::len).max(1)), 0);
        for (at, token) in tokens.iter().enumerate() {
            let is_repeat = tokens[..at].iter().any(|earlier| earlier.symbol == token.symbol);
            cost += match token.symbol {
                None => fresh + 1.5,
                Some(_) if is_repeat => fresh.min(self.ln(distinct.min(self.symbols)) + COIN),
                Some(_) => fresh,
            };
            distinct += usize::from(!is_repeat);
            cost += match at {
                0 if token.after_gap => 0.3,
                0 => 1.4,
                1 => COIN,
                _ if token.after_gap == tokens[at - 1].after_gap => 0.5,
                _ => 1.6,
            };
        }
        cost + if test.pattern.at_end { 1.4 } else { 0.3 }
            + match test.count {
                Count::ONCE => 0.0,
                Count::AtLeast(least) => 1.0 + f64::from(least).ln(),
                Count::Modulo(modulus, _) => 2.0 + 2.0 * f64::from(modulus).ln(),
            }
    }

    /// Some tests, which write each tier once.
    pub fn tests<'t>(&self, tests: impl Iterator<Item = &'t Test>) -> f64 {
        let mut tiers = Vec::new();
        let cost = |test: &'t Test| {
            let cost = self.test(test, &tiers);
            tiers.extend(&test.pattern.tier);
            cost
        };
        tests.map(cost).sum()
    }
}
