//! From text to symbols and back.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfd_quick};

use super::{Alphabet, Symbol};

/// What web pages and word processors put where people see a space.
pub(crate) const NO_BREAK_SPACE: char = '\u{a0}';

/// A Unicode normal form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// Composed: `é` is one character.
    #[default]
    Nfc,
    /// Decomposed: `é` is a letter and a mark, and a Hangul syllable is its letters.
    Nfd,
}

impl Form {
    /// `text` in this form, borrowed when that is plain to see.
    #[inline]
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            _ if text.is_ascii() => text.into(),
            Self::Nfc if is_nfc_quick(text.chars()) != IsNormalized::Yes => text.nfc().collect(),
            Self::Nfd if is_nfd_quick(text.chars()) != IsNormalized::Yes => text.nfd().collect(),
            _ => text.into(),
        }
    }
}

/// Where one symbol ends and the next begins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Split {
    /// Each character is a symbol, the space included.
    #[default]
    Chars,
    /// Runs of spaces separate symbols. So do no-break spaces, unless one stands alone as a symbol.
    Spaces,
    /// This text separates symbols, which may then contain spaces.
    Separator(String),
}

impl Split {
    /// The separator for symbols that contain spaces. Readers recognise it unaided.
    pub const BARS: &str = " || ";

    /// The split that a user calls `chars`, `spaces`, or by its separator.
    pub fn named(name: &str) -> Self {
        match name {
            "chars" | "" => Self::Chars,
            "spaces" | " " => Self::Spaces,
            separator => Self::Separator(separator.to_owned()),
        }
    }

    /// The plainest split under which strings over `alphabet` read back unchanged.
    pub fn suiting(alphabet: &Alphabet) -> Self {
        if alphabet.names().all(|name| name.chars().count() == 1) {
            Self::Chars
        } else if alphabet.names().any(|name| name.contains([' ', NO_BREAK_SPACE])) {
            Self::Separator(Self::BARS.to_owned())
        } else {
            Self::Spaces
        }
    }

    /// What stands between two symbols.
    pub fn joiner(&self) -> &str {
        match self {
            Self::Chars => "",
            Self::Spaces => " ",
            Self::Separator(separator) => separator,
        }
    }

    /// The names of the symbols in `text`, as [`each`](Self::each) visits them.
    pub fn names(&self, text: &str, form: Form) -> Vec<String> {
        let mut names = Vec::new();
        self.each(text, form, |name| names.push(name.to_owned()));
        names
    }

    /// Visits the name of each symbol in `text`. Characters are taken from its normal `form`.
    #[inline]
    pub fn each(&self, text: &str, form: Form, mut visit: impl FnMut(&str)) {
        match self {
            Self::Chars => {
                let text = form.apply(text);
                text.char_indices().for_each(|(at, letter)| visit(&text[at..at + letter.len_utf8()]));
            }
            Self::Spaces if text.is_ascii() || !text.contains(NO_BREAK_SPACE) => {
                text.split_ascii_whitespace().for_each(visit);
            }
            Self::Spaces => {
                for token in text.split_ascii_whitespace() {
                    let mut names = token.split(NO_BREAK_SPACE).filter(|name| !name.is_empty()).peekable();
                    if names.peek().is_some() { names.for_each(&mut visit) } else { visit(token) }
                }
            }
            Self::Separator(separator) => {
                let mut start = 0;
                for end in memchr::memmem::find_iter(text.as_bytes(), separator).chain([text.len()]) {
                    let name = text.get(start..end).unwrap_or_default().trim_ascii();
                    start = end + separator.len();
                    if !name.is_empty() {
                        visit(name);
                    }
                }
            }
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chars => f.write_str("characters"),
            Self::Spaces => f.write_str("symbols separated by spaces"),
            Self::Separator(separator) => write!(f, "symbols separated by {separator:?}"),
        }
    }
}

/// The first few distinct symbols of a text that a model never saw.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnknownSymbol(Vec<String>);

impl UnknownSymbol {
    pub(crate) fn add(&mut self, name: &str) {
        if self.0.len() < 10 && !self.0.iter().any(|known| known == name) {
            self.0.push(name.to_owned());
        }
    }

    /// `value`, unless a symbol was unknown.
    pub(crate) fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl fmt::Display for UnknownSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A lone character could be invisible, or mistaken for another.
        let quoted = |name: &String| match name.parse::<char>() {
            Ok(mark) if is_combining_mark(mark) => format!("\"◌{name}\" (U+{:04X})", u32::from(mark)),
            Ok(letter) if !letter.is_ascii_graphic() => format!("\"{name}\" (U+{:04X})", u32::from(letter)),
            _ => format!("\"{name}\""),
        };
        let names = self.0.iter().map(quoted).collect::<Vec<_>>().join(", ");
        let (noun, verb) = if self.0.len() == 1 { ("symbol", "was") } else { ("symbols", "were") };
        write!(f, "the {noun} {names} {verb} not in the training data")
    }
}

impl std::error::Error for UnknownSymbol {}

/// How the strings of one column are written: their alphabet, and the rules that cut and join.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spelling {
    /// The symbols.
    pub alphabet: Alphabet,
    /// Where symbols end.
    pub split: Split,
    /// The form whose characters are the symbols, under [`Split::Chars`].
    pub form: Form,
    /// The form in which characters are printed: that of the training data.
    pub printed: Form,
}

impl From<Alphabet> for Spelling {
    fn from(alphabet: Alphabet) -> Self {
        Self { split: Split::suiting(&alphabet), alphabet, ..Self::default() }
    }
}

impl Spelling {
    /// The symbols of `text`, or those that are unknown.
    pub fn encode(&self, text: &str) -> Result<Vec<Symbol>, UnknownSymbol> {
        let mut symbols = Vec::with_capacity(text.len());
        let mut unknown = UnknownSymbol::default();
        self.split.each(text, self.form, |name| match self.alphabet.get(name) {
            Some(symbol) => symbols.push(symbol),
            None => unknown.add(name),
        });
        unknown.or(symbols)
    }

    /// The number of symbols in `text`, known or not.
    pub fn length(&self, text: &str) -> usize {
        let mut length = 0;
        self.split.each(text, self.form, |_| length += 1);
        length
    }

    /// The text of `symbols`, joined as in the training data.
    pub fn decode(&self, symbols: &[Symbol]) -> String {
        self.join(symbols.iter().map(|&symbol| self.alphabet.name(symbol)))
    }

    /// The text of the symbols called `names`, which need not be in the alphabet.
    pub fn join<'a>(&self, names: impl Iterator<Item = &'a str>) -> String {
        let joiner = self.split.joiner();
        let mut text = String::with_capacity(names.size_hint().0 * (2 + joiner.len()));
        for (index, name) in names.enumerate() {
            if index > 0 {
                text.push_str(joiner);
            }
            text.push_str(name);
        }
        if self.split == Split::Chars
            && self.printed != self.form
            && let Cow::Owned(printed) = self.printed.apply(&text)
        {
            return printed;
        }
        text
    }
}
