//! One set of attested factors: substrings on a tier, or subsequences.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Symbol};

/// The most factors of a layer, and the most forbidden ones that are listed.
const MAX_FACTORS: usize = 5_000_000;
const CACHE_BITS: u32 = 14;

/// What a layer's factors are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Locality {
    /// Adjacent symbols and word edges: a strictly local grammar.
    Local,
    /// The same, once the symbols outside this tier are deleted: a tier-based one.
    Tier(Vec<Symbol>),
    /// Symbols in order, at any distance: a strictly piecewise one.
    Piecewise,
}

/// Some symbols, which may be tied to the edges of a word.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Factor {
    /// Whether they begin the word.
    pub at_start: bool,
    /// The symbols.
    pub symbols: Vec<Symbol>,
    /// Whether they end the word.
    pub at_end: bool,
}

/// A factor as digits, the last one lowest. No digit is 0, so the empty factor is 0.
pub(super) type Code = u64;

const START: Code = 1;
const END: Code = 2;
const FIRST_SYMBOL: Code = 3;

/// Packs factors of up to a given width into integers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Windows {
    bits: u32,
    width: u32,
    /// The digit of each symbol; 0 off the tier.
    digits: Vec<Code>,
}

impl Windows {
    /// Windows of `width` over an alphabet of `symbols`, of which only a `tier` may be seen.
    pub fn new(symbols: usize, width: usize, tier: Option<&[Symbol]>) -> Result<Self> {
        let bits = (symbols as Code + FIRST_SYMBOL - 1).ilog2() + 1;
        let most = (Code::BITS - 1) / bits;
        if !(1..=most as usize).contains(&width) {
            return Err(Error::Limit(format!(
                "with {symbols} symbols, factors can be 1 to {most} long; change --width"
            )));
        }
        let mut digits = vec![0; symbols];
        let show = |symbol: usize| digits[symbol] = symbol as Code + FIRST_SYMBOL;
        match tier {
            Some(tier) => tier.iter().map(|symbol| symbol.index()).for_each(show),
            None => (0..symbols).for_each(show),
        }
        Ok(Self { bits, width: width as u32, digits })
    }

    /// Visits the window that ends at each seen symbol of `word`, and at its end, until `visit` breaks.
    #[inline]
    pub fn each<B>(&self, word: &[Symbol], mut visit: impl FnMut(u64) -> ControlFlow<B>) -> ControlFlow<B> {
        let mut window = START;
        for digit in word.iter().map(|symbol| self.digits[symbol.index()]).filter(|&digit| digit != 0) {
            window = self.slid(window, digit);
            visit(window)?;
        }
        visit(self.slid(window, END))
    }

    #[inline]
    fn slid(&self, window: Code, digit: Code) -> Code {
        self.last(window << self.bits | digit, self.width)
    }

    #[inline]
    fn last(&self, code: Code, digits: u32) -> Code {
        code & ((1 << (self.bits * digits)) - 1)
    }

    fn length(&self, code: Code) -> u32 {
        (Code::BITS - code.leading_zeros()).div_ceil(self.bits)
    }

    /// `code` without its digit number `at`, counted from the last.
    fn without(&self, code: Code, at: u32) -> Code {
        code >> (self.bits * (at + 1)) << (self.bits * at) | self.last(code, at)
    }

    fn split_first(&self, code: Code) -> (Code, Code) {
        let rest = self.length(code).saturating_sub(1);
        (code >> (self.bits * rest), self.last(code, rest))
    }

    fn seen(&self) -> impl Iterator<Item = Code> {
        self.digits.iter().copied().filter(|&digit| digit != 0)
    }

