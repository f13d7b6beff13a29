//! The commonest ways in which a model's answers differ from the expected ones.

use std::collections::BTreeMap;

use fsinfer::evaluate::Mistake;
use fsinfer::symbols::{Form, Spelling};

use crate::label::{clipped, shown};

const MAX_KINDS: usize = 12;
const EXAMPLES_PER_KIND: usize = 3;
/// Two outputs whose lengths have a greater product than this are not aligned.
const MAX_CELLS: usize = 10_000;
const MAX_SHOWN: usize = 80;
const NOTHING: &str = "(nothing)";

/// One wrong answer in place of one right one.
pub(crate) struct Confusion {
    pub expected: String,
    pub answer: String,
    pub count: usize,
    /// The shortest cases.
    pub examples: Vec<Case>,
}

#[derive(Clone)]
pub(crate) struct Case {
    pub line: usize,
    pub input: String,
    /// The expected output over the answer; none for a class.
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    pub expected: String,
    pub answer: String,
}

impl Column {
    pub fn differs(&self) -> bool {
        self.expected != self.answer
    }
}

/// The commonest confusions among `mistakes`. `outputs` is the spelling of a transducer's outputs.
pub(crate) fn commonest(mistakes: &[Mistake], outputs: Option<&Spelling>) -> Vec<Confusion> {
    let mut kinds = BTreeMap::<[String; 2], (usize, Vec<Case>)>::new();
    for Mistake { line, input, expected, answer } in mistakes {
        let columns =
            outputs.zip(answer.as_ref()).map(|(spelling, answer)| align(expected, answer, spelling));
        let keys = match (&columns, answer) {
            (Some(columns), _) => {
                let wrong = columns.iter().filter(|column| column.differs());
                wrong
                    .map(|column| [shown(&column.expected, NOTHING), shown(&column.answer, NOTHING)])
                    .collect()
            }
            (None, Some(answer)) => vec![[shown(expected, NOTHING), shown(answer, NOTHING)]],
            (None, None) => {
                vec![[
                    if outputs.is_some() { "(an output)".into() } else { shown(expected, NOTHING) },
                    "(no answer)".into(),
                ]]
            }
        };
        let case =
            Case { line: *line, input: clipped(input, MAX_SHOWN), columns: columns.unwrap_or_default() };
        for key in keys {
            let (count, examples) = kinds.entry(key).or_default();
            *count += 1;
            if examples.iter().all(|other| other.line != case.line) {
                examples.push(case.clone());
                examples.sort_by_key(|case| {
                    (case.columns.iter().filter(|column| column.differs()).count(), case.input.len())
                });
                examples.truncate(EXAMPLES_PER_KIND);
            }
        }
    }
    let confusion = |([expected, answer], (count, examples)): ([String; 2], _)| Confusion {
        expected,
        answer,
        count,
        examples,
    };
    let mut confusions: Vec<Confusion> = kinds.into_iter().map(confusion).collect();
    confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.count));
    confusions.truncate(MAX_KINDS);
    confusions
}

/// A Levenshtein alignment of two outputs, in which each run of edits is one column.
pub(crate) fn align(expected: &str, answer: &str, spelling: &Spelling) -> Vec<Column> {
    let [a, b] = [expected, answer].map(|text| spelling.split.names(text, Form::Nfc));
    let text = |names: &[String]| clipped(&names.join(spelling.split.joiner()), MAX_SHOWN);
    let matches = if a.len() * b.len() <= MAX_CELLS { matches(&a, &b) } else { Vec::new() };
    let mut columns = Vec::new();
    let mut from = [0, 0];
    for [i, j] in matches.into_iter().chain([[a.len(), b.len()]]) {
        if [i, j] != from {
            columns.push(Column { expected: text(&a[from[0]..i]), answer: text(&b[from[1]..j]) });
        }
        columns.extend(a.get(i).map(|name| Column { expected: name.clone(), answer: name.clone() }));
        from = [i + 1, j + 1];
    }
    columns
}

/// The positions that a cheapest edit script leaves alone.
fn matches(a: &[String], b: &[String]) -> Vec<[usize; 2]> {
    // edits[i][j] turns a[i..] into b[j..].
    let mut edits = vec![vec![0; b.len() + 1]; a.len() + 1];
    for (i, j) in (0..=a.len()).rev().flat_map(|i| (0..=b.len()).rev().map(move |j| (i, j))) {
        edits[i][j] = match (a.get(i), b.get(j)) {
            (Some(x), Some(y)) if x == y => edits[i + 1][j + 1],
            (Some(_), Some(_)) => 1 + edits[i + 1][j + 1].min(edits[i + 1][j]).min(edits[i][j + 1]),
            _ => a.len() - i + b.len() - j,
        };
    }
    let (mut matches, mut i, mut j) = (Vec::new(), 0, 0);
    while i < a.len() && j < b.len() {
        matches.extend((a[i] == b[j]).then_some([i, j]));
        let next = [(i + 1, j + 1), (i + 1, j), (i, j + 1)];
        (i, j) = if a[i] == b[j] {
            next[0]
        } else {
            next.into_iter().min_by_key(|&(i, j)| edits[i][j]).unwrap_or(next[0])
        };
    }
    matches
}
