//! Everything that users can ask of a model. The fuzzer uses this too.

use std::ops::ControlFlow;

use fsinfer::Model;
use fsinfer::graph::{Export, Format};
use fsinfer::machine::{Direction, Example};
use fsinfer::model::ApplyOptions;
use fsinfer::symbols::Spelling;

/// `body` under the header of `file`, with the length and checksum that make it pass.
pub fn with_checksum(file: &[u8], body: &[u8]) -> Vec<u8> {
    [&file[..12], &(body.len() as u64).to_le_bytes(), &crc32fast::hash(body).to_le_bytes(), body].concat()
}

/// Runs every verb on `model`. Errors are fine; a panic or a hang is not.
pub fn exercise(model: &Model) {
    let signature = model.signature();
    let text = |spelling: Option<&Spelling>, length: usize| {
        spelling
            .map(|spelling| spelling.join(spelling.alphabet.names().cycle().take(length)))
            .unwrap_or_default()
    };
    let features = text(signature.features.as_ref(), 2);
    for length in [0, 1, 3] {
        let (input, output) = (text(Some(&signature.input), length), text(signature.output.as_ref(), length));
        for (given, direction) in [(&input, Direction::Forward), (&output, Direction::Reverse)] {
            for nbest in [None, Some(3)] {
                let outcome = model.apply_with(
                    given,
                    &features,
                    &ApplyOptions { nbest, direction, ..Default::default() },
                );
                assert!(!outcome.predictions.iter().filter_map(|p| p.probability).any(f64::is_nan));
            }
        }
        assert!(
            !model
                .score(&Example { input: &input, output: &output, features: &features, class: None })
                .is_nan()
        );
        _ = model.explain(&input);
        _ = model.read_input(&input).map(|input| model.each_output(&input, |_| ControlFlow::Break(())));
    }
    assert!(!model.describe().lines.is_empty());
    _ = model.samples(0).next();
    _ = model.characteristic_sample();
    _ = model.machine().difference(signature, model);
    for format in [Format::Att, Format::Dot, Format::Json] {
        _ = Export::new(model, format);
    }
}
