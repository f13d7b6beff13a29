//! Looking words up, extending a dictionary, and auditing one.

use crate::scratch::{SPANISH, Scratch};

fn spanish(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(files);
    scratch.write("spanish.tsv", SPANISH);
    scratch.ok("learn spanish.tsv -o m.fsi --method pair-ngram");
    scratch
}

#[test]
fn a_lexicon_is_tried_before_the_model() {
    let scratch = spanish(&[("known.dict", "pizza p i t s a\npizza p i s a\npizza p i t s a\n")]);
    let answers = scratch.pipe("apply m.fsi --lexicon known.dict", "Pizza\nmesa\nla pizza\n");
    assert_eq!(answers, "Pizza\tp i t s a\nmesa\tm e s a\nla pizza\tl a p i t s a\n");
    let answers = scratch.pipe("apply m.fsi --lexicon known.dict --nbest 5", "pizza\n");
    assert_eq!(answers, "pizza\tp i t s a\t0.666666\npizza\tp i s a\t0.333333\n");
    for pruning in ["--min-probability 0.4", "--mass 0.6"] {
        assert_eq!(
            scratch
                .pipe(&format!("apply m.fsi --lexicon known.dict --nbest 5 {pruning}"), "pizza")
                .lines()
                .count(),
            1
        );
    }
}

#[test]
fn apply_writes_dictionaries() {
    let scratch = spanish(&[]);
    assert_eq!(scratch.pipe("apply m.fsi --to kaldi", "mesa\n"), "mesa m e s a\n");
    assert_eq!(scratch.pipe("apply m.fsi --to mfa-prob", "la mesa\n"), "la mesa\t1.0\tl a m e s a\n");
    let ran = scratch.run("apply m.fsi --to kaldi-prob", "la mesa\nsol\n");
    assert_eq!((ran.status, &*ran.stdout), (3, "sol 1.0 s o l\n"));
    assert!(ran.stderr.contains("line 1") && ran.stderr.contains("spaces"), "{ran:?}");
}

#[test]
fn extending_keeps_a_dictionarys_rows_and_style() {
    let cases = [
        ("ala a l a\nsol s  o l\n", "ala a l a\nmesa m e s a\nsol s  o l\n"),
        (
            "sol\t0.99\t0.1\t1.2\t0.9\ts o l\r\nala\ta l a",
            "sol\t0.99\t0.1\t1.2\t0.9\ts o l\r\nala\ta l a\r\nmesa\t1.0\tm e s a\r\n",
        ),
        ("sol 0.5 0.2 1.1 0.9 s o l\n", "sol 0.5 0.2 1.1 0.9 s o l\nmesa 1.0 0.5 1.0 1.0 m e s a\n"),
        (
            ";;; mine\nala  A L A\nsol  S O L # sun\n",
            ";;; mine\nala  A L A\nmesa  m e s a\nsol  S O L # sun\n",
        ),
        ("phones,word,note\ns o l,sol,sun\n", "phones,word,note\ns o l,sol,sun\nm e s a,mesa,\n"),
    ];
    let scratch = spanish(&[]);
    for (before, after) in cases {
        scratch.write("d", before);
        assert_eq!(scratch.pipe("extend m.fsi d", "sol\nmesa\nmesa\n"), after);
    }
    scratch.write("d", "sol s o l\n");
    let ran = scratch.run("extend m.fsi d --only-missing", "sol\nr2\nSol\n");
    assert_eq!((ran.status, &*ran.stdout), (3, "Sol s o l\n"));
    assert!(ran.stderr.contains("line 2") && ran.stderr.contains("\"2\""), "{ran:?}");
    scratch.write("log", "case,input,output\n1,a,b\n1,b,c\n");
    scratch.fails("extend m.fsi log", 1, &["no dictionary"]);
    scratch.fails("extend m.fsi d -o d", 1, &["is an input"]);
}

#[test]
fn accents_are_folded_only_on_request_and_never_silently() {
    let scratch = spanish(&[]);
    assert_eq!(scratch.run("apply m.fsi", "mèsa\n").status, 3);
    let ran = scratch.run("apply m.fsi --fold-accents --quiet", "mèsa\nsøl\n");
    assert_eq!((ran.status, &*ran.stdout), (0, "mèsa\tm e s a\nsøl\ts o l\n"));
    assert_eq!(ran.stderr.lines().count(), 2, "{ran:?}");
}

#[test]
fn a_heavier_file_wins() {
    let scratch = Scratch::with(&[("a.tsv", "c\tS\n"), ("b.tsv", "c\tK\n")]);
    for (weights, answer) in [("1,0.2", "c\tS\n"), ("0.2,1", "c\tK\n")] {
        scratch.ok(&format!("learn a.tsv b.tsv --weights {weights} --method pair-ngram -o m.fsi"));
        assert_eq!(scratch.pipe("apply m.fsi", "c"), answer);
    }
}

#[test]
fn audit_puts_a_wrong_phone_near_the_top() {
    let scratch = Scratch::with(&[("d.tsv", &SPANISH.replace("plata\tp l a t a", "plata\tp l a Q a"))]);
    let audit = scratch.ok("audit d.tsv");
    assert_eq!(audit.lines().count(), SPANISH.lines().count());
    let first: Vec<&str> =
        audit.lines().take(5).find(|line| line.starts_with("plata")).unwrap().split('\t').collect();
    assert_eq!(
        [first[0], first[1], first[3], first[4], first[5]],
        ["plata", "p l a Q a", "p l a t a", "p:p l:l a:a t:Q a:a", "Q"]
    );
    scratch.write("one.tsv", "a\tb\n");
    assert!(scratch.ok("audit one.tsv").starts_with("a\tb\t"));
}
