//! The `pair-ngram` method.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, Counts};
use super::kneser_ney;
use crate::machine::pair::{Backoff, PairNgram};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample};

/// Aligns real, unaligned pairs by EM and learns a Kneser-Ney n-gram model of the steps: the
/// fastest way to a pronunciation or transliteration model.
///
/// ```
/// use fsinfer::{Control, Learner, Sample, learn::pair::Ngram, symbols::Split};
///
/// let rows = [("bat", "B AE T"), ("tax", "T AE K S"), ("at", "AE T")];
/// let sample = Sample::from_pairs(&rows, Split::Chars, Split::Spaces);
/// let model = Ngram::default().learn(&sample, &Control::default())?;
/// assert_eq!(model.apply("tab").as_deref(), Some("T AE B"));
/// # Ok::<(), fsinfer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ngram {
    /// The most steps in an n-gram. A lower order gives a smaller model.
    #[schemars(range(min = 1, max = Backoff::MAX_ORDER))]
    pub order: usize,
    /// What repeated rows and a count column weigh: one input's outputs against each other
    /// (relative), or also the inputs (absolute).
    pub counts: Counts,
}

impl Default for Ngram {
    fn default() -> Self {
        Self { order: 8, counts: Counts::default() }
    }
}

impl Learner for Ngram {
    const NAME: &'static str = "pair-ngram";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut corpus = Corpus::new(sample, self.counts)?;
        let (tokens, paths) = corpus.paths(sample, control)?;
        control.progress("counting", 0, None);
        let model = kneser_ney::estimate(&tokens, &paths, &corpus.weights, self.order)?;
        Ok(corpus.model(PairNgram::new(tokens, model)))
    }
}
