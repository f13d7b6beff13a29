//! The likeliest outputs of a transducer with hidden states, each summed over its alignments.
//!
//! This is a beam search over output prefixes. A prefix is ranked by the probability of all the
//! outputs that begin with it, which bounds each of them, so the search is exact whenever the
//! beam holds every prefix that is likelier than the last answer.

use rustc_hash::FxHashMap;

use super::scaled::{add_product, add_scaled, dot, logarithm, power_of_two, rescale, times_column};
use super::weights::closure;
use super::{Edit, EditWeights};
use crate::Symbol;
use crate::machine::Direction;

const BEAM: usize = 32;
/// Input positions with a smaller share of a prefix's probability are not followed.
const NEGLIGIBLE: f64 = 1e-10;

/// A transducer's edits, arranged by the symbol that they take from the given side.
#[derive(Clone, Debug)]
pub(super) struct Side {
    direction: Direction,
    /// For each given symbol, or none: the labels that take it, and what they write.
    taking: FxHashMap<Option<Symbol>, Vec<(usize, Option<Symbol>)>>,
    /// The sum over all runs of edits that take nothing.
    insertions: Vec<f64>,
}

impl Side {
    /// `None` if runs of insertions have no finite sum.
    pub fn new(machine: &EditWeights, direction: Direction) -> Option<Self> {
        let mut side = Self { direction, taking: FxHashMap::default(), insertions: Vec::new() };
        for (label, edit) in machine.edits.iter().enumerate() {
            let Edit { input, output } = side.edit(edit.input, edit.output);
            side.taking.entry(input).or_default().push((label, output));
        }
        let inserting = machine.weights.sum(side.taking(None).iter().map(|edit| edit.0));
        side.insertions = closure(inserting, machine.weights.states())?;
        Some(side)
    }

    fn edit(&self, given: Option<Symbol>, written: Option<Symbol>) -> Edit {
        match self.direction {
            Direction::Forward => Edit { input: given, output: written },
            Direction::Reverse => Edit { input: written, output: given },
        }
    }

    fn taking(&self, given: Option<Symbol>) -> &[(usize, Option<Symbol>)] {
        self.taking.get(&given).map_or(&[], Vec::as_slice)
    }
}

/// The backward pass at one position of the given string, summed over all outputs.
#[derive(Clone, Default)]
struct Position {
    /// The weight of the rest from each state, scaled.
    rest: Vec<f64>,
    /// What turns the next position's scale into this one's.
    factor: f64,
    /// The part of `rest` whose first edit writes a symbol: those symbols, and a vector for each.
    symbols: Vec<Symbol>,
    writing: Vec<f64>,
}

/// An output prefix.
struct Prefix {
    /// Its last entry in the tree of prefixes.
    node: Option<usize>,
    /// The log probability of all the outputs that begin with it.
    log_mass: f64,
    /// Forward vectors for the positions from `first`, divided by that probability.
    first: usize,
    rows: Vec<f64>,
}

/// The search for one given string.
pub(super) struct Decoder<'a> {
    machine: &'a EditWeights,
    side: &'a Side,
    given: &'a [Symbol],
    positions: Vec<Position>,
    /// The log weight of the given string, with any output.
    pub log_marginal: f64,
}

impl<'a> Decoder<'a> {
    /// Runs the backward pass. O(|given| × edits for each symbol × states²).
    pub fn new(machine: &'a EditWeights, side: &'a Side, given: &'a [Symbol]) -> Self {
        let weights = &machine.weights;
        let mut positions = vec![Position::default(); given.len() + 1];
        let mut exponent = 0;
        for at in (0..=given.len()).rev() {
            let mut here = Position::default();
            let mut onward =
                if at == given.len() { weights.stops.clone() } else { vec![0.0; weights.states()] };
            for &(label, written) in given.get(at).map_or(&[][..], |&symbol| side.taking(Some(symbol))) {
                let column: Vec<f64> = times_column(weights.matrix(label), &positions[at + 1].rest).collect();
                add_scaled(&mut onward, 1.0, &column);
                here.symbols.extend(written);
                here.writing.extend(written.map_or(&[][..], |_| &column));
            }
            here.rest = times_column(&side.insertions, &onward).collect();
            let shift = rescale(&mut here.rest, 0);
            if shift.abs() > 1000 {
                return Self { machine, side, given, positions, log_marginal: f64::NEG_INFINITY };
            }
            (here.factor, exponent) = (power_of_two(-shift), exponent + shift);
            here.writing.iter_mut().for_each(|weight| *weight *= here.factor);
            for &(label, written) in side.taking(None) {
                here.symbols.extend(written);
                here.writing.extend(times_column(weights.matrix(label), &here.rest));
            }
            positions[at] = here;
        }
        let log_marginal = logarithm(dot(&weights.initial, &positions[0].rest), exponent);
        Self { machine, side, given, positions, log_marginal }
    }

