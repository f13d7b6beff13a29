//! Formulas and phonotactics.

use serde_json::json;

use crate::scratch::Scratch;

/// Every string of `length` over `letters`.
fn words(letters: &str, length: u32) -> impl Iterator<Item = String> {
    let base = letters.len();
    let letter = move |number: usize, at| char::from(letters.as_bytes()[number / base.pow(at) % base]);
    (0..base.pow(length)).map(move |number| (0..length).map(|at| letter(number, at)).collect())
}

#[test]
fn a_formula_is_shown_in_words_and_exported_as_its_minimal_dfa() {
    let label = |word: String| format!("{word}\t{}\n", !word.replace('c', "").contains("aba"));
    let scratch = Scratch::with(&[("strings.tsv", &words("abc", 6).map(label).collect::<String>())]);
    let learned = scratch.json("learn strings.tsv --method patterns -o m.fsi");
    assert_eq!((&learned["states"], &learned["training_errors"]), (&json!(3), &json!(0)));
    assert!(scratch.ok("show m.fsi").contains(r#""aba" on the tier {a, b}"#));
    let answers = scratch.pipe("apply m.fsi", "accccbccccca\nabbcabbca\n");
    assert_eq!(answers, "accccbccccca\treject\nabbcabbca\taccept\n");
    scratch.ok("export m.fsi --to att -o m.att");
    scratch.ok("import m.att -o dfa.fsi");
    scratch.ok("compare m.fsi dfa.fsi");
    scratch.ok("compare dfa.fsi m.fsi");
    scratch.fails("learn strings.tsv --method patterns --grammar local", 2, &["labels"]);
}

#[test]
fn a_word_list_gives_its_tier_and_forbidden_factors() {
    let harmonic = words("aksz", 5).filter(|word| !(word.contains('s') && word.contains('z')));
    let scratch = Scratch::with(&[("words.txt", &harmonic.map(|word| word + "\n").collect::<String>())]);
    scratch.ok("learn words.txt --method patterns --grammar tier -o tier.fsi");
    assert!(
        scratch
            .ok("show tier.fsi")
            .contains("on the tier {s, z}, width 2: 2 forbidden factors\n  *sz  *zs\n")
    );
    assert!(scratch.ok("show tier.fsi --input sakakaz").contains("*sz on the tier {s, z}"));
    assert_eq!(scratch.pipe("apply tier.fsi", "sakakaz\nzakakaz\n"), "sakakaz\treject\nzakakaz\taccept\n");

    scratch.ok("learn words.txt --method patterns --grammar piecewise -o piecewise.fsi");
    assert!(scratch.ok("show piecewise.fsi").contains("*s…z  *z…s"));
    scratch.ok("compare tier.fsi piecewise.fsi");
    scratch.fails("learn words.txt --method patterns --tier sq", 2, &["--tier", "\"q\""]);
}
