//! State merging by minimum description length, which needs no rejected strings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::code::{Code, Costs, arrow_bits};
use super::counts::{CountedTree, Shorten, trace_machine};
use super::{alarm, labelled};
use crate::merge::Search;
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// The number of states at which the textbook code prices an arrow while searching.
const TYPICAL_STATES: usize = 7;
/// The Dirichlet parameter for labelled samples, whose damped counts are more even than real ones.
const DAMPED_EVENNESS: u64 = 4;
/// The work that the search may do for each hypothesis of its width.
const WORK_PER_WIDTH: u64 = 400_000;

/// Finds the machine that, with the accepted strings encoded by it, takes the fewest bits. Rejected
/// strings are not needed, and are constraints if there are any.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mdl {
    /// How strings are encoded: by each state's counts, or with all its choices alike.
    pub code: Code,
    /// The most hypotheses searched at once; 1 is greedy.
    #[schemars(range(min = 1, max = 100_000))]
    pub width: usize,
    /// For unlabelled traces: the share of normal ones that may be rejected, calibrated on held-out
    /// traces. Without it, a trace is rejected for any event never seen in its state.
    #[schemars(range(min = 0.0, max = 0.5))]
    pub false_alarms: Option<f64>,
}

impl Default for Mdl {
    fn default() -> Self {
        Self { code: Code::default(), width: 64, false_alarms: None }
    }
}

impl Learner for Mdl {
    const NAME: &'static str = "mdl";
    const TAKES: &'static [DataKind] = &[DataKind::Unlabelled, DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        match self.false_alarms {
            None => self.search(sample, control),
            Some(_) if sample.labels.is_some() => {
                Err(Error::Usage("--false-alarms is for traces without labels; leave it out".into()))
            }
            Some(target) => {
                alarm::calibrated(sample, target, control, |part, control| self.search(part, control))
            }
        }
    }
}

impl Mdl {
    fn search(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let tree = CountedTree::new(sample)?;
        let symbols = sample.inputs.alphabet().len();
        let costs = match self.code {
            Code::Counts => tree.count_code(if sample.labels.is_some() { DAMPED_EVENNESS } else { 1 }),
            Code::Uniform => Costs::Uniform(arrow_bits(symbols, TYPICAL_STATES)),
        };
        let rule = Shorten { costs: costs.clone(), symbols };
        let mut search = Search::new(tree.merger(&costs, rule), u64::MAX, control);
        search.improve(self.width, self.width as u64 * WORK_PER_WIDTH);

        let (bits, history) = (search.bits(), search.course());
        let (merger, moves) = search.finish();
        let mut model = if sample.labels.is_some() {
            labelled::model(sample, &merger, &moves, |state| state.label.class())
        } else {
            let mut model = Model::new(trace_machine(sample, merger.table().0), sample.signature());
            labelled::record_moves(&mut model, &merger, &moves);
            model
        };
        labelled::record_bits(&mut model, &history);
        model.note(format!(
            "The shortest code found takes {:.1} bits: {:.1} for the machine and {:.1} for the data.",
            bits.total(),
            bits.machine,
            bits.data
        ));
        Ok(model)
    }
}
