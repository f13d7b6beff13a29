//! Finding the rows of a lexicon that are probably wrong.
//!
//! Each row is predicted by a model that never saw its input. Those models make mistakes too, but
//! they repeat them: they confuse the same vowels again and again. So a row is suspect when it
//! departs from every likely prediction by an edit that other rows seldom need.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::align::{self, Aligned, Edit};
use crate::evaluate::folds;
use crate::learn::pair::Ngram;
use crate::machine::transducer::common_prefix;
use crate::machine::{Answer, Query};
use crate::sample::Column;
use crate::{Control, Learner, Model, Result, Sample, Symbol};

/// The even number of models, each of which predicts the inputs that it did not learn from.
const FOLDS: usize = 10;
/// The number of predictions that a row is compared with.
const GUESSES: usize = 10;
/// A symbol in at most this many rows is rare.
const RARE: usize = 2;

/// One row of an audit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspect {
    /// Its line.
    pub line: usize,
    /// Its input.
    pub input: String,
    /// Its output.
    pub output: String,
    /// The natural log of the odds, up to a constant, that the row is wrong.
    pub suspicion: f64,
    /// The best output of a model that never saw the input, if that model has one.
    pub suggestion: Option<String>,
    /// How the row's two sides line up.
    pub alignment: String,
    /// Its symbols that hardly any other row has.
    pub rare_symbols: Vec<String>,
}

/// A prediction, and the edits that turn it into the listed output.
struct Guess {
    output: Vec<Symbol>,
    probability: f64,
    edits: Vec<Edit>,
}

/// Every pair of `sample`, the most suspect first.
pub fn audit(sample: &Sample, control: &Control) -> Result<Vec<Suspect>> {
    let (inputs, outputs) = sample.pairs()?;
    let aligned = Vec::from_iter(align::aligned(sample, control)?);
    let guesses = held_out_guesses(sample, outputs, control)?;
    let confusions = Confusions::count(&guesses, outputs);
    let sides = [inputs, outputs].map(|column| (column, rows_with_each_symbol(column)));
    let suspect = |(row, Aligned { input, output, alignment }): (usize, Aligned)| {
        let rare = sides.iter().flat_map(|(column, rows_with)| {
            let rare = column[row].iter().filter(|symbol| rows_with[symbol.index()] <= RARE);
            rare.map(|&symbol| column.alphabet().name(symbol).to_owned())
        });
        let mut rare_symbols: Vec<String> = rare.collect();
        rare_symbols.sort_unstable();
        rare_symbols.dedup();
        Suspect {
            line: sample.origins[row].line as usize,
            input,
            output,
            suspicion: confusions.suspicion(&guesses[row], outputs[row].len()),
            suggestion: guesses[row].first().map(|best| outputs.spelling.decode(&best.output)),
            alignment,
            rare_symbols,
        }
    };
    let mut suspects: Vec<Suspect> = aligned.into_par_iter().enumerate().map(suspect).collect();
    suspects.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion));
    Ok(suspects)
}

/// For each row, the likeliest outputs of a model that learned from the other folds.
fn held_out_guesses(sample: &Sample, outputs: &Column, control: &Control) -> Result<Vec<Vec<Guess>>> {
    let folds = folds(sample, FOLDS, &mut control.rng(0));
    let quiet = control.clone().with_progress(|_| ());
    let of_fold = |index: usize| {
        let rest = [folds[..index].concat(), folds[index + 1..].concat()].concat();
        if folds[index].is_empty() || rest.is_empty() {
            return Ok(Vec::new());
        }
        let model = Ngram::default().learn(&sample.select(&rest), &quiet)?;
        Ok(folds[index].par_iter().map(|&row| (row, guesses(&model, sample, outputs, row))).collect())
    };
    let mut all: Vec<Vec<Guess>> = (0..sample.len()).map(|_| Vec::new()).collect();
    // Two folds at a time: one fills the threads while the other is in a serial step.
    for index in (0..FOLDS).step_by(2) {
        control.check()?;
        control.progress("predicting held-out rows", index as u64, Some(FOLDS as u64));
        let (first, second): (Result<_>, Result<_>) = rayon::join(|| of_fold(index), || of_fold(index + 1));
        first?.into_iter().chain(second?).for_each(|(row, found)| all[row] = found);
    }
    Ok(all)
}

