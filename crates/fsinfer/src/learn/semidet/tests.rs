//! Properties of the machine and of both learners, on seeded random targets.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::SdtLearner;
use crate::machine::Example;
use crate::machine::semidet::{OutputSet, Product, Sdt, State, Step};
use crate::symbols::{Alphabet, Split};
use crate::{Control, Error, Learner, Model, Rng, Sample, Signature, StateId, Symbol};

fn signature() -> Signature {
    let (input, output) = (Alphabet::new(["a", "b"]).into(), Alphabet::new(["A", "B", "C"]).into());
    Signature { input, output: Some(output), ..Signature::default() }
}

fn random_set(rng: &mut Rng, symbols: u32) -> OutputSet {
    loop {
        let member = |rng: &mut Rng| {
            let text: Vec<Symbol> =
                (0..rng.random_range(0..=2)).map(|_| Symbol(rng.random_range(0..symbols))).collect();
            (text, rng.random_range(1.0..3.0))
        };
        let members: Vec<_> = (0..rng.random_range(1..=3)).map(|_| member(rng)).collect();
        if let Ok(set) = OutputSet::weighted(&members) {
            return set;
        }
    }
}

/// A machine with at most `size` states, and at least one, whose outputs come from `kinds` sets.
fn random_sdt(rng: &mut Rng, size: usize, kinds: usize, symbols: u32) -> Sdt {
    loop {
        let sets: Vec<OutputSet> = (0..kinds).map(|_| random_set(rng, symbols)).collect();
        let step = |rng: &mut Rng| Step::new(sets[rng.random_range(0..kinds)].clone());
        let mut states = vec![State::default(); size];
        for state in &mut states {
            for letter in [Symbol(0), Symbol(1)] {
                if rng.random_bool(0.8) {
                    state.edges.push((letter, step(rng), StateId::new(rng.random_range(0..size))));
                }
            }
            state.stop = rng.random_bool(0.6).then(|| step(rng));
        }
        let sdt = Sdt::with_probabilities(
            if rng.random_bool(0.3) { step(rng).output } else { Product::default() },
            states,
        );
        if sdt.states().first().is_some_and(|start| !start.edges.is_empty()) {
            return sdt;
        }
    }
}

fn inputs_up_to(length: usize) -> impl Iterator<Item = Vec<Symbol>> {
    (0..=length).flat_map(|length| {
        (0..1 << length).map(move |bits| (0..length).map(|at| Symbol(bits >> at & 1)).collect())
    })
}

/// The translations of `input`, multiplied out one step at a time.
fn brute_force(sdt: &Sdt, input: &[Symbol]) -> BTreeSet<Vec<Symbol>> {
    let translations = sdt.translations(input);
    let mut all = BTreeSet::from_iter(translations.as_ref().map(|_| Vec::new()));
    for set in translations.into_iter().flatten() {
        all = all.iter().flat_map(|head| set.members().map(move |tail| [head, tail].concat())).collect();
    }
    all
}

fn sample_of(rows: &[Vec<String>]) -> Sample {
    Sample::from_pairs(
        &rows.iter().map(|row| (&row[0], &row[1])).collect::<Vec<_>>(),
        Split::Chars,
        Split::Chars,
    )
}

fn drawn(target: &Model, count: usize) -> Vec<Vec<String>> {
    target.samples(1).take(count).map(Result::unwrap).collect()
}

fn is_exact(learned: &Model, target: &Model) -> bool {
    learned.machine().difference(learned.signature(), target).unwrap().is_none()
}

fn with_queries(rows: &[Vec<String>], target: &Model, checks: Option<usize>) -> Model {
    let mut asked = BTreeSet::new();
    let oracle = |input: &str, output: &str| {
        assert!(asked.insert((input.to_owned(), output.to_owned())), "a question is repeated");
        Ok(target.score(&Example::pair(input, output)).is_finite())
    };
    let learner = SdtLearner { checks, ..SdtLearner::default() };
    let model = learner.learn_with_oracle(&sample_of(rows), &Control::default(), oracle).unwrap();
    assert_eq!(model.record.facts["queries"], asked.len());
    model
}

#[test]
fn canonical_forms_are_equal_exactly_when_brute_force_agrees() {
    let (mut rng, mut equal) = (Rng::seed_from_u64(1), 0);
    for _ in 0..12 {
        let machines: Vec<Sdt> = (0..120).map(|_| random_sdt(&mut rng, 2, 2, 2)).collect();
        let tables: Vec<Vec<_>> =
            machines.iter().map(|sdt| inputs_up_to(4).map(|x| brute_force(sdt, &x)).collect()).collect();
        let forms: Vec<Sdt> = machines.iter().map(Sdt::canonical).collect();
        for (i, j) in (0..machines.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            assert_eq!(forms[i] == forms[j], tables[i] == tables[j]);
            equal += usize::from(forms[i] == forms[j] && machines[i] != machines[j]);
        }
    }
    assert!(equal > 50, "only {equal} pairs were equivalent");
}

#[test]
fn the_canonical_form_and_the_graph_keep_the_relation() {
    let mut rng = Rng::seed_from_u64(2);
    let (inputs, outputs) = (signature().input.alphabet, signature().output.unwrap().alphabet);
    for kinds in (1..5).cycle().take(200) {
        let sdt = random_sdt(&mut rng, 6, kinds, 2);
        let canonical = sdt.canonical();
        assert_eq!(canonical.canonical(), canonical);
        for machine in [&sdt, &canonical] {
            assert_eq!(Sdt::from_graph(&machine.to_graph(&inputs, &outputs)).unwrap().canonical(), canonical);
        }
        for input in inputs_up_to(3) {
            let mut listed = Vec::new();
            canonical.translations(&input).inspect(|all| {
                all.each(|output| {
                    listed.push(output.to_vec());
                    ControlFlow::Continue(())
                });
            });
            assert_eq!(listed, Vec::from_iter(brute_force(&sdt, &input)));
        }
    }
}

