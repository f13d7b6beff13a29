//! What the verbs do for every kind of model: reading, printing, and failing safely.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::scratch::{SPANISH, Scratch};

const LEARN: &str = "learn d.tsv -o m.fsi --method pair-ngram";

fn learned(data: &str) -> Scratch {
    let scratch = Scratch::with(&[("d.tsv", data)]);
    scratch.ok(LEARN);
    scratch
}

#[test]
fn the_wrong_file_is_named_for_what_it_is() {
    let scratch = learned("cat\tk a t\n");
    scratch.fails("show d.tsv", 1, &["d.tsv", "not an fsinfer model"]);
    scratch.fails("learn m.fsi", 1, &["m.fsi is an fsinfer model"]);
    scratch.fails("apply m.fsi m.fsi", 1, &["m.fsi is an fsinfer model"]);
    scratch.fails("learn . -o other.fsi", 1, &["is a folder"]);
    scratch.fails("show absent.fsi", 1, &["cannot read absent.fsi"]);
    let mut bytes = scratch.read("m.fsi");
    scratch.write("short.fsi", &bytes[..bytes.len() - 1]);
    scratch.fails("show short.fsi", 1, &["short.fsi", "truncated"]);
    bytes[8] += 1;
    scratch.write("new.fsi", bytes);
    scratch.fails("show new.fsi", 1, &["newer format", "upgrade"]);
}

#[test]
fn a_failed_run_damages_nothing() {
    let scratch = learned("cat\tk a t\n");
    let model = scratch.read("m.fsi");
    scratch.fails("learn d.tsv -o ./d.tsv", 1, &["is an input"]);
    assert_eq!(scratch.read("d.tsv"), b"cat\tk a t\n");
    scratch.fails("learn absent.tsv -o absent/m.fsi", 1, &["cannot write absent/m.fsi"]);
    for (data, words) in [
        (&b"cat\tk a t\ndog\nact\ta k t\n"[..], ["d.tsv, line 2", "missing"]),
        (b"", ["d.tsv", "empty"]),
        (b"cat\tk a t\ncaf\xe9\tk a f e\n", ["d.tsv, line 2", "--encoding"]),
    ] {
        scratch.write("d.tsv", data);
        scratch.fails(LEARN, 1, &words);
    }
    assert_eq!(scratch.read("m.fsi"), model);
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let scratch = learned("cat\tk a t\n");
    scratch.fails("learn d.tsv --method pair-ngram -o /dev/full", 1, &["cannot write", "No space"]);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(scratch.command("show m.fsi").stdout(full).output().unwrap().status.code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_search_saves_its_best_model_and_spares_an_earlier_one() {
    // Labels with no pattern, for which no search can prove a smallest machine.
    let row = |n: u64| format!("a{n:b}\t{}\n", (n * n).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63);
    let scratch = Scratch::with(&[("d.tsv", &String::from_iter((0..3000).map(row))), ("m.fsi", "earlier")]);
    let mut learn = scratch.command("learn d.tsv -o m.fsi --method exact --time-limit 600 --threads 1");
    let child = learn.stderr(Stdio::piped()).spawn().unwrap();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 2 != 0
    };
    while !catches_interrupts() {
        std::thread::yield_now();
    }
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());

    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("saved the best model so far to m.interrupted.fsi"), "{said}");
    assert_eq!(scratch.read("m.fsi"), b"earlier");
    let shown = scratch.json("show m.interrupted.fsi");
    assert_eq!((&shown["stopped_early"], &shown["minimal"]), (&true.into(), &false.into()));
    assert_eq!(scratch.json("eval m.interrupted.fsi d.tsv")["accuracy"], 1.0);
}

#[test]
fn bad_usage_is_status_2() {
    let scratch = learned("cat\tk a t\n");
    scratch.fails("learn d.tsv --method pair-gram", 2, &["pair-ngram"]);
    scratch.fails("learn d.tsv --order 3", 2, &["--order needs --method", "pair-ngram"]);
    scratch.fails("learn d.tsv --method pair-ngram --order 0", 2, &["--order must be 1 to 16"]);
    scratch.fails("learn d.tsv --method pair-ngram --order many", 2, &["whole number"]);
    scratch.fails("learn d.tsv --time-limit 0", 2, &["positive"]);
    scratch.fails("apply m.fsi --nbest 99999999", 2, &["--nbest", "10000"]);
    assert!(scratch.ok("learn --method pair-ngram --help").contains("--order"));
}

