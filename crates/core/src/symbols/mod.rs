//! Symbols, alphabets, and the way text is cut into symbols and joined again.
//!
//! No character is reserved: the empty string and word boundaries are never symbols.

mod alphabet;
mod spelling;
mod strings;

pub(crate) use alphabet::Interner;
pub use alphabet::{Alphabet, Symbol};
pub(crate) use spelling::NO_BREAK_SPACE;
pub use spelling::{Form, Spelling, Split, UnknownSymbol};
pub use strings::Strings;
