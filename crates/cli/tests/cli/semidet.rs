//! Semi-deterministic transducers.

use crate::scratch::Scratch;

/// Each `a` is written as AA or as BB.
const DOUBLING: &str = "\t\na\tAA\na\tBB\naa\tAABB\n";
const ORACLE: &str = r#"
tab=$(printf '\t')
while IFS= read -r line; do
    echo "$line" >> asked.txt
    [ "$(wc -l < asked.txt)" -gt "${1:-9999}" ] && { echo "out of patience" >&2; exit 7; }
    input=${line%%"$tab"*} output=${line#*"$tab"}
    while [ -n "$input" ]; do
        case $output in AA* | BB*) input=${input#a} output=${output#??} ;; *) break ;; esac
    done
    [ -z "$input$output" ] && echo yes || echo no
done
"#;
const LEARN: &str = "learn pairs.tsv --keep-empty --method sdt -o m.fsi";

fn doubling() -> Scratch {
    Scratch::with(&[("pairs.tsv", DOUBLING), ("oracle.sh", ORACLE)])
}

fn lines(scratch: &Scratch, name: &str) -> usize {
    scratch.read(name).iter().filter(|&&byte| byte == b'\n').count()
}

#[test]
#[cfg(unix)]
fn an_oracle_teaches_every_translation() {
    let scratch = doubling();
    let learned = scratch.json(&format!("{LEARN} --oracle 'sh oracle.sh'"));
    assert_eq!(learned["states"], 1);
    assert_eq!(learned["queries"], lines(&scratch, "asked.txt"));
    assert_eq!(scratch.pipe("apply m.fsi", "aa\n"), "aa\tAAAA\n");
    assert_eq!(scratch.pipe("apply m.fsi --nbest 2", "aa\n"), "aa\tAAAA\naa\tAABB\n");
    assert_eq!(scratch.pipe("apply m.fsi --all", "aa\n"), "aa\tAAAA\naa\tAABB\naa\tBBAA\naa\tBBBB\n");
    assert_eq!(scratch.pipe("apply m.fsi --reverse", "BBAABB\n"), "BBAABB\taaa\n");
    assert!(scratch.ok("show m.fsi --input aa").contains("└─ BB  = BBBB"));

    scratch.write("least.tsv", scratch.ok("sample m.fsi --characteristic"));
    assert_eq!(scratch.read("least.tsv"), b"\t\na\tAA\na\tBB\n");
    scratch.ok("learn least.tsv --keep-empty --method sdt --oracle-model m.fsi -o again.fsi");
    scratch.ok("compare m.fsi again.fsi");
    scratch.ok("export m.fsi --to att -o m.att");
    scratch.ok("import m.att -o imported.fsi");
    scratch.ok("compare imported.fsi m.fsi");
}

#[test]
#[cfg(unix)]
fn a_run_resumes_from_the_answers_of_an_oracle_that_died() {
    let scratch = doubling();
    let words = ["died", "7", "out of patience", "kept 6 answers"];
    scratch.fails(&format!("{LEARN} --oracle 'sh oracle.sh 6' --answers saved.tsv"), 1, &words);
    scratch.write("saved.tsv", [&scratch.read("saved.tsv")[..], b"aaa\tAA"].concat());
    let resumed = scratch.json(&format!("{LEARN} --oracle 'sh oracle.sh' --answers saved.tsv"));
    assert_eq!(resumed["queries"], lines(&scratch, "saved.tsv") - 6);
    assert_eq!(scratch.json(&format!("{LEARN} --oracle false --answers saved.tsv"))["queries"], 0);
}

#[test]
#[cfg(unix)]
fn a_bad_oracle_ends_the_run_with_its_fault() {
    let scratch = doubling();
    for (index, (oracle, words)) in [
        ("'sleep 30' --oracle-timeout 0.1", &["stalled", "flush"][..]),
        ("'yes perhaps'", &["\"perhaps\"", "yes or no"]),
        ("'yes no'", &["contradicts the sample", "line 1"]),
        ("'yes yes'", &["not prefix-free"]),
        ("./absent", &["cannot start"]),
    ]
    .into_iter()
    .enumerate()
    {
        scratch.fails(&format!("{LEARN} --answers {index}.tsv --oracle {oracle}"), 1, words);
    }
    scratch.fails(&format!("{LEARN} --oracle yes --answers pairs.tsv"), 1, &["pairs.tsv, line 1"]);
    assert_eq!(scratch.read("pairs.tsv"), DOUBLING.as_bytes());
    scratch.fails(&format!("{LEARN} --oracle yes --interactive"), 2, &["one oracle"]);
}

#[test]
fn a_person_is_asked_again_after_a_slip() {
    let scratch = Scratch::with(&[("pairs.tsv", "\t\na\tA\na\tB\n")]);
    let ran = scratch.run(&format!("{LEARN} --interactive"), "what?\ny\ny\n");
    assert_eq!((ran.status, ran.stderr.matches("[y/n]").count()), (0, 3), "{ran:?}");
    assert_eq!(scratch.json("show m.fsi --input aaa")["translations"], "8");
}

#[test]
fn outputs_that_begin_one_another_are_refused() {
    let scratch = Scratch::with(&[("kana.tsv", "し\tshi\nん\tn\nし\tsi\nん\tnn\n")]);
    scratch.fails("learn kana.tsv --method sdt", 1, &["lines 2 and 4", "prefix-free", "pair-ngram"]);
}

#[test]
fn frequencies_give_probabilities() {
    let scratch = Scratch::with(&[("kana.tsv", &("し\tshi\n".repeat(9) + "し\tsi\nつ\ttsu\nつ\ttu\n"))]);
    scratch.ok("learn kana.tsv --method sdt -o m.fsi");
    let best = scratch.pipe("apply m.fsi --nbest 1", "し\n");
    let (pair, probability) = best.trim_end().rsplit_once('\t').unwrap();
    assert_eq!(pair, "し\tshi");
    assert!((probability.parse::<f64>().unwrap() - 0.9).abs() < 1e-6);
    assert_eq!(scratch.json("show m.fsi --input しつ")["translations"], "4");
}
