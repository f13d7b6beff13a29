//! RPNI (Oncina and García) and evidence-driven state merging (Lang, Pearlmutter and Price).

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::labelled::{self, Agree, Label, LabelledTree};
use crate::merge::{Merger, Move, Node, Order};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample};

/// Merges each state, shortest prefix first, into the first that fits. It finds the smallest machine
/// whenever the sample is characteristic.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rpni {}

impl Learner for Rpni {
    const NAME: &'static str = "rpni";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut merger = LabelledTree::new(sample)?.merger(|_| 0.0);
        let moves = merger.greedy(Order::Shortest, control, |merger, blue| Some(merger.first_fit(blue)));
        Ok(labelled::model(sample, &merger, &moves, Label::class))
    }
}

/// Evidence-driven state merging: makes the merge on which the most labels agree. It is fast, and needs
/// far fewer strings than rpni.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Edsm {
    /// Score every blue node at each step, not only the one with the most strings. This is slower, and
    /// succeeds on sparser samples.
    pub all_blue: bool,
}

impl Learner for Edsm {
    const NAME: &'static str = "edsm";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut merger = LabelledTree::new(sample)?.merger(|_| 1.0);
        let moves = if self.all_blue {
            blue_fringe(&mut merger, control)
        } else {
            merger.merge_greedily(-1.0, control)
        };
        Ok(labelled::model(sample, &merger, &moves, Label::class))
    }
}

/// Promotes a blue node that fits nowhere, or else makes the best merge of all.
fn blue_fringe(merger: &mut Merger<Agree>, control: &Control) -> Vec<(Node, Move)> {
    // A conflict never heals.
    let mut conflicts = FxHashSet::default();
    let mut moves = Vec::new();
    loop {
        let (mut blues, reds): (Vec<Node>, _) = (merger.blues().collect(), merger.reds().to_vec());
        blues.sort_unstable_by_key(|&blue| (u32::MAX - merger.weight(blue), blue));
        let mut best = (-1.0, None);
        for blue in blues {
            if control.should_stop() {
                return moves;
            }
            let mut fits = false;
            for &red in &reds {
                if conflicts.contains(&(red, blue)) {
                    continue;
                }
                let Some(evidence) = merger.score(red, blue) else {
                    conflicts.insert((red, blue));
                    continue;
                };
                fits = true;
                if evidence > best.0 {
                    best = (evidence, Some((blue, Move::Merge(red))));
                }
            }
            if !fits {
                best.1 = Some((blue, Move::Promote));
                break;
            }
        }
        let Some((blue, action)) = best.1 else { return moves };
        merger.apply(blue, action);
        moves.push((blue, action));
        control.progress("merging states", moves.len() as u64, None);
    }
}
