//! All the rows of one file, with an account of every line that is not one.

use super::layout::{Format, Layout, Role};
use super::lines::{Line, Lines, spread};
use super::recognise::{Found, Hints, recognise};
use super::table::Cells;
use super::{Document, ReadOptions, Row, RowList, cells, counted, events, roles, spaced};
use crate::sample::{Class, Classes, DataKind, Source};
use crate::symbols::Split;
use crate::{Error, Result, file};

/// The examples of one file, as text.
#[derive(Clone, Debug)]
pub struct Rows {
    /// The file.
    pub source: Source,
    /// Its layout.
    pub layout: Layout,
    /// What its examples are. That can be less than the layout allows, when no row has a label.
    pub kind: DataKind,
    /// Its examples.
    pub rows: RowList,
    /// What separates symbols, if the format fixes that.
    pub split: Option<Split>,
    /// What was assumed or set aside.
    pub notes: Vec<String>,
}

impl Rows {
    pub(super) fn parse(
        document: &Document,
        options: &ReadOptions,
        trained: Option<&Layout>,
    ) -> Result<Self> {
        let name = &document.name;
        file::check_size(document.text.len() as u64, name)?;
        let lines = Lines::new(name, &document.text, 1)?.below(options.skip_lines);
        let sample = lines.sample();
        if sample.is_empty() || !options.keep_empty && sample.iter().all(Line::is_blank) {
            return Err(Error::at(name, 1, "the file is empty; it should hold one example a line"));
        }
        let found = recognise(&sample, Hints { name, options, trained })?;
        let body = found.body(lines, &sample);
        let Found { layout, announced, mut notes, .. } = found;
        if layout.format == Format::Stamina
            && let Some(second) = body.clone().filter(|line| spaced::starts_problem(line.text)).nth(1)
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

    pub(super) fn from_table<'a>(
        header: Option<&[String]>,
        table: &'a [Vec<String>],
        options: &ReadOptions,
        trained: Option<&Layout>,
    ) -> Result<Self> {
        let name = "the data";
        file::check_size(table.iter().flatten().map(|cell| cell.len() as u64).sum(), name)?;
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
        rows: RowList,
        notes: Vec<String>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (rows, split) = match layout.format {
            Format::Events => {
                let (traces, split) = events::group(&source.name, &layout, rows.iter())?;
                (traces.into_iter().collect(), Some(split))
            }
            Format::Abbadingo | Format::Pautomac => (rows, Some(Split::Spaces)),
            _ => (rows, None),
        };
        let mut file = Self { source, kind: layout.kind(), layout, rows, split, notes };
        file.set_aside(|rows, at| rows.counts[at] == 0.0, "a count of 0");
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
        let [above @ .., total] = &self.rows.counts[..] else { return };
        let (index, last) = (above.len(), self.rows.row(above.len()));
        let adds_up = || (above.iter().sum::<f64>() / total - 1.0).abs() < 1e-6;
        if index > 1 && last.output.is_empty() && last.input.to_lowercase().contains("total") && adds_up() {
            self.set_aside(|_, at| at == index, "the total");
        }
    }

    /// Turns traces of `input/output` steps, as FlexFringe writes them, into pairs.
    fn split_steps(&mut self) {
        let tags = &self.rows.tags;
        if self.layout.has(Role::Alignment) || tags.iter().any(|tag| *tag != tags[0]) {
            return;
        }
        let Some(pairs) = self.rows.iter().map(pair_of_steps).collect() else { return };
        self.rows = pairs;
        (self.kind, self.split) = (DataKind::Pairs, Some(Split::Spaces));
    }

    /// Decides whether the labels are used, and sets aside the rows that lack one.
    fn settle_labels(&mut self, options: &ReadOptions) -> Result<()> {
        let labels = || self.rows.tags.iter().filter(|label| !label.is_empty());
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
        let mut strays = (0..self.rows.len()).filter(|&at| {
            let label = &self.rows.tags[at];
            !label.is_empty() && class(label).is_none()
        });
        if let Some(stray) = strays.next().map(|at| self.rows.row(at))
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
        self.set_aside(|rows, at| rows.tags[at].is_empty(), "no label");
        Ok(())
    }

    /// Removes the rows whose index passes `test`, and notes that they have `what`.
    fn set_aside(&mut self, test: impl Fn(&RowList, usize) -> bool, what: &str) {
        let (rows, before) = (&self.rows, self.rows.len());
        let Some(first) = (0..before).find(|&at| test(rows, at)).map(|at| rows.lines[at]) else { return };
        self.rows = (0..before).filter(|&at| !test(rows, at)).map(|at| rows.row(at)).collect();
        let count = counted(before - self.rows.len(), "row");
        self.notes.push(format!("set aside {count} with {what}, the first on line {first}"));
    }
}

/// The pair that `row` holds, if each of its symbols is an `input/output` step.
fn pair_of_steps(row: Row) -> Option<Row> {
    let steps = row.input.split_ascii_whitespace();
    let sides = steps.map(|step| step.split_once('/').filter(|(a, b)| !a.is_empty() && !b.is_empty()));
    let (inputs, outputs): (Vec<&str>, Vec<&str>) = sides.collect::<Option<_>>()?;
    Some(Row { input: inputs.join(" ").into(), output: outputs.join(" ").into(), ..row })
}

fn parse_lines(
    name: &str,
    layout: &Layout,
    lines: Lines,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<RowList> {
    let mut rows = RowList::default();
    let (mut empty, mut comments) = (Vec::new(), 0);
    for line in lines {
        if layout.is_empty_row(line.text) {
            empty.push(line);
            continue;
        }
        match &layout.parse(line.text) {
            Ok(Some(row)) => rows.push(line.number, row),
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
    let has_empty_side = |row: Row| match layout.format {
        Format::Aligned => true,
        _ => is_pairs && (row.input.is_empty() || row.output.is_empty()),
    };
    let keep = !empty.is_empty() && (options.keep_empty || rows.iter().any(has_empty_side));
    let (kept, skipped): (Vec<Line>, Vec<Line>) =
        empty.into_iter().partition(|line| keep && could_be_example(line));
    if !kept.is_empty() {
        let empty_rows = kept.iter().map(|line| Row { line: line.number, ..Row::of("") });
        let mut all: Vec<Row> = rows.iter().chain(empty_rows).collect();
        all.sort_by_key(|row| row.line);
        rows = all.into_iter().collect();
    }
    if !skipped.is_empty() {
        let keepable = skipped.iter().any(could_be_example);
        let remedy = if keepable { "; --keep-empty reads such a row as the empty string" } else { "" };
        notes.push(format!("skipped {}{remedy}", counted(skipped.len(), "empty row")));
    }
    if comments > 0 {
        notes.push(format!("skipped {} of comments or repeated headers", counted(comments, "line")));
    }
    Ok(rows)
}
