//! Spectral learning of strings and of aligned pairs.

mod hankel;
mod judge;

use std::borrow::Cow;
use std::collections::BTreeSet;

use hankel::{Basis, POLL, Spectrum};
use judge::Judge;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::em::fallback::with_fallback;
use super::tally::Tally;
use super::{no_distribution, record_series};
use crate::machine::weighted::{Edit, EditWeights, MAX_STATES, Smoothing, WeightedAutomaton, Weights};
use crate::sample::DataKind;
use crate::symbols::Strings;
use crate::{Control, Error, Learner, Model, Result, Sample, Symbol, align};

/// The ranks that are compared when none is given.
const RANKS: [usize; 18] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 64];
/// The most numbers in the automaton's matrices, or in a factor of the SVD.
const MAX_TABLE: usize = 1 << 25;

/// What the Hankel matrix counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Statistics {
    /// Whole strings.
    Strings,
    /// Substrings, which uses all of a long string.
    Substrings,
}

/// A weighted automaton or transducer from one SVD of the Hankel matrix. Pairs are aligned first,
/// unless they are already.
///
/// It has no local optima, and it is consistent once the basis spans the target's states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spectral {
    /// The rank, if the matrix has it. By default it is chosen on held-out examples.
    #[schemars(range(min = 1, max = MAX_STATES))]
    pub states: Option<usize>,
    /// What the matrix counts. By default both are tried.
    pub statistics: Option<Statistics>,
    /// The longest prefix and suffix in the basis. By default several are tried.
    #[schemars(range(min = 1, max = 32))]
    pub basis_length: Option<usize>,
    /// The most prefixes, and the most suffixes; the most frequent are kept.
    #[schemars(range(min = 2, max = 1_000_000))]
    pub basis_size: usize,
    /// Do not divide rows and columns by the root of their frequency.
    pub unscaled: bool,
}

impl Default for Spectral {
    fn default() -> Self {
        Self { states: None, statistics: None, basis_length: None, basis_size: 1000, unscaled: false }
    }
}

/// A basis, a rank and a smoothing, and how badly they fit.
#[derive(Clone, Copy)]
struct Choice {
    basis: Basis,
    rank: usize,
    share: f64,
    loss: f64,
}

impl Learner for Spectral {
    const NAME: &'static str = "spectral";
    const TAKES: &'static [DataKind] = &[DataKind::Unlabelled, DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let aligned =
            sample.outputs.is_some().then(|| edit_strings(sample, &control.share(0.4))).transpose()?;
        let (strings, symbols) = match &aligned {
            Some((edits, strings)) => (strings, edits.len()),
            None => (&sample.inputs.strings, sample.inputs.alphabet().len()),
        };
        let tally = Tally::spelled(sample, strings, None);
        let counting = control.share(if aligned.is_some() { 0.6 } else { 1.0 });
        let found = self.automaton(&tally, symbols, &counting);
        let is_abridged = matches!(found, Err(Error::Stopped));
        let (choice, values, weights) =
            if is_abridged { self.automaton(&tally.abridged(POLL / 4), symbols, &counting)? } else { found? };
        let rank = weights.states();
        let mut model = match &aligned {
            Some((edits, _)) => {
                with_fallback(EditWeights::new(edits, &weights), 0.0, sample, &Tally::of(sample), control)?
            }
            None => {
                let smoothing = Smoothing { share: choice.share, ..tally.smoothing(symbols) };
                Model::new(
                    WeightedAutomaton::new(weights, smoothing).ok_or_else(no_distribution)?,
                    sample.signature(),
                )
            }
        };
        let counted = if choice.basis.statistics == Statistics::Strings { "strings" } else { "substrings" };
        model.note(format!(
            "the Hankel matrix counts {counted}, with contexts up to length {}",
            choice.basis.length
        ));
        if let Some(asked) = self.states.filter(|&asked| asked != rank) {
            model.note(format!("it gives no distribution of rank {asked}, so the rank is {rank}"));
        }
        if is_abridged {
            model.note("there was time to count only a part of the examples");
        }
        model.record.notes.extend(tally.remark());
        record_series(&mut model, "singular_values", &values);
        Ok(model)
    }
}

