//! How well a model does on a file of examples.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Model;
use crate::model::ApplyOptions;
use crate::sample::read::{Row, RowList, Rows};
use crate::sample::{Class, Classes, DataKind};
use crate::symbols::{Form, Spelling};

/// The measures that apply to a model and its test data. Rates lie from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evaluation {
    /// The number of strings, or of distinct inputs of pairs.
    pub examples: usize,
    /// The share answered rightly. Any listed output is right, and so is accepting an unlabelled string.
    pub accuracy: f64,
    /// The share of inputs whose best output is not listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word_error_rate: Option<f64>,
    /// Edits to the nearest listed output, for each of its symbols.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol_error_rate: Option<f64>,
    /// The number of inputs with no answer, which count as wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unanswered: Option<usize>,
    /// The accuracy on the strings labelled accept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept_accuracy: Option<f64>,
    /// The accuracy on the strings labelled reject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reject_accuracy: Option<f64>,
    /// The perplexity for each symbol, the end of a row included, over the possible rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perplexity: Option<f64>,
    /// The mean natural log probability of the possible rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_likelihood: Option<f64>,
    /// The number of rows that the model can never produce.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impossible: Option<usize>,
    /// The examples answered wrongly, in file order.
    #[serde(skip)]
    pub mistakes: Vec<Mistake>,
}

/// An example that a model answered wrongly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mistake {
    /// Its first line.
    pub line: usize,
    /// Its input.
    pub input: String,
    /// Its label, or the listed output nearest to the answer.
    pub expected: String,
    /// The model's answer, if it had one.
    pub answer: Option<String>,
}

/// Measures `model` on the rows of `file`, on all cores.
pub fn evaluate(model: &Model, file: &Rows) -> Evaluation {
    let mut evaluation = match &model.signature().output {
        Some(spelling) => of_pairs(model, spelling, &file.rows),
        None => of_strings(model, file),
    };
    evaluation.accuracy = 1.0 - ratio(evaluation.mistakes.len(), evaluation.examples).unwrap_or(0.0);
    let has_probabilities = model.machine().abilities().probabilities;
    if has_probabilities || model.signature().output.is_some() {
        let is_rejected = |row: &Row| {
            file.kind == DataKind::Labelled && Classes::Binary.get(&row.tag) == Some(Class::REJECT)
        };
        let scored = |row: Row| (model.score_row(&row), row.count, length(model, &row) as f64);
        let scored = file.rows.par_iter().filter(|row| !is_rejected(row)).map(scored);
        let (possible, impossible): (Vec<_>, Vec<_>) = scored.partition(|(score, ..)| score.is_finite());
        evaluation.impossible = Some(impossible.len());
        if has_probabilities && !possible.is_empty() {
            let (mut log_likelihood, mut rows, mut symbols) = (0.0, 0.0, 0.0);
            for (score, count, length) in possible {
                log_likelihood += count * score;
                rows += count;
                symbols += count * length;
            }
            evaluation.log_likelihood = Some(log_likelihood / rows);
            evaluation.perplexity = Some((-log_likelihood / symbols).exp());
        }
    }
    evaluation
}

pub(super) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The symbols on both sides of `row`, and one for its end.
fn length(model: &Model, row: &Row) -> usize {
    let signature = model.signature();
    1 + signature.input.length(&row.input)
        + signature.output.as_ref().map_or(0, |output| output.length(&row.output))
}

/// Whether a model of strings takes `input` to be in its language: any answer but reject.
pub(super) fn accepts(model: &Model, input: &str) -> bool {
    model.apply(input).is_some_and(|answer| answer != Classes::Binary.name(Class::REJECT))
}

fn of_strings(model: &Model, file: &Rows) -> Evaluation {
    let classes = model.signature().classes.as_ref().unwrap_or(&Classes::Binary);
    let class_of = |row: &Row| match file.kind {
        DataKind::Labelled => classes.get(&row.tag),
        _ => Some(Class::ACCEPT).filter(|_| *classes == Classes::Binary),
    };
    let judge = |row: Row| {
        let answer = match classes {
            Classes::Binary => Some(classes.name(accepts(model, &row.input).into()).to_owned()),
            Classes::Named(_) => model.apply(&row.input),
        };
        let expected = class_of(&row).map_or(&*row.tag, |class| classes.name(class));
        (answer.as_deref() != Some(expected)).then(|| Mistake {
            line: row.line,
            input: row.input.to_string(),
            expected: expected.to_owned(),
            answer,
        })
    };
    let mistakes: Vec<Mistake> = file.rows.par_iter().filter_map(judge).collect();
    let accuracy_on = |class| {
        let all = file.rows.iter().filter(|row| class_of(row) == Some(class)).count();
        let wrong = mistakes.iter().filter(|mistake| classes.get(&mistake.expected) == Some(class)).count();
        ratio(all - wrong, all)
    };
    let two_way = *classes == Classes::Binary && file.kind == DataKind::Labelled;
    Evaluation {
        examples: file.rows.len(),
        accept_accuracy: two_way.then(|| accuracy_on(Class::ACCEPT)).flatten(),
        reject_accuracy: two_way.then(|| accuracy_on(Class::REJECT)).flatten(),
        mistakes,
        ..Evaluation::default()
    }
}

