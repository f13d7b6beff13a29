//! From a sample to weighted paths of tokens.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::machine::pair::{Token, Tokens};
use crate::sample::Step;
use crate::symbols::Strings;
use crate::{Control, Error, Machine, Model, Result, Sample, Signature, Symbol, align};

/// The weights of pairs are kept within this factor of 1, so that their sums stay finite.
const WEIGHT_RANGE: f64 = 1e12;

/// What repeated rows and a count column mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Counts {
    /// They weigh the outputs of one input against each other, and every input counts alike.
    #[default]
    Relative,
    /// A pair counts as often as it occurs, so frequent inputs count for more.
    Absolute,
}

/// The distinct pairs of a sample, decomposed, in an order that does not depend on the sample's.
pub(super) struct Corpus {
    pub signature: Signature,
    pub inputs: Strings,
    pub outputs: Strings,
    /// Empty strings, unless the sample has features.
    pub features: Strings,
    pub weights: Vec<f32>,
    /// The sample's row for each pair.
    rows: Vec<usize>,
    /// How many pairs there was no time to align.
    left_out: usize,
}

impl Corpus {
    pub fn new(sample: &Sample, counts: Counts) -> Result<Self> {
        align::check_lengths(sample)?;
        let (inputs, outputs) = sample.pairs()?;
        let (inputs, outputs) = (inputs.decomposed(), outputs.decomposed());
        let features = |row| sample.features.as_ref().map(|column| &column[row]);
        let question = |row: usize| (&inputs[row], features(row), sample.origins[row].source);
        let mut sorted: Vec<usize> = (0..sample.len()).collect();
        sorted.par_sort_by(|&a, &b| {
            inputs[a]
                .cmp(&inputs[b])
                .then_with(|| (question(a), &outputs[a]).cmp(&(question(b), &outputs[b])))
        });

        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        for variants in sorted.chunk_by(|&a, &b| question(a) == question(b)) {
            let first = weights.len();
            for repeats in variants.chunk_by(|&a, &b| outputs[a] == outputs[b]) {
                rows.push(repeats[0]);
                weights.push(repeats.iter().map(|&row| sample.counts[row]).sum::<f64>().min(f64::MAX));
            }
            let unit = if counts == Counts::Relative { largest(&weights[first..]) } else { 1.0 };
            weights[first..]
                .iter_mut()
                .for_each(|weight| *weight = *weight / unit * sample.source_weight(variants[0]));
        }
        // Smoothing takes a weight of 1 for one sighting, so the heaviest pair has at least that.
        let unit = largest(&weights).clamp(f64::MIN_POSITIVE, 1.0);
        let weights =
            weights.iter().map(|weight| (weight / unit).clamp(1.0 / WEIGHT_RANGE, WEIGHT_RANGE) as f32);
        Ok(Self {
            signature: Signature {
                input: inputs.spelling.clone(),
                output: Some(outputs.spelling.clone()),
                ..sample.signature()
            },
            inputs: inputs.strings.select(&rows),
            outputs: outputs.strings.select(&rows),
            features: rows.iter().map(|&row| features(row).unwrap_or_default()).collect(),
            weights: weights.collect(),
            rows,
            left_out: 0,
        })
    }

