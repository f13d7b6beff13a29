//! The steps that paths are made of.

use std::ops::Range;

use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::symbols::Strings;
use crate::{Result, Signature, Symbol};

/// A position in [`Tokens`].
pub type Token = u32;

/// Every input symbol with every chunk that it can emit, sorted by symbol.
///
/// The end of the input counts as one more symbol, after the alphabet. It emits nothing, except
/// in a pair whose input is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokens {
    symbols: Vec<Symbol>,
    chunks: Strings,
    /// Symbol `s` has the tokens `firsts[s]..firsts[s + 1]`.
    firsts: Vec<Token>,
}

impl Tokens {
    /// The most tokens that a model holds.
    pub const MAX: usize = (1 << 22) - 1;

    /// The tokens with these sorted `symbols` and these `chunks`, for an input alphabet of
    /// `alphabet` symbols.
    pub fn new(symbols: Vec<Symbol>, chunks: Strings, alphabet: usize) -> Self {
        let first = |symbol| symbols.partition_point(|other| other.index() < symbol) as Token;
        Self { firsts: (0..alphabet + 2).map(first).collect(), symbols, chunks }
    }

    /// The number of tokens.
    pub fn count(&self) -> usize {
        self.symbols.len()
    }

    /// The symbol that stands for the end of the input.
    #[inline]
    pub fn end(&self) -> Symbol {
        Symbol::new(self.firsts.len() - 2)
    }

    /// The tokens that read `symbol`, which may be the [end](Self::end).
    #[inline]
    pub fn of(&self, symbol: Symbol) -> Range<Token> {
        self.firsts[symbol.index()]..self.firsts[symbol.index() + 1]
    }

    /// The symbol that `token` reads, unless it ends a path.
    #[inline]
    pub fn input(&self, token: Token) -> Option<Symbol> {
        Some(self.symbols[token as usize]).filter(|&symbol| symbol != self.end())
    }

    /// The chunk that `token` emits.
    #[inline]
    pub fn chunk(&self, token: Token) -> &[Symbol] {
        &self.chunks[token as usize]
    }

    /// What `path` reads.
    pub fn read(&self, path: &[Token]) -> Vec<Symbol> {
        path.iter().filter_map(|&token| self.input(token)).collect()
    }

    /// What `path` writes.
    pub fn written(&self, path: &[Token]) -> Vec<Symbol> {
        let mut output = Vec::with_capacity(2 * path.len());
        output.extend(path.iter().flat_map(|&token| self.chunk(token)));
        output
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.block(&self.symbols);
        out.value(&self.chunks);
    }

    pub(super) fn load(reader: &mut Reader, signature: &Signature) -> Result<Self> {
        let (symbols, chunks): (Vec<Symbol>, Strings) = (reader.block()?, reader.value()?);
        let outputs = signature.output.as_ref().ok_or_else(|| damaged("it has no output alphabet"))?;
        let alphabet = signature.input.alphabet.len();
        ensure(symbols.len() == chunks.len() && symbols.len() <= Self::MAX, "its tokens are miscounted")?;
        ensure(symbols.is_sorted(), "its tokens are out of order")?;
        ensure(symbols.last() == Some(&Symbol::new(alphabet)), "no token ends a path")?;
        ensure(outputs.alphabet.covers(chunks.items()), "a token writes an unknown symbol")?;
        Ok(Self::new(symbols, chunks, alphabet))
    }
}
