//! The bits that a state takes to tell which events happened in it.

use std::cell::Cell;
use std::f64::consts::{LN_2, TAU};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The log of the number of straight [pieces](Piece) for each doubling of a state's visits.
const PIECE_BITS: u32 = 6;
/// The pieces that are remembered.
const CACHED: usize = 1 << 13;
/// The most factorials that are tabulated.
const FACTORIALS: usize = 1 << 20;

/// How strings are encoded, given a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    /// Each state learns how often it takes each of its choices. This suits real traces.
    #[default]
    Counts,
    /// A state's choices cost the same, and each arc is written out. This is the textbook code.
    Uniform,
}

/// A code, ready to price states. A state's cost is [`state`](Self::state) plus
/// [`event`](Self::event) for each kind of event that it saw.
#[derive(Clone, Debug)]
pub(super) enum Costs {
    /// The textbook code, with the bits for an arrow.
    Uniform(f64),
    Counts(Sparse),
}

impl Costs {
    #[inline(always)]
    pub fn state(&self, visits: u32, kinds: u32) -> f64 {
        match self {
            _ if visits == 0 => 0.0,
            Self::Uniform(arrow) => f64::from(visits) * f64::from(kinds).log2() + f64::from(kinds) * arrow,
            Self::Counts(code) => code.state(visits, kinds),
        }
    }

    #[inline(always)]
    pub fn event(&self, count: u32) -> f64 {
        match self {
            Self::Uniform(_) => 0.0,
            Self::Counts(code) => {
                code.log_gamma(code.evenness) - code.log_gamma(code.evenness + u64::from(count))
            }
        }
    }
}

/// The bits for one arrow of the textbook code: a symbol or none, and two states or the outside.
pub(super) fn arrow_bits(symbols: usize, states: usize) -> f64 {
    ((symbols + 1) as f64).log2() + 2.0 * ((states + 1) as f64).log2()
}

/// A state allows k of all possible events, with probability 1 / k(k + 1), and draws their frequencies
/// from a symmetric Dirichlet distribution. Both are summed out, so a state visited once commits to
/// nothing, and one visited often commits to the events that it saw.
#[derive(Clone, Debug)]
pub(super) struct Sparse {
    possible: u64,
    /// The Dirichlet parameter: the higher, the more alike a state's frequencies are expected to be.
    evenness: u64,
    log_factorials: Vec<f64>,
    /// The latest piece for each hash of visits and kinds.
    pieces: Vec<Cell<Piece>>,
}

/// The sum over k is slow, but it is one log Γ and a remainder that changes slowly with the visits. So the
/// remainder is drawn straight between points under 2% apart, which leaves it exact up to 128 visits.
#[derive(Clone, Copy, Debug, Default)]
struct Piece {
    /// The visits at its start, and the kinds of event.
    key: (u32, u32),
    remainder: f64,
    slope: f64,
}

impl Sparse {
    /// The code for about `events` events, each one of `possible` kinds.
    pub fn new(possible: usize, evenness: u64, events: usize) -> Self {
        let log_factorials = (1..=FACTORIALS.min(events + 1024))
            .scan(0.0, |sum, n| Some(std::mem::replace(sum, *sum + (n as f64).log2())));
        Self {
            possible: possible as u64,
            evenness,
            log_factorials: log_factorials.collect(),
            pieces: vec![Cell::default(); CACHED],
        }
    }

    /// log₂ Γ(n), by Stirling's series past the table.
    #[inline(always)]
    fn log_gamma(&self, n: u64) -> f64 {
        self.log_factorials.get(n as usize - 1).copied().unwrap_or_else(|| stirling(n as f64))
    }

    fn log_choose(&self, n: u64, k: u64) -> f64 {
        self.log_gamma(n + 1) - self.log_gamma(k + 1) - self.log_gamma(n - k + 1)
    }

