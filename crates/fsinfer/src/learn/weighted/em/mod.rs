//! Expectation-maximisation for automata, transducers and linear grammars with hidden states.

mod corpus;
pub(super) mod fallback;
mod kernel;
mod search;
pub(crate) mod start;
mod tables;
#[cfg(test)]
mod tests;
mod tiles;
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
        model.record.notes.extend(tally.remark().into_iter().chain(search.remark()));
        if parts.is_some() && fit.score.is_finite() {
            let chosen = if self.states.is_none() {
                "the number of states was chosen on"
            } else {
                "runs were judged on"
            };
            model.note(format!("{chosen} a held-out tenth, whose mean log-likelihood is {:.4}", fit.score));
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
                let one_state = EditWeights::new(edits, &start::normalised(self.base.clone()));
                let fallback = (0.1 / (tally.total + 1.0), one_state);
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
}
