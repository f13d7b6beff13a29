//! Import, export and pictures. The Python tests try the same files on the other tools.

use crate::scratch::Scratch;

const EVEN: &str = "0 1 a\n1 0 a\n0 0 b\n1 1 b\n0\n";
const TILL: &str = r#"digraph {
__start0 -> idle
idle -> paid [label="coin/thank you"]
idle -> idle [label="push/<script>"]
paid -> idle [label="push/\"tea\" -> cup"]
}"#;

#[test]
fn every_format_imports_as_the_model_that_was_exported() {
    let scratch = Scratch::with(&[("even", EVEN), ("till", TILL)]);
    for (machine, inputs) in [("even", "abab\nab\n\n"), ("till", "push coin push\ncoin\n")] {
        scratch.ok(&format!("import {machine} -o first.fsi"));
        for format in ["att", "openfst", "foma", "dot", "json"] {
            scratch.ok(&format!("export first.fsi --to {format} -o {machine}.{format}"));
            scratch.ok(&format!("import {machine}.{format} -o second.fsi"));
            assert_eq!(scratch.pipe("apply second.fsi", inputs), scratch.pipe("apply first.fsi", inputs));
            assert_eq!(scratch.json("show second.fsi")["kind"], scratch.json("show first.fsi")["kind"]);
        }
    }
    assert_eq!(scratch.pipe("apply second.fsi", "coin push"), "coin push\tthank you || \"tea\" -> cup\n");
}

#[test]
fn the_most_restricted_kind_takes_a_machine() {
    let scratch = Scratch::with(&[]);
    for (text, kind) in [(EVEN, "dfa"), ("0 0 a\n0 1 a\n1", "nfa"), ("0 0 a x\n0", "mealy")] {
        scratch.pipe("import - -o m.fsi", text);
        assert_eq!(scratch.json("show m.fsi")["kind"], kind);
    }
}

#[test]
fn export_goes_to_standard_output_or_by_the_extension() {
    let scratch = Scratch::with(&[("m.att", "0 0 a\n0 1 b\n1")]);
    scratch.ok("import m.att -o m.fsi");
    assert_eq!(scratch.ok("export m.fsi --to regex"), "^a*b$\n");
    assert_eq!(scratch.json("export m.fsi -o m.fst")["format"], "openfst");
    scratch.fails("export m.fsi -o m.txt", 2, &["--to"]);
}

#[test]
fn wrong_files_are_named_and_inputs_are_never_overwritten() {
    let scratch = Scratch::with(&[("till.dot", TILL), ("pairs.tsv", "cat\tk a t\n")]);
    scratch.fails("import pairs.tsv -o m.fsi", 1, &["pairs.tsv, line 1", "fsinfer learn"]);
    scratch.fails("import till.dot -o till.dot", 1, &["is an input"]);
    scratch.ok("import till.dot -o m.isyms");
    scratch.fails("import m.isyms -o n.fsi", 1, &["model already"]);
    scratch.fails("export m.isyms --to att -o m", 1, &["is an input"]);
    scratch.fails("export m.isyms --to regex -o m", 1, &["--to att"]);
    assert!(!scratch.path("m").exists());
}

#[test]
fn draw_goes_by_the_extension() {
    let scratch = Scratch::with(&[("even", EVEN), ("test.tsv", "aa\tyes\nab\tyes\nb\tno\n")]);
    scratch.ok("import even -o m.fsi");
    for (name, start) in [("m.svg", "<svg"), ("m.dot", "digraph"), ("m.html", "<!doctype html>")] {
        scratch.ok(&format!("draw m.fsi --data test.tsv -o {name}"));
        assert!(scratch.read(name).starts_with(start.as_bytes()));
    }
    assert!(String::from_utf8(scratch.read("m.html")).unwrap().contains("2 of the 3 examples"));
    scratch.fails("draw m.fsi -o m.png", 2, &[".svg"]);
    scratch.fails("draw m.fsi --max-states 1000000 -o m.svg", 2, &["200"]);
}

#[test]
fn an_ensemble_gives_the_ngram_inside_it() {
    let scratch = Scratch::with(&[("pairs.tsv", "cat\tk a t\ntack\tt a k\nact\ta k t\n"), ("even", EVEN)]);
    scratch.ok("learn pairs.tsv --method pair-ensemble -o m.fsi");
    scratch.fails("export m.fsi --to att", 2, &["--ngram"]);
    assert!(scratch.ok("export m.fsi --to att --ngram").contains("\tc\tk\t"));
    assert!(scratch.ok("draw m.fsi").contains("n-gram inside the ensemble"));
    scratch.ok("import even -o m.fsi");
    scratch.fails("export m.fsi --to att --ngram", 2, &["holds none"]);
}
