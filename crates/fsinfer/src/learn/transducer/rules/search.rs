//! The context of one change, by beam search over conjunctions of classes.

use rustc_hash::FxHashSet;

use super::features::FeatureTable;
use super::price::Prices;
use super::sites::{Site, Sites};
use crate::Control;

/// How many conjunctions of each length are extended.
const BEAM: usize = 100;
/// The most conditions that the beam gives a rule.
const MAX_CONDITIONS: usize = 7;
/// What an explained site may be worth. The best context is found for each: the lower the worth,
/// the more it leaves to other rules in order to stay simple.
const WORTHS: [f64; 3] = [1.0, 0.4, 0.15];

/// The symbol `offset` places from the site is in a class. The site's own symbol is at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Condition {
    pub offset: isize,
    pub class: usize,
}

impl Condition {
    pub fn holds(self, sites: &Sites, table: &FeatureTable, site: Site) -> bool {
        sites.at(site, self.offset).is_some_and(|symbol| table.classes[self.class].has(symbol))
    }

    /// The same class, one place further from the site.
    pub fn further(self) -> Self {
        Self { offset: self.offset + self.offset.signum(), ..self }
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
pub(super) type Case = (Site, bool);

/// Conditions, their price, and how many cases they admit wrongly and rightly.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Context<C = Vec<Condition>> {
    pub conditions: C,
    pub price: f64,
    pub wrong: usize,
    pub right: usize,
}

/// A context of the beam, by its place there, with one more condition. Its price leaves out the risk.
type Extension = Context<(usize, Condition)>;

impl<C> Context<C> {
    /// The `worth` of the sites explained, less that of those spoilt, and less the price.
    fn value(&self, worth: f64) -> f64 {
        worth * (self.right as f64 - self.wrong as f64) - self.price
    }

    /// How promising it is to extend: the information that it gives about the right cases.
    fn promise(&self, base_rate: f64) -> f64 {
        let precision = self.right as f64 / (self.right + self.wrong) as f64;
        self.right as f64 * (1.0 - precision.ln() / base_rate.ln()) - self.price
    }
}

/// The best context so far for each of the [`WORTHS`].
#[derive(Default)]
struct Leaders([Option<Context>; WORTHS.len()]);

impl Leaders {
    /// Whether a context with this `value` at each worth would beat one of them.
    fn yield_to(&self, value: impl Fn(f64) -> f64) -> bool {
        let mut leaders = self.0.iter().zip(WORTHS);
        leaders.any(|(leader, worth)| leader.as_ref().is_none_or(|leader| value(worth) > leader.value(worth)))
    }

    fn offer(&mut self, context: &Context) {
        for (leader, worth) in self.0.iter_mut().zip(WORTHS) {
            if leader.as_ref().is_none_or(|leader| context.value(worth) > leader.value(worth)) {
                *leader = Some(context.clone());
            }
        }
    }
}

/// What stays the same while rules are sought.
pub(super) struct Search<'a> {
    pub sites: &'a Sites,
    pub table: &'a FeatureTable,
    /// How many symbols each way a context may look.
    pub reach: usize,
    pub tolerance: Tolerance,
    pub control: &'a Control,
}

