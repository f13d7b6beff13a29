//! The classes of labelled strings.

use serde::{Deserialize, Serialize};

use crate::id::id;
use crate::symbols::{Alphabet, Interner, Symbol};

id! {
    /// A label's position among its [`Classes`].
    Class
}

impl Class {
    /// The negative one of [`Classes::Binary`].
    pub const REJECT: Self = Self(0);
    /// The positive one of [`Classes::Binary`].
    pub const ACCEPT: Self = Self(1);
}

impl From<bool> for Class {
    fn from(accepted: bool) -> Self {
        Self(accepted.into())
    }
}

/// The labels that strings can have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Classes {
    /// Reject and accept, however the file spelled them.
    Binary,
    /// Any other labels.
    Named(Alphabet),
}

impl Classes {
    /// The classes that `labels` use.
    pub(crate) fn of<'a>(labels: impl Iterator<Item = &'a str>) -> Self {
        let names = Alphabet::new(labels);
        if names.names().all(|name| two_way(name).is_some()) { Self::Binary } else { Self::Named(names) }
    }

    /// The number of classes.
    pub fn count(&self) -> usize {
        match self {
            Self::Binary => 2,
            Self::Named(names) => names.len(),
        }
    }

    /// The class spelled `label`.
    pub fn get(&self, label: &str) -> Option<Class> {
        match self {
            Self::Binary => two_way(label).map(Class::from),
            Self::Named(names) => names.get(label).map(|symbol| Class(symbol.0)),
        }
    }

    /// What `class` is called in answers.
    pub fn name(&self, class: Class) -> &str {
        match self {
            Self::Binary if class == Class::ACCEPT => "accept",
            Self::Binary => "reject",
            Self::Named(names) => names.name(Symbol(class.0)),
        }
    }
}

/// Whether `label` is a usual way to say accept (`true`) or reject.
pub(crate) fn two_way(label: &str) -> Option<bool> {
    const ACCEPT: [&str; 11] =
        ["1", "+", "true", "yes", "accept", "accepted", "+1", "1.0", "y", "pos", "positive"];
    const REJECT: [&str; 11] =
        ["0", "-", "false", "no", "reject", "rejected", "-1", "0.0", "n", "neg", "negative"];
    if let "0" | "1" = label {
        return Some(label == "1");
    }
    let among = |spellings: &[&str]| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(label));
    if among(&ACCEPT) { Some(true) } else { among(&REJECT).then_some(false) }
}

/// The class of each string of a sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    /// The possible classes.
    pub classes: Classes,
    /// The class of each example.
    pub of: Vec<Class>,
}

impl Labels {
    /// The classes that `labels` spell.
    pub(crate) fn read<'a>(labels: impl Iterator<Item = &'a str>) -> Self {
        let mut interner = Interner::default();
        let spelled: Vec<Symbol> = labels.map(|label| interner.intern(label)).collect();
        let (names, renamed) = interner.finish();
        let classes = Classes::of(names.names());
        let class = |&symbol| classes.get(names.name(symbol)).expect("the classes came from these labels");
        let class_of: Vec<Class> = renamed.iter().map(class).collect();
        Self { classes, of: spelled.into_iter().map(|id| class_of[id.index()]).collect() }
    }
}
