//! Pairs that a hypothesis suggests, to make a thin sample characteristic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::learn::semidet::pairs::{Pairs, Rest, StepId, shortlex};
use crate::learn::semidet::teacher::Teacher;
use crate::machine::semidet::{Pair, Sdt};
use crate::{Result, Rng, StateId, Symbol};

/// The most rejected training pairs that are followed up for each step at which they fail.
const REJECTED_PER_STEP: usize = 4;
/// The most states that a thinly attested transition is tried against.
const MAX_GRAFTS: usize = 64;

/// For each step, the shortest remainders of the training pairs that take it.
type Traffic<'a> = BTreeMap<StepId, BTreeSet<(usize, Rest<'a>)>>;

#[derive(Default)]
pub(super) struct Evidence {
    /// Right pairs for the next pass.
    pub confirmed: Vec<Pair>,
    /// How many pairs drawn from the hypothesis were wrong.
    pub wrong: usize,
}

struct Gatherer<'g, 't> {
    sdt: &'g Sdt,
    /// The least way into each state, where the next pass will look for its pairs.
    prefixes: Vec<Pair>,
    teacher: &'g mut Teacher<'t>,
    evidence: Evidence,
}

impl Evidence {
    /// Follows up the training pairs that `sdt` rejects, and tries `checks` pairs on each step.
    pub fn gather(
        sdt: &Sdt,
        pairs: &Pairs,
        teacher: &mut Teacher,
        checks: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        let mut gatherer =
            Gatherer { sdt, prefixes: sdt.least_prefixes(), teacher, evidence: Self::default() };
        let mut training: Vec<Rest> = pairs.items.iter().map(|item| (item.input, item.output)).collect();
        training.sort_unstable_by_key(shortlex);

        let mut traffic = Traffic::new();
        let mut failures: FxHashMap<Option<StepId>, usize> = FxHashMap::default();
        for (input, output) in training {
            let mut last = None;
            let is_accepted = sdt.follow(input, output, |state, input, output| {
                let shortest = traffic.entry(*last.insert((state, input.first().copied()))).or_default();
                shortest.insert((input.len(), (input, output)));
                if shortest.len() > checks {
                    shortest.pop_last();
                }
            });
            if !is_accepted
                && *failures.entry(last).and_modify(|count| *count += 1).or_insert(1) <= REJECTED_PER_STEP
            {
                gatherer.follow_up(input, output)?;
            }
        }
        for (&(state, _), shortest) in &traffic {
            for &(_, (input, output)) in shortest {
                gatherer.propose(state, &[input], &[output])?;
            }
        }
        if checks > 0 {
            gatherer.graft(&traffic, checks)?;
            gatherer.test(checks, rng)?;
        }
        Ok(gatherer.evidence)
    }
}

impl Gatherer<'_, '_> {
    /// Asks about the joined parts after the least way into `state`, and keeps them if they are right.
    fn propose(&mut self, state: StateId, input: &[&[Symbol]], output: &[&[Symbol]]) -> Result<bool> {
        let (before, written) = &self.prefixes[state.index()];
        let pair = ([&before[..], &input.concat()].concat(), [&written[..], &output.concat()].concat());
        let is_right = self.teacher.accepts(&[&pair.0], &[&pair.1])?;
        self.evidence.confirmed.extend(is_right.then_some(pair));
        Ok(is_right)
    }

    /// Proposes what remains of a misjudged pair at each state on its path. Its truth changes at
    /// some step, and the pair on the true side of that step shows the next pass its mistake.
    fn follow_up(&mut self, input: &[Symbol], output: &[Symbol]) -> Result<()> {
        let mut path = Vec::new();
        self.sdt.follow(input, output, |state, input, output| path.push((state, input, output)));
        for (index, &(state, input, output)) in path.iter().enumerate() {
            if !self.propose(state, &[input], &[output])?
                && let Some(&(_, _, rest)) = path.get(index + 1)
                && let Some((step, _)) = self.sdt.states()[state.index()].edge(input[0])
            {
                self.propose(state, &[input], &[&step.output.least(), rest])?;
            }
        }
        Ok(())
    }

    /// Where few training pairs take a transition, finds busier states that accept the rest of one
    /// of them, and proposes those states' other ways on in its place.
    fn graft(&mut self, traffic: &Traffic, checks: usize) -> Result<()> {
        let leaving =
            |state: StateId| traffic.range((state, None)..(StateId(state.0 + 1), None)).map(|step| step.1);
        let mut busiest: Vec<StateId> = (0..self.prefixes.len()).map(StateId::new).collect();
        busiest.sort_by_cached_key(|&state| Reverse(leaving(state).map(BTreeSet::len).sum::<usize>()));
        busiest.truncate(MAX_GRAFTS);
        for (&(source, _), shortest) in traffic.iter().filter(|step| step.1.len() < checks) {
            let Some(&(1.., (input, output))) = shortest.last() else { continue };
            let (letter, rest) = input.split_at(1);
            let splits = busiest
                .iter()
                .flat_map(|&state| (0..=output.len()).map(move |cut| (state, output.split_at(cut))));
            let sdt = self.sdt;
            for (state, (head, _)) in
                splits.filter(|&(state, (_, tail))| sdt.accepts_from(state, rest, tail)).take(checks)
            {
                for &(_, (input, output)) in leaving(state).filter_map(BTreeSet::first) {
                    self.propose(source, &[letter, input], &[head, output])?;
                }
            }
        }
        Ok(())
    }

    /// Draws pairs through every transition, and follows up those that the oracle denies.
    fn test(&mut self, checks: usize, rng: &mut Rng) -> Result<()> {
        for (source, state) in self.sdt.states().iter().enumerate() {
            for (letter, step, target) in &state.edges {
                for _ in 0..checks {
                    let (mut input, mut output) = self.prefixes[source].clone();
                    step.output.draw(rng, &mut output);
                    let rest = self.sdt.draw_from(*target, rng)?;
                    input.extend([*letter].into_iter().chain(rest.0));
                    output.extend(rest.1);
                    if !self.teacher.accepts(&[&input], &[&output])? {
                        self.evidence.wrong += 1;
                        self.follow_up(&input, &output)?;
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
