//! Expectation-maximisation for automata, transducers and linear grammars with hidden states.

mod corpus;
mod kernel;
mod search;
pub(crate) mod start;
#[cfg(test)]
mod tests;
mod train;

pub(crate) use corpus::Shape;
use schemars::JsonSchema;
pub(crate) use search::Search;
use serde::{Deserialize, Serialize};
pub(crate) use train::Fit;

use super::record_series;
use super::tally::Tally;
use crate::machine::weighted::{
    EditWeights, LinearGrammar, MAX_STATES, WeightedAutomaton, WeightedTransducer, Weights,
};
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// A probabilistic automaton or transducer with hidden states, by expectation-maximisation.
///
/// It finds a local optimum of the likelihood; restarts and a spectral start make a poor one rare.
/// A round costs O(states²) for each distinct prefix, or pair of prefixes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Em {
    /// The number of hidden states. By default it is chosen on held-out examples.
    #[schemars(range(min = 1, max = MAX_STATES))]
    pub states: Option<usize>,
    /// The number of runs, of which the best is kept; of several, the first has a spectral start.
    /// By default 2 to 12, as their cost allows.
    #[schemars(range(min = 1, max = 1000))]
    pub restarts: Option<usize>,
    /// The most passes over the examples in one run. By default at least 12, and fewer for more examples.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub rounds: Option<usize>,
    /// Learn a hidden Markov model: the next state does not depend on the symbol.
    pub hmm: bool,
}

impl Learner for Em {
    const NAME: &'static str = "em";
    const TAKES: &'static [DataKind] = &[DataKind::Unlabelled, DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        self.fit_shape(if sample.outputs.is_some() { Shape::Pairs } else { Shape::Strings }, sample, control)
    }
}

impl Em {
    pub(super) fn fit_shape(&self, shape: Shape, sample: &Sample, control: &Control) -> Result<Model> {
        let tally = Tally::of(sample);
        let parts = tally.split(&mut control.rng(0));
        let search = Search::new(shape, sample, &tally, parts.as_ref(), control)?;
        let fit = search.best(self, &control.share(0.85))?;
        let mut model = search.model(search.finish(&[(self, &fit)], control).remove(0), sample, &tally)?;
        model.record.notes.extend(tally.remark());
        if parts.is_some() && fit.score.is_finite() {
            let chosen = if self.states.is_none() {
                "The number of states was chosen on"
            } else {
                "Runs were judged on"
            };
            model.note(format!("{chosen} a held-out tenth, whose mean log-likelihood is {:.4}.", fit.score));
            model.fact("held_out_log_likelihood", fit.score);
        }
        record_series(&mut model, "learning_curve", &fit.curve);
        Ok(model)
    }
}

impl Search<'_> {
    /// The model of `weights`, smoothed for the `tally` of `sample`.
    pub fn model(&self, weights: Weights, sample: &Sample, tally: &Tally) -> Result<Model> {
        let (edits, signature) = (&self.labels.edits, sample.signature());
        let model = match self.labels.shape {
            Shape::Strings => WeightedAutomaton::new(weights, tally.smoothing(edits.len()))
                .map(|machine| Model::new(machine, signature)),
            Shape::Pairs => {
                let fallback = (0.1 / (tally.total + 1.0), self.fallback());
                let machine = WeightedTransducer::new(EditWeights::new(edits, &weights), Some(fallback));
                machine.map(|machine| Model::new(machine, signature))
            }
            Shape::Nested => LinearGrammar::new(EditWeights::new(edits, &weights))
                .map(|machine| Model::new(machine, signature)),
        };
        let mut model = model.ok_or_else(|| {
            Error::Data("EM ended in a machine that never stops; try another --seed".into())
        })?;
        model.record.method = Em::NAME.to_owned();
        Ok(model)
    }

    /// The one-state transducer, under which every pair is possible.
    pub(super) fn fallback(&self) -> EditWeights {
        EditWeights::new(&self.labels.edits, &start::normalised(self.base.clone()))
    }
}

/// The model of the signed transducer `machine`. The one-state transducer takes the share of the
/// examples that `machine` finds next to impossible, or the share that it leaves `unexplained`.
pub(super) fn with_fallback(
    machine: EditWeights,
    unexplained: f64,
    sample: &Sample,
    tally: &Tally,
    control: &Control,
) -> Result<Model> {
    const MOST_CHECKED: usize = 2_000;
    let fallback = Search::new(Shape::Pairs, sample, tally, None, control)?.fallback();
    let stride = tally.len().div_ceil(MOST_CHECKED);
    let missed = (0..tally.len()).step_by(stride).take_while(|_| !control.is_cancelled()).filter(|&index| {
        let (input, output) = tally.example(index);
        machine.log_weight(input, output) < fallback.log_weight(input, output) - 10.0
    });
    let missed = missed.map(|index| tally.weights[index]).sum::<f64>() * stride as f64 / tally.total;
    let share = missed
        .min(0.5)
        .max(unexplained)
        .clamp(if tally.listed.is_some() { 1e-13 } else { 0.1 / (tally.total + 1.0) }, 0.999);
    let machine = WeightedTransducer::new(machine, Some((share, fallback)))
        .ok_or_else(super::spectral::no_distribution)?;
    let mut model = Model::new(machine, sample.signature());
    if share > 0.01 {
        model.note(format!(
            "A one-state model takes {share:.2} of the probability, for the pairs that the machine misses."
        ));
    }
    Ok(model)
}
