//! All the rows of one file, with an account of every line that is not one.

use super::layout::{Format, Layout, Role, Row};
use super::lines::{self, Line};
use super::recognise::{Found, Hints, recognise, spread};
use super::table::Cells;
use super::{Document, ReadOptions, cells, counted, events, roles, spaced};
use crate::sample::{Class, Classes, DataKind, Source};
use crate::symbols::Split;
use crate::{Error, Result};

/// The examples of one file, as text.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    /// The file.
    pub source: Source,
    /// Its layout.
    pub layout: Layout,
    /// What its examples are. That can be less than the layout allows, when no row has a label.
    pub kind: DataKind,
    /// Its examples.
    pub rows: Vec<Row<'a>>,
    /// What separates symbols, if the format fixes that.
    pub split: Option<Split>,
    /// What was assumed or set aside.
    pub notes: Vec<String>,
}

impl<'a> Rows<'a> {
    pub(super) fn parse(
        document: &'a Document,
        options: &ReadOptions,
        trained: Option<&Layout>,
    ) -> Result<Self> {
        let name = &document.name;
        let lines = lines::split(name, &document.text, 1)?;
        let lines = &lines[options.skip_lines.min(lines.len())..];
        if lines.is_empty() || !options.keep_empty && lines.iter().all(Line::is_blank) {
            return Err(Error::at(name, 1, "the file is empty; it should hold one example a line"));
        }
        let Found { layout, start, announced, mut notes } =
            recognise(lines, Hints { name, options, trained })?;
        let body = &lines[start..];
        if layout.format == Format::Stamina
            && let Some(second) = body.iter().filter(|line| spaced::starts_problem(line.text)).nth(1)
        {
            return Err(Error::at(
                name,
                second.number,
                "a second problem starts here; give each its own file",
            ));
        }
        let rows = parse_lines(name, &layout, body, options, &mut notes)?;
        if let Some((line, count)) = announced.filter(|&(_, count)| count != rows.len()) {
            let (count, found) = (counted(count, "string"), rows.len());
            let cause = format!(
                "the header announces {count}, but the file has {found}; correct it, or restore the file"
            );
            return Err(Error::at(name, line, cause));
        }
        let source = Source { name: name.clone(), weight: document.weight };
        Self::new(source, layout, rows, notes, options)
    }

    pub(super) fn from_table(
        header: Option<&[String]>,
        table: &'a [Vec<String>],
        options: &ReadOptions,
        trained: Option<&Layout>,
    ) -> Result<Self> {
        let name = "the data";
        let borrowed = |row: &'a Vec<String>| row.iter().map(|cell| cell.as_str().into());
        let probe: Vec<Cells> = spread(table).map(|row| borrowed(row).collect()).collect();
        let width = table.iter().map(Vec::len).max().unwrap_or(1);
        let (mut notes, header) = (Vec::new(), header.unwrap_or_default());
        let columns = roles::assign(header, &probe, width, Hints { name, options, trained }, &mut notes)
            .map_err(|(roles::Unassigned::Option(cause) | roles::Unassigned::Unclear(cause))| {
                Error::Usage(cause)
            })?;
        let format = match columns[..] {
            [Role::Input] => Format::Traces,
            _ if columns.contains(&Role::Case) => Format::Events,
            _ => Format::Tsv,
        };
        let layout = Layout { header: header.to_vec(), ..Layout::new(format, &columns) };
        let rows = table.iter().zip(1..).map(|(row, line)| match cells::row(&layout, borrowed(row)) {
            Ok(row) => Ok(Row { line, ..row }),
            Err(cause) => Err(Error::at(name, line, cause)),
        });
        let rows = rows.collect::<Result<_>>()?;
        Self::new(Source { name: name.to_owned(), weight: 1.0 }, layout, rows, notes, options)
    }

    fn new(
        source: Source,
        layout: Layout,
        rows: Vec<Row<'a>>,
        notes: Vec<String>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (rows, split) = match layout.format {
            Format::Events => {
                events::group(&source.name, &layout, rows).map(|(rows, split)| (rows, Some(split)))?
            }
            Format::Abbadingo | Format::Pautomac => (rows, Some(Split::Spaces)),
            _ => (rows, None),
        };
        let mut file = Self { source, kind: layout.kind(), layout, rows, split, notes };
        file.set_aside(|row| row.count == 0.0, "a count of 0");
        file.set_aside_total();
        if options.needs_pairs() && !file.layout.has(Role::Output) {
            file.split_steps();
        }
        if file.kind == DataKind::Labelled {
            file.settle_labels(options)?;
        }
        if file.rows.is_empty() {
            return Err(Error::at(
                &file.source.name,
                1,
                "the file has no examples; add some below any header",
            ));
        }
        Ok(file)
    }

    /// Sets aside a last row that only adds up the counts above it, as spreadsheets have.
    fn set_aside_total(&mut self) {
        let [above @ .., last] = &self.rows[..] else { return };
        let adds_up = || (above.iter().map(|row| row.count).sum::<f64>() / last.count - 1.0).abs() < 1e-6;
        if above.len() > 1
            && last.output.is_empty()
            && last.input.to_lowercase().contains("total")
            && adds_up()
        {
            let line = last.line;
            self.set_aside(|row| row.line == line, "the total");
        }
    }