    /// Visits each distinct subsequence of `word` that fits a window, until `visit` breaks.
    fn each_subsequence<B>(
        &self,
        word: &[Symbol],
        mut visit: impl FnMut(Code) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        // A symbol need extend only the subsequences that are new since it last occurred.
        let mut open: Vec<Code> = Vec::with_capacity(64);
        let mut extended: Vec<(Code, usize)> = Vec::with_capacity(32);
        open.push(0);
        for digit in word.iter().map(|symbol| self.digits[symbol.index()]) {
            let known = open.len();
            let from = match extended.iter_mut().find(|own| own.0 == digit) {
                Some(own) => std::mem::replace(&mut own.1, known),
                None => {
                    extended.push((digit, known));
                    0
                }
            };
            for at in from..known {
                let longer = open[at] << self.bits | digit;
                visit(longer)?;
                if longer >> (self.bits * (self.width - 1)) == 0 {
                    open.push(longer);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn factor(&self, code: Code) -> Factor {
        let digits = (0..self.length(code)).rev().map(|at| self.last(code >> (self.bits * at), 1));
        let symbols = digits.clone().filter_map(|digit| digit.checked_sub(FIRST_SYMBOL));
        Factor {
            at_start: digits.clone().any(|digit| digit == START),
            symbols: symbols.map(|symbol| Symbol(symbol as u32)).collect(),
            at_end: self.last(code, 1) == END,
        }
    }
}

/// The factors, up to some width, that words may have. Any other is forbidden.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    locality: Locality,
    windows: Windows,
    attested: FxHashSet<Code>,
}

/// A layer in a model file: its locality, its width, and its factors in order.
pub(super) type Saved = (Locality, usize, Vec<Code>);

/// Adds `code` to `attested`, and breaks if that is then too large.
#[cold]
fn attest(attested: &mut FxHashSet<Code>, code: Code) -> ControlFlow<()> {
    attested.insert(code);
    if attested.len() > MAX_FACTORS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

impl Layer {
    /// The layer that allows the factors of `words`, over an alphabet of `symbols`, and no others.
    pub fn of<'w>(
        words: impl IntoIterator<Item = &'w [Symbol]>,
        symbols: usize,
        locality: Locality,
        width: usize,
    ) -> Result<Self> {
        let mut layer = Self::load((locality, width, Vec::new()), symbols)?;
        let mut attested = FxHashSet::default();
        // Most factors are repeats, which this cache of recent ones keeps away from the set.
        let mut recent = vec![0; 1 << CACHE_BITS];
        for word in words {
            let added = layer.each(word, |code| {
                let slot = &mut recent
                    [(code.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (Code::BITS - CACHE_BITS)) as usize];
                if *slot == code {
                    return ControlFlow::Continue(());
                }
                *slot = code;
                attest(&mut attested, code)
            });
            if added.is_break() {
                return Err(Error::Limit(format!(
                    "the words have over {MAX_FACTORS} factors; lower --width"
                )));
            }
        }
        let mut open: Vec<Code> = attested.iter().copied().collect();
        while let Some(code) = open.pop() {
            open.extend(layer.parts(code).filter(|&part| attested.insert(part)));
        }
        layer.attested = attested;
        Ok(layer)
    }

    pub(super) fn load((locality, width, attested): Saved, symbols: usize) -> Result<Self> {
        let tier = if let Locality::Tier(tier) = &locality { Some(&tier[..]) } else { None };
        let is_known = |symbol: &Symbol| symbol.index() < symbols;
        crate::format::wire::ensure(
            tier.is_none_or(|tier| tier.iter().all(is_known)),
            "a tier has an unknown symbol",
        )?;
        let windows = Windows::new(symbols, width, tier)?;
        let fits = |&code: &Code| {
            windows.length(code) <= windows.width && windows.factor(code).symbols.iter().all(is_known)
        };
        crate::format::wire::ensure(attested.iter().all(fits), "a factor is invalid")?;
        Ok(Self { locality, windows, attested: attested.into_iter().collect() })
    }

    pub(super) fn save(&self) -> Saved {
        let mut attested: Vec<Code> = self.attested.iter().copied().collect();
        attested.sort_unstable();
        (self.locality.clone(), self.width(), attested)
    }

    /// What its factors are.
    pub fn locality(&self) -> &Locality {
        &self.locality
    }

    /// The length of its longest factors.
    pub fn width(&self) -> usize {
        self.windows.width as usize
    }

    /// The number of attested factors that can be extended, and of those that are not empty.
    pub(super) fn size(&self) -> (usize, usize) {
        (
            self.attested.iter().filter(|&&code| self.is_open(code)).count(),
            self.attested.len().saturating_sub(1),
        )
    }

    /// A shortest forbidden factor within the first that `word` has, if it has any.
    pub fn violation(&self, word: &[Symbol]) -> Option<Factor> {
        let is_forbidden = |code: &Code| !self.attested.contains(code);
        let first = self.each(word, |code| {
            if is_forbidden(&code) { ControlFlow::Break(code) } else { ControlFlow::Continue(()) }
        });
        let shrinking =
            std::iter::successors(first.break_value(), |&code| self.parts(code).find(is_forbidden));
        shrinking.last().map(|code| self.windows.factor(code))
    }

    /// The forbidden factors that contain no other, shortest first; `None` if there are millions.
    pub fn forbidden(&self) -> Option<Vec<Factor>> {
        Some(self.forbidden_codes()?.into_iter().map(|code| self.windows.factor(code)).collect())
    }

    pub(super) fn forbidden_codes(&self) -> Option<Vec<Code>> {
        let edge = (self.locality != Locality::Piecewise).then_some(END);
        let digits: Vec<Code> = edge.into_iter().chain(self.windows.seen()).collect();
        let open: Vec<Code> = self.attested.iter().copied().filter(|&code| self.is_open(code)).collect();
        if open.len().saturating_mul(digits.len()) > 4 * MAX_FACTORS {
            return None;
        }
        let longer =
            open.iter().flat_map(|code| digits.iter().map(move |digit| code << self.windows.bits | digit));
        let is_minimal = |&code: &Code| {
            !self.attested.contains(&code) && self.parts(code).all(|part| self.attested.contains(&part))
        };
        let mut forbidden: Vec<Code> = longer.filter(is_minimal).take(MAX_FACTORS + 1).collect();
        forbidden.sort_unstable();
        (forbidden.len() <= MAX_FACTORS).then_some(forbidden)
    }

    fn is_open(&self, code: Code) -> bool {
        self.windows.length(code) < self.windows.width && self.windows.last(code, 1) != END
    }

    #[inline]
    fn each<B>(&self, word: &[Symbol], visit: impl FnMut(Code) -> ControlFlow<B>) -> ControlFlow<B> {
        match self.locality {
            Locality::Piecewise => self.windows.each_subsequence(word, visit),
            _ => self.windows.each(word, visit),
        }
    }

    /// The factors of `code` that are one digit shorter.
    fn parts(&self, code: Code) -> impl Iterator<Item = Code> {
        let length = self.windows.length(code);
        let removable = (0..length)
            .filter(move |&at| at == 0 || at + 1 == length || self.locality == Locality::Piecewise);
        removable.map(move |at| self.windows.without(code, at))
    }

    /// What its automaton remembers at the start. A local layer remembers its last window, and a
    /// piecewise one what remains of each of its `forbidden` factors that has begun.
    pub(super) fn start(&self) -> Vec<Code> {
        if self.locality == Locality::Piecewise { Vec::new() } else { vec![START] }
    }

    /// The memory after `symbol`, unless that completes a forbidden factor.
    pub(super) fn next(&self, memory: &[Code], symbol: Symbol, forbidden: &[Code]) -> Option<Vec<Code>> {
        let digit = self.windows.digits[symbol.index()];
        if digit == 0 {
            return Some(memory.to_vec());
        }
        if self.locality != Locality::Piecewise {
            let window = self.windows.slid(memory[0], digit);
            return self
                .attested
                .contains(&window)
                .then(|| vec![self.windows.last(window, self.windows.width - 1)]);
        }
        let begun = forbidden.iter().chain(memory).map(|&code| self.windows.split_first(code));
        let mut next: Vec<Code> = begun
            .filter(|split| split.0 == digit)
            .map(|split| split.1)
            .chain(memory.iter().copied())
            .collect();
        next.sort_unstable();
        next.dedup();
        (next.first() != Some(&0)).then_some(next)
    }

    pub(super) fn may_end(&self, memory: &[Code]) -> bool {
        self.locality == Locality::Piecewise || self.attested.contains(&self.windows.slid(memory[0], END))
    }
}
