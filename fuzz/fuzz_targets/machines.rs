//! Other tools' machine files: AT&T text, OpenFst binary, DOT and JSON.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/fsinfer/tests/catalog/exercise.rs"]
mod exercise;

use fsinfer::Model;
use fsinfer::graph::{GraphFile, ImportOptions};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let options = ImportOptions::default();
    if let Ok(model) =
        GraphFile::parse(data.to_vec(), "machine", &options).and_then(|file| file.to_model(&options))
    {
        exercise::exercise(&Model::from_bytes(&model.to_bytes()).unwrap());
    }
});
