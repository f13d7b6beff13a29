//! EM for probabilistic context-free grammars: many starts on a small chart, and then the best of
//! them on a large one.

use rayon::prelude::*;

use super::chart::{Chart, splits};
use crate::learn::weighted::em::start::exponential;
use crate::learn::weighted::tally::Tally;
use crate::learn::weighted::{LADDER, climb, record_series};
use crate::machine::weighted::{Grammar, Rules};
use crate::{Control, Error, Model, Result, Rng, Sample};

/// The splits in the chart on which starts compete, in the final one, and at most in any.
const SEARCH_SPLITS: f64 = 6e4;
const FINAL_SPLITS: f64 = 1.5e6;
const MAX_SPLITS: f64 = 5e7;
/// The longest string whose length counts in the final chart.
const LONGEST_COUNTED: usize = 1000;
/// The most nonterminals that are tried unasked.
const USUAL_STATES: usize = 16;
/// The most work of one run, in multiplications.
const RUN_WORK: f64 = 1e10;

struct Run {
    rules: Rules,
    curve: Vec<f64>,
}

impl Run {
    /// Takes up to `rounds` more rounds, fewer if they are costly or have converged.
    ///
    /// The rounds are over-relaxed: each goes further along EM's step than the last, until the
    /// likelihood falls and the plain step is taken instead.
    fn advance(mut self, chart: &Chart, rounds: usize, control: &Control) -> Self {
        let affordable = ((RUN_WORK / chart.work(self.rules.states())) as usize).max(20);
        let (mut trial, mut stride, mut last) = (self.rules.clone(), 1.0, f64::NEG_INFINITY);
        for _ in (0..rounds.min(affordable)).take_while(|_| !control.should_stop()) {
            let (score, counts) = chart.expect(&trial);
            if stride > 1.0 && (score < last || !counts.is_finite()) {
                (trial, stride) = (self.rules.clone(), 1.0);
                continue;
            }
            if !counts.is_finite() {
                break;
            }
            self.rules = normalised(counts, |count| count.max(1e-12));
            self.curve.push(score);
            if score - std::mem::replace(&mut last, score) < 2e-7 {
                break;
            }
            stride = f64::min(1.3 * stride, 20.0);
            for (old, new) in each_weight(&mut trial).zip(self.rules.all()) {
                *old *= (new / *old).clamp(1e-3, 1e3).powf(stride);
            }
            trial = normalised(trial, |weight| weight.max(1e-20));
        }
        self
    }

    fn score(&self) -> f64 {
        self.curve.last().copied().unwrap_or(f64::NEG_INFINITY)
    }
}

fn each_weight(rules: &mut Rules) -> impl Iterator<Item = &mut f64> {
    rules.start.iter_mut().chain(&mut rules.letters).chain(&mut rules.binary)
}

/// Probabilities in proportion to the `adjusted` counts.
fn normalised(mut rules: Rules, adjusted: impl Fn(f64) -> f64) -> Rules {
    let states = rules.states();
    each_weight(&mut rules).for_each(|count| *count = adjusted(*count));
    let mut totals = vec![f64::MIN_POSITIVE; states];
    rules
        .letters
        .iter()
        .chain(&rules.binary)
        .enumerate()
        .for_each(|(at, count)| totals[at % states] += count);
    rules
        .letters
        .iter_mut()
        .chain(&mut rules.binary)
        .enumerate()
        .for_each(|(at, count)| *count /= totals[at % states]);
    let starts = rules.start.iter().sum::<f64>() + f64::MIN_POSITIVE;
    rules.start.iter_mut().for_each(|count| *count /= starts);
    rules
}

/// A random grammar. Its last `lexical` nonterminals mostly write a letter each, and the others
/// give letters and pairs about equal weight.
pub(super) fn random(states: usize, letters: usize, lexical: usize, rng: &mut Rng) -> Rules {
    let mut draws =
        |count: usize| (0..count * states).map(|_| exponential(rng).powi(2) / count as f64).collect();
    let mut rules = Rules { start: draws(1), letters: draws(letters), binary: draws(states * states) };
    for letter in 0..lexical {
        rules.letters[letter * states + states - 1 - letter] += 100.0;
    }
    normalised(rules, |draw| draw + 1e-9)
}

/// The length up to which strings are parsed, within a `budget` of splits but at least for half
/// of the weight, and the splits that this takes.
fn affordable_length(tally: &Tally, budget: f64) -> (usize, f64) {
    let mut rest = budget;
    let beyond = (0..tally.len()).map(|index| tally.size(index)).find(|&length| {
        rest -= splits(length);
        rest < 0.0
    });
    let length = beyond.map_or(tally.largest(), |length| length - 1).max(tally.size_holding(0.5));
    (length, (0..tally.up_to(length)).map(|index| splits(tally.size(index))).sum())
}

