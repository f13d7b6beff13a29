//! The choice of method for unlabelled strings.

use crate::{Control, Model, Result, Sample, catalog};

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    catalog::method("alergia")?.learn(&Default::default(), sample, control)
}
