//! What holds for every learner in the catalog, and for every kind of model file.

mod exercise;
mod files;
mod learners;

use std::sync::LazyLock;

use fsinfer::catalog::{self, Method};
use fsinfer::sample::DataKind;
use fsinfer::sample::read::{Document, ReadOptions, read};
use fsinfer::{Control, Model, Sample};
use serde_json::{Map, Value};

const KINDS: [DataKind; 4] =
    [DataKind::Labelled, DataKind::Unlabelled, DataKind::Pairs, DataKind::Conditioned];

/// Every string over {a, b} of at most `longest` letters.
fn strings(longest: usize) -> impl Iterator<Item = String> {
    (1..2u32 << longest).map(|code| format!("{code:b}")[1..].replace('0', "a").replace('1', "b"))
}

/// Rows of `kind` that every method for it can learn.
fn rows(kind: DataKind) -> Vec<String> {
    match kind {
        DataKind::Labelled => strings(5).map(|s| format!("{s}\t{}", !s.contains("bb"))).collect(),
        DataKind::Unlabelled => {
            (0..40).map(|n: usize| format!("c{}", "ab".repeat((n + 8).trailing_zeros() as usize))).collect()
        }
        DataKind::Pairs => {
            strings(4).map(|s| format!("{s}\t{}", s.replace("ab", "ac").to_uppercase())).collect()
        }
        DataKind::Conditioned => {
            strings(3).flat_map(|s| [format!("k{s}\tk{s}s\tN;PL"), format!("k{s}\tk{s}\tN;SG")]).collect()
        }
    }
}

fn sample(rows: &[String], kind: DataKind) -> Sample {
    let options = ReadOptions { keep_empty: true, ..ReadOptions::default() }.expecting(&[kind]);
    read([Document::new("data", rows.join("\n"))], &options).unwrap().sample
}

/// The defaults, but for networks narrow enough to flip every byte of.
fn options(method: &Method) -> Map<String, Value> {
    let narrow = [("width", 16), ("networks", 1)].map(|(name, value)| (name.to_owned(), value.into()));
    narrow.into_iter().filter(|_| method.name == "pair-ensemble").collect()
}

fn learn(method: &Method, sample: &Sample) -> Model {
    let learned = method.learn(&options(method), sample, &Control::default());
    learned.unwrap_or_else(|error| panic!("{} on {}: {error}", method.name, sample.kind()))
}

/// Each method, with each kind of data that it takes and the model that it learns.
static MODELS: LazyLock<Vec<(&Method, DataKind, Model)>> = LazyLock::new(|| {
    let uses = catalog::methods().flat_map(|method| method.takes.iter().map(move |&kind| (method, kind)));
    uses.map(|(method, kind)| (method, kind, learn(method, &sample(&rows(kind), kind)))).collect()
});

/// What `model` answers for some short inputs.
fn answers(model: &Model) -> Vec<String> {
    let inputs = strings(3).flat_map(|s| [format!("c{s}"), format!("k{s}"), s]);
    let answer = |input: String| {
        let outcome = model.apply_with(&input, "N;PL", &Default::default());
        format!("{input}\t{}", outcome.best().unwrap_or("(none)"))
    };
    inputs.map(answer).collect()
}
