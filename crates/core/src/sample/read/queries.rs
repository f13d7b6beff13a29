//! Files that are read for a model, whose stored layout and symbol handling govern them.

use std::borrow::Cow;

use super::build::{respell, respell_all};
use super::layout::{Format, Layout, Role};
use super::lines::{Line, Lines};
use super::recognise::{Found, Hints, probe, recognise, share};
use super::rows::Rows;
use super::{Blocks, Document, ReadOptions, Row, events, spaced};
use crate::machine::Direction;
use crate::sample::{Classes, DataKind};
use crate::symbols::{Spelling, Split};
use crate::{Error, Model, Result, Signature};

/// The kinds of data that a model can be measured on.
fn kinds(signature: &Signature) -> &'static [DataKind] {
    match signature {
        Signature { features: Some(_), .. } => &[DataKind::Conditioned],
        Signature { output: Some(_), .. } => &[DataKind::Pairs],
        _ => &[DataKind::Labelled, DataKind::Unlabelled],
    }
}

fn splits(signature: &Signature) -> [&Split; 2] {
    [&signature.input.split, &signature.output.as_ref().unwrap_or(&signature.input).split]
}

/// The examples in `document`, in any format, written as `model` reads them.
pub fn read_examples(model: &Model, document: &Document, options: &ReadOptions) -> Result<Rows> {
    let signature = model.signature();
    let mut options = options.clone().expecting(kinds(signature));
    if let (Split::Separator(separator), None) = (&signature.input.split, &options.columns)
        && signature.output.is_none()
        && signature.classes.is_none()
        && separator.len() == 1
        && (separator == "\t" || !document.text.contains('\t'))
    {
        // What separates this model's symbols does not separate columns.
        options.format = options.format.or(Some(Format::Traces));
    }
    fitted(model, Rows::parse(document, &options, model.record.layout.as_ref())?)
}

/// As [`read_examples`], for a table in memory. See [`read_table`](super::read_table).
pub fn read_table_examples(
    model: &Model,
    header: Option<&[String]>,
    rows: &[Vec<String>],
    options: &ReadOptions,
) -> Result<Rows> {
    let options = options.clone().expecting(kinds(model.signature()));
    fitted(model, Rows::from_table(header, rows, &options, model.record.layout.as_ref())?)
}

/// `file` as `model` reads it, if it holds examples that suit the model.
fn fitted(model: &Model, mut file: Rows) -> Result<Rows> {
    let (name, wanted) = (&file.source.name, kinds(model.signature()));
    if !wanted.contains(&file.kind) {
        return Err(Error::Data(format!(
            "this model needs {}, but {name} holds {}; check the file, or give its columns roles with --columns",
            wanted[0], file.kind
        )));
    }
    if file.layout.has(Role::Alignment) && !file.layout.has(Role::Input) {
        return Err(Error::Data(format!("{name} holds alignments; give plain pairs here")));
    }
    if let Some(split) = &file.split {
        respell_all(&mut file.rows, split, splits(model.signature()));
    }
    file.rows.iter().try_for_each(|row| model.check_length(name, &row))?;
    Ok(file)
}

/// What the rows of a file are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// One side is given, with its features if the model takes any.
    Apply(Direction),
    /// Whole examples are given.
    Score,
}

/// A query, and the text that it came from. Its `input` is the given side, and its `tag` any
/// features or label.
pub type QueryRow<'a> = (Row<'a>, Cow<'a, str>);

/// How many queries are held at once.
const BATCH: usize = 1 << 14;

/// Reads one query a line, or a file in the format of the model's training data. The first block
/// decides which: a whole file, or what a pipe holds at first.
pub struct QueryReader<'m> {
    signature: &'m Signature,
    trained: Option<&'m Layout>,
    purpose: Purpose,
    name: String,
    options: ReadOptions,
    /// `None` until the first block; then the layout, unless the lines are plain.
    layout: Option<Option<Layout>>,
    next_line: usize,
}

impl<'m> QueryReader<'m> {
    /// A reader of the file called `name`.
    pub fn new(model: &'m Model, purpose: Purpose, name: &str, options: &ReadOptions) -> Self {
        let signature = model.signature();
        let options = options.clone().expecting(kinds(signature));
        Self {
            signature,
            trained: model.record.layout.as_ref(),
            purpose,
            name: name.to_owned(),
            options,
            layout: None,
            next_line: 1,
        }
    }

