//! The `pair-ensemble` method.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::calibrate::{self, Trial};
use super::corpus::{Corpus, Counts};
use super::kneser_ney;
use super::train::{Lessons, Recipe, Training};
use crate::machine::pair::network::Shape;
use crate::machine::pair::{
    Backoff, Candidate, Edits, Mixture, Moves, PairEnsemble, PairNgram, Token, Tokens,
};
use crate::sample::DataKind;
use crate::symbols::Strings;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// With fewer distinct inputs, none is held out.
const FEWEST_TO_HOLD_OUT: usize = 200;
/// The most inputs held out.
const MOST_HELD_OUT: usize = 2000;
/// The share of training that is done without them.
const BEFORE_CALIBRATION: f64 = 0.8;

/// Learns from real, unaligned pairs with n-grams and small recurrent networks that read in both
/// directions: the most accurate method, with calibrated probabilities. It also learns inflection.
///
/// ```
/// use fsinfer::{Control, Learner, Sample, learn::pair::Ensemble, symbols::Split};
///
/// let rows = [("cat", "K AE T"), ("cit", "S IH T"), ("tic", "T IH K")];
/// let sample = Sample::from_pairs(&rows, Split::Chars, Split::Spaces);
/// let model = Ensemble::default().learn(&sample, &Control::default())?;
/// assert_eq!(model.apply("tat").as_deref(), Some("T AE T"));
/// # Ok::<(), fsinfer::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ensemble {
    /// The number of networks. More are slower, and a little more accurate. By default there are 4
    /// for a few thousand pairs, and 2 for many more.
    #[schemars(range(min = 1, max = PairEnsemble::MAX_NETWORKS))]
    pub networks: Option<usize>,
    /// The units in each recurrent layer, rounded up to a multiple of 16. By default it follows the size of the data.
    #[schemars(range(min = 1, max = Shape::MAX_WIDTH / 2))]
    pub width: Option<usize>,
    /// How many times each network sees the pairs. By default it follows the size of the data.
    #[schemars(range(min = 0.01, max = 10_000))]
    pub passes: Option<f64>,
    /// What repeated rows and a count column weigh: one input's outputs against each other
    /// (relative), or also the inputs (absolute).
    pub counts: Counts,
}

impl Ensemble {
    /// The fact that gives a model's word error rate on held-out inputs, if it had any.
    pub const HELD_OUT_ERROR: &str = "held_out_word_error_rate";
}

/// A corpus as paths: of chunks, or of edits when there are features.
pub(super) struct Course {
    pub corpus: Corpus,
    pub tokens: Option<Tokens>,
    pub paths: Strings<Token>,
    pub moves: Moves,
}

impl Course {
    pub fn new(mut corpus: Corpus, sample: &Sample, control: &Control) -> Result<Self> {
        if sample.features.is_none() {
            let (tokens, paths) = corpus.paths(sample, control)?;
            let moves = Moves::of_chunks(&tokens, &corpus.inputs, &paths);
            return Ok(Self { corpus, tokens: Some(tokens), paths, moves });
        }
        let edits = Edits::new(&corpus.signature);
        let path = |pair: usize| edits.path(&corpus.inputs[pair], &corpus.outputs[pair]);
        let paths =
            (0..corpus.inputs.len()).into_par_iter().map(path).collect::<Vec<_>>().into_iter().collect();
        let moves = Moves::of_edits(edits, &corpus.signature, &corpus.inputs, &paths);
        Ok(Self { corpus, tokens: None, paths, moves })
    }

