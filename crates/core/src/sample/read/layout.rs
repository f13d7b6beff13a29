//! How a file is laid out, and what one of its lines holds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Row, cells, lexicon, spaced};
use crate::sample::DataKind;

/// Defines an enum whose variants have names on the command line.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// The name of each variant.
            pub const NAMES: &[&str] = &[$($text),*];
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                match name.to_ascii_lowercase().as_str() {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(format!("{name:?} is none of {}", Self::NAMES.join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}

named! {
    /// A file format. `docs/formats.md` describes each.
    Format {
        /// Columns separated by tabs.
        Tsv = "tsv",
        /// Columns separated by commas, semicolons or bars.
        Csv = "csv",
        /// A word and its phones, with numbered variants and comments.
        Cmudict = "cmudict",
        /// A word, perhaps probabilities, and its phones, separated by spaces.
        Kaldi = "kaldi",
        /// As Kaldi, with tabs between the word, each number and the phones.
        Mfa = "mfa",
        /// A header, then a label, a length and the symbols on each line.
        Abbadingo = "abbadingo",
        /// A header, then a length and the symbols on each line.
        Pautomac = "pautomac",
        /// A label and the symbols, separated by spaces.
        Stamina = "stamina",
        /// One string or trace a line.
        Traces = "traces",
        /// A table with one event a row, grouped by case.
        Events = "events",
        /// One aligned pair a line, as in `a:x b:-`.
        Aligned = "aligned",
    }
}

named! {
    /// What a column holds.
    Role {
        /// The string, or the input of a pair.
        Input = "input",
        /// The output of a pair, or of one event.
        Output = "output",
        /// The conditions on a pair.
        Features = "features",
        /// The class.
        Label = "label",
        /// A count or a probability.
        Count = "count",
        /// The steps of an aligned pair.
        Alignment = "alignment",
        /// The trace that an event belongs to.
        Case = "case",
        /// One event. Several such columns are joined with `__`.
        Event = "event",
        /// Nothing that is used.
        Skip = "skip",
    }
}

/// All that is needed to read a line. A model keeps the layout of its training data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The format.
    pub format: Format,
    /// What each column holds.
    pub columns: Vec<Role>,
    /// What separates a table's columns.
    pub delimiter: char,
    /// Whether a table's cells may be in double quotes.
    pub quoted: bool,
    /// A table's header, if it has one.
    pub header: Vec<String>,
}

/// A line's row, nothing for a comment, or the cause and remedy of its being unreadable.
pub(super) type Parsed<'a> = Result<Option<Row<'a>>, String>;

impl Layout {
    pub(super) fn new(format: Format, columns: &[Role]) -> Self {
        Self { format, columns: columns.to_vec(), delimiter: '\t', quoted: false, header: Vec::new() }
    }

    /// Whether a column has `role`.
    pub fn has(&self, role: Role) -> bool {
        self.columns.contains(&role)
    }

    /// The kind of data in a file of this layout.
    pub fn kind(&self) -> DataKind {
        kind_of(&self.columns)
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.format, Format::Tsv | Format::Csv | Format::Events)
    }

    /// Whether `line` holds nothing but spaces and separators.
    #[inline]
    pub(super) fn is_empty_row(&self, line: &str) -> bool {
        line.chars().all(|c| c.is_whitespace() || (self.is_table() && c == self.delimiter))
    }

    /// Reads a line that is not an empty row.
    #[inline(always)]
    pub(super) fn parse<'a>(&self, line: &'a str) -> Parsed<'a> {
        match self.format {
            Format::Tsv | Format::Csv | Format::Events => cells::parse(self, line),
            Format::Cmudict | Format::Kaldi | Format::Mfa => lexicon::parse(self, line),
            Format::Abbadingo | Format::Pautomac => spaced::parse_counted(self, line),
            Format::Stamina => spaced::parse_labelled(self, line),
            Format::Traces => Ok(Some(Row::of(line.trim()))),
            Format::Aligned => Ok(Some(Row { tag: line.trim().into(), ..Row::of("") })),
        }
    }
}

pub(super) fn kind_of(columns: &[Role]) -> DataKind {
    let has = |role| columns.contains(&role);
    if has(Role::Features) {
        DataKind::Conditioned
    } else if has(Role::Output) || has(Role::Alignment) {
        DataKind::Pairs
    } else if has(Role::Label) {
        DataKind::Labelled
    } else {
        DataKind::Unlabelled
    }
}
