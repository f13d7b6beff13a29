//! Learning when no method is named.

mod labelled;
mod pairs;
mod unlabelled;

use crate::sample::DataKind;
use crate::{Control, Model, Result, Sample};

/// Picks a method for `sample` and learns with it. The model's notes say which and why.
pub fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    let mut model = match sample.kind() {
        DataKind::Labelled => labelled::learn(sample, control),
        DataKind::Unlabelled => unlabelled::learn(sample, control),
        DataKind::Pairs | DataKind::Conditioned => pairs::learn(sample, control),
    }?;
    control.record(sample, &mut model);
    Ok(model)
}

/// `model`, with a first note that gives the `reason` for its method.
fn chosen(mut model: Model, reason: &str) -> Model {
    model.record.notes.insert(0, format!("chose {}: {reason}", model.record.method));
    model
}
