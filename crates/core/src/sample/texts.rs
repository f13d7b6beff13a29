//! Many short texts in one string.

use std::ops::Index;

/// A list of texts, stored end to end. It holds at most `u32::MAX` bytes in all, and empty texts
/// at its end take no room.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    joined: String,
    /// Where each text ends, up to the last that is not empty.
    ends: Vec<u32>,
    len: usize,
}

impl Texts {
    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        if !text.is_empty() {
            self.push_filled(text);
        }
        self.len += 1;
    }

    fn push_filled(&mut self, text: &str) {
        if self.ends.len() < self.len {
            self.ends.resize(self.len, self.joined.len() as u32);
        }
        self.joined.push_str(text);
        self.ends.push(u32::try_from(self.joined.len()).expect("at most u32::MAX bytes"));
    }

    /// All the texts, with nothing between them.
    pub fn joined(&self) -> &str {
        &self.joined
    }

    /// Where each text ends in [`joined`](Self::joined).
    pub fn ends(&self) -> impl Iterator<Item = u32> + Clone {
        let empty = std::iter::repeat_n(self.joined.len() as u32, self.len - self.ends.len());
        self.ends.iter().copied().chain(empty)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len).map(|index| &self[index])
    }
}

impl Index<usize> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start as usize..end as usize]
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}
