//! A feature table, and the classes of symbols that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::sample::read::{Document, ReadOptions};
use crate::symbols::Alphabet;
use crate::{Error, Result, Symbol};

/// The most symbols, and the most feature values, that rules are sought over.
const MAX_SIZE: usize = 4_000;
/// A feature with more values than this gets no classes that leave one out.
const MAX_NEGATED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// One symbol, or the edge of the word.
    Single,
    /// The symbols with one value of a feature.
    Value,
    /// The symbols with any value of a feature but one.
    Negation,
}

/// A set of symbols that a rule can name.
#[derive(Clone, Debug)]
pub(super) struct Class {
    name: String,
    pub kind: Kind,
    /// Its feature, known by the number of that feature's first class.
    pub feature: Option<usize>,
    /// Sorted. [`FeatureTable::edge`] stands for the edge of the word.
    pub members: Vec<Symbol>,
}

impl Class {
    pub fn has(&self, symbol: Symbol) -> bool {
        self.members.binary_search(&symbol).is_ok()
    }
}

#[derive(Clone, Debug)]
pub(super) struct FeatureTable {
    /// The symbols of the table and of both sides of the data.
    pub alphabet: Alphabet,
    /// One class for each symbol, then the edge's, and then the features'.
    pub classes: Vec<Class>,
    /// The symbols of the data that the table lacks.
    pub missing: Vec<String>,
    /// The class that each symbol is in for each feature, if it has a value. Empty if it is missing.
    values: Vec<Vec<Option<usize>>>,
}

/// How each of the `cells` of `feature` is written in a rule, unless it leaves the feature unspecified.
fn value_names(feature: &str, cells: &[&str]) -> Vec<Option<String>> {
    let only = |marks: [&str; 3]| cells.iter().all(|cell| marks.contains(cell));
    let (is_binary, is_privative) = (only(["1", "0", ""]), only(["+", "0", ""]));
    let is_scale = cells.iter().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
    // `Labial` is `labial`, but single letters, such as tones, keep their case.
    let folded = |cell: &str| if cell.chars().count() > 1 { cell.to_lowercase() } else { cell.to_owned() };
    let spellings =
        BTreeMap::from_iter(BTreeSet::from_iter(cells).into_iter().map(|cell| (folded(cell), cell)));
    let name = |&cell: &&str| match cell {
        "+" => Some(format!("+{feature}")),
        "1" if is_binary => Some(format!("+{feature}")),
        "-" | "−" | "–" => Some(format!("−{feature}")),
        "0" if is_binary => Some(format!("−{feature}")),
        _ if is_privative => Some(format!("−{feature}")),
        "" => None,
        "0" if !is_scale => None,
        _ => Some(format!("{feature}={}", spellings[&folded(cell)])),
    };
    cells.iter().map(name).collect()
}

impl FeatureTable {
    /// Reads a table with a row for each symbol and a column for each feature, or the other way
    /// round. `data` are the alphabets that it is to describe.
    pub fn read(path: &Path, data: [&Alphabet; 2]) -> Result<Self> {
        Self::parse(&Document::open(path, &ReadOptions::default())?, data)
    }

    pub fn parse(file: &Document, data: [&Alphabet; 2]) -> Result<Self> {
        let (grid, name) = (file.grid()?, &file.name);
        let rows = Vec::from_iter(grid.iter().map(|row| Vec::from_iter(row.iter().map(|cell| &**cell))));
        let width = rows.first().map_or(0, Vec::len);
        let columns =
            Vec::from_iter((0..width).map(|column| Vec::from_iter(rows.iter().map(|row| row[column]))));
        let described =
            |lines: &[Vec<&str>]| lines.iter().skip(1).filter(|line| data[0].get(line[0]).is_some()).count();
        let features = if described(&rows) >= described(&columns) { columns } else { rows };
        let refuse = |cause: &str| Err(Error::Data(format!("{name} {cause}")));
        let (symbols, features) = match features.split_first() {
            Some((symbols, features @ [_, ..])) if symbols[1..].iter().any(|s| data[0].get(s).is_some()) => {
                (&symbols[1..], features)
            }
            _ => {
                return refuse(
                    "gives no features for the inputs' symbols; it needs a header of features, then a row for each symbol, which starts with it",
                );
            }
        };
        let listed = Alphabet::new(symbols);
        if listed.len() < symbols.len() || listed.get("").is_some() {
            return refuse("lists a symbol twice, or has a row without one; give each symbol one row");
        }

        let alphabet = Alphabet::new(listed.names().chain(data[0].names()).chain(data[1].names()));
        let missing = alphabet.names().filter(|name| listed.get(name).is_none()).map(str::to_owned).collect();
        let singleton = |(id, name): (usize, &str)| Class {
            name: name.to_owned(),
            kind: Kind::Single,
            feature: None,
            members: vec![Symbol::new(id)],
        };
        let classes = alphabet.names().chain(["#"]).enumerate().map(singleton).collect();
        let symbols = Vec::from_iter(symbols.iter().filter_map(|name| alphabet.get(name)));
        let mut table = Self { values: vec![Vec::new(); alphabet.len()], alphabet, classes, missing };
        for feature in features {
            table.add_feature(feature[0], &symbols, &feature[1..]);
            if table.alphabet.len().max(table.classes.len() - table.alphabet.len()) > MAX_SIZE {
                return Err(Error::Limit(format!(
                    "{name}: rules are limited to {MAX_SIZE} symbols and feature values"
                )));
            }
        }
        Ok(table)
    }

