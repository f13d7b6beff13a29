//! The choice of method for pairs.

use crate::{Control, Model, Result, Sample, catalog};

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    catalog::method("pair-ngram")?.learn(&Default::default(), sample, control)
}
