//! Where the cuts of one equation can lie, by a forward and a backward pass over bit masks.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::domains::{Candidate, Domains};
use super::system::{System, Value};
use crate::Symbol;

/// A set of positions in an output.
pub(super) trait Mask:
    Clone
    + Default
    + PartialEq
    + From<u8>
    + BitOr<Output = Self>
    + for<'a> BitAnd<&'a Self, Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    /// The positions from 0 to `last`.
    fn up_to(last: usize) -> Self;
    fn lowest(&self) -> usize;
    fn highest(&self) -> usize;
    fn count(&self) -> usize;

    #[inline]
    fn only(position: usize) -> Self {
        Self::from(1) << position
    }

    #[inline]
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Mask for u64 {
    #[inline]
    fn up_to(last: usize) -> Self {
        Self::MAX >> (63 - last)
    }

    #[inline]
    fn lowest(&self) -> usize {
        self.trailing_zeros() as usize
    }

    #[inline]
    fn highest(&self) -> usize {
        self.ilog2() as usize
    }

    #[inline]
    fn count(&self) -> usize {
        self.count_ones() as usize
    }
}

impl Mask for UBig {
    fn up_to(last: usize) -> Self {
        Self::ones(last + 1)
    }

    fn lowest(&self) -> usize {
        self.trailing_zeros().unwrap_or(usize::MAX)
    }

    fn highest(&self) -> usize {
        self.bit_len() - 1
    }

    fn count(&self) -> usize {
        self.count_ones()
    }
}

/// Reusable tables for sweeping equations whose positions fit `M`.
#[derive(Default)]
pub(super) struct Sweep<M> {
    /// Where each symbol stands in the output.
    places: Vec<M>,
    /// The symbols that have entries in `places`.
    loaded: Value,
    /// Where the cut before each edge, and after the last, can lie.
    pub cuts: Vec<M>,
    /// Where each candidate can start, going by the edges before it.
    starts: Vec<M>,
    /// The candidates that link no two cuts, as their place in the pool and their edge.
    pub doomed: Vec<(u32, u32)>,
    /// The steps taken since the last equation was loaded.
    pub steps: usize,
}

impl<M: Mask> Sweep<M> {
    /// Finds the cuts and the doomed candidates. Returns whether `path` can write `output` at all.
    #[inline]
    pub fn run(&mut self, system: &System, domains: &Domains, path: &[u32], output: Value) -> bool {
        self.load(system, output);
        let end = output.len as usize;
        let possible = self.forwards(system, domains, path, end);
        if possible {
            self.backwards(domains, path, end);
        }
        possible
    }

    #[inline]
    fn load(&mut self, system: &System, output: Value) {
        self.places.resize(system.symbols, M::default());
        for symbol in system.text(std::mem::replace(&mut self.loaded, output)) {
            self.places[symbol.index()] = M::default();
        }
        for (position, symbol) in system.text(output).iter().enumerate() {
            let places = &mut self.places[symbol.index()];
            *places = std::mem::take(places) | M::only(position);
        }
        self.cuts.clear();
        self.starts.clear();
        self.doomed.clear();
        self.steps = output.len as usize;
    }

    #[inline]
    fn forwards(&mut self, system: &System, domains: &Domains, path: &[u32], end: usize) -> bool {
        let mut cut = M::only(0);
        for &edge in path {
            let mut next = M::default();
            if domains.is_free(edge as usize) {
                next = M::up_to(end - cut.lowest()) << cut.lowest();
            }
            for candidate in domains.of(edge as usize) {
                let starts = self.occurrences(system, candidate, cut.clone());
                if !starts.is_empty() {
                    next = next | starts.clone() << candidate.value.len as usize;
                }
                self.starts.push(starts);
            }
            if next.is_empty() {
                return false;
            }
            self.cuts.push(std::mem::replace(&mut cut, next));
        }
        self.steps += path.len() + self.starts.len();
        self.cuts.push(M::only(end));
        cut.highest() == end
    }

    /// Those of `starts` at which the output has `candidate`.
    #[inline]
    fn occurrences(&mut self, system: &System, candidate: &Candidate, mut starts: M) -> M {
        if candidate.value.len > 0 {
            starts = starts & &self.places[candidate.head.index()];
        }
        for offset in 1..candidate.value.len as usize {
            if starts.is_empty() {
                break;
            }
            let symbol = system.outputs.items()[candidate.value.at as usize + offset];
            starts = (self.places[symbol.index()].clone() >> offset) & &starts;
            self.steps += 1;
        }
        starts
    }

    #[inline]
    fn backwards(&mut self, domains: &Domains, path: &[u32], end: usize) {
        let mut after = M::only(end);
        for (step, &edge) in path.iter().enumerate().rev() {
            let mut before = M::default();
            if domains.is_free(edge as usize) {
                before = M::up_to(after.highest()) & &self.cuts[step];
            }
            for place in domains.span(edge as usize).rev() {
                let mut links = self.starts.pop().unwrap_or_default();
                if !links.is_empty() {
                    links = (after.clone() >> domains.pool[place].value.len as usize) & &links;
                }
                if links.is_empty() {
                    self.doomed.push((place as u32, edge));
                }
                before = before | links;
            }
            self.cuts[step] = before.clone();
            after = before;
        }
    }

    /// Adds to `pool` each distinct string of up to `longest` symbols that links the cuts around edge
    /// number `step`, occurs `repeats` times in the output, and occurs in `elsewhere` if that is given.
    pub fn substrings(
        &mut self,
        system: &System,
        step: usize,
        repeats: usize,
        longest: usize,
        elsewhere: Option<&[Symbol]>,
        pool: &mut Vec<Candidate>,
    ) {
        let (before, after) = (&self.cuts[step], &self.cuts[step + 1]);
        let text = system.text(self.loaded);
        let mut add = |start: usize, len: usize, head: Symbol| {
            let value = Value { at: self.loaded.at + start as u32, len: len as u32 };
            pool.push(Candidate { value, head, picked: false, witnessed: false });
        };
        if !(before.clone() & after).is_empty() {
            add(0, 0, Symbol(0));
        }
        for start in before.lowest()..=before.highest() {
            let mut found = M::up_to(text.len());
            for len in 1..=after.highest().saturating_sub(start).min(longest).min(text.len() / repeats) {
                let string = &text[start..start + len];
                found = (self.places[string[len - 1].index()].clone() >> (len - 1)) & &found;
                self.steps += 2;
                let missing =
                    |other: &[Symbol]| !other.windows(len).any(|w| w[0] == string[0] && w == string);
                if found.count() < repeats || elsewhere.is_some_and(missing) {
                    break;
                }
                if ((after.clone() >> len) & before & &found).lowest() == start {
                    add(start, len, string[0]);
                }
            }
        }
    }
}