#[test]
fn the_same_examples_saved_differently_give_the_same_answers() {
    let scratch = learned(SPANISH);
    let answers = || scratch.pipe("apply m.fsi --nbest 3", "cigarro\nguerrilla\n");
    let expected = answers();
    let utf16 = format!("\u{feff}{}", SPANISH.replace('\n', "\r\n"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(SPANISH.as_bytes()).unwrap();
    for bytes in [
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzip.finish().unwrap(),
        format!("\u{feff}Palabras\n\npalabra;sonidos\n{}", SPANISH.replace('\t', ";")).into_bytes(),
        SPANISH.lines().rev().collect::<Vec<_>>().join(" \n").replace('\t', " ").into_bytes(),
        SPANISH.replace('ñ', "n\u{303}").into_bytes(),
    ] {
        scratch.write("d.tsv", bytes);
        scratch.ok(LEARN);
        assert_eq!(answers(), expected);
    }
}

#[test]
fn unseen_input_is_converted_or_named() {
    let scratch = learned(SPANISH);
    let ran = scratch.run("apply m.fsi", "Mesa\nan\u{303}o\nla mesa\nr2d2\n");
    assert_eq!(ran.stdout, "Mesa\tm e s a\nan\u{303}o\ta ɲ o\nla mesa\tl a m e s a\nr2d2\n");
    assert!(ran.status == 3 && ran.stderr.contains("line 4") && ran.stderr.contains("\"2\""), "{ran:?}");
    assert!(learned("bat\tb a t\n").run("apply m.fsi", "r2d2").stderr.contains(r#""r", "2", "d""#));
    let accented = learned("bat\tb a t\n").run("apply m.fsi", "bât\n");
    assert!(accented.stderr.contains("◌") && accented.stderr.contains("--fold-accents"), "{accented:?}");
    assert!(!ran.stderr.contains("--fold-accents"));
    assert_eq!(learned("나\tn a\n무\tm u\n").pipe("apply m.fsi", "누"), "누\tn u\n");
}

#[test]
fn apply_and_score_read_the_training_format() {
    for (data, row) in [
        ("sol\ts o l\nlos\tl o s\n", "sol\ts o l"),
        ("word,phones\nsol,s o l\nlos,l o s\n", "sol,s o l"),
        ("sol s o l\nlos l o s\n", "sol s o l"),
    ] {
        let scratch = learned(data);
        for (line, stdin) in
            [("apply m.fsi d.tsv", ""), ("apply m.fsi", data), ("apply m.fsi -", "sol\r\nlos")]
        {
            assert_eq!(scratch.pipe(line, stdin), "sol\ts o l\nlos\tl o s\n", "{data:?}");
        }
        assert_eq!(scratch.pipe("apply m.fsi", "sol los\n"), "sol los\ts o l l o s\n");
        assert_eq!(scratch.pipe("apply m.fsi --reverse", "s o l\n"), "s o l\tsol\n");
        assert!(scratch.ok("score m.fsi d.tsv").starts_with(&format!("{row}\t-")));
        assert_eq!(scratch.pipe("score m.fsi", "sol\tq\n"), "sol\tq\t-inf\n");
    }
}

#[test]
fn inputs_that_resemble_a_header_are_answered() {
    let data = "3 2\n1 2 0 1\n0 1 0\n0 2 1 1\n";
    let scratch = Scratch::with(&[("d", data)]);
    scratch.ok("learn d --method pta -o m.fsi");
    assert_eq!(scratch.pipe("apply m.fsi", data), "0 1\taccept\n0\treject\n1 1\treject\n");
    assert_eq!(scratch.pipe("apply m.fsi", "0 1\n\n1 2\n"), "0 1\taccept\n\treject\n1 2\treject\n");
    assert_eq!(scratch.pipe("apply m.fsi", "1 1\n1 0\n"), "1 1\treject\n1 0\treject\n");
}

#[test]
fn eval_counts_any_listed_output_as_right() {
    let scratch = learned(SPANISH);
    scratch.write("test.csv", "word,ipa\nmesa,m i s a\nmesa,m e s a\nsol,s u l\nr2,r\nsal,s a l\n");
    let measures = scratch.json("eval m.fsi test.csv");
    assert_eq!((&measures["examples"], &measures["unanswered"]), (&4.into(), &1.into()));
    assert_eq!((&measures["accuracy"], &measures["word_error_rate"]), (&0.5.into(), &0.5.into()));
    assert_eq!(measures["symbol_error_rate"], 2.0 / 11.0);
    assert_eq!(scratch.ok("eval m.fsi test.csv --mistakes"), "sol\ts u l\ts o l\nr2\tr\n");
}

#[test]
fn apply_answers_each_line_of_a_pipe_before_the_next() {
    let scratch = learned(SPANISH);
    let mut child =
        scratch.command("apply m.fsi").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (word, answer) in [("sol", "sol\ts o l"), ("mesa", "mesa\tm e s a")] {
        writeln!(stdin, "{word}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), answer);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = learned(SPANISH);
    let mut child = scratch
        .command("sample m.fsi -n 99999999")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn completions_name_the_verbs_and_options() {
    let script = Scratch::with(&[]).ok("completions bash");
    assert!(["learn", "--nbest", "--order", "pair-ngram"].iter().all(|word| script.contains(word)));
}
