//! The distinct examples of a sample, each with its weight.

use rand::RngExt;

use crate::machine::weighted::Smoothing;
use crate::symbols::Strings;
use crate::{Rng, Sample, Symbol};

/// A table of exact probabilities counts as this many examples.
const TABLE_EVIDENCE: f64 = 1e7;
/// Smaller samples have nothing to spare.
const LEAST_TO_SPLIT: f64 = 100.0;

/// Distinct strings or pairs, shortest first, so that the order of the sample does not matter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub inputs: Strings,
    /// Empty strings, unless these are pairs.
    pub outputs: Strings,
    pub weights: Vec<f64>,
    /// The sum of the weights.
    pub total: f64,
    /// For a table of exact probabilities: how much of the distribution it lists.
    pub listed: Option<f64>,
    /// A row of the sample for each example.
    pub rows: Vec<usize>,
}

impl Tally {
    pub fn of(sample: &Sample) -> Self {
        Self::spelled(sample, &sample.inputs.strings, sample.outputs.as_ref().map(|column| &column.strings))
    }

    /// The examples of `sample`, written as `inputs` and `outputs`.
    pub fn spelled(sample: &Sample, inputs: &Strings, outputs: Option<&Strings>) -> Self {
        let example = |row: usize| (&inputs[row], outputs.map_or(&[][..], |outputs| &outputs[row]));
        let key = |row: usize| {
            let (input, output) = example(row);
            (input.len() + output.len(), input, output, sample.weight(row).to_bits())
        };
        let mut rows: Vec<usize> = (0..sample.len()).collect();
        rows.sort_unstable_by_key(|&row| key(row));
        let mut tally = Self::default();
        for rows in rows.chunk_by(|&a, &b| example(a) == example(b)) {
            tally.push(example(rows[0]), rows.iter().map(|&row| sample.weight(row)).sum(), rows[0]);
        }
        let is_fractional = sample.counts.iter().any(|count| count.fract() != 0.0);
        if is_fractional && (tally.total < 1.001 || sample.counts.iter().any(|&count| count < 0.01)) {
            tally.listed = Some(tally.total.min(1.0));
            tally.scale_to(TABLE_EVIDENCE);
        } else if !(1.0..=1e12).contains(&tally.total) {
            tally.scale_to(tally.total.clamp(1.0, 1e12));
        }
        tally
    }

    fn push(&mut self, (input, output): (&[Symbol], &[Symbol]), weight: f64, row: usize) {
        self.inputs.push(input);
        self.outputs.push(output);
        self.weights.push(weight);
        self.rows.push(row);
        self.total += weight;
    }

