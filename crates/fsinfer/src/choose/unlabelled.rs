//! The choice of method for unlabelled strings.
//!
//! Probabilistic DFAs, a spectral automaton and runs of EM learn from nine tenths of the sample.
//! The other tenth sets their shares in a mixture, and those that earn one then learn from all of
//! it. The machine of `mdl` accepts and rejects, and stands alone unless the mixture is clearly better.

use fsinfer_numeric::{add_scaled, dot};
use rayon::prelude::*;

use super::chosen;
use crate::learn::acceptor::{Alergia, Mdl};
use crate::learn::weighted::em::{Fit, Search, Shape, start};
use crate::learn::weighted::tally::Tally;
use crate::learn::weighted::{Em, Spectral, Statistics};
use crate::machine::Example;
use crate::machine::weighted::Mixture;
use crate::{Control, Learner, Model, Result, Sample, catalog};

/// The most distinct strings of a sample that is too small to split.
const TINY: usize = 20;
/// With more symbols than this in the distinct strings, `mdl` merges greedily.
const MOST_SEARCHED: usize = 30_000;
/// The numbers of hidden states that are tried.
const SIZES: [usize; 5] = [16, 48, 80, 128, 192];
/// The work for EM when there is no time limit, in multiplications.
const WORK: f64 = 1.5e12;
/// The most runs of EM.
const MOST_RUNS: usize = 32;
/// The log-likelihood, over all held-out strings, that justifies a larger model.
const MARGIN: f64 = 5.0;
/// The least share of a part of the mixture.
const LEAST_SHARE: f64 = 0.01;

pub(super) fn learn(sample: &Sample, control: &Control) -> Result<Model> {
    let tally = Tally::of(sample);
    let (model, reason) = match tally.split(&mut control.rng(0)).filter(|_| tally.len() > TINY) {
        Some(parts) => race(sample, &tally, &parts, control)?,
        None if tally.listed.is_some() => {
            (Em::default().learn(sample, control)?, "the weights are probabilities, not counts".to_owned())
        }
        None => {
            (Mdl::default().learn(sample, control)?, "there are too few strings to hold any out".to_owned())
        }
    };
    Ok(chosen(model, &reason))
}

fn race(sample: &Sample, tally: &Tally, parts: &[Tally; 2], control: &Control) -> Result<(Model, String)> {
    let is_large = tally.inputs.items().len() > MOST_SEARCHED;
    let mdl = if is_large { Mdl { width: 1, ..Mdl::default() } } else { Mdl::default() };
    let (train, merging) = (parts[0].within(sample), control.share(0.5));
    let (judge, rival) = rayon::join(|| mdl.learn(sample, &merging), || mdl.learn(&train, &merging));
    let judge = judge?;
    if control.should_stop() {
        return Ok((judge, "there was no time to compare others".to_owned()));
    }
    let mut field = Field { candidates: Vec::new(), held: &parts[1] };
    field.enter(Ok(rival?));
    field.enter(Alergia::default().learn(&train, &control.share(0.2)));
    let search = Search::new(Shape::Strings, sample, tally, Some(parts), control).ok();
    if let Some(search) = &search {
        let mut explorer =
            Explorer { search, sample, train: &parts[0], control: control.share(0.75), work: 0.0, runs: 0 };
        explorer.grow(&mut field);
        if !explorer.control.should_stop() {
            let spectral = Spectral {
                basis_length: Some(3),
                statistics: Some(Statistics::Substrings),
                ..Spectral::default()
            };
            field.enter(spectral.learn(&train, &explorer.control.share(0.1)));
        }
        explorer.repeat(&mut field);
    }
    let (shares, mixed) = field.shares();
    let figures = field.figures(mixed);
    if mixed < field.candidates[0].total + MARGIN {
        return Ok((judge, format!("nothing larger predicts held-out strings clearly better ({figures})")));
    }
    let history = judge.record.history.clone();
    let mut parts = vec![(shares[0], judge)];
    parts.extend(field.relearned(&shares, search.as_ref(), sample, tally, control)?);
    let mut model = Model::new(Mixture::new(parts), sample.signature());
    (model.record.method, model.record.history) = ("mixture".to_owned(), history);
    model.fact("held_out_log_likelihood", mixed / field.held.total);
    Ok((model, format!("it predicts held-out strings best ({figures})")))
}

