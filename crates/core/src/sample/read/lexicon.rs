//! Pronunciation dictionaries: CMUdict in both styles, Kaldi and MFA.

use rustc_hash::FxHashSet;

use super::cells;
use super::layout::{Format, Layout, Parsed, Role};
use super::recognise::share;
use super::row::Row;

const PLAIN: &[Role] = &[Role::Input, Role::Output];
const WITH_PROBABILITY: &[Role] = &[Role::Input, Role::Count, Role::Output];

/// The word and the rest. A word can contain spaces only if a tab follows it.
fn split_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_once('\t').or_else(|| line.trim().split_once(' ')).unwrap_or((line, ""));
    (word.trim(), rest.trim_matches(' '))
}

/// `word` without the `(2)` that numbers a variant, if it has one.
fn unnumbered(word: &str) -> Option<&str> {
    let (base, number) = word.strip_suffix(')')?.rsplit_once('(')?;
    (!base.is_empty() && number.parse::<u16>().is_ok()).then_some(base)
}

fn is_comment(line: &str) -> bool {
    line.starts_with(";;;")
}

/// Whether lines of space-separated tokens are words with phones, rather than traces: their
/// first tokens are nearly all distinct, and are not the tokens that follow.
pub(super) fn resembles(lines: &[&str]) -> bool {
    let entries: Vec<_> =
        lines.iter().filter(|line| !is_comment(line)).map(|line| split_word(line)).collect();
    let words: FxHashSet<&str> = entries.iter().map(|entry| entry.0).collect();
    let phones: FxHashSet<&str> = entries.iter().flat_map(|entry| entry.1.split_ascii_whitespace()).collect();
    let mean_length = |set: &FxHashSet<&str>| {
        let names = set.iter().filter(|name| !name.contains('.'));
        names.clone().map(|name| name.chars().count()).sum::<usize>() as f64 / names.count().max(1) as f64
    };
    let distinct = words.len() as f64 / entries.len().max(1) as f64;
    let unlike_phones =
        mean_length(&words) > 1.3 * mean_length(&phones) || (words.len() >= 20 && distinct > 0.9);
    share(&entries, |entry| !entry.1.is_empty()) > 0.6
        && distinct >= 0.5
        && share(&words, |word| phones.contains(word)) <= 0.25
        && unlike_phones
}

/// Whether lines that must be pairs can be words with phones. Plain traces and `in/out` steps cannot.
pub(super) fn could_be(lines: &[&str]) -> bool {
    let entries: Vec<_> =
        lines.iter().filter(|line| !is_comment(line)).map(|line| split_word(line)).collect();
    let phones: FxHashSet<&str> = entries.iter().flat_map(|entry| entry.1.split_ascii_whitespace()).collect();
    let two_fields = entries.iter().all(|entry| !entry.1.contains(' '));
    share(&entries, |entry| !entry.1.is_empty()) >= 0.5
        && !entries.iter().all(|entry| entry.0.contains('/'))
        && (two_fields || share(&entries, |entry| phones.contains(entry.0)) <= 0.5)
}

/// Whether `lines` number their variants as CMUdict does.
pub(super) fn numbers_variants(lines: &[&str]) -> bool {
    let words: FxHashSet<&str> = lines.iter().map(|line| split_word(line).0).collect();
    words.iter().any(|word| unnumbered(word).is_some_and(|base| words.contains(base)))
}

/// The layout of a dictionary, in the `format` given or the one that `lines` show.
pub(super) fn layout(lines: &[&str], format: Option<Format>) -> Layout {
    let first_after = |line: &&str| split_word(line).1.split_ascii_whitespace().next().map(str::to_owned);
    let probabilities: Vec<String> =
        lines.iter().filter_map(first_after).filter(|text| is_probability(text)).collect();
    let any_decimal = probabilities.iter().any(|text| text.contains('.'));
    let arpabet = |line: &&str| split_word(line).1.starts_with(|c: char| c.is_ascii_uppercase());
    let cmudict = || {
        lines.iter().any(|line| is_comment(line)) || numbers_variants(lines) || share(lines, arpabet) > 0.9
    };
    let format =
        format.unwrap_or_else(|| if !any_decimal && cmudict() { Format::Cmudict } else { Format::Kaldi });
    let always = format == Format::Kaldi && any_decimal && probabilities.len() == lines.len();
    Layout::new(format, if always { WITH_PROBABILITY } else { PLAIN })
}

fn is_probability(text: &str) -> bool {
    text.parse().is_ok_and(|value: f64| value > 0.0 && value <= 1.0)
}

pub(super) fn parse<'a>(layout: &Layout, line: &'a str) -> Parsed<'a> {
    if is_comment(line) {
        return Ok(None);
    }
    let (word, mut phones) = split_word(line);
    if phones.is_empty() && !line.contains('\t') {
        return Err(format!("the word {word:?} has no pronunciation; add one, or delete the line"));
    }
    let mut row = Row::of(word);
    if layout.format == Format::Cmudict {
        row.input = unnumbered(word).unwrap_or(word).into();
        phones = phones.split_once(" # ").map_or(phones, |(phones, _remark)| phones);
    } else if let Some((numbers, last)) =
        phones.trim_end().rsplit_once('\t').filter(|_| layout.format == Format::Mfa)
    {
        let numbers =
            numbers.split('\t').map(|cell| cells::count(cell.trim())).collect::<Result<Vec<_>, _>>()?;
        (row.count, phones) = (numbers[0], last);
    } else {
        // A bare `1` is an X-SAMPA phone, unless every row starts with a probability.
        for index in 0..4 {
            let Some((token, rest)) = phones.trim_start().split_once([' ', '\t']) else { break };
            let may_be_number = token.contains('.') || (index == 0 && layout.has(Role::Count));
            if !may_be_number || cells::number(token).is_none() {
                break;
            }
            if index == 0 {
                row.count = cells::count(token)?;
            }
            phones = rest;
        }
    }
    row.output = phones.trim().into();
    Ok(Some(row))
}
