//! One side of every example.

use std::borrow::Cow;
use std::ops::Index;

use super::texts::Texts;
use crate::symbols::{Alphabet, Form, Interner, Spelling, Split, Strings, Symbol};

/// Strings of symbols, and how they are written. `column[row]` is one string.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Column {
    /// How the strings are written.
    pub spelling: Spelling,
    /// The strings.
    pub strings: Strings,
}

impl Column {
    /// Cuts `texts` into symbols. Characters are composed.
    pub fn new<S: AsRef<str>>(texts: impl IntoIterator<Item = S>, split: Split) -> Self {
        Self::in_form(&texts.into_iter().collect(), split, Form::Nfc)
    }

    fn in_form(texts: &Texts, split: Split, form: Form) -> Self {
        Self::cut(texts, split, form, usize::MAX).expect("there is no limit")
    }

    /// Cuts `texts` into symbols, taking characters from their normal `form`. Gives up as soon as
    /// there are over `most` distinct ones.
    pub(crate) fn cut(texts: &Texts, split: Split, form: Form, most: usize) -> Option<Self> {
        let mut printed = Form::Nfc;
        let (alphabet, strings) = match split {
            Split::Chars if texts.joined().is_ascii() => of_bytes(texts),
            _ => {
                let all_in = |form: Form| texts.iter().all(|text| form.apply(text) == text);
                if split == Split::Chars && all_in(Form::Nfd) && !all_in(Form::Nfc) {
                    printed = Form::Nfd;
                }
                of_names(texts, &split, form, most)?
            }
        };
        Some(Self { spelling: Spelling { alphabet, split, form, printed }, strings })
    }

    /// The symbols.
    pub fn alphabet(&self) -> &Alphabet {
        &self.spelling.alphabet
    }

    /// The text of string `row`.
    pub fn text(&self, row: usize) -> String {
        self.spelling.decode(&self.strings[row])
    }

    /// This column with its characters decomposed, so that a learner sees marks and the letters
    /// of Hangul syllables. Separated symbols stay whole.
    pub fn decomposed(&self) -> Cow<'_, Self> {
        if self.spelling.split != Split::Chars || self.spelling.form == Form::Nfd {
            return Cow::Borrowed(self);
        }
        let texts = (0..self.strings.len()).map(|row| self.text(row));
        let mut column = if self.alphabet().names().all(|name| Form::Nfd.apply(name) == name) {
            self.clone()
        } else {
            Self::in_form(&texts.collect(), Split::Chars, Form::Nfd)
        };
        (column.spelling.form, column.spelling.printed) = (Form::Nfd, self.spelling.printed);
        Cow::Owned(column)
    }

    /// The strings at `rows`, over the same alphabet.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { spelling: self.spelling.clone(), strings: self.strings.select(rows) }
    }
}

fn of_names(texts: &Texts, split: &Split, form: Form, most: usize) -> Option<(Alphabet, Strings)> {
    let (mut interner, mut strings) = (Interner::default(), Strings::default());
    for text in texts.iter() {
        strings.push_with(|symbols| split.each(text, form, |name| symbols.push(interner.intern(name))));
        if interner.count() > most {
            return None;
        }
    }
    Some((interner.finish_with(&mut strings), strings))
}

/// As [`of_names`], when every byte is a symbol.
fn of_bytes(texts: &Texts) -> (Alphabet, Strings) {
    let bytes = texts.joined().as_bytes();
    let mut is_used = [false; 256];
    bytes.iter().for_each(|&byte| is_used[usize::from(byte)] = true);
    let used = (0..=u8::MAX).filter(|&byte| is_used[usize::from(byte)]);
    let alphabet = Alphabet::new(used.map(|byte| char::from(byte).to_string()));
    let mut ids = [Symbol(0); 256];
    for (symbol, name) in alphabet.symbols().zip(alphabet.names()) {
        ids[usize::from(name.as_bytes()[0])] = symbol;
    }
    (alphabet, Strings::cut(bytes.iter().map(|&byte| ids[usize::from(byte)]).collect(), texts.ends()))
}

impl Index<usize> for Column {
    type Output = [Symbol];

    #[inline]
    fn index(&self, row: usize) -> &[Symbol] {
        &self.strings[row]
    }
}
