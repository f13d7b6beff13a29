use std::collections::BTreeMap;

use rand::RngExt;

use super::corpus::Corpus;
use super::*;
use crate::machine::pair::{Backoff, Token, Tokens};
use crate::machine::{Answer, Direction, Example, Query, Translation};
use crate::sample::Column;
use crate::symbols::Split;
use crate::{Control, Learner, Model, Sample, Symbol};

/// Pairs in which each letter has two readings, and some readings of two letters coincide.
pub(super) fn ambiguous(count: usize) -> Sample {
    let code = [('a', "A"), ('a', "AB"), ('b', "B"), ('b', ""), ('c', "C"), ('c', "A")];
    let mut rng = Control::default().rng(1);
    let mut word = || (0..rng.random_range(1..6)).map(|_| code[rng.random_range(0..6)]).unzip();
    let rows: Vec<(String, String)> = (0..count).map(|_| word()).collect();
    Sample::from_pairs(&rows, Split::Chars, Split::Chars)
}

/// Made-up stems with a prefix, a suffix that agrees with the last vowel, or both.
pub(super) fn inflected(count: usize) -> Sample {
    let mut rng = Control::default().rng(4);
    let (mut rows, mut features) = (Vec::new(), Vec::new());
    for row in 0..count {
        let mut pick = |letters: &str| letters.chars().nth(rng.random_range(0..letters.len())).unwrap();
        let stem: String = (0..3 + row % 2 * 2).map(|at| pick(["ptkmnsl", "aei"][at % 2])).collect();
        let suffix = format!("r{}", stem.chars().nth_back(1).unwrap());
        let forms = [("N;PL", "", &*suffix), ("N;DEF", "o", ""), ("N;PL;DEF", "o", &*suffix)];
        let (tags, prefix, suffix) = forms[row % 3];
        rows.push((stem.clone(), format!("{prefix}{stem}{suffix}")));
        features.push(tags);
    }
    let features = Some(Column::new(features, Split::named(";")));
    Sample { features, ..Sample::from_pairs(&rows, Split::Chars, Split::Chars) }
}

fn tables(sample: &Sample, order: usize) -> (Tokens, Backoff) {
    let mut corpus = Corpus::new(sample, Counts::Relative).unwrap();
    let (tokens, paths) = corpus.paths(sample, &Control::default()).unwrap();
    let model = kneser_ney::estimate(&tokens, &paths, &corpus.weights, order).unwrap();
    (tokens, model)
}

fn learned(sample: &Sample) -> Model {
    Ngram::default().learn(sample, &Control::default()).unwrap()
}

