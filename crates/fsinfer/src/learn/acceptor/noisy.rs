//! Merging when some labels are wrong: a state's strings vote on its class.

use super::Beam;
use super::beam::{Chance, Effort, Found};
use super::labelled::{Label, LabelledTree};
use super::suspects::majority_rows;
use crate::machine::acceptor::Table;
use crate::merge::{Bits, Coded, Fold, Merger, Node, Rule, structure_bits};
use crate::sample::Class;
use crate::{Control, Error, Result, Sample};

/// The most classes among which wrong labels are found.
const MOST_CLASSES: usize = 8;

/// Each of `K` classes is a state's own with equal chance, and each label is wrong with a fixed one.
#[derive(Clone, Debug)]
struct Vote<const K: usize> {
    classes: usize,
    /// The bits for a right label, and the further bits for a wrong one.
    right: f64,
    wrong: f64,
    /// The relative likelihood of a class that trails by so many votes.
    trailing: [f64; 32],
}

/// The votes for each class.
type Ballot<const K: usize> = [u32; K];

impl<const K: usize> Vote<K> {
    fn new(classes: usize, noise: f64) -> Self {
        let wrong = ((1.0 - noise) * (classes - 1) as f64 / noise).log2();
        let trailing = std::array::from_fn(|votes| (-wrong * votes as f64).exp2());
        Self { classes, right: -(1.0 - noise).log2(), wrong, trailing }
    }

    /// The bits for these labels, beyond those that as many right ones would take.
    #[inline]
    fn cost(&self, ballot: Ballot<K>) -> f64 {
        let (most, all) = (ballot.into_iter().fold(0, u32::max), ballot.into_iter().sum::<u32>());
        let likelihood = |votes: &u32| self.trailing.get((most - votes) as usize).unwrap_or(&0.0);
        let mean = ballot[..self.classes].iter().map(likelihood).sum::<f64>() / self.classes as f64;
        f64::from(all - most) * self.wrong - mean.log2()
    }
}

impl<const K: usize> Rule for Vote<K> {
    /// The votes, and their cost.
    type State = (Ballot<K>, f32);
    type Arc = ();

    #[inline]
    fn hopeless(&self) -> f64 {
        -25.0
    }

    #[inline]
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        let (ours, theirs) = (fold.states[kept], fold.states[gone]);
        if theirs.0 == [0; K] {
            return Some(0.0);
        }
        let ballot = std::array::from_fn(|class| ours.0[class] + theirs.0[class]);
        let cost = if ours.0 == [0; K] { theirs.1 } else { self.cost(ballot) as f32 };
        fold.states.set(kept, (ballot, cost));
        Some(f64::from(ours.1 + theirs.1 - cost))
    }
}

impl<const K: usize> Coded for Vote<K> {
    fn least_gain(&self) -> f64 {
        -1.0
    }

    fn bits(&self, table: &Table, states: &[Self::State], _: &[()]) -> Bits {
        let bits =
            |state: &Self::State| self.cost(state.0) + self.right * f64::from(state.0.iter().sum::<u32>());
        Bits { machine: structure_bits(table), data: states.iter().map(bits).sum() }
    }
}

pub(super) fn find(beam: &Beam, sample: &Sample, effort: Effort, control: &Control) -> Result<Found> {
    match sample.labels.as_ref().map_or(2, |labels| labels.classes.count()) {
        0..=2 => search(Vote::<2>::new(2, beam.noise), beam, sample, effort, control),
        classes @ ..=MOST_CLASSES => {
            search(Vote::<MOST_CLASSES>::new(classes, beam.noise), beam, sample, effort, control)
        }
        _ => Err(Error::Limit(format!("--noise takes at most {MOST_CLASSES} classes; leave it out"))),
    }
}

fn search<const K: usize>(
    rule: Vote<K>,
    beam: &Beam,
    sample: &Sample,
    effort: Effort,
    control: &Control,
) -> Result<Found> {
    // Repeats of a string are no independent witnesses.
    let tree = LabelledTree::new(&sample.select(&majority_rows(sample)))?;
    let state = |label: &Label| {
        let ballot = std::array::from_fn(|class| u32::from(label.0 == class as u32));
        (ballot, if *label == Label::NONE { 0.0 } else { rule.cost(ballot) as f32 })
    };
    let states: Vec<_> = tree.labels.iter().map(state).collect();
    let arcs = vec![(); states.len()];
    let merger = Merger::new(&tree.tree, rule, states, arcs, tree.weights());
    let winner = |(ballot, _): (Ballot<K>, f32)| {
        (0..K)
            .rev()
            .filter(|&class| ballot[class] > 0)
            .max_by_key(|&class| ballot[class])
            .map(|class| Class(class as u32))
    };
    Ok(beam.search(merger, winner, Chance::of(&tree.class_sizes()), sample, effort, control))
}
