//! Which format a file is in.

use super::layout::{Format, Layout, Role};
use super::lines::{Line, Lines};
use super::{ReadOptions, header, lexicon, spaced, table};
use crate::Result;
use crate::sample::{DataKind, steps};

/// How many lines may stand above a header.
pub(super) const MAX_TITLE_LINES: usize = 12;

/// What recognition has to go on, besides the lines.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    /// The file's name.
    pub name: &'a str,
    pub options: &'a ReadOptions,
    /// The layout of a model's training data, when the file is read for that model.
    pub trained: Option<&'a Layout>,
}

/// A recognised file.
pub(super) struct Found {
    pub layout: Layout,
    /// The index of the first line after any title and header.
    pub start: usize,
    /// The line of a header that gives the number of examples, and that number.
    pub announced: Option<(usize, usize)>,
    /// What was assumed.
    pub notes: Vec<String>,
}

impl Found {
    pub fn new(layout: Layout) -> Self {
        Self { layout, start: 0, announced: None, notes: Vec::new() }
    }

    /// The `lines` after any title and header. `sample` is what they were recognised by.
    pub fn body<'a>(&self, lines: Lines<'a>, sample: &[Line]) -> Lines<'a> {
        lines.of_table(self.layout.quoted).below(sample[..self.start].last().map_or(0, |line| line.number))
    }
}

/// The share of `items` that pass `test`; 0 if there are none.
pub(super) fn share<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> bool) -> f64 {
    let (passed, all) =
        items.into_iter().fold((0, 0), |(passed, all), item| (passed + u32::from(test(item)), all + 1));
    f64::from(passed) / f64::from(all.max(1))
}

/// The text of the lines that decisions rest on, blank ones aside.
pub(super) fn probe<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    within_budget(lines.iter().filter(|line| !line.is_blank()).map(|line| line.text))
}

/// The first of `texts`: fewer when they are long, so that recognition costs little beside reading.
pub(super) fn within_budget<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let (mut count, mut bytes) = (0, 0);
    let has_room = |text: &&str| {
        (count, bytes) = (count + 1, bytes + text.len().saturating_sub(40));
        count <= 2 * MAX_TITLE_LINES || bytes <= 24_000
    };
    texts.take_while(has_room).collect()
}

/// The format of the file that has the sample `lines`.
pub(super) fn recognise(lines: &[Line], hints: Hints) -> Result<Found> {
    let rows = probe(lines);
    let options = hints.options;
    let plain = |format, role| Ok(Found::new(Layout::new(format, &[role])));
    match options.format {
        Some(Format::Traces) => return plain(Format::Traces, Role::Input),
        Some(Format::Aligned) if !rows.iter().any(|row| row.contains('\t')) => {
            return plain(Format::Aligned, Role::Alignment);
        }
        Some(Format::Stamina) => {
            return Ok(Found::new(Layout::new(Format::Stamina, &[Role::Label, Role::Input])));
        }
        Some(Format::Cmudict | Format::Kaldi | Format::Mfa) => {
            return Ok(Found::new(lexicon::layout(&rows, options.format)));
        }
        _ => {}
    }
    if options.columns.is_none()
        && let Some(found) = spaced::recognise_counted(lines, options.format)
    {
        return Ok(found);
    }
    if let Some(found) = table::recognise(lines, &rows, hints)? {
        return Ok(found);
    }
    let needs_labels = !options.allows(DataKind::Unlabelled) && options.allows(DataKind::Labelled);
    if options.allows(DataKind::Pairs) && steps::resemble_alignments(&rows, options.needs_pairs()) {
        return plain(Format::Aligned, Role::Alignment);
    }
    if !options.needs_pairs()
        && let Some(layout) = spaced::recognise_labelled(&rows, needs_labels)
    {
        return Ok(Found::new(layout));
    }
    let is_lexicon = if options.needs_pairs() { lexicon::could_be(&rows) } else { lexicon::resembles(&rows) };
    if options.allows(DataKind::Pairs) && is_lexicon {
        return Ok(header::above_plain(lines, lexicon::layout(&rows, None), options));
    }
    Ok(header::above_plain(lines, Layout::new(Format::Traces, &[Role::Input]), options))
}
