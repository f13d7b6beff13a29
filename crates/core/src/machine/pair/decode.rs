//! From the paths of a pair n-gram to answers and probabilities.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::backoff::{Cost, NAT, log_probability};
use super::search::{Beam, Search};
use super::walks::{ChunkIndex, Walk};
use super::{PairNgram, Token};
use crate::Symbol;
use crate::machine::{Direction, Query, Translation};

/// The beam that finds the best output of most inputs.
const QUICK_BEAM: Beam = Beam::new(8.0, 24);
/// The [surprise](Search::surprise) at which the quick beam is no longer trusted.
const SURPRISE: Cost = 15 * NAT / 2;
/// The beam for probabilities, and for inputs that surprise the quick one.
const WIDE_BEAM: Beam = Beam::new(10.5, 48);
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

    /// The best answer to `query`, if it has any.
    fn best(&self, search: &mut Search, query: &Query) -> Option<Vec<Symbol>> {
        let is_plain = query.direction == Direction::Forward
            && self.explore(search, query, QUICK_BEAM)
            && search.surprise() < SURPRISE;
        (is_plain || self.explore(search, query, wide_beam(query))).then_some(())?;
        Some(self.tally(search, query.direction, 1).swap_remove(0).0)
    }

    /// The answers to `query`, if it has any. The first is the same however many are wanted.
    pub(super) fn translate(&self, query: &Query) -> Option<Vec<Translation>> {
        Search::with(|search| {
            let best = self.best(search, query)?;
            let Some(count) = query.nbest else { return Some(vec![best.into()]) };
            let mut found = self.widen(search, query, wide_beam(query), count)?;
            put_first(&mut found, best);
            let total = search.spread().exp();
            let listed = found.into_iter().take(count);
            Some(listed.map(|(output, mass)| translation(output, mass / total)).collect())
        })
    }

    /// Searches with ever wider beams until the [tally](Self::tally) has `count` answers.
    fn widen(&self, search: &mut Search, query: &Query, beam: Beam, count: usize) -> Option<Tally> {
        let affordable = (LISTED_TOKENS / 8 / (query.input.len() + 1)).max(beam.width);
        let width = count.saturating_mul(2).max(beam.width).min(affordable);
        let mut found = Vec::new();
        for extra in [0, 4, 12, 40] {
            let wider = Beam { margin: beam.margin + extra * NAT, width };
            self.explore(search, query, wider).then_some(())?;
            found = self.tally(search, query.direction, count);
            if found.len() >= count {
                break;
            }
        }
        Some(found)
    }

    /// Up to `count` of the likeliest paths that read `input`, within `margin` nats of the best.
    pub(super) fn likeliest_paths(&self, input: &[Symbol], count: usize, margin: f32) -> Vec<Vec<Token>> {
        let (mut paths, margin) = (Vec::new(), (margin * NAT as f32) as Cost);
        let beam = Beam { margin: (margin + 3 * NAT).min(20 * NAT), width: 2 * count };
        Search::with(|search| {
            if self.walk(beam).reading(search, input) {
                search.each_path(margin, |path, _| {
                    paths.push(path.to_vec());
                    if paths.len() < count { ControlFlow::Continue(margin) } else { ControlFlow::Break(()) }
                });
            }
        });
        paths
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

fn wide_beam(query: &Query) -> Beam {
    if query.direction == Direction::Forward { WIDE_BEAM } else { REVERSE_BEAM }
}

/// Moves `best` to the front of `found`. If a wider search put others ahead of it, they all tie,
/// and keep their sum.
fn put_first(found: &mut Tally, best: Vec<Symbol>) {
    let place = found.iter().position(|answer| answer.0 == best).unwrap_or_else(|| {
        found.push((best, 0.0));
        found.len() - 1
    });
    let mean = found[..=place].iter().map(|answer| answer.1).sum::<f64>() / (place + 1) as f64;
    found[..=place].rotate_right(1);
    found[..=place].iter_mut().for_each(|answer| answer.1 = mean);
}

pub(super) fn translation(output: Vec<Symbol>, probability: f64) -> Translation {
    Translation { output, probability: Some(probability.min(1.0)), certain: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overtaken_answer_ties_with_those_ahead_of_it() {
        let tally = |answers: &[(u32, f64)]| {
            Tally::from_iter(answers.iter().map(|&(id, mass)| (vec![Symbol(id)], mass)))
        };
        let listed = [(0, 6.0), (1, 4.0), (2, 1.0)];
        for (best, expected) in [
            (0, &listed[..]),
            (1, &[(1, 5.0), (0, 5.0), (2, 1.0)]),
            (9, &[(9, 2.75), (0, 2.75), (1, 2.75), (2, 2.75)]),
        ] {
            let mut found = tally(&listed);
            put_first(&mut found, vec![Symbol(best)]);
            assert_eq!(found, tally(expected));
        }
    }
}
