//! Telling a title and a header from the first example.

use rustc_hash::FxHashMap;

use super::layout::{Format, Layout, Role};
use super::lines::Line;
use super::recognise::{Found, Hints, MAX_TITLE_LINES, probe, share};
use super::table::{Cells, filled};
use super::{ReadOptions, cells, splits};
use crate::sample::labels::two_way;
use crate::symbols::{Form, Split};

/// What people call each kind of column, in lower case without punctuation.
const NAMES: [(Role, &str); 8] = [
    (
        Role::Input,
        "input inputs in source src string strings sequence seq trace traces events word words grapheme \
         graphemes orthography spelling headword lemma underlying underlyingform ur text name english x",
    ),
    (
        Role::Output,
        "output outputs out target tgt trg pron prons pronunciation pronunciations phone phones phoneme phonemes \
         ipa arpabet transcription transliteration translation reading form inflected inflectedform surface \
         surfaceform sr response y",
    ),
    (Role::Features, "features feature feats tags tag msd"),
    (Role::Label, "label labels class type accept accepted accepting category result verdict"),
    (Role::Count, "count counts frequency freq weight probability prob n"),
    (Role::Alignment, "alignment"),
    (Role::Case, "case caseid caseconceptname id traceid session sessionid blockid"),
    (Role::Event, "event eventid eventname eventtype activity activityname conceptname action symb symbol"),
];

/// The role that a header's `cell` names.
pub(super) fn role_named(cell: &str) -> Option<Role> {
    let named = |text: &str| {
        let key: String = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        NAMES.iter().find(|(_, names)| names.split(' ').any(|name| name == key)).map(|&(role, _)| role)
    };
    // FlexFringe writes `symb:verb`, and people write `Phones (IPA)`.
    let prefixed = || cell.split_once([':', '(']).and_then(|(first, _)| named(first));
    // `w o r d` is a string of symbols.
    let spelled_out = cell.contains(' ') && cell.split(' ').any(|token| token.chars().count() == 1);
    if spelled_out { None } else { named(cell).or_else(prefixed) }
}

/// What stands above the first example.
#[derive(Default)]
pub(super) struct Above {
    /// The number of title rows.
    pub titles: usize,
    /// Whether a header follows them.
    pub header: bool,
    /// Whether the first example could have been a header.
    doubtful: bool,
}

impl Above {
    /// What to tell the user, given the line of each row from the top.
    pub fn notes<'a>(&self, line: impl Fn(usize) -> Line<'a>) -> Vec<String> {
        let say = |index: usize, what: &str| {
            let Line { number, text } = line(index);
            format!("line {number}, {:?}, {what}", text.trim().chars().take(60).collect::<String>())
        };
        let mut notes: Vec<_> = (0..self.titles).map(|index| say(index, "is taken as a title")).collect();
        if self.header {
            notes.push(say(self.titles, "is taken as a header; --header no makes it an example"));
        } else if self.doubtful {
            notes.push(say(self.titles, "is taken as an example; --header yes makes it a header"));
        }
        notes
    }
}

/// Finds the title and header among the first `top` of a table's `rows`. `after_gap` says
/// whether an empty row follows a row.
pub(super) fn above_table(
    rows: &[Cells],
    top: usize,
    after_gap: impl Fn(usize) -> bool,
    hints: Hints,
) -> Above {
    let top = top.min(rows.len());
    if top == 0 || hints.options.header == Some(false) {
        return Above::default();
    }
    let usual = filled(&rows[rows.len() / 2]).max(filled(&rows[rows.len() - 1]));
    let is_short = |index: usize| filled(&rows[index]) < usual.max(2) || rows[index][0].starts_with("sep=");
    let short = (0..top - 1).take_while(|&index| is_short(index)).count();
    if hints.options.header == Some(true) || is_header(&rows[short], &rows[short + 1..], hints) {
        return Above { titles: short, header: true, doubtful: false };
    }
    // A title that fills the columns shows only by the column names below it.
    let is_title = |index: usize| is_short(index) || after_gap(index);
    let is_named = |index: usize| {
        names_columns(&rows[index])
            && !is_labelled(&rows[index], &rows[index + 1..])
            && (is_title(index - 1) || stands_out(&rows[index], &rows[index + 1..], hints))
    };
    if let Some(titles) = (1..top).find(|&index| is_named(index)) {
        return Above { titles, header: true, doubtful: false };
    }
    // With no header below it, a short row is a title only if it is set apart and nothing resembles it.
    let set_apart = short > 0 && (after_gap(short - 1) || rows[0][0].starts_with("sep="));
    let alone =
        rows[short..].iter().all(|row| filled(row) >= 2 && !row[0].is_empty()) && rows[0][0].len() > 3;
    let titles = if set_apart && alone { short } else { 0 };
    let doubtful = rows[titles].iter().any(|cell| cell.len() > 2 && role_named(cell).is_some())
        && !is_labelled(&rows[titles], &rows[titles + 1..]);
    Above { titles, header: false, doubtful }
}

/// Whether `row` has the usual names of two different kinds of column, and is not two short symbols.
fn names_columns(row: &Cells) -> bool {
    let roles: Vec<Role> = row.iter().filter_map(|cell| role_named(cell)).collect();
    roles.iter().any(|&role| role != roles[0])
        && row.iter().any(|cell| cell.len() > 3 && role_named(cell).is_some())
}

