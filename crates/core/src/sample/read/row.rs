//! Examples as text: one, and many stored by column.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::sample::texts::Texts;

/// One example, as text. The parts that its layout lacks are empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row<'a> {
    /// Its line, from 1.
    pub line: usize,
    /// The string, or the input of a pair.
    pub input: Cow<'a, str>,
    /// The output of a pair.
    pub output: Cow<'a, str>,
    /// The label, the features or the alignment, whichever the layout has.
    pub tag: Cow<'a, str>,
    /// The case, in an event log.
    pub case: Cow<'a, str>,
    /// Its count or probability.
    pub count: f64,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn of(input: impl Into<Cow<'a, str>>) -> Self {
        Self { input: input.into(), count: 1.0, ..Self::default() }
    }
}

/// A list of [`Row`]s. It is stored by column, so the parts that they lack take no room.
#[derive(Clone, Debug, Default)]
pub struct RowList {
    pub(super) lines: Vec<u32>,
    pub(super) inputs: Texts,
    pub(super) outputs: Texts,
    pub(super) tags: Texts,
    cases: Texts,
    pub(super) counts: Vec<f64>,
}

impl RowList {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The row at `index`. Panics if there is none.
    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        let [input, output, tag, case] =
            [&self.inputs, &self.outputs, &self.tags, &self.cases].map(|column| column[index].into());
        Row { line: self.lines[index] as usize, input, output, tag, case, count: self.counts[index] }
    }

    /// The rows, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|index| self.row(index))
    }

    /// The rows, on all cores.
    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = Row<'_>> {
        (0..self.len()).into_par_iter().map(|index| self.row(index))
    }

    /// Appends `row`, as the one on `line`.
    #[inline]
    pub(super) fn push(&mut self, line: usize, row: &Row) {
        self.lines.push(line as u32);
        self.inputs.push(&row.input);
        self.outputs.push(&row.output);
        self.tags.push(&row.tag);
        self.cases.push(&row.case);
        self.counts.push(row.count);
    }
}

impl<'a> Extend<Row<'a>> for RowList {
    fn extend<I: IntoIterator<Item = Row<'a>>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row.line, &row));
    }
}

impl<'a> FromIterator<Row<'a>> for RowList {
    fn from_iter<I: IntoIterator<Item = Row<'a>>>(rows: I) -> Self {
        let mut all = Self::default();
        all.extend(rows);
        all
    }
}
