//! The three ways of running a test against its definition, and the learner on known languages.

use rand::{RngExt, SeedableRng};

use super::corpus::{Corpus, Matcher};
use super::edits::tidied;
use crate::learn::patterns::Patterns;
use crate::machine::formula::{Count, Formula, FormulaMachine, Literal, Pattern, Rule, Test, Token};
use crate::sample::{Class, Classes, Labels};
use crate::symbols::{Alphabet, Split};
use crate::{Control, Learner, Model, Rng, Sample, Symbol};

fn random_test(rng: &mut Rng, alphabet: &[Symbol]) -> Test {
    let gaps = rng.random_range(0..3) as f64 / 2.0;
    let token = |at| Token {
        symbol: rng.random_bool(0.9).then(|| alphabet[rng.random_range(0..3)]),
        after_gap: rng.random_bool(if at == 0 { 0.7 } else { gaps }),
    };
    let tokens = (0..4).map(token).collect::<Vec<_>>()[..rng.random_range(1..=4)].to_vec();
    let tier =
        rng.random_bool(0.5).then(|| alphabet.iter().copied().filter(|_| rng.random_bool(0.4)).collect());
    let pattern = tidied(Pattern { tokens, at_end: rng.random_bool(0.2), tier }, alphabet);
    let count = match rng.random_range(0..3) {
        _ if !pattern.is_countable() => Count::ONCE,
        0 => Count::Modulo(3, rng.random_range(0..3)),
        _ => Count::AtLeast(rng.random_range(1..4)),
    };
    Test { pattern, count }
}

/// Whether `tokens` match all of `text`, by trying every length of every gap.
fn matches(tokens: &[Token], text: &[Symbol]) -> bool {
    let Some((token, later)) = tokens.split_first() else { return text.is_empty() };
    let mut places = 0..if token.after_gap { text.len() } else { text.len().min(1) };
    places.any(|at| token.symbol.is_none_or(|symbol| symbol == text[at]) && matches(later, &text[at + 1..]))
}

fn by_definition(Test { pattern, count }: &Test, word: &[Symbol]) -> bool {
    let seen: Vec<Symbol> = word.iter().copied().filter(|&symbol| pattern.sees(symbol)).collect();
    let ends = if pattern.at_end { seen.len() } else { 0 }..=seen.len();
    let found = ends.filter(|&end| matches(&pattern.tokens, &seen[..end])).count();
    match *count {
        Count::AtLeast(least) => found >= least.into(),
        Count::Modulo(modulus, remainder) => found % usize::from(modulus) == usize::from(remainder),
    }
}

#[test]
fn planes_automata_and_the_minimal_dfa_follow_the_definition() {
    let mut rng = Rng::seed_from_u64(1);
    let alphabet: Vec<Symbol> = (0..5).map(Symbol).collect();
    let words: Vec<Vec<Symbol>> =
        (0..300).map(|at| (0..at % 14).map(|_| alphabet[rng.random_range(0..5)]).collect()).collect();
    let corpus = Corpus::new(words.iter().map(|word| (&word[..], false)).collect(), 5);
    let mut matcher = Matcher::new(&corpus);
    for _ in 0..200 {
        let tests = [(); 2].map(|()| random_test(&mut rng, &alphabet));
        let truths = tests.clone().map(|test| matcher.known(test));
        let rule = Rule {
            literals: vec![Literal { test: 0, holds: true }, Literal { test: 1, holds: false }],
            class: Class::ACCEPT,
        };
        let formula = Formula { tests: tests.to_vec(), rules: vec![rule], otherwise: Class::REJECT };
        let dfa = formula.product(5, 100_000).unwrap().to_dfa(&Classes::Binary, 100_000).unwrap();
        assert_eq!(dfa, dfa.minimize());
        for (index, &(word, _)) in corpus.strings.iter().enumerate() {
            let expected = tests.each_ref().map(|test| by_definition(test, word));
            assert_eq!(tests.each_ref().map(|test| test.holds(word)), expected, "{tests:?}");
            assert_eq!(
                truths.each_ref().map(|known| known.truth[index / 64] >> (index % 64) & 1 == 1),
                expected,
                "{tests:?}"
            );
            assert_eq!(dfa.classify(word).is_some(), expected == [true, false]);
        }
    }
}

