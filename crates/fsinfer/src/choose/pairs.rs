//! The choice of method for pairs: exact transducers race a statistical one on held-out inputs.
//!
//! The cheapest runs first, and one that makes no mistake ends the race. One that errs must do as
//! well as the n-gram, and then as well as the ensemble.

use std::cell::OnceCell;

use serde_json::{Value, json};

use super::chosen;
use crate::evaluate::folds;
use crate::learn::pair::{Ensemble, Ngram};
use crate::learn::semidet::SdtLearner;
use crate::learn::transducer::Ostia;
use crate::machine::Example;
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample, align, catalog};

/// With fewer distinct inputs, networks have too little to learn from.
const FEWEST_FOR_NETWORKS: usize = 50;
const FOLDS: usize = 10;
/// Folds are held out in turn until this many inputs have been, and no more than the second number are.
const HELD_OUT: (usize, usize) = (300, 3000);
/// Fewer inputs will do once they have this many symbols.
const HELD_OUT_SYMBOLS: usize = 6000;
/// An exact machine with no more word error than this is not worth training networks against.
const NEARLY_EXACT: f64 = 0.002;
/// A Mealy machine is what step-by-step traces call for, so a rival must lead it by this much word error.
const MEALY_LEAD: f64 = 0.01;
/// State merging is first tried on this many of the shortest pairs, and then on four times as many.
const FIRST_PROBE: usize = 2000;
/// It is given up when states times pairs would pass this, for each pair of the sample.
const MERGING_BUDGET: usize = 1000;
/// It is also given up after this much work, and the second number more for each input symbol.
/// That stops it on a few long pairs, which cannot be probed.
const MERGING_WORK: (u64, u64) = (20_000_000, 100);

/// A method and its options.
struct Entrant {
    method: &'static str,
    options: Value,
}

impl Entrant {
    fn learn(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let options = self.options.as_object().expect("options are an object");
        catalog::method(self.method)?.learn(options, sample, control)
    }

    /// As [`learn`](Self::learn), for a model that is only to be judged.
    fn attempt(&self, sample: &Sample, control: &Control) -> Result<Model> {
        if self.method != Ostia::NAME {
            return self.learn(sample, control);
        }
        let budget = MERGING_WORK.0 + MERGING_WORK.1 * sample.inputs.strings.items().len() as u64;
        Ostia { aligned: self.options["aligned"] == true, domain: None }.fit_within(sample, budget, control)
    }

    /// Whether merging on all of `sample` looks affordable. Where no small machine fits, the states
    /// grow with the pairs, and the time with their square.
    fn is_affordable(&self, sample: &Sample, control: &Control) -> bool {
        if self.method != Ostia::NAME || sample.len() <= 2 * FIRST_PROBE {
            return true;
        }
        let mut rows: Vec<usize> = (0..sample.len()).collect();
        rows.sort_by_key(|&row| (sample.inputs[row].len(), &sample.inputs[row]));
        let mut size = FIRST_PROBE;
        while size < sample.len() {
            let Ok(model) = self.attempt(&sample.select(&rows[..size]), control) else { return false };
            let next = sample.len().min(4 * size);
            if model.machine().size().states * next / size * next > MERGING_BUDGET * sample.len() {
                return false;
            }
            size = next;
        }
        true
    }
}

/// The exact learners that could fit `sample`, cheapest first.
fn exact_entrants(sample: &Sample, is_function: bool) -> Result<Vec<Entrant>> {
    let (inputs, outputs) = sample.pairs()?;
    let is_stepwise = (0..sample.len()).all(|row| inputs[row].len() == outputs[row].len());
    let entrants = [
        (is_function && is_stepwise, "mealy", json!({})),
        (is_function, "equations", json!({ "budget": 5 })),
        (is_function, "ostia", json!({ "aligned": true })),
        (is_function, "ostia", json!({})),
        (!is_function && SdtLearner::suits(sample), "sdt", json!({ "max_states": 100 })),
    ];
    let possible = entrants.into_iter().filter(|entrant| entrant.0);
    Ok(possible.map(|(_, method, options)| Entrant { method, options }).collect())
}

/// The rows of each distinct input among `rows`, in order.
fn questions(sample: &Sample, mut rows: Vec<usize>) -> Vec<Vec<usize>> {
    rows.sort_by_key(|&row| &sample.inputs[row]);
    rows.chunk_by(|&a, &b| sample.inputs[a] == sample.inputs[b]).map(<[_]>::to_vec).collect()
}

/// How many of `questions` get none of their listed outputs. A model that lists all of an input's
/// outputs is judged instead by whether it allows them.
fn mistakes(model: &Model, sample: &Sample, questions: &[Vec<usize>]) -> usize {
    let Some(outputs) = &sample.outputs else { return 0 };
    let is_right = |rows: &&Vec<usize>| {
        let (input, mut listed) = (sample.inputs.text(rows[0]), rows.iter().map(|&row| outputs.text(row)));
        if model.record.method == SdtLearner::NAME {
            return listed.all(|output| model.score(&Example::pair(&*input, &*output)).is_finite());
        }
        model.apply(&input).is_some_and(|answer| listed.any(|output| output == answer))
    };
    questions.len() - questions.iter().filter(is_right).count()
}

/// Training samples, each with the inputs that it lacks.
struct Race<'a> {
    sample: &'a Sample,
    heats: Vec<(Sample, Vec<Vec<usize>>)>,
    held_out: usize,
    ngram_wrong: OnceCell<usize>,
    control: Control,
}

