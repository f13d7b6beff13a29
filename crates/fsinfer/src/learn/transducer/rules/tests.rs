use rand::SeedableRng;

use super::*;
use crate::learn::transducer::Equations;
use crate::sample::read::Document;
use crate::solve::tests::{Pairs, random_word, sample};
use crate::{Learner, Rng};

const TABLE: &str = "\
symbol,syllabic,sonorant,voice,nasal,place
p,-,-,-,-,labial\nt,-,-,-,-,coronal\nk,-,-,-,-,dorsal
b,-,-,+,-,labial\nd,-,-,+,-,coronal\ng,-,-,+,-,dorsal
m,-,+,+,+,labial\nn,-,+,+,+,coronal\nN,-,+,+,+,dorsal
a,+,+,+,-,0\ni,+,+,+,-,0\n";

fn learn(pairs: &Pairs, exceptions: bool) -> Result<Model> {
    learn_with(TABLE, pairs, exceptions)
}

fn learn_with(table: &str, pairs: &Pairs, exceptions: bool) -> Result<Model> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("features.csv");
    std::fs::write(&path, table).unwrap();
    Equations { features: Some(path), exceptions, ..Equations::default() }
        .learn(&sample(pairs), &Control::default())
}

fn pairs(seed: u64, count: usize, letters: &str, rule: impl Fn(&str) -> String) -> Pairs {
    let rng = &mut Rng::seed_from_u64(seed);
    (0..count).map(|_| random_word(rng, letters, 0..=7)).map(|word| (word.clone(), rule(&word))).collect()
}

/// Checks the rules learned from words without `g`, and their outputs on words with it.
#[track_caller]
fn check(rule: impl Fn(&str) -> String, expected: &[&str]) {
    let model = learn(&pairs(1, 400, "ptkbdmnaaii", &rule), false).unwrap();
    assert_eq!(model.record.facts["rules"], serde_json::json!(expected));
    for (input, output) in pairs(2, 2000, "ptkbdgmnaaii", &rule) {
        assert_eq!(model.apply(&input), Some(output), "{input}");
    }
}

fn devoice(word: &str) -> String {
    let (stem, last) = word.split_at(word.len().saturating_sub(1));
    stem.to_owned() + &last.replace('b', "p").replace('d', "t").replace('g', "k")
}

#[test]
fn devoicing_reaches_a_stop_that_was_never_seen() {
    check(devoice, &["[−sonorant +voice] → [−voice] / _ #"]);
}

#[test]
fn assimilation_reaches_a_context_that_was_never_seen() {
    check(|word| word.replace("nk", "Nk").replace("ng", "Ng"), &["n → N / _ [place=dorsal]"]);
}

#[test]
fn symbols_are_inserted_and_deleted_at_the_edges() {
    let prothesis =
        |word: &str| if word.starts_with(['m', 'n']) { format!("i{word}") } else { word.to_owned() };
    check(prothesis, &["∅ → i / # _ [+nasal]"]);
    check(|word| word.strip_suffix(['a', 'i']).unwrap_or(word).to_owned(), &["[+syllabic] → ∅ / _ #"]);
}

#[test]
fn an_exception_is_listed_or_else_fitted() {
    let mut pairs = pairs(3, 300, "ptkbdgai", devoice);
    pairs.push(("kitakab".into(), "kitakab".into()));
    let lenient = learn(&pairs, true).unwrap();
    assert_eq!(lenient.record.facts["rules"].as_array().unwrap().len(), 1);
    assert_eq!(lenient.record.facts["exceptions"][0]["line"], 301);
    let exact = learn(&pairs, false).unwrap();
    assert!(pairs.iter().all(|(input, output)| exact.apply(input).as_ref() == Some(output)));
    pairs.push(("patakab".into(), "patakap".into()));
    assert!(learn(&pairs, false).unwrap_err().to_string().contains("lines 301 and 302"));
}

