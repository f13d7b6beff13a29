//! Running a model on one input or on many.

use std::path::PathBuf;

use fsinfer::dictionary::{DictionaryFormat, EntryStyle, extend};
use fsinfer::machine::Direction;
use fsinfer::model::{ApplyOptions, Lexicon, Outcome};
use fsinfer::sample::read::{Document, ReadOptions, Row};
use fsinfer::{Control, Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;
use rayon::prelude::*;

use crate::data::Data;
use crate::error::OrRaise;
use crate::model::Model;
use crate::run::{Run, collect};

/// Up to this many inputs are not worth starting threads for.
const FEW: usize = 16;

/// The options of `apply`.
#[derive(FromPyObject)]
pub(crate) struct Asking {
    nbest: Option<usize>,
    reverse: bool,
    lexicon: Option<PathBuf>,
    fold_accents: bool,
    min_probability: Option<f64>,
    mass: Option<f64>,
    threads: Option<usize>,
}

/// Each output with its probability and certainty; any remark; and the letters folded.
type Answered = (Vec<(String, Option<f64>, Option<bool>)>, Option<String>, Vec<(String, String)>);

/// Text, and the inputs that have no part in it, each with the reason.
type Written = (String, Vec<(String, Option<String>)>);

impl Asking {
    /// Gives `job` these options, once `model` is known to take them.
    fn with_options<T>(
        &self,
        py: Python,
        model: &fsinfer::Model,
        job: impl FnOnce(&ApplyOptions) -> PyResult<T>,
    ) -> PyResult<T> {
        let Self { nbest, fold_accents, min_probability, mass, .. } = *self;
        let direction = if self.reverse { Direction::Reverse } else { Direction::Forward };
        let reading = ReadOptions::default();
        let read =
            |path| py.detach(|| Lexicon::read(model, &Document::open(path, &reading)?, direction, &reading));
        let lexicon = self.lexicon.as_ref().map(read).transpose().or_raise()?;
        let options =
            ApplyOptions { nbest, direction, lexicon: lexicon.as_ref(), fold_accents, min_probability, mass };
        model.check(&options).or_raise()?;
        job(&options)
    }
}

/// The result of `work` on each of `items`, in order.
fn each<I: Sync, T: Send>(
    py: Python,
    items: &[I],
    threads: Option<usize>,
    work: impl Fn(&I) -> T + Sync,
) -> PyResult<Vec<T>> {
    if items.len() <= FEW {
        return Ok(py.detach(|| items.iter().map(&work).collect()));
    }
    let job = |control: &Control| {
        let results: Vec<_> =
            items.par_iter().map(|item| (!control.is_cancelled()).then(|| work(item))).collect();
        Ok(results.into_iter().flatten().collect())
    };
    Run::on(threads).complete(py, job)
}

impl Model {
    /// What the model says of `line`: an input, then a tab and the features if it takes any.
    fn outcome(&self, line: &str, options: &ApplyOptions) -> Outcome {
        let signature = self.0.signature();
        let (input, features) =
            signature.features.as_ref().and_then(|_| line.split_once('\t')).unwrap_or((line, ""));
        let input = if signature.input.alphabet.get(" ").is_some() {
            input.trim_end_matches(['\r', '\n'])
        } else {
            input.trim_ascii()
        };
        self.0.apply_with(input, features.trim_ascii(), options)
    }

    fn best_of(&self, line: &str, options: &ApplyOptions) -> Option<String> {
        self.outcome(line, options).predictions.into_iter().next().map(|best| best.output)
    }
}

#[pymethods]
impl Model {
    fn apply_one(&self, py: Python, input: &str) -> Option<String> {
        py.detach(|| self.best_of(input, &ApplyOptions::default()))
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<PyBackedStr>,
        asking: Asking,
    ) -> PyResult<Vec<Option<Bound<'py, PyString>>>> {
        // A chunk's answers share one buffer: freeing a string for each on another thread is slow.
        let chunks: Vec<_> = inputs.chunks((inputs.len() / 1024).clamp(1, 256)).collect();
        let answered = asking.with_options(py, &self.0, |options| {
            each(py, &chunks, asking.threads, |chunk| {
                let mut text = String::new();
                let mut append = |answer: String| {
                    text.push_str(&answer);
                    text.len() - answer.len()..text.len()
                };
                let spans: Vec<_> =
                    chunk.iter().map(|input| self.best_of(input, options).map(&mut append)).collect();
                (text, spans)
            })
        })?;
        // An acceptor gives the same few answers again and again.
        let mut first: Vec<(&str, Bound<PyString>)> = Vec::new();
        let mut answers = Vec::with_capacity(inputs.len());
        for (text, spans) in &answered {
            for answer in spans.iter().map(|span| span.clone().map(|span| &text[span])) {
                answers.push(answer.map(|answer| match first.iter().find(|known| known.0 == answer) {
                    Some(known) => known.1.clone(),
                    None => {
                        let string = PyString::new(py, answer);
                        if first.len() < 4 {
                            first.push((answer, string.clone()));
                        }
                        string
                    }
                }));
            }
        }
        Ok(answers)
    }

    fn answer(&self, py: Python, inputs: Vec<PyBackedStr>, asking: Asking) -> PyResult<Vec<Answered>> {
        let answered = |Outcome { predictions, remark, folded }| {
            (predictions.into_iter().map(|p| (p.output, p.probability, p.certain)).collect(), remark, folded)
        };
        asking.with_options(py, &self.0, |options| {
            each(py, &inputs, asking.threads, |input| answered(self.outcome(input, options)))
        })
    }

    /// Each row is an input, an output, and features or a class.
    fn score(&self, py: Python, rows: Vec<[PyBackedStr; 3]>, threads: Option<usize>) -> PyResult<Vec<f64>> {
        let numbered: Vec<_> = (1..).zip(&rows).collect();
        let scores = each(py, &numbered, threads, |&(line, cells)| {
            let [input, output, tag] = cells.each_ref().map(|cell| (**cell).into());
            let row = Row { line, input, output, tag, ..Row::default() };
            self.0.check_length("the data", &row).map(|()| self.0.score_row(&row) + 0.0)
        })?;
        scores.into_iter().collect::<Result<_>>().or_raise()
    }

    fn outputs(&self, py: Python, input: &str, limit: usize) -> PyResult<Vec<String>> {
        let Ok(input) = self.0.read_input(input) else { return Ok(Vec::new()) };
        Run::on(Some(1)).complete(py, |control| {
            let mut outputs = Vec::new();
            self.0.each_output(&input, |output| collect(&mut outputs, output, limit, control))?;
            Ok(outputs)
        })
    }

    fn dictionary(
        &self,
        py: Python,
        words: Vec<PyBackedStr>,
        format: &str,
        asking: Asking,
    ) -> PyResult<Written> {
        EntryStyle::check(&self.0).or_raise()?;
        let style = EntryStyle::from(format.parse::<DictionaryFormat>().map_err(Error::Usage).or_raise()?);
        let entries = asking.with_options(py, &self.0, |options| {
            each(py, &words, asking.threads, |word| {
                let mut outcome = self.outcome(word, options);
                (style.rows(&self.0, word, &mut outcome), outcome.remark)
            })
        })?;
        let text = entries.iter().flat_map(|(rows, _)| rows).flat_map(|row| [row, "\n"]).collect();
        let missing = words.iter().zip(entries).filter(|(_, (rows, _))| rows.is_empty());
        Ok((text, missing.map(|(word, (_, reason))| (word.to_string(), reason)).collect()))
    }

    fn extend(&self, py: Python, dictionary: Data, words: Vec<String>, asking: Asking) -> PyResult<Written> {
        let extension = asking.with_options(py, &self.0, |options| {
            let job = |_: &Control| -> Result<_> {
                extend(&self.0, &dictionary.document()?, &words, options, &dictionary.options()?)
            };
            Run::on(asking.threads).complete(py, job)
        })?;
        let missing = extension.outcomes.into_iter().filter(|(_, outcome)| outcome.best().is_none());
        Ok((extension.text, missing.map(|(place, outcome)| (words[place].clone(), outcome.remark)).collect()))
    }
}
