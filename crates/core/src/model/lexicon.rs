//! Known answers, to look up before guessing.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Prediction;
use crate::machine::Direction;
use crate::sample::read::{Document, ReadOptions, RowList, read_examples};
use crate::symbols::Form;
use crate::{Model, Result};

/// The outputs that a file lists for each input, with their shares of its counts.
#[derive(Clone, Debug, Default)]
pub struct Lexicon {
    entries: FxHashMap<String, Vec<Prediction>>,
}

fn key(input: &str, features: &str) -> String {
    [&Form::Nfc.apply(input), "\t", features].concat()
}

impl Lexicon {
    /// The pairs in `document`, for queries to `model` in `direction`.
    pub fn read(
        model: &Model,
        document: &Document,
        direction: Direction,
        options: &ReadOptions,
    ) -> Result<Self> {
        Ok(Self::of(model, &read_examples(model, document, options)?.rows, direction))
    }

    /// The pairs in `rows`, for queries to `model` in `direction`.
    pub fn of(model: &Model, rows: &RowList, direction: Direction) -> Self {
        let mut entries = FxHashMap::<String, Vec<Prediction>>::default();
        for row in rows.iter() {
            let (input, output) = match direction {
                Direction::Forward => (&row.input, &row.output),
                Direction::Reverse => (&row.output, &row.input),
            };
            let listed =
                Prediction { output: output.to_string(), probability: Some(row.count), certain: Some(true) };
            entries.entry(key(input, model.features_of(&row))).or_default().push(listed);
        }
        for variants in entries.values_mut() {
            let total: f64 = variants.iter().filter_map(|variant| variant.probability).sum();
            variants
                .iter_mut()
                .filter_map(|variant| variant.probability.as_mut())
                .for_each(|share| *share /= total);
            if variants.len() > 1 {
                *variants = merged(std::mem::take(variants));
            }
        }
        Self { entries }
    }

    /// The outputs listed for `input`, likeliest first. An input that is not listed as it stands
    /// is tried in lower case and in capitals.
    pub fn look_up(&self, input: &str, features: &str) -> Option<&[Prediction]> {
        let find = |input: &str| self.entries.get(&key(input, features)).map(Vec::as_slice);
        find(input).or_else(|| find(&input.to_lowercase())).or_else(|| find(&input.to_uppercase()))
    }
}

/// `predictions` with equal outputs added up, likeliest first. Ties keep their order.
pub(super) fn merged(predictions: Vec<Prediction>) -> Vec<Prediction> {
    let mut places = FxHashMap::<String, usize>::default();
    let mut distinct: Vec<Prediction> = Vec::new();
    for prediction in predictions {
        match places.entry(prediction.output.clone()) {
            Entry::Occupied(place) => {
                let sum = &mut distinct[*place.get()].probability;
                *sum = sum.zip(prediction.probability).map(|(a, b)| a + b);
            }
            Entry::Vacant(place) => {
                place.insert(distinct.len());
                distinct.push(prediction);
            }
        }
    }
    distinct.sort_by(|a, b| b.probability.unwrap_or(0.0).total_cmp(&a.probability.unwrap_or(0.0)));
    distinct
}