/// A small chart that stands for `tally`.
fn search_chart(tally: &Tally, letters: usize, longest: usize) -> Chart {
    let cost: f64 = (0..tally.up_to(longest)).map(|index| splits(tally.size(index))).sum();
    let stride = ((cost / SEARCH_SPLITS) as usize).clamp(1, tally.len().div_ceil(50));
    Chart::new(tally, letters, stride, longest, tally.size_holding(0.999).min(150))
}

/// The best of `restarts` runs. The worse half drops out after each stage.
fn race(chart: &Chart, states: usize, letters: usize, restarts: usize, control: &Control) -> Run {
    let lexical = |index: usize| if letters < states && index.is_multiple_of(2) { letters } else { 0 };
    let start =
        |index| random(states, letters, lexical(index), &mut control.rng((states * 1024 + index) as u64));
    let mut runs: Vec<Run> =
        (0..restarts).map(|index| Run { rules: start(index), curve: Vec::new() }).collect();
    loop {
        let rounds = if runs.len() == 1 { 200 } else { 40 };
        runs = runs.into_par_iter().map(|run| run.advance(chart, rounds, control)).collect();
        if runs.len() == 1 {
            return runs.remove(0);
        }
        runs.sort_by(|a, b| b.score().total_cmp(&a.score()));
        runs.truncate(runs.len() / 2);
    }
}

/// The best grammar of this size, or of the size that generalises best.
fn search(
    options: &super::ContextFree,
    tally: &Tally,
    letters: usize,
    longest: usize,
    control: &Control,
) -> Run {
    let parts = options.states.is_none().then(|| tally.split(&mut control.rng(0))).flatten();
    let chart = search_chart(parts.as_ref().map_or(tally, |parts| &parts[0]), letters, longest);
    let held = parts.map(|parts| search_chart(&parts[1], letters, longest));
    let race = |states: usize, control: &Control| {
        let affordable = ((RUN_WORK / 100.0 / chart.work(states)) as usize).clamp(6, 24);
        race(&chart, states, letters, options.restarts.unwrap_or(affordable), control)
    };
    if let Some(states) = options.states {
        return race(states, control);
    }
    let sizes = LADDER[1..].iter().copied().filter(|&states| states <= USUAL_STATES);
    let margin = held.as_ref().map_or(1e-4, |held| 3.0 / held.weight().max(1.0));
    let best = climb(sizes, margin, |states| {
        control.progress("trying sizes", states as u64, None);
        let run =
            (states == LADDER[1] || !control.should_stop()).then(|| race(states, &control.share(0.5)))?;
        let used = || chart.expect(&run.rules).1.all().filter(|&count| count > 0.1).count() as f64;
        let charged = || 0.5 * (tally.total + 1.0).ln() * used() / tally.total - run.score();
        Some((held.as_ref().map_or_else(charged, |held| -held.expect(&run.rules).0), run))
    });
    best.expect("the least size is always tried")
}

pub(super) fn learn(
    options: &super::ContextFree,
    sample: &Sample,
    tally: &Tally,
    control: &Control,
) -> Result<Model> {
    let letters = sample.inputs.alphabet().len();
    let (mut longest, mut cost) = affordable_length(tally, FINAL_SPLITS);
    if let Some(given) = options.max_length {
        (longest, cost) = (given, (0..tally.up_to(given)).map(|index| splits(tally.size(index))).sum());
    }
    if cost > MAX_SPLITS {
        return Err(Error::Limit(format!(
            "the strings of up to {longest} symbols need a chart of {cost:.0} splits, and at most {MAX_SPLITS} fit; \
             lower --max-length, or use --linear"
        )));
    }
    if tally.up_to(longest) == tally.up_to(0) && tally.largest() > 0 {
        return Err(Error::Data(format!("no string has 1 to {longest} symbols; raise --max-length")));
    }
    let searched = affordable_length(tally, SEARCH_SPLITS).0.min(longest);
    let run = search(options, tally, letters, searched, &control.share(0.7));
    let chart = Chart::new(tally, letters, 1, longest, LONGEST_COUNTED);
    let run = run.advance(&chart, 100, control);
    let counts =
        (!control.should_stop()).then(|| chart.expect(&run.rules).1).filter(|counts| counts.is_finite());
    let rules =
        counts.map_or(run.rules, |counts| normalised(counts, |count| if count < 1e-3 { 0.0 } else { count }));
    let empty = if tally.size(0) == 0 { tally.frequencies(&tally.weights)[0] } else { 0.0 };
    let mut model = Model::new(Grammar::new(rules, empty), sample.signature());
    let beyond =
        |length: usize| 100.0 * tally.weights[tally.up_to(length)..].iter().sum::<f64>() / tally.total;
    if tally.largest() > longest {
        model.note(format!(
            "Strings of more than {longest} symbols, {:.2}% of the sample, count only by their length; --max-length changes that.",
            beyond(longest)
        ));
    }
    if tally.largest() > longest.max(LONGEST_COUNTED) {
        model.note(format!(
            "Those of more than {LONGEST_COUNTED}, {:.2}%, do not count in full.",
            beyond(LONGEST_COUNTED)
        ));
    }
    record_series(&mut model, "learning_curve", &run.curve);
    Ok(model)
}
