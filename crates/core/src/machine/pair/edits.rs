//! Paths that edit the input into the output, for pairs that mostly copy, as in inflection.
//!
//! A copy does not name its symbol, so it carries over to symbols never seen. Insertions may
//! stand anywhere and in any number, so an affix is spelled one symbol at a time.

use super::Token;
use crate::lattice::{ArcList, Trellis};
use crate::{Signature, Symbol};

/// What a run of edits costs beyond its length, so that copies stay together.
const GAP_OPENING: f64 = 1.5;
/// How far a path may stray from the rows of the grid that equal lengths would need.
const BAND: usize = 32;

/// The tokens that end, copy, delete and insert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edits {
    /// For each input symbol, the output symbol of the same name.
    copies: Vec<Option<Symbol>>,
    outputs: usize,
}

impl Edits {
    pub(super) const END: Token = 0;
    pub(super) const COPY: Token = 1;
    pub(super) const DELETE: Token = 2;
    /// Inserts output symbol 0. The other insertions follow.
    pub(super) const INSERT: Token = 3;

    /// The edits between the alphabets of `signature`.
    pub fn new(signature: &Signature) -> Self {
        let outputs = &signature.output.as_ref().unwrap_or(&signature.input).alphabet;
        Self {
            copies: signature.input.alphabet.names().map(|name| outputs.get(name)).collect(),
            outputs: outputs.len(),
        }
    }

    /// The number of tokens.
    pub(super) fn count(&self) -> usize {
        Self::INSERT as usize + self.outputs
    }

    /// What copying `symbol` writes, if it can be copied. It may lie past the alphabet.
    pub(super) fn copy(&self, symbol: Symbol) -> Option<Symbol> {
        match symbol.index().checked_sub(self.copies.len()) {
            Some(unknown) => Some(Symbol::new(self.outputs + unknown)),
            None => self.copies[symbol.index()],
        }
    }

    /// What `path` makes of `input`.
    pub(super) fn written(&self, input: &[Symbol], path: &[Token]) -> Vec<Symbol> {
        let mut input = input.iter();
        let write = |&token: &Token| match token {
            Self::END | Self::DELETE => input.next().and(None),
            Self::COPY => input.next().and_then(|&symbol| self.copy(symbol)),
            _ => Some(Symbol(token - Self::INSERT)),
        };
        path.iter().filter_map(write).collect()
    }

    /// The one path that stands for a pair: the shortest, with few gaps, and in each gap its
    /// deletions before its insertions.
    pub fn path(&self, input: &[Symbol], output: &[Symbol]) -> Vec<Token> {
        let mut path = Vec::new();
        Trellis::default().best_path(&self.grid(input, output), |(_, score)| score, &mut path);
        let mut path: Vec<Token> = path.into_iter().filter_map(|(token, _)| token).collect();
        for gap in path.split_mut(|&token| token == Self::COPY) {
            gap.sort_by_key(|&token| token != Self::DELETE);
        }
        path.push(Self::END);
        path
    }

    /// Two nodes for each pair of prefixes near the diagonal: inside a gap, and outside one.
    fn grid(&self, input: &[Symbol], output: &[Symbol]) -> ArcList<(Option<Token>, f64)> {
        let reach = BAND + output.len().div_ceil(input.len().max(1));
        let columns = |read: usize| {
            let diagonal = read * output.len() / input.len().max(1);
            diagonal.saturating_sub(reach)..output.len().min(diagonal + reach) + 1
        };
        let width = (output.len() + 1).min(2 * reach + 1);
        // Node 0 is the start, which enters the first cell outside a gap.
        let inside = |read: usize, written: usize| 1 + 2 * (read * width + written - columns(read).start);
        let mut grid = ArcList::default();
        grid.push(0, 2, (None, 0.0));
        for read in 0..=input.len() {
            for written in columns(read) {
                let here = inside(read, written);
                let mut gap = |token, target| {
                    grid.push(here, target, (Some(token), -1.0));
                    grid.push(here + 1, target, (Some(token), -1.0 - GAP_OPENING));
                };
                let below = if read < input.len() { columns(read + 1) } else { 0..0 };
                if below.contains(&written) {
                    gap(Self::DELETE, inside(read + 1, written));
                }
                if columns(read).contains(&(written + 1)) {
                    gap(Self::INSERT + output[written].0, here + 2);
                }
                if below.contains(&(written + 1)) && self.copy(input[read]) == Some(output[written]) {
                    let target = inside(read + 1, written + 1) + 1;
                    [here, here + 1]
                        .into_iter()
                        .for_each(|source| grid.push(source, target, (Some(Self::COPY), 0.0)));
                }
            }
        }
        let last = inside(input.len(), output.len());
        grid.push(last, last + 1, (None, 0.0));
        grid
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sample;
    use crate::symbols::Split;

    #[test]
    fn a_path_writes_its_output_with_few_gaps() {
        let long = "ab".repeat(200);
        let rows = [
            ("legen", "gelegt"),
            ("", ""),
            ("a", ""),
            ("", &*long),
            (&*long, "ba"),
            ("ba", &*long),
            (&*long, &long[1..]),
        ];
        let sample = Sample::from_pairs(&rows, Split::Chars, Split::Chars);
        let (edits, (inputs, outputs)) = (Edits::new(&sample.signature()), sample.pairs().unwrap());
        for row in 0..rows.len() {
            let path = edits.path(&inputs[row], &outputs[row]);
            assert_eq!(edits.written(&inputs[row], &path), outputs[row]);
            assert_eq!(path.iter().filter(|&&token| token < Edits::INSERT).count(), inputs[row].len() + 1);
        }
        let kinds = edits
            .path(&inputs[0], &outputs[0])
            .into_iter()
            .map(|token| ['.', 'c', 'd', 'i'][token.min(3) as usize]);
        assert_eq!(kinds.collect::<String>(), "iicccddi.");
    }
}