#[test]
fn a_witness_has_a_shortest_input_and_one_acceptor() {
    let mut rng = Rng::seed_from_u64(3);
    for _ in 0..300 {
        let first = random_sdt(&mut rng, 4, 2, 2);
        let mut states = first.states().to_vec();
        states.last_mut().unwrap().stop = Some(Step::new(random_set(&mut rng, 2)));
        let second = Sdt::new(first.initial().clone(), states);
        let shortest =
            inputs_up_to(4).find(|input| brute_force(&first, input) != brute_force(&second, input));
        let witness = first.compare(&second);
        assert_eq!(witness.as_ref().map(|witness| witness.pair.0.len()), shortest.map(|input| input.len()));
        if let Some(found) = witness {
            let accepts = [&first, &second].map(|sdt| sdt.accepts(&found.pair.0, &found.pair.1));
            assert_eq!(accepts, [found.in_first, !found.in_first]);
        }
    }
}

#[test]
fn a_characteristic_sample_identifies_its_machine_whatever_joins_it() {
    let mut rng = Rng::seed_from_u64(4);
    for trial in 0..300 {
        let sdt = random_sdt(&mut rng, 2 + trial % 20, 1 + trial % 7, 2 + trial as u32 % 2);
        let target = Model::new(sdt, signature());
        let mut rows = target.characteristic_sample().unwrap();
        rows.extend(drawn(&target, trial % 3 * 10));
        assert!(is_exact(&with_queries(&rows, &target, Some(0)), &target), "trial {trial}");
    }
}

#[test]
fn queries_make_up_for_a_random_sample() {
    let (mut rng, mut exact) = (Rng::seed_from_u64(5), 0);
    for trial in 0..20 {
        let target = Model::new(random_sdt(&mut rng, 8, 20, 3), signature());
        let rows = drawn(&target, if trial % 2 == 0 { 1000 } else { 10 });
        let learned = with_queries(&rows, &target, None);
        assert!(rows.iter().all(|row| learned.score(&Example::pair(&row[0], &row[1])) == 0.0));
        exact += usize::from(rows.len() == 1000 && is_exact(&learned, &target));
    }
    assert!(exact >= 9, "{exact} of 10");
}

#[test]
fn frequencies_identify_a_machine_and_its_probabilities_in_any_order() {
    let mut rng = Rng::seed_from_u64(6);
    for _ in 0..4 {
        let target = Model::new(random_sdt(&mut rng, 4, 20, 3), signature());
        let mut rows = drawn(&target, 5000);
        let learn = |rows: &[Vec<String>]| {
            SdtLearner::default().learn(&sample_of(rows), &Control::default()).unwrap()
        };
        let learned = learn(&rows);
        assert!(is_exact(&learned, &target));
        let total =
            |model: &Model| rows.iter().map(|row| model.score(&Example::pair(&row[0], &row[1]))).sum::<f64>();
        assert!((total(&learned) - total(&target)).abs() < 0.02 * rows.len() as f64);
        rows.shuffle(&mut rng);
        assert_eq!(learn(&rows).to_bytes(), learned.to_bytes());
    }
}

#[test]
fn corrupt_outputs_are_set_aside_and_listed() {
    let target = Model::new(random_sdt(&mut Rng::seed_from_u64(7), 4, 20, 3), signature());
    let mut rows = drawn(&target, 5000);
    rows.iter_mut().step_by(100).for_each(|row| row[1].push('A'));
    let learned = SdtLearner::default().learn(&sample_of(&rows), &Control::default()).unwrap();
    assert!(is_exact(&learned, &target));
    let lines =
        learned.record.facts["set_aside"].as_array().unwrap().iter().map(|row| row["line"].as_u64().unwrap());
    assert!(lines.eq((1..=5000).step_by(100)));

    let strict = SdtLearner { noise: 0.0, ..SdtLearner::default() };
    assert!(matches!(strict.learn(&sample_of(&rows), &Control::default()), Err(Error::Data(_))));
}

#[test]
fn a_small_sample_loses_no_pair() {
    let mut rng = Rng::seed_from_u64(8);
    for count in 1..40 {
        let rows = drawn(&Model::new(random_sdt(&mut rng, 5, 20, 3), signature()), count);
        let learned = SdtLearner::default().learn(&sample_of(&rows), &Control::default()).unwrap();
        assert!(
            rows.iter().all(|row| learned.score(&Example::pair(&row[0], &row[1])).is_finite()),
            "{count} pairs"
        );
    }
}

#[test]
fn words_of_bounded_length_give_one_state() {
    let spellings =
        [("し", &["shi", "si"][..]), ("つ", &["tsu", "tu"]), ("か", &["ka"]), ("ち", &["chi", "ti"])];
    let mut rng = Rng::seed_from_u64(9);
    let word = |index: usize| {
        let letters = (0..1 + index % 4).map(|_| {
            let (kana, ways) = spellings[rng.random_range(0..spellings.len())];
            (kana, ways[rng.random_range(0..ways.len())])
        });
        <[String; 2]>::from(letters.collect::<(String, String)>()).to_vec()
    };
    let rows: Vec<_> = (0..2000).map(word).collect();
    let learned = SdtLearner::default().learn(&sample_of(&rows), &Control::default()).unwrap();
    assert_eq!(learned.machine().size().states, 1);
    assert_eq!(learned.explain("しつしつかち").unwrap().fields["translations"], "32");
}
