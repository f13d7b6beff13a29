//! Whether a file is a table, and if so its delimiter, quoting, title and header.

use std::borrow::Cow;

use super::layout::{Format, Layout, Role};
use super::lines::Line;
use super::recognise::{Found, Hints, MAX_TITLE_LINES, probe, share};
use super::{cells, header, lexicon, roles};
use crate::sample::DataKind;
use crate::{Error, Result};

/// The cells of one row.
pub(super) type Cells<'a> = Vec<Cow<'a, str>>;

/// The layout of `lines` as a table, or `None` if they are not one. `rows` is their probe.
pub(super) fn recognise(lines: &[Line], rows: &[&str], hints: Hints) -> Result<Option<Found>> {
    let options = hints.options;
    let insisted = options.format.is_some() || options.columns.is_some();
    let Some(delimiter) = delimiter(rows, options.format).or(insisted.then_some('\t')) else {
        return Ok(None);
    };
    let quoted = is_quoted(rows, delimiter);
    let format = if delimiter == '\t' { Format::Tsv } else { Format::Csv };
    let mut layout = Layout { delimiter, quoted, ..Layout::new(format, &[]) };

    let is_row = |text: &str| !layout.is_empty_row(text) && !cells::is_comment(text, delimiter);
    let split = |text| cells::split(text, delimiter, quoted).collect::<Cells>();
    let top: Vec<usize> =
        (0..lines.len()).filter(|&at| is_row(lines[at].text)).take(MAX_TITLE_LINES).collect();
    let mut body: Vec<Cells> = rows.iter().filter(|row| is_row(row)).map(|row| split(row)).collect();

    let after_gap = |index: usize| top.get(index + 1).is_some_and(|&next| next > top[index] + 1);
    let above = header::above_table(&body, top.len(), after_gap, hints);
    let skipped = above.titles + usize::from(above.header);
    if above.header {
        layout.header = body[above.titles].iter().map(|cell| cell.to_string()).collect();
    }
    body.drain(..skipped);
    let start = skipped.checked_sub(1).map_or(0, |last| top[last] + 1);
    let mut notes = above.notes(|index| lines[top[index]]);

    if !insisted && options.allows(DataKind::Pairs) && delimiter == '\t' {
        let texts = probe(&lines[start..]);
        let dictionary = if is_mfa(&body) {
            Some(Format::Mfa)
        } else {
            (width(&body) == 2 && lexicon::numbers_variants(&texts)).then_some(Format::Cmudict)
        };
        if dictionary.is_some() {
            return Ok(Some(Found { start, notes, ..Found::new(lexicon::layout(&texts, dictionary)) }));
        }
    }
    if !insisted && !above.header && is_ragged(&body) {
        return Ok(None);
    }
    let width = if above.header { layout.header.len() } else { width(&body) };
    let assigned = roles::assign(&layout.header, &body, width, hints, &mut notes);
    layout.columns = assigned.map_err(|cause| match cause {
        roles::Unassigned::Option(cause) => Error::Usage(format!("--columns: {cause}")),
        roles::Unassigned::Unclear(cause) => {
            Error::at(hints.name, top.first().map_or(1, |&at| lines[at].number), cause)
        }
    })?;
    if layout.has(Role::Case) {
        layout.format = Format::Events;
    }
    Ok(Some(Found { start, notes, ..Found::new(layout) }))
}

