//! A machine under construction: settled transitions, and pools of pairs waiting at the others.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Bound::{Excluded, Unbounded};

use super::Setting;
use super::profile::{Openings, Profile};
use super::stage::Stage;
use crate::learn::semidet::pairs::{Item, Rest, StepId, clashes, is_rare, merge_repeats, weight};
use crate::machine::semidet::{OutputSet, Product, Sdt, State, Step};
use crate::{StateId, Symbol};

/// A state's profile stops growing at this weight, and sees this many steps of a long pair.
const PROFILE_WEIGHT: f64 = 20_000.0;
const PROFILE_STEPS: usize = 8;

#[derive(Default)]
pub(super) struct Draft<'a> {
    pub states: Vec<DraftState<'a>>,
    /// The pending transitions by weight. An entry is stale once its pool has grown.
    queue: BinaryHeap<(u64, std::cmp::Reverse<StepId>)>,
    /// The weight of the pairs that were set aside.
    pub lost: f64,
}

#[derive(Default)]
pub(super) struct DraftState<'a> {
    steps: BTreeMap<Option<Symbol>, DraftStep<'a>>,
    pub profile: Profile,
    pub weight: f64,
}

#[derive(Default)]
struct DraftStep<'a> {
    weight: f64,
    settled: Option<(Product, StateId)>,
    /// The pairs that wait here, past the letter. Those at the end of the input wait for good.
    pool: BTreeMap<Rest<'a>, f64>,
    openings: Openings,
}

impl<'a> Draft<'a> {
    /// The pending transition with the most pairs, and those pairs.
    pub fn take_heaviest(&mut self) -> Option<(StepId, Vec<Item<'a>>)> {
        loop {
            let (_, std::cmp::Reverse(id)) = self.queue.pop()?;
            let step = self.step(id);
            if !step.pool.is_empty() {
                return Some((id, items(&std::mem::take(&mut step.pool))));
            }
        }
    }

