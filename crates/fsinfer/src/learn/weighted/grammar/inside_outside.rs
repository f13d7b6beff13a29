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
            let Some((score, counts)) = chart.expect(&trial, control) else { break };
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
            for (old, new) in trial.all_mut().zip(self.rules.all()) {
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

/// Probabilities in proportion to the `adjusted` counts.
fn normalised(mut rules: Rules, adjusted: impl Fn(f64) -> f64) -> Rules {
    let states = rules.states();
    rules.all_mut().for_each(|count| *count = adjusted(*count));
    let mut totals = vec![f64::MIN_POSITIVE; states];
    for row in rules.letters.chunks_exact(states).chain(rules.binary.chunks_exact(states)) {
        totals.iter_mut().zip(row).for_each(|(total, count)| *total += count);
    }
    for row in rules.letters.chunks_exact_mut(states).chain(rules.binary.chunks_exact_mut(states)) {
        row.iter_mut().zip(&totals).for_each(|(count, total)| *count /= total);
    }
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
/// of the weight.
fn affordable_length(tally: &Tally, budget: f64) -> usize {
    let mut rest = budget;
    let beyond = (0..tally.len()).map(|index| tally.size(index)).find(|&length| {
        rest -= splits(length);
        rest < 0.0
    });
    beyond.map_or(tally.largest(), |length| length - 1).max(tally.size_holding(0.5))
}

/// The splits of the strings of up to this `length`.
fn splits_up_to(tally: &Tally, length: usize) -> f64 {
    (0..tally.up_to(length)).map(|index| splits(tally.size(index))).sum()
}

/// A small chart that stands for `tally`.
fn search_chart(tally: &Tally, letters: usize, longest: usize) -> Chart {
    let cost = splits_up_to(tally, longest);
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
        runs = runs.into_par_iter().with_max_len(1).map(|run| run.advance(chart, rounds, control)).collect();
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
        // Without held-out strings, each rule in use is charged for.
        let loss = match &held {
            Some(held) => held.expect(&run.rules, control).map(|(score, _)| -score),
            None => chart.expect(&run.rules, control).map(|(_, counts)| {
                let used = counts.all().filter(|&count| count > 0.1).count() as f64;
                0.5 * (tally.total + 1.0).ln() * used / tally.total - run.score()
            }),
        };
        Some((loss.unwrap_or(f64::INFINITY), run))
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
    let longest = options.max_length.unwrap_or_else(|| affordable_length(tally, FINAL_SPLITS));
    let cost = splits_up_to(tally, longest);
    if cost > MAX_SPLITS {
        return Err(Error::Limit(format!(
            "the strings of up to {longest} symbols need a chart of {cost:.0} splits, and at most {MAX_SPLITS} fit; \
             lower --max-length, or use --linear"
        )));
    }
    if tally.up_to(longest) == tally.up_to(0) && tally.largest() > 0 {
        return Err(Error::Data(format!("no string has 1 to {longest} symbols; raise --max-length")));
    }
    let searched = affordable_length(tally, SEARCH_SPLITS).min(longest);
    let mut run = search(options, tally, letters, searched, &control.share(0.7));
    if !control.should_stop() {
        let chart = Chart::new(tally, letters, 1, longest, LONGEST_COUNTED);
        run = run.advance(&chart, 100, control);
        if let Some((_, counts)) = chart.expect(&run.rules, control).filter(|found| found.1.is_finite()) {
            run.rules = normalised(counts, |count| if count < 1e-3 { 0.0 } else { count });
        }
    }
    let mut model = Model::new(Grammar::new(run.rules, tally.empty_share()), sample.signature());
    let beyond =
        |length: usize| 100.0 * tally.weights[tally.up_to(length)..].iter().sum::<f64>() / tally.total;
    if tally.largest() > longest {
        model.note(format!(
            "strings of more than {longest} symbols, {:.2}% of the sample, count only by their length; --max-length changes that",
            beyond(longest)
        ));
    }
    if tally.largest() > longest.max(LONGEST_COUNTED) {
        model.note(format!(
            "strings of more than {LONGEST_COUNTED} symbols, {:.2}% of the sample, do not count in full",
            beyond(LONGEST_COUNTED)
        ));
    }
    record_series(&mut model, "learning_curve", &run.curve);
    Ok(model)
}