impl<'a> Race<'a> {
    fn new(sample: &'a Sample, control: Control) -> Self {
        let folds = folds(sample, FOLDS, &mut control.rng(0));
        let (mut heats, mut held_out, mut symbols) = (Vec::new(), 0, 0);
        for (index, fold) in folds.iter().enumerate() {
            if held_out < HELD_OUT.0 && symbols < HELD_OUT_SYMBOLS && (1..sample.len()).contains(&fold.len())
            {
                let held = questions(sample, fold.clone());
                let held: Vec<_> = held.iter().step_by(held.len().div_ceil(HELD_OUT.1)).cloned().collect();
                held_out += held.len();
                symbols += held.iter().map(|rows| sample.inputs[rows[0]].len()).sum::<usize>();
                heats.push((sample.select(&[&folds[..index], &folds[index + 1..]].concat().concat()), held));
            }
        }
        Self { sample, heats, held_out, ngram_wrong: OnceCell::new(), control }
    }

    /// The mistakes of `entrant` on the held-out inputs, unless it fails or they are not `tolerable`.
    fn run(&self, entrant: &Entrant, tolerable: impl Fn(usize) -> bool) -> Option<usize> {
        self.heats.iter().try_fold(0, |wrong, (training, held)| {
            self.control.check().ok()?;
            self.control.progress(&format!("trying {}", entrant.method), 0, None);
            let model = entrant.attempt(training, &self.control).ok()?;
            Some(wrong + mistakes(&model, self.sample, held)).filter(|&wrong| tolerable(wrong))
        })
    }

    /// The mistakes of the n-gram, which runs only when first needed.
    fn ngram_wrong(&self) -> usize {
        let ngram = Entrant { method: Ngram::NAME, options: json!({}) };
        *self.ngram_wrong.get_or_init(|| self.run(&ngram, |_| true).unwrap_or(self.held_out))
    }

    /// The exact learner with the fewest mistakes, if it makes no more than the n-gram.
    fn best(&self, entrants: Vec<Entrant>) -> Option<(Entrant, usize)> {
        let (mut best, mut most) = (None, usize::MAX);
        for entrant in entrants {
            let is_worth_trying = !self.heats.is_empty() && entrant.is_affordable(self.sample, &self.control);
            let tolerable = |wrong| wrong == 0 || wrong <= most && wrong <= self.ngram_wrong();
            if let Some(wrong) = is_worth_trying.then(|| self.run(&entrant, tolerable)).flatten() {
                let lead = if entrant.method == "mealy" {
                    (wrong / 2).max((MEALY_LEAD * self.held_out as f64) as usize)
                } else {
                    0
                };
                best = Some((entrant, wrong));
                let Some(fewer) = wrong.checked_sub(1 + lead) else { break };
                most = fewer;
            }
        }
        best
    }
}

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    if sample.kind() == DataKind::Conditioned {
        let model = Ensemble::default().learn(sample, control)?;
        return Ok(chosen(model, "it is the method that takes features"));
    }
    let questions = questions(sample, (0..sample.len()).collect());
    let statistical = || match questions.len() < FEWEST_FOR_NETWORKS {
        true => Ngram::default().learn(sample, control),
        false => Ensemble::default().learn(sample, control),
    };
    let (_, outputs) = sample.pairs()?;
    let is_function = questions.iter().all(|rows| rows.iter().all(|&row| outputs[row] == outputs[rows[0]]));
    let entrants = exact_entrants(sample, is_function)?;
    if entrants.is_empty() {
        return Ok(chosen(statistical()?, "some inputs have several outputs, so no exact function fits"));
    }

    // The repeats of a function's pairs would only slow the race.
    let has_repeats = is_function && questions.len() < sample.len();
    let distinct = has_repeats.then(|| sample.select(&Vec::from_iter(questions.iter().map(|rows| rows[0]))));
    let race = Race::new(distinct.as_ref().unwrap_or(sample), control.share(0.3));
    let best = race.best(entrants);
    let exact =
        best.and_then(|(entrant, wrong)| Some((entrant.learn(sample, &control.share(0.5)).ok()?, wrong)));
    let Some((mut exact, wrong)) = exact else {
        let reason = match race.control.time_left().is_some_and(|left| left.is_zero()) {
            true => "no exact transducer was found in the time allowed",
            false => "no exact transducer was found that does as well on held-out inputs",
        };
        return Ok(chosen(statistical()?, reason));
    };

    let error = wrong as f64 / race.held_out as f64;
    let mut tally = format!("{wrong} of {} held-out inputs wrong", race.held_out);
    if wrong > 0 {
        tally += &format!(", against {} for pair-ngram", race.ngram_wrong());
    }
    let lead = if exact.record.method == "mealy" { MEALY_LEAD } else { 0.0 };
    if error > NEARLY_EXACT.max(lead) && align::check_lengths(sample).is_ok() {
        let rival = statistical()?;
        let is_better = match rival.record.facts.get(Ensemble::HELD_OUT_ERROR).and_then(Value::as_f64) {
            Some(rival_error) => rival_error + lead < error,
            // A machine with a state for every other input has only memorised them.
            None if questions.len() >= FEWEST_FOR_NETWORKS => {
                wrong == race.held_out || 2 * exact.machine().size().states > questions.len()
            }
            None => wrong == race.ngram_wrong() && mistakes(&rival, sample, &questions) == 0,
        };
        if is_better {
            return Ok(chosen(
                rival,
                &format!("the best exact transducer, by {}, got {tally}", exact.record.method),
            ));
        }
    }
    exact.fact(Ensemble::HELD_OUT_ERROR, error);
    exact.fact("held_out_inputs", race.held_out);
    Ok(chosen(exact, &format!("it fits every pair, and got {tally}")))
}
