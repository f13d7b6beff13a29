//! Learners of languages described by their substrings, subsequences and tiers.
//!
//! ```
//! use fsinfer::learn::patterns::{Grammar, Patterns};
//! use fsinfer::symbols::Split;
//! use fsinfer::{Control, Learner, Sample};
//!
//! // No word has both an s and a z.
//! let words = Sample::from_strings(&["sasa", "zaza"], Split::Chars);
//! let learner = Patterns { grammar: Some(Grammar::Piecewise), ..Patterns::default() };
//! let model = learner.learn(&words, &Control::default())?;
//! assert_eq!(model.apply("asaas").unwrap(), "accept");
//! assert_eq!(model.apply("saaaz").unwrap(), "reject");
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod formula;
mod phonotactics;

pub use phonotactics::Grammar;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::Method;
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

pub(crate) const METHODS: &[Method] = &[Method::of::<Patterns>()];

/// Finds a short formula over substrings, subsequences, tiers and counts, which suits long labelled
/// strings. From a word list without labels, it learns phonotactics: the factors that no word has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Patterns {
    /// With labels, how long to search for a formula, as a multiple of the usual work.
    #[schemars(range(min = 0.01, max = 1000.0))]
    pub effort: f64,
    /// Without labels, the kind of grammar. The default is a local one, with a tier as well if one is found.
    pub grammar: Option<Grammar>,
    /// Without labels, the length of the longest factors, word edges included: 2 by default.
    #[schemars(range(min = 1, max = 12))]
    pub width: Option<usize>,
    /// Without labels, the symbols of the tier, such as "a e i". The default is to find them.
    pub tier: Option<String>,
}

impl Default for Patterns {
    fn default() -> Self {
        Self { effort: 1.0, grammar: None, width: None, tier: None }
    }
}

impl Learner for Patterns {
    const NAME: &'static str = "patterns";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled, DataKind::Unlabelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        match &sample.labels {
            None => phonotactics::learn(sample, self, control),
            Some(_) if self.grammar.is_some() || self.width.is_some() || self.tier.is_some() => {
                Err(Error::Usage(
                    "--grammar, --width and --tier are for a word list, but these strings have labels".into(),
                ))
            }
            Some(labels) => formula::learn(sample, labels, self.effort, control),
        }
    }
}
