//! Prefix trees with frequencies, and the rule that gains the bits which a merge saves.

use super::code::{Costs, Sparse, arrow_bits};
use super::labelled::{EVIDENCE, Label, LabelledTree, has_named_classes, is_positive};
use crate::machine::acceptor::Table;
use crate::merge::{Bits, Coded, Fold, Merger, Node, Rule, structure_bits};
use crate::{Result, Sample};

/// The most events that the counts of a tree add up to.
const MOST_EVENTS: f64 = 2e9;
/// The bits that the rest of a fold may be hoped to win back.
const RECOVERABLE: f64 = 36.0;

/// What happened in a state. Rejected strings count for nothing, but leave their label.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(super) struct Tally {
    pub visits: u32,
    pub stops: u32,
    /// The count of its commonest symbol.
    pub peak: u32,
    /// The number of different events: symbols, and stopping.
    kinds: u32,
    pub label: Label,
    cost: f64,
}

/// Labels must agree, and the gain is the fall in code length. Two rejected strings that meet save a
/// label. An arc carries its count.
#[derive(Clone, Debug)]
pub(super) struct Shorten {
    costs: Costs,
    symbols: usize,
    least_gain: f64,
}

impl Shorten {
    pub fn new(costs: Costs, symbols: usize) -> Self {
        // A state with very many symbols loses bits on right merges too, until it has seen each often.
        Self { costs, symbols, least_gain: -4.0 - (symbols / 100) as f64 }
    }

    /// The bits saved by counting two events as one.
    #[inline(always)]
    fn pooled(&self, ours: u32, theirs: u32) -> f64 {
        self.costs.event(ours) + self.costs.event(theirs) - self.costs.event(ours + theirs)
    }
}

impl Rule for Shorten {
    type State = Tally;
    type Arc = u32;

    #[inline]
    fn hopeless(&self) -> f64 {
        self.least_gain - RECOVERABLE
    }

    #[inline(always)]
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        let (ours, label) = (fold.states[kept], fold.states[gone].label);
        if label == Label::NONE {
            return Some(0.0);
        }
        if ours.label == Label::NONE {
            fold.states.set(kept, Tally { label, ..ours });
            return Some(0.0);
        }
        (ours.label == label).then_some(if ours.stops == 0 { EVIDENCE } else { 0.0 })
    }

    #[inline(always)]
    fn join_twins(&self, fold: Fold<Self>, kept: Node, gone: Node, twins: &[(Node, Node)]) -> f64 {
        let (ours, theirs) = (fold.states[kept], fold.states[gone]);
        if theirs.visits == 0 {
            return 0.0;
        }
        let (mut kinds, mut gain) = (ours.kinds + theirs.kinds, ours.cost + theirs.cost);
        if ours.stops > 0 && theirs.stops > 0 {
            (kinds, gain) = (kinds - 1, gain + self.pooled(ours.stops, theirs.stops));
        }
        let mut peak = ours.peak.max(theirs.peak);
        for &(kept_arc, gone_arc) in twins {
            let (ours, theirs) = (fold.arcs[kept_arc], fold.arcs[gone_arc]);
            if ours > 0 && theirs > 0 {
                (kinds, gain) = (kinds - 1, gain + self.pooled(ours, theirs));
            }
            fold.arcs.set(kept_arc, ours + theirs);
            peak = peak.max(ours + theirs);
        }
        let (visits, stops) = (ours.visits + theirs.visits, ours.stops + theirs.stops);
        let cost = self.costs.state(visits, kinds);
        fold.states.set(kept, Tally { visits, stops, peak, kinds, label: ours.label, cost });
        gain - cost
    }
}

impl Coded for Shorten {
    fn least_gain(&self) -> f64 {
        self.least_gain
    }