/// What separates the columns of `rows`, if they have any.
pub(super) fn delimiter(rows: &[&str], format: Option<Format>) -> Option<char> {
    if format.is_none() && !rows.iter().any(|row| row.contains(cells::DELIMITERS)) {
        return None;
    }
    let with =
        |delimiter| share(rows, |row| cells::split(row, delimiter, delimiter != '\t').nth(1).is_some());
    let tabs_only_trail = || !rows.iter().any(|row| row.trim_end().contains('\t'));
    match format {
        Some(Format::Tsv) => return Some('\t'),
        Some(Format::Csv) => {}
        _ if with('\t') >= 0.5 && !tabs_only_trail() => return Some('\t'),
        _ => {}
    }
    // Where semicolons separate columns, commas stand in numbers.
    let decimal_commas = || {
        let after_commas = rows.iter().flat_map(|row| row.split(',').skip(1));
        share(after_commas, |rest| rest.starts_with(|c: char| c.is_ascii_digit())) > 0.9
    };
    let order = if decimal_commas() { ['|', ',', ';'] } else { ['|', ';', ','] };
    let inside_brackets = |c: char| {
        let cells = rows.iter().flat_map(|row| cells::split(row, c, true));
        share(cells, |cell| cell.matches('(').count() != cell.matches(')').count()) > 0.25
    };
    let order = order.into_iter().filter(|&c| format.is_some() || !inside_brackets(c));
    let candidates = order.filter(|&c| c != '|' || !rows.iter().any(|row| row.contains("||")));
    let (best, best_share) = candidates.map(|c| (c, with(c))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    if best_share >= 0.5 || format == Some(Format::Csv) {
        return Some(if best_share > 0.0 { best } else { ',' });
    }
    // A few rows with tabs make a broken table, unless a dictionary mixes tabs and spaces.
    (!tabs_only_trail() && !lexicon::resembles(rows)).then_some('\t')
}

/// Whether the cells of `rows` may be in quotes.
pub(super) fn is_quoted(rows: &[&str], delimiter: char) -> bool {
    delimiter != '\t' || tabs_are_quoted(rows)
}

/// Lexicons contain bare quotes, so those in a tab-separated file are text unless a spreadsheet
/// plainly wrote them: all are well formed, and they are everywhere or only where needed.
fn tabs_are_quoted(rows: &[&str]) -> bool {
    let with_quotes: Vec<&str> =
        rows.iter().flat_map(|row| row.split('\t')).filter(|cell| cell.contains('"')).collect();
    let inner: Option<Vec<_>> = with_quotes.iter().map(|cell| Some(cells::unquote(cell, '\t')?.0)).collect();
    inner.is_some_and(|inner| {
        let needed = inner.iter().all(|cell| cell.contains(['"', ',', ';', '\n', '\r']));
        !inner.is_empty() && (needed || share(rows, |row| row.contains('"')) > 0.5)
    })
}

/// The number of cells up to the last that holds anything.
pub(super) fn filled(row: &Cells) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The number of columns: that of most rows, or one more if some rows add a count.
pub(super) fn width(rows: &[Cells]) -> usize {
    let with_text = |row: &Cells| row.iter().filter(|cell| !cell.is_empty()).count();
    let lined_up = rows.iter().all(|row| with_text(row) == 2 && !row[0].is_empty());
    let mut widths: Vec<usize> = rows.iter().map(Vec::len).collect();
    widths.sort_unstable();
    let usual = widths.chunk_by(usize::eq).max_by_key(|run| run.len()).map_or(2, |run| run[0]);
    let used = rows.iter().map(filled).max().unwrap_or(0);
    let is_count = |row: &Cells| filled(row) <= usual || cells::number(&row[usual]).is_some();
    match () {
        () if lined_up => 2,
        () if used == usual + 1 && usual >= 2 && rows.iter().all(is_count) => used,
        () => usual.min(used).max(2),
    }
}

/// Whether rows are lists of symbols, whose number varies, rather than columns.
fn is_ragged(rows: &[Cells]) -> bool {
    let longest = rows.iter().map(filled).max().unwrap_or(0);
    let commonest =
        (1..=longest.min(100)).map(|len| share(rows, |row| filled(row) == len)).fold(0.0, f64::max);
    let gapless = |row: &Cells| row[..filled(row)].iter().all(|cell| !cell.is_empty());
    let three_of_text = |row: &Cells| filled(row) >= 3 && cells::number(&row[2]).is_none();
    let lists = share(rows, |row| filled(row) > 3 || three_of_text(row)) >= 0.25;
    lists && commonest <= 0.6 && share(rows, gapless) > 0.9
}

/// Whether some rows have one or four probabilities between a word and its phones.
fn is_mfa(rows: &[Cells]) -> bool {
    let numbers_inside = |row: &Cells| {
        let len = filled(row);
        matches!(len, 3 | 6)
            && row[1..len - 1].iter().all(|cell| cells::number(cell).is_some())
            && cells::number(&row[1]).is_some_and(|probability| probability <= 1.0)
            && cells::number(&row[len - 1]).is_none()
    };
    rows.iter().any(|row| numbers_inside(row) && row[1].contains(['.', ',']))
        && share(rows, |row| numbers_inside(row) || filled(row) == 2) > 0.9
}
