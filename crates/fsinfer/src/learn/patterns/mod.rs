//! Learners of languages described by their substrings, subsequences and tiers.

mod formula;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::Method;
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

pub(crate) const METHODS: &[Method] = &[Method::of::<Patterns>()];

/// Finds a short formula over substrings, subsequences, tiers and counts. It suits long strings, on
/// which state merging fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Patterns {
    /// How long to search for a formula, as a multiple of the usual work.
    #[schemars(range(min = 0.01, max = 1000.0))]
    pub effort: f64,
}

impl Default for Patterns {
    fn default() -> Self {
        Self { effort: 1.0 }
    }
}

impl Learner for Patterns {
    const NAME: &'static str = "patterns";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let labels = sample.labels.as_ref().ok_or(Error::Stopped)?;
        formula::learn(sample, labels, self.effort, control)
    }
}
