use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::machine::transducer::common_prefix;
use crate::model::ApplyOptions;
use crate::symbols::{Alphabet, Split};
use crate::{Control, Model, Rng, Sample};

pub(crate) type Pairs = Vec<(String, String)>;
/// An output for each edge, by its name.
type Assignment = BTreeMap<String, String>;

pub(crate) fn random_word(rng: &mut Rng, letters: &str, lengths: std::ops::RangeInclusive<usize>) -> String {
    let letter = |rng: &mut Rng| char::from(letters.as_bytes()[rng.random_range(0..letters.len())]);
    (0..rng.random_range(lengths)).map(|_| letter(rng)).collect()
}

/// Every word of up to `most` letters, shortest first.
pub(crate) fn all_words(letters: &str, most: usize) -> Vec<String> {
    let longer = |words: &Vec<String>| {
        Some(
            words
                .iter()
                .flat_map(|word| letters.chars().map(move |letter| format!("{word}{letter}")))
                .collect(),
        )
    };
    std::iter::successors(Some(vec![String::new()]), longer).take(most + 1).flatten().collect()
}

/// The names of the edges on the k-ISL path of `input`.
fn path(k: usize, input: &str) -> Vec<String> {
    let state = |at: usize| &input[at.saturating_sub(k - 1)..at];
    let transitions = (0..input.len()).map(|at| format!("[{}] {}", state(at), &input[at..=at]));
    ["initial".to_owned()]
        .into_iter()
        .chain(transitions)
        .chain([format!("final [{}]", state(input.len()))])
        .collect()
}

/// A random k-ISL function.
pub(crate) struct Target {
    k: usize,
    outputs: Assignment,
}

impl Target {
    pub fn new(rng: &mut Rng, k: usize, inputs: &str, outputs: &str, longest: usize) -> Self {
        let edges = BTreeSet::from_iter(all_words(inputs, k).iter().flat_map(|word| path(k, word)));
        Self {
            k,
            outputs: edges.into_iter().map(|edge| (edge, random_word(rng, outputs, 0..=longest))).collect(),
        }
    }

    pub fn output(&self, input: &str) -> String {
        path(self.k, input).iter().map(|edge| self.outputs[edge].as_str()).collect()
    }

    pub fn pairs(&self, inputs: impl IntoIterator<Item = String>) -> Pairs {
        inputs.into_iter().map(|input| (input.clone(), self.output(&input))).collect()
    }
}

