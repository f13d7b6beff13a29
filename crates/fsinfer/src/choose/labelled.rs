//! The choice of method for labelled strings.

use crate::{Control, Model, Result, Sample, catalog};

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    catalog::method("edsm")?.learn(&Default::default(), sample, control)
}
