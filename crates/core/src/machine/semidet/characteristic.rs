//! The characteristic sample: pairs from which translation queries recover a machine.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use super::compare::separate;
use super::{OutputSet, Pair, Product, Sdt, Step};
use crate::{Error, Result, StateId, Symbol};

/// The most symbols in a characteristic sample.
const MAX_SYMBOLS: usize = 100_000_000;

impl Sdt {
    /// Pairs of this relation, sorted, from which the learner with queries finds its canonical
    /// form, whatever other pairs of the relation join them.
    ///
    /// Each canonical transition, and the initial output, is continued in three ways: by the star
    /// of its least completion, which shows every prime; by a pair that shows that no further
    /// prime is shared; and by the pairs that tell its target from other states.
    pub fn characteristic_pairs(&self) -> Result<Vec<Pair>> {
        let sdt = self.canonical();
        if sdt.states.is_empty() {
            return Ok(Vec::new());
        }
        let mut witnesses = sdt.separating_witnesses();
        for (state, witnesses) in witnesses.iter_mut().enumerate() {
            witnesses.extend(sdt.stop_witness(StateId::new(state)));
        }
        let (mut sample, mut symbols) = (BTreeSet::new(), 0);
        let mut show = |input: &[Symbol], before: &[Symbol], output: &Product, target: Option<StateId>| {
            let suffix = target.map_or(Vec::new(), |target| sdt.least_suffix(target));
            let after = target.and_then(|target| sdt.translations_from(target, &suffix));
            let whole: Product = output.clone().into_iter().chain(after.into_iter().flatten()).collect();
            let rays = 1 + whole.factors().iter().map(|set| set.count() - 1).sum::<usize>();
            let witnesses = target.map_or(&[][..], |target| &witnesses[target.index()]);
            symbols +=
                (rays + witnesses.len()) * (input.len() + suffix.len() + before.len() + whole.least().len());
            if symbols > MAX_SYMBOLS {
                return Err(Error::Limit(format!(
                    "the characteristic sample would exceed {MAX_SYMBOLS} symbols; draw random pairs instead"
                )));
            }
            sample.extend(whole.star().iter().map(|ray| ([input, &suffix].concat(), [before, ray].concat())));
            let least = output.least();
            sample.extend(
                witnesses.iter().map(|pair| ([input, &pair.0].concat(), [before, &least, &pair.1].concat())),
            );
            Ok(())
        };
        show(&[], &[], &sdt.initial, Some(StateId(0)))?;
        for (state, (input, before)) in sdt.states.iter().zip(sdt.least_prefixes()) {
            for (Step { output, .. }, next) in state.steps() {
                let input: Vec<Symbol> = input.iter().copied().chain(next.map(|next| next.0)).collect();
                show(&input, &before, output, next.map(|next| next.1))?;
            }
        }
        Ok(sample.into_iter().collect())
    }

    /// For each canonical state, pairs that it accepts, such that of any two states one holds a
    /// pair that the other rejects. One pair splits a whole block of states, so few are needed.
    fn separating_witnesses(&self) -> Vec<Vec<Pair>> {
        let mut witnesses = vec![Vec::new(); self.states.len()];
        let mut blocks = vec![(0..self.states.len()).map(StateId::new).collect::<Vec<_>>()];
        let nothing = Product::default();
        while let Some(block) = blocks.pop() {
            let [first, second, ..] = block[..] else { continue };
            let witness = separate([self; 2], [Some(first), Some(second)], [&nothing; 2]);
            let pair = witness.expect("canonical states differ").pair;
            let (accepting, others): (Vec<_>, _) =
                block.into_iter().partition(|&state| self.accepts_from(state, &pair.0, &pair.1));
            accepting.iter().for_each(|state| witnesses[state.index()].push(pair.clone()));
            blocks.extend([accepting, others]);
        }
        witnesses
    }

    /// A pair from the canonical `state` which shows that the first prime on its least suffix is
    /// not shared: the output begins with no member, or does not allow every member in that place.
    fn stop_witness(&self, state: StateId) -> Option<Pair> {
        let prime = self.translations_from(state, &self.least_suffix(state))?.into_iter().next()?;
        let input = self.input_avoiding(state, &prime)?;
        let outputs = self.translations_from(state, &input)?;
        let head = prime.least();
        let Some(tails) = outputs.after(head) else { return Some((input, outputs.least())) };
        let mut output = outputs.separate(&[prime.clone()].into_iter().chain(tails).collect())?;
        if !outputs.contains(&output) {
            output = [head, Product::from(prime.clone()).strip(&output)?].concat();
        }
        Some((input, output))
    }

    /// An input accepted from `state` whose first prime is not `prime`.
    fn input_avoiding(&self, state: StateId, prime: &OutputSet) -> Option<Vec<Symbol>> {
        let mut queue = VecDeque::from([(state, Vec::new())]);
        let mut seen = FxHashSet::default();
        while let Some((state, input)) = queue.pop_front() {
            for (step, next) in self.states[state.index()].steps() {
                let longer = |letter| [&input[..], &[letter]].concat();
                match (step.output.factors().first(), next) {
                    (Some(first), _) if first == prime => {}
                    (_, None) => return Some(input),
                    (Some(_), Some((letter, target))) => {
                        return Some([longer(letter), self.least_suffix(target)].concat());
                    }
                    (None, Some((letter, target))) if seen.insert(target) => {
                        queue.push_back((target, longer(letter)))
                    }
                    (None, Some(_)) => {}
                }
            }
        }
        None
    }
}
