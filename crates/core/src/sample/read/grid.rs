//! Tables that hold something other than examples, such as the features of symbols.

use super::lines::{Line, Lines};
use super::recognise::{MAX_TITLE_LINES, probe};
use super::table::{self, Cells, filled};
use super::{Document, cells};
use crate::{Error, Result};

impl Document {
    /// The cells of a table with a header, however it was saved. Every row is as wide as the header,
    /// which may leave out the cell above the first column. Titles, comments and empty rows are skipped.
    ///
    /// ```
    /// use fsinfer_core::sample::read::Document;
    ///
    /// let file = Document::new("features.csv", "Stops;;\r\n;;\r\nvoice;labial\r\nb;+;+\r\n");
    /// assert_eq!(file.grid()?, [["", "voice", "labial"], ["b", "+", "+"]]);
    /// # Ok::<(), fsinfer_core::Error>(())
    /// ```
    pub fn grid<'a>(&'a self) -> Result<Vec<Cells<'a>>> {
        let lines = Lines::new(&self.name, &self.text, 1)?;
        let texts = probe(&lines.sample());
        let delimiter = table::delimiter(&texts, None);
        let quoted = delimiter.is_some_and(|delimiter| table::is_quoted(&texts, delimiter));
        let is_remark = |line: &Line| cells::is_comment(line.text, delimiter.unwrap_or(' '));
        let rows = lines.of_table(quoted).filter(|line| !is_remark(line)).map(|Line { number, text }| {
            let cells: Cells = match delimiter {
                Some(delimiter) => cells::split(text, delimiter, quoted).collect(),
                None => text.split_whitespace().map(Into::into).collect(),
            };
            (number, cells)
        });
        let mut rows: Vec<(usize, Cells)> = rows.filter(|(_, row)| filled(row) > 0).collect();

        let usual =
            [rows.get(rows.len() / 2), rows.last()].into_iter().flatten().map(|(_, row)| filled(row)).max();
        let usual = usual.unwrap_or(0);
        rows.drain(
            ..rows.iter().take(MAX_TITLE_LINES).take_while(|(_, row)| filled(row) + 1 < usual).count(),
        );
        if let [(_, header), (_, first), ..] = &mut rows[..]
            && filled(header) + 1 == filled(first)
        {
            header.insert(0, "".into());
        }
        let width = rows.first().map_or(0, |(_, header)| filled(header));
        let fitted = |(line, mut row): (usize, Cells<'a>)| {
            if row.len() < width || filled(&row) > width {
                let cause =
                    format!("this row has {} cells, but the header has {width}; make them agree", row.len());
                return Err(Error::at(&self.name, line, cause));
            }
            row.truncate(width);
            Ok(row)
        };
        rows.into_iter().map(fitted).collect()
    }
}