    fn add_feature(&mut self, feature: &str, symbols: &[Symbol], cells: &[&str]) {
        let names = value_names(feature, cells);
        let distinct = Vec::from_iter(BTreeSet::from_iter(names.iter().flatten()));
        let first = self.classes.len();
        self.classes.extend(distinct.iter().map(|&name| Class {
            name: name.clone(),
            kind: Kind::Value,
            feature: Some(first),
            members: Vec::new(),
        }));
        for (&symbol, name) in symbols.iter().zip(&names) {
            let class =
                name.as_ref().and_then(|name| distinct.binary_search(&name).ok()).map(|value| first + value);
            self.values[symbol.index()].push(class);
            class.into_iter().for_each(|class| self.classes[class].members.push(symbol));
        }
        self.classes[first..].iter_mut().for_each(|class| class.members.sort_unstable());
        if (3..=MAX_NEGATED).contains(&distinct.len()) {
            let negations = Vec::from_iter((first..self.classes.len()).filter_map(|value| {
                let others = (first..self.classes.len()).filter(|&other| other != value);
                let members = BTreeSet::from_iter(others.flat_map(|other| &self.classes[other].members));
                let name = format!(
                    "{feature}≠{}",
                    self.classes[value].name.strip_prefix(feature)?.strip_prefix('=')?
                );
                Some(Class {
                    name,
                    kind: Kind::Negation,
                    feature: Some(first),
                    members: members.into_iter().copied().collect(),
                })
            }));
            self.classes.extend(negations);
        }
    }

    /// What stands just outside a word.
    pub fn edge(&self) -> Symbol {
        Symbol::new(self.alphabet.len())
    }

    /// The class of `symbol` alone.
    pub fn singleton(&self, symbol: Symbol) -> usize {
        symbol.index()
    }

    /// The share of features on which two symbols differ, in hundredths.
    pub fn distance(&self, a: Symbol, b: Symbol) -> usize {
        let (a, b) = (&self.values[a.index()], &self.values[b.index()]);
        let differing = a.iter().zip(b).filter(|(a, b)| a != b).count();
        (100 * differing).checked_div(a.len().min(b.len())).unwrap_or(100)
    }

    /// The values that `new` has and `old` lacks, if that is all that tells them apart.
    pub fn difference(&self, old: Symbol, new: Symbol) -> Option<Vec<usize>> {
        let differing =
            self.values[old.index()].iter().zip(&self.values[new.index()]).filter(|(old, new)| old != new);
        differing.map(|(_, &new)| new).collect::<Option<Vec<_>>>().filter(|values| !values.is_empty())
    }

    /// The one symbol that is `symbol` with `values`, if there is just one.
    pub fn changed(&self, symbol: Symbol, values: &[usize]) -> Option<Symbol> {
        let lacking =
            Vec::from_iter(values.iter().copied().filter(|&value| !self.classes[value].has(symbol)));
        let members = self.classes[*lacking.first()?].members.iter().copied();
        let mut matches = members.filter(|&other| self.difference(symbol, other).as_ref() == Some(&lacking));
        matches.next().filter(|_| matches.next().is_none())
    }

    /// The intersection of `classes`, as a symbol or as features in brackets.
    pub fn bundle(&self, classes: impl Iterator<Item = usize>) -> String {
        let classes =
            Vec::from_iter(BTreeSet::from_iter(classes).into_iter().map(|class| &self.classes[class]));
        match classes.first() {
            Some(symbol) if symbol.kind == Kind::Single => symbol.name.clone(),
            _ => format!("[{}]", Vec::from_iter(classes.iter().map(|class| class.name.as_str())).join(" ")),
        }
    }
}
