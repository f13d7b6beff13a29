use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::Rng;
use crate::sample::{Column, Step, write_alignment};

fn read_text(text: &str, options: &ReadOptions) -> Result<Reading> {
    read([Document::new("data", text)], options)
}

/// Each example as `symbols > symbols [label or features] ×count`, with `·` between symbols.
fn listed(sample: &Sample) -> Vec<String> {
    let symbols = |column: &Column, row: usize| {
        column[row].iter().map(|&symbol| column.alphabet().name(symbol)).collect::<Vec<_>>().join("·")
    };
    let example = |row: usize| {
        let parts = [
            Some(symbols(&sample.inputs, row)),
            sample.outputs.as_ref().map(|outputs| format!(" > {}", symbols(outputs, row))),
            sample.features.as_ref().map(|features| format!(" [{}]", symbols(features, row))),
            sample.labels.as_ref().map(|labels| format!(" [{}]", labels.classes.name(labels.of[row]))),
            Some(format!(" ×{}", sample.counts[row])).filter(|_| sample.counts[row] != 1.0),
        ];
        parts.into_iter().flatten().collect()
    };
    (0..sample.len()).map(example).collect()
}

#[track_caller]
fn reads_as(text: &str, options: &ReadOptions, expected: &[&str]) -> String {
    let reading = read_text(text, options).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(listed(&reading.sample), expected, "{text:?}: {:?}", reading.notes);
    reading.notes.join("\n")
}

/// Checks the examples in `text` under default options, and returns the notes.
#[track_caller]
fn reads(text: &str, expected: &[&str]) -> String {
    reads_as(text, &ReadOptions::default(), expected)
}

