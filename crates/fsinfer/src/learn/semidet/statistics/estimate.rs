//! Probabilities for a machine, and the code length by which machines compete.

use std::collections::BTreeMap;

use super::Setting;
use crate::Symbol;
use crate::learn::semidet::pairs::{Item, weight};
use crate::machine::semidet::{OutputSet, Product, Sdt, State, Step};

/// A machine with the probabilities that the sample gives it.
pub(super) struct Estimate {
    pub sdt: Sdt,
    /// The nats of the machine, the pairs that it accepts, and those that it does not.
    pub cost: f64,
    /// The weight of the pairs that it does not accept.
    pub lost: f64,
}

/// How often a step, and each member of each of its sets, is used.
struct Usage<'s> {
    output: &'s Product,
    uses: f64,
    members: Vec<Vec<f64>>,
}

impl<'s> Usage<'s> {
    fn new(output: &'s Product) -> Self {
        Self {
            output,
            uses: 0.0,
            members: output.factors().iter().map(|set| vec![0.0; set.count()]).collect(),
        }
    }

    fn add(&mut self, mut text: &[Symbol], weight: f64) {
        self.uses += weight;
        for (set, counts) in self.output.factors().iter().zip(&mut self.members) {
            let index = set.position(text).expect("the pair is accepted");
            counts[index] += weight;
            text = &text[set.member(index).len()..];
        }
    }

    /// The members that are used, with their shares. Adds their cost and that of choosing them.
    fn product(&self, cost: &mut f64, setting: &Setting) -> Product {
        let sets = self.output.factors().iter().zip(&self.members).filter_map(|(set, counts)| {
            let used: Vec<_> =
                set.members().zip(counts.iter().copied()).filter(|member| member.1 > 0.0).collect();
            let symbols =
                used.iter().map(|member| member.0.len()).sum::<usize>() + used.len().saturating_sub(1);
            *cost += symbols as f64 * setting.output_symbol + choice_cost(used.iter().map(|member| member.1));
            OutputSet::weighted(&used).ok()
        });
        sets.collect()
    }
}

/// The nats of choices made this many times each, their probabilities included.
fn choice_cost(counts: impl Iterator<Item = f64> + Clone) -> f64 {
    let counts = counts.filter(|&count| count > 0.0);
    let total: f64 = counts.clone().sum();
    let parameters = counts.clone().count().saturating_sub(1) as f64;
    counts.map(|count| count * (total / count).ln()).sum::<f64>() + parameters * 0.5 * total.ln_1p()
}

impl Estimate {
    pub fn new(sdt: &Sdt, items: &[Item], setting: &Setting) -> Self {
        let mut initial = Usage::new(sdt.initial());
        let mut usages: Vec<Vec<Usage>> = sdt
            .states()
            .iter()
            .map(|state| state.steps().map(|step| Usage::new(&step.0.output)).collect())
            .collect();
        let (accepted, rejected): (Vec<Item>, Vec<Item>) =
            items.iter().partition(|item| sdt.accepts(item.input, item.output));
        let mut lengths: BTreeMap<usize, f64> = BTreeMap::new();
        for item in &accepted {
            initial.add(item.output, item.weight);
            *lengths.entry(item.input.len()).or_default() += item.weight;
            sdt.follow(item.input, item.output, |id, input, output| {
                let state = &sdt.states()[id.index()];
                let edge = |letter: &Symbol| {
                    usize::from(state.stop.is_some()) + state.edges.partition_point(|edge| edge.0 < *letter)
                };
                usages[id.index()][input.first().map_or(0, edge)].add(output, item.weight);
            });
        }

        let lost = weight(&rejected);
        let mut cost = rejected.iter().map(|item| item.weight * setting.literal(item)).sum::<f64>()
            + choice_cost([lost, weight(&accepted)].into_iter());
        // The lengths of inputs are coded by the states or apart from them, whichever is shorter.
        let (mut by_state, mut apart) = (0.0, choice_cost(lengths.values().copied()));
        let initial = initial.product(&mut cost, setting);
        let mut states = Vec::new();
        for (old, usages) in sdt.states().iter().zip(&usages) {
            let uses = usages.iter().map(|usage| usage.uses);
            by_state += choice_cost(uses.clone());
            apart += choice_cost(uses.clone().skip(usize::from(old.stop.is_some())));
            let (total, mut state) = (uses.sum::<f64>(), State::default());
            for ((_, next), usage) in old.steps().zip(usages).filter(|(_, usage)| usage.uses > 0.0) {
                cost += setting.input_symbol + (sdt.states().len() as f64).ln() + setting.output_symbol;
                let step =
                    Step { output: usage.product(&mut cost, setting), probability: usage.uses / total };
                match next {
                    Some((letter, target)) => state.edges.push((letter, step, target)),
                    None => state.stop = Some(step),
                }
            }
            states.push(state);
        }
        Self { sdt: Sdt::with_probabilities(initial, states), cost: cost + f64::min(by_state, apart), lost }
    }
}