    /// Whether a file that starts with `block` must be read to its end before any answer:
    /// it is an event log, or it has a header that counts its rows.
    fn needs_whole(&self, block: &str) -> bool {
        let Ok(lines) = Lines::new(&self.name, block, 1) else { return false };
        let sample = lines.sample();
        let counts_rows = |layout: &Layout| matches!(layout.format, Format::Abbadingo | Format::Pautomac);
        match (&sample[..], self.trained) {
            ([only], Some(trained)) if counts_rows(trained) => {
                spaced::announced(only.text).is_some_and(|count| count > 9)
                    && self.signature.input.encode(only.text).is_err()
            }
            _ => recognise(&sample, self.hints()).is_ok_and(|found| {
                found.announced.is_some()
                    || found.layout.has(Role::Case) && matches!(self.recognise(&lines, &sample), Ok(Some(_)))
            }),
        }
    }

    /// Reads the file to its end, and gives `visit` each batch of queries as soon as it is there.
    pub fn read(
        mut self,
        mut blocks: Blocks,
        mut visit: impl FnMut(&[QueryRow]) -> Result<()>,
    ) -> Result<()> {
        while let Some(mut block) = blocks.next_block()? {
            if self.layout.is_none() && !blocks.is_finished() && self.needs_whole(&block) {
                blocks.read_to_end(&mut block)?;
            }
            let mut lines = Lines::new(&self.name, &block, self.next_line)?.below(self.options.skip_lines);
            if self.layout.is_none() && lines.clone().next().is_some() {
                let sample = lines.sample();
                let found = self.recognise(&lines, &sample)?;
                match &found {
                    Some(found) => lines = found.body(lines, &sample),
                    None if self.options.header == Some(true) => _ = lines.next(),
                    None => {}
                }
                self.layout = Some(found.map(|found| found.layout));
            }
            let layout = self.layout.as_ref().and_then(Option::as_ref);
            let size = if layout.is_some_and(|layout| layout.has(Role::Case)) { usize::MAX } else { BATCH };
            let mut lines = lines.of_table(layout.is_some_and(|layout| layout.quoted));
            while lines.clone().next().is_some() {
                visit(&self.rows(lines.by_ref().take(size))?)?;
            }
            self.next_line = lines.number();
        }
        Ok(())
    }

