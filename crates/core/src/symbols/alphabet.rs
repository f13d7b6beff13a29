//! Symbols as dense ids, and their names.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Form, Strings};
use crate::id::id;

id! {
    /// A symbol's position in its [`Alphabet`].
    Symbol
}

/// The names of a set of symbols, sorted, so that ids do not depend on the order of examples.
/// Names that Unicode calls canonically equivalent are one symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Alphabet {
    names: Vec<String>,
    /// From the NFC form of each name.
    ids: FxHashMap<Box<str>, Symbol>,
    /// One-byte names, by that byte.
    ascii: Vec<Option<Symbol>>,
}

impl Alphabet {
    /// The alphabet of the distinct `names`.
    pub fn new<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        let mut interner = Interner::default();
        for name in names {
            interner.intern(name.as_ref());
        }
        interner.finish().0
    }

    /// The number of symbols.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no symbols.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The symbol called `name`.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Symbol> {
        match name.as_bytes() {
            &[byte] => self.ascii.get(usize::from(byte)).copied().flatten(),
            _ => self.ids.get(name).or_else(|| self.ids.get(&*Form::Nfc.apply(name))).copied(),
        }
    }

    /// The name of `symbol`, as the data spelled it. Panics if it is not in this alphabet.
    #[inline]
    pub fn name(&self, symbol: Symbol) -> &str {
        &self.names[symbol.index()]
    }

    /// Every name, in the order of ids.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.names.iter().map(String::as_str)
    }

    /// Every symbol, in order.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol> + Clone + use<> {
        (0..self.len() as u32).map(Symbol)
    }

    /// Whether every one of `symbols` is in this alphabet.
    pub fn covers(&self, symbols: &[Symbol]) -> bool {
        symbols.iter().all(|symbol| symbol.index() < self.len())
    }
}

impl TryFrom<Vec<String>> for Alphabet {
    type Error = &'static str;

    fn try_from(names: Vec<String>) -> Result<Self, Self::Error> {
        let mut alphabet = Self { ascii: vec![None; 128], ..Self::default() };
        for (index, name) in names.iter().enumerate() {
            let key = Form::Nfc.apply(name);
            if let &[byte] = key.as_bytes() {
                alphabet.ascii[usize::from(byte)] = Some(Symbol::new(index));
            }
            if alphabet.ids.insert(key.into(), Symbol::new(index)).is_some() {
                return Err("an alphabet repeats a symbol");
            }
        }
        Ok(Self { names, ..alphabet })
    }
}

impl From<Alphabet> for Vec<String> {
    fn from(alphabet: Alphabet) -> Self {
        alphabet.names
    }
}

/// Gives names provisional ids as they arrive, then sorts them into an [`Alphabet`].
#[derive(Debug)]
pub struct Interner {
    ids: FxHashMap<Box<str>, Symbol>,
    ascii: [Option<Symbol>; 128],
}

impl Default for Interner {
    fn default() -> Self {
        Self { ids: FxHashMap::default(), ascii: [None; 128] }
    }
}

impl Interner {
    /// The provisional id of `name`.
    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        let known = match name.as_bytes() {
            &[byte] => self.ascii[usize::from(byte)],
            _ => self.ids.get(name).copied(),
        };
        known.unwrap_or_else(|| self.insert(name))
    }

    /// The number of distinct names so far.
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    #[cold]
    fn insert(&mut self, name: &str) -> Symbol {
        let symbol = Symbol::new(self.ids.len());
        self.ids.insert(name.into(), symbol);
        if let &[byte] = name.as_bytes() {
            self.ascii[usize::from(byte)] = Some(symbol);
        }
        symbol
    }

    /// The alphabet. The provisional ids in `strings` become final.
    pub(crate) fn finish_with(self, strings: &mut Strings) -> Alphabet {
        let (alphabet, renamed) = self.finish();
        strings.items_mut().iter_mut().for_each(|symbol| *symbol = renamed[symbol.index()]);
        alphabet
    }

    /// The alphabet, and the final id of each provisional one.
    pub fn finish(self) -> (Alphabet, Vec<Symbol>) {
        let mut entries: Vec<_> =
            self.ids.iter().map(|(name, &id)| (Form::Nfc.apply(name), &**name, id)).collect();
        // Of several spellings of one symbol, the composed one gives its name.
        entries.sort_unstable_by(|a, b| (&a.0, a.0 != a.1, a.1).cmp(&(&b.0, b.0 != b.1, b.1)));
        let mut renamed = vec![Symbol(0); entries.len()];
        let mut names = Vec::new();
        for spellings in entries.chunk_by(|a, b| a.0 == b.0) {
            for &(_, _, id) in spellings {
                renamed[id.index()] = Symbol::new(names.len());
            }
            names.push(spellings[0].1.to_owned());
        }
        (Alphabet::try_from(names).expect("equivalent names were merged"), renamed)
    }
}
