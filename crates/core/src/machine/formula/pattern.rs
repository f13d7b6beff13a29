//! The tests of a formula, and the shift-and automaton that runs each.

use serde::{Deserialize, Serialize};

use crate::Symbol;

/// One position of a [`Pattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Token {
    /// The symbol there; `None` is any symbol of the tier.
    pub symbol: Option<Symbol>,
    /// Whether anything may come between it and the token before, or the start of the string.
    pub after_gap: bool,
}

/// Symbols in order, side by side or with gaps, once those outside a tier have been deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pattern {
    /// At least one, and at most [`MAX_TOKENS`](Self::MAX_TOKENS).
    pub tokens: Vec<Token>,
    /// Whether the last token must end the string.
    pub at_end: bool,
    /// The symbols that are kept, in order; `None` keeps all.
    pub tier: Option<Vec<Symbol>>,
}

impl Pattern {
    /// The most tokens.
    pub const MAX_TOKENS: usize = 20;

    /// `symbols` side by side, anywhere.
    pub fn substring(symbols: &[Symbol]) -> Self {
        let token = |(at, &symbol)| Token { symbol: Some(symbol), after_gap: at == 0 };
        Self { tokens: symbols.iter().enumerate().map(token).collect(), ..Self::default() }
    }

    /// `symbols` in order, with any gaps.
    pub fn subsequence(symbols: &[Symbol]) -> Self {
        let token = |&symbol| Token { symbol: Some(symbol), after_gap: true };
        Self { tokens: symbols.iter().map(token).collect(), ..Self::default() }
    }

    /// Whether it is one block that is tied to neither end, so that its occurrences can be counted.
    pub fn is_countable(&self) -> bool {
        !self.at_end && self.tokens.iter().enumerate().all(|(at, token)| token.after_gap == (at == 0))
    }

    /// Whether `symbol` is on its tier.
    pub fn sees(&self, symbol: Symbol) -> bool {
        self.tier.as_ref().is_none_or(|tier| tier.binary_search(&symbol).is_ok())
    }
}

/// What a test asks of the number of a pattern's occurrences, which may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Count {
    /// That it is at least this.
    AtLeast(u8),
    /// That dividing it by the first number leaves the second.
    Modulo(u8, u8),
}

impl Count {
    /// That the pattern occurs.
    pub const ONCE: Self = Self::AtLeast(1);
}

/// A question with a yes or no answer for every string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Test {
    /// What is looked for.
    pub pattern: Pattern,
    /// How often: [once](Count::ONCE), unless the pattern [is countable](Pattern::is_countable).
    pub count: Count,
}

impl From<Pattern> for Test {
    fn from(pattern: Pattern) -> Self {
        Self { pattern, count: Count::ONCE }
    }
}

/// A test's progress through a string. Bit i says that the first i tokens have matched and can be
/// continued; the top byte counts whole matches.
pub(super) type Progress = u32;

const COUNT_SHIFT: u32 = 24;

/// What a symbol is to a test: the tokens that it matches, from bit 1, or `None` off the tier.
pub(super) type Role = Option<u32>;

impl Test {
    pub(super) const START: Progress = 1;

    /// Whether `word` passes.
    pub fn holds(&self, word: &[Symbol]) -> bool {
        let gaps = self.gaps();
        self.verdict(
            word.iter().fold(Self::START, |progress, &symbol| self.step(progress, self.role(symbol), gaps)),
        )
    }

    pub(super) fn is_valid(&self, symbols: usize) -> bool {
        let Pattern { tokens, tier, .. } = &self.pattern;
        let mut named = tokens.iter().filter_map(|token| token.symbol).chain(tier.iter().flatten().copied());
        let can_count = match self.count {
            Count::AtLeast(least) => least > 0,
            Count::Modulo(modulus, remainder) => remainder < modulus,
        };
        (1..=Pattern::MAX_TOKENS).contains(&tokens.len())
            && named.all(|symbol| symbol.index() < symbols)
            && tier.as_ref().is_none_or(|tier| tier.is_sorted())
            && can_count
            && (self.count == Count::ONCE || self.pattern.is_countable())
    }

    #[inline]
    pub(super) fn role(&self, symbol: Symbol) -> Role {
        let matches = |token: &Token| u32::from(token.symbol.is_none_or(|own| own == symbol));
        let tokens = self.pattern.tokens.iter().rev();
        self.pattern.sees(symbol).then(|| tokens.fold(0, |bits, token| (bits | matches(token)) << 1))
    }

    /// The bits of a [`Progress`] that last, because a gap follows them.
    pub(super) fn gaps(&self) -> u32 {
        self.pattern.tokens.iter().rev().fold(0, |bits, token| bits << 1 | u32::from(token.after_gap))
    }

    #[inline]
    pub(super) fn step(&self, progress: Progress, role: Role, gaps: u32) -> Progress {
        let Some(matches) = role else { return progress };
        let mut bits = progress << 1 & matches | progress & gaps;
        // Once a gap is reached, less progress than that is of no use.
        bits &= u32::MAX << (bits & gaps).checked_ilog2().unwrap_or(0);
        let whole = 1 << self.pattern.tokens.len();
        if self.pattern.at_end {
            return bits;
        }
        let count = (progress >> COUNT_SHIFT) + u32::from(bits & whole != 0);
        match self.count {
            Count::AtLeast(least) if count >= least.into() => u32::from(least) << COUNT_SHIFT,
            Count::AtLeast(_) => count << COUNT_SHIFT | bits & !whole,
            Count::Modulo(modulus, _) => (count % u32::from(modulus)) << COUNT_SHIFT | bits & !whole,
        }
    }

    pub(super) fn verdict(&self, progress: Progress) -> bool {
        match self.count {
            _ if self.pattern.at_end => progress >> self.pattern.tokens.len() & 1 == 1,
            Count::AtLeast(least) => progress >> COUNT_SHIFT >= least.into(),
            Count::Modulo(_, remainder) => progress >> COUNT_SHIFT == u32::from(remainder),
        }
    }
}