pub(crate) fn sample(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Sample {
    let pairs = Vec::from_iter(pairs.iter().map(|(input, output)| (input.as_ref(), output.as_ref())));
    Sample::from_pairs(&pairs, Split::Chars, Split::Chars)
}

fn solver(k: usize, letters: &str, pairs: &[(String, String)]) -> Solver {
    let alphabet = Alphabet::new(letters.chars().map(String::from));
    let mut solver = Solver::new(&Shape::isl(k), alphabet.into(), Split::Chars).unwrap();
    pairs.iter().for_each(|(input, output)| solver.add(input, output).unwrap());
    solver
}

fn report(solver: &mut Solver, options: &Options) -> Report {
    solver.solve(options, &Control::default()).report().unwrap()
}

fn listed(solver: &mut Solver, counted: Counted) -> Vec<Assignment> {
    let mut solution = solver.solve(&Options { counted, ..Options::default() }, &Control::default());
    let (names, mut all) = (solution.names(), Vec::new());
    let collect = |outputs: &[String]| {
        all.push(Assignment::from_iter(names.iter().cloned().zip(outputs.iter().cloned())));
        ControlFlow::Continue(())
    };
    solution.each(collect).unwrap();
    all.sort();
    all
}

/// Every solution, by trying every cut.
fn brute_force(k: usize, pairs: &[(String, String)]) -> Vec<Assignment> {
    let mut solutions = vec![Assignment::new()];
    for (input, output) in pairs {
        let mut partial =
            Vec::from_iter(solutions.into_iter().map(|assignment| (assignment, output.as_str())));
        for edge in path(k, input) {
            for (assignment, rest) in std::mem::take(&mut partial) {
                for (value, rest) in (0..=rest.len()).map(|len| rest.split_at(len)) {
                    if assignment.get(&edge).is_none_or(|old| old == value) {
                        let mut longer = assignment.clone();
                        longer.insert(edge.clone(), value.to_owned());
                        partial.push((longer, rest));
                    }
                }
            }
        }
        solutions = partial.into_iter().filter(|(_, rest)| rest.is_empty()).map(|done| done.0).collect();
    }
    solutions.sort();
    solutions
}

fn translate(k: usize, assignment: &Assignment, input: &str) -> Option<String> {
    path(k, input).iter().map(|edge| assignment.get(edge).map(String::as_str)).collect()
}

fn is_certain(model: &Model, input: &str) -> bool {
    model.apply_with(input, "", &ApplyOptions::default()).predictions[0].certain.unwrap()
}

#[test]
fn the_worked_example_has_its_counts_and_values() {
    let pairs = [("ba", "cbcac"), ("baba", "cbcbbbcac"), ("abba", "aabbcbbcac"), ("aba", "aabbbcac")];
    let [one, two, three, four] = [1, 2, 3, 4].map(|len| {
        report(&mut Solver::of(&sample(&pairs[..len]), &Shape::isl(2)).unwrap(), &Options::default())
    });
    let counts = [&one, &two, &three, &four].map(|report| report.solutions.as_deref().unwrap());
    assert_eq!(counts, ["56", "16", "1", "1"]);
    let sizes = |report: &Report| Vec::from_iter(report.transitions.iter().map(|edge| edge.outputs.len()));
    assert_eq!(sizes(&one), [6, 0, 14, 0, 0, 0, 6, 14, 0, 0]);
    assert_eq!(sizes(&two), [4, 0, 6, 0, 0, 6, 3, 4, 0, 0]);
    let values = Vec::from_iter(three.transitions.iter().map(|edge| edge.outputs.concat()));
    assert_eq!(values, ["", "aa", "c", "", "", "bb", "ac", "bc", "cb", ""]);
    assert_eq!(
        (three.tally.known, three.tally.unseen, three.rank, three.dimension),
        (7, 3, Some(3), Some(7))
    );
    assert_eq!(two.onward_solutions.as_deref(), Some("1"));
}

#[test]
fn small_random_systems_agree_with_brute_force() {
    let rng = &mut Rng::seed_from_u64(1);
    let (words, mut refuted) = (all_words("ab", 7), 0);
    for round in 0..3000 {
        let (k, letters) = (1 + round % 3, ["x", "xy", "abc"][round / 3 % 3]);
        let target = Target::new(rng, k, "ab", letters, 1 + round % 2);
        let inputs = Vec::from_iter((0..rng.random_range(1..9)).map(|_| random_word(rng, "ab", 0..=(5 - k))));
        let mut pairs = target.pairs(inputs);
        if round % 4 == 0 {
            pairs[0].1 = random_word(rng, letters, 0..=4);
        }
        pairs.sort_by_key(|pair| pair.1.len() + pair.0.len());
        if pairs.iter().map(|pair| pair.1.len()).sum::<usize>() > [40, 24, 12][k - 1] {
            continue;
        }
        let (expected, solver) = (brute_force(k, &pairs), &mut solver(k, "ab", &pairs));
        let found = report(solver, &Options { shifts: true, ..Options::default() });
        assert_eq!(found.solutions, Some(expected.len().to_string()), "{pairs:?}");
        if expected.is_empty() {
            let conflict = Vec::from_iter(found.conflict.iter().map(|line| pairs[line - 1].clone()));
            assert!(brute_force(k, &conflict).is_empty() && found.conflict_minimal == Some(true));
            for spared in 0..conflict.len() {
                assert!(!brute_force(k, &[&conflict[..spared], &conflict[spared + 1..]].concat()).is_empty());
            }
            refuted += 1;
            continue;
        }
        for edge in &found.transitions {
            let values = BTreeSet::from_iter(expected.iter().filter_map(|solution| solution.get(&edge.name)));
            let status = [Status::Unseen, Status::Known, Status::Ambiguous][values.len().min(2)];
            assert_eq!((edge.status, BTreeSet::from_iter(&edge.outputs)), (status, values), "{pairs:?}");
        }
        if round % 5 == 0 && expected.len() < 200 {
            assert_eq!(listed(solver, Counted::All), expected);
            let function = |solution| Vec::from_iter(words.iter().map(|word| translate(k, solution, word)));
            let functions = BTreeSet::from_iter(expected.iter().map(function));
            assert_eq!(found.onward_solutions, Some(functions.len().to_string()), "{pairs:?}");
            assert_eq!(BTreeSet::from_iter(listed(solver, Counted::Onward).iter().map(function)), functions);

            let model = solver.solve(&Options::default(), &Control::default()).model().unwrap();
            assert!(pairs.iter().all(|(input, _)| is_certain(&model, input)));
            for (index, word) in words.iter().enumerate().filter(|(_, word)| is_certain(&model, word)) {
                assert!(functions.iter().all(|function| function[index] == model.apply(word)), "{pairs:?}");
            }
        }
    }
    assert!(refuted > 200);
}

#[test]
fn answering_the_questions_identifies_the_target() {
    let rng = &mut Rng::seed_from_u64(2);
    for round in 0..150 {
        let k = 1 + round % 3;
        let target = Target::new(rng, k, "abc", ["x", "xy", "abcd"][round / 3 % 3], 3);
        let pairs = target.pairs(Vec::from_iter((0..round % 40).map(|_| random_word(rng, "abc", 0..=12))));
        let (solver, options) =
            (&mut solver(k, "abc", &pairs), Options { budget: 0, ask: true, ..Options::default() });
        let before = report(solver, &options);
        let questions = before.ask_next.unwrap();
        assert_eq!(before.rank.unwrap() + questions.len(), all_words("abc", k).len());
        questions.iter().for_each(|input| solver.add(input, &target.output(input)).unwrap());
        let after = report(solver, &options);
        assert_eq!((after.sufficient, after.tally.ambiguous + after.tally.undecided), (Some(true), 0));

        let model = solver.solve(&options, &Control::default()).model().unwrap();
        let outputs =
            Vec::from_iter(all_words("abc", 5).into_iter().map(|word| (target.output(&word), word)));
        assert!(
            outputs
                .iter()
                .all(|(output, word)| model.apply(word).as_ref() == Some(output) && is_certain(&model, word))
        );
        let first = outputs[0].0.as_bytes();
        let shared = outputs.iter().map(|(output, _)| common_prefix(first, output.as_bytes())).min();
        assert_eq!(Some(after.transitions[0].outputs[0].len()), shared);
    }
}

#[test]
fn covering_all_pairs_of_transitions_is_not_enough() {
    let pairs = ["", "a", "b", "aba", "bab", "aabbb", "bbaaa"].map(|input| (input, ""));
    let found = report(&mut Solver::of(&sample(&pairs), &Shape::isl(2)).unwrap(), &Options::default());
    assert_eq!((found.covers_pairs, found.sufficient, found.rank), (true, Some(false), Some(6)));
    let pairs = [("", ""), ("ab", "c"), ("bbaa", "cc")];
    let found = report(&mut Solver::of(&sample(&pairs), &Shape::isl(1)).unwrap(), &Options::default());
    assert_eq!(found.onward_solutions.as_deref(), Some("2"));
}

#[test]
fn a_spent_budget_never_claims_too_much() {
    let rng = &mut Rng::seed_from_u64(3);
    let mut undecided = 0;
    for round in 0..40 {
        let target = Target::new(rng, 2, "abcde", ["x", "xy"][round % 2], 3);
        let pairs = target.pairs(Vec::from_iter((0..18).map(|_| random_word(rng, "abcde", 4..=9))));
        let mut solver = solver(2, "abcde", &pairs);
        let found = solver.solve_within(20_000, &Options::default(), &Control::default()).report().unwrap();
        assert_ne!(found.consistent, Some(false));
        for edge in found.transitions.iter().filter(|edge| !edge.outputs.is_empty()) {
            assert!(edge.outputs.contains(&target.outputs[&edge.name]));
        }
        undecided += found.tally.undecided;
    }
    assert!(undecided > 0);
}

#[test]
fn long_outputs_and_any_order_give_one_answer() {
    let rng = &mut Rng::seed_from_u64(4);
    let target = Target::new(rng, 2, "abcd", "uvwxyz", 4);
    let mut pairs = target.pairs(Vec::from_iter((0..16).map(|_| random_word(rng, "abcd", 40..=90))));
    assert!(pairs.iter().any(|pair| pair.1.len() > 128));
    let learn = |pairs: &Pairs| {
        let mut solver = Solver::of(&sample(pairs), &Shape::isl(2)).unwrap();
        solver.solve(&Options::default(), &Control::default()).model().unwrap()
    };
    let model = learn(&pairs);
    assert!(pairs.iter().all(|(input, output)| model.apply(input).as_ref() == Some(output)));
    pairs.shuffle(rng);
    assert_eq!(learn(&pairs).to_bytes(), model.to_bytes());
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().to_bytes(), model.to_bytes());
}