/// What a run of EM begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Start {
    Automaton,
    Hmm,
    /// The machine of `mdl`, with spare states.
    Dfa,
}

struct Run {
    start: Start,
    options: Em,
    fit: Fit,
}

/// A model of the training part.
struct Candidate {
    model: Model,
    /// The log probability of each held-out string.
    scores: Vec<f64>,
    /// Their weighted sum.
    total: f64,
    run: Option<Run>,
}

impl Candidate {
    fn new(model: Model, held: &Tally, run: Option<Run>) -> Self {
        let score = |index: usize| model.machine().score(&Example::string(&held.inputs[index]));
        let scores: Vec<f64> = (0..held.len()).into_par_iter().map(score).collect();
        Self { total: dot(&scores, &held.weights), scores, model, run }
    }
}

/// The candidates so far. The first is that of `mdl`.
struct Field<'a> {
    candidates: Vec<Candidate>,
    held: &'a Tally,
}

impl Field<'_> {
    /// Adds what a method learned. One that cannot learn from this sample is no candidate.
    fn enter(&mut self, learned: Result<Model>) {
        self.candidates.extend(learned.map(|model| Candidate::new(model, self.held, None)));
    }

    fn best(&self, method: &str) -> Option<&Candidate> {
        let own = self.candidates.iter().filter(|candidate| candidate.model.record.method == method);
        own.reduce(|best, next| if next.total > best.total { next } else { best })
    }

    /// How far the best run of EM is ahead of `mdl`.
    fn lead(&self) -> f64 {
        self.best(Em::NAME).map_or(f64::MIN, |best| best.total - self.candidates[0].total)
    }

    /// The shares that make the held-out strings likeliest, by EM, and that log-likelihood. Small
    /// shares become zero.
    fn shares(&self) -> (Vec<f64>, f64) {
        const ROUNDS: usize = 60;
        let scores = |at: usize| self.candidates.iter().map(move |candidate| candidate.scores[at]);
        let tops: Vec<f64> = (0..self.held.len()).map(|at| scores(at).fold(f64::MIN, f64::max)).collect();
        let ratios = |at: usize| scores(at).map(|score| (score - tops[at]).exp().max(1e-100)).collect();
        let ratios: Vec<Vec<f64>> = (0..self.held.len()).map(ratios).collect();
        let (mut shares, mut log_likelihood) =
            (vec![1.0 / self.candidates.len() as f64; self.candidates.len()], 0.0);
        for round in 0..ROUNDS {
            let mut slopes = vec![0.0; shares.len()];
            log_likelihood = 0.0;
            for ((ratios, top), weight) in ratios.iter().zip(&tops).zip(&self.held.weights) {
                let mixed = dot(ratios, &shares);
                add_scaled(&mut slopes, weight / self.held.total / mixed, ratios);
                log_likelihood += weight * (mixed.ln() + top);
            }
            shares.iter_mut().zip(slopes).for_each(|(share, slope)| *share = (*share * slope).min(1.0));
            if round == ROUNDS - 3 {
                shares.iter_mut().filter(|share| **share < LEAST_SHARE).for_each(|share| *share = 0.0);
            }
        }
        (shares, log_likelihood)
    }

    /// The held-out result of each method, for the summary.
    fn figures(&self, mixed: f64) -> String {
        let methods = [Alergia::NAME, Mdl::NAME, Spectral::NAME, Em::NAME].into_iter();
        let totals =
            methods.filter_map(|method| Some((method, self.best(method)?.total))).chain([("mixed", mixed)]);
        let listed: Vec<String> =
            totals.map(|(name, total)| format!("{name} {:.3}", total / self.held.total)).collect();
        format!("mean log-likelihood: {}", listed.join(", "))
    }

    /// The candidates after the first that have a share, each learned from all of `sample` if time allows.
    fn relearned(
        &self,
        shares: &[f64],
        search: Option<&Search>,
        sample: &Sample,
        tally: &Tally,
        control: &Control,
    ) -> Result<Vec<(f64, Model)>> {
        let (mut parts, mut runs) = (Vec::new(), Vec::new());
        for (&share, Candidate { model, run, .. }) in
            shares.iter().zip(&self.candidates).skip(1).filter(|part| *part.0 > 0.0)
        {
            let relearn = || {
                catalog::method(&model.record.method)?.learn(
                    &model.record.options,
                    sample,
                    &control.share(0.3),
                )
            };
            match run {
                Some(run) => runs.push((share, (&run.options, &run.fit))),
                None if control.should_stop() => parts.push((share, model.clone())),
                None => parts.push((share, relearn().unwrap_or_else(|_| model.clone()))),
            }
        }
        let (shares, runs): (Vec<f64>, Vec<_>) = runs.into_iter().unzip();
        if let Some(search) = search {
            for (share, weights) in shares.into_iter().zip(search.finish(&runs, control)) {
                parts.push((share, search.model(weights, sample, tally)?));
            }
        }
        Ok(parts)
    }
}

