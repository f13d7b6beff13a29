//! What a model makes of symbols that it never saw.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Symbol;
use crate::symbols::{Spelling, Split, UnknownSymbol};

/// What may stand in for an unknown symbol, beyond its other case.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Leniency {
    /// The symbol without its accents.
    pub fold_accents: bool,
    /// A fresh id past the alphabet, for a machine that copies.
    pub copy: bool,
}

/// A text as a transducer reads it.
#[derive(Debug, Default)]
pub(super) struct Read {
    pub symbols: Vec<Symbol>,
    /// The names behind the ids past the alphabet.
    pub copied: Vec<String>,
    /// The symbols whose accents were folded, and what replaced each.
    pub folded: Vec<(String, String)>,
}

/// The symbols of `text`. One that `spelling` lacks falls back to the case that it knows.
pub(super) fn read(spelling: &Spelling, text: &str, leniency: Leniency) -> Result<Read, UnknownSymbol> {
    let mut read = Read { symbols: Vec::with_capacity(text.len()), ..Read::default() };
    let mut unknown = UnknownSymbol::default();
    spelling.split.each(text, spelling.form, |name| {
        if let Some(symbol) = spelling.alphabet.get(name) {
            read.symbols.push(symbol);
        } else if !read.stand_in(spelling, name, leniency) {
            unknown.add(name);
        }
    });
    unknown.or(read)
}

impl Read {
    /// Appends what stands in for the unknown symbol `name`, if anything may.
    #[cold]
    fn stand_in(&mut self, spelling: &Spelling, name: &str, leniency: Leniency) -> bool {
        let in_any_case = |name: &str| {
            [name.to_lowercase(), name.to_uppercase()].iter().find_map(|c| spelling.encode(c).ok())
        };
        if leniency.copy {
            let index = self.copied.iter().position(|copied| copied == name).unwrap_or_else(|| {
                self.copied.push(name.to_owned());
                self.copied.len() - 1
            });
            self.symbols.push(Symbol::new(spelling.alphabet.len() + index));
        } else if let Some(symbols) = in_any_case(name) {
            self.symbols.extend(symbols);
        } else {
            let plain = unaccented(name);
            let may_fold = leniency.fold_accents && (spelling.split == Split::Chars || !plain.is_empty());
            let Some(symbols) = in_any_case(&plain).filter(|_| may_fold) else { return false };
            self.symbols.extend(symbols);
            self.folded.push((name.to_owned(), plain));
        }
        true
    }
}

fn unaccented(name: &str) -> String {
    let letters = name.nfkd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase);
    // Unicode does not decompose strokes and ligatures.
    letters.fold(String::new(), |mut plain, letter| {
        match letter {
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'ı' => plain.push('i'),
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'þ' => plain.push_str("th"),
            _ => plain.push(letter),
        }
        plain
    })
}
