//! The competition formats, whose fields are separated by spaces: Abbadingo, PAutomaC and StaMinA.

use super::layout::{Format, Layout, Parsed, Role};
use super::lines::Line;
use super::recognise::{Found, MAX_TITLE_LINES, probe, share};
use super::row::Row;
use super::{counted, splits};
use crate::sample::labels::two_way;

fn first_token(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once([' ', '\t']).map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}

/// The number of strings that `line` announces, if it is a header: a count and an alphabet size.
pub(super) fn announced(line: &str) -> Option<usize> {
    let (count, rest) = first_token(line);
    let (size, rest) = first_token(rest);
    let size = size.split(':').next()?.parse::<usize>();
    count.split(':').next()?.parse().ok().filter(|_| size.is_ok() && rest.is_empty())
}

/// Recognises Abbadingo and PAutomaC by their rows' lengths. A trace such as `5 22` can pass for
/// a header, but the traces after it do not start with their lengths.
pub(super) fn recognise_counted(lines: &[Line], format: Option<Format>) -> Option<Found> {
    let top = lines.iter().enumerate().filter(|(_, line)| !line.is_blank()).take(MAX_TITLE_LINES);
    let first_numeric = top.into_iter().find(|(_, line)| first_token(line.text).0.parse::<i64>().is_ok());
    let header = first_numeric.and_then(|(at, line)| Some((at, announced(line.text)?)));
    let start = header.map_or(0, |(at, _)| at + 1);
    let rows = probe(&lines[start..]);

    let layouts = [
        Layout::new(Format::Pautomac, &[Role::Input]),
        Layout::new(Format::Abbadingo, &[Role::Label, Role::Input]),
    ];
    let agreeing = |layout: &Layout| share(&rows, |row| parse_counted(layout, row).is_ok());
    let candidates = layouts.into_iter().filter(|layout| format.is_none_or(|format| format == layout.format));
    let layout = candidates.max_by(|a, b| agreeing(a).total_cmp(&agreeing(b)))?;
    let lengths_vary = || rows.iter().any(|row| row.split(' ').count() != rows[0].split(' ').count());
    let convincing = match header {
        Some((_, count)) => agreeing(&layout) >= if count == rows.len() { 0.5 } else { 0.9 },
        None => rows.len() >= 5 && agreeing(&layout) == 1.0 && lengths_vary(),
    };
    let announced = header.map(|(at, count)| (lines[at].number, count));
    (convincing || format.is_some()).then(|| Found { start, announced, ..Found::new(layout) })
}

pub(super) fn parse_counted<'a>(layout: &Layout, line: &'a str) -> Parsed<'a> {
    let (label, rest) = if layout.has(Role::Label) { first_token(line) } else { ("", line) };
    let (length, symbols) = first_token(rest);
    let found = || splits::count_tokens(symbols);
    match length.split(':').next().and_then(|length| length.parse::<usize>().ok()) {
        Some(length) if length == found() => {}
        Some(length) => {
            let found = counted(found(), "symbol");
            return Err(format!(
                "the length is given as {length}, but the row has {found}; correct one of them"
            ));
        }
        None => return Err(format!("a length should stand before the symbols, but {length:?} does; add it")),
    }
    let label = if label == "-1" { "" } else { label };
    Ok(Some(Row { tag: label.into(), ..Row::of(symbols) }))
}

/// Recognises a label and symbols separated by spaces. Labels such as `1` or `n` could be
/// symbols, so they count only when the caller `needs_labels`.
pub(super) fn recognise_labelled(rows: &[&str], needs_labels: bool) -> Option<Layout> {
    let rows: Vec<&str> = rows.iter().copied().filter(|row| !is_comment(row)).collect();
    let is_label = |token: &str| {
        let unmistakable = matches!(token, "+" | "-") || token.len() >= 2 && !token.contains(['0', '1']);
        token == "?" || two_way(token).is_some() && (unmistakable || needs_labels)
    };
    let has_symbols = rows.iter().any(|row| row.trim().contains(' '));
    let columns = if share(&rows, |row| is_label(first_token(row).0)) >= 0.75 {
        [Role::Label, Role::Input]
    } else if share(&rows, |row| row.split_ascii_whitespace().next_back().is_some_and(is_label)) == 1.0 {
        [Role::Input, Role::Label]
    } else {
        return None;
    };
    has_symbols.then(|| Layout::new(Format::Stamina, &columns))
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#')
}

/// Whether `line` starts a problem in a bundle of them.
pub(super) fn starts_problem(line: &str) -> bool {
    line.strip_prefix("id ").is_some_and(|number| number.trim().parse::<u32>().is_ok())
}

pub(super) fn parse_labelled<'a>(layout: &Layout, line: &'a str) -> Parsed<'a> {
    let (label, symbols) = match layout.columns.first() {
        Some(Role::Label) if is_comment(line) || starts_problem(line) => return Ok(None),
        Some(Role::Label) => first_token(line),
        _ => {
            line.trim().rsplit_once(' ').map_or((line.trim(), ""), |(symbols, label)| (label, symbols.trim()))
        }
    };
    match label {
        "?" => Ok(Some(Row::of(symbols))),
        _ if two_way(label).is_some() => Ok(Some(Row { tag: label.into(), ..Row::of(symbols) })),
        _ => Err(format!("{label:?} is not a label; give the row + or -, or ? if its label is unknown")),
    }
}
