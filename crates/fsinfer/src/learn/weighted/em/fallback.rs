//! The one-state transducer that keeps every pair possible beside a signed machine.

use rayon::prelude::*;

use super::corpus::{Corpus, Labels, Shape, points};
use super::{search, start};
use crate::learn::weighted::no_distribution;
use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::{EditWeights, WeightedTransducer};
use crate::{Control, Model, Result, Sample};

/// About how many grid points one state learns from.
const LEARNED_POINTS: usize = 2_000_000;
/// About how many grid points a signed machine is checked on, and the most of one pair.
const CHECKED_POINTS: usize = 200_000;
const MOST_POINTS: usize = 20_000;

/// The one-state transducer of `tally`, or of a part if it is large.
pub(crate) fn one_state(sample: &Sample, tally: &Tally, control: &Control) -> Result<EditWeights> {
    let all: usize = (0..tally.len()).map(|index| points(Shape::Pairs, tally, index)).sum();
    let symbols = tally.inputs.items().len() + tally.outputs.items().len();
    let part = (all > LEARNED_POINTS).then(|| tally.abridged(symbols * LEARNED_POINTS / all));
    let tally = part.as_ref().unwrap_or(tally);
    let labels = Labels::new(Shape::Pairs, sample, tally)?;
    let corpus = Corpus::new(&labels, tally, &control.share(0.4));
    Ok(EditWeights::new(
        &labels.edits,
        &start::normalised(search::one_state(&labels, corpus.as_ref(), control)),
    ))
}

/// The model of the signed transducer `machine`. The one-state transducer takes the share of the
/// examples that `machine` finds next to impossible, or the share that it leaves `unexplained`.
pub(crate) fn with_fallback(
    machine: EditWeights,
    unexplained: f64,
    sample: &Sample,
    tally: &Tally,
    control: &Control,
) -> Result<Model> {
    let fallback = one_state(sample, tally, &control.share(0.7))?;
    let least = if tally.listed.is_some() { 1e-13 } else { 0.1 / (tally.total + 1.0) };
    let share = missed(&machine, &fallback, tally, control).min(0.5).max(unexplained).clamp(least, 0.999);
    let machine = WeightedTransducer::new(machine, Some((share, fallback))).ok_or_else(no_distribution)?;
    let mut model = Model::new(machine, sample.signature());
    if share > 0.01 {
        model.note(format!(
            "a one-state model takes {share:.2} of the probability, for the pairs that the machine misses"
        ));
    }
    Ok(model)
}

/// An estimate of the share of `tally` that is far less likely under `machine` than under `fallback`.
fn missed(machine: &EditWeights, fallback: &EditWeights, tally: &Tally, control: &Control) -> f64 {
    let points = |index: usize| points(Shape::Pairs, tally, index);
    let short = Vec::from_iter((0..tally.len()).filter(|&index| points(index) <= MOST_POINTS));
    let stride = short.iter().map(|&index| points(index)).sum::<usize>().div_ceil(CHECKED_POINTS).max(1);
    let missed = short.into_par_iter().step_by(stride).filter(|&index| {
        let (input, output) = tally.example(index);
        !control.should_stop()
            && machine.log_weight(input, output) < fallback.log_weight(input, output) - 10.0
    });
    let weights: Vec<f64> = missed.map(|index| tally.weights[index]).collect();
    weights.iter().sum::<f64>() * stride as f64 / tally.total
}
