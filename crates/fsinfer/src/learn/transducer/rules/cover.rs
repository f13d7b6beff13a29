//! A list of rules that explains every change.

use std::collections::BTreeMap;

use super::features::FeatureTable;
use super::search::{Case, Context, Search};
use super::sites::{Site, Sites};
use super::{Action, Rule};
use crate::sample::read::counted;
use crate::{Error, Sample, Symbol};

/// Pairs that need more rules than this are better served by another method.
const MAX_RULES: usize = 60;

/// Why no list of rules was found.
pub(super) enum Stuck {
    TooMany,
    /// These rows treat the same surroundings differently.
    Conflict([usize; 2]),
}

impl Stuck {
    pub fn error(&self, sample: &Sample, reach: usize) -> Error {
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

/// Rules for all changed sites, or those found before the run was told to stop.
pub(super) fn rules(search: &Search) -> Result<Vec<Rule>, Stuck> {
    let Search { sites, table, control, .. } = *search;
    let (mut rules, mut undecided, mut tried) = (Vec::new(), sites.all(), Vec::new());
    while let Some(change) = commonest_change(sites, table, &undecided, &tried) {
        control.progress("finding rules", rules.len() as u64, None);
        if control.should_stop() {
            break;
        }
        let case =
            |&site: &Site| Some((site, sites.outcome(site) == change.outputs.get(&sites.symbol(site))?));
        let bare =
            Cover { rules: Vec::new(), cases: undecided.iter().filter_map(case).collect(), price: 0.0 };
        let found = bare.cheapest(search, &change)?.rules;
        undecided.retain(|&site| !found.iter().any(|rule| rule.fires(sites, table, site)));
        rules.extend(found);
        tried.push(change.action);
        if rules.len() > MAX_RULES || tried.len() > 20 * MAX_RULES {
            return Err(Stuck::TooMany);
        }
    }
    Ok(rules)
}

/// Rules for one change, and the sites that they leave.
#[derive(Clone)]
struct Cover {
    rules: Vec<Rule>,
    cases: Vec<Case>,
    /// The price of the rules, and 1 for each site that they spoil.
    price: f64,
}

impl Cover {
    /// The cheapest cover found for `change`. The rule that explains most is often a coincidence
    /// that needs patching, so several first rules are each completed greedily.
    fn cheapest(self, search: &Search, change: &Rule) -> Result<Self, Stuck> {
        let mut best: Option<Self> = None;
        for first in search.contexts(&self.cases, &[]).map_err(Stuck::Conflict)? {
            let bar = best.as_ref().map_or(f64::MAX, Self::total);
            let mut cover = self.clone();
            cover.add(search, change, first);
            while cover.unexplained() > 0 && cover.price < bar {
                if cover.rules.len() == MAX_RULES {
                    return best.ok_or(Stuck::TooMany);
                }
                let found =
                    search.contexts(&cover.cases, &cover.rules[0].conditions).map_err(Stuck::Conflict)?;
                let Some(next) = found.into_iter().next() else { break };
                cover.add(search, change, next);
            }
            let is_cut_short = cover.price >= bar || best.is_some() && search.control.stopped_early();
            if !is_cut_short && cover.total() < bar {
                best = Some(cover);
            }
        }
        Ok(best.unwrap_or(self))
    }

    fn add(&mut self, search: &Search, change: &Rule, context: Context) {
        let Search { sites, table, .. } = *search;
        let mut rule = Rule { conditions: context.conditions, ..change.clone() };
        let explained = self.cases.iter().filter(|case| case.1 && rule.fires(sites, table, case.0));
        let seen = Vec::from_iter(explained.filter_map(|case| sites.symbol(case.0)));
        rule.narrow(table, &seen);
        self.cases.retain(|case| !rule.fires(sites, table, case.0));
        self.price += context.price + context.wrong as f64;
        self.rules.push(rule);
    }

    fn unexplained(&self) -> usize {
        self.cases.iter().filter(|case| case.1).count()
    }

    /// The price, and 1 for each site that is left as an exception.
    fn total(&self) -> f64 {
        self.price + self.unexplained() as f64
    }
}

/// The rule, as yet without conditions, that would explain most of `undecided`. A change of
/// features counts only if two symbols show it.
fn commonest_change(
    sites: &Sites,
    table: &FeatureTable,
    undecided: &[Site],
    tried: &[Action],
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
        for action in featural.into_iter().chain([literal]).filter(|action| !tried.contains(action)) {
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