impl Search<'_> {
    /// Good contexts for `cases`, some of which are right: the one that explains most first, then
    /// simpler ones. `model` is the context of an earlier rule for the same change. There are none if
    /// exceptions are cheaper, or time is up. Fails with two rows that no context tells apart.
    pub fn contexts(&self, cases: &[Case], model: &[Condition]) -> Result<Vec<Context>, [usize; 2]> {
        let prices = Prices { sites: self.sites, table: self.table, model, reach: self.reach };
        let mut found = Vec::from_iter(self.beam_search(cases, &prices).0.into_iter().flatten());
        found.dedup();
        if found.is_empty() && self.tolerance == Tolerance::Exact && !self.control.should_stop() {
            found.extend(self.whole_window(cases, &prices)?);
        }
        Ok(found)
    }

    fn offsets(&self) -> std::ops::RangeInclusive<isize> {
        -(self.reach as isize)..=self.reach as isize
    }

    fn admits<C>(&self, context: &Context<C>) -> bool {
        match self.tolerance {
            Tolerance::Exact => context.wrong == 0,
            Tolerance::Exceptions => context.value(1.0) > 0.0,
        }
    }

    fn beam_search(&self, cases: &[Case], prices: &Prices) -> Leaders {
        let mut leaders = Leaders::default();
        let enter = |leaders: &mut Leaders, mut context: Context, explained: &[Site]| {
            context.price = prices.settle(&mut context.conditions, explained);
            if self.admits(&context) {
                leaders.offer(&context);
            }
        };
        let right = Vec::from_iter(cases.iter().filter(|case| case.1).map(|case| case.0));
        let root = Context {
            conditions: Vec::new(),
            price: 0.0,
            wrong: cases.len() - right.len(),
            right: right.len(),
        };
        let base_rate = right.len() as f64 / cases.len() as f64;
        enter(&mut leaders, root.clone(), &right);

        let mut beam = vec![(root, cases.to_vec())];
        for _ in 0..MAX_CONDITIONS {
            let mut longer = Vec::new();
            for (parent, (context, admitted)) in beam.iter().enumerate() {
                if self.control.should_stop() {
                    return leaders;
                }
                self.extend((parent, context), admitted, prices, &mut longer);
            }
            let context = |&Extension { conditions: (parent, last), price, wrong, right }: &Extension| {
                let mut conditions = [&beam[parent].0.conditions[..], &[last]].concat();
                conditions.sort_unstable();
                Context { conditions, price, wrong, right }
            };
            let admitted = |&Extension { conditions: (parent, last), .. }: &Extension, only_right: bool| {
                let cases = beam[parent].1.iter().filter(move |case| case.1 || !only_right);
                cases.filter(move |case| last.holds(self.sites, self.table, case.0)).copied()
            };

            let mut complete = Vec::from_iter(longer.iter().filter(|found| self.admits(found)));
            complete.sort_by(|a, b| b.value(1.0).total_cmp(&a.value(1.0)));
            for found in complete.into_iter().take_while(|_| !self.control.should_stop()) {
                if leaders.yield_to(|worth| found.value(worth)) {
                    enter(
                        &mut leaders,
                        context(found),
                        &Vec::from_iter(admitted(found, true).map(|case| case.0)),
                    );
                }
            }

            longer.retain(|found| {
                found.wrong > 0 && leaders.yield_to(|worth| worth * found.right as f64 - found.price)
            });
            let mut ranked = Vec::from_iter(longer.iter().map(|found| (found.promise(base_rate), found)));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut seen = FxHashSet::default();
            let distinct = ranked.iter().map(|&(_, found)| (context(found), found));
            let distinct = distinct.filter(|(context, _)| seen.insert(context.conditions.clone()));
            beam = distinct
                .take(BEAM)
                .map(|(context, found)| (context, admitted(found, false).collect()))
                .collect();
        }
        leaders
    }

    /// Adds to `longer` each extension of `context` that keeps a right case and loses a wrong one.
    fn extend(
        &self,
        (parent, context): (usize, &Context),
        admitted: &[Case],
        prices: &Prices,
        longer: &mut Vec<Extension>,
    ) {
        for offset in self.offsets() {
            let mut counts = vec![[0; 2]; self.table.edge().index() + 1];
            for &(site, right) in admitted {
                if let Some(symbol) = self.sites.at(site, offset) {
                    counts[symbol.index()][usize::from(right)] += 1;
                }
            }
            for (class, members) in self.table.classes.iter().map(|class| &class.members).enumerate() {
                let counted = members.iter().map(|symbol| counts[symbol.index()]);
                let [wrong, right] = counted.fold([0; 2], |sum, more| [sum[0] + more[0], sum[1] + more[1]]);
                if right > 0 && wrong < context.wrong {
                    let condition = Condition { offset, class };
                    let price = context.price + prices.of_condition(condition, &context.conditions);
                    longer.push(Extension { conditions: (parent, condition), price, wrong, right });
                }
            }
        }
    }

    /// The last resort: a context that names every symbol around the first right case.
    fn whole_window(&self, cases: &[Case], prices: &Prices) -> Result<Option<Context>, [usize; 2]> {
        let Search { sites, table, .. } = *self;
        let Some(&(site, _)) = cases.iter().find(|case| case.1) else { return Ok(None) };
        let exactly = |offset| Some(Condition { offset, class: table.singleton(sites.at(site, offset)?) });
        let mut conditions = Vec::from_iter(self.offsets().filter_map(exactly));
        let mut admitted =
            cases.iter().filter(|case| conditions.iter().all(|c| c.holds(sites, table, case.0)));
        if let Some(rival) = admitted.find(|case| !case.1) {
            return Err([site.row, rival.0.row]);
        }
        let price = prices.settle(&mut conditions, &[site]);
        Ok(Some(Context { conditions, price, wrong: 0, right: 1 }))
    }
}
