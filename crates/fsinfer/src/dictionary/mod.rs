//! Work on pronunciation dictionaries: writing entries, adding missing words, finding mistakes.

mod audit;
mod entries;
mod extend;

pub use audit::{Suspect, audit};
pub use entries::{DictionaryFormat, EntryStyle};
pub use extend::{Extension, extend};