    fn scale_to(&mut self, total: f64) {
        self.weights.iter_mut().for_each(|weight| *weight = *weight / self.total * total);
        self.total = total;
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn example(&self, index: usize) -> (&[Symbol], &[Symbol]) {
        (&self.inputs[index], &self.outputs[index])
    }

    /// The number of symbols of an example, on both sides.
    pub fn size(&self, index: usize) -> usize {
        self.inputs[index].len() + self.outputs[index].len()
    }

    /// The size of the largest example.
    pub fn largest(&self) -> usize {
        self.size(self.len() - 1)
    }

    /// The number of examples of at most `size` symbols. They come first.
    pub fn up_to(&self, size: usize) -> usize {
        (0..self.len()).take_while(|&index| self.size(index) <= size).count()
    }

    /// The least size whose examples, with the smaller ones, hold this `share` of the weight.
    pub fn size_holding(&self, share: f64) -> usize {
        let mut rest = share * self.total;
        let reached = (0..self.len()).find(|&index| {
            rest -= self.weights[index];
            rest <= 0.0
        });
        self.size(reached.unwrap_or(self.len() - 1))
    }

    /// Whether enough examples repeat for their frequencies to say much.
    pub fn repeats(&self) -> bool {
        self.weights.iter().filter(|&&weight| weight > 2.0).sum::<f64>() > 0.1 * self.total
    }

    /// The estimated probability of each example, from `weights` that are some part of its own.
    pub fn frequencies(&self, weights: &[f64]) -> Vec<f64> {
        let unit = self.listed.unwrap_or(1.0) / weights.iter().sum::<f64>();
        weights.iter().map(|weight| weight * unit).collect()
    }

    /// The estimated probability of the empty example.
    pub fn empty_share(&self) -> f64 {
        if self.size(0) == 0 { self.frequencies(&self.weights)[0] } else { 0.0 }
    }

    /// How much of each example's weight to train on, and how much to hold out: a tenth of the
    /// occurrences, so that frequent examples are on both sides. `None` for a table or a tiny sample.
    pub fn thin(&self, rng: &mut Rng) -> Option<[Vec<f64>; 2]> {
        if self.listed.is_some() || self.total < LEAST_TO_SPLIT {
            return None;
        }
        let held: Vec<f64> =
            self.weights.iter().map(|&weight| weight * binomial_share(weight, 0.1, rng)).collect();
        let train: Vec<f64> = self.weights.iter().zip(&held).map(|(all, held)| all - held).collect();
        Some([train, held]).filter(|parts| parts.iter().all(|part| part.iter().any(|&weight| weight > 0.0)))
    }

    /// The two parts of [`thin`](Self::thin).
    pub fn split(&self, rng: &mut Rng) -> Option<[Self; 2]> {
        Some(self.thin(rng)?.map(|weights| self.reweighed(weights.into_iter())))
    }

    /// A sample of about this many `symbols`, taken at even steps through the weight. It has the
    /// largest example, so it is never empty.
    pub fn abridged(&self, symbols: usize) -> Self {
        let all: f64 = (0..self.len()).map(|index| self.size(index) as f64 * self.weights[index]).sum();
        let (step, mut passed) = ((all / symbols as f64).max(1.0), 0.0);
        self.reweighed(self.weights.iter().enumerate().map(|(index, weight)| {
            let before = f64::floor(passed);
            passed += weight / step;
            (passed.floor() - before).max(f64::from(index + 1 == self.len()))
        }))
    }

    /// The examples whose new weights are positive.
    fn reweighed(&self, weights: impl Iterator<Item = f64>) -> Self {
        let mut part = Self { listed: self.listed, ..Self::default() };
        for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
            part.push(self.example(index), weight, self.rows[index]);
        }
        part
    }

    /// These examples, as a part of the `sample` that they came from.
    pub fn within(&self, sample: &Sample) -> Sample {
        let mut part = Sample { counts: self.weights.clone(), ..sample.select(&self.rows) };
        part.sources.iter_mut().for_each(|source| source.weight = 1.0);
        part
    }

    /// The lightest smoothing for strings over this many `symbols`: a step is an anomaly when it
    /// is several times rarer than one seen once.
    pub fn smoothing(&self, symbols: usize) -> Smoothing {
        let mut background = vec![1.0; symbols + 1];
        for (string, weight) in self.inputs.iter().zip(&self.weights) {
            string.iter().for_each(|symbol| background[symbol.index()] += weight);
        }
        background[symbols] += self.total;
        let steps: f64 = background.iter().sum();
        background.iter_mut().for_each(|count| *count /= steps);
        let threshold = 0.2 / steps;
        Smoothing { share: if self.listed.is_some() { 1e-13 } else { threshold }, background, threshold }
    }

    /// What a user should know of how the weights were read.
    pub fn remark(&self) -> Option<String> {
        let listed = self.listed?;
        Some(format!(
            "the weights were taken as exact probabilities, which cover {listed:.4} of the distribution"
        ))
    }
}

/// The share of `count` trials, rounded up, that succeed with this `chance`.
fn binomial_share(count: f64, chance: f64, rng: &mut Rng) -> f64 {
    let trials = count.ceil().max(1.0);
    if trials <= 1000.0 {
        return (0..trials as usize).filter(|_| rng.random_bool(chance)).count() as f64 / trials;
    }
    let normal = (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
    (trials * chance + normal * (trials * chance * (1.0 - chance)).sqrt()).round() / trials
}
