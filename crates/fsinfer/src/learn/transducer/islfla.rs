//! ISLFLA, by Chandlee, Eyraud and Heinz.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pushback::Merging;
use super::tree::OutputTree;
use crate::machine::transducer::Structure;
use crate::sample::DataKind;
use crate::sample::read::counted;
use crate::{Control, Learner, Model, Result, Sample};

/// Learns a k-ISL function by merging the onward prefix tree's states that end in the same k − 1
/// symbols.
///
/// Given a characteristic sample, the result is the target. Where the paper gives up on a merge
/// that conflicts, this keeps the two states apart and says so, and so fits every pair.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Islfla {
    /// The k of k-ISL: how many input symbols an output may depend on.
    #[schemars(range(min = 1, max = 16))]
    pub isl: usize,
}

impl Default for Islfla {
    fn default() -> Self {
        Self { isl: 2 }
    }
}

impl Learner for Islfla {
    const NAME: &'static str = "islfla";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let structure = Structure::isl(self.isl, sample.inputs.alphabet().len())?;
        let tree = OutputTree::onward(sample)?;
        let merging = Merging::first_fit(&tree, Some(&tree.contexts(&structure, sample)?), u64::MAX, control);
        let mut model = merging.model(merging.machine().0, sample.signature());
        let unmerged = merging.merger.reds().len() - merging.contexts;
        if unmerged > 0 {
            model.note(format!(
                "{} could not be merged: the sample is not characteristic of a {}-ISL function; \
                 --method equations needs far less",
                counted(unmerged, "state"),
                self.isl
            ));
        }
        model.fact("unmerged", unmerged);
        Ok(model)
    }
}
