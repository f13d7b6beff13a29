//! The smallest machine that fits the sample, with a proof.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::beam;
use super::labelled::{self, Label, LabelledTree};
use crate::merge::{Move, Order, Prover, Search, Verdict};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample};

/// The work of a proof when there is no time limit: a minute or two.
const BUDGET: u64 = 10_000_000_000;

/// Finds the smallest DFA that fits every label, and proves that none is smaller. If time runs out, it
/// gives the best machine found and both bounds.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exact {}

impl Learner for Exact {
    const NAME: &'static str = "exact";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        Self::within(sample, if control.time_left().is_some() { u64::MAX } else { BUDGET }, control)
    }
}

impl Exact {
    /// Raises the lower bound a state at a time, while ever wider beams lower the upper one, until they meet
    /// or the proof has taken `budget` work.
    pub(crate) fn within(sample: &Sample, budget: u64, control: &Control) -> Result<Model> {
        let mut merger = beam::merger(LabelledTree::new(sample)?);
        let mut search = Search::new(merger.clone(), u64::MAX, control);
        // A node that fits no red one is a new state in every solution.
        let forced = merger.greedy(Order::Heaviest, control, |merger, blue| {
            Some(merger.first_fit(blue)).filter(|&action| action == Move::Promote)
        });
        let (mut least, mut width, mut found) = (merger.reds().len(), 4, None);
        let mut prover = Prover::new(merger);
        while found.is_none() && least < search.states() {
            control.progress("ruling out sizes", least as u64, Some(search.states() as u64));
            if search.work < prover.work / 4 {
                search.beam(width, usize::MAX, u64::MAX);
                search.rebuild(32, search.work * 5 / 4);
                width *= 3;
                if !control.should_stop() {
                    continue;
                }
            }
            match prover.solve_within(least, budget, control) {
                Verdict::Found(moves) => found = Some(moves),
                Verdict::Impossible => least += 1,
                Verdict::Unknown => break,
            }
        }

        let (merger, moves) = match found {
            Some(moves) => (prover.finish(&moves), [forced, moves].concat()),
            None => search.finish(),
        };
        let mut model = labelled::model(sample, &merger, &moves, Label::class);
        let states = model.machine().size().states;
        model.fact("minimal", least == states);
        model.fact("lower_bound", least);
        model.fact("upper_bound", states);
        model.note(if least == states {
            format!("proved minimal: no DFA with fewer states than {states} fits the sample")
        } else {
            format!("best found, not proved: the smallest DFA has from {least} to {states} states")
        });
        Ok(model)
    }
}
