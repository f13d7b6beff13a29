//! Files that a method's options name: a table of features, and an oracle's saved answers.
#![no_main]

use fsinfer::learn::semidet::SdtLearner;
use fsinfer::symbols::Split;
use fsinfer::{Control, Sample, catalog};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let path = std::env::temp_dir().join(format!("fsinfer-fuzz-{}", std::process::id()));
    std::fs::write(&path, data).unwrap();
    let pairs = [("bad", "bat"), ("dab", "dap"), ("ada", "ada"), ("tap", "tap")];
    let (sample, control) = (Sample::from_pairs(&pairs, Split::Chars, Split::Chars), Control::default());

    let features = [("features".to_owned(), path.to_str().into())].into_iter().collect();
    _ = catalog::method("equations").unwrap().learn(&features, &sample, &control);
    let learner = SdtLearner { answers: Some(path.clone()), ..SdtLearner::default() };
    _ = learner.learn_with_oracle(&sample, &control, |input, output| Ok(pairs.contains(&(input, output))));
    std::fs::remove_file(path).unwrap();
});
