//! Spectral learning of strings and of aligned pairs.

mod hankel;

use std::borrow::Cow;
use std::collections::BTreeSet;

use hankel::{Basis, Spectrum};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::{em, record_series};
use crate::machine::weighted::{Edit, EditWeights, MAX_STATES, Smoothing, WeightedAutomaton, Weights};
use crate::sample::DataKind;
use crate::symbols::Strings;
use crate::{Control, Error, Learner, Model, Result, Sample, Symbol, align};

/// The ranks that are compared when none is given.
const RANKS: [usize; 18] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 64];
/// The most numbers in the automaton's matrices, or in a factor of the SVD.
const MAX_TABLE: usize = 1 << 25;
/// The most held-out symbols on which ranks are compared.
const MOST_JUDGED: usize = 60_000;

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
        let (choice, values, weights) = self.automaton(&tally, symbols, control)?;
        let rank = weights.states();
        let mut model = match &aligned {
            Some((edits, _)) => em::with_fallback(
                EditWeights::new(edits, &weights),
                0.0,
                sample,
                &Tally::of(sample),
                control,
            )?,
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
            "The Hankel matrix counts {counted}, with contexts up to length {}.",
            choice.basis.length
        ));
        if let Some(asked) = self.states.filter(|&asked| asked != rank) {
            model.note(format!("It gives no distribution of rank {asked}, so the rank is {rank}."));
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
        let mut choices = Vec::new();
        for (index, &basis) in
            bases.iter().enumerate().take_while(|(index, _)| *index == 0 || !choosing.should_stop())
        {
            control.progress("comparing bases", index as u64, Some(bases.len() as u64));
            let spectrum = Spectrum::new(train, symbols, basis, highest, control);
            let ranks: BTreeSet<usize> = ranks.iter().map(|&rank| rank.min(spectrum.values.len())).collect();
            let judged =
                ranks.par_iter().filter(|&&rank| rank <= 8 || ranks.len() == 1 || !choosing.should_stop());
            choices.par_extend(judged.map(|&rank| {
                let (loss, share) = spectrum
                    .automaton(rank)
                    .and_then(|weights| judge.loss(weights))
                    .unwrap_or((f64::MAX, 0.01));
                Choice { basis, rank, share, loss }
            }));
        }
        let least = choices.iter().map(|choice| choice.loss).fold(f64::MAX, f64::min);
        choices.retain(|choice| choice.loss <= least + judge.margin(least));
        let simplest = choices.into_iter().min_by(|a, b| a.rank.cmp(&b.rank).then(a.loss.total_cmp(&b.loss)));
        let choice = simplest.ok_or_else(no_distribution)?;
        let spectrum = Spectrum::new(
            tally,
            symbols,
            choice.basis,
            self.states.unwrap_or((choice.rank + 8).min(highest)),
            control,
        );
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

/// Compares automata on examples.
struct Judge<'a> {
    smoothing: Smoothing,
    held: &'a Tally,
    /// Whether those are the training examples, because none could be held out.
    is_training: bool,
}

impl Judge<'_> {
    /// The loss of `weights` under its best smoothing, and the share of that smoothing.
    fn loss(&self, weights: Weights) -> Option<(f64, f64)> {
        let (held, Smoothing { share: least, background, .. }) = (self.held, &self.smoothing);
        let charge = if self.is_training { (weights.states() * background.len()) as f64 } else { 0.0 };
        let machine = WeightedAutomaton::new(weights, Smoothing { share: 0.0, ..self.smoothing.clone() })?;
        let judged = (0..held.len()).step_by(held.inputs.items().len().div_ceil(MOST_JUDGED).max(1));
        let events = |index: usize| held.inputs[index].iter().map(|symbol| symbol.index());
        if held.listed.is_some() {
            // The table may leave strings out, so compare proportions.
            let pairs: Vec<(f64, f64)> =
                judged.map(|index| (machine.weights().weight(events(index)), held.weights[index])).collect();
            let sums = pairs.iter().fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
            let distance: f64 = pairs.iter().map(|pair| (pair.0 / sums.0 - pair.1 / sums.1).abs()).sum();
            return distance.is_finite().then_some((distance, (distance * 0.01).clamp(*least, 0.1)));
        }
        let mut steps = Vec::new();
        for index in judged {
            let usual = events(index).chain([background.len() - 1]).map(|event| background[event]);
            steps.extend(
                machine.steps(events(index)).zip(usual).map(|(own, usual)| (own, usual, held.weights[index])),
            );
        }
        let loss = |share: f64| {
            -steps.iter().map(|(own, usual, weight)| weight * (own + share * (usual - own)).ln()).sum::<f64>()
        };
        let shares = [*least, 1e-4, 1e-3, 0.005, 0.02, 0.1].into_iter().filter(|share| share >= least);
        shares.map(|share| (loss(share) + 0.5 * charge, share)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// How much worse than the `least` loss a simpler automaton may be.
    fn margin(&self, least: f64) -> f64 {
        if self.held.listed.is_some() { least * 0.2 + 1e-11 } else { 1.0 }
    }
}

pub(super) fn no_distribution() -> Error {
    Error::Data("the Hankel matrix of these examples gives no distribution; give more short examples, or use --method em".into())
}

/// A quick automaton of exactly this rank, as a start for EM.
pub(super) fn sketch(tally: &Tally, symbols: usize, rank: usize, control: &Control) -> Option<Weights> {
    let options = Spectral { basis_size: 200, ..Spectral::default() };
    let basis = options.bases(tally)[1];
    Spectrum::new(tally, symbols, basis, rank, control).automaton(rank)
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
    let edits = Vec::from_iter(spelled.items().iter().fold(BTreeSet::new(), |mut edits, &edit| {
        edits.insert(edit);
        edits
    }));
    let position = |edit: &Edit| Symbol::new(edits.partition_point(|other| other < edit));
    let strings = spelled.iter().map(|row| row.iter().map(position).collect::<Vec<_>>()).collect();
    Ok((edits, strings))
}
