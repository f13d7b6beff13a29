//! Event logs: a table with one event a row, whose cases may interleave.

use rustc_hash::FxHashMap;

use super::layout::{Format, Layout, Role};
use super::lines::Lines;
use super::recognise::{Hints, recognise};
use super::{ReadOptions, Row, cells};
use crate::sample::DataKind;
use crate::symbols::{NO_BREAK_SPACE, Split};
use crate::{Error, Result};

/// Joins `events` into one row for each case, in order of first appearance. Also returns what
/// separates the symbols of those rows.
pub(super) fn group<'a>(
    name: &str,
    layout: &Layout,
    events: impl Iterator<Item = Row<'a>> + Clone,
) -> Result<(Vec<Row<'a>>, Split)> {
    let has_space = |name: &str| name.contains([' ', NO_BREAK_SPACE]);
    let has_spaces = events.clone().any(|event| has_space(&event.input) || has_space(&event.output));
    let split = if has_spaces { Split::named(Split::BARS) } else { Split::Spaces };
    let mut places = FxHashMap::default();
    let mut traces: Vec<Row> = Vec::new();
    for event in events {
        if layout.has(Role::Output) && event.output.is_empty() {
            return Err(Error::at(name, event.line, "the event has no output; give it one, such as none"));
        }
        let case = &event.case;
        let Some(&place) = places.get(case) else {
            places.insert(case.clone(), traces.len());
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
        let mut lines = Lines::new(&self.name, block, self.next_line)?.below(self.options.skip_lines);
        let Some(first) = lines.clone().find(|line| !line.is_blank()) else {
            self.next_line = lines.below(usize::MAX).number();
            return Ok(Vec::new());
        };
        let layout = match &mut self.layout {
            Some(layout) => layout,
            unknown if !first.text.contains(cells::DELIMITERS) => unknown
                .insert(Layout { delimiter: ' ', ..Layout::new(Format::Events, &[Role::Case, Role::Event]) }),
            unknown => {
                let hints =
                    Hints { name: &self.name, options: &self.options, trained: self.trained.as_ref() };
                let sample = lines.sample();
                let found = recognise(&sample, hints)?;
                lines = found.body(lines, &sample);
                unknown.insert(found.layout)
            }
        };
        let mut events = Vec::new();
        let mut lines = lines.of_table(layout.quoted);
        for line in lines.by_ref().filter(|line| !layout.is_empty_row(line.text)) {
            let event =
                cells::parse(layout, line.text).map_err(|cause| Error::at(&self.name, line.number, cause))?;
            events.extend(event.map(|event| Row { line: line.number, ..event }));
        }
        self.next_line = lines.number();
        Ok(events)
    }
}
