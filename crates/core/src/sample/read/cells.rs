//! One row of a table.
//!
//! A quote that does not close its cell is text: otherwise the word `"quote` in a lexicon would
//! swallow the rows after it.

use std::borrow::Cow;

use super::layout::{Layout, Parsed, Role};
use super::lines::split_first;
use super::{Row, counted};

/// What can separate columns.
pub(super) const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];
/// The most bytes of a row whose cells hold line breaks.
const MAX_BROKEN_ROW: usize = 1 << 16;

/// The trimmed cells of `line`, unquoted if cells may be `quoted`.
pub(super) fn split(line: &str, delimiter: char, quoted: bool) -> impl Iterator<Item = Cow<'_, str>> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        if quoted && let Some((cell, after)) = unquote(text, delimiter) {
            rest = after;
            return Some(cell);
        }
        let end = memchr::memchr(delimiter as u8, text.as_bytes());
        rest = end.map(|end| &text[end + 1..]);
        Some(text[..end.unwrap_or(text.len())].trim().into())
    })
}

/// The well-formed quoted cell that starts `text`, and what follows its delimiter.
pub(super) fn unquote(text: &str, delimiter: char) -> Option<(Cow<'_, str>, Option<&str>)> {
    let inside = text.trim_start_matches(' ').strip_prefix('"')?;
    let end = closing_quote(inside)?;
    let after = inside[end + 1..].trim_start_matches(' ');
    let rest = if after.is_empty() { None } else { Some(after.strip_prefix(delimiter)?) };
    let cell = inside[..end].trim();
    Some((if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() }, rest))
}

/// Where the first quote that is not doubled stands.
fn closing_quote(inside: &str) -> Option<usize> {
    let mut end = inside.find('"')?;
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    Some(end)
}

/// The row that starts `text`, if a quoted cell carries it past its `first` line. Lines that are
/// as wide as that row would be are rows of their own, and their quotes are text.
pub(super) fn row_with_line_breaks<'a>(first: &str, text: &'a str) -> Option<&'a str> {
    if memchr::memchr_iter(b'"', first.as_bytes()).count().is_multiple_of(2) {
        return None;
    }
    let text = &text[..text.floor_char_boundary(MAX_BROKEN_ROW)];
    DELIMITERS.into_iter().find_map(|delimiter| {
        let (len, width) = measure_row(text, delimiter)?;
        let lines = text[..len].split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let is_short = |line: &str| line.split(delimiter).count() < width;
        (len > first.len() && lines.into_iter().any(is_short)).then(|| &text[..len])
    })
}

/// The bytes and cells of the row that starts `text`, if it is well formed.
fn measure_row(text: &str, delimiter: char) -> Option<(usize, usize)> {
    let (mut rest, mut width) = (text, 1);
    loop {
        rest = match rest.strip_prefix('"') {
            Some(inside) => &inside[closing_quote(inside)? + 1..],
            None => rest.trim_start_matches(|c| ![delimiter, '\n', '\r'].contains(&c)),
        };
        let Some(next) = rest.strip_prefix(delimiter) else {
            return split_first(rest).0.is_empty().then_some((text.len() - rest.len(), width));
        };
        (rest, width) = (next, width + 1);
    }
}

/// Whether `line` is a remark rather than a row: `#1` is a word, but `# text` with no columns is not.
pub(super) fn is_comment(line: &str, delimiter: char) -> bool {
    (line == "#" || line.starts_with("# ")) && !line.trim_end_matches(delimiter).contains(delimiter)
}

pub(super) fn parse<'a>(layout: &Layout, line: &'a str) -> Parsed<'a> {
    let cells = || split(line, layout.delimiter, layout.quoted);
    let repeats_header = || !layout.header.is_empty() && cells().eq(layout.header.iter().map(String::as_str));
    if is_comment(line, layout.delimiter) || repeats_header() {
        return Ok(None);
    }
    if layout.quoted && line.contains('"') {
        let is_broken = |(cell, role): (Cow<str>, &Role)| *role != Role::Skip && cell.contains(['\n', '\r']);
        let opens_quote = || line.matches('"').count() % 2 == 1 && cells().any(|cell| cell.starts_with('"'));
        if cells().zip(&layout.columns).any(is_broken)
            || opens_quote() && cells().count() < layout.columns.len()
        {
            return Err("a quoted cell runs past the end of the line; remove the line break inside it".into());
        }
    }
    // People line columns up with several tabs.
    let lined_up = || cells().filter(|cell| !cell.is_empty());
    match row(layout, cells()) {
        Err(_) if layout.delimiter == '\t' && lined_up().count() == layout.columns.len() => {
            row(layout, lined_up())
        }
        found => found,
    }
    .map(Some)
}

/// Gives each cell its column's role.
pub(super) fn row<'a>(
    layout: &Layout,
    mut cells: impl Iterator<Item = Cow<'a, str>>,
) -> Result<Row<'a>, String> {
    let mut row = Row::of("");
    for (index, role) in layout.columns.iter().enumerate() {
        let cell = match (cells.next(), role) {
            (Some(cell), _) => cell,
            (None, Role::Count | Role::Skip) => continue,
            (None, _) => return Err(missing(layout, index, *role)),
        };
        match role {
            Role::Case | Role::Event | Role::Label if cell.is_empty() => {
                if !(*role == Role::Label && layout.has(Role::Case)) {
                    return Err(format!(
                        "column {}, the {role}, is empty; fill it or delete the row",
                        index + 1
                    ));
                }
            }
            Role::Event if !row.input.is_empty() => row.input = format!("{}__{cell}", row.input).into(),
            Role::Input | Role::Event => row.input = cell,
            Role::Output => row.output = cell,
            Role::Features | Role::Label | Role::Alignment => row.tag = cell,
            Role::Case if !row.case.is_empty() => row.case = format!("{}__{cell}", row.case).into(),
            Role::Case => row.case = cell,
            Role::Count if !cell.is_empty() => row.count = count(&cell)?,
            Role::Count | Role::Skip => {}
        }
    }
    match cells.find(|cell| !cell.is_empty()) {
        None => Ok(row),
        Some(extra) => Err(format!(
            "{extra:?} stands after the {} that the other rows have; remove it, or give each column a role \
             with --columns",
            counted(layout.columns.len(), "column")
        )),
    }
}

fn missing(layout: &Layout, index: usize, role: Role) -> String {
    let delimiter =
        if layout.delimiter == '\t' { "a tab".to_owned() } else { format!("{:?}", layout.delimiter) };
    format!("column {}, the {role}, is missing; add it after {delimiter}, or delete the row", index + 1)
}

/// The value of a cell that is written as a number, with a decimal point or comma.
pub(super) fn number(cell: &str) -> Option<f64> {
    let numeric = cell.bytes().all(|byte| byte.is_ascii_digit() || b".,eE+-".contains(&byte));
    numeric.then(|| cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok()).flatten()
}

/// The value of a count or probability.
pub(super) fn count(cell: &str) -> Result<f64, String> {
    if let Some((whole, part)) = cell.split_once(',')
        && part.len() == 3
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
    {
        return Err(format!(
            "the count {cell:?} could be {whole}{part} or {whole}.{part}; write it as one of those"
        ));
    }
    let value = number(cell).filter(|value| (0.0..=1e15).contains(value));
    value.ok_or_else(|| {
        format!("the count {cell:?} is not a number from 0 to 1e15; correct it, or use --columns")
    })
}