fn of_pairs(model: &Model, spelling: &Spelling, rows: &RowList) -> Evaluation {
    let rows: Vec<Row> = rows.iter().collect();
    let mut places = FxHashMap::default();
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in &rows {
        let place =
            *places.entry((Form::Nfc.apply(&row.input), model.features_of(row))).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(row);
    }
    let symbols = |text: &str| spelling.split.names(&Form::Nfc.apply(text), Form::Nfc);
    // For each input: the edits to its nearest reference, that reference's length, and any mistake.
    let judged: Vec<(usize, usize, Option<Mistake>)> = groups
        .par_iter()
        .map(|group| {
            let Row { line, input, .. } = group[0];
            let outcome = model.apply_with(input, model.features_of(group[0]), &ApplyOptions::default());
            let answer = symbols(outcome.best().unwrap_or_default());
            let distances = group.iter().map(|row| {
                let reference = symbols(&row.output);
                (edit_distance(&answer, &reference), reference.len(), &row.output)
            });
            let (edits, length, expected) = distances.min().expect("a group has a row");
            let mistake = (edits > 0 || outcome.best().is_none()).then(|| Mistake {
                line: *line,
                input: input.to_string(),
                expected: expected.to_string(),
                answer: outcome.best().map(str::to_owned),
            });
            (edits, length, mistake)
        })
        .collect();
    let (edits, length) = judged.iter().fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    let mistakes: Vec<Mistake> = judged.into_iter().filter_map(|each| each.2).collect();
    Evaluation {
        examples: groups.len(),
        word_error_rate: ratio(mistakes.len(), groups.len()),
        symbol_error_rate: ratio(edits, length.max(edits).max(1)),
        unanswered: Some(mistakes.iter().filter(|mistake| mistake.answer.is_none()).count()),
        mistakes,
        ..Evaluation::default()
    }
}

/// The Levenshtein distance, by Ukkonen's furthest-reaching diagonals: O(n + d²) expected for
/// distance d, so long strings that nearly agree are cheap.
pub fn edit_distance<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let (rows, columns) = (a.len() as isize, b.len() as isize);
    // reach[k + edits]: the furthest row on diagonal k (column less row) with that many edits.
    let mut reach: Vec<isize> = Vec::new();
    for edits in 0.. {
        let before = |diagonal: isize| {
            let index = usize::try_from(diagonal + edits - 1).ok();
            index.and_then(|index| reach.get(index)).copied().unwrap_or(isize::MIN / 2)
        };
        let furthest = |diagonal: isize| {
            let step = (before(diagonal) + 1).max(before(diagonal - 1)).max(before(diagonal + 1) + 1);
            let row = if edits == 0 { 0 } else { step.min(rows).min(columns - diagonal) };
            if row < 0 || row + diagonal < 0 {
                return isize::MIN / 2;
            }
            let (a, b) = (&a[row as usize..], &b[(row + diagonal) as usize..]);
            row + a.iter().zip(b).take_while(|(x, y)| x == y).count() as isize
        };
        reach = (-edits..=edits).map(furthest).collect();
        if (columns - rows).abs() <= edits && reach[(columns - rows + edits) as usize] == rows {
            return edits as usize;
        }
    }
    unreachable!("the distance is at most the longer length")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::edit_distance;
    use crate::Rng;

    fn by_recursion(a: &[u8], b: &[u8]) -> usize {
        let (Some((x, a_rest)), Some((y, b_rest))) = (a.split_first(), b.split_first()) else {
            return a.len() + b.len();
        };
        let substituted = by_recursion(a_rest, b_rest) + usize::from(x != y);
        substituted.min(by_recursion(a_rest, b) + 1).min(by_recursion(a, b_rest) + 1)
    }

    #[test]
    fn edit_distance_equals_the_recursive_definition() {
        let mut rng = Rng::seed_from_u64(1);
        for _ in 0..2000 {
            let mut word =
                || (0..rng.random_range(0..7)).map(|_| rng.random_range(0..3)).collect::<Vec<u8>>();
            let (a, b) = (word(), word());
            assert_eq!(edit_distance(&a, &b), by_recursion(&a, &b), "{a:?} {b:?}");
        }
    }
}
