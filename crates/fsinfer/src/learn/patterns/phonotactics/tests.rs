//! Grammars against their definitions, and tiers on languages made for them.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};

use super::Grammar;
use crate::learn::patterns::Patterns;
use crate::machine::formula::phonotactics::Phonotactics;
use crate::symbols::Split;
use crate::{Control, Learner, Model, Rng, Sample};

fn pick(rng: &mut Rng, letters: &str) -> char {
    char::from(letters.as_bytes()[rng.random_range(0..letters.len())])
}

fn random_word(rng: &mut Rng, letters: &str, longest: usize) -> String {
    (0..rng.random_range(0..=longest)).map(|_| pick(rng, letters)).collect()
}

fn learn(words: &[String], options: Patterns) -> Model {
    options.learn(&Sample::from_strings(words, Split::Chars), &Control::default()).unwrap()
}

fn factors(word: &str, grammar: Grammar, width: usize) -> BTreeSet<String> {
    if grammar == Grammar::Piecewise {
        let chosen = |bits: u32| {
            word.chars().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|own| own.1).collect()
        };
        return (0..1_u32 << word.len())
            .filter(|bits| bits.count_ones() as usize <= width)
            .map(chosen)
            .collect();
    }
    let seen = if grammar == Grammar::Tier { word.replace('c', "") } else { word.to_owned() };
    let padded = format!("{}{seen}{}", ">".repeat(width - 1), "<".repeat(width - 1));
    padded.as_bytes().windows(width).map(|window| String::from_utf8_lossy(window).into_owned()).collect()
}

#[test]
fn a_word_is_accepted_exactly_when_all_its_factors_are_attested() {
    let mut rng = Rng::seed_from_u64(1);
    for (trial, grammar) in
        [Grammar::Local, Grammar::Piecewise, Grammar::Tier].into_iter().cycle().take(60).enumerate()
    {
        let width = 1 + trial / 3 % 4;
        let words: Vec<String> =
            (0..4).map(|_| random_word(&mut rng, "abc", 5)).chain(["abc".into()]).collect();
        let tier = (grammar == Grammar::Tier).then(|| "a b".to_owned());
        let model = learn(
            &words,
            Patterns { grammar: Some(grammar), width: Some(width), tier, ..Patterns::default() },
        );
        let machine = model.machine_as::<Phonotactics>().unwrap();
        let attested: BTreeSet<String> =
            words.iter().flat_map(|word| factors(word, grammar, width)).collect();
        let forbidden = machine.layers()[0].forbidden().unwrap();
        for word in (0..100).map(|_| random_word(&mut rng, "abc", 6)) {
            let (symbols, expected) =
                (model.read_input(&word).unwrap(), factors(&word, grammar, width).is_subset(&attested));
            assert_eq!(
                machine.violation(&symbols).is_none(),
                expected,
                "{word} after {words:?}, {grammar:?} {width}"
            );
            assert_eq!(machine.dfa().unwrap().classify(&symbols).is_some(), expected);
            assert!(machine.violation(&symbols).is_none_or(|found| forbidden.contains(&found.1)));
        }
    }
}

/// The tier that is found in 2,000 of the words that `draw` gives and `language` allows.
fn tier_of(draw: impl Fn(&mut Rng) -> String, language: impl Fn(&str) -> bool) -> Option<String> {
    let mut rng = Rng::seed_from_u64(2);
    let words: Vec<String> =
        std::iter::repeat_with(|| draw(&mut rng)).filter(|word| language(word)).take(2000).collect();
    let model = learn(&words, Patterns { grammar: Some(Grammar::Tier), ..Patterns::default() });
    let tier = model.describe().fields["layers"][0]["tier"].as_array()?.clone();
    Some(tier.iter().filter_map(|symbol| symbol.as_str()).collect())
}

#[test]
fn tiers_are_found_for_harmony_blocking_and_culminativity() {
    let free = |rng: &mut Rng| random_word(rng, "aeiklmnprstz", 9);
    let syllables = |rng: &mut Rng| {
        (0..rng.random_range(1..5)).flat_map(|_| [pick(rng, "klmnprst"), pick(rng, "aeiou")]).collect()
    };
    let on = |tier: &str, word: &str| word.replace(|letter| !tier.contains(letter), "");

    assert_eq!(tier_of(free, |word| !(word.contains('s') && word.contains('z'))).unwrap(), "sz");
    assert_eq!(tier_of(free, |word| !on("klmr", word).contains("ll")).unwrap(), "klmr");
    assert_eq!(tier_of(free, |word| word.matches('a').count() == 1).unwrap(), "a");
    // The vowel i is neutral, and the syllables' local restrictions are no reason for a tier.
    assert_eq!(
        tier_of(syllables, |word| on("e", word).is_empty() || on("aou", word).is_empty()).unwrap(),
        "aeou"
    );
    assert_eq!(tier_of(syllables, |word| !word.contains("ti")), None);
}
