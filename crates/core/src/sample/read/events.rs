//! Event logs: a table with one event a row, whose cases may interleave.

use rustc_hash::FxHashMap;

use super::layout::{Format, Layout, Role, Row};
use super::lines;
use super::recognise::{Hints, recognise};
use super::{ReadOptions, cells};
use crate::sample::DataKind;
use crate::symbols::Split;
use crate::{Error, Result};

/// Joins `events` into one row for each case, in order of first appearance. Also returns what
/// separates the symbols of those rows.
pub(super) fn group<'a>(name: &str, layout: &Layout, events: Vec<Row<'a>>) -> Result<(Vec<Row<'a>>, Split)> {
    let has_spaces = events.iter().any(|event| event.input.contains(' ') || event.output.contains(' '));
    let split = if has_spaces { Split::named(Split::BARS) } else { Split::Spaces };
    let mut places = FxHashMap::<Box<str>, usize>::default();
    let mut traces: Vec<Row> = Vec::new();
    for event in events {
        if layout.has(Role::Output) && event.output.is_empty() {
            return Err(Error::at(name, event.line, "the event has no output; give it one, such as none"));
        }
        let case = event.case.as_deref().unwrap_or_default();
        let Some(&place) = places.get(case) else {
            places.insert(case.into(), traces.len());
            traces.push(event);
            continue;
        };
        let trace = &mut traces[place];
        trace.input.to_mut().extend([split.joiner(), &event.input]);
        if layout.has(Role::Output) {
            trace.output.to_mut().extend([split.joiner(), &event.output]);
        }
        if trace.tag.is_empty() {
            trace.tag = event.tag;
        } else if !event.tag.is_empty() && !event.tag.eq_ignore_ascii_case(&trace.tag) {
            let cause = format!(
                "case {case:?} has the label {:?} here and {:?} before; give it one, or skip that column with --columns",
                event.tag, trace.tag
            );
            return Err(Error::at(name, event.line, cause));
        }
    }
    Ok((traces, split))
}

/// Reads a live log event by event. Each [`Row`] has a `case`, and the event as its `input`.
pub struct EventReader {
    name: String,
    options: ReadOptions,
    trained: Option<Layout>,
    layout: Option<Layout>,
    next_line: usize,
}

impl EventReader {
    /// A reader of the log called `name`. With no header, it has the columns of the `trained`
    /// layout, or else a case and an event.
    pub fn new(name: &str, options: &ReadOptions, trained: Option<&Layout>) -> Self {
        let options = ReadOptions { format: Some(Format::Events), ..options.clone() };
        Self {
            name: name.to_owned(),
            options: options.expecting(&[DataKind::Unlabelled]),
            trained: trained.filter(|layout| layout.format == Format::Events).cloned(),
            layout: None,
            next_line: 1,
        }
    }

    /// The events in the next `block` of whole lines.
    pub fn events<'a>(&mut self, block: &'a str) -> Result<Vec<Row<'a>>> {
        let mut lines = lines::split(&self.name, block, self.next_line)?;
        self.next_line += lines.len();
        lines.retain(|line| !line.is_blank() && line.number > self.options.skip_lines);
        let Some(first) = lines.first() else { return Ok(Vec::new()) };
        let mut start = 0;
        let layout = match &mut self.layout {
            Some(layout) => layout,
            unknown if !first.text.contains(['\t', ',', ';', '|']) => unknown
                .insert(Layout { delimiter: ' ', ..Layout::new(Format::Events, &[Role::Case, Role::Event]) }),
            unknown => {
                let hints =
                    Hints { name: &self.name, options: &self.options, trained: self.trained.as_ref() };
                let found = recognise(&lines, hints)?;
                start = found.start;
                unknown.insert(found.layout)
            }
        };
        let mut events = Vec::new();
        for line in lines[start..].iter().filter(|line| !layout.is_empty_row(line.text)) {
            let event =
                cells::parse(layout, line.text).map_err(|cause| Error::at(&self.name, line.number, cause))?;
            events.extend(event.map(|event| Row { line: line.number, ..event }));
        }
        Ok(events)
    }
}
