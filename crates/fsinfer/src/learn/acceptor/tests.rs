use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::machine::acceptor::{self, Dfa, Table, compare};
use crate::merge::{Bits, Coded, Move, ROOT};
use crate::sample::{Class, Classes, Labels};
use crate::symbols::{Alphabet, Split};
use crate::{Control, Learner, Model, Rng, Sample, Signature, StateId, Symbol, choose};

const TALK: [&str; 5] = ["c", "cab", "cabab", "cababab", "cababababab"];

fn learn(learner: &impl Learner, sample: &Sample) -> Model {
    learner.learn(sample, &Control::default()).unwrap()
}

fn states(model: &Model) -> usize {
    model.machine().size().states
}

fn random_table(states: u32, symbols: u32, rng: &mut Rng) -> Table {
    let slots =
        (0..states).flat_map(|state| (0..symbols).map(move |symbol| (StateId(state), Symbol(symbol))));
    Table::new(states as usize, slots.map(|(s, a)| (s, a, StateId(rng.random_range(0..states)))).collect())
}

fn target(states: u32, rng: &mut Rng) -> Model {
    let dfa = Dfa::acceptor(random_table(states, 2, rng), (0..states).map(|state| state % 2 == 0));
    let input = Alphabet::new(["a", "b"]).into();
    Model::new(dfa, Signature { input, classes: Some(Classes::Binary), ..Signature::default() })
}

/// `count` distinct strings of at most `longest` letters, labelled by `target`.
fn rows(target: &Model, count: usize, longest: u32, rng: &mut Rng) -> Vec<(String, bool)> {
    let codes = rand::seq::index::sample(rng, (2 << longest) - 1, count);
    let text = |code: usize| format!("{:b}", code + 1)[1..].replace('0', "a").replace('1', "b");
    let label = |text: String| (text.clone(), target.apply(&text).unwrap() == "accept");
    codes.into_iter().map(text).map(label).collect()
}

fn labelled(rows: &[(String, bool)]) -> Sample {
    Sample::from_labelled(rows, Split::Chars)
}

fn accuracy(model: &Model, rows: &[(String, bool)]) -> f64 {
    let right = rows.iter().filter(|row| (model.apply(&row.0).unwrap() == "accept") == row.1);
    right.count() as f64 / rows.len() as f64
}

fn on_threads(threads: usize, learn: impl Fn() -> Model + Send + Sync) -> Vec<u8> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(learn).to_bytes()
}

#[test]
fn the_trees_accept_exactly_the_sample() {
    let sample = Sample::from_strings(&["c", "abc", "ababc", "abc"], Split::Chars);
    let (mca, pta) = (learn(&Mca {}, &sample), learn(&Pta {}, &sample));
    assert_eq!((states(&mca), states(&pta)), (10, 8));
    assert_eq!(compare(&mca, &pta).unwrap(), None);
    assert_eq!(["abc", "ab", "abababc"].map(|text| pta.apply(text).unwrap()), ["accept", "reject", "reject"]);
}

#[test]
fn every_method_recovers_a_target_from_all_short_strings() {
    let rng = &mut Rng::seed_from_u64(1);
    for _ in 0..5 {
        let target = target(5, rng);
        let sample = labelled(&rows(&target, 1023, 9, rng));
        for model in [
            learn(&Rpni {}, &sample),
            learn(&Edsm::default(), &sample),
            learn(&Edsm { all_blue: true }, &sample),
            learn(&Beam::default(), &sample),
            learn(&Exact {}, &sample),
        ] {
            assert_eq!(compare(&model, &target).unwrap(), None, "{}", model.record.method);
        }
    }
}

#[test]
fn the_beam_solves_a_sample_too_sparse_for_edsm_alike_in_any_order_on_any_threads() {
    let rng = &mut Rng::seed_from_u64(2);
    let target = target(30, rng);
    let (mut train, test) = (rows(&target, 450, 12, rng), rows(&target, 1000, 12, rng));
    assert!(accuracy(&learn(&Edsm::default(), &labelled(&train)), &test) < 0.8);
    let alone = on_threads(1, || learn(&Beam::default(), &labelled(&train)));
    assert!(accuracy(&Model::from_bytes(&alone).unwrap(), &test) > 0.97);
    train.shuffle(rng);
    assert!(alone == on_threads(3, || learn(&Beam::default(), &labelled(&train))));
}

/// Whether any complete table of `states` states fits `rows`.
fn some_table_fits(states: usize, rows: &[(String, bool)]) -> bool {
    (0..states.pow(2 * states as u32)).any(|code| {
        let next = |state: usize, letter: u8| {
            code / states.pow(2 * state as u32 + u32::from(letter - b'a')) % states
        };
        let ends: BTreeSet<_> = rows.iter().map(|row| (row.0.bytes().fold(0, next), row.1)).collect();
        ends.iter().all(|&(state, label)| !ends.contains(&(state, !label)))
    })
}