    /// Turns traces of `input/output` steps, as FlexFringe writes them, into pairs.
    fn split_steps(&mut self) {
        let steps = |row: &Row| -> Option<(Vec<String>, Vec<String>)> {
            let sides = |step: &str| {
                step.split_once('/')
                    .filter(|(a, b)| !a.is_empty() && !b.is_empty())
                    .map(|(a, b)| (a.to_owned(), b.to_owned()))
            };
            row.input.split_ascii_whitespace().map(sides).collect()
        };
        let Some(traces) = self.rows.iter().map(steps).collect::<Option<Vec<_>>>() else { return };
        if self.layout.has(Role::Alignment) || self.rows.iter().any(|row| row.tag != self.rows[0].tag) {
            return;
        }
        for (row, (inputs, outputs)) in self.rows.iter_mut().zip(traces) {
            (row.input, row.output) = (inputs.join(" ").into(), outputs.join(" ").into());
        }
        (self.kind, self.split) = (DataKind::Pairs, Some(Split::Spaces));
    }

    /// Decides whether the labels are used, and sets aside the rows that lack one.
    fn settle_labels(&mut self, options: &ReadOptions) -> Result<()> {
        let labels = || self.rows.iter().map(|row| &*row.tag).filter(|label| !label.is_empty());
        let Some(first) = labels().next() else {
            self.kind = DataKind::Unlabelled;
            return Ok(());
        };
        let class = |label| Classes::Binary.get(label);
        let all_accepted = labels().all(|label| class(label) == Some(Class::ACCEPT));
        // FlexFringe's users give every trace the same dummy label.
        let all_alike =
            all_accepted || self.layout.format == Format::Abbadingo && labels().all(|label| label == first);
        if all_accepted && options.expect.is_empty() || all_alike && !options.allows(DataKind::Labelled) {
            self.notes.push(format!("every label is {first:?}, so the strings are taken as unlabelled"));
            self.kind = DataKind::Unlabelled;
            return Ok(());
        }
        let mut strays = self.rows.iter().filter(|row| !row.tag.is_empty() && class(&row.tag).is_none());
        if let Some(stray) = strays.next()
            && 20 * (1 + strays.count()) <= self.rows.len()
            && options.columns.is_none()
            && cells::number(&stray.tag).is_none()
        {
            let cause = format!(
                "the label {:?} is neither accept nor reject, as the others are; correct it, or pass --columns \
                 to make it a class of its own",
                stray.tag
            );
            return Err(Error::at(&self.source.name, stray.line, cause));
        }
        self.set_aside(|row| row.tag.is_empty(), "no label");
        Ok(())
    }

    fn set_aside(&mut self, test: impl Fn(&Row) -> bool, what: &str) {
        let Some(first) = self.rows.iter().find(|row| test(row)).map(|row| row.line) else { return };
        let before = self.rows.len();
        self.rows.retain(|row| !test(row));
        let count = counted(before - self.rows.len(), "row");
        self.notes.push(format!("set aside {count} with {what}, the first on line {first}"));
    }
}

fn parse_lines<'a>(
    name: &str,
    layout: &Layout,
    lines: &[Line<'a>],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Row<'a>>> {
    let mut rows = Vec::with_capacity(lines.len());
    let (mut empty, mut comments) = (Vec::new(), 0);
    for line in lines {
        if layout.is_empty_row(line.text) {
            empty.push(line);
            continue;
        }
        match layout.parse(line.text) {
            Ok(Some(row)) => rows.push(Row { line: line.number, ..row }),
            Ok(None) => comments += 1,
            Err(cause) if rows.is_empty() => {
                let cause = format!("{cause} (if the line is a title, pass --skip-lines {})", line.number);
                return Err(Error::at(name, line.number, cause));
            }
            Err(cause) => return Err(Error::at(name, line.number, cause)),
        }
    }

    let is_pairs = layout.is_table() && layout.kind() == DataKind::Pairs && !layout.has(Role::Case);
    let could_be_example = |line: &Line| match layout.format {
        Format::Traces | Format::Aligned => true,
        _ => is_pairs && line.text.contains(layout.delimiter),
    };
    let has_empty_side = |row: &Row| match layout.format {
        Format::Aligned => true,
        _ => is_pairs && (row.input.is_empty() || row.output.is_empty()),
    };
    let keep = !empty.is_empty() && (options.keep_empty || rows.iter().any(has_empty_side));
    let (kept, skipped): (Vec<&Line>, Vec<&Line>) =
        empty.into_iter().partition(|line| keep && could_be_example(line));
    if !kept.is_empty() {
        rows.extend(kept.iter().map(|line| Row { line: line.number, ..Row::of("") }));
        rows.sort_by_key(|row| row.line);
    }
    if !skipped.is_empty() {
        let keepable = skipped.iter().any(|line| could_be_example(line));
        let remedy = if keepable { "; --keep-empty reads such a row as the empty string" } else { "" };
        notes.push(format!("skipped {}{remedy}", counted(skipped.len(), "empty row")));
    }
    if comments > 0 {
        notes.push(format!("skipped {} of comments or repeated headers", counted(comments, "line")));
    }
    Ok(rows)
}
