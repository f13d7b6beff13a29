//! Times the library's calls on a file of pairs and a file of labelled strings.

use std::hint::black_box;
use std::time::Instant;

use fsinfer::model::ApplyOptions;
use fsinfer::sample::read::read_file;
use fsinfer::{Control, Model, Result, catalog};

/// Prints the microseconds that `work` takes for each of its `items`.
fn time<T>(call: &str, items: usize, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    println!("{call}\t{}", start.elapsed().as_secs_f64() * 1e6 / items as f64);
    result
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("no pool has started");
    let paths = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    for (path, method) in paths.zip(["pair-ngram", "edsm"]) {
        let sample = read_file(&path, &Default::default())?.sample;
        let (rows, learner) = (sample.len(), catalog::method(method)?);
        time(&format!("`read_file`, for each row of {}", sample.kind()), rows, || {
            read_file(&path, &Default::default())
        })?;
        let learn = || learner.learn(&Default::default(), &sample, &Control::default());
        let bytes = time(&format!("{method}: `learn`, for each row"), rows, learn)?.to_bytes();
        let model = time(&format!("{method}: `Model::from_bytes`"), 1, || Model::from_bytes(&bytes))?;
        let inputs: Vec<String> = (0..rows).map(|row| sample.inputs.text(row)).collect();
        for (call, nbest) in [("`apply`", None), ("`apply_with`, 5 best", Some(5))] {
            let options = ApplyOptions { nbest, ..ApplyOptions::default() };
            let answer = |input: &String| _ = black_box(model.apply_with(input, "", &options));
            time(&format!("{method}: {call}"), rows, || inputs.iter().for_each(answer));
        }
    }
    Ok(())
}