#[track_caller]
fn refuses(text: &str, words: &[&str]) {
    let message = read_text(text, &ReadOptions::default()).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn expecting(kind: DataKind) -> ReadOptions {
    ReadOptions::default().expecting(&[kind])
}

fn with_columns(columns: &str) -> ReadOptions {
    ReadOptions { columns: Some(columns.to_owned()), ..ReadOptions::default() }
}

const LEXICON: [&str; 3] = ["c·a·t > K·AE·T", "t·a·c·k > T·AE·K", "a·c·t > AE·K·T"];

#[test]
fn a_lexicon_reads_the_same_however_it_was_saved() {
    for text in [
        "cat\tK AE T\ntack\tT AE K\nact\tAE K T",
        "cat\tK AE T\r\ntack\tT AE K\r\nact\tAE K T\r\n",
        "cat\tK AE T\rtack\tT AE K\ract\tAE K T\r",
        "\ncat \t K  AE T \n\n\t\ntack\tT AE K\t\nact\t\tAE K T\n \n",
        "cat,K AE T\ntack,T AE K\n,\nact,AE K T\n",
        "sep=;\ncat;K AE T\ntack;T AE K\nact;AE K T\n",
        "\"cat\",\"K AE T\"\n\"tack\",\"T AE K\"\n\"act\",\"AE K T\"\n",
        "\"cat\"\t\"K AE T\"\n\"tack\"\t\"T AE K\"\n\"act\"\t\"AE K T\"\n",
        "Word\tPronunciation\ncat\tK AE T\ntack\tT AE K\nact\tAE K T\n",
        "Wort\tAussprache\ncat\tK AE T\ntack\tT AE K\nact\tAE K T\n",
        "phones,word\nK AE T,cat\nT AE K,tack\nAE K T,act\n",
        ",word,phones\n0,cat,K AE T\n1,tack,T AE K\n2,act,AE K T\n",
        "My words,\n,\nword,phones\ncat,K AE T\ntack,T AE K\nact,AE K T\n",
        "Words, second draft\n\nword,phones\ncat,K AE T\ntack,T AE K\nact,AE K T\n",
        "Text\tSound\nword\tphones\ncat\tK AE T\ntack\tT AE K\nact\tAE K T\n",
        "My words\n\ncat\tK AE T\ntack\tT AE K\nact\tAE K T\n",
        "# made today\ncat\tK AE T\ntack\tT AE K\nact\tAE K T\n",
        "word\tphones\ncat\tK AE T\nword\tphones\ntack\tT AE K\nact\tAE K T\n",
        "word,phones,note\ncat,K AE T,\"a pet,\n\nor \"\"puss\"\"\"\ntack,T AE K,\nact,\"AE K T\n\",\n",
        "word\tnote\tphones\r\ncat\t\"a\npet\"\tK AE T\r\ntack\t\tT AE K\r\nact\t\tAE K T\r\n",
        "cat\tK\u{a0}AE T\ntack\tT \u{a0}AE K\u{a0}\nact\tAE K T\n",
        "cat\tK\u{a0}AE\u{a0}T\ntack\tT\u{a0}AE\u{a0}K\nact\tAE\u{a0}K\u{a0}T\n",
        "cat K AE T\ntack T AE K\nact AE K T\n",
        ";;; remarks\ncat  K AE T\ntack  T AE K # a pin\nact  AE K T\n",
    ] {
        reads(text, &LEXICON);
    }
}

#[test]
fn an_example_is_not_taken_for_a_header() {
    let notes = reads("word\tW ER D\nward\tW AO R D\n", &["w·o·r·d > W·ER·D", "w·a·r·d > W·AO·R·D"]);
    assert!(notes.contains("--header yes"));
    reads("x\ty\nxx\tyy\n", &["x > y", "x·x > y·y"]);
    reads("x\taccept\ny\treject\nxx\taccept\n", &["x [accept]", "y [reject]", "x·x [accept]"]);
    reads("x\taccept\ny\t0\nxx\t1\n", &["y [reject]", "x·x [accept]"]);
    let rows =
        String::from_iter((1..12).map(|n| format!("{}\t{}\n", "a".repeat(n), ["accept", "reject"][n % 2])));
    assert_eq!(read_text(&format!("b\tACCEPT\n{rows}"), &ReadOptions::default()).unwrap().sample.len(), 12);
    let no_header = ReadOptions { header: Some(false), ..ReadOptions::default() };
    reads_as("in\tword\nsrc\tout\n", &no_header, &["i·n > w·o·r·d", "s·r·c > o·u·t"]);
}

#[test]
fn no_symbol_is_syntax() {
    reads(
        "ta\tt a_2\nx|y\tk } j\nul\t1 l\nnull\tn <eps>\n#1\tw n\n\"q\tk w\nnan\tn n\n",
        &[
            "t·a > t·a_2",
            "x·|·y > k·}·j",
            "u·l > 1·l",
            "n·u·l·l > n·<eps>",
            "#·1 > w·n",
            "\"·q > k·w",
            "n·a·n > n·n",
        ],
    );
    reads("\"q,k w\nab,a b\n\"a,b\",a b\n", &["\"·q > k·w", "a·b > a·b", "a·,·b > a·b"]);
    reads("\"q,k w\nab,a b\nq\",k w\n", &["\"·q > k·w", "a·b > a·b", "q·\" > k·w"]);
    reads("\"q\tk w\n\nq\"\tk w\n", &["\"·q > k·w", "q·\" > k·w"]);
    reads("ab\ta \u{a0} b\nba\tb a\n", &["a·b > a·\u{a0}·b", "b·a > b·a"]);
}

#[test]
fn dictionaries_keep_variants_and_probabilities() {
    reads("AT  AE T\nAT(1)  AH T\n(AT  AE T\n", &["A·T > AE·T", "A·T > AH·T", "(·A·T > AE·T"]);
    reads("at\tAE T\nat(2)\tAH T\n", &["a·t > AE·T", "a·t > AH·T"]);
    reads("att 1 a t\natt 0.5 e t\ntat 1.0 t a\n", &["a·t·t > a·t", "a·t·t > e·t ×0.5", "t·a·t > t·a"]);
    reads("ull 1 l\nlull l 1 l\n", &["u·l·l > 1·l", "l·u·l·l > l·1·l"]);
    reads(
        "at\ta t\nat\t0.4\t0.1\t1.2\t0.9\te t\nta\t0.5\t1 a\n",
        &["a·t > a·t", "a·t > e·t ×0.4", "t·a > 1·a ×0.5"],
    );
}

#[test]
fn counts_features_and_empty_sides() {
    reads("c\tS\t9\nc\tK\t1\nk\tK\n", &["c > S ×9", "c > K", "k > K"]);
    reads("c,S,9\nc,K,1\nTotal,,10\n", &["c > S ×9", "c > K"]);
    reads("c;S;0,5\nk;K;2\n", &["c > S ×0.5", "k > K ×2"]);
    reads("go\twent\tV;PST\ngo\tgo\tV;NFIN\n", &["g·o > w·e·n·t [V·PST]", "g·o > g·o [V·NFIN]"]);
    reads("ab\t0.25\nb\t0.75\n", &["a·b ×0.25", "b ×0.75"]);
    reads("\t0.5\na:x b:-\t1e-7\n", &[" >  ×0.5", "a·b > x ×0.0000001"]);
    reads("\t\t0.5\na\t\t0.25\n\tx\t0.25\n", &[" >  ×0.5", "a >  ×0.25", " > x ×0.25"]);
    reads("h\t\n\t\n\tx\nab\tx\n", &["h > ", " > ", " > x", "a·b > x"]);
    assert!(reads("a\tx\n\t\nab\txx\n", &["a > x", "a·b > x·x"]).contains("--keep-empty"));
    let keep = ReadOptions { keep_empty: true, ..ReadOptions::default() };
    reads_as("a\tx\n\t\n\nab\txx\n", &keep, &["a > x", " > ", "a·b > x·x"]);
    reads_as("ab\n\nabab\n", &keep, &["a·b", "", "a·b·a·b"]);
}

#[test]
fn labels_read_the_same_in_any_spelling_and_place() {
    let expected = ["a·b [accept]", "b·a [reject]", " [accept]"];
    for (yes, no) in [("1", "0"), ("+", "-"), ("TRUE", "false"), ("Yes", "no"), ("accept", "reject")] {
        let notes = reads(&format!("ab\t{yes}\nba\t{no}\n\t{yes}\n"), &expected);
        assert!(notes.contains("--columns input,output"));
        reads(&format!("{yes},ab\n{no},ba\n{yes},\n"), &expected);
        reads(&format!("string;label\nab;{yes}\nba;{no}\n;{yes}\n"), &expected);
    }
    reads("3 2\n1 2 a b\n0 2 b a\n1 0\n", &expected);
    reads("# a problem\n+ a b\n- b a\n+\n", &expected);
    assert!(reads("4 2\n1 2 a b\n0 2 b a\n-1 1 a\n1 0\n", &expected).contains("1 row with no label"));
    reads_as("ab\t1\nba\t0\n", &expecting(DataKind::Pairs), &["a·b > 1", "b·a > 0"]);
    reads_as("ab\tx\nba\ty\n", &expecting(DataKind::Labelled), &["a·b [x]", "b·a [y]"]);
}

#[test]
fn traces_are_told_from_their_look_alikes() {
    reads("5 22\n22 5 5\n5 5 22 11\n", &["5·22", "22·5·5", "5·5·22·11"]);
    reads("2 3\r\n2 0 2\r\n0\r\n", &["0·2", ""]);
    reads("open read close\nopen close\n", &["open·read·close", "open·close"]);
    reads(
        "open,read,close\nopen,close\nopen,read,read,close\n",
        &["open·read·close", "open·close", "open·read·read·close"],
    );
    reads("syn ack\tsynack none\n", &["syn·ack > synack·none"]);
    for text in ["a/x b/y\nb/x\n", "2 2\n1 2 a/x b/y\n1 1 b/x\n"] {
        reads_as(text, &expecting(DataKind::Pairs), &["a·b > x·y", "b > x"]);
    }
    reads_as("k a t\nt a k\na k t\n", &expecting(DataKind::Pairs), &["k·a·t", "t·a·k", "a·k·t"]);
    reads("S(V,0) A(V,0)\tR(0,0) none\n", &["S(V,0)·A(V,0) > R(0,0)·none"]);
    reads("S(V,0) A(V,0)\nS(V,0) S(V,0)\n", &["S(V,0)·A(V,0)", "S(V,0)·S(V,0)"]);
    reads("go on\tg o n\ncat\tk a t\n", &["g·o· ·o·n > g·o·n", "c·a·t > k·a·t"]);
    reads("Hello Done || Alert\tok || no way\n", &["Hello Done·Alert > ok·no way"]);
}

#[test]
fn event_logs_group_interleaved_cases() {
    let expected = ["open·close", "open"];
    reads("Case ID,Activity,Time\n7,open,1\n8,open,2\n7,close,3\n", &expected);
    reads_as("when,who,what\n1,7,open\n2,8,open\n3,7,close\n", &with_columns("case=who,event=3"), &expected);
    reads("id:case,symb:verb,symb:status\n7,open,200\n7,shut,404\n", &["open__200·shut__404"]);
    reads("case,event,label\n1,log in,1\n2,quit,0\n1,quit,1\n", &["log in·quit [accept]", "quit [reject]"]);
    reads("case,input,output\n1,syn,ack\n1,fin,none\n", &["syn·fin > ack·none"]);
}

#[test]
fn the_user_can_name_columns() {
    let text = "n,cat,K AE T\nv,tack,T AE K\nv,act,AE K T\n";
    for columns in ["skip,input,output", "2,3", "output=3,input=2"] {
        reads_as(text, &with_columns(columns), &LEXICON);
    }
    assert!(matches!(read_text(text, &with_columns("input,input")), Err(crate::Error::Usage(_))));
}

#[test]
fn a_grid_reads_the_same_however_it_was_saved() {
    for text in [
        "\tvoice\tlabial\nb\t+\t+\nt\t-\t0\n",
        "voice labial\rb + +\rt  -  0",
        "\"\",\"voice\",\"labial\"\r\n\"b\",\"+\",\"+\"\r\n,,\r\n\"t\",\"-\",0\r\n",
        "Stops;;;\n;;;\n;voice;labial;\nb;+;+;\n# from a grammar\nt;-;0;\n",
    ] {
        let file = Document::new("data", text);
        assert_eq!(
            file.grid().unwrap(),
            [["", "voice", "labial"], ["b", "+", "+"], ["t", "-", "0"]],
            "{text:?}"
        );
    }
    let ragged = Document::new("data", ",voice,labial\nb,+,+\nd,+,-\nt,-\n").grid().unwrap_err().to_string();
    assert!(ragged.contains("data, line 4") && ragged.contains("2 cells"), "{ragged}");
}

#[test]
fn bad_rows_are_named() {
    refuses("", &["data", "empty"]);
    refuses("cat\tk a t\ndog\nact\ta k t\n", &["data, line 2", "output", "missing"]);
    refuses("dog\ncat\tk a t\nact\ta k t\n", &["line 1", "missing", "--skip-lines 1"]);
    refuses("cat\tk a t\ndog\td o g\tpet\nact\ta k t\n", &["line 2", "\"pet\""]);
    refuses("a\tx\t2\nb\ty\t3\nc\tz\t1,000\n", &["line 3", "1000 or 1.000"]);
    refuses("a\tx\t2\nb\ty\t3\nc\tz\t-1\n", &["line 3", "count"]);
    refuses("2 2\n1 2 0 1\n0 3 0 1\n", &["line 3", "given as 3", "2 symbols"]);
    refuses("3 2\n1 2 0 1\n0 1 0\n", &["line 1", "3 strings", "has 2"]);
    refuses("case,event,time\n1,a,1\n1,\"log\nin\",2\n", &["line 3", "line break"]);
    refuses("word,phones,note\ncat,k a t,\"a\npet\"\ndog\n", &["line 4", "missing"]);
    refuses("id 1\n+ 0\n- 1\n+ 0 0\nid 2\n+ 1\n- 0\n- 0 0\n", &["line 5", "second problem"]);
    let labelled: String =
        (0..30).map(|n| format!("{n:b}a\t{}\n", if n == 7 { "ture" } else { "true" })).collect();
    refuses(&labelled, &["line 8", "\"ture\""]);
}

#[test]
fn cutting_stops_at_too_many_symbols() {
    let texts = ["a b", "b c"].into_iter().collect();
    let fits = |most| Column::cut(&texts, Split::Spaces, Default::default(), most).is_some();
    assert_eq!([fits(2), fits(3)], [false, true]);
}

#[test]
fn bytes_become_text_or_an_error_with_its_line() {
    let utf16: Vec<u8> = "\u{feff}é\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(file::decode(utf16, "data", None).unwrap(), "é\n");
    let message = file::decode(b"a\nb\n\xe9\n".to_vec(), "data", None).unwrap_err().to_string();
    assert!(message.contains("data, line 3") && message.contains("--encoding"), "{message}");
    assert_eq!(file::decode(b"\xe9".to_vec(), "data", Some("Latin-1")).unwrap(), "é");
}

#[test]
fn outputs_are_printed_in_the_form_that_they_came_in() {
    for text in ["é", "e\u{301}"] {
        for split in [Split::Chars, Split::Spaces] {
            let column = Column::new([text], split);
            assert_eq!(column.text(0), text);
            assert_eq!(column.spelling.encode("é"), column.spelling.encode("e\u{301}"));
            assert_eq!(column.decomposed().text(0), text);
        }
    }
}

#[test]
fn bytes_are_cut_as_other_characters_are() {
    let mut rng = Rng::seed_from_u64(3);
    for _ in 0..200 {
        let mut word = || (0..rng.random_range(0..3)).map(|_| rng.random_range('a'..'e')).collect::<String>();
        let words = [word(), word(), word(), word()];
        let spaced = words.iter().map(|word| word.replace("", " "));
        let (fast, slow) = (Column::new(&words, Split::Chars), Column::new(spaced, Split::Spaces));
        assert_eq!((fast.alphabet(), &fast.strings), (slow.alphabet(), &slow.strings));
    }
}

#[test]
fn a_long_file_is_judged_by_rows_from_all_over() {
    let row = |n: usize| format!("w{n}\tx y{}\r\n", if n < 5000 { "" } else { "\t2" });
    let sample = read_text(&String::from_iter((0..9000).map(row)), &ReadOptions::default()).unwrap().sample;
    assert_eq!((sample.counts.iter().sum::<f64>(), sample.origins[8999].line), (13_000.0, 9000));
}

#[test]
fn any_alignment_reads_back() {
    let names = ["a", "-", ":", "+", "\\", "s", "a b", "\\s", "--", "<eps>"];
    let split = Split::named(Split::BARS);
    let mut rng = Rng::seed_from_u64(1);
    for _ in 0..200 {
        let steps: Vec<Step> = (0..3)
            .map(|_| Step { inputs: rng.random_range(1..3), outputs: rng.random_range(0..3) })
            .collect();
        let mut side = |len: u32| {
            (0..len).map(|_| *names.choose(&mut rng).unwrap()).collect::<Vec<_>>().join(Split::BARS)
        };
        let pair = (side(steps.iter().map(|s| s.inputs).sum()), side(steps.iter().map(|s| s.outputs).sum()));
        let sample = Sample::from_pairs(&[pair], split.clone(), split.clone());
        let (inputs, outputs) = sample.pairs().unwrap();
        let text =
            write_alignment(&steps, (&inputs[0], inputs.alphabet()), (&outputs[0], outputs.alphabet()));
        let read = read_text(&text, &ReadOptions { format: Some(Format::Aligned), ..ReadOptions::default() });
        let read = read.unwrap().sample;
        assert_eq!((listed(&read), &read.alignments.as_ref().unwrap()[0]), (listed(&sample), &steps[..]));
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    let pieces = [
        "a", "b", "1", "0", "2", "0.5", "é", " ", " ", "\t", "\t", ",", ";", "\"", "\n", "\n", "\n", "\r",
        "+", "-", ":", "word", "label", "case", "event", "# ", "(2)",
    ];
    let kinds = [DataKind::Labelled, DataKind::Unlabelled, DataKind::Pairs, DataKind::Conditioned];
    let mut rng = Rng::seed_from_u64(2);
    for round in 0..20_000 {
        let text: String = (0..rng.random_range(0..25)).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
        let options = ReadOptions {
            format: Format::NAMES.get(rng.random_range(0..30)).map(|name| name.parse().unwrap()),
            header: [None, None, Some(true), Some(false)][round % 4],
            keep_empty: round % 5 == 0,
            expect: kinds.iter().copied().filter(|_| rng.random_bool(0.3)).collect(),
            ..ReadOptions::default()
        };
        let read = std::panic::catch_unwind(|| read_text(&text, &options));
        let read = read.unwrap_or_else(|_| panic!("{text:?} {options:?}"));
        assert!(read.is_err() || read.is_ok_and(|reading| !reading.sample.is_empty()), "{text:?}");
    }
}
