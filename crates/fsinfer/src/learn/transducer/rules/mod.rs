//! Rewrite rules over natural classes, from pairs and a feature table.
//!
//! Each pair is aligned, which makes every symbol and every gap a *site* with an outcome. The
//! commonest change that is still unexplained then gets the [cheapest](price) rules found for it,
//! until none is left. All rules look at the input, and the first that changes a site decides it.

mod compile;
mod cover;
mod features;
mod price;
mod search;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use features::{Class, FeatureTable, Kind};
use search::{Condition, Search, Tolerance};
use sites::{Site, Sites};

use crate::sample::read::counted;
use crate::solve::Pair;
use crate::symbols::Spelling;
use crate::{Control, Model, Result, Sample, Signature, Symbol};

/// What a rule does to a site.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    /// Gives a symbol these values, each a [`Class`] of the table.
    Change(Vec<usize>),
    /// Writes this in place of a symbol.
    Replace(Vec<Symbol>),
    /// Writes this in a gap.
    Insert(Vec<Symbol>),
}

#[derive(Clone, Debug)]
struct Rule {
    action: Action,
    /// What it writes for each symbol that it changes. An insertion has one entry, for the gap.
    outputs: BTreeMap<Option<Symbol>, Vec<Symbol>>,
    conditions: Vec<Condition>,
}

/// The model of the rules that turn the inputs of `sample` into its outputs. Contexts extend
/// `reach` symbols each way. With `exceptions`, a rule may get pairs wrong if that is shorter.
pub(super) fn learn(
    sample: &Sample,
    table: &Path,
    reach: usize,
    exceptions: bool,
    control: &Control,
) -> Result<Model> {
    let (inputs, outputs) = sample.pairs()?;
    let table = FeatureTable::read(table, [inputs.alphabet(), outputs.alphabet()])?;
    let sites = Sites::of(sample, &table, control)?;
    let tolerance = if exceptions { Tolerance::Exceptions } else { Tolerance::Exact };
    let search = Search { sites: &sites, table: &table, reach, tolerance, control };
    let rules = cover::rules(&search).map_err(|stuck| stuck.error(sample, reach))?;

    let machine = compile::transducer(&rules, &table)?;
    let wrong = (0..sample.len())
        .filter(|&row| machine.translate(&sites.inputs[row]).as_deref() != Some(&sites.outputs[row]));
    let wrong = Vec::from_iter(wrong.map(|row| Pair::of(sample, row)));
    let spelling = |old: &Spelling| Spelling { alphabet: table.alphabet.clone(), ..old.clone() };
    let signature = Signature {
        input: spelling(&inputs.spelling),
        output: Some(spelling(&outputs.spelling)),
        ..Signature::default()
    };
    let mut model = Model::new(machine, signature);
    let texts = Vec::from_iter(rules.iter().map(|rule| rule.text(&table)));
    model.note(format!("{}, applied to the input all at once", counted(rules.len(), "rule")));
    texts.iter().for_each(|text| model.note(format!("  {text}")));
    model.fact("rules", texts);
    if !table.missing.is_empty() {
        model.note(format!("not in the feature table, and so in no class: {}", table.missing.join(" ")));
    }
    if exceptions || !wrong.is_empty() {
        super::note_exceptions(&mut model, &wrong);
    }
    Ok(model)
}

impl Rule {
    fn fires(&self, sites: &Sites, table: &FeatureTable, site: Site) -> bool {
        self.outputs.contains_key(&sites.symbol(site))
            && self.conditions.iter().all(|condition| condition.holds(sites, table, site))
    }

    /// Makes the target say what the rule changes, given the symbols that it was `seen` to change:
    /// that symbol, if there is only one, or else a class that leaves out those it cannot change.
    fn narrow(&mut self, table: &FeatureTable, seen: &[Symbol]) {
        let Some(&first) = seen.first() else { return };
        if seen.iter().all(|&symbol| symbol == first) {
            self.conditions.retain(|condition| condition.offset != 0);
            self.conditions.push(Condition { offset: 0, class: table.singleton(first) });
            self.action = Action::Replace(self.outputs[&Some(first)].clone());
        }
        loop {
            let targets = self.conditions.iter().filter(|condition| condition.offset == 0);
            let matched =
                table.alphabet.symbols().filter(|&s| targets.clone().all(|c| table.classes[c.class].has(s)));
            let (changed, idle): (Vec<_>, Vec<_>) =
                matched.partition(|&symbol| self.outputs.contains_key(&Some(symbol)));
            let keeps_all = |(_, class): &(usize, &Class)| {
                class.kind != Kind::Single && changed.iter().all(|&s| class.has(s))
            };
            let excluded =
                |(index, class): (usize, &Class)| (idle.iter().filter(|&&s| !class.has(s)).count(), index);
            match table
                .classes
                .iter()
                .enumerate()
                .filter(keeps_all)
                .map(excluded)
                .rev()
                .max_by_key(|best| best.0)
            {
                Some((1.., class)) if targets.count() < 2 => {
                    self.conditions.push(Condition { offset: 0, class })
                }
                _ => return,
            }
        }
    }

    /// The rule as a phonologist writes it.
    fn text(&self, table: &FeatureTable) -> String {
        let place = |offset: isize| {
            let here = self.conditions.iter().filter(|condition| condition.offset == offset);
            table.bundle(here.map(|condition| condition.class))
        };
        let string = |symbols: &[Symbol]| match symbols {
            [] => "∅".to_owned(),
            _ => Vec::from_iter(symbols.iter().map(|&symbol| table.alphabet.name(symbol))).join(" "),
        };
        let change = match &self.action {
            Action::Change(values) => format!("{} → {}", place(0), table.bundle(values.iter().copied())),
            Action::Replace(output) => format!("{} → {}", place(0), string(output)),
            Action::Insert(output) => format!("∅ → {}", string(output)),
        };
        let offsets = self.conditions.iter().map(|condition| condition.offset).chain([0]);
        let extent = offsets.clone().min().unwrap_or(0)..=offsets.max().unwrap_or(0);
        let context =
            Vec::from_iter(extent.map(|offset| if offset == 0 { "_".to_owned() } else { place(offset) }));
        if context.len() == 1 { change } else { format!("{change} / {}", context.join(" ")) }
    }
}