impl Spectral {
    /// The best choice, with the singular values and the automaton that it gives for all of `tally`.
    fn automaton(
        &self,
        tally: &Tally,
        symbols: usize,
        control: &Control,
    ) -> Result<(Choice, Vec<f64>, Weights)> {
        let table =
            |rank: usize| rank * (rank * symbols).max(self.basis_size.min(tally.inputs.items().len()));
        let affordable = RANKS.into_iter().filter(|&rank| rank == 1 || table(rank) <= MAX_TABLE / 16);
        let ranks: Vec<usize> = self.states.map_or_else(|| affordable.collect(), |states| vec![states]);
        let highest = ranks[ranks.len() - 1];
        if table(highest) > MAX_TABLE {
            return Err(Error::Limit(format!(
                "rank {highest} needs a table of {} numbers, and at most {MAX_TABLE} fit; lower --states or --basis-size",
                table(highest)
            )));
        }
        let parts = tally.split(&mut control.rng(0));
        let (train, held) = parts.as_ref().map_or((tally, tally), |parts| (&parts[0], &parts[1]));
        let judge = Judge { smoothing: train.smoothing(symbols), held, is_training: parts.is_none() };
        let (bases, choosing) = (self.bases(tally), control.share(0.6));
        let compare = |(index, &basis): (usize, &Basis)| {
            control.progress("comparing bases", index as u64, Some(bases.len() as u64));
            let is_wanted = index == 0 || !choosing.should_stop();
            let spectrum =
                is_wanted.then(|| Spectrum::new(train, symbols, basis, highest, &choosing))?.ok()?;
            let ranks: BTreeSet<usize> = ranks.iter().map(|&rank| rank.min(spectrum.values.len())).collect();
            let judged =
                ranks.par_iter().filter(|&&rank| rank <= 8 || ranks.len() == 1 || !choosing.should_stop());
            let choices = judged.map(|&rank| {
                let loss = spectrum.automaton(rank).and_then(|weights| judge.loss(weights));
                let (loss, share) = loss.unwrap_or((f64::MAX, 0.01));
                Choice { basis, rank, share, loss }
            });
            Some((choices.collect::<Vec<_>>(), (basis, spectrum)))
        };
        let (choices, spectra): (Vec<_>, Vec<_>) = bases.par_iter().enumerate().filter_map(compare).unzip();
        let mut choices = choices.concat();
        let least = choices.iter().map(|choice| choice.loss).fold(f64::MAX, f64::min);
        choices.retain(|choice| choice.loss <= least + judge.margin(least));
        let simplest = choices.into_iter().min_by(|a, b| a.rank.cmp(&b.rank).then(a.loss.total_cmp(&b.loss)));
        let choice = simplest.ok_or(Error::Stopped)?;
        // The spectrum of the training part stands in, if there is no time for that of all.
        let trained = spectra.into_iter().find(|(basis, _)| *basis == choice.basis).map(|found| found.1);
        let rank = self.states.unwrap_or((choice.rank + 8).min(highest));
        let whole =
            (!control.should_stop()).then(|| Spectrum::new(tally, symbols, choice.basis, rank, control));
        let spectrum = whole.and_then(Result::ok).or(trained).expect("the choice came from a spectrum");
        let weights =
            (1..=self.states.unwrap_or(choice.rank)).rev().find_map(|rank| spectrum.automaton(rank));
        Ok((choice, spectrum.values, weights.ok_or_else(no_distribution)?))
    }

    /// The bases to compare. A table may stop at some length, and so says nothing of substrings.
    fn bases(&self, tally: &Tally) -> Vec<Basis> {
        use Statistics::{Strings, Substrings};
        let tried = match tally.listed {
            Some(_) => vec![(Strings, 1), (Strings, 2), (Strings, 3), (Strings, 5), (Substrings, 3)],
            None => vec![(Substrings, 4), (Substrings, 2), (Substrings, 1), (Strings, 4)],
        };
        let mut tried: Vec<_> =
            (tried.into_iter().filter(|basis| self.statistics.is_none_or(|given| given == basis.0)))
                .map(|(statistics, length)| (statistics, self.basis_length.unwrap_or(length)))
                .collect();
        tried.dedup();
        let basis = |(statistics, length)| Basis {
            statistics,
            length,
            size: self.basis_size,
            is_scaled: !self.unscaled,
        };
        tried.into_iter().map(basis).collect()
    }
}

/// A quick automaton of exactly this rank, as a start for EM.
pub(super) fn sketch(tally: &Tally, symbols: usize, rank: usize, control: &Control) -> Option<Weights> {
    let options = Spectral { basis_size: 200, ..Spectral::default() };
    let basis = options.bases(tally)[1];
    Spectrum::new(tally, symbols, basis, rank, control).ok()?.automaton(rank)
}

/// The edits that the aligned pairs of `sample` use, and each pair as a string of their positions.
/// A step of several symbols becomes substitutions, and then deletions or insertions.
fn edit_strings(sample: &Sample, control: &Control) -> Result<(Vec<Edit>, Strings)> {
    let (inputs, outputs) = sample.pairs()?;
    let steps = match &sample.alignments {
        Some(steps) => Cow::Borrowed(steps),
        None => Cow::Owned(align::steps(sample, control)?),
    };
    let mut spelled: Strings<Edit> = Strings::default();
    for (row, steps) in steps.iter().enumerate() {
        let (mut input, mut output) = (inputs[row].iter().copied(), outputs[row].iter().copied());
        spelled.push_with(|edits| {
            for (step, at) in
                steps.iter().flat_map(|step| (0..step.inputs.max(step.outputs)).map(move |at| (step, at)))
            {
                let (input, output) =
                    ((at < step.inputs).then(|| input.next()), (at < step.outputs).then(|| output.next()));
                edits.push(Edit { input: input.flatten(), output: output.flatten() });
            }
        });
    }
    let mut edits = Vec::from_iter(spelled.items().iter().copied().collect::<FxHashSet<_>>());
    edits.sort_unstable();
    let position = |edit: &Edit| Symbol::new(edits.partition_point(|other| other < edit));
    let strings = spelled.iter().map(|row| row.iter().map(position).collect::<Vec<_>>()).collect();
    Ok((edits, strings))
}
