use rand::{RngExt, SeedableRng};

use super::*;
use crate::machine::transducer::Subsequential;
use crate::solve::tests::{Pairs, Target, all_words, random_word, sample};
use crate::symbols::{Alphabet, Spelling};
use crate::{Control, Learner, Machine, Model, Rng, Signature, Symbol};

fn learn(learner: &impl Learner, pairs: &Pairs) -> Model {
    learner.learn(&sample(pairs), &Control::default()).unwrap()
}

fn errors(model: &Model, pairs: &Pairs) -> usize {
    pairs.iter().filter(|(input, output)| model.apply(input).as_ref() != Some(output)).count()
}

fn random_pairs(rng: &mut Rng, count: usize, letters: &str, rule: impl Fn(&str) -> String) -> Pairs {
    (0..count).map(|_| random_word(rng, letters, 1..=8)).map(|word| (word.clone(), rule(&word))).collect()
}

#[test]
fn ostia_recovers_total_machines_from_their_characteristic_samples() {
    let rng = &mut Rng::seed_from_u64(1);
    let spelling = Spelling::from(Alphabet::new(["a", "b"]));
    let signature =
        Signature { input: spelling.clone(), output: Some(spelling.clone()), ..Signature::default() };
    let output = |rng: &mut Rng| spelling.encode(&random_word(rng, "ab", 0..=2)).unwrap();
    for _ in 0..300 {
        let (target, _) = Subsequential::explore(&output(rng), 0, |_, row| {
            (0..2).for_each(|input| row.arc(Symbol(input), &output(rng), rng.random_range(0..7)));
            row.stop(&output(rng));
        });
        let examples = target.characteristic_sample(&signature).unwrap();
        let pairs = examples.iter().map(|pair| (spelling.decode(&pair.input), spelling.decode(&pair.output)));
        let model = learn(&Ostia::default(), &pairs.collect());
        assert_eq!(target.difference(&signature, &model).unwrap(), None);
        assert_eq!(model.machine().size(), target.minimal().size());
    }
}

#[test]
fn mergers_fit_any_function_at_all() {
    let rng = &mut Rng::seed_from_u64(2);
    for round in 0..150 {
        let mut words = all_words("abc", 4);
        words.retain(|word| word == "a" || rng.random_bool(0.3));
        let pairs = words.into_iter().map(|word| (word, random_word(rng, "xxxy", 0..=round % 5))).collect();
        assert_eq!(errors(&learn(&Ostia::default(), &pairs), &pairs), 0);
        assert_eq!(errors(&learn(&Ostia { aligned: true, domain: None }, &pairs), &pairs), 0);
        assert_eq!(errors(&learn(&Islfla::default(), &pairs), &pairs), 0);
    }
}

#[test]
fn isl_learners_recover_targets_from_all_short_words() {
    let rng = &mut Rng::seed_from_u64(3);
    for round in 0..60 {
        let k = 1 + round % 3;
        let target = Target::new(rng, k, "ab", "xyz", 3);
        let (pairs, tests) = (target.pairs(all_words("ab", 2 * k + 1)), target.pairs(all_words("ab", 9)));
        let merged = learn(&Islfla { isl: k }, &pairs);
        assert_eq!((errors(&merged, &tests), merged.machine().size().states), (0, (1 << k) - 1));
        let filled = learn(&Sosfia { isl: Some(k), structure: None }, &pairs);
        assert_eq!(filled.machine().difference(filled.signature(), &merged).unwrap(), None);
        let solved = learn(&Equations::default(), &pairs);
        assert_eq!(solved.machine().difference(solved.signature(), &merged).unwrap(), None);
        assert!(solved.record.facts["isl"].as_u64() <= Some(k as u64));
    }
}

#[test]
fn aligned_ostia_learns_a_rule_with_lookahead() {
    let rng = &mut Rng::seed_from_u64(4);
    let (letters, rule) = ("aattbcdefghi", |word: &str| word.replace("ata", "aDa").replace("ata", "aDa"));
    let (pairs, tests) = (random_pairs(rng, 1000, letters, rule), random_pairs(rng, 2000, letters, rule));
    let model = learn(&Ostia { aligned: true, domain: None }, &pairs);
    assert_eq!((errors(&model, &tests), model.machine().size().states), (0, 3));
}

#[test]
fn unseen_edges_release_what_their_state_holds() {
    let devoice = |word: &str| word.strip_suffix('d').map_or(word.to_owned(), |stem| format!("{stem}t"));
    let words = ["a", "ad", "ada", "adb", "dd", "d", "b", "bd", "bda", "c", "ca", "t"];
    let model = learn(&Equations::default(), &words.map(|word| (word.to_owned(), devoice(word))).to_vec());
    assert!(all_words("abcdt", 4).iter().all(|word| model.apply(word) == Some(devoice(word))));
}

#[test]
fn harmony_is_learned_exactly_in_each_direction() {
    // The first vowel decides whether the others are front (e, i) or back (a, u).
    let harmonise = |word: &str| match word.find(['a', 'u', 'e', 'i']).map(|at| &word[at..=at]) {
        Some("a" | "u") => word.replace('e', "a").replace('i', "u"),
        _ => word.replace('a', "e").replace('u', "i"),
    };
    let reversed = |word: &str| word.chars().rev().collect::<String>();
    let rng = &mut Rng::seed_from_u64(5);
    for right_to_left in [false, true] {
        let rule =
            |word: &str| if right_to_left { reversed(&harmonise(&reversed(word))) } else { harmonise(word) };
        let (pairs, tests) =
            (random_pairs(rng, 300, "aueiptk", rule), random_pairs(rng, 3000, "aueiptk", rule));
        let learner =
            Equations { tier: Some("a u e i".into()), anchored: true, right_to_left, ..Equations::default() };
        assert_eq!(errors(&learn(&learner, &pairs), &tests), 0);
        assert!(Equations::default().learn(&sample(&tests), &Control::default()).is_err());
    }
}
