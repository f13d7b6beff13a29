//! Whether a column is made of characters or of separated symbols.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use unicode_normalization::char::is_combining_mark;

use super::cells::DELIMITERS;
use super::recognise::{share, within_budget};
use crate::sample::texts::Texts;
use crate::symbols::{NO_BREAK_SPACE, Split};

/// The most cells that a decision rests on.
const MOST_CELLS: usize = 1000;

/// The tokens of a column's distinct cells, under one separator.
struct Tokens {
    /// The share of cells with more than one token.
    separated: f64,
    per_cell: f64,
    /// The mean number of letters in a token, marks and modifiers aside.
    length: f64,
    distinct: usize,
    /// The share of tokens that are not repeats.
    novelty: f64,
    /// The share of tokens with a digit or an underscore, as names of events have.
    coded: f64,
}

impl Tokens {
    fn of(cells: &[&str], separator: char) -> Self {
        let separates = |c: char| c == separator || separator == ' ' && c == NO_BREAK_SPACE;
        let is_separated =
            |cell: &str| cell.split(separates).filter(|token| !token.is_empty()).nth(1).is_some();
        let tokens = cells.iter().flat_map(|cell| cell.split(separates).take(1000));
        let tokens: Vec<&str> = tokens.map(str::trim).filter(|token| !token.is_empty()).collect();
        let is_letter =
            |c: &char| c.is_ascii() || !is_combining_mark(*c) && !('\u{2b0}'..='\u{2ff}').contains(c);
        let letters: usize = tokens.iter().map(|token| token.chars().filter(is_letter).count()).sum();
        let distinct = tokens.iter().collect::<FxHashSet<_>>().len();
        let total = tokens.len().max(1) as f64;
        Self {
            separated: share(cells, |cell| is_separated(cell)),
            per_cell: total / cells.len().max(1) as f64,
            length: letters as f64 / total,
            distinct,
            novelty: distinct as f64 / total,
            coded: share(&tokens, |token| token.contains(|c: char| c.is_ascii_digit() || c == '_')),
        }
    }

    /// Whether the tokens are symbols of a small alphabet, rather than the words of phrases.
    fn are_symbols(&self) -> bool {
        let usual = self.separated >= 0.5;
        let few = self.distinct <= 30;
        let single_letters = self.length <= 1.4 && self.separated >= 0.2;
        let small_alphabet = self.novelty <= 0.5 && self.distinct <= 300;
        let long_rows = self.per_cell >= 3.0 && (self.novelty <= 0.5 || few);
        let short_or_coded = self.length <= 2.0 && self.novelty < 1.0 || self.coded > 0.8;
        self.separated > 0.0
            && (single_letters
                || small_alphabet
                || usual && (long_rows || short_or_coded || few && self.novelty <= 0.75))
    }
}

/// As many distinct cells as a decision needs, chosen without regard to their order.
fn distinct<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let hashed = cells.filter(|cell| !cell.is_empty()).map(|cell| (FxBuildHasher.hash_one(cell), cell));
    let mut least = BTreeMap::new();
    for (hash, cell) in hashed {
        if least.len() < MOST_CELLS || least.last_key_value().is_some_and(|(&last, _)| hash < last) {
            least.insert(hash, cell);
            if least.len() > MOST_CELLS {
                least.pop_last();
            }
        }
    }
    within_budget(least.into_values())
}

/// Whether any of `cells` has a space or another separator.
fn may_be_separated(cells: &Texts) -> bool {
    DELIMITERS.into_iter().chain([' ', NO_BREAK_SPACE]).any(|separator| {
        memchr::memmem::find(cells.joined().as_bytes(), separator.to_string().as_bytes()).is_some()
    })
}

/// The number of tokens between ASCII spaces in `text`.
pub(super) fn count_tokens(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_start = |(before, byte): (&u8, &u8)| before.is_ascii_whitespace() & !byte.is_ascii_whitespace();
    let later: u32 = bytes.iter().zip(bytes.iter().skip(1)).map(|pair| u32::from(is_start(pair))).sum();
    later as usize + usize::from(bytes.first().is_some_and(|byte| !byte.is_ascii_whitespace()))
}

/// How `cells` split into symbols. `facing` is the other side, when they are one side of pairs.
pub(super) fn recognise(cells: &Texts, facing: Option<&Texts>) -> Split {
    if !may_be_separated(cells) {
        return Split::Chars;
    }
    let cells = distinct(cells.iter());
    let barred = share(&cells, |cell| cell.contains(Split::BARS));
    let marks_breaks =
        || cells.iter().any(|cell| cell.ends_with("||")) || Tokens::of(&cells, ' ').length <= 1.6;
    if barred > 0.0 && (barred >= 0.5 || !marks_breaks()) {
        return Split::Separator(Split::BARS.to_owned());
    }
    let tokens = Tokens::of(&cells, ' ');
    for separator in DELIMITERS.into_iter().filter(|&c| share(&cells, |cell| cell.contains(c)) >= 0.5) {
        // Commas can also stand inside symbols, as in `SYN(V,V,0) ACK(V,V,0)`.
        let balanced = |token: &str| token.matches('(').count() == token.matches(')').count();
        let keeps_brackets = share(cells.iter().flat_map(|cell| cell.split(separator)), balanced) > 0.9;
        let others = Tokens::of(&cells, separator);
        if keeps_brackets
            && others.are_symbols()
            && (others.distinct <= tokens.distinct || !tokens.are_symbols())
        {
            return Split::Separator(separator.to_string());
        }
    }
    // Phrases have about as many words on both sides, and transcriptions many more phones.
    let transcribes = |other: &Texts| {
        let words = Tokens::of(&distinct(other.iter()), ' ');
        tokens.separated >= 0.5 && tokens.length <= 3.0 && tokens.per_cell >= 1.4 * words.per_cell
    };
    if tokens.are_symbols() || facing.is_some_and(transcribes) { Split::Spaces } else { Split::Chars }
}

/// Whether these are traces with one output a step, each side a few symbols between spaces.
pub(super) fn are_steps(inputs: &Texts, outputs: &Texts) -> bool {
    inputs.iter().map(count_tokens).eq(outputs.iter().map(count_tokens)) && {
        let tokens = Tokens::of(&distinct(inputs.iter()), ' ');
        tokens.separated >= 0.5 && tokens.distinct <= 100
    }
}

/// What separates the features in `cells`.
pub(super) fn of_features(cells: &Texts) -> Split {
    let separator = [';', '|', ' ', ','].into_iter().find(|&c| cells.joined().contains(c));
    Split::named(&separator.unwrap_or(';').to_string())
}
