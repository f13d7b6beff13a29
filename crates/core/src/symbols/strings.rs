//! Many strings in one flat array.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::Symbol;

/// A list of strings, stored end to end. It holds at most `u32::MAX` items in all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "(Vec<T>, Vec<u32>)", into = "(Vec<T>, Vec<u32>)")]
pub struct Strings<T: Clone = Symbol> {
    items: Vec<T>,
    /// String `i` is `items[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
}

impl<T: Clone> Default for Strings<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T: Clone> Strings<T> {
    /// The number of strings.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a copy of `string`.
    pub fn push(&mut self, string: &[T]) {
        self.push_with(|items| items.extend_from_slice(string));
    }

    /// Appends the string that `fill` adds to the end of the shared array.
    #[inline]
    pub fn push_with(&mut self, fill: impl FnOnce(&mut Vec<T>)) {
        fill(&mut self.items);
        self.bounds.push(u32::try_from(self.items.len()).expect("at most u32::MAX items"));
    }

    /// `items`, cut into strings that stop at `ends`.
    pub(crate) fn cut(items: Vec<T>, ends: impl Iterator<Item = u32>) -> Self {
        Self { items, bounds: std::iter::once(0).chain(ends).collect() }
    }

    /// The strings, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator + Clone {
        self.bounds.windows(2).map(|bounds| &self.items[bounds[0] as usize..bounds[1] as usize])
    }

    /// All items, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// All items, end to end, to change in place.
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where string `index` lies in [`items`](Self::items).
    #[inline]
    pub fn span(&self, index: usize) -> std::ops::Range<usize> {
        self.bounds[index] as usize..self.bounds[index + 1] as usize
    }

    /// The strings at `rows`, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        rows.iter().map(|&row| &self[row]).collect()
    }
}

impl<T: Clone> Index<usize> for Strings<T> {
    type Output = [T];

    #[inline]
    fn index(&self, index: usize) -> &[T] {
        &self.items[self.span(index)]
    }
}

impl<T: Clone, S: AsRef<[T]>> FromIterator<S> for Strings<T> {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut all = Self::default();
        for string in strings {
            all.push(string.as_ref());
        }
        all
    }
}

impl<T: Clone> TryFrom<(Vec<T>, Vec<u32>)> for Strings<T> {
    type Error = &'static str;

    fn try_from((items, bounds): (Vec<T>, Vec<u32>)) -> Result<Self, Self::Error> {
        let spans_all = bounds.first() == Some(&0) && bounds[bounds.len() - 1] as usize == items.len();
        if spans_all && bounds.is_sorted() { Ok(Self { items, bounds }) } else { Err("bad string bounds") }
    }
}

impl<T: Clone> From<Strings<T>> for (Vec<T>, Vec<u32>) {
    fn from(strings: Strings<T>) -> Self {
        (strings.items, strings.bounds)
    }
}