fn is_header(row: &Cells, below: &[Cells], hints: Hints) -> bool {
    let as_trained = |header: &[String]| {
        header.len() == filled(row)
            && header.iter().zip(row).all(|(name, cell)| name.eq_ignore_ascii_case(cell))
    };
    hints.trained.is_some_and(|layout| as_trained(&layout.header))
        || (names_columns(row) || stands_out(row, below, hints)) && !is_labelled(row, below)
}

/// Whether `row` has a label that other rows `below` it have too: `accept` can also name a column.
fn is_labelled(row: &Cells, below: &[Cells]) -> bool {
    let recurs = |index: usize, label: &str| {
        let has_label =
            |other: &&Cells| other.get(index).is_some_and(|cell| cell.eq_ignore_ascii_case(label));
        below.iter().filter(has_label).any(|other| other != row)
    };
    row.iter()
        .enumerate()
        .any(|(index, cell)| cell.len() > 1 && two_way(cell).is_some() && recurs(index, cell))
}

/// Whether a cell of `row` is a word, and unlike all the cells `below` it.
fn stands_out(row: &Cells, below: &[Cells], hints: Hints) -> bool {
    row.iter().enumerate().any(|(index, cell)| {
        let column: Vec<&str> = below.iter().filter_map(|row| row.get(index)).map(|cell| &**cell).collect();
        let is_named = role_named(cell).is_some() && cell.len() > 2;
        let is_wordy = cell.chars().filter(|c| c.is_alphabetic()).count() >= 3;
        let all =
            |test: fn(&str) -> bool| column.len() >= 2 && !test(cell) && column.iter().all(|cell| test(cell));
        let over_labels = all(|cell| two_way(cell).is_some()) && (is_named || column.len() >= 8);
        let over_numbers = all(|cell| cells::number(cell).is_some());
        // A word in another script is an ordinary input, and so is anything that a model is asked.
        let may_be_alien = is_named || index > 0 && hints.trained.is_none();
        is_wordy && (over_labels || over_numbers || may_be_alien && is_alien(cell, &column))
    })
}

/// Whether `cell` is made of symbols that `column` never uses, unlike every cell of the column.
fn is_alien(cell: &str, column: &[&str]) -> bool {
    let first_token = cell.split(' ').next();
    if column.iter().flat_map(|text| text.split(' ')).any(|token| Some(token) == first_token) {
        return false;
    }
    let split = splits::recognise(&column.iter().collect(), None);
    let symbols = |text: &str| {
        let mut names = split.names(text, Form::Nfd);
        names.sort_unstable();
        names.dedup();
        names
    };
    let mut rows_with = FxHashMap::<String, usize>::default();
    for name in column.iter().chain([&cell]).flat_map(|text| symbols(text)) {
        *rows_with.entry(name).or_default() += 1;
    }
    let novelty = |text: &str| share(symbols(text), |name| rows_with[&name] == 1);
    let longest = |text: &str| symbols(text).iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let stands_alone = column.len() >= 8 && column.iter().all(|text| novelty(text) < 0.5);
    match split {
        Split::Chars => novelty(cell) > 0.6 && stands_alone,
        _ => {
            let longest_below = column.iter().map(|text| longest(text)).max().unwrap_or(0);
            let unlike_symbols = longest(cell) > longest_below && (stands_alone || longest_below <= 3);
            novelty(cell) == 1.0 && longest(cell) >= 3 && (unlike_symbols || role_named(cell).is_some())
        }
    }
}

/// Finds a title and a header above one trace, or one dictionary entry, a line.
pub(super) fn above_plain(lines: &[Line], layout: Layout, options: &ReadOptions) -> Found {
    let top: Vec<usize> =
        (0..lines.len()).filter(|&at| !lines[at].is_blank()).take(MAX_TITLE_LINES).collect();
    let rows = probe(lines);
    let is_name = |index: usize| match layout.format {
        Format::Traces => role_named(rows[index]).is_some() && is_alien(rows[index], &rows[index + 1..]),
        _ => {
            let names: Cells = rows[index].split_ascii_whitespace().map(Into::into).collect();
            names.len() == 2 && names_columns(&names)
        }
    };
    let is_remark = |index: usize| rows[index].starts_with("# ") && rows.len() > 2 * top.len();
    let set_apart = |index: usize| top.get(index + 1).is_some_and(|&next| next > top[index] + 1);
    let is_title = |index: usize| {
        set_apart(index) && rows[index].contains(' ') && is_alien(rows[index], &rows[index + 1..])
    };
    let above = match options.header {
        _ if top.is_empty() => Above::default(),
        Some(header) => Above { header, ..Above::default() },
        None => match (0..top.len().min(4)).find(|&index| is_name(index)) {
            Some(titles) => Above { titles, header: true, doubtful: false },
            None => {
                let titles =
                    (0..top.len() - 1).take_while(|&index| is_remark(index) || is_title(index)).count();
                Above {
                    titles,
                    header: false,
                    doubtful: rows[titles].len() > 2 && role_named(rows[titles]).is_some(),
                }
            }
        },
    };
    let start = (above.titles + usize::from(above.header)).checked_sub(1).map_or(0, |last| top[last] + 1);
    Found { start, notes: above.notes(|index| lines[top[index]]), ..Found::new(layout) }
}
