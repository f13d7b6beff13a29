//! Running a model on text.

use crate::Model;
use crate::machine::{Answer, Direction, Query, Translation};
use crate::sample::Classes;

/// What to ask of each input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ApplyOptions {
    /// Up to this many outputs, with probabilities, in place of the best alone.
    pub nbest: Option<usize>,
    /// Which side is given.
    pub direction: Direction,
}

/// One answer, as text.
pub type Prediction = Translation<String>;

/// What a model says of one input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The answers, likeliest first; none if the model has no answer.
    pub predictions: Vec<Prediction>,
    /// Why there is no answer, or why the input was rejected.
    pub remark: Option<String>,
}

impl Model {
    /// The best answer for `input`, as `fsinfer apply` prints it.
    pub fn apply(&self, input: &str) -> Option<String> {
        let outcome = self.apply_with(input, "", &ApplyOptions::default());
        outcome.predictions.into_iter().next().map(|best| best.output)
    }

    /// The answers for `input` under `features`, which are empty for most models.
    pub fn apply_with(&self, input: &str, _features: &str, options: &ApplyOptions) -> Outcome {
        let signature = self.signature();
        let one = |text: &str, remark| Outcome { predictions: vec![text.to_owned().into()], remark };
        let input = match signature.input.encode(input) {
            Ok(input) => input,
            Err(unknown) => return Outcome { predictions: vec![], remark: Some(unknown.to_string()) },
        };
        let query = Query { input: &input, nbest: options.nbest, ..Query::default() };
        match self.machine().answer(&query, signature) {
            Answer::Class(class) => {
                one(signature.classes.as_ref().unwrap_or(&Classes::Binary).name(class), None)
            }
            Answer::Rejected(reason) => one("reject", Some(reason)),
            Answer::Text(text) => one(&text, None),
            Answer::None(reason) => Outcome { predictions: vec![], remark: Some(reason) },
            Answer::Outputs(found) => {
                let spelling = signature.output.as_ref().unwrap_or(&signature.input);
                let text = |t: Translation| Prediction {
                    output: spelling.decode(&t.output),
                    probability: t.probability,
                    certain: t.certain,
                };
                Outcome { predictions: found.into_iter().map(text).collect(), remark: None }
            }
        }
    }
}
