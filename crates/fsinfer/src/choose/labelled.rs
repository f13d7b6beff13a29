//! The choice of method for labelled strings.
//!
//! State merging on the labels is judged by code length, because a sparse sample cannot spare a
//! hold-out. Its challengers, which make other assumptions, must beat it on held-out strings.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::chosen;
use crate::evaluate::{folds, hold_out};
use crate::learn::acceptor::{
    Beam, Effort, Exact, Found, in_rounds, list_suspects, majority_rows, predicted,
};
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
/// The held-out skill from which a challenger makes a wide search pointless.
const CONVINCING: f64 = 0.6;
/// The parts into which a sample is split, and the fewest and most distinct strings to hold out in all.
const FOLDS: usize = 5;
const LEAST_HELD: usize = 150;
const MOST_HELD: usize = 2000;
/// The standard errors by which a challenger must beat guessing.
const SIGNIFICANT: f64 = 2.0;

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

/// How a method did on held-out strings.
#[derive(Clone, Copy, Debug)]
struct Score {
    strings: usize,
    accuracy: f64,
    /// The accuracy of guessing, if each label is guessed as often as the method gave it.
    chance: f64,
}

impl Score {
    /// From each string's label, and the one that it was given.
    fn of(answers: &[(Class, Option<Class>)]) -> Self {
        let mut sizes = FxHashMap::<Class, usize>::default();
        answers.iter().for_each(|answer| *sizes.entry(answer.0).or_default() += 1);
        let right = answers.iter().filter(|answer| answer.1 == Some(answer.0)).count();
        let lucky: usize = answers.iter().filter_map(|answer| sizes.get(&answer.1?)).sum();
        let all = answers.len() as f64;
        Self { strings: answers.len(), accuracy: right as f64 / all, chance: lucky as f64 / (all * all) }
    }

    /// Cohen's kappa: 1 if all are right, and 0 for guessing, however uneven the labels are.
    fn skill(self) -> f64 {
        1.0 - (1.0 - self.accuracy) / (1.0 - self.chance).max(f64::EPSILON)
    }

    fn beats_guessing(self) -> bool {
        let error = (self.chance * (1.0 - self.chance) / self.strings as f64).sqrt();
        self.accuracy == 1.0 || self.accuracy > self.chance + SIGNIFICANT * error
    }
}

/// Splits of the sample into strings to learn from and strings held out, on which methods are compared.
struct Trial(Vec<(Sample, Sample)>);

impl Trial {
    /// One split, or several if a fifth of the `distinct` strings is too few to judge by.
    fn new(sample: &Sample, distinct: usize, control: &Control) -> Self {
        let split = |(train, held): (Vec<usize>, Vec<usize>)| {
            let held = sample.select(&held);
            (sample.select(&train), held.select(&majority_rows(&held)))
        };
        let (wanted, rng) = ((LEAST_HELD * FOLDS).div_ceil(distinct).min(FOLDS), &mut control.rng(0));
        if wanted == 1 {
            return Self(vec![split(hold_out(sample, 1.0 / FOLDS as f64, MOST_HELD, rng))]);
        }
        let folds = folds(sample, FOLDS, rng);
        let rows =
            |held: usize| ([&folds[..held], &folds[held + 1..]].concat().concat(), folds[held].clone());
        Self((0..wanted).map(rows).map(split).collect())
    }

    fn score(
        &self,
        control: &Control,
        learn: impl Fn(&Sample, &Control) -> Result<Model> + Sync,
    ) -> Result<Score> {
        let answers = |(train, held): &(Sample, Sample), control: &Control| {
            let model = learn(train, control)?;
            Ok(classes(held).iter().copied().zip(predicted(&model, held)).collect::<Vec<_>>())
        };
        Ok(Score::of(&in_rounds(&self.0, control, answers)?.concat()))
    }

    /// The challenger with the most skill, if any does better than guessing.
    fn challenger(&self, control: &Control) -> Result<Option<(&'static str, Score)>> {
        let two_way = self.0[0].0.labels.as_ref().is_some_and(|labels| labels.classes == Classes::Binary);
        let mut best: Option<(&str, Score)> = None;
        for method in ["patterns", "mdl"] {
            if method == "patterns" && !two_way || best.is_some_and(|best| best.1.accuracy == 1.0) {
                continue;
            }
            let control = control.share(if method == "patterns" { 0.6 } else { 1.0 });
            let score = match self.score(&control, |train, control| by_name(method, train, control)) {
                Err(Error::Stopped | Error::Limit(_) | Error::Usage(_)) => continue,
                score => score?,
            };
            if score.beats_guessing() && best.is_none_or(|best| score.skill() > best.1.skill()) {
                best = Some((method, score));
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
    let trial = Trial::new(sample, distinct.len(), control);
    let mut challenger = trial.challenger(&control.share(0.4))?;
    if let Some((method, score)) = challenger.filter(|_| merged.best().explains) {
        let glance = |train: &Sample, control: &Control| Ok(Merged::glance(train, control)?.finish().0);
        let lead = score.skill() - trial.score(&control.share(0.25), glance)?.skill();
        let wins_ties = method == "patterns" && !has_short;
        challenger = challenger.filter(|_| lead > 0.0 || wins_ties && lead == 0.0);
    }
    if challenger.is_none_or(|best| best.1.skill() < CONVINCING) {
        merged.deepen(distinct, &control.share(if challenger.is_some() { 0.85 } else { 1.0 }))?;
        challenger = challenger.filter(|_| merged.is_noisy() || !merged.strict.explains);
    }
    let Some((method, Score { strings, accuracy, .. })) = challenger.filter(|_| !control.should_stop())
    else {
        return Ok(merged.finish());
    };
    let mut model = match by_name(method, sample, control) {
        Err(Error::Stopped) => return Ok(merged.finish()),
        model => model?,
    };
    model.fact("held_out_accuracy", accuracy);
    Ok((model, format!("it did best on {strings} held-out strings, with {:.1}% right", 100.0 * accuracy)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::Split;

    #[test]
    fn finding_a_rare_class_shows_more_skill_than_naming_the_common_one() {
        let score = |answer: fn(usize) -> bool| {
            Score::of(&Vec::from_iter((0..200).map(|row| (Class::from(row < 40), Some(answer(row).into())))))
        };
        let (constant, eager) = (score(|_| false), score(|row| row < 90));
        assert!(constant.accuracy > eager.accuracy);
        assert!(constant.skill().abs() < 1e-9 && !constant.beats_guessing());
        assert!(eager.skill() > 0.4 && eager.beats_guessing());
    }

    #[test]
    fn a_small_sample_is_held_out_in_several_parts() {
        for (strings, parts, held) in [(100, 5, 100), (400, 2, 160), (1000, 1, 200)] {
            let rows = Vec::from_iter((0..strings).map(|row| (format!("{row:b}"), row % 3 == 0)));
            let trial = Trial::new(&Sample::from_labelled(&rows, Split::Chars), strings, &Control::default());
            assert_eq!((trial.0.len(), trial.0.iter().map(|split| split.1.len()).sum()), (parts, held));
            assert!(trial.0.iter().all(|(train, held)| train.len() + held.len() == strings));
        }
    }
}
