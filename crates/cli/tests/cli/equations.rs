//! Exact transducers.

use serde_json::{Value, json};

use crate::scratch::Scratch;

const FOUR: &str = "ba\tcbcac\nbaba\tcbcbbbcac\nabba\taabbcbbcac\naba\taabbbcac\n";
/// Two states that swap on `a`; only the second is final.
const SWAP: &str = "0\t1\ta\ta\n1\t0\ta\ta\n1\n";

fn statuses(report: &Value) -> Vec<&str> {
    report["transitions"].as_array().unwrap().iter().map(|edge| edge["status"].as_str().unwrap()).collect()
}

#[test]
fn a_trace_counts_the_solutions_after_each_pair() {
    let report = Scratch::with(&[("p.tsv", FOUR)]).json("solve p.tsv --isl 2 --trace");
    let steps = report["trace"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(steps.iter().map(|step| step["solutions"].as_str().unwrap())),
        ["56", "16", "1", "1"]
    );
    assert_eq!(
        Vec::from_iter(steps.iter().map(|step| step["settled"].as_array().unwrap().len())),
        [0, 0, 7, 0]
    );
    assert_eq!((&report["consistent"], &report["conflict"]), (&json!(true), &json!([])));
    assert_eq!(report["ask_next"].as_array().unwrap().len(), 3);
}

#[test]
fn all_solutions_are_streamed() {
    let scratch = Scratch::with(&[("p.tsv", "ba\tcbcac\n")]);
    assert_eq!(scratch.ok("solve p.tsv --isl 2 --all --json").lines().count(), 56);
    assert_eq!(
        scratch.ok("solve p.tsv --isl 2 --all --onward"),
        "initial\t[] b\tfinal [a]\t[b] a\ncbcac\t\t\t\n"
    );
}

#[test]
fn a_given_structure_is_solved_and_completed() {
    let dot = "digraph { __start0 -> even; odd [shape=doublecircle]; even -> odd [label=a]; odd -> even [label=a] }";
    let scratch = Scratch::with(&[("p.tsv", "aaa\tc\n"), ("s.att", SWAP), ("s.dot", dot)]);
    for structure in ["s.att", "s.dot"] {
        let report = scratch.json(&format!("solve p.tsv --structure {structure}"));
        assert_eq!((&report["covers_pairs"], &report["sufficient"]), (&json!(true), &json!(false)));
        assert_eq!((&report["onward_solutions"], &report["ask_next"]), (&json!("2"), &json!(["a"])));
    }
    scratch.write("p.tsv", "aaa\tc\na\tc\n");
    assert_eq!(statuses(&scratch.json("solve p.tsv --structure s.att -o m.fsi")), ["known"; 4]);
    assert!(statuses(&scratch.json("solve p.tsv --structure s.att --shifts")).contains(&"ambiguous"));
    assert_eq!(scratch.pipe("apply m.fsi --certainty", "aaaaa\n"), "aaaaa\tc\tcertain\n");
    assert_eq!(scratch.json("solve p.tsv --structure m.fsi")["forced"], 4);
}

#[test]
fn faults_name_their_lines() {
    let scratch = Scratch::with(&[
        ("twice.tsv", "ab\tx\nb\ty\nab\tz\n"),
        ("odd.tsv", "a\tx\naa\ty\n"),
        ("s.att", SWAP),
        ("fork.att", "0\t1\ta\ta\n1\t0\ta\ta\n0\t0\ta\ta\n1\n"),
    ]);
    for command in
        ["solve --isl 2", "learn -m ostia", "learn -m islfla", "learn -m sosfia", "learn -m equations"]
    {
        scratch.fails(&format!("{command} twice.tsv"), 1, &["lines 1 and 3", "two outputs"]);
    }
    scratch.fails("solve odd.tsv --structure s.att", 1, &["line 2", "no path"]);
    scratch.fails("learn odd.tsv -m ostia --domain s.att", 1, &["line 2", "no path"]);
    scratch.fails("solve odd.tsv --structure fork.att", 1, &["fork.att, lines 1 and 3", "not deterministic"]);
    scratch.fails("solve odd.tsv", 2, &["--isl"]);
    scratch.fails("solve odd.tsv --isl 2 --tier a,q", 2, &["--tier", "\"q\""]);
    scratch.fails("learn odd.tsv -m equations --exceptions", 2, &["--exceptions needs --isl"]);
}

#[test]
fn a_contradiction_is_explained_or_set_aside() {
    let scratch =
        Scratch::with(&[("p.tsv", "a\tx\nb\ty\naa\txx\nab\txy\nba\tyx\naaa\txxy\nbb\tyy\naab\txxy\n")]);
    let ran = scratch.run("solve p.tsv --isl 1 --json -o m.fsi", "");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, &report["consistent"], &report["solutions"]), (1, &json!(false), &json!("0")));
    assert!(report["conflict"].as_array().unwrap().contains(&json!(6)) && !scratch.path("m.fsi").exists());
    let report = scratch.json("solve p.tsv --isl 1 --exceptions");
    assert_eq!(report["exceptions"], json!([{"line": 6, "input": "aaa", "output": "xxy"}]));
}

#[test]
fn candidates_are_ranked_by_what_they_add() {
    let scratch = Scratch::with(&[("p.tsv", FOUR), ("words.txt", "baba\nbaa\nbaab\nab\nzz\n")]);
    let ranking = scratch.ok("solve p.tsv --isl 2 --candidates words.txt");
    let rows = Vec::from_iter(ranking.lines());
    assert_eq!(
        rows[..4],
        ["baab\t2\t4\tguess", "ab\t0\t0\tguess", "baa\t0\t0\tguess", "baba\t0\t0\tcertain"]
    );
    assert!(rows[4].starts_with("zz\t") && rows.len() == 5);
}

#[test]
fn a_domain_keeps_ostia_inside_it() {
    let scratch = Scratch::with(&[("p.tsv", "a\tx\naaa\txxx\n"), ("s.att", SWAP)]);
    scratch.ok("learn p.tsv -m ostia --domain s.att -o m.fsi");
    let ran = scratch.run("apply m.fsi", "aaaaa\naa\n");
    assert_eq!((ran.status, ran.stdout.as_str()), (3, "aaaaa\txxxxx\naa\n"));
}

#[test]
fn a_model_survives_export_and_its_own_characteristic_sample() {
    let scratch = Scratch::with(&[("p.tsv", FOUR)]);
    scratch.ok("learn p.tsv -m equations --isl 2 -o m.fsi");
    scratch.ok("export m.fsi --to att -o m.att");
    scratch.ok("import m.att -o back.fsi");
    scratch.ok("compare m.fsi back.fsi");
    scratch.write("c.tsv", scratch.ok("sample back.fsi --characteristic"));
    scratch.ok("learn c.tsv -m ostia --keep-empty -o again.fsi");
    scratch.ok("compare again.fsi m.fsi");
}
