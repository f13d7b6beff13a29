//! Model files, with their checksums repaired.
#![no_main]

#[path = "../../crates/fsinfer/tests/catalog/exercise.rs"]
mod exercise;

use fsinfer::Model;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some(Ok(model)) =
        data.get(24..).map(|body| Model::from_bytes(&exercise::with_checksum(data, body)))
    {
        exercise::exercise(&model);
    }
});
