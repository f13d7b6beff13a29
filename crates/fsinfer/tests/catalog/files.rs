//! Damaged model files are refused, and released ones keep opening.

use std::path::Path;

use fsinfer::Model;
use fsinfer::machine::kinds;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::exercise::{exercise, with_checksum};
use crate::{MODELS, answers};

/// A model of each kind of machine, for each kind of data.
fn one_of_each() -> Vec<(String, &'static Model)> {
    let name = |model: &Model, kind| format!("{} {kind}", model.machine().kind()).replace(' ', "-");
    let mut models: Vec<_> = MODELS.iter().map(|(_, kind, model)| (name(model, kind), model)).collect();
    models.sort_by(|a, b| a.0.cmp(&b.0));
    models.dedup_by(|a, b| a.0 == b.0);
    models
}

#[test]
fn every_truncation_and_flipped_byte_is_refused() {
    for (name, model) in one_of_each() {
        let mut bytes = model.to_bytes();
        for at in 0..bytes.len() {
            assert!(Model::from_bytes(&bytes[..at]).is_err(), "{name} cut at {at}");
            bytes[at] ^= 1 << (at % 8);
            assert!(Model::from_bytes(&bytes).is_err(), "{name} flipped at {at}");
            bytes[at] ^= 1 << (at % 8);
        }
    }
}

#[test]
fn with_the_checksum_repaired_nothing_crashes() {
    let crashes = one_of_each().into_par_iter().flat_map_iter(|(name, model)| {
        let file = model.to_bytes();
        let mut rng = fsinfer::Rng::seed_from_u64(1);
        let crash = move |_| {
            let mut body = file[24..].to_vec();
            let at = rng.random_range(0..body.len());
            body[at] = [0, 1, 0x7f, 0xff, body[at] ^ 1, body[at].wrapping_add(1), rng.random()]
                [rng.random_range(0..7)];
            let used = || Model::from_bytes(&with_checksum(&file, &body)).inspect(exercise).is_ok();
            std::panic::catch_unwind(used)
                .is_err()
                .then(|| format!("{name} with byte {at} set to {}", body[at]))
        };
        (0..400).filter_map(crash)
    });
    assert_eq!(crashes.collect::<Vec<_>>(), [""; 0]);
}

/// `models/N/` holds files of format version N with their answers. They are never rewritten:
/// `UPDATE=1 cargo test` only adds those that the current version lacks.
#[test]
fn saved_models_keep_opening() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
    for (name, model) in one_of_each().into_iter().filter(|_| std::env::var_os("UPDATE").is_some()) {
        let path = folder.join(model.to_bytes()[8].to_string()).join(format!("{name}.fsi"));
        if !path.exists() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            model.save(&path).unwrap();
        }
    }
    let entries = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut unopened: Vec<&str> = kinds().map(|kind| kind.name).collect();
    for path in entries(&folder)
        .flat_map(|version| entries(&version))
        .filter(|path| path.extension().unwrap() == "fsi")
    {
        let model = Model::load(&path).unwrap();
        if std::env::var_os("UPDATE").is_some() && !path.with_extension("answers").exists() {
            std::fs::write(path.with_extension("answers"), answers(&model).join("\n")).unwrap();
        }
        let expected = std::fs::read_to_string(path.with_extension("answers")).unwrap();
        assert_eq!(answers(&model), expected.lines().collect::<Vec<_>>(), "{}", path.display());
        exercise(&model);
        unopened.retain(|&kind| kind != model.machine().kind());
    }
    assert!(unopened.is_empty(), "no saved model is of kind {unopened:?}; run UPDATE=1 cargo test");
}