/// The likeliest outputs that `model` gives for the input of `row`.
fn guesses(model: &Model, sample: &Sample, outputs: &Column, row: usize) -> Vec<Guess> {
    let Ok(input) = model.read_input(&sample.inputs.text(row)) else { return Vec::new() };
    let query = Query { input: &input, nbest: Some(GUESSES), ..Query::default() };
    let Answer::Outputs(found) = model.machine().answer(&query, model.signature()) else { return Vec::new() };
    let compared = found.into_iter().map(|found| Guess {
        edits: edits(&found.output, &outputs[row]),
        probability: found.probability.unwrap_or(0.0),
        output: found.output,
    });
    compared.collect()
}

/// The fewest edits that turn `from` into `to`.
fn edits(from: &[Symbol], to: &[Symbol]) -> Vec<Edit> {
    let start = common_prefix(from, to);
    let end = from[start..].iter().rev().zip(to[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (from, to) = (&from[start..from.len() - end], &to[start..to.len() - end]);
    let mut path = align::cheapest_edits(from, to, |(a, b)| usize::from(a != b));
    path.retain(|(a, b)| a != b);
    path
}

/// How often the models' own mistakes call for each edit.
struct Confusions {
    /// The rows whose best prediction needs each edit.
    needed: FxHashMap<Edit, f64>,
    /// The occurrences of each output symbol.
    occurrences: Vec<f64>,
    total: f64,
}

impl Confusions {
    fn count(guesses: &[Vec<Guess>], outputs: &Column) -> Self {
        let mut needed = FxHashMap::default();
        for &edit in guesses.iter().filter_map(|guesses| guesses.first()).flat_map(|best| &best.edits) {
            *needed.entry(edit).or_default() += 1.0;
        }
        let mut occurrences = vec![0.0; outputs.alphabet().len()];
        outputs.strings.items().iter().for_each(|symbol| occurrences[symbol.index()] += 1.0);
        Self { needed, total: occurrences.iter().sum(), occurrences }
    }

    /// The chance that a right row needs `edit`, leaving out the `own` edits of the row in question.
    fn chance(&self, edit: Edit, own: &[Edit]) -> f64 {
        let elsewhere =
            self.needed.get(&edit).unwrap_or(&0.0) - own.iter().filter(|&&own| own == edit).count() as f64;
        let occasions = edit.0.map_or(self.total, |symbol| self.occurrences[symbol.index()]);
        // An edit that no other row needs gets a tenth of a use, in a hundred more occasions.
        (elsewhere + 0.1) / (occasions + 100.0)
    }

    /// The log likelihood ratio of two stories: that one symbol of the row is a slip, and that
    /// all its edits are the model's mistakes.
    fn suspicion(&self, guesses: &[Guess], length: usize) -> f64 {
        let Some(best) = guesses.first() else { return 0.0 };
        let slip = 1.0 / ((length + 1) * (self.occurrences.len() + 1)) as f64;
        // A row that is far from every prediction underflows both sums; it is as suspect as a slip.
        let (mut if_wrong, mut if_right) = (1e-297_f64, 1e-300);
        for guess in guesses {
            let chances = guess.edits.iter().map(|&edit| self.chance(edit, &best.edits));
            let likelihood = guess.probability * chances.clone().product::<f64>();
            if_right += likelihood;
            if_wrong += likelihood * chances.map(|chance| slip / chance).sum::<f64>();
        }
        (if_wrong / if_right).ln()
    }
}

fn rows_with_each_symbol(column: &Column) -> Vec<usize> {
    let mut rows_with = vec![0; column.alphabet().len()];
    let mut last_row = vec![usize::MAX; rows_with.len()];
    for (row, string) in column.strings.iter().enumerate() {
        for symbol in string {
            rows_with[symbol.index()] +=
                usize::from(std::mem::replace(&mut last_row[symbol.index()], row) != row);
        }
    }
    rows_with
}