fn random_word(rng: &mut Rng, letters: &str) -> String {
    (0..rng.random_range(12..20))
        .map(|_| char::from(letters.as_bytes()[rng.random_range(0..letters.len())]))
        .collect()
}

/// Learns from 250 random strings in `language` and 250 outside it, with every `flip`th label wrong.
fn learned(letters: &str, flip: usize, language: impl Fn(&str) -> bool) -> Model {
    let mut rng = Rng::seed_from_u64(2);
    let row = |at: usize| {
        let word = std::iter::repeat_with(|| random_word(&mut rng, letters))
            .find(|word| language(word) == at.is_multiple_of(2));
        (word.unwrap(), at.is_multiple_of(2) ^ (at + 1).is_multiple_of(flip))
    };
    let sample = Sample::from_labelled(&(0..500).map(row).collect::<Vec<_>>(), Split::Chars);
    Patterns { effort: 0.2, ..Patterns::default() }.learn(&sample, &Control::default()).unwrap()
}

fn assert_agrees(model: &Model, letters: &str, language: impl Fn(&str) -> bool) {
    let mut rng = Rng::seed_from_u64(3);
    for word in (0..2000).map(|_| random_word(&mut rng, letters) + &random_word(&mut rng, letters)) {
        assert_eq!(
            model.apply(&word).unwrap() == "accept",
            language(&word),
            "{word}: {:?}",
            model.describe().lines
        );
    }
}

#[test]
fn a_formula_over_a_tier_and_a_count_is_found() {
    let language =
        |word: &str| !word.replace(['d', 'e', 'f'], "").contains("aba") && word.matches('e').count() % 3 != 1;
    assert_agrees(&learned("abcdef", usize::MAX, language), "abcdef", language);
}

#[test]
fn wrong_labels_do_not_enter_the_formula() {
    let language = |word: &str| word.contains("ab") != word.ends_with('c');
    let model = learned("abcde", 25, language);
    assert_agrees(&model, "abcde", language);
    assert_eq!(model.record.facts["training_errors"], 20);
}

#[test]
fn a_rare_class_gets_its_tightest_condition() {
    // Hardly any other string starts with "ab", so the labels alone would settle for less.
    let model = learned("abcdefghijklmnop", usize::MAX, |word| word.starts_with("abc"));
    assert_eq!(model.apply("abcdefghijklmn").unwrap(), "accept");
    for near_miss in ["abddefghijklmn", "apcdefghijklmn", "pabcdefghijklm"] {
        assert_eq!(model.apply(near_miss).unwrap(), "reject");
    }
}

#[test]
fn named_classes_make_a_list_of_rules() {
    let mut rng = Rng::seed_from_u64(4);
    let words: Vec<String> = (0..400).map(|_| random_word(&mut rng, "abcd")).collect();
    let name = |word: &str| {
        if word.starts_with('a') {
            "early"
        } else if word.contains("bb") {
            "double"
        } else {
            "plain"
        }
    };
    let classes = Classes::Named(Alphabet::new(["early", "double", "plain"]));
    let of = words.iter().map(|word| classes.get(name(word)).unwrap()).collect();
    let sample =
        Sample { labels: Some(Labels { classes, of }), ..Sample::from_strings(&words, Split::Chars) };
    let model = Patterns::default().learn(&sample, &Control::default()).unwrap();
    for word in (0..200).map(|_| random_word(&mut rng, "abcd")) {
        assert_eq!(model.apply(&word).unwrap(), name(&word));
    }
}

#[test]
fn a_formula_too_large_to_compile_runs_test_by_test() {
    let signature = Sample::from_labelled(&[("abcdefghijkl", true)], Split::Chars).signature();
    let counter =
        |symbol| Test { pattern: Pattern::substring(&[Symbol(symbol)]), count: Count::Modulo(7, 1) };
    let rule =
        Rule { literals: (0..12).map(|test| Literal { test, holds: true }).collect(), class: Class::ACCEPT };
    let formula =
        Formula { tests: (0..12).map(counter).collect(), rules: vec![rule], otherwise: Class::REJECT };
    let model = Model::new(FormulaMachine::new(formula, &signature), signature);
    assert_eq!(model.describe().fields["compiled"], false);
    assert_eq!(["lkjihgfedcba", "abc"].map(|word| model.apply(word).unwrap()), ["accept", "reject"]);
}
