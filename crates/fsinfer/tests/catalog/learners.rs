//! Every learner is reproducible, and its model survives saving.

use fsinfer::{Control, Model, catalog, choose};

use crate::exercise::exercise;
use crate::{KINDS, MODELS, answers, learn, options, rows, sample};

#[test]
fn a_saved_model_answers_as_before() {
    for (method, _, model) in MODELS.iter() {
        let loaded =
            Model::from_bytes(&model.to_bytes()).unwrap_or_else(|error| panic!("{}: {error}", method.name));
        assert_eq!(
            (answers(&loaded), loaded.describe()),
            (answers(model), model.describe()),
            "{}",
            method.name
        );
        assert!(loaded.to_bytes() == model.to_bytes(), "{}", method.name);
        assert_eq!(loaded.record.method, method.name);
        exercise(&loaded);
    }
}

#[test]
fn the_number_of_threads_never_matters() {
    let pools = [1, 5].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for (index, (method, kind, model)) in MODELS.iter().enumerate() {
        let sample = sample(&rows(*kind), *kind);
        for pool in &pools {
            assert!(
                pool.install(|| learn(method, &sample)).to_bytes() == model.to_bytes(),
                "{}",
                method.name
            );
        }
        if MODELS[..index].iter().all(|earlier| earlier.1 != *kind) {
            let chosen = pools
                .each_ref()
                .map(|pool| pool.install(|| choose::learn(&sample, &Control::default()).unwrap()));
            assert!(chosen[0].to_bytes() == chosen[1].to_bytes(), "no method, on {kind}");
        }
    }
}

#[test]
fn the_order_of_examples_never_matters() {
    for (method, kind, model) in MODELS.iter() {
        let mut rows = rows(*kind);
        rows.reverse();
        rows.rotate_left(7);
        let shuffled = learn(method, &sample(&rows, *kind));
        assert_eq!(answers(&shuffled), answers(model), "{}", method.name);
        assert_eq!(shuffled.machine().size(), model.machine().size(), "{}", method.name);
    }
}

#[test]
fn one_or_two_examples_give_a_model_or_an_error() {
    for kind in KINDS {
        let rows = rows(kind);
        for rows in [&rows[..1], &rows[3..4], &rows[6..8]] {
            let (sample, control) = (sample(rows, kind), Control::default());
            let named = catalog::methods()
                .filter_map(|method| method.learn(&options(method), &sample, &control).ok());
            let chosen = choose::learn(&sample, &control).unwrap_or_else(|error| panic!("{rows:?}: {error}"));
            for model in named.chain([chosen]) {
                let loaded = Model::from_bytes(&model.to_bytes());
                exercise(&loaded.unwrap_or_else(|error| panic!("{}: {error}", model.record.method)));
            }
        }
    }
}

#[test]
fn a_cancelled_run_gives_a_whole_model_or_none() {
    for (method, kind, model) in MODELS.iter() {
        let control = Control::default();
        control.cancel();
        match method.learn(&options(method), &sample(&rows(*kind), *kind), &control) {
            Ok(early) if early.record.stopped_early => {
                exercise(&Model::from_bytes(&early.to_bytes()).unwrap())
            }
            Ok(finished) => assert!(finished.to_bytes() == model.to_bytes(), "{}", method.name),
            Err(error) => assert!(matches!(error, fsinfer::Error::Stopped), "{}: {error}", method.name),
        }
    }
}

#[test]
fn every_option_is_explained_and_a_misspelt_one_is_refused() {
    for method in catalog::methods() {
        assert!(method.options().iter().all(|option| option.help.len() > 10), "{}", method.name);
        let misspelt = [("sates".to_owned(), 3.into())].into_iter().collect();
        assert!(method.check_options(&misspelt).unwrap_err().to_string().contains("sates"));
    }
}
