//! Weighted machines and grammars.

use crate::scratch::{SPANISH, Scratch};

const NESTED: &str = include_str!("../../../../examples/nested.txt");
const BRACKETS: &str = include_str!("../../../../examples/brackets.txt");

fn scores(scratch: &Scratch, rows: &str) -> Vec<f64> {
    let printed = scratch.pipe("score m", rows);
    printed.lines().map(|line| line.rsplit('\t').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_linear_grammar_recovers_equal_runs() {
    let scratch = Scratch::with(&[("nested.txt", NESTED)]);
    scratch.ok("learn nested.txt -o m --method grammar --linear");
    let long = format!("{}{}", "a".repeat(1000), "b".repeat(1000));
    let found = scores(&scratch, &format!("{long}\naab\nabab\nba\n"));
    assert!(found[0].is_finite() && found[1..].iter().all(|&score| score == f64::NEG_INFINITY), "{found:?}");
    assert!(scratch.ok("show m").contains("→ a S"));
    assert!(scratch.pipe("apply m", "aabb\n").starts_with("aabb\t(S"));
    scratch.fails("learn nested.txt --method grammar --linear --solver fista", 2, &["--solver"]);
}

#[test]
fn a_grammar_parses_balanced_brackets_and_rejects_others() {
    let scratch = Scratch::with(&[("brackets.txt", BRACKETS)]);
    scratch.ok("learn brackets.txt -o m --method grammar --states 4");
    let printed = scratch.pipe("apply m", "[[[[[]]]][]][]\n[[]\n");
    let answers: Vec<&str> = printed.lines().map(|line| line.split_once('\t').unwrap().1).collect();
    assert!(answers[0].starts_with("(S") && answers[0].matches("\"[\"").count() == 7, "{printed}");
    assert_eq!(answers[1], "reject");
}

#[test]
fn exact_probabilities_come_back_from_spectral() {
    let table: String =
        (1..=9).map(|n| format!("{}b\t{}\n", "a".repeat(n - 1), 0.5f64.powi(n as i32))).collect();
    let scratch = Scratch::with(&[("table.tsv", &table)]);
    scratch.ok("learn table.tsv -o m --method spectral");
    assert_eq!(scratch.json("show m")["states"], 2);
    assert!((scores(&scratch, &format!("{}b\n", "a".repeat(19)))[0] - 20.0 * 0.5f64.ln()).abs() < 1e-4);
}

#[test]
fn transducers_give_ranked_outputs_with_probabilities() {
    let scratch = Scratch::with(&[("spanish.tsv", SPANISH)]);
    for method in ["em --restarts 1 --rounds 20", "spectral", "completion"] {
        scratch.ok(&format!("learn spanish.tsv -o m --states 2 --method {method}"));
        let printed = scratch.pipe("apply m --nbest 3", "pato\n");
        let shares: Vec<f64> =
            printed.lines().map(|line| line.rsplit('\t').next().unwrap().parse().unwrap()).collect();
        let is_ranked = shares.len() == 3 && shares.is_sorted_by(|a, b| a >= b) && shares[2] >= 0.0;
        assert!(is_ranked && shares.iter().sum::<f64>() < 1.001, "{method}: {printed}");
        assert!(scratch.json("eval m spanish.tsv")["perplexity"].as_f64().unwrap() > 1.0);
    }
}

#[test]
fn plain_learn_gives_a_tiny_sample_a_small_machine_and_no_zero_scores() {
    let scratch = Scratch::with(&[("cab.txt", include_str!("../../../../examples/cab.txt"))]);
    scratch.ok("learn cab.txt -o m");
    assert!(scratch.json("show m")["states"].as_u64().unwrap() <= 3);
    assert_eq!(scratch.pipe("apply m", "cababababababab\ncba\n"), "cababababababab\taccept\ncba\treject\n");
    assert!(scores(&scratch, "bbb\n")[0].is_finite());
}
