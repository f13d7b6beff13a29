//! What the verbs do for every kind of model.

use crate::scratch::Scratch;

#[test]
fn the_wrong_file_is_named_for_what_it_is() {
    let scratch = Scratch::with(&[("words.tsv", "cat\tk a t\n")]);
    scratch.fails("show words.tsv", 1, &["words.tsv", "not an fsinfer model"]);
    scratch.fails("learn . -o model.fsi", 1, &["is a folder"]);
    scratch.fails("learn words.tsv -o words.tsv", 1, &["is an input"]);
    assert_eq!(scratch.read("words.tsv"), b"cat\tk a t\n");
}

#[test]
fn completions_name_the_verbs() {
    let script = Scratch::with(&[]).ok("completions bash");
    assert!(script.contains("learn") && script.contains("--nbest"));
}
