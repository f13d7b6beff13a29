//! ALERGIA (Carrasco and Oncina): merges states whose frequencies a Hoeffding test cannot tell apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counts::{CountedTree, Shorten, Tally};
use super::{alarm, traces};
use crate::merge::{Coded, Fold, Node, Rule};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample};

/// Learns a probabilistic DFA from traces, by merging states whose frequencies agree. It scores any
/// trace, and says where an anomalous one leaves the model.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alergia {
    /// The significance level of the test that keeps two states apart. Lower gives fewer states. It is small
    /// because one merge makes many tests.
    #[schemars(range(min = 1e-300, max = 1.0))]
    pub alpha: f64,
    /// The share of normal traces that may be rejected, calibrated on held-out traces. Without it, a
    /// trace is rejected for any event never seen in its state.
    #[schemars(range(min = 0.0, max = 0.5))]
    pub false_alarms: Option<f64>,
}

impl Default for Alergia {
    fn default() -> Self {
        Self { alpha: 1e-5, false_alarms: None }
    }
}

/// Two states conflict if the frequency of some event differs by more than Hoeffding's bound.
struct Hoeffding {
    /// The bound for states visited once, halved.
    spread: f64,
    /// Pools the counts, and ranks the merges that pass.
    counts: Shorten,
}

impl Hoeffding {
    fn tells_apart(&self, fold: &Fold<Self>, kept: Node, gone: Node) -> bool {
        let (ours, theirs) = (fold.states[kept], fold.states[gone]);
        let (our_total, their_total) = (f64::from(ours.visits), f64::from(theirs.visits));
        let bound = self.spread * (our_total.sqrt().recip() + their_total.sqrt().recip());
        if bound >= 1.0 {
            return false;
        }
        let differ = |a: u32, b: u32| (f64::from(a) / our_total - f64::from(b) / their_total).abs() > bound;
        let mut unmatched = ours.visits - ours.stops;
        let some_symbol = fold.shape.arcs(gone).any(|arc| {
            let count = fold.shape.find(kept, fold.shape.symbol(arc)).map_or(0, |twin| fold.arcs[twin]);
            unmatched -= count;
            differ(count, fold.arcs[arc])
        });
        // A symbol that `gone` lacks is no commoner than the peak, or than all such symbols together.
        let lacking = |&arc: &Node| fold.shape.find(gone, fold.shape.symbol(arc)).is_none();
        some_symbol
            || differ(ours.stops, theirs.stops)
            || differ(unmatched.min(ours.peak), 0)
                && fold.shape.arcs(kept).any(|arc| differ(fold.arcs[arc], 0) && lacking(&arc))
    }
}

impl Rule for Hoeffding {
    type State = Tally;
    type Arc = u32;

    #[inline]
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        (!self.tells_apart(&fold, kept, gone)).then_some(0.0)
    }

    #[inline]
    fn join_twins(&self, fold: Fold<Self>, kept: Node, gone: Node, twins: &[(Node, Node)]) -> f64 {
        let Fold { shape, states, arcs } = fold;
        self.counts.join_twins(Fold { shape, states, arcs }, kept, gone, twins)
    }
}

impl Learner for Alergia {
    const NAME: &'static str = "alergia";
    const TAKES: &'static [DataKind] = &[DataKind::Unlabelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        match self.false_alarms {
            None => self.merge(sample, control),
            Some(target) => {
                let learn = |part: &Sample, control: &Control| self.merge(part, control);
                alarm::calibrated(sample, target, control, learn, learn)
            }
        }
    }
}

impl Alergia {
    fn merge(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let tree = CountedTree::new(sample)?;
        let counts = Shorten::new(tree.count_code(1), sample.inputs.alphabet().len());
        let spread = (0.5 * (2.0 / self.alpha).ln()).sqrt();
        let mut merger = tree.merger(counts, |counts| Hoeffding { spread, counts });
        let moves = merger.merge_greedily(merger.rule().counts.least_gain(), control);
        Ok(traces::outline(sample, &merger).unwrap_or_else(|| traces::model(sample, &merger, &moves)))
    }
}
