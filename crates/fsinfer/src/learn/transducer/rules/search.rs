//! The context of one change, by beam search over conjunctions of classes.

use super::features::FeatureTable;
use super::sites::{Site, Sites};

/// How many conjunctions of each length are extended.
const BEAM: usize = 100;
/// The most conditions that the beam gives a rule.
const MAX_CONDITIONS: usize = 7;

/// The symbol `offset` places from the site is in a class. The site's own symbol is at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Condition {
    pub offset: isize,
    pub class: usize,
}

impl Condition {
    pub fn holds(self, sites: &Sites, table: &FeatureTable, site: Site) -> bool {
        sites.at(site, self.offset).is_some_and(|symbol| table.classes[self.class].has(symbol))
    }

    /// How many more sites a rule must explain to be worth this condition. Distant conditions are
    /// more often coincidences. Of classes that serve equally, the smaller risks less.
    fn cost(self, table: &FeatureTable) -> f64 {
        let class = &table.classes[self.class];
        let names_a_neighbour = self.offset != 0 && !class.is_feature && !class.has(table.edge());
        let breadth = class.members.len() as f64 / table.alphabet.len() as f64;
        let distance = self.offset.unsigned_abs().saturating_sub(1) as f64;
        0.7 + 0.8 * distance + 0.05 * breadth + if names_a_neighbour { 0.1 } else { 0.0 }
    }
}

/// Whether a rule may change a site wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tolerance {
    Exact,
    /// It may, and must then explain more sites than it costs.
    Exceptions,
}

/// A site that the change could apply to, and whether that would be right.
type Case = (Site, bool);

/// Conditions, and how many cases they admit wrongly and rightly.
#[derive(Clone, Default)]
struct Conjunction {
    conditions: Vec<Condition>,
    cost: f64,
    wrong: usize,
    right: usize,
}

impl Conjunction {
    /// The sites explained, less those spoilt and the cost.
    fn value(&self) -> f64 {
        self.right as f64 - self.wrong as f64 - self.cost
    }

    /// How promising it is to extend: the information that it gives about the right cases.
    fn promise(&self, base_rate: f64) -> f64 {
        let precision = self.right as f64 / (self.right + self.wrong) as f64;
        self.right as f64 * (1.0 - precision.ln() / base_rate.ln()) - self.cost
    }
}

/// The conditions of the most valuable rule for `cases`, some of which are right. `None` if
/// exceptions are cheaper than any rule. Fails with two rows that no context tells apart.
pub(super) fn context(
    sites: &Sites,
    table: &FeatureTable,
    cases: &[Case],
    reach: usize,
    tolerance: Tolerance,
) -> Result<Option<Vec<Condition>>, [usize; 2]> {
    let right = cases.iter().filter(|case| case.1).count();
    let root = Conjunction { right, wrong: cases.len() - right, ..Conjunction::default() };
    let base_rate = right as f64 / cases.len() as f64;
    let offsets = -(reach as isize)..=reach as isize;
    let admissible = |found: &Conjunction| match tolerance {
        Tolerance::Exact => found.wrong == 0,
        Tolerance::Exceptions => found.value() > 0.0,
    };
    let mut best = Some(root.clone()).filter(admissible);
    let mut beam = vec![(root, cases.to_vec())];
    for _ in 0..MAX_CONDITIONS {
        let mut longer = Vec::new();
        for (parent, (conjunction, admitted)) in beam.iter().enumerate() {
            let found =
                offsets.clone().flat_map(|offset| extensions(sites, table, conjunction, admitted, offset));
            longer.extend(found.map(|found| (found, parent)));
        }
        let candidates = longer.iter().map(|found| &found.0).filter(|found| admissible(found)).chain(&best);
        best = candidates.max_by(|a, b| a.value().total_cmp(&b.value())).cloned();
        let bar = best.as_ref().map_or(f64::MIN, Conjunction::value);
        longer.retain(|(found, _)| found.wrong > 0 && found.right as f64 - found.cost > bar);
        longer.sort_by(|a, b| {
            b.0.promise(base_rate)
                .total_cmp(&a.0.promise(base_rate))
                .then_with(|| a.0.conditions.cmp(&b.0.conditions))
        });
        longer.dedup_by(|a, b| a.0.conditions == b.0.conditions);
        let admit = |(found, parent): (Conjunction, usize)| {
            let (old, admitted) = &beam[parent];
            let new = Vec::from_iter(
                found.conditions.iter().filter(|condition| !old.conditions.contains(condition)),
            );
            let admitted =
                admitted.iter().filter(|case| new[0].holds(sites, table, case.0)).copied().collect();
            (found, admitted)
        };
        beam = longer.into_iter().take(BEAM).map(admit).collect();
    }
    match (best, cases.iter().find(|case| case.1)) {
        (None, Some(&(site, _))) if tolerance == Tolerance::Exact => {
            let exactly =
                |offset| Some(Condition { offset, class: table.singleton(sites.at(site, offset)?) });
            let window = Vec::from_iter(offsets.filter_map(exactly));
            let rival =
                cases.iter().find(|case| !case.1 && window.iter().all(|c| c.holds(sites, table, case.0)));
            rival.map_or(Ok(Some(window)), |rival| Err([site.row, rival.0.row]))
        }
        (best, _) => Ok(best.map(|best| best.conditions)),
    }
}

/// `conjunction` with each condition at `offset` that keeps a right case and loses a wrong one.
fn extensions(
    sites: &Sites,
    table: &FeatureTable,
    conjunction: &Conjunction,
    admitted: &[Case],
    offset: isize,
) -> Vec<Conjunction> {
    let mut counts = vec![[0; 2]; table.edge().index() + 1];
    for &(site, right) in admitted {
        if let Some(symbol) = sites.at(site, offset) {
            counts[symbol.index()][usize::from(right)] += 1;
        }
    }
    let extend = |class: usize| {
        let total = |side: usize| {
            table.classes[class].members.iter().map(|symbol| counts[symbol.index()][side]).sum()
        };
        let (wrong, right, condition) = (total(0), total(1), Condition { offset, class });
        (right > 0 && wrong < conjunction.wrong).then(|| {
            let mut conditions = [&conjunction.conditions[..], &[condition]].concat();
            conditions.sort_unstable();
            Conjunction {
                cost: conditions.iter().map(|condition| condition.cost(table)).sum(),
                conditions,
                wrong,
                right,
            }
        })
    };
    (0..table.classes.len()).filter_map(extend).collect()
}
