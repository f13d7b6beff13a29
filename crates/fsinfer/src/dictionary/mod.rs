//! Work on pronunciation dictionaries: writing entries, adding missing words, finding mistakes.

mod entries;
mod extend;

pub use entries::{DictionaryFormat, EntryStyle};
pub use extend::{Extension, extend};
