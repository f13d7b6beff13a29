//! How symbols are cut from text and joined again, for files that hold only their names.

use serde::{Deserialize, Serialize};
use unicode_normalization::char::is_combining_mark;

use crate::Signature;
use crate::symbols::{Alphabet, Form, Spelling, Split};

/// The spelling that an alphabet suggests by itself.
pub(super) fn plainest(alphabet: &Alphabet) -> Spelling {
    let decomposed = alphabet.names().any(|name| name.starts_with(is_combining_mark))
        && alphabet.names().all(|name| Form::Nfd.apply(name) == name);
    Spelling { form: if decomposed { Form::Nfd } else { Form::Nfc }, ..alphabet.clone().into() }
}

/// A [`Spelling`] without its alphabet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Style {
    /// `chars`, `spaces`, or a separator.
    split: String,
    form: Form,
    printed: Form,
}

/// The styles of the inputs and of the outputs, where they are not the [`plainest`].
pub(super) type Styles = [Option<Style>; 2];

impl Style {
    /// The styles that a file of a model with `signature` must state.
    pub fn of(signature: &Signature) -> Styles {
        [Some(&signature.input), signature.output.as_ref()].map(|spelling| {
            let spelling = spelling.filter(|spelling| **spelling != plainest(&spelling.alphabet))?;
            let split = match &spelling.split {
                Split::Chars => "chars",
                Split::Spaces => "spaces",
                Split::Separator(separator) => separator,
            };
            Some(Self { split: split.to_owned(), form: spelling.form, printed: spelling.printed })
        })
    }

    pub fn apply(&self, spelling: &mut Spelling) {
        (spelling.split, spelling.form, spelling.printed) =
            (Split::named(&self.split), self.form, self.printed);
    }

    /// One line of text: `Nfc,Nfc,spaces`.
    pub fn to_text(&self) -> String {
        format!("{:?},{:?},{}", self.form, self.printed, self.split)
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let mut fields = text.splitn(3, ',');
        let mut form = || serde_json::from_value(fields.next()?.into()).ok();
        Some(Self { form: form()?, printed: form()?, split: fields.next()?.to_owned() })
    }
}
