//! The test that stands in for translation queries: do two sets of pairs begin alike?

use rustc_hash::FxHashMap;

use super::Lengths;
use crate::Symbol;
use crate::learn::semidet::pairs::Item;

/// How much of an input and of an output an event looks at, the end of either included.
const INPUT_DEPTH: usize = 3;
const OUTPUT_DEPTH: usize = 6;
/// An event that is lighter than this, in the heavier profile, says nothing by its absence.
const COMMON: f64 = 8.0;
const EVERYTHING: u64 = 0;

/// The weight of each event "the input begins with v and the output with t", keyed by a hash.
#[derive(Clone, Default)]
pub(super) struct Profile {
    /// Each event's weight, and the event among whose pairs it is compared.
    events: FxHashMap<u64, (f64, u64)>,
    common: Vec<u64>,
    pub total: f64,
}

/// The thresholds of a test.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// The chance of calling one pair of like profiles different.
    pub error: f64,
    /// Shares that differ by no more than this are alike.
    pub noise: f64,
}

fn extended(hash: u64, symbol: Option<&Symbol>, side: u64) -> u64 {
    let mixed = (hash ^ symbol.map_or(1, |symbol| u64::from(symbol.0) + 2) ^ side << 40)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

impl Profile {
    /// The profile of `items` without the first `skipped` symbols of their outputs.
    pub fn of(items: &[Item], skipped: usize, lengths: Lengths) -> Self {
        let mut profile = Self::default();
        items
            .iter()
            .for_each(|item| profile.add(&Item { output: &item.output[skipped..], ..*item }, lengths));
        profile
    }

    pub fn add(&mut self, item: &Item, lengths: Lengths) {
        self.total += item.weight;
        if lengths == Lengths::Apart {
            // How inputs are distributed says nothing here, so only equal inputs are compared.
            if item.input.len() <= INPUT_DEPTH {
                let whole = item.input.iter().fold(1, |hash, symbol| extended(hash, Some(symbol), 1));
                self.add_outputs(item, whole, whole);
            }
            return;
        }
        let mut begun = EVERYTHING;
        self.add_outputs(item, begun, EVERYTHING);
        for at in 0..INPUT_DEPTH.min(item.input.len() + 1) {
            begun = extended(begun, item.input.get(at), 1);
            self.add_outputs(item, begun, EVERYTHING);
        }
    }

    fn add_outputs(&mut self, item: &Item, mut event: u64, context: u64) {
        for at in 0..=OUTPUT_DEPTH.min(item.output.len() + 1) {
            let (weight, _) = self.events.entry(event).or_insert((0.0, context));
            if *weight < COMMON && *weight + item.weight >= COMMON {
                self.common.push(event);
            }
            *weight += item.weight;
            event = extended(event, item.output.get(at), 2);
        }
    }

    fn weight(&self, event: u64) -> f64 {
        self.events.get(&event).map_or(0.0, |found| found.0)
    }

    /// Whether any event's G statistic is past the threshold, corrected for the number of events.
    pub fn differs(&self, other: &Self, test: Test) -> bool {
        let (light, heavy) = if self.total < other.total { (self, other) } else { (other, self) };
        let threshold = 2.0 * (2.0 * (light.events.len() + heavy.common.len()) as f64 / test.error).ln();
        let is_telling = |event: u64, context: u64| {
            let [first, second] = [light, heavy].map(|side| (side.weight(event), side.weight(context)));
            (first.0 / first.1 - second.0 / second.1).abs() > test.noise
                && g_statistic(first, second) > threshold
        };
        heavy.common.iter().any(|&event| is_telling(event, heavy.events[&event].1))
            || light.events.iter().any(|(&event, &(_, context))| is_telling(event, context))
    }
}

/// How the outputs that wait at one transition begin: the weight of each short prefix.
#[derive(Default)]
pub(super) struct Openings(FxHashMap<u64, f64>);

impl Openings {
    const DEPTH: usize = 3;

    pub fn add(&mut self, item: &Item) {
        let mut prefix = EVERYTHING;
        for at in 0..=Self::DEPTH.min(item.output.len() + 1) {
            *self.0.entry(prefix).or_default() += item.weight;
            prefix = extended(prefix, item.output.get(at), 2);
        }
    }

    /// The nats that they save on `output`, against a price of `even` for each symbol.
    pub fn saving(&self, output: &[Symbol], even: f64) -> f64 {
        let (mut prefix, mut saved) = (EVERYTHING, 0.0);
        let mut before = self.0.get(&prefix).copied().unwrap_or(0.0);
        for at in 0..Self::DEPTH.min(output.len() + 1) {
            prefix = extended(prefix, output.get(at), 2);
            let after = self.0.get(&prefix).copied().unwrap_or(0.0);
            saved += ((after * even.exp() + 1.0) / (before + 1.0)).ln();
            before = after;
        }
        saved
    }
}

/// The G statistic of two counts, each out of its total.
fn g_statistic(first: (f64, f64), second: (f64, f64)) -> f64 {
    let share = (first.0 + second.0) / (first.1 + second.1);
    let term = |observed: f64, expected: f64| {
        if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 }
    };
    let side =
        |(count, total): (f64, f64)| term(count, total * share) + term(total - count, total * (1.0 - share));
    2.0 * (side(first) + side(second))
}