    /// The bits that say which `kinds` of event a state saw.
    pub fn naming(&self, kinds: u32) -> f64 {
        self.log_choose(self.possible, kinds.into())
    }

    #[inline(always)]
    fn state(&self, visits: u32, kinds: u32) -> f64 {
        let shift = visits.ilog2().saturating_sub(PIECE_BITS);
        let start = visits >> shift << shift;
        let hash = ((shift << PIECE_BITS) + (visits >> shift)) as usize + kinds as usize * 1021;
        let cached = &self.pieces[hash % CACHED];
        if cached.get().key != (start, kinds) {
            cached.set(self.piece(start, 1 << shift, kinds));
        }
        let Piece { remainder, slope, .. } = cached.get();
        self.leading(visits.into(), kinds) + remainder + slope * f64::from(visits - start)
    }

    /// The part of a state's cost that grows fastest.
    #[inline(always)]
    fn leading(&self, visits: u64, kinds: u32) -> f64 {
        self.log_gamma(u64::from(kinds) * self.evenness + visits)
    }

    #[cold]
    fn piece(&self, start: u32, length: u64, kinds: u32) -> Piece {
        let at = |visits| self.summed(visits, kinds) - self.leading(visits, kinds);
        let remainder = at(start.into());
        let slope =
            if length > 1 { (at(u64::from(start) + length) - remainder) / length as f64 } else { 0.0 };
        Piece { key: (start, kinds), remainder, slope }
    }

    /// A state's cost, by the sum over how many events it allows.
    fn summed(&self, visits: u64, kinds: u32) -> f64 {
        let seen = u64::from(kinds);
        let (mut allowed, mut peak, mut sum) = (seen, f64::NEG_INFINITY, 0.0);
        while allowed <= self.possible {
            // Far from the number seen, one k stands for a run of them. The last takes all the rest.
            let next = allowed + 1 + (allowed - seen) / 8;
            let prior = 1.0 / allowed as f64 - if next > self.possible { 0.0 } else { 1.0 / next as f64 };
            let weight = allowed * self.evenness;
            let term =
                self.log_choose(allowed, seen) + self.log_gamma(weight) - self.log_gamma(weight + visits);
            if term < peak - 12.0 {
                break;
            }
            (sum, peak) = if allowed == seen {
                (prior, term)
            } else if term > peak {
                (sum * (peak - term).exp2() + prior, term)
            } else {
                (sum + prior * (term - peak).exp2(), peak)
            };
            allowed = next;
        }
        self.naming(kinds) - peak - sum.log2()
    }
}

#[inline(never)]
fn stirling(x: f64) -> f64 {
    ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln() + 1.0 / (12.0 * x)) / LN_2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_code_is_a_distribution_over_sequences_of_events() {
        for evenness in [1, 4] {
            let costs = Costs::Counts(Sparse::new(4, evenness, 5));
            let probability = |sequence: u32| {
                let mut counts = [0; 4];
                (0..5).for_each(|at| counts[(sequence >> (2 * at) & 3) as usize] += 1);
                let kinds = counts.iter().filter(|&&count| count > 0).count() as u32;
                (-costs.state(5, kinds) - counts.iter().map(|&count| costs.event(count)).sum::<f64>()).exp2()
            };
            assert!(((0..1 << 10).map(probability).sum::<f64>() - 1.0).abs() < 1e-3);
        }
    }

    #[test]
    fn the_pieces_follow_the_sum() {
        let code = Sparse::new(50, 1, 10_000);
        for (visits, kinds) in (50..200_000).step_by(37).zip((1..=50).cycle()) {
            assert!((code.state(visits, kinds) - code.summed(visits.into(), kinds)).abs() < 0.01);
        }
    }

    #[test]
    fn the_series_continues_the_table() {
        let (code, n) = (Sparse::new(2, 1, 0), 1024);
        assert!((code.log_gamma(n + 1) - code.log_gamma(n) - (n as f64).log2()).abs() < 1e-6);
    }
}