    fn rows<'a>(&self, lines: impl Iterator<Item = Line<'a>>) -> Result<Vec<QueryRow<'a>>> {
        let layout = self.layout.as_ref().and_then(Option::as_ref);
        let mut rows = Vec::new();
        for line in lines {
            let parsed = match layout {
                None => self.plain(line.text).map(Some),
                Some(layout) if layout.is_empty_row(line.text) => match layout.format {
                    Format::Tsv if line.text.contains('\t') && layout.has(Role::Output) => {
                        Ok(Some(Row::of("")))
                    }
                    _ => Ok(None),
                },
                Some(layout) if layout.format == Format::Tsv => {
                    layout.parse(line.text).or_else(|_| self.plain(line.text).map(Some))
                }
                Some(layout) => layout.parse(line.text),
            };
            let row = parsed.map_err(|cause| Error::at(&self.name, line.number, cause))?;
            rows.extend(
                row.map(|row| (Row { line: line.number, ..row }, Cow::from(line.text.trim_matches(' ')))),
            );
        }
        let Some(layout) = layout else { return Ok(rows) };
        let mut split =
            matches!(layout.format, Format::Abbadingo | Format::Pautomac).then_some(Split::Spaces);
        if layout.has(Role::Case) {
            let (traces, joined) = events::group(&self.name, layout, rows.iter().map(|row| row.0.clone()))?;
            rows = traces.into_iter().map(|trace| (trace.clone(), trace.input)).collect();
            split = Some(joined);
        }
        for (row, _) in &mut rows {
            if let Some(split) = &split {
                *row = respell(std::mem::take(row), split, splits(self.signature));
            }
            if self.purpose == Purpose::Apply(Direction::Reverse) {
                std::mem::swap(&mut row.input, &mut row.output);
            }
        }
        Ok(rows)
    }

    /// A line in no format: an input, then any output and features after tabs.
    fn plain<'a>(&self, line: &'a str) -> Result<Row<'a>, String> {
        if self.signature.input.split.joiner() == "\t" {
            return Ok(Row::of(line.trim()));
        }
        let mut cells = line.split('\t').map(str::trim);
        let mut row = Row::of(cells.next().unwrap_or_default());
        let missing = |what: &str| format!("the {what} missing; add a tab and the missing column");
        let (second, third) = (cells.next(), cells.next().filter(|cell| !cell.is_empty()));
        if self.purpose == Purpose::Score && self.signature.output.is_some() {
            row.output = second.ok_or_else(|| missing("output is"))?.into();
        }
        if self.signature.features.is_some() {
            let features = if self.purpose == Purpose::Score { third } else { third.or(second) };
            row.tag = features.ok_or_else(|| missing("features are"))?.into();
        }
        Ok(row)
    }

    fn hints(&self) -> Hints<'_> {
        Hints { name: &self.name, options: &self.options, trained: self.trained }
    }

    /// The layout of `lines`, if the user gave one or they all parse as the training data did.
    fn recognise(&self, lines: &Lines, sample: &[Line]) -> Result<Option<Found>> {
        let (trained, hints) = (self.trained, self.hints());
        if self.options.format.is_some() || self.options.columns.is_some() {
            return recognise(sample, hints)
                .map(|found| Some(found).filter(|f| f.layout.format != Format::Traces));
        }
        let Ok(found) = recognise(sample, hints) else { return Ok(None) };
        let layout = &found.layout;
        let is_dictionary =
            |layout: &Layout| matches!(layout.format, Format::Cmudict | Format::Kaldi | Format::Mfa);
        let as_trained = trained.is_some_and(|trained| {
            trained.format == layout.format && trained.delimiter == layout.delimiter
                || is_dictionary(trained) && is_dictionary(layout)
        });
        let announces_itself = !layout.header.is_empty() || found.announced.is_some();
        let known_format = match layout.format {
            Format::Traces => {
                as_trained && found.start > 0 && self.signature.input.encode(sample[0].text).is_err()
            }
            Format::Aligned => false,
            // Rows that only look like a table with a title are inputs: no line may go unanswered.
            Format::Tsv => announces_itself || as_trained && found.start == 0,
            _ => as_trained || announces_itself,
        };
        let body = found.body(lines.clone(), sample);
        let mut parsed = body.clone().filter(|line| !layout.is_empty_row(line.text));
        let parses_whole = known_format && parsed.all(|line| layout.parse(line.text).is_ok());
        // The input `0 1` is no header, whatever follows it.
        let counts_rightly = found.announced.is_none_or(|(_, count)| {
            let rows = body.clone().filter(|line| !line.is_blank()).count();
            let is_input = self.signature.input.encode(sample[found.start - 1].text).is_ok();
            rows == count && (count > 1 || !is_input)
        });
        let has_sides = self.options.allows(layout.kind()) || layout.has(Role::Case);
        let fits = counts_rightly
            && parses_whole
            && has_sides
            && (announces_itself || self.has_known_symbols(layout, &sample[found.start..]));
        Ok(fits.then_some(found))
    }

    /// Whether what `layout` takes for outputs or labels is that: `go on` is a phrase, and not the
    /// word `go` with the phone `on`.
    fn has_known_symbols(&self, layout: &Layout, lines: &[Line]) -> bool {
        let reverse = self.purpose == Purpose::Apply(Direction::Reverse);
        let knows = |spelling: &Spelling, text: &str| spelling.encode(text).is_ok();
        let is_known = |row: &Row| match (&self.signature.output, &self.signature.classes) {
            (Some(output), _) if reverse => !knows(output, &row.input) && knows(output, &row.output),
            (Some(output), _) => layout.format == Format::Tsv || knows(output, &row.output),
            (None, _) if !layout.has(Role::Label) || row.tag.is_empty() => true,
            (None, classes) => classes.as_ref().unwrap_or(&Classes::Binary).get(&row.tag).is_some(),
        };
        let rows = probe(lines).into_iter().filter_map(|line| layout.parse(line).ok().flatten());
        share(rows, |row| is_known(&row)) > 0.5
    }
}