#[test]
fn tables_are_read_either_way_round_and_checked() {
    let symbols = crate::symbols::Alphabet::new(["p", "b", "x"]);
    let parse = |text: &str| FeatureTable::parse(&Document::new("f", text), [&symbols; 2]);
    for text in ["\tvoice\np\t-\nb\t+\n", "p b\nvoice 0 1\n"] {
        let table = parse(text).unwrap();
        let voicing = table.difference(Symbol(1), Symbol(0)).unwrap();
        assert_eq!((table.bundle(voicing.into_iter()), table.missing), ("[+voice]".into(), vec!["x".into()]));
    }
    let classes = |place: &str| parse(&format!("s,place\np,labial\nb,{place}\n")).unwrap().classes.len();
    assert_eq!([classes("Labial"), classes("coronal") - 1], [classes("labial"); 2]);
    assert!(parse("s,voice\np,-\nb\n").unwrap_err().to_string().contains("line 3"));
    assert!(["", "s,voice\nq,+", "s,voice\np,+\np,-"].into_iter().all(|text| parse(text).is_err()));
}

#[test]
fn a_rare_second_context_is_read_as_a_variant_of_the_first() {
    let mut pairs = pairs(4, 400, "ptkaai", |word| word.replace("ata", "ada").replace("ata", "ada"));
    pairs.push(("kanta".into(), "kanda".into()));
    let model = learn(&pairs, false).unwrap();
    assert_eq!(["panta", "pant", "pinta"].map(|word| model.apply(word).unwrap()), ["panda", "pant", "pinta"]);
}

#[test]
fn a_scale_and_a_privative_feature_name_all_their_classes() {
    // Accents 1 and 2 are a class only as "not 0", and the voiceless stops only as "not voiced".
    let table = "symbol,voice,place,accent\np,,labial,\nt,,coronal,\nb,+,labial,\nd,+,coronal,\n\
                 a,+,,0\ni,+,,0\nA,+,,1\nI,+,,1\nE,+,,2\nO,+,,2\n";
    let voice = |word: &str| {
        let letters = Vec::from_iter(word.chars());
        let is_voiced =
            |at: usize| at > 0 && letters[at - 1].is_uppercase() && word[at + 1..].starts_with(['a', 'i']);
        let output = |(at, &letter): (usize, &char)| match letter {
            'p' if is_voiced(at) => 'b',
            't' if is_voiced(at) => 'd',
            _ => letter,
        };
        letters.iter().enumerate().map(output).collect::<String>()
    };
    let model = learn_with(table, &pairs(5, 600, "pptbdtaiaiAIEO", voice), false).unwrap();
    assert_eq!(
        model.record.facts["rules"],
        serde_json::json!(["[−voice] → [+voice] / [accent≠0] _ [accent=0]"])
    );
}

#[test]
fn a_class_is_narrowed_where_most_of_it_is_untested() {
    // No n stands before a stop, so [−syllabic] fits too, but stops are a third of the text.
    let mut pairs = pairs(6, 300, "ptkbdgmNaaii", |word| word.to_owned());
    let changed =
        [("anma", "ama"), ("inNa", "iNa"), ("anmi", "ami"), ("ana", "ana"), ("ini", "ini"), ("an", "an")];
    pairs.extend(changed.map(|(input, output)| (input.to_owned(), output.to_owned())));
    let model = learn(&pairs, false).unwrap();
    assert_eq!(["inma", "anta"].map(|word| model.apply(word).unwrap()), ["ima", "anta"]);
}

#[test]
fn long_pairs_give_the_same_rule() {
    let word = random_word(&mut Rng::seed_from_u64(7), "ptkmnaaii", 9000..=9000);
    let model = learn(&vec![(word.clone(), word.replace("nk", "Nk"))], false).unwrap();
    assert_eq!(model.apply("ankanta").as_deref(), Some("aNkanta"));
}
