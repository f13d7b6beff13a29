//! Rewrite rules over natural classes, from pairs and a feature table.
//!
//! Each pair is aligned, which makes every symbol and every gap a *site* with an outcome. Rules
//! are then found one at a time, each the best description of the commonest change that is still
//! unexplained. They all look at the input, and the first that changes a site decides it.

mod compile;
mod features;
mod search;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use features::{Class, FeatureTable};
use search::{Condition, Tolerance};
use sites::{Site, Sites};

use crate::sample::read::counted;
use crate::solve::Pair;
use crate::symbols::Spelling;
use crate::{Control, Error, Model, Result, Sample, Signature, Symbol};

/// Pairs that need more rules than this are better served by another method.
const MAX_RULES: usize = 60;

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
    let rules =
        cover(&sites, &table, reach, tolerance, control).map_err(|stuck| stuck.error(sample, reach))?;

    let machine = compile::transducer(&rules, &table)?;
    let wrong = (0..sample.len())
        .filter(|&row| machine.translate(&sites.inputs[row]).as_deref() != Some(&sites.outputs[row]));
    let pair = |row: usize| Pair {
        row,
        line: sample.origins[row].line as usize,
        input: inputs.text(row),
        output: outputs.text(row),
    };
    let wrong = Vec::from_iter(wrong.map(pair));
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

/// Why no list of rules was found.
enum Stuck {
    TooMany,
    /// These rows treat the same surroundings differently.
    Conflict([usize; 2]),
}

impl Stuck {
    fn error(&self, sample: &Sample, reach: usize) -> Error {
        Error::Data(match self {
            Self::TooMany => format!(
                "the pairs need more than {MAX_RULES} rules; try --exceptions, or leave out --features"
            ),
            Self::Conflict(rows) => format!(
                "{}: these pairs treat a symbol differently in the same context of {} each way; \
                 correct one, raise --isl, or pass --exceptions",
                sample.place(rows),
                counted(reach, "symbol")
            ),
        })
    }
}

/// Rules for the changed sites, or those found before `control` said to stop.
fn cover(
    sites: &Sites,
    table: &FeatureTable,
    reach: usize,
    tolerance: Tolerance,
    control: &Control,
) -> Result<Vec<Rule>, Stuck> {
    let (mut rules, mut undecided, mut fruitless) = (Vec::new(), sites.all(), Vec::new());
    while let Some(mut rule) = commonest_change(sites, table, &undecided, &fruitless) {
        control.progress("finding rules", rules.len() as u64, None);
        if control.should_stop() {
            break;
        }
        if rules.len() == MAX_RULES || fruitless.len() > 20 * MAX_RULES {
            return Err(Stuck::TooMany);
        }
        let affected =
            undecided.iter().filter_map(|&site| Some((site, rule.outputs.get(&sites.symbol(site))?)));
        let cases = Vec::from_iter(affected.map(|(site, output)| (site, sites.outcome(site) == output)));
        let Some(conditions) =
            search::context(sites, table, &cases, reach, tolerance).map_err(Stuck::Conflict)?
        else {
            fruitless.push(rule.action);
            continue;
        };
        rule.conditions = conditions;
        let fires = |rule: &Rule, site: Site| {
            rule.outputs.contains_key(&sites.symbol(site))
                && rule.conditions.iter().all(|c| c.holds(sites, table, site))
        };
        let explained = cases.iter().filter(|&&(site, right)| right && fires(&rule, site));
        let explained = Vec::from_iter(explained.map(|case| case.0));
        rule.narrow(table, &Vec::from_iter(explained.iter().filter_map(|&site| sites.symbol(site))));
        rule.inherit(&rules, reach, |condition| {
            explained.iter().all(|&site| condition.holds(sites, table, site))
        });
        undecided.retain(|&site| !fires(&rule, site));
        rules.push(rule);
    }
    Ok(rules)
}

/// The rule, as yet without conditions, that would explain most of `undecided`. A change of
/// features counts only if two symbols show it.
fn commonest_change(
    sites: &Sites,
    table: &FeatureTable,
    undecided: &[Site],
    fruitless: &[Action],
) -> Option<Rule> {
    let mut changes = BTreeMap::<(Option<Symbol>, &[Symbol]), usize>::new();
    for &site in undecided.iter().filter(|&&site| sites.outcome(site) != sites.symbol(site).as_slice()) {
        *changes.entry((sites.symbol(site), sites.outcome(site))).or_default() += 1;
    }
    let mut actions = BTreeMap::<Action, (usize, BTreeMap<_, _>)>::new();
    for ((symbol, outcome), count) in changes {
        let literal = if symbol.is_some() {
            Action::Replace(outcome.to_vec())
        } else {
            Action::Insert(outcome.to_vec())
        };
        let featural = match (symbol, outcome) {
            (Some(old), &[new]) => table.difference(old, new).map(Action::Change),
            _ => None,
        };
        for action in featural.into_iter().chain([literal]).filter(|action| !fruitless.contains(action)) {
            let (total, seen) = actions.entry(action).or_default();
            *total += count;
            seen.insert(symbol, outcome.to_vec());
        }
    }
    actions.retain(|action, (_, seen)| seen.len() > 1 || !matches!(action, Action::Change(_)));
    let (action, (_, mut outputs)) = actions.into_iter().max_by_key(|(_, (total, _))| *total)?;
    for symbol in table.alphabet.symbols() {
        let output = match &action {
            Action::Change(values) => table.changed(symbol, values).map(|new| vec![new]),
            Action::Replace(output) => Some(output.clone()),
            Action::Insert(_) => None,
        };
        if let Some(output) = output.filter(|output| *output != [symbol]) {
            outputs.entry(Some(symbol)).or_insert(output);
        }
    }
    Some(Rule { action, outputs, conditions: Vec::new() })
}

impl Rule {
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
            let keeps_all =
                |(_, class): &(usize, &Class)| class.is_feature && changed.iter().all(|&s| class.has(s));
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

    /// Takes on each condition of the first `earlier` rule for the same change that `fits` its
    /// examples, in place or one symbol further out. A second context usually rests on few
    /// examples, and is usually a variant of the first.
    fn inherit(&mut self, earlier: &[Self], reach: usize, fits: impl Fn(Condition) -> bool) {
        let Some(model) = earlier.iter().find(|rule| rule.action == self.action) else { return };
        for &near in model.conditions.iter().filter(|condition| condition.offset != 0) {
            let far = Condition { offset: near.offset + near.offset.signum(), ..near };
            let is_crowded_out = self.conditions.iter().any(|own| own.offset == near.offset);
            let inherited =
                [Some(near), (is_crowded_out && far.offset.unsigned_abs() <= reach).then_some(far)]
                    .into_iter()
                    .flatten()
                    .find(|&c| fits(c));
            self.conditions.extend(inherited);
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