    pub fn lessons(&self) -> Lessons<'_> {
        let Corpus { inputs, features, weights, .. } = &self.corpus;
        Lessons { moves: &self.moves, paths: &self.paths, inputs, features, weights }
    }

    /// The n-grams of `pairs`, read forwards and backwards.
    fn ngrams(&self, pairs: &[usize]) -> Result<Option<(PairNgram, Backoff)>> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        let weights: Vec<f32> = pairs.iter().map(|&pair| self.corpus.weights[pair]).collect();
        let paths = self.paths.select(pairs);
        let mut mirrored = paths.clone();
        for span in (0..paths.len()).map(|pair| paths.span(pair)) {
            mirrored.items_mut()[span.start..span.end - 1].reverse();
        }
        let estimate = |paths| kneser_ney::estimate(tokens, paths, &weights, super::Ngram::default().order);
        let (forwards, backwards) = rayon::join(|| estimate(&paths), || estimate(&mirrored));
        Ok(Some((PairNgram::new(tokens.clone(), forwards?), backwards?)))
    }

    /// The pairs to train on at first, and the pairs of each held-out input.
    fn split(&self, control: &Control) -> (Vec<usize>, Vec<Vec<usize>>) {
        let Corpus { inputs, features, .. } = &self.corpus;
        let all: Vec<usize> = (0..inputs.len()).collect();
        let mut groups: Vec<&[usize]> =
            all.chunk_by(|&a, &b| (&inputs[a], &features[a]) == (&inputs[b], &features[b])).collect();
        groups.shuffle(&mut control.rng(0));
        let count = if groups.len() < FEWEST_TO_HOLD_OUT { 0 } else { MOST_HELD_OUT.min(groups.len() / 10) };
        let (held, kept) = groups.split_at(count);
        (kept.concat(), held.iter().map(|group| group.to_vec()).collect())
    }

    /// What `ensemble` makes of the `held` inputs, as far as time allows. Its tokens come from all
    /// pairs, so those that the `kept` pairs lack are ruled out, as they would be for a new input.
    fn trials(
        &self,
        ensemble: &PairEnsemble,
        kept: &[usize],
        held: &[Vec<usize>],
        control: &Control,
    ) -> Vec<Trial> {
        let Corpus { inputs, outputs, features, .. } = &self.corpus;
        let known: FxHashSet<Token> = kept.iter().flat_map(|&pair| &self.paths[pair]).copied().collect();
        let trial = |pairs: &Vec<usize>| {
            let mut candidates = ensemble.candidates(&inputs[pairs[0]], &features[pairs[0]]);
            candidates.retain(|found| found.path.iter().all(|token| known.contains(token)));
            let is_listed = |found: &Candidate| pairs.iter().any(|&pair| outputs[pair] == found.output);
            let is_right = candidates.iter().map(is_listed).collect();
            (!candidates.is_empty()).then_some(Trial { candidates, is_right })
        };
        let trials: Vec<Trial> =
            held.par_iter().filter(|_| !control.should_stop()).filter_map(trial).collect();
        if trials.len() < FEWEST_TO_HOLD_OUT / 10 { Vec::new() } else { trials }
    }
}

impl Learner for Ensemble {
    const NAME: &'static str = "pair-ensemble";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs, DataKind::Conditioned];

    /// The networks do most of their training without some inputs, on which the mixture is then
    /// fitted, and finish on all pairs.
    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let course = Course::new(Corpus::new(sample, self.counts)?, sample, &control.share(0.3))?;
        let all: Vec<usize> = (0..course.paths.len()).collect();
        let ngrams = course.ngrams(&all)?;
        let vocabulary = course.moves.vocabulary(&course.corpus.signature);
        let mut training =
            Training::new(course.lessons(), Recipe::new(self, course.lessons()), vocabulary, control);
        let weights = if ngrams.is_some() { [0.45, 0.55] } else { [0.0, 1.0] };
        let mut mixture = Mixture { weights, elsewhere: 0.01 };

        let (kept, held) = course.split(control);
        let mut trials = Vec::new();
        if !held.is_empty() && !control.should_stop() {
            let ngrams = course.ngrams(&kept)?;
            training.run(&kept, BEFORE_CALIBRATION, &control.share(0.7));
            let draft = PairEnsemble::new(ngrams, course.moves.clone(), training.networks(), mixture);
            trials = course.trials(&draft, &kept, &held, &control.share(0.4));
            mixture = calibrate::fit(&trials, mixture);
        }
        training.run(&all, 1.0, &control.share(0.95));
        if ngrams.is_none() && training.curve.is_empty() {
            return Err(Error::Stopped);
        }

        let ensemble = PairEnsemble::new(ngrams, course.moves.clone(), training.networks(), mixture);
        let mut model = course.corpus.model(ensemble);
        model.record.history.insert("learning_curve".to_owned(), training.curve.into());
        note_trials(&mut model, &trials, &mixture);
        Ok(model)
    }
}

fn note_trials(model: &mut Model, trials: &[Trial], mixture: &Mixture) {
    if trials.is_empty() {
        return model.note("too few inputs could be held out, so the probabilities are not calibrated");
    }
    let error = trials.iter().filter(|trial| !trial.best(mixture).1).count() as f64 / trials.len() as f64;
    model.note(format!(
        "word error {:.1}% on {} held-out inputs, before training ended on all pairs",
        100.0 * error,
        trials.len()
    ));
    model.fact(Ensemble::HELD_OUT_ERROR, error);
    model.fact("held_out_inputs", trials.len());
}
