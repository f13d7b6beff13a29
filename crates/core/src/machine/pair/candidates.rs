//! An ensemble's search: its members propose paths, and then every member scores each of them.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::network::{NetworkReader, Reading};
use super::{PairEnsemble, Side, Token};
use crate::Symbol;

/// The most prefixes that one network follows, over all the positions of an input.
const PREFIXES: usize = 1 << 16;
/// The share of the margin that the n-gram gets, since it spreads its probability more widely.
const NGRAM_MARGIN: f32 = 0.6;

/// A proposed output, with the evidence for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The output.
    pub output: Vec<Symbol>,
    /// The mean log probability of its path under the n-grams, and under the networks.
    pub evidence: [f32; 2],
    /// Its path.
    pub path: Vec<Token>,
}

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// The most paths that each member proposes.
    pub width: usize,
    /// How far behind its best, in nats, they may be.
    pub margin: f32,
}

impl Effort {
    /// For the best output and for calibrated probabilities.
    pub const USUAL: Self = Self { width: 6, margin: 4.5 };

    /// For `count` outputs, however unlikely.
    pub fn listing(count: usize) -> Self {
        Self { width: count.saturating_mul(2).max(8), margin: 30.0 }
    }
}

/// An ensemble at work on one input.
pub(super) struct Panel<'a> {
    ensemble: &'a PairEnsemble,
    input: &'a [Symbol],
    features: &'a [Symbol],
    idle: std::slice::IterMut<'a, Reading>,
    /// The networks that have read the input so far.
    readers: Vec<NetworkReader<'a>>,
}

impl PairEnsemble {
    /// Runs `work` with a panel that uses this thread's buffers.
    pub(super) fn consult<T>(
        &self,
        input: &[Symbol],
        features: &[Symbol],
        work: impl FnOnce(&mut Panel) -> T,
    ) -> T {
        thread_local!(static READINGS: RefCell<Vec<Reading>> = RefCell::default());
        READINGS.with_borrow_mut(|readings| {
            readings.resize_with(readings.len().max(self.networks.len()), Reading::default);
            work(&mut Panel {
                ensemble: self,
                input,
                features,
                idle: readings.iter_mut(),
                readers: Vec::new(),
            })
        })
    }

    /// The outputs among which the ensemble divides its probability, for fitting its [mixture](super::Mixture).
    pub fn candidates(&self, input: &[Symbol], features: &[Symbol]) -> Vec<Candidate> {
        self.consult(input, features, |panel| panel.weigh(Effort::USUAL))
    }
}

impl<'a> Panel<'a> {
    fn reader(&mut self, index: usize) -> &mut NetworkReader<'a> {
        if index == self.readers.len() {
            let member = (&self.ensemble.networks[index], &self.ensemble.moves, Side::of_network(index));
            let reading = self.idle.next().expect("there is a reading for each network");
            self.readers.push(reading.start(member, self.input, self.features));
        }
        &mut self.readers[index]
    }

    /// The first of what [`weigh`](Self::weigh) gives. When only one path is proposed, nobody scores it.
    pub fn best(&mut self) -> Option<Candidate> {
        let mut candidates = self.propose(Effort::USUAL);
        if candidates.len() > 1 {
            self.rank(&mut candidates);
        }
        candidates.into_iter().next()
    }

    /// Distinct outputs, the best first, each with the evidence for its best path.
    pub fn weigh(&mut self, effort: Effort) -> Vec<Candidate> {
        let mut candidates = self.propose(effort);
        self.rank(&mut candidates);
        let mut seen = FxHashSet::default();
        candidates.retain(|candidate| seen.insert(candidate.output.clone()));
        candidates
    }

    fn rank(&mut self, candidates: &mut [Candidate]) {
        self.score(candidates);
        let mixture = &self.ensemble.mixture;
        candidates.sort_by(|a, b| mixture.score(b).total_cmp(&mixture.score(a)));
    }

    /// Distinct paths from the n-gram and a network, or without an n-gram from two networks.
    fn propose(&mut self, effort: Effort) -> Vec<Candidate> {
        let (ensemble, input) = (self.ensemble, self.input);
        let longest_path = input.len() + 1 + ensemble.moves.most_insertions() as usize;
        let width = effort.width.min(PREFIXES / longest_path).max(1);
        let mut paths = Vec::new();
        if let Some(ngram) = ensemble.ngram() {
            paths = ngram.likeliest_paths(input, width, effort.margin * NGRAM_MARGIN);
        }
        let searchers = if ensemble.ngram().is_some() { 1 } else { 2 };
        for index in 0..searchers.min(ensemble.networks.len()) {
            paths.extend(self.reader(index).search(width, effort.margin));
        }
        let mut candidates: Vec<Candidate> =
            paths.into_iter().map(|path| ensemble.candidate(input, path)).collect();
        candidates.sort_by(|a, b| a.path.cmp(&b.path));
        candidates.dedup_by(|a, b| a.path == b.path);
        candidates
    }

    /// Fills in the evidence.
    pub fn score(&mut self, candidates: &mut [Candidate]) {
        let networks = self.ensemble.networks.len();
        for index in 0..networks {
            let scores = self.reader(index).score(candidates.iter().map(|candidate| &candidate.path[..]));
            for (candidate, score) in candidates.iter_mut().zip(scores) {
                candidate.evidence[1] += score / networks as f32;
            }
        }
        let Some((ngram, mirrored)) = &self.ensemble.ngrams else { return };
        for Candidate { path, evidence, .. } in candidates {
            let (steps, end) = path.split_at(path.len() - 1);
            let backwards = steps.iter().rev().chain(end).copied();
            let forwards = ngram.model.log_probability(path.iter().copied());
            let both = forwards + mirrored.log_probability(backwards);
            evidence[0] = both as f32 / 2.0;
        }
    }
}
