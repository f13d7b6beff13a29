//! State merging by minimum description length, which needs no rejected strings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::code::{Code, Costs, arrow_bits};
use super::counts::{CountedTree, Shorten};
use super::{alarm, labelled, traces};
use crate::merge::Search;
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// The number of states at which the textbook code prices an arrow while searching.
const TYPICAL_STATES: usize = 7;
/// The Dirichlet parameter for labelled samples, whose damped counts are more even than real ones.
const DAMPED_EVENNESS: u64 = 4;
/// The work that the search may do for each hypothesis of its width. Labels make a wrong early merge
/// block many right ones, so searching pays far more with them.
const LABELLED_WORK: u64 = 400_000;
const UNLABELLED_WORK: u64 = 80_000;
/// How many times narrower the searches are that only calibrate an alarm.
const CALIBRATION_NARROWING: usize = 16;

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
                let brief = Self { width: self.width.div_ceil(CALIBRATION_NARROWING), ..self.clone() };
                let [learn, rehearse] =
                    [self, &brief].map(|mdl| |part: &Sample, control: &Control| mdl.search(part, control));
                alarm::calibrated(sample, target, control, learn, rehearse)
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
        let mut merger = tree.merger(Shorten::new(costs, symbols), |rule| rule);
        let (start, mut moves) = (merger.mark(), Vec::new());
        merger.finish_greedily(&mut moves, u64::MAX, control);
        if sample.labels.is_none()
            && let Some(outline) = traces::outline(sample, &merger)
        {
            return Ok(outline);
        }
        let mut search = Search::after(merger, start, moves, control);
        let work = if sample.labels.is_some() { LABELLED_WORK } else { UNLABELLED_WORK };
        search.improve(self.width, self.width as u64 * work);

        let (bits, history) = (search.bits(), search.course());
        let (merger, moves) = search.finish();
        let mut model = if sample.labels.is_some() {
            labelled::model(sample, &merger, &moves, |state| state.label.class())
        } else {
            traces::model(sample, &merger, &moves)
        };
        labelled::record_bits(&mut model, &history);
        model.note(format!(
            "the shortest code found takes {:.1} bits: {:.1} for the machine and {:.1} for the data",
            bits.total(),
            bits.machine,
            bits.data
        ));
        Ok(model)
    }
}
