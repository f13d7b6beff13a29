//! The choice of method for labelled strings.
//!
//! State merging on the labels is judged by code length, because a sparse sample cannot spare a
//! hold-out. Its challengers, which make other assumptions, must beat it on held-out strings.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::chosen;
use crate::evaluate::hold_out;
use crate::learn::acceptor::{Beam, Effort, Exact, Found, contradicted, list_suspects, majority_rows};
use crate::sample::{Class, Classes};
use crate::{Control, Error, Learner, Model, Result, Sample, catalog};

/// The most distinct strings of a sample that is too small to split.
const TINY: usize = 50;
/// The work spent on proving a tiny sample's machine minimal.
const TINY_WORK: u64 = 20_000_000;
/// The length from which a string is too long to show the start of a machine by itself.
const SHORT: usize = 10;
/// The share of wrong labels that is assumed at first.
const NOISE: f64 = 0.08;
/// The bits that calling labels wrong must save.
const MARGIN: f64 = 15.0;
/// The held-out accuracy from which a challenger makes a wide search pointless.
const CONVINCING: f64 = 0.8;

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    let distinct = sample.select(&majority_rows(sample));
    // Where a string has two labels, the methods that need consistency get its commoner one.
    let labels: FxHashMap<_, _> = distinct.inputs.strings.iter().zip(classes(&distinct)).collect();
    let agrees = |&row: &usize| *labels[&sample.inputs[row]] == classes(sample)[row];
    let consistent = sample.select(&(0..sample.len()).filter(agrees).collect::<Vec<_>>());

    let (mut model, reason) = if classes(&distinct).iter().all(|&class| class == classes(&distinct)[0]) {
        (by_name("mdl", &consistent, control)?, "all strings have one label".to_owned())
    } else if distinct.len() <= TINY {
        let model = named(Exact::within(&distinct, TINY_WORK, control)?, &Exact {});
        (model, "so few strings allow a search for the smallest machine".to_owned())
    } else {
        race(&consistent, &distinct, control)?
    };
    list_suspects(&mut model, sample);
    Ok(chosen(model, &reason))
}

fn classes(sample: &Sample) -> &[Class] {
    sample.labels.as_ref().map_or(&[], |labels| &labels.of)
}

fn by_name(method: &str, sample: &Sample, control: &Control) -> Result<Model> {
    catalog::method(method)?.learn(&Map::new(), sample, control)
}

/// `model`, recording that `learner` made it.
fn named<L: Learner>(mut model: Model, learner: &L) -> Model {
    model.record.method = L::NAME.to_owned();
    if let Value::Object(options) = json!(learner) {
        model.record.options = options;
    }
    model
}

fn beam(noise: f64, sample: &Sample, effort: Effort, control: &Control) -> Result<Found> {
    let beam = Beam { noise, ..Beam::default() };
    let found = beam.find(sample, effort, control)?;
    Ok(Found { model: named(found.model, &beam), ..found })
}

/// The machine that fits every label, and the one that calls some wrong if that explains them.
struct Merged {
    strict: Found,
    tolerant: Option<Found>,
}

impl Merged {
    fn glance(sample: &Sample, control: &Control) -> Result<Self> {
        let strict = beam(0.0, sample, Effort::Glance, &control.share(0.6))?;
        Ok(Self { tolerant: Self::tolerate(&strict, sample, Effort::Glance, control)?, strict })
    }

    fn tolerate(strict: &Found, sample: &Sample, effort: Effort, control: &Control) -> Result<Option<Found>> {
        // A few wrong labels only add patches to a strict machine, so expect no more than would fit in it.
        let noise = (strict.bits.machine / 100.0 / sample.len() as f64).clamp(1e-6, NOISE);
        let noise = if strict.explains { noise } else { NOISE };
        match beam(noise, sample, effort, control) {
            Err(Error::Limit(_)) => Ok(None),
            found => found.map(|found| Some(found).filter(|found| found.explains)),
        }
    }

    fn is_noisy(&self) -> bool {
        self.tolerant.as_ref().is_some_and(|found| found.bits.total() + MARGIN < self.strict.bits.total())
    }

    fn best(&self) -> &Found {
        self.tolerant.as_ref().filter(|_| self.is_noisy()).unwrap_or(&self.strict)
    }

