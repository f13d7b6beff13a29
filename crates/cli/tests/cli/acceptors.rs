//! State machines from strings and traces.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::scratch::Scratch;

/// Strings with an even number of 1s, in Abbadingo's format.
const PARITY: &str = "9 2\n1 0\n1 1 0\n0 1 1\n1 2 1 1\n0 2 1 0\n0 2 0 1\n1 3 1 0 1\n0 3 1 1 1\n1 3 1 1 0\n";
const SESSIONS: &str = "open close\nopen read close\nopen read read close\nopen read read read close\n\
                        open read close\nopen close\nopen read read read read close\n";

fn door(on_push: &str) -> String {
    format!(
        "digraph {{ __start0 -> shut; shut -> paid [label=\"put coin/ok\"]; shut -> shut [label=\"push/stay out\"];
         paid -> paid [label=\"put coin/ok\"]; paid -> shut [label=\"push/{on_push}\"]; }}"
    )
}

#[test]
fn every_labelled_method_learns_the_same_parity_machine() {
    let scratch = Scratch::with(&[("parity.txt", PARITY)]);
    scratch.ok("learn parity.txt -o default.fsi");
    assert_eq!(scratch.json("show default.fsi")["minimal"], true);
    assert_eq!(
        scratch.pipe("apply default.fsi", "1 0 0 1\n0 0 1\n2\n"),
        "1 0 0 1\taccept\n0 0 1\treject\n2\treject\n"
    );
    for method in ["rpni", "edsm", "beam", "exact"] {
        scratch.ok(&format!("learn parity.txt --method {method} -o m.fsi"));
        assert_eq!(scratch.ok("compare m.fsi default.fsi"), "equivalent\n");
    }
}

#[test]
fn two_labels_for_one_string_name_both_lines_or_the_minority() {
    let scratch = Scratch::with(&[("s.tsv", "ab\t1\nb\t0\nab\t0\nab\t1\n")]);
    for method in ["mca", "pta", "rpni", "edsm", "beam", "exact", "mdl"] {
        scratch.fails(&format!("learn s.tsv --method {method} -o m.fsi"), 1, &["lines 1 and 3", "\"ab\""]);
    }
    scratch.ok("learn s.tsv -o m.fsi");
    assert_eq!(scratch.json("show m.fsi")["suspect_lines"], serde_json::json!([3]));
}

#[test]
fn bad_step_traces_are_named() {
    let scratch = Scratch::with(&[
        ("two.tsv", "a b\tx y\na a\tx x\na b a\tx z x\n"),
        ("short.tsv", "a b\tx y\na a\tx\n"),
    ]);
    scratch.fails("learn two.tsv --method mealy -o m.fsi", 1, &["lines 1 and 3", "\"a b\""]);
    scratch.fails("learn short.tsv --method moore -o m.fsi", 1, &["line 2", "2 symbols"]);
}

#[test]
fn walks_with_spaces_in_their_symbols_read_back_and_machines_compare() {
    let scratch = Scratch::with(&[("a.dot", &door("come in")), ("b.dot", &door("stuck"))]);
    scratch.ok("import a.dot -o a.fsi");
    scratch.ok("import b.dot -o b.fsi");
    scratch.write("walks.tsv", scratch.ok("sample a.fsi -n 50"));
    scratch.ok("learn walks.tsv --method mealy -o learned.fsi");
    assert_eq!(scratch.ok("compare learned.fsi a.fsi"), "equivalent\n");

    scratch.ok("learn walks.tsv --method ostia --aligned -o transducer.fsi");
    assert_eq!(scratch.ok("compare --all transducer.fsi a.fsi"), "");

    let shortest = scratch.run("compare a.fsi b.fsi", "");
    assert_eq!((shortest.status, &*shortest.stdout), (1, "put coin || push\tok || come in\tok || stuck\n"));
    let all = scratch.run("compare --all a.fsi b.fsi", "");
    assert_eq!((all.status, &*all.stdout), (1, "put coin || push\tcome in\tstuck\t1\n"));
}

#[test]
fn an_anomaly_is_placed_and_still_scored() {
    let scratch = Scratch::with(&[("log.txt", SESSIONS)]);
    scratch.ok("learn log.txt --method mdl -o m.fsi");
    let ran = scratch.run("apply m.fsi", "open read open\n");
    assert_eq!(ran.stdout, "open read open\treject\n");
    assert!(ran.stderr.contains(r#"event 3 is "open"; expected "read" or "close""#), "{ran:?}");
    assert!(!scratch.pipe("score m.fsi", "open read open\n").contains("inf"));
    scratch.fails("learn log.txt --method mdl --false-alarms 0.001 -o m.fsi", 1, &["7 traces"]);
}

#[test]
fn watch_tells_unfinished_cases_from_deviant_ones_and_closes_old_ones() {
    let scratch = Scratch::with(&[("log.txt", SESSIONS)]);
    scratch.ok("learn log.txt --method mdl -o m.fsi");
    let log = "case,event\nA,open\nB,open\nC,open\nB,crash\nA,close\nB,read\nC,read\n";
    let statuses = |options: &str| -> Vec<String> {
        let reports = scratch.pipe(&format!("watch m.fsi {options}"), log);
        reports.lines().map(|line| line.split('\t').take(2).collect::<Vec<_>>().join(" ")).collect()
    };
    assert_eq!(statuses(""), ["B deviant", "A complete", "C unfinished"]);
    assert_eq!(statuses("--max-cases 2")[0], "A unfinished");
    assert_eq!(statuses("--idle 2")[0], "A unfinished");
}

#[test]
fn watch_reports_before_the_log_ends() {
    let scratch = Scratch::with(&[("log.txt", SESSIONS)]);
    scratch.ok("learn log.txt --method mdl -o m.fsi");
    let mut watch =
        scratch.command("watch m.fsi").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    watch.stdin.as_ref().unwrap().write_all(b"7 open\n7 open\n").unwrap();
    let mut report = String::new();
    BufReader::new(watch.stdout.as_mut().unwrap()).read_line(&mut report).unwrap();
    assert!(report.starts_with("7\tdeviant\tevent 2"), "{report}");
    assert!(watch.wait().unwrap().success());
}