    /// The tokens, and each pair's path: from the sample's alignments if it has them, or by EM.
    /// Pairs that there was no time to align leave the corpus.
    pub fn paths(&mut self, sample: &Sample, control: &Control) -> Result<(Tokens, Strings<Token>)> {
        let mut lengths = self
            .given_lengths(sample)
            .unwrap_or_else(|| align::chunk_lengths(&self.inputs, &self.outputs, control));
        if control.is_cancelled() {
            return Err(Error::Stopped);
        }
        let aligned =
            Vec::from_iter((0..lengths.len()).filter(|&pair| lengths[pair].len() == self.inputs[pair].len()));
        if aligned.len() < lengths.len() {
            lengths = lengths.select(&aligned);
            self.retain(&aligned);
        }
        let end = Symbol::new(self.signature.input.alphabet.len());
        let mut ids = FxHashMap::<(Symbol, &[Symbol]), Token>::default();
        let mut paths = Strings::default();
        for ((input, mut rest), lengths) in self.inputs.iter().zip(self.outputs.iter()).zip(lengths.iter()) {
            let mut intern = |symbol, chunk| {
                let next = ids.len() as Token;
                *ids.entry((symbol, chunk)).or_insert(next)
            };
            paths.push_with(|path| {
                for (&symbol, &length) in input.iter().zip(lengths) {
                    let (chunk, after) = rest.split_at(length as usize);
                    path.push(intern(symbol, chunk));
                    rest = after;
                }
                path.push(intern(end, rest));
            });
        }
        if ids.len() > Tokens::MAX {
            return Err(Error::Limit(format!(
                "the pairs hold {} different symbol:chunk tokens, and a model takes at most {}; \
                 check --input-symbols and --output-symbols",
                ids.len(),
                Tokens::MAX
            )));
        }

        let mut sorted: Vec<_> = ids.into_iter().collect();
        sorted.sort_unstable();
        let mut renamed = vec![0; sorted.len()];
        for (token, &(_, provisional)) in sorted.iter().enumerate() {
            renamed[provisional as usize] = token as Token;
        }
        paths.items_mut().iter_mut().for_each(|token| *token = renamed[*token as usize]);
        let symbols = sorted.iter().map(|((symbol, _), _)| *symbol).collect();
        let chunks = sorted.iter().map(|((_, chunk), _)| chunk).collect();
        Ok((Tokens::new(symbols, chunks, end.index()), paths))
    }

    fn retain(&mut self, pairs: &[usize]) {
        self.left_out = self.rows.len() - pairs.len();
        for strings in [&mut self.inputs, &mut self.outputs, &mut self.features] {
            *strings = strings.select(pairs);
        }
        self.weights = pairs.iter().map(|&pair| self.weights[pair]).collect();
        self.rows = pairs.iter().map(|&pair| self.rows[pair]).collect();
    }

    /// The model of `machine`, which was learned from these pairs.
    pub fn model(&self, machine: impl Machine + 'static) -> Model {
        let mut model = Model::new(machine, self.signature.clone());
        if self.left_out > 0 {
            let (used, all) = (self.rows.len(), self.rows.len() + self.left_out);
            model.note(format!("there was time for only {used} of the {all} distinct pairs"));
        }
        model
    }

    /// The sample's own alignments as chunk lengths, unless decomposing changed what they count.
    fn given_lengths(&self, sample: &Sample) -> Option<Strings<u32>> {
        let alignments = sample.alignments.as_ref()?;
        let lengths = self.rows.iter().enumerate().map(|(pair, &row)| {
            let lengths = spread(&alignments[row]);
            let written = lengths.iter().sum::<u32>() as usize;
            let fits = lengths.len() == self.inputs[pair].len();
            (fits && (lengths.is_empty() || written == self.outputs[pair].len())).then_some(lengths)
        });
        lengths.collect()
    }
}

fn largest(weights: &[f64]) -> f64 {
    weights.iter().copied().fold(0.0, f64::max)
}

/// A chunk length for each input symbol. A step's first symbol emits its outputs, and an
/// insertion joins the chunk before it, or at the start the first chunk.
fn spread(steps: &[Step]) -> Vec<u32> {
    let (mut lengths, mut waiting) = (Vec::new(), 0);
    for step in steps {
        match (step.inputs, lengths.last_mut()) {
            (0, Some(last)) => *last += step.outputs,
            (0, None) => waiting += step.outputs,
            (inputs, _) => {
                lengths.push(std::mem::take(&mut waiting) + step.outputs);
                lengths.extend((1..inputs).map(|_| 0));
            }
        }
    }
    lengths
}