#[test]
fn the_exact_search_agrees_with_brute_force() {
    let rng = &mut Rng::seed_from_u64(3);
    for _ in 0..60 {
        let rows = rows(&target(4, rng), 14, 5, rng);
        let model = learn(&Exact {}, &labelled(&rows));
        assert_eq!(accuracy(&model, &rows), 1.0);
        assert_eq!(model.record.facts["minimal"], true);
        assert_eq!(states(&model), (1..4).find(|&size| some_table_fits(size, &rows)).unwrap_or(4));
    }
}

#[test]
fn an_unfinished_proof_gives_a_fitting_machine_and_both_bounds() {
    let rng = &mut Rng::seed_from_u64(4);
    let rows = rows(&target(200, rng), 300, 12, rng);
    let cancelled = Control::default();
    cancelled.cancel();
    for (budget, control) in [(100_000, Control::default()), (u64::MAX, cancelled)] {
        let model = Exact::within(&labelled(&rows), budget, &control).unwrap();
        assert_eq!(accuracy(&model, &rows), 1.0);
        assert_eq!(model.record.facts["minimal"], false);
        assert!(model.record.facts["lower_bound"].as_u64().unwrap() < states(&model) as u64);
    }
}

#[test]
fn named_classes_are_learned_and_always_answered() {
    let mut sample = Sample::from_strings(&["", "a", "aa", "aaa", "aaaa", "aaaaa", "b"], Split::Chars);
    let classes = Classes::Named(Alphabet::new(["x", "y", "z"]));
    sample.labels = Some(Labels { classes, of: [0, 1, 2, 0, 1, 2, 0].map(Class).to_vec() });
    for model in [learn(&Edsm::default(), &sample), learn(&Exact {}, &sample)] {
        assert_eq!(["aaaaaaa", "ab"].map(|text| model.apply(text).unwrap()), ["y", "y"]);
    }
    assert!(suspects::contradicted(&learn(&Mdl::default(), &sample), &sample).is_empty());
}

#[test]
fn the_textbook_code_prefers_c_ab_star_by_46_bits_to_84() {
    let sample = Sample::from_strings(&TALK, Split::Chars);
    let model = learn(&Mdl { code: Code::Uniform, ..Mdl::default() }, &sample);
    let fact = |name: &str| model.record.facts[name].as_f64().unwrap();
    assert_eq!((fact("machine_bits"), fact("data_bits")), (30.0, 16.0));

    let rule = counts::Shorten::new(code::Costs::Uniform(0.0), 3);
    let mut merger = counts::CountedTree::new(&sample).unwrap().merger(rule.clone(), |rule| rule);
    while let Some(blue) = merger.heaviest_blue() {
        merger.apply(blue, Move::Merge(ROOT)).unwrap();
    }
    assert_eq!(rule.bits(&merger.table().0, &[merger.state(ROOT)], &[]), Bits { machine: 20.0, data: 64.0 });
}

#[test]
fn both_codes_find_c_ab_star() {
    let arcs = [(0, 2, 1), (1, 0, 2), (2, 1, 1)].map(|(s, a, t)| (StateId(s), Symbol(a), StateId(t)));
    let sample = Sample::from_strings(&TALK, Split::Chars);
    let expected =
        Model::new(Dfa::acceptor(Table::new(3, arcs.to_vec()), [false, true, false]), sample.signature());
    for code in [Code::Counts, Code::Uniform] {
        assert_eq!(compare(&learn(&Mdl { code, ..Mdl::default() }, &sample), &expected).unwrap(), None);
    }
}

/// Sessions of `o (r | w s)* c`.
fn sessions(count: usize, rng: &mut Rng) -> Vec<String> {
    let mut session = |_| {
        let steps = std::iter::from_fn(|| ["r", "r", "ws"].get(rng.random_range(0..4)).copied());
        format!("o{}c", steps.collect::<String>())
    };
    (0..count).map(&mut session).collect()
}

#[test]
fn trace_models_recover_a_source_and_its_probabilities() {
    let sample = Sample::from_strings(&sessions(2000, &mut Rng::seed_from_u64(5)), Split::Chars);
    for model in [learn(&Alergia::default(), &sample), learn(&Mdl::default(), &sample)] {
        assert_eq!(states(&model), 4);
        assert_eq!(model.apply("owc").unwrap(), "reject");
        let trace = model.signature().input.encode("orwsc").unwrap();
        let probability = model.machine().score(&crate::machine::Example::string(&trace)).exp();
        assert!((probability * 32.0 - 1.0).abs() < 0.1);
    }
}

#[test]
fn a_wide_alphabet_splits_noise_no_more_for_mdl_than_for_alergia() {
    let rng = &mut Rng::seed_from_u64(9);
    let mut string = |_| -> String {
        let code = || rng.random_bool(0.95).then(|| 0x4e00 + rng.random_range(0..5000));
        std::iter::from_fn(code).filter_map(char::from_u32).collect()
    };
    let sample = Sample::from_strings(&(0..10_000).map(&mut string).collect::<Vec<_>>(), Split::Chars);
    assert!(states(&learn(&Mdl::default(), &sample)) <= states(&learn(&Alergia::default(), &sample)));
}