    fn step(&mut self, (state, letter): StepId) -> &mut DraftStep<'a> {
        self.states[state.index()].steps.entry(letter).or_default()
    }

    /// Follows `item` from `state` along settled transitions, to the step where it must wait.
    /// Gives that step, what remains, and the cost of the choices. `visit` sees each state on the way.
    fn walk<'i>(
        &self,
        mut state: StateId,
        mut item: Item<'i>,
        mut visit: impl FnMut(StateId, &Item<'i>),
    ) -> Option<(StepId, Item<'i>, f64)> {
        let mut cost = 0.0;
        loop {
            visit(state, &item);
            let letter = item.input.first().copied();
            item.input = item.input.get(1..).unwrap_or_default();
            let Some((output, target)) =
                self.states[state.index()].steps.get(&letter).and_then(|step| step.settled.as_ref())
            else {
                return Some(((state, letter), item, cost));
            };
            let (rest, score) = output.strip_scored(item.output)?;
            (state, item.output, cost) = (*target, rest, cost - score);
        }
    }

    /// The nats that `item` costs from `state`, with even odds soon after the settled transitions.
    pub fn cost(&self, state: StateId, item: &Item, setting: &Setting) -> Option<f64> {
        let mut letters = 0.0;
        let ((state, letter), rest, choices) = self.walk(state, *item, |state, item| {
            let state = &self.states[state.index()];
            let taken = state.steps.get(&item.input.first().copied()).map_or(0.0, |step| step.weight);
            letters -= ((taken + 0.5) / (state.weight + 0.5 * state.steps.len() as f64 + 0.5)).ln();
        })?;
        let literal = setting.literal(&rest);
        let beyond = match self.states[state.index()].steps.get(&letter) {
            None => literal,
            Some(step) if letter.is_some() => {
                literal - step.openings.saving(rest.output, setting.output_symbol)
            }
            Some(stop) => match stop.pool.get(&(rest.input, rest.output)) {
                Some(seen) => (stop.weight / seen).ln(),
                None => literal + stop.weight.ln_1p(),
            },
        };
        Some(letters + choices + beyond)
    }

    /// Points the transition `id` at `target`, writing the sets of `stage`, and moves its pairs on.
    /// Changes nothing if too many of them fail to parse, or clash where they arrive.
    pub fn merge(
        &mut self,
        id: StepId,
        total: f64,
        stage: &Stage<'a>,
        target: StateId,
        setting: &Setting,
    ) -> bool {
        self.step(id).settled = Some((stage.sets.iter().cloned().collect(), target));
        let mut failed = total - weight(&stage.rest);
        let mut arrivals: BTreeMap<StepId, Vec<Item>> = BTreeMap::new();
        for item in &stage.rest {
            match self.walk(target, *item, |_, _| {}) {
                Some((at, rest, _)) => arrivals.entry(at).or_default().push(rest),
                None => failed += item.weight,
            }
        }
        for (at, arrived) in &mut arrivals {
            merge_repeats(arrived);
            failed +=
                clashes(arrived).map(|(shorter, longer)| shorter.weight.min(longer.weight)).sum::<f64>();
            if let Some(step) = self.states[at.0.index()].steps.get(&at.1) {
                failed += arrived.iter().map(|item| step.clash(item)).sum::<f64>();
            }
        }
        let is_sound = setting.excuses(failed, total);
        if is_sound {
            self.lost += total - weight(&stage.rest);
            self.admit(target, &stage.rest, setting);
        } else {
            self.step(id).settled = None;
        }
        is_sound
    }

    /// Makes a state of the pairs of `stage`, as the target of `id` if that is given.
    pub fn promote(&mut self, id: Option<StepId>, total: f64, stage: &Stage<'a>, setting: &Setting) {
        let target = StateId::new(self.states.len());
        self.states.push(DraftState::default());
        if let Some(id) = id {
            self.step(id).settled = Some((stage.sets.iter().cloned().collect(), target));
        }
        self.lost += total - weight(&stage.rest);
        self.admit(target, &stage.rest, setting);
    }

    /// Counts `items` at every state on their way from `start`, and leaves them in pools.
    fn admit(&mut self, start: StateId, items: &[Item<'a>], setting: &Setting) {
        // A profile takes all of a batch or none, since the batch is sorted.
        let mut is_open = rustc_hash::FxHashMap::default();
        let (mut path, mut grown) = (Vec::new(), Vec::new());
        for item in items {
            path.clear();
            let Some((at, rest, _)) = self.walk(start, *item, |state, item| path.push((state, *item))) else {
                self.lost += item.weight;
                continue;
            };
            for (index, (id, item)) in path.iter().enumerate() {
                let state = &mut self.states[id.index()];
                if index < PROFILE_STEPS
                    && *is_open.entry(*id).or_insert(state.profile.total < PROFILE_WEIGHT)
                {
                    state.profile.add(item, setting.lengths);
                }
                state.weight += item.weight;
                self.step((*id, item.input.first().copied())).weight += item.weight;
            }
            *self.step(at).pool.entry((rest.input, rest.output)).or_default() += rest.weight;
            self.step(at).openings.add(&rest);
            grown.extend(at.1.map(|_| at));
        }
        grown.sort_unstable();
        grown.dedup();
        for id in grown {
            // Weights are positive, so their bits have their order.
            let weight = self.step(id).weight.to_bits();
            self.queue.push((weight, std::cmp::Reverse(id)));
        }
    }

    /// The settled transitions. The final outputs are the remainders that are not put down to noise.
    pub fn finish(&self, initial: &Stage, setting: &Setting) -> Sdt {
        let state = |state: &DraftState| State {
            edges: (state.steps.iter())
                .filter_map(|(&letter, step)| {
                    let (output, target) = step.settled.clone()?;
                    Some((letter?, Step::new(output), target))
                })
                .collect(),
            stop: state
                .steps
                .get(&None)
                .and_then(|stop| final_set(items(&stop.pool), setting))
                .map(Step::new),
        };
        Sdt::new(initial.sets.iter().cloned().collect(), self.states.iter().map(state).collect())
    }
}

impl<'a> DraftStep<'a> {
    /// The weight that must go if the new `item` joins the pool.
    fn clash(&self, item: &Item<'a>) -> f64 {
        let key = (item.input, item.output);
        let own = self.pool.get(&key).copied().unwrap_or(0.0);
        let neighbours =
            [self.pool.range(..key).next_back(), self.pool.range((Excluded(key), Unbounded)).next()];
        let rivals = neighbours.into_iter().flatten().filter(|((input, output), _)| {
            *input == item.input && (output.starts_with(item.output) || item.output.starts_with(output))
        });
        rivals.map(|(_, &rival)| (own + item.weight).min(rival) - own.min(rival)).sum()
    }
}

fn items<'a>(pool: &BTreeMap<Rest<'a>, f64>) -> Vec<Item<'a>> {
    pool.iter().map(|(&(input, output), &weight)| Item { input, output, weight }).collect()
}

fn final_set(mut outputs: Vec<Item>, setting: &Setting) -> Option<OutputSet> {
    let total = weight(&outputs);
    outputs.retain(|item| !is_rare(item.weight, total, setting.test.noise));
    loop {
        let lighter = clashes(&outputs).map(|(a, b)| if a.weight < b.weight { a.output } else { b.output });
        let mut lighter: Vec<&[Symbol]> = lighter.collect();
        if lighter.is_empty() {
            return OutputSet::new(outputs.iter().map(|item| item.output)).ok();
        }
        lighter.sort_unstable();
        outputs.retain(|item| lighter.binary_search(&item.output).is_err());
    }
}