    fn bits(&self, table: &Table, states: &[Tally], arcs: &[u32]) -> Bits {
        let sum = |bits: &dyn Fn(&Tally) -> f64| states.iter().map(bits).sum::<f64>();
        let Costs::Counts(code) = &self.costs else {
            // One arrow enters from the outside, and one leaves from each accepting state.
            let arrows = 1.0 + sum(&|state| state.kinds.into());
            let data = sum(&|state| f64::from(state.visits) * f64::from(state.kinds.max(1)).log2());
            return Bits { machine: arrows * arrow_bits(self.symbols, states.len()), data };
        };
        let naming = sum(&|state| code.naming(state.kinds));
        let events = arcs.iter().map(|&count| self.costs.event(count)).sum::<f64>();
        let data = events + sum(&|state| state.cost + self.costs.event(state.stops)) - naming;
        let rejecting = sum(&|state| f64::from(state.stops == 0 && state.label != Label::NONE));
        Bits { machine: structure_bits(table) + naming + rejecting * EVIDENCE, data }
    }

    /// The share of arcs that find a new state is learned on the way.
    fn prices(&self, reds: usize, moves: usize, _known: usize) -> [f64; 2] {
        if matches!(self.costs, Costs::Uniform(_)) {
            return [0.0; 2];
        }
        let new = ((reds as f64 + 1.0) / (moves as f64 + 4.0)).min(0.6);
        [(reds as f64 / (1.0 - new)).log2(), -new.log2()]
    }
}

/// The weight of each row, scaled so that the lightest counts at least once.
pub(super) fn frequencies(sample: &Sample) -> Vec<f64> {
    let weights = (0..sample.len()).map(|row| sample.weight(row));
    let events: f64 =
        weights.clone().zip(sample.inputs.strings.iter()).map(|(w, s)| w * (s.len() + 1) as f64).sum();
    let unit = weights.clone().fold(1.0, f64::min).max(events / MOST_EVENTS);
    weights.map(|weight| (weight / unit).max(1e-50)).collect()
}

/// A labelled tree with the number of accepted strings that end at each node.
pub(super) struct CountedTree {
    labelled: LabelledTree,
    stops: Vec<u32>,
    /// The number of things that can happen in a state: a symbol, or stopping with a class.
    possible: usize,
}

impl CountedTree {
    /// Fails if a string has two labels.
    pub fn new(sample: &Sample) -> Result<Self> {
        let labelled = LabelledTree::new(sample)?;
        let mut stops = vec![0.0; labelled.labels.len()];
        for (row, frequency) in frequencies(sample).into_iter().enumerate() {
            if is_positive(sample, row) {
                stops[labelled.tree.ends[row] as usize] += frequency;
            }
        }
        // Labelled samples are seldom fair draws, so their repeats count for less.
        let damp = if sample.labels.is_some() { 0.5 } else { 1.0 };
        let whole = |count: f64| if count > 0.0 { count.powf(damp).round().max(1.0) as u32 } else { 0 };
        let classes = sample.labels.as_ref().filter(|_| has_named_classes(sample));
        let possible = sample.inputs.alphabet().len() + classes.map_or(1, |labels| labels.classes.count());
        Ok(Self { labelled, stops: stops.into_iter().map(whole).collect(), possible })
    }

    /// The count code for this tree, with this Dirichlet parameter.
    pub fn count_code(&self, evenness: u64) -> Costs {
        let strings: usize = self.stops.iter().map(|&stops| stops as usize).sum();
        Costs::Counts(Sparse::new(self.possible, evenness, self.stops.len() + strings))
    }

    /// A merger under the rule that `wrap` makes of `counts`.
    pub fn merger<R>(self, counts: Shorten, wrap: impl FnOnce(Shorten) -> R) -> Merger<R>
    where
        R: Rule<State = Tally, Arc = u32>,
    {
        let LabelledTree { tree, labels } = &self.labelled;
        let visits = tree.subtree_sums(self.stops.clone());
        let mut kinds: Vec<u32> = self.stops.iter().map(|&stops| u32::from(stops > 0)).collect();
        let mut peaks = vec![0; visits.len()];
        for (&parent, &visits) in tree.parents.iter().zip(&visits).skip(1) {
            kinds[parent as usize] += u32::from(visits > 0);
            peaks[parent as usize] = visits.max(peaks[parent as usize]);
        }
        let tally = |node: usize| Tally {
            visits: visits[node],
            stops: self.stops[node],
            peak: peaks[node],
            kinds: kinds[node],
            label: labels[node],
            cost: counts.costs.state(visits[node], kinds[node]),
        };
        let states = (0..visits.len()).map(tally).collect();
        drop((kinds, peaks));
        Merger::new(tree, wrap(counts), states, visits.clone(), visits)
    }
}
