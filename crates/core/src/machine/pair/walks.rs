//! The layers of a search, for a given input, a given output, or both.
//!
//! Each function leaves its lattice in the search, and says whether any path reached the end.

use rustc_hash::FxHashMap;

use super::backoff::{Backoff, TokenSet};
use super::search::{Beam, Layer, Search};
use super::{Token, Tokens};
use crate::Symbol;

/// In reverse, the most input symbols in a row that emit nothing.
const SILENT_RUN: usize = 8;
/// With both sides given, the most output positions followed for one input position.
const POSITIONS: usize = 128;

/// The tokens that read a symbol, by their chunks.
#[derive(Clone, Debug)]
pub(super) struct ChunkIndex {
    tokens: FxHashMap<Box<[Symbol]>, Vec<Token>>,
    /// The lengths of the non-empty chunks, in order.
    lengths: Vec<usize>,
}

impl ChunkIndex {
    pub fn new(all: &Tokens) -> Self {
        let mut tokens = FxHashMap::<Box<[Symbol]>, Vec<Token>>::default();
        for token in 0..all.of(all.end()).start {
            tokens.entry(all.chunk(token).into()).or_default().push(token);
        }
        let mut lengths: Vec<usize> = tokens.keys().map(|chunk| chunk.len()).filter(|&len| len > 0).collect();
        lengths.sort_unstable();
        lengths.dedup();
        Self { tokens, lengths }
    }

    fn emitting(&self, chunk: &[Symbol]) -> &[Token] {
        self.tokens.get(chunk).map_or(&[], Vec::as_slice)
    }
}

/// What every walk needs.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub model: &'a Backoff,
    pub tokens: &'a Tokens,
    pub beam: Beam,
}

impl Walk<'_> {
    /// One layer for each symbol of `input`.
    pub fn reading(self, search: &mut Search, input: &[Symbol]) -> bool {
        let mut layer = search.begin(self.model, self.tokens);
        for &symbol in input {
            search.open(self.beam, None);
            search.extend(self.model, &layer, &self.tokens.of(symbol));
            layer = search.close(self.beam);
        }
        search.open(self.beam, None);
        // The empty input has only the outputs that it had in training, if it had any.
        let (ends, mut is_known) = (self.tokens.of(self.tokens.end()), false);
        if input.is_empty() {
            ends.pick(self.model.state(self.model.start()).1, |arc| {
                search.conclude(self.model, &layer, arc.token());
                is_known = true;
            });
        }
        if !is_known && self.tokens.chunk(ends.start).is_empty() {
            search.conclude(self.model, &layer, ends.start);
        }
        !search.close(self.beam).is_empty()
    }

    /// For each prefix of `output`, a layer for each number of silent symbols read after it.
    pub fn writing(self, search: &mut Search, index: &ChunkIndex, output: &[Symbol]) -> bool {
        let start = search.begin(self.model, self.tokens);
        let mut layers = vec![self.with_silent_runs(search, index, start.clone())];
        for written in 1..=output.len() {
            search.open(self.beam, None);
            for &length in index.lengths.iter().take_while(|&&length| length <= written) {
                let tokens = index.emitting(&output[written - length..written]);
                for from in layers[written - length].iter().filter(|_| !tokens.is_empty()) {
                    search.extend(self.model, from, tokens);
                }
            }
            let layer = search.close(self.beam);
            layers.push(self.with_silent_runs(search, index, layer));
        }
        search.open(self.beam, None);
        for token in self.tokens.of(self.tokens.end()) {
            match self.tokens.chunk(token) {
                [] => layers[output.len()].iter().for_each(|from| search.conclude(self.model, from, token)),
                whole if whole == output => search.conclude(self.model, &start, token),
                _ => {}
            }
        }
        !search.close(self.beam).is_empty()
    }

    fn with_silent_runs(self, search: &mut Search, index: &ChunkIndex, first: Layer) -> Vec<Layer> {
        let mut layers = vec![first];
        while let Some(last) = layers.last().filter(|last| !last.is_empty() && layers.len() <= SILENT_RUN) {
            search.open(self.beam, layers.first());
            search.extend(self.model, last, index.emitting(&[]));
            layers.push(search.close(self.beam));
        }
        layers
    }

    /// A layer for each pair of prefixes that tokens can join: in a long pair, those nearest the diagonal.
    pub fn joining(self, search: &mut Search, input: &[Symbol], output: &[Symbol]) -> bool {
        let mut layers = vec![(0, search.begin(self.model, self.tokens))];
        for (read, &symbol) in input.iter().enumerate() {
            let mut moves = Vec::new();
            for (written, from) in &layers {
                let fits = |&token: &Token| output[*written..].starts_with(self.tokens.chunk(token));
                let moved = |token| (written + self.tokens.chunk(token).len(), token, from);
                moves.extend(self.tokens.of(symbol).filter(fits).map(moved));
            }
            let diagonal = (read + 1) * output.len() / input.len();
            moves.sort_by_key(|&(written, ..)| (written.abs_diff(diagonal), written));
            let arrivals = moves.chunk_by(|a, b| a.0 == b.0).take(POSITIONS).map(|moves| {
                search.open(self.beam, None);
                for &(_, token, from) in moves {
                    search.extend(self.model, from, &(token..token + 1));
                }
                (moves[0].0, search.close(self.beam))
            });
            layers = arrivals.collect();
        }
        search.open(self.beam, None);
        for (written, from) in layers.iter().filter(|layer| input.is_empty() || layer.0 == output.len()) {
            for token in self.tokens.of(self.tokens.end()) {
                if self.tokens.chunk(token) == &output[*written..] {
                    search.conclude(self.model, from, token);
                }
            }
        }
        !search.close(self.beam).is_empty()
    }
}
