//! Learners of semi-deterministic transducers: with translation queries, or from frequencies.
//!
//! ```
//! use fsinfer::learn::semidet::SdtLearner;
//! use fsinfer::symbols::Split;
//! use fsinfer::{Control, Sample};
//!
//! // Each `a` is written as AA or as BB.
//! let oracle = |input: &str, output: &str| {
//!     let is_doubled = |chunk: &[u8]| chunk == b"AA" || chunk == b"BB";
//!     Ok(output.len() == 2 * input.len() && output.as_bytes().chunks(2).all(is_doubled))
//! };
//! let sample = Sample::from_pairs(&[("", ""), ("a", "AA"), ("a", "BB")], Split::Chars, Split::Chars);
//! let model = SdtLearner::default().learn_with_oracle(&sample, &Control::default(), oracle)?;
//! assert_eq!(model.explain("aaa")?.fields["translations"], "8");
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod dialogue;
mod pairs;
mod queries;
mod statistics;
mod teacher;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::dialogue::Dialogue;
use self::pairs::Pairs;
use self::teacher::{Ask, Teacher};
use crate::catalog::Method;
use crate::machine::Example;
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

pub(crate) const METHODS: &[Method] = &[Method::of::<SdtLearner>()];

/// The default of [`SdtLearner::checks`] for a program.
const CHECKS: usize = 16;

/// Learns a semi-deterministic transducer, for inputs with several right outputs: by asking an
/// oracle whether pairs are right, or from the frequencies of the pairs when there is none.
///
/// The model and the learner with queries are those of Beros and de la Higuera.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SdtLearner {
    /// A command that stays running, reads lines of an input, a tab and an output, and answers each
    /// with a line, yes or no.
    pub oracle: Option<String>,
    /// A model file to use as the oracle.
    pub oracle_model: Option<PathBuf>,
    /// Put the questions to the person at the terminal.
    pub interactive: bool,
    /// A file that keeps the oracle's answers, so that another run need not ask for them again.
    pub answers: Option<PathBuf>,
    /// The seconds that the oracle command may take over one answer.
    #[schemars(range(min = 0.01, max = 1e6))]
    pub oracle_timeout: f64,
    /// Further pairs with which to test each transition against the oracle: 16 unless it is a person.
    #[schemars(range(max = 10_000))]
    pub checks: Option<usize>,
    /// Without an oracle, how sure one test must be before two sets of pairs count as different.
    #[schemars(range(min = 0.5, max = 0.999_999_999))]
    pub confidence: f64,
    /// Without an oracle, the share of outputs that may be corrupt. They are set aside and listed,
    /// if that explains the data better.
    #[schemars(range(min = 0.0, max = 0.1))]
    pub noise: f64,
    /// Give up when the machine needs more states than this.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_states: usize,
}

impl Default for SdtLearner {
    fn default() -> Self {
        Self {
            oracle: None,
            oracle_model: None,
            interactive: false,
            answers: None,
            oracle_timeout: 10.0,
            checks: None,
            confidence: 0.99,
            noise: 0.01,
            max_states: 10_000,
        }
    }
}

impl SdtLearner {
    /// Learns with translation queries, which `oracle` answers: whether its second argument is a
    /// right output for its first. It is asked about no pair twice, and its errors end the run.
    pub fn learn_with_oracle(
        &self,
        sample: &Sample,
        control: &Control,
        mut oracle: impl FnMut(&str, &str) -> Result<bool>,
    ) -> Result<Model> {
        if self.oracles() > 0 {
            return Err(too_many_oracles());
        }
        let Ok(serde_json::Value::Object(options)) = serde_json::to_value(self) else {
            return Err(Error::Usage("the path of the answers file is not Unicode".into()));
        };
        METHODS[0].check_options(&options)?;
        let mut model = self.query(&Pairs::of(sample)?, &mut oracle, control)?;
        (model.record.method, model.record.options) = (Self::NAME.to_owned(), options);
        control.record(sample, &mut model);
        Ok(model)
    }

    /// Whether `sample` is worth trying without an oracle: many of its pairs share their input with
    /// another output, and hardly any output begins another of its input. It costs one sort.
    pub(crate) fn suits(sample: &Sample) -> bool {
        Pairs::of(sample).is_ok_and(|pairs| {
            pairs.share_with_variants() >= 0.2 && pairs.arbitrate(Self::default().noise).is_ok()
        })
    }

    fn oracles(&self) -> usize {
        usize::from(self.oracle.is_some())
            + usize::from(self.oracle_model.is_some())
            + usize::from(self.interactive)
    }

    fn query(&self, pairs: &Pairs, oracle: &mut Ask, control: &Control) -> Result<Model> {
        pairs.arbitrate(0.0)?;
        let mut teacher = Teacher::new(pairs, oracle, self.answers.as_deref(), control)?;
        let checks = self.checks.unwrap_or(if self.interactive { 0 } else { CHECKS });
        let confirmed = if self.interactive { Ok(()) } else { teacher.confirm(pairs) };
        let learned =
            confirmed.and_then(|()| queries::learn(pairs, &mut teacher, checks, self.max_states, control));
        match learned {
            Err(cause) if self.oracle.is_some() || self.interactive => Err(teacher.keep_answers(cause)),
            learned => learned.map(|mut model| {
                teacher.report(&mut model);
                model
            }),
        }
    }

    fn query_model(&self, pairs: &Pairs, path: &Path, control: &Control) -> Result<Model> {
        let model = Model::load(path)?;
        if model.signature().output.is_none() {
            return Err(Error::Usage(format!(
                "{} is no transducer, so it cannot be the oracle",
                path.display()
            )));
        }
        let mut oracle =
            |input: &str, output: &str| Ok(model.score(&Example::pair(input, output)).is_finite());
        self.query(pairs, &mut oracle, control)
    }
}

fn too_many_oracles() -> Error {
    Error::Usage("there can be one oracle: choose among --oracle, --oracle-model and --interactive".into())
}

impl Learner for SdtLearner {
    const NAME: &'static str = "sdt";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let pairs = Pairs::of(sample)?;
        let mut dialogue = match (&self.oracle, &self.oracle_model) {
            _ if self.oracles() > 1 => return Err(too_many_oracles()),
            (Some(command), _) => {
                Dialogue::with_program(command, Duration::from_secs_f64(self.oracle_timeout))?
            }
            (_, Some(path)) => return self.query_model(&pairs, path, control),
            _ if self.interactive => Dialogue::with_person(),
            _ if self.answers.is_some() || self.checks.is_some() => {
                return Err(Error::Usage(
                    "--answers and --checks need an oracle; add --oracle COMMAND".into(),
                ));
            }
            _ => return statistics::learn(&pairs, self, control),
        };
        self.query(&pairs, &mut |input, output| dialogue.ask(input, output, control), control)
    }
}

fn too_many_states(max_states: usize) -> Error {
    Error::Limit(format!(
        "these pairs need over {max_states} states, so they may not be semi-deterministic; \
         raise --max-states, or use --method pair-ngram"
    ))
}