    /// Searches on, unless the better machine is settled.
    fn deepen(&mut self, sample: &Sample, control: &Control) -> Result<()> {
        let shorter = |new: &Found, old: &Found| new.bits.total() <= old.bits.total();
        if !self.best().is_settled && !control.should_stop() {
            let share = if self.is_noisy() { 0.4 } else { 1.0 };
            let strict = beam(0.0, sample, Effort::Full, &control.share(share))?;
            if shorter(&strict, &self.strict) {
                self.strict = strict;
            }
        }
        if self.is_noisy() && !self.best().is_settled && !control.should_stop() {
            let tolerant = Self::tolerate(&self.strict, sample, Effort::Full, control)?;
            self.tolerant = tolerant.filter(|new| shorter(new, self.best())).or(self.tolerant.take());
        }
        Ok(())
    }

    fn finish(self) -> (Model, String) {
        let reason = match self.best().explains {
            true if self.is_noisy() => "a small machine with some wrong labels gives the shortest code",
            true => "its machine is far smaller than chance allows",
            false => "no method explains the labels, and its machine fits them all",
        };
        (self.best().model.clone(), reason.to_owned())
    }
}

/// A split of the sample, on which methods are compared.
struct Trial {
    train: Sample,
    held: Sample,
}

impl Trial {
    fn new(sample: &Sample, control: &Control) -> Self {
        let (train, held) = hold_out(sample, 0.2, 2000, &mut control.rng(0));
        let held = sample.select(&held);
        Self { train: sample.select(&train), held: held.select(&majority_rows(&held)) }
    }

    fn accuracy(&self, model: &Model) -> f64 {
        1.0 - contradicted(model, &self.held).len() as f64 / self.held.len() as f64
    }

    /// The accuracy that always giving the commonest label might reach by luck.
    fn luck(&self) -> f64 {
        let mut labels = classes(&self.held).to_vec();
        labels.sort_unstable();
        let (commonest, all) =
            (labels.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0), labels.len());
        let share = commonest as f64 / all as f64;
        share + 2.0 * (share * (1.0 - share) / all as f64).sqrt()
    }

    /// The challenger with the best accuracy, if any does better than luck.
    fn challenger(&self, control: &Control) -> Result<Option<(&'static str, f64)>> {
        let two_way = self.train.labels.as_ref().is_some_and(|labels| labels.classes == Classes::Binary);
        let mut best: Option<(&str, f64)> = None;
        for method in ["patterns", "mdl"] {
            if method == "patterns" && !two_way || best.is_some_and(|best| best.1 == 1.0) {
                continue;
            }
            let share = if method == "patterns" { 0.6 } else { 1.0 };
            let accuracy = match by_name(method, &self.train, &control.share(share)) {
                Err(Error::Stopped | Error::Limit(_) | Error::Usage(_)) => continue,
                model => self.accuracy(&model?),
            };
            if accuracy > best.map_or(self.luck().min(0.999), |best| best.1) {
                best = Some((method, accuracy));
            }
        }
        Ok(best)
    }
}

/// Chooses among all methods. `sample` keeps its repeats, and `distinct` does not.
fn race(sample: &Sample, distinct: &Sample, control: &Control) -> Result<(Model, String)> {
    let mut merged = Merged::glance(distinct, &control.share(0.25))?;
    // Without short strings, a machine can fit every label and yet be wrong one edit away from them.
    let has_short = distinct.inputs.strings.iter().any(|string| string.len() < SHORT);
    if has_short && merged.best().is_dwarfing && !merged.is_noisy() || control.should_stop() {
        return Ok(merged.finish());
    }
    let trial = Trial::new(sample, control);
    let mut challenger = trial.challenger(&control.share(0.4))?;
    if let Some((method, accuracy)) = challenger.filter(|_| merged.best().explains) {
        let rival = trial.accuracy(&Merged::glance(&trial.train, &control.share(0.25))?.best().model);
        let wins_ties = method == "patterns" && !has_short;
        challenger = challenger.filter(|_| accuracy > rival || wins_ties && accuracy == rival);
    }
    if challenger.is_none_or(|best| best.1 < CONVINCING) {
        merged.deepen(distinct, &control.share(if challenger.is_some() { 0.85 } else { 1.0 }))?;
        challenger = challenger.filter(|_| merged.is_noisy() || !merged.strict.explains);
    }
    let Some((method, accuracy)) = challenger.filter(|_| !control.should_stop()) else {
        return Ok(merged.finish());
    };
    let mut model = match by_name(method, sample, control) {
        Err(Error::Stopped) => return Ok(merged.finish()),
        model => model?,
    };
    model.fact("held_out_accuracy", accuracy);
    Ok((
        model,
        format!("it did best on {} held-out strings, with {:.1}% right", trial.held.len(), 100.0 * accuracy),
    ))
}