/// Spends a budget on runs of EM.
struct Explorer<'a> {
    search: &'a Search<'a>,
    sample: &'a Sample,
    train: &'a Tally,
    control: Control,
    work: f64,
    runs: usize,
}

impl Explorer<'_> {
    /// Tries ever more states while that helps. If `mdl` still leads, starts from its machine.
    fn grow(&mut self, field: &mut Field) {
        let mut last = f64::MIN;
        for states in SIZES {
            let has_run = self.try_pair(field, states, [Start::Automaton, Start::Hmm]);
            let has_gained = field.lead() > std::mem::replace(&mut last, field.lead()) + MARGIN;
            if !has_run || !has_gained || (states > SIZES[0] && field.lead() < -20.0 * MARGIN) {
                break;
            }
        }
        if field.lead() < MARGIN {
            let states = field.candidates[0].model.machine().size().states;
            self.try_pair(field, (states + 8).next_multiple_of(16), [Start::Dfa; 2]);
        }
    }

    /// Repeats the best kind of run for the mixture to average, while it is ahead of `mdl`. Runs
    /// from the machine of `mdl` all end alike.
    fn repeat(&mut self, field: &mut Field) {
        while field.lead() > 0.0
            && let Some(run) = field.best(Em::NAME).and_then(|best| best.run.as_ref())
            && let (states, start) = (run.fit.weights.states(), run.start)
            && start != Start::Dfa
            && self.try_pair(field, states, [start; 2])
        {}
    }

    /// Makes two runs at once, unless the budget is spent.
    fn try_pair(&mut self, field: &mut Field, states: usize, starts: [Start; 2]) -> bool {
        // Hidden Markov models converge slowly, so they get longer runs once they lead.
        let stretch = if starts == [Start::Hmm; 2] { 2 } else { 1 };
        let work = self.work + (2 * stretch) as f64 * self.search.work(states);
        let is_spent = self.control.time_left().is_none() && work > WORK && self.runs > 0;
        if is_spent || self.runs >= MOST_RUNS || !self.search.affords(states) || self.control.should_stop() {
            return false;
        }
        self.control.progress("running EM", self.runs as u64, None);
        let dfa = &field.candidates[0].model;
        let runs = starts.into_par_iter().enumerate().filter_map(|(index, start)| {
            let options = Em {
                hmm: start == Start::Hmm,
                rounds: Some(stretch * self.search.rounds(states)),
                ..Em::default()
            };
            let graph =
                (start == Start::Dfa).then(|| dfa.machine().graph(dfa.signature())).transpose().ok()?;
            let guide = graph.as_ref().map(start::of_graph).filter(|guide| guide.states() <= states);
            let fit = self.search.run(&options, states, self.runs + index, guide.as_ref(), &self.control);
            let model =
                self.search.model(self.search.tidy(&options, &fit.weights), self.sample, self.train).ok()?;
            Some(Candidate::new(model, field.held, Some(Run { start, options, fit })))
        });
        let runs: Vec<Candidate> = runs.collect();
        field.candidates.extend(runs);
        (self.work, self.runs) = (work, self.runs + 2);
        true
    }
}
