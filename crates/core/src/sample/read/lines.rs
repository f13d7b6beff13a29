//! Text as numbered lines.

use super::cells;
use crate::{Error, Result};

/// The longest line that is read.
pub(super) const MAX_LINE_BYTES: usize = 32 << 20;

/// Decisions about a file rest on this many rows from its top, and on runs of neighbours from all over.
const TOP_ROWS: usize = 1000;
const RUNS: usize = 300;
const RUN_LENGTH: usize = 10;

/// A line without its ending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// The first line of `text`, and what follows its LF, CRLF or CR.
#[inline]
pub(super) fn split_first(text: &str) -> (&str, &str) {
    let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return (text, "") };
    let (line, rest) = text.split_at(end);
    (line, rest.strip_prefix("\r\n").unwrap_or_else(|| &rest[1..]))
}

/// The lines of `text` as every reader numbers them, each with its LF, CRLF or CR.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(text.len() - split_first(text).1.len());
        (!line.is_empty()).then_some(line)
    })
}

/// The lines of `text` without their ends.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    lines_with_ends(text).map(|line| line.trim_end_matches(['\n', '\r']))
}

/// The lines of a text, one by one.
#[derive(Clone, Debug)]
pub(super) struct Lines<'a> {
    rest: &'a str,
    number: usize,
    /// Whether a quoted cell may hold line breaks. Its row then counts as one line.
    has_quoted_cells: bool,
}

impl<'a> Lines<'a> {
    /// The lines of `text`, numbered from `first`. Errors call the file `name`.
    pub fn new(name: &str, text: &'a str, first: usize) -> Result<Self> {
        let lines = Self { rest: text, number: first, has_quoted_cells: false };
        if text.len() > MAX_LINE_BYTES
            && let Some(line) = lines.clone().find(|line| line.text.len() > MAX_LINE_BYTES)
        {
            return Err(too_long(name, line.number));
        }
        Ok(lines)
    }

    /// The number of the next line.
    pub fn number(&self) -> usize {
        self.number
    }

    /// These lines, less those up to line `last`.
    pub fn below(mut self, last: usize) -> Self {
        while self.number <= last && self.next().is_some() {}
        self
    }

    /// These lines as the rows of a table whose cells may be `quoted`.
    pub fn of_table(self, quoted: bool) -> Self {
        Self { has_quoted_cells: quoted && self.rest.contains('"'), ..self }
    }

    /// The lines that decisions rest on. Only those from the top have their true numbers.
    pub fn sample(&self) -> Vec<Line<'a>> {
        let mut lines = self.clone().of_table(true);
        let (mut sample, mut rows) = (Vec::new(), 0);
        while rows < TOP_ROWS
            && let Some(line) = lines.next()
        {
            rows += usize::from(line.text.contains(|c: char| !c.is_whitespace() && !",;|".contains(c)));
            sample.push(line);
        }
        let below = lines.rest;
        for run in 0..RUNS {
            let later = &below[below.floor_char_boundary(below.len() / RUNS * run)..];
            if later.len() < lines.rest.len() {
                lines.rest = split_first(later).1;
            }
            sample.extend(lines.by_ref().take(RUN_LENGTH));
        }
        sample
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        // Files that were joined end to end keep their byte order marks.
        let start = self.rest.strip_prefix('\u{feff}').unwrap_or(self.rest);
        let (number, mut text);
        (number, (text, self.rest)) = (self.number, split_first(start));
        self.number += 1;
        if self.has_quoted_cells
            && let Some(row) = cells::row_with_line_breaks(text, start)
        {
            (text, self.rest) = (row, split_first(&start[row.len()..]).1);
            self.number = number + lines_with_ends(row).count();
        }
        Some(Line { number, text })
    }
}

/// The items that decisions rest on, chosen as in [`Lines::sample`].
pub(super) fn spread<T>(items: &[T]) -> impl Iterator<Item = &T> + Clone {
    let (top, rest) = items.split_at(items.len().min(TOP_ROWS));
    top.iter().chain(rest.chunks(RUN_LENGTH).step_by(1 + rest.len() / (RUNS * RUN_LENGTH)).flatten())
}

pub(super) fn too_long(name: &str, line: usize) -> Error {
    let megabytes = MAX_LINE_BYTES >> 20;
    Error::at(
        name,
        line,
        format!("the line is over the limit of {megabytes} MiB; put one example on each line"),
    )
}
