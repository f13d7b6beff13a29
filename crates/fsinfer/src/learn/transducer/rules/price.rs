//! What a rule's context costs: its description, and the risk that it is too wide.
//!
//! Prices are in sites: a rule is worth having if it explains more sites than it costs.

use super::features::{Class, FeatureTable, Kind};
use super::search::Condition;
use super::sites::{Site, Sites};
use crate::Symbol;

/// The price of the first condition at a place, and how much more for each symbol between it and
/// the site: distant conditions are more often coincidences.
const FIRST: (f64, f64) = (0.4, 0.8);
/// The same for a further condition at that place.
const FURTHER: (f64, f64) = (0.3, 0.3);
/// What is added for naming one neighbour rather than a class, and for negating a value.
const SINGLE: f64 = 0.1;
const NEGATION: f64 = 0.4;
/// What is added for a class of all symbols, and in proportion for a smaller one. It breaks ties.
const BREADTH: f64 = 0.05;
/// What is taken off for a feature that the rule mentions at another place.
const FAMILIAR: f64 = 0.2;
/// The price of keeping a condition of the first rule, and of dropping one.
const KEPT: f64 = 0.05;
const DROPPED: f64 = 0.4;
/// The price of a place that admits every symbol of the inputs untested.
const RISK: f64 = 2.5;

/// Prices the contexts for one change.
pub(super) struct Prices<'a> {
    pub sites: &'a Sites,
    pub table: &'a FeatureTable,
    /// The conditions of the change's first rule, if it has one. A second context rests on few
    /// examples and is usually a variant of the first, so it pays only for how it differs.
    pub model: &'a [Condition],
    pub reach: usize,
}

impl Prices<'_> {
    /// Whether the first rule has `condition`, in that place or one nearer.
    fn is_inherited(&self, condition: Condition) -> bool {
        self.model.iter().any(|&near| condition == near || condition == near.further())
    }

    /// What it costs to write `condition` beside `others`.
    pub fn of_condition(&self, condition: Condition, others: &[Condition]) -> f64 {
        if self.is_inherited(condition) {
            return KEPT;
        }
        let classes = &self.table.classes;
        let (class, is_here) =
            (&classes[condition.class], |other: &Condition| other.offset == condition.offset);
        let is_further = others.iter().any(|other| is_here(other) && !self.is_inherited(*other));
        let (near, per_symbol) = if is_further { FURTHER } else { FIRST };
        let distance = condition.offset.unsigned_abs().saturating_sub(1) as f64;
        let naming = match class.kind {
            Kind::Single if condition.offset != 0 && !class.has(self.table.edge()) => SINGLE,
            Kind::Negation => NEGATION,
            _ => 0.0,
        };
        let is_familiar = class.feature.is_some()
            && others.iter().any(|other| !is_here(other) && classes[other.class].feature == class.feature);
        let breadth = class.members.len() as f64 / self.table.alphabet.len() as f64;
        near + per_symbol * distance + naming + BREADTH * breadth - if is_familiar { FAMILIAR } else { 0.0 }
    }

    /// Adds to `conditions` whatever makes them cheaper and still holds of the sites `explained`,
    /// and returns their whole price.
    pub fn settle(&self, conditions: &mut Vec<Condition>, explained: &[Site]) -> f64 {
        let dropped = self.inherit(conditions, explained);
        let offsets = conditions.iter().map(|condition| condition.offset).chain([0]);
        let extent = offsets.clone().min().unwrap_or(0)..=offsets.max().unwrap_or(0);
        let risk: f64 = extent
            .filter(|&offset| offset != 0)
            .map(|offset| self.tighten(conditions, explained, offset))
            .sum();
        let written: f64 =
            (0..conditions.len()).map(|at| self.of_condition(conditions[at], &conditions[..at])).sum();
        written + DROPPED * dropped as f64 + risk
    }

    /// Takes on each condition of the first rule that fits, in place or, if it is crowded out, one
    /// further out. Returns how many do not fit.
    fn inherit(&self, conditions: &mut Vec<Condition>, explained: &[Site]) -> usize {
        let fits = |condition: &Condition| {
            condition.offset.unsigned_abs() <= self.reach
                && explained.iter().all(|&site| condition.holds(self.sites, self.table, site))
        };
        let mut dropped = 0;
        for &near in self.model.iter().filter(|near| near.offset != 0) {
            let is_crowded_out = conditions.iter().any(|own| own.offset == near.offset);
            let inherited =
                [Some(near), is_crowded_out.then(|| near.further())].into_iter().flatten().find(fits);
            conditions.extend(inherited.filter(|inherited| !conditions.contains(inherited)));
            dropped += usize::from(inherited.is_none());
        }
        dropped
    }

    /// Narrows the class at `offset` for as long as that saves more risk than it costs, and returns
    /// the risk left. The risk is the share of the inputs made up by symbols that the class admits
    /// and no example shows there. Where a condition is inherited, the first rule bore it.
    fn tighten(&self, conditions: &mut Vec<Condition>, explained: &[Site], offset: isize) -> f64 {
        let (sites, classes) = (self.sites, &self.table.classes);
        let mut is_shown = vec![false; sites.shares.len()];
        explained
            .iter()
            .filter_map(|&site| sites.at(site, offset))
            .for_each(|symbol| is_shown[symbol.index()] = true);
        let (shown, mut untested): (Vec<_>, Vec<_>) =
            (0..is_shown.len()).map(Symbol::new).partition(|symbol| is_shown[symbol.index()]);
        let here = || conditions.iter().filter(|condition| condition.offset == offset);
        if here().any(|&condition| self.is_inherited(condition)) {
            return 0.0;
        }
        untested.retain(|&symbol| here().all(|condition| classes[condition.class].has(symbol)));
        let risk = |untested: &[Symbol], class: Option<&Class>| -> f64 {
            let admitted = untested.iter().filter(|&&symbol| class.is_none_or(|class| class.has(symbol)));
            RISK * admitted.map(|symbol| sites.shares[symbol.index()]).sum::<f64>()
        };
        let fitting =
            (0..classes.len()).filter(|&class| shown.iter().all(|&symbol| classes[class].has(symbol)));
        let fitting = Vec::from_iter(fitting.map(|class| Condition { offset, class }));
        loop {
            let priced = |&condition: &Condition| {
                (
                    self.of_condition(condition, conditions)
                        + risk(&untested, Some(&classes[condition.class])),
                    condition,
                )
            };
            match fitting.iter().map(priced).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((price, condition)) if price < risk(&untested, None) => {
                    untested.retain(|&symbol| classes[condition.class].has(symbol));
                    conditions.push(condition);
                }
                _ => return risk(&untested, None),
            }
        }
    }
}