#[test]
fn planted_exceptions_are_the_ones_set_aside() {
    let rng = &mut Rng::seed_from_u64(5);
    let target = Target::new(rng, 2, "abcd", "abcd", 2);
    let mut pairs = target.pairs(Vec::from_iter((0..300).map(|_| random_word(rng, "abcd", 2..=8))));
    let planted = [3, 77, 150, 151, 299];
    planted.iter().for_each(|&row| pairs[row].1.push('a'));
    let (aside, kept) =
        exceptions(&sample(&pairs), &Shape::isl(2), &Options::default(), &Control::default()).unwrap();
    assert_eq!(Vec::from_iter(aside.iter().map(|pair| pair.row)), planted);
    assert_eq!(kept.len(), 295);
}

#[test]
fn a_lone_long_pair_still_gives_a_model_that_claims_nothing() {
    let letters = "abcdefghijklmnopqrstuvwxyz";
    let word = random_word(&mut Rng::seed_from_u64(6), letters, 150..=150);
    let mut solver = solver(3, letters, &[(word.clone(), word[1..].to_owned())]);
    let mut solution = solver.solve(&Options { budget: 5, ..Options::default() }, &Control::default());
    let (model, found) = (solution.model().unwrap(), solution.report().unwrap());
    assert_eq!((found.consistent, found.solutions, found.tally.known), (Some(true), None, 0));
    assert_eq!(model.apply(&word).as_deref(), Some(&word[1..]));
    assert!(!is_certain(&model, "ab"));
}

#[test]
fn pairs_with_an_edge_of_their_own_are_consistent_on_any_budget() {
    let (rng, letters) = (&mut Rng::seed_from_u64(7), "abcdefghij");
    let pairs = Vec::from_iter((0..3).map(|_| [(); 2].map(|()| random_word(rng, letters, 400..=400)).into()));
    let mut solver = solver(3, letters, &pairs);
    let model =
        solver.solve(&Options { budget: 0, ..Options::default() }, &Control::default()).model().unwrap();
    assert!(pairs.iter().all(|(input, output)| model.apply(input).as_ref() == Some(output)));
}