/// The joint probability of each output of `input`, by listing every path.
fn enumerated((tokens, model): &(Tokens, Backoff), input: &[Symbol]) -> BTreeMap<Vec<Symbol>, f64> {
    let mut paths: Vec<Vec<Token>> = vec![Vec::new()];
    for &symbol in input.iter().chain([&tokens.end()]) {
        let longer = |path: &Vec<Token>| {
            tokens.of(symbol).map(|token| [path, &[token][..]].concat()).collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(longer).collect();
    }
    let mut sums = BTreeMap::new();
    for path in paths {
        *sums.entry(tokens.written(&path)).or_default() += model.log_probability(path.clone()).exp();
    }
    sums
}

pub(super) fn answers(
    model: &Model,
    input: &[Symbol],
    direction: Direction,
    nbest: Option<usize>,
) -> Vec<Translation> {
    match model.machine().answer(&Query { input, direction, nbest, ..Query::default() }, model.signature()) {
        Answer::Outputs(found) => found,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_context_is_a_distribution() {
    let mut sample = ambiguous(300);
    sample.counts.iter_mut().enumerate().for_each(|(row, count)| *count = 0.3 + (row % 7) as f64);
    let mut rng = Control::default().rng(2);
    for order in [1, 2, 3, 8] {
        let (tokens, model) = tables(&sample, order);
        for length in (0..7).cycle().take(100) {
            let context: Vec<Token> =
                (0..length).map(|_| rng.random_range(0..tokens.of(tokens.end()).start)).collect();
            let before = model.log_probability(context.clone());
            let next = |token| (model.log_probability(context.iter().copied().chain([token])) - before).exp();
            let total: f64 = (0..tokens.count() as Token).map(next).sum();
            assert!((total - 1.0).abs() < 0.005, "order {order}: {total}");
        }
    }
}

#[test]
fn decoding_and_scoring_match_enumerated_paths() {
    let sample = ambiguous(300);
    let (tables, model) = (tables(&sample, 8), learned(&sample));
    for input in sample.inputs.strings.iter().take(60) {
        let truth = enumerated(&tables, input);
        let total: f64 = truth.values().sum();
        for (output, joint) in &truth {
            assert!((model.machine().score(&Example::pair(input, output)) - joint.ln()).abs() < 1e-3);
        }
        let found = answers(&model, input, Direction::Forward, Some(truth.len()));
        assert_eq!(found.len(), truth.len());
        assert_eq!(found[0].output, answers(&model, input, Direction::Forward, None)[0].output);
        assert!(found.is_sorted_by(|a, b| a.probability >= b.probability));
        for Translation { output, probability, .. } in &found {
            assert!((probability.unwrap() - truth[output] / total).abs() < 0.03);
        }
    }
}

#[test]
fn reverse_finds_an_input_at_least_as_likely_as_the_true_one() {
    let sample = ambiguous(300);
    let model = learned(&sample);
    let (inputs, outputs) = sample.pairs().unwrap();
    for row in 0..60 {
        let joint = |input: &[Symbol]| model.machine().score(&Example::pair(input, &outputs[row]));
        let found = answers(&model, &outputs[row], Direction::Reverse, Some(3));
        assert!(joint(&found[0].output) > joint(&inputs[row]) - 0.3);
    }
}

#[test]
fn samples_follow_the_scores() {
    let model = learned(&ambiguous(100));
    let mut rng = Control::default().rng(3);
    let mut seen = BTreeMap::new();
    for _ in 0..20_000 {
        *seen.entry(model.machine().sample(&mut rng, model.signature()).unwrap()).or_insert(0.0) +=
            1.0 / 20_000.0;
    }
    seen.retain(|_, share| *share > 0.01);
    assert!(seen.len() > 3);
    for (pair, share) in seen {
        let probability = model.machine().score(&Example::pair(&pair.input[..], &pair.output)).exp();
        assert!((probability / share - 1.0).abs() < 0.25, "{probability} against {share}");
    }
}

#[test]
fn the_order_of_rows_does_not_matter() {
    let sample = ambiguous(200);
    let backwards = sample.select(&(0..200).rev().collect::<Vec<_>>());
    assert_eq!(learned(&sample).to_bytes(), learned(&backwards).to_bytes());
}

#[test]
fn wide_alphabets_and_long_pairs_are_learned() {
    let letter = |index: u32| char::from_u32(0x30000 + index).unwrap().to_string();
    let mut rows: Vec<_> =
        (0..70_000).map(|index| (letter(index), format!("p{} t{}", index % 400, index % 5))).collect();
    rows.push(("ab".repeat(500), "A B ".repeat(500).trim().to_owned()));
    let model = learned(&Sample::from_pairs(&rows, Split::Chars, Split::Spaces));
    for (input, output) in [&rows[0], &rows[69_999], &rows[70_000]] {
        assert_eq!(model.apply(input).as_ref(), Some(output));
    }
}

fn quick() -> Ensemble {
    Ensemble { networks: Some(2), width: Some(16), passes: Some(20.0), ..Ensemble::default() }
}

/// Words whose first letter's reading depends on their last, eight letters on.
fn distant(count: usize, seed: u64) -> Vec<(String, String)> {
    let mut rng = Control::default().rng(seed);
    let mut pair = |_| {
        let middle: String = (0..8).map(|_| ['a', 'b', 'd', 'f'][rng.random_range(0..4)]).collect();
        let (last, first) = [('e', 'S'), ('o', 'K')][rng.random_range(0..2)];
        (format!("c{middle}{last}"), format!("{first}{middle}{last}").to_uppercase())
    };
    (0..count).map(&mut pair).collect()
}

#[test]
fn the_ensemble_sees_what_the_ngram_cannot() {
    let sample = Sample::from_pairs(&distant(400, 5), Split::Chars, Split::Chars);
    let wrong = |model: &Model| {
        distant(100, 6).iter().filter(|(input, output)| model.apply(input).as_ref() != Some(output)).count()
    };
    assert!(wrong(&learned(&sample)) > 25);
    assert_eq!(wrong(&quick().learn(&sample, &Control::default()).unwrap()), 0);
}

#[test]
fn the_ensembles_probabilities_are_calibrated_and_ranked() {
    let mut rng = Control::default().rng(7);
    let mut rows = distant(2500, 8);
    for (_, output) in &mut rows {
        output.replace_range(..1, if rng.random_bool(0.75) { "S" } else { "K" });
    }
    let sample = Sample::from_pairs(&rows, Split::Chars, Split::Chars);
    let learner = Ensemble { passes: Some(3.0), ..quick() };
    let model = learner.learn(&sample.select(&(0..2000).collect::<Vec<_>>()), &Control::default()).unwrap();
    let mut surplus = 0.0;
    for row in 2000..2500 {
        let found = answers(&model, &sample.inputs[row], Direction::Forward, Some(5));
        assert_eq!(found[0].output, answers(&model, &sample.inputs[row], Direction::Forward, None)[0].output);
        assert!(found.is_sorted_by(|a, b| a.probability >= b.probability));
        assert!(found.iter().filter_map(|found| found.probability).sum::<f64>() < 1.0 + 1e-6);
        let is_right = found[0].output == sample.outputs.as_ref().unwrap()[row];
        surplus += (found[0].probability.unwrap() - f64::from(u8::from(is_right))) / 500.0;
    }
    assert!(surplus.abs() < 0.08, "{surplus}");
}

#[test]
fn inflection_follows_features_and_copies_unseen_letters() {
    let model = quick().learn(&inflected(600), &Control::default()).unwrap();
    let cases =
        [("tipan", "N;PL", "tipanra"), ("lesik", "N;DEF", "olesik"), ("жamet", "N;PL;DEF", "oжametre")];
    for (lemma, features, form) in cases {
        assert_eq!(model.apply_with(lemma, features, &Default::default()).best(), Some(form));
    }
}

#[test]
fn held_out_error_is_not_claimed_for_symbols_seen_once() {
    let rows: Vec<_> =
        ('\u{4e00}'..).take(300).map(|letter| (letter.to_string(), letter.to_string())).collect();
    let model = quick().learn(&Sample::from_pairs(&rows, Split::Chars, Split::Chars), &Control::default());
    assert!(!model.unwrap().record.facts.contains_key(Ensemble::HELD_OUT_ERROR));
}

#[test]
fn pairs_that_there_is_no_time_for_are_counted() {
    let mut rows = distant(30_000, 9);
    rows.sort();
    rows.dedup();
    let control = Control::default().with_time_limit(std::time::Duration::ZERO);
    let model =
        Ngram::default().learn(&Sample::from_pairs(&rows, Split::Chars, Split::Chars), &control).unwrap();
    assert!(model.record.notes[0].ends_with(&format!("of the {} distinct pairs", rows.len())));
    assert_eq!(model.apply("abdf").as_deref(), Some("ABDF"));
}