#[test]
fn a_large_log_that_is_cut_short_gives_a_small_model_of_all_its_traces() {
    let rng = &mut Rng::seed_from_u64(11);
    let mut trace = |_| String::from_iter((0..100).map(|_| rng.random_range('a'..'e')));
    let traces: Vec<String> = (0..3000).map(&mut trace).collect();
    let (sample, cancelled) = (Sample::from_strings(&traces, Split::Chars), Control::default());
    cancelled.cancel();
    for model in [Mdl::default().learn(&sample, &cancelled), Alergia::default().learn(&sample, &cancelled)] {
        let model = Model::from_bytes(&model.unwrap().to_bytes()).unwrap();
        assert_eq!(states(&model), 2);
        assert!(traces.iter().all(|trace| model.apply(trace).unwrap() == "accept"));
    }
}

#[test]
fn a_false_alarm_target_holds_on_new_traces() {
    let rng = &mut Rng::seed_from_u64(6);
    // One session in ten has a stray event.
    let mut stray = |count| {
        let mut traces = sessions(count, rng);
        for trace in traces.iter_mut().step_by(10) {
            trace.insert(rng.random_range(0..trace.len()), char::from(rng.random_range(b'A'..=b'Z')));
        }
        traces
    };
    let (train, test) = (Sample::from_strings(&stray(4000), Split::Chars), stray(4000));
    let rate = |target| {
        let model = learn(&Alergia { false_alarms: Some(target), ..Alergia::default() }, &train);
        test.iter().filter(|trace| model.apply(trace).unwrap() == "reject").count() as f64 / 4000.0
    };
    assert!(rate(0.005) < 0.01);
    assert!((0.02..0.065).contains(&rate(0.05)));
}

#[test]
fn mealy_and_moore_machines_are_recovered_from_their_walks() {
    let rng = &mut Rng::seed_from_u64(7);
    let output = Some(Alphabet::new(["x", "y", "z"]).into());
    let signature =
        Signature { input: Alphabet::new(["a", "b", "c"]).into(), output, ..Signature::default() };
    let shown = (0..8).map(|state| Some(Symbol(state % 3))).collect();
    let target =
        Model::new(acceptor::Mealy::moore(random_table(8, 3, rng), shown).unwrap(), signature.clone());
    let mut walk = |_| {
        let input = signature.input.decode(&target.machine().sample(rng, &signature).unwrap().input);
        (input.clone(), target.apply(&input).unwrap())
    };
    let sample = Sample::from_pairs(&(0..200).map(&mut walk).collect::<Vec<_>>(), Split::Chars, Split::Chars);
    for model in [
        learn(&Mealy::default(), &sample),
        learn(&Mealy { width: Some(4) }, &sample),
        learn(&Moore::default(), &sample),
    ] {
        assert_eq!(compare(&model, &target).unwrap(), None);
    }
}

#[test]
fn a_moore_machine_that_echoes_has_a_state_for_each_symbol() {
    let rng = &mut Rng::seed_from_u64(10);
    let mut walk = |_| String::from_iter((0..8).map(|_| rng.random_range('\u{4e00}'..'\u{4e64}')));
    let pairs: Vec<_> = (0..1000).map(&mut walk).map(|walk| (walk.clone(), walk)).collect();
    let model = learn(&Moore::default(), &Sample::from_pairs(&pairs, Split::Chars, Split::Chars));
    assert_eq!(states(&model), 100);
    assert!(pairs.iter().all(|pair| model.apply(&pair.0).as_ref() == Some(&pair.1)));
}

#[test]
fn the_default_finds_the_machine_behind_wrong_labels_and_lists_them() {
    let rng = &mut Rng::seed_from_u64(8);
    let target = target(8, rng);
    let mut rows = rows(&target, 1000, 10, rng);
    rows.iter_mut().step_by(40).for_each(|row| row.1 = !row.1);
    let model = choose::learn(&labelled(&rows), &Control::default()).unwrap();
    assert_eq!(compare(&model, &target).unwrap(), None);
    assert_eq!(
        model.record.facts["suspect_lines"],
        serde_json::json!((1..1000).step_by(40).collect::<Vec<_>>())
    );
}

#[test]
fn a_deep_tree_needs_no_stack() {
    let long = "ab".repeat(100_000);
    let sample = Sample::from_labelled(&[(&long[..], true), (&long[1..], false)], Split::Chars);
    assert_eq!(states(&learn(&Edsm::default(), &sample)), 2);
    assert!(states(&learn(&Alergia::default(), &Sample::from_strings(&[long], Split::Chars))) <= 3);
}
