//! OpenFst's symbol tables, and the spelling of symbols that its formats would take for syntax.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::style::Style;
use crate::sample::read::lines;
use crate::symbols::Alphabet;
use crate::{Error, Result, file};

/// The usual name of the empty string in OpenFst.
pub(super) const EPSILON: &str = "<eps>";
/// The name of the empty string in foma and HFST.
pub(super) const FOMA_EPSILON: &str = "@0@";
/// Starts the unused symbol that records a [`Style`].
const STYLE: &str = "<fsinfer:";
const ALIASES: [(&str, char); 3] = [("<space>", ' '), ("@_SPACE_@", ' '), ("@_TAB_@", '\t')];

/// Where the input and output tables of the AT&T text at `path` lie.
pub(super) fn paths_beside(path: &Path) -> [PathBuf; 2] {
    ["isyms", "osyms"].map(|extension| path.with_added_extension(extension))
}

/// Whether foma gives `name` a meaning of its own, as it does to wildcards and flag diacritics.
pub(super) fn is_reserved(name: &str) -> bool {
    let inner = name.strip_prefix('@').and_then(|rest| rest.strip_suffix('@'));
    let inner = inner.filter(|_| escape_at(name).is_none());
    inner.is_some_and(|inner| inner == "0" || inner.starts_with('_') || inner.get(1..2) == Some("."))
}

/// `name`, with `<space>` or `<U+XXXX>` for each `forbidden` character and for whatever would
/// be read as something else.
pub(super) fn escape(name: &str, forbidden: fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(name.len());
    for (at, letter) in name.char_indices() {
        let misleads =
            escape_at(&name[at..]).is_some() || at == 0 && (is_reserved(name) || name.starts_with(STYLE));
        match letter {
            _ if !misleads && !forbidden(letter) && !letter.is_control() => escaped.push(letter),
            ' ' => escaped.push_str(ALIASES[0].0),
            _ => _ = write!(escaped, "<U+{:04X}>", u32::from(letter)),
        }
    }
    escaped
}

/// Undoes [`escape`].
pub(super) fn unescape(mut text: &str) -> String {
    let mut name = String::with_capacity(text.len());
    while let Some(first) = text.chars().next() {
        let (letter, length) = escape_at(text).unwrap_or((first, first.len_utf8()));
        name.push(letter);
        text = &text[length..];
    }
    name
}

/// The character that the start of `text` stands for, and the length of that escape.
fn escape_at(text: &str) -> Option<(char, usize)> {
    if let Some((alias, letter)) = ALIASES.iter().find(|(alias, _)| text.starts_with(alias)) {
        return Some((*letter, alias.len()));
    }
    let digits = text.get(..8)?.strip_prefix("<U+")?.strip_suffix('>')?;
    Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, 8))
}

/// Names, as files spell them, by number. Number 0 is the empty string.
#[derive(Clone, Debug, Default)]
pub(super) struct Table(pub BTreeMap<i64, String>);

impl Table {
    /// The table in which symbol `i` of `alphabet` has the number `i + 1`.
    pub fn new(
        alphabet: &Alphabet,
        epsilon: &str,
        style: Option<&Style>,
        forbidden: fn(char) -> bool,
    ) -> Self {
        let names = alphabet.names().map(|name| escape(name, forbidden));
        let style = style.map(|style| format!("{STYLE}{}>", escape(&style.to_text(), forbidden)));
        Self((0..).zip(std::iter::once(epsilon.to_owned()).chain(names).chain(style)).collect())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = file::read_text(path, None)?;
        let rows = lines(&text).zip(1..).filter(|(row, _)| !row.trim_ascii().is_empty());
        let entries = rows.map(|(row, line)| {
            let entry = row.trim_ascii_end().rsplit_once(['\t', ' ']).and_then(|(name, number)| {
                Some((number.parse().ok()?, trim_symbol(name.trim_end_matches('\t')).to_owned()))
            });
            let cause = "a symbol table's line is a name and a number";
            entry.ok_or_else(|| Error::at(&path.display().to_string(), line, cause))
        });
        entries.collect::<Result<_>>().map(Self)
    }

    pub fn to_text(&self) -> String {
        self.0.iter().map(|(number, name)| format!("{name}\t{number}\n")).collect()
    }

    /// The numbers and spellings of its symbols.
    pub fn symbols(&self) -> impl Iterator<Item = (i64, &String)> {
        let entries = self.0.iter().map(|(&number, name)| (number, name));
        entries.filter(|(number, name)| *number != 0 && !name.is_empty() && !name.starts_with(STYLE))
    }

    pub fn style(&self) -> Option<Style> {
        let text = self.0.values().find_map(|name| name.strip_prefix(STYLE)?.strip_suffix('>'))?;
        Style::from_text(&unescape(text))
    }
}

/// `field` without the spaces around it, unless it is the space symbol.
pub(super) fn trim_symbol(field: &str) -> &str {
    if field == " " { field } else { field.trim_ascii() }
}
