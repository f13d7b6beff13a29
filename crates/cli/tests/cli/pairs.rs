//! Transducers from unaligned pairs.

use crate::scratch::Scratch;

const METHODS: [&str; 2] = ["pair-ngram", "pair-ensemble"];

const LEXICON: &str = "bat\tB AE T\ntab\tT AE B\ntax\tT AE K S\nat\tAE T\nbit\tB IH T\nsit\tS IH T\nsix\tS IH K S\n\
                       7\tS EH V AH N\nw\tD AH B AH L Y UW\nh\t\n\tSIL\n";

fn learned(text: &str, options: &str) -> Scratch {
    let scratch = Scratch::with(&[("pairs.tsv", text)]);
    scratch.ok(&format!("learn pairs.tsv -o m.fsi {options}"));
    scratch
}

/// The output and probability on each line.
fn ranked(lines: &str) -> Vec<(&str, f64)> {
    let cells = lines.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    cells.map(|cells| (cells[1], cells[2].parse().unwrap())).collect()
}

#[test]
fn pairs_of_any_lengths_are_learned() {
    for method in METHODS {
        let scratch = learned(LEXICON, &format!("--method {method}"));
        assert_eq!(scratch.json("eval m.fsi pairs.tsv")["word_error_rate"], 0.0, "{method}");
        assert_eq!(scratch.pipe("apply m.fsi", "sat\nBax\n"), "sat\tS AE T\nBax\tB AE K S\n");
        assert_eq!(scratch.pipe("apply m.fsi --reverse", "S AE K S\n"), "S AE K S\tsax\n");
        assert!(!scratch.ok("score m.fsi pairs.tsv").contains("inf"));
        assert!(scratch.pipe("score m.fsi", "bat\tS IH T\n").ends_with("-inf\n"));
        assert!(scratch.ok("show m.fsi --input tax").contains("x -> K S"));
        assert_eq!(scratch.ok("sample m.fsi -n 5").lines().count(), 5);
    }
}

#[test]
fn hangul_generalises_from_two_pairs() {
    for method in METHODS {
        let scratch = learned("나\tn a\n무\tm u\n", &format!("--method {method}"));
        assert_eq!(scratch.pipe("apply m.fsi", "누\n"), "누\tn u\n");
    }
}

#[test]
fn variants_keep_their_proportions() {
    let repeated = "c\tS\n".repeat(9) + "c\tK\n";
    for method in METHODS {
        for text in [&repeated, "c\tS\t9\nc\tK\t1\n"] {
            let lines = learned(text, &format!("--method {method}")).pipe("apply m.fsi --nbest 3", "c\n");
            let [("S", first), ("K", second)] = ranked(&lines)[..] else { panic!("{method}: {lines}") };
            assert!((first - 0.9).abs() < 0.03 && (second - 0.1).abs() < 0.03, "{method}: {lines}");
        }
    }
}

#[test]
fn absolute_counts_let_a_frequent_word_outweigh_others() {
    let text = "ca\tS A\t1000\ncb\tK B\t1\ncd\tK D\t1\ne\tE\t1\n";
    for (counts, expected) in [("relative", "ce\tK E\n"), ("absolute", "ce\tS E\n")] {
        let scratch = learned(text, &format!("--method pair-ngram --counts {counts}"));
        assert_eq!(scratch.pipe("apply m.fsi", "ce\n"), expected);
    }
}

#[test]
fn alignments_are_printed_and_read_back() {
    let scratch = Scratch::with(&[("pairs.tsv", LEXICON)]);
    let aligned = scratch.ok("align pairs.tsv");
    for line in ["tax\tT AE K S\tt:T a:AE x:K+S\n", "7:S+EH+V+AH+N\n", "h:-\n", "-:SIL\n"] {
        assert!(aligned.contains(line), "{aligned}");
    }
    scratch.write("edited.tsv", aligned.replace("t:T a:AE x:K+S", "t:T a:AE+K x:S"));
    scratch.ok("learn edited.tsv --method pair-ngram -o m.fsi");
    assert!(scratch.ok("show m.fsi --input tax").contains("a -> AE K"));
}

/// Every word of one to four of `letters`, each with its output.
fn table(letters: &str, rule: impl Fn(usize, &str) -> String) -> String {
    let mut words = vec![String::new()];
    for next in 0.. {
        let Some(word) = words.get(next).filter(|word| word.len() < 4).cloned() else { break };
        words.extend(letters.chars().map(|letter| format!("{word}{letter}")));
    }
    words.iter().enumerate().skip(1).map(|(index, word)| format!("{word}\t{}\n", rule(index, word))).collect()
}

#[test]
fn an_exact_rule_gets_an_exact_transducer() {
    let scratch = learned(&table("adn", |_, word| word.replace("nd", "t")), "");
    assert_eq!(scratch.json("show m.fsi")["method"], "equations");
    assert!(scratch.ok("show m.fsi").contains("0 of 120 held-out inputs wrong"));
    assert_eq!(scratch.pipe("apply m.fsi", "andannda\n"), "andannda\tatanta\n");
}

#[test]
fn exceptions_get_the_ensemble_and_tiny_samples_the_ngram() {
    let irregular = |index: usize, word: &str| {
        word.replace('a', if (index * index % 31).is_multiple_of(5) { "o" } else { "e" })
    };
    assert_eq!(learned(&table("adn", irregular), "").json("show m.fsi")["method"], "pair-ensemble");
    assert_eq!(learned("나\tn a\n무\tm u\n", "").pipe("apply m.fsi", "누\n"), "누\tn u\n");
    assert_eq!(learned("c\tS\nc\tK\n", "").json("show m.fsi")["method"], "pair-ngram");
}

#[test]
fn a_table_with_features_is_learned_as_inflection() {
    let rows = ["walk", "talk", "jump", "lift", "pull", "kick", "melt", "pump"]
        .map(|verb| format!("{verb}\t{verb}ed\tV;PST\n{verb}\t{verb}s\tV;3;SG\n"));
    let scratch = learned(&rows.concat(), "");
    assert_eq!(
        scratch.pipe("apply m.fsi", "milk\tV;PST\npack\tV;3;SG\n"),
        "milk\tV;PST\tmilked\npack\tV;3;SG\tpacks\n"
    );
}
