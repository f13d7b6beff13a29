//! From the paths of a pair n-gram to answers and probabilities.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::backoff::{Cost, NAT, log_probability};
use super::search::{Beam, Search};
use super::walks::{ChunkIndex, Walk};
use super::{PairNgram, Token};
use crate::Symbol;
use crate::machine::{Direction, Query, Translation};

/// The beam that finds the best output.
const FORWARD_BEAM: Beam = Beam::new(7.5, 20);
/// The beam in reverse, where far more tokens compete.
const REVERSE_BEAM: Beam = Beam::new(11.0, 48);
/// The beam over the alignments of one pair.
const JOINT_BEAM: Beam = Beam::new(30.0, 16);
/// Paths this far behind the last output wanted still add to the outputs' probabilities.
const PATH_MARGIN: Cost = 3 * NAT / 2;
/// The most tokens in all the paths listed for one input.
const LISTED_TOKENS: usize = 1 << 21;

type Tally = Vec<(Vec<Symbol>, f64)>;

impl PairNgram {
    fn walk(&self, beam: Beam) -> Walk<'_> {
        Walk { model: &self.model, tokens: &self.tokens, beam }
    }

    /// Fills `search` with the paths that match the query, and says whether there are any.
    fn explore(&self, search: &mut Search, query: &Query, beam: Beam) -> bool {
        match query.direction {
            Direction::Forward => self.walk(beam).reading(search, query.input),
            Direction::Reverse => {
                let index = self.by_chunk.get_or_init(|| ChunkIndex::new(&self.tokens));
                self.walk(beam).writing(search, index, query.input)
            }
        }
    }

    /// The distinct answers on the best paths of `search`, likeliest first, each with the sum of
    /// its paths' probabilities relative to the best path's. There may be more than `count`.
    fn tally(&self, search: &mut Search, direction: Direction, count: usize) -> Tally {
        let mut sums = FxHashMap::<Vec<Symbol>, f64>::default();
        let (mut paths, mut listed) = (0, 0);
        let mut most = if count == 1 { PATH_MARGIN } else { Cost::MAX };
        search.each_path(most, |path, excess| {
            let answer = match direction {
                Direction::Forward => self.tokens.written(path),
                Direction::Reverse => self.tokens.read(path),
            };
            *sums.entry(answer).or_default() += log_probability(excess).exp();
            if sums.len() == count {
                most = most.min(excess.saturating_add(PATH_MARGIN));
            }
            (paths, listed) = (paths + 1, listed + path.len());
            let is_enough = paths / 16 > count || listed > LISTED_TOKENS;
            if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(most) }
        });
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        sums
    }

    /// The answers to `query`, if it has any.
    pub(super) fn translate(&self, query: &Query) -> Option<Vec<Translation>> {
        Search::with(|search| {
            let beam = if query.direction == Direction::Forward { FORWARD_BEAM } else { REVERSE_BEAM };
            self.explore(search, query, beam).then_some(())?;
            let (best, best_mass) = self.tally(search, query.direction, 1).swap_remove(0);
            let Some(count) = query.nbest else { return Some(vec![best.into()]) };
            let best_log_mass = search.best() + best_mass.ln();

            let mut others = self.widen(search, query, beam, count)?;
            let best_mass = match others.iter().position(|answer| answer.0 == best) {
                Some(rank) => others.remove(rank).1,
                None => (best_log_mass - search.best()).exp().min(1.0),
            };
            let total = search.spread().exp();
            // The best answer is the same with and without --nbest, so nothing ranks above it.
            let translation = |(output, mass): (_, f64)| Translation {
                output,
                probability: Some((mass.min(best_mass) / total).min(1.0)),
                certain: None,
            };
            Some([(best, best_mass)].into_iter().chain(others).take(count).map(translation).collect())
        })
    }

    /// Searches with ever wider beams until the [tally](Self::tally) has `count` answers.
    fn widen(&self, search: &mut Search, query: &Query, beam: Beam, count: usize) -> Option<Tally> {
        let affordable = (LISTED_TOKENS / 8 / (query.input.len() + 1)).max(beam.width);
        let width = count.saturating_mul(2).max(2 * beam.width).min(affordable);
        let mut found = Vec::new();
        for extra in [2, 6, 14, 40] {
            let wider = Beam { margin: beam.margin + extra * NAT, width };
            self.explore(search, query, wider).then_some(())?;
            found = self.tally(search, query.direction, count);
            if found.len() >= count {
                break;
            }
        }
        Some(found)
    }

    /// The log of the sum over the paths that read `input` and write `output`.
    pub(super) fn joint(&self, input: &[Symbol], output: &[Symbol]) -> f64 {
        Search::with(|search| {
            let is_possible = self.walk(JOINT_BEAM).joining(search, input, output);
            if is_possible { (search.best() + search.spread()).min(0.0) } else { f64::NEG_INFINITY }
        })
    }

    /// The likeliest path that reads `input` and writes `output`.
    pub(super) fn best_path(&self, input: &[Symbol], output: &[Symbol]) -> Option<Vec<Token>> {
        Search::with(|search| {
            let mut best = None;
            self.walk(JOINT_BEAM).joining(search, input, output).then_some(())?;
            search.each_path(0, |path, _| {
                best = Some(path.to_vec());
                ControlFlow::Break(())
            });
            best
        })
    }
}
