//! One side of every example.

use std::borrow::Cow;
use std::ops::Index;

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
        Self::in_form(texts, split, Form::Nfc)
    }

    /// Cuts `texts` into symbols, taking characters from their normal `form`.
    pub fn in_form<S: AsRef<str>>(texts: impl IntoIterator<Item = S>, split: Split, form: Form) -> Self {
        let mut interner = Interner::default();
        let mut strings = Strings::default();
        let (mut all_composed, mut all_decomposed) = (true, true);
        for text in texts {
            let text = text.as_ref();
            if split == Split::Chars && all_decomposed {
                all_decomposed = Form::Nfd.apply(text) == text;
                all_composed = all_composed && Form::Nfc.apply(text) == text;
            }
            strings.push_with(|symbols| split.each(text, form, |name| symbols.push(interner.intern(name))));
        }
        let (alphabet, renamed) = interner.finish();
        for symbol in strings.items_mut() {
            *symbol = renamed[symbol.index()];
        }
        let printed = if all_decomposed && !all_composed { Form::Nfd } else { Form::Nfc };
        Self { spelling: Spelling { alphabet, split, form, printed }, strings }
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
            Self::in_form(texts, Split::Chars, Form::Nfd)
        };
        (column.spelling.form, column.spelling.printed) = (Form::Nfd, self.spelling.printed);
        Cow::Owned(column)
    }

    /// The strings at `rows`, over the same alphabet.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { spelling: self.spelling.clone(), strings: self.strings.select(rows) }
    }
}

impl Index<usize> for Column {
    type Output = [Symbol];

    #[inline]
    fn index(&self, row: usize) -> &[Symbol] {
        &self.strings[row]
    }
}