    /// Up to `count` outputs, likeliest first.
    pub fn best(&self, count: usize, symbols: usize) -> Vec<Vec<Symbol>> {
        if self.log_marginal == f64::NEG_INFINITY {
            return Vec::new();
        }
        let mut tree: Vec<(Option<usize>, Symbol)> = Vec::new();
        let mut found: Vec<(f64, Option<usize>)> = Vec::new();
        let mut beam = vec![self.root()];
        for _ in 0..100 + count + 20 * self.given.len() {
            found.extend(beam.iter().filter_map(|prefix| Some((self.finish(prefix)?, prefix.node))));
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            found.truncate(count);
            let bar = found.get(count - 1).map_or(f64::NEG_INFINITY, |last| last.0);
            let mut steps = Vec::new();
            for prefix in &beam {
                let shares =
                    self.shares(prefix, symbols).into_iter().enumerate().filter(|share| share.1 > 0.0);
                steps.extend(
                    shares.map(|(y, share)| (prefix.log_mass + share.ln(), share, prefix, Symbol::new(y))),
                );
            }
            steps.retain(|step| step.0 > bar);
            steps.sort_by(|a, b| b.0.total_cmp(&a.0));
            let next = steps.into_iter().take(BEAM + 2 * count).map(|(log_mass, share, prefix, symbol)| {
                tree.push((prefix.node, symbol));
                let arrivals = self.arrivals(prefix, symbol, share.recip());
                self.closed(Prefix {
                    node: Some(tree.len() - 1),
                    log_mass,
                    first: prefix.first,
                    rows: arrivals,
                })
            });
            beam = next.collect();
            if beam.is_empty() {
                break;
            }
        }
        let spell = |node| {
            let path = std::iter::successors(node, |&node: &usize| tree[node].0);
            path.map(|node| tree[node].1).collect::<Vec<_>>().into_iter().rev().collect()
        };
        found.into_iter().map(|(_, node)| spell(node)).collect()
    }

    fn states(&self) -> usize {
        self.machine.weights.states()
    }

    fn root(&self) -> Prefix {
        let initial = &self.machine.weights.initial;
        let total = dot(initial, &self.positions[0].rest);
        let rows = initial.iter().map(|weight| weight / total).collect();
        self.closed(Prefix { node: None, log_mass: 0.0, first: 0, rows })
    }

    fn rows<'p>(&self, prefix: &'p Prefix) -> impl Iterator<Item = (usize, &'p [f64])> + use<'p> {
        (prefix.first..).zip(prefix.rows.chunks_exact(self.states()))
    }

    /// The log probability that `prefix` is the whole output.
    fn finish(&self, prefix: &Prefix) -> Option<f64> {
        let (at, row) = self.rows(prefix).last().filter(|(at, _)| *at == self.given.len())?;
        let share = dot(row, &self.machine.weights.stops) * self.positions[at].factor;
        (share > 0.0).then(|| prefix.log_mass + share.ln())
    }

    /// The probability that each symbol follows `prefix`.
    fn shares(&self, prefix: &Prefix, symbols: usize) -> Vec<f64> {
        let mut shares = vec![0.0; symbols];
        for (at, row) in self.rows(prefix) {
            let here = &self.positions[at];
            for (symbol, share) in here.symbols.iter().zip(times_column(&here.writing, row)) {
                shares[symbol.index()] += share;
            }
        }
        shares
    }

    /// The forward vectors just after writing `symbol`, times `factor`.
    fn arrivals(&self, prefix: &Prefix, symbol: Symbol, factor: f64) -> Vec<f64> {
        let states = self.states();
        let length = (prefix.rows.len() / states + 1).min(self.positions.len() - prefix.first);
        let mut rows = vec![0.0; length * states];
        let matrix = |given| self.machine.matrix(self.side.edit(given, Some(symbol)));
        for (at, row) in self.rows(prefix) {
            let ahead = &mut rows[(at - prefix.first) * states..];
            if let Some(inserting) = matrix(None) {
                add_product(&mut ahead[..states], factor, row, inserting);
            }
            if let Some(substituting) = self.given.get(at).and_then(|&given| matrix(Some(given))) {
                add_product(
                    &mut ahead[states..2 * states],
                    factor * self.positions[at].factor,
                    row,
                    substituting,
                );
            }
        }
        rows
    }

    /// `prefix` with runs of deletions added, and its negligible ends cut off.
    fn closed(&self, mut prefix: Prefix) -> Prefix {
        let states = self.states();
        let matters = |at: usize, row: &[f64]| dot(row, &self.positions[at].rest).abs() > NEGLIGIBLE;
        for (offset, at) in (0..).step_by(states).zip(prefix.first..self.given.len()) {
            if offset + states == prefix.rows.len() {
                if !matters(at, &prefix.rows[offset..]) {
                    break;
                }
                prefix.rows.resize(offset + 2 * states, 0.0);
            }
            if let Some(deleting) = self.machine.matrix(self.side.edit(Some(self.given[at]), None)) {
                let (row, next) = prefix.rows[offset..][..2 * states].split_at_mut(states);
                add_product(next, self.positions[at].factor, row, deleting);
            }
        }
        let kept: Vec<usize> =
            self.rows(&prefix).filter(|(at, row)| matters(*at, row)).map(|row| row.0).collect();
        let (first, last) = (*kept.first().unwrap_or(&prefix.first), *kept.last().unwrap_or(&prefix.first));
        let rows = prefix.rows[(first - prefix.first) * states..][..(last + 1 - first) * states].to_vec();
        Prefix { first, rows, ..prefix }
    }
}
