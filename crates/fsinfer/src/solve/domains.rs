//! The strings that each edge may still write, with an undo log.

use std::ops::Range;

use super::system::Value;
use crate::Symbol;

/// One string that an edge may write.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub value: Value,
    /// Its first symbol, kept here because most candidates have no other.
    pub head: Symbol,
    /// Whether it belongs to the solution that the search found.
    pub picked: bool,
    /// Whether it belongs to any solution found so far.
    pub witnessed: bool,
}

/// An edge lost candidates.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub edge: u32,
    /// The equation that ruled them out; none for a choice of the search.
    pub cause: Option<u32>,
    /// How many it had.
    len: u32,
}

/// Each edge's candidates are a stretch of one pool. A deleted candidate is swapped past the end
/// of its stretch, so that undoing only restores a length.
#[derive(Clone, Debug, Default)]
pub(super) struct Domains {
    pub pool: Vec<Candidate>,
    /// Start and length; `None` while the edge is free to write anything.
    spans: Vec<Option<(u32, u32)>>,
    pub trail: Vec<Change>,
}

impl Domains {
    /// Adds free edges, up to `edges` in all.
    pub fn grow(&mut self, edges: usize) {
        self.spans.resize(edges, None);
    }

    #[inline]
    pub fn is_free(&self, edge: usize) -> bool {
        self.spans[edge].is_none()
    }

    /// Where the candidates of `edge` lie in the pool.
    #[inline]
    pub fn span(&self, edge: usize) -> Range<usize> {
        self.spans[edge].map_or(0..0, |(start, len)| start as usize..(start + len) as usize)
    }

    #[inline]
    pub fn of(&self, edge: usize) -> &[Candidate] {
        &self.pool[self.span(edge)]
    }

    pub fn of_mut(&mut self, edge: usize) -> &mut [Candidate] {
        let span = self.span(edge);
        &mut self.pool[span]
    }

    /// Whether `edge` has a choice left.
    #[inline]
    pub fn is_open(&self, edge: usize) -> bool {
        self.span(edge).len() > 1
    }

    /// The candidate of `edge` in the solution found, unless it has been deleted.
    #[inline]
    pub fn pick(&self, edge: usize) -> Option<Value> {
        self.of(edge).iter().find(|candidate| candidate.picked).map(|candidate| candidate.value)
    }

    /// Gives a free edge the candidates from `start` to the end of the pool. This is never undone.
    pub fn bind(&mut self, edge: usize, start: usize, causes: impl Iterator<Item = u32>) {
        let len = (self.pool.len() - start) as u32;
        self.spans[edge] = Some((start as u32, len));
        self.trail.extend(causes.map(|cause| Change { edge: edge as u32, cause: Some(cause), len }));
    }

    /// Deletes the candidates of `edge` at `places` in the pool, which must descend.
    #[inline]
    pub fn delete(&mut self, edge: usize, places: impl Iterator<Item = usize>, cause: Option<u32>) {
        let Some((start, len)) = &mut self.spans[edge] else { return };
        self.trail.push(Change { edge: edge as u32, cause, len: *len });
        for place in places {
            *len -= 1;
            self.pool.swap(place, (*start + *len) as usize);
        }
    }

    /// Deletes the candidates of `edge` that `keep` refuses.
    pub fn retain(&mut self, edge: usize, keep: impl Fn(Value) -> bool) {
        let doomed = Vec::from_iter(self.span(edge).rev().filter(|&place| !keep(self.pool[place].value)));
        self.delete(edge, doomed.into_iter(), None);
    }

    /// Undoes the changes made since the trail had the length `mark`.
    pub fn rewind(&mut self, mark: usize) {
        for change in self.trail.drain(mark..).rev() {
            if let Some((_, len)) = &mut self.spans[change.edge as usize] {
                *len = change.len;
            }
        }
    }

    /// A copy without the deleted candidates and the log.
    pub fn compacted(&self) -> Self {
        let mut copy = Self { spans: vec![None; self.spans.len()], ..Self::default() };
        for edge in (0..self.spans.len()).filter(|&edge| !self.is_free(edge)) {
            let start = copy.pool.len();
            copy.pool.extend_from_slice(self.of(edge));
            copy.bind(edge, start, std::iter::empty());
        }
        copy
    }
}
