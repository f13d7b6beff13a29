use rand::{RngExt, SeedableRng};

use super::*;
use crate::machine::{Example, kinds};
use crate::sample::{Class, Classes};
use crate::symbols::Alphabet;
use crate::{Machine, Model, Rng, Signature, StateId, Symbol};

fn signature(classes: Option<Classes>) -> Signature {
    Signature { input: Alphabet::new(["a", "b"]).into(), classes, ..Signature::default() }
}

fn stepwise(inputs: &[&str]) -> Signature {
    let output = Some(Alphabet::new(["x", "y"]).into());
    Signature { input: Alphabet::new(inputs).into(), output, ..Signature::default() }
}

/// Every string over two symbols up to `longest`, shortest first.
fn words(longest: usize) -> impl Iterator<Item = Vec<Symbol>> {
    (0..=longest)
        .flat_map(|len| (0..1 << len).map(move |bits| (0..len).map(|at| Symbol(bits >> at & 1)).collect()))
}

/// A table over two symbols with `tries` chances of an arc for each state and symbol.
fn random_table(states: u32, tries: usize, rng: &mut Rng) -> Table {
    let slots = (0..states).flat_map(|state| [(state, 0), (state, 1)].repeat(tries));
    let arc = |(state, symbol)| {
        rng.random_bool(0.85).then(|| (StateId(state), Symbol(symbol), StateId(rng.random_range(0..states))))
    };
    Table::new(states as usize, slots.filter_map(arc).collect())
}

fn random_dfa(states: u32, rng: &mut Rng) -> Dfa {
    Dfa::acceptor(random_table(states, 1, rng), (0..states).map(|_| rng.random_bool(0.5)))
}

fn random_mealy(states: u32, rng: &mut Rng) -> Mealy {
    let table = random_table(states, 1, rng);
    let outputs = (0..table.arc_count()).map(|_| Symbol(rng.random_bool(0.2).into())).collect();
    Mealy::new(table, outputs)
}

/// a (b a)*, seen 40 times.
fn trace_model() -> Pdfa {
    let table = Table::new(2, vec![(StateId(0), Symbol(0), StateId(1)), (StateId(1), Symbol(1), StateId(0))]);
    Pdfa::new(table, vec![41.0, 1.0], vec![0.0, 40.0], 2)
}

#[test]
fn minimisation_leaves_one_state_for_each_residual_language() {
    let rng = &mut Rng::seed_from_u64(1);
    for _ in 0..200 {
        let dfa = random_dfa(6, rng);
        let residual = |prefix: Vec<Symbol>| -> Vec<bool> {
            words(5).map(|suffix| dfa.classify(&[&prefix[..], &suffix].concat()).is_some()).collect()
        };
        let live: std::collections::BTreeSet<_> =
            words(5).map(residual).filter(|r| r.contains(&true)).collect();
        let minimal = dfa.minimize();
        assert_eq!(minimal.table().state_count(), live.len().max(1));
        assert!(words(7).all(|word| minimal.classify(&word) == dfa.classify(&word)));
        assert_eq!(minimal.minimize(), minimal);
    }
}

#[test]
fn determinising_keeps_the_language() {
    let rng = &mut Rng::seed_from_u64(2);
    for _ in 0..50 {
        let mut arcs: Vec<_> = random_table(5, 2, rng).triples().collect();
        arcs.push((StateId(rng.random_range(0..5)), table::EPSILON, StateId(4)));
        let nfa = Nfa::new(Table::new(5, arcs), vec![None, None, None, None, Some(Class::ACCEPT)]);
        let dfa = nfa.determinize().unwrap();
        assert!(words(6).all(|word| dfa.classify(&word) == nfa.follow_all_paths(&word)));
        assert!(words(3).all(|word| dfa.classify(&word) == nfa.classify(&word)));
    }
}

#[test]
fn a_difference_is_as_short_as_enumeration_finds() {
    let rng = &mut Rng::seed_from_u64(3);
    for round in 0..300 {
        let [a, b] = [(); 2].map(|()| match round % 2 {
            0 => Model::new(random_dfa(3, rng), signature(Some(Classes::Binary))),
            _ => Model::new(random_mealy(3, rng), stepwise(&["a", "b"])),
        });
        let mut texts = words(7).map(|word| a.signature().input.decode(&word));
        let shortest = texts.find(|text| a.apply(text) != b.apply(text));
        let found = compare(&a, &b).unwrap();
        assert_eq!(found.as_ref().map(|found| found.input.len()), shortest.map(|text| text.len()));
        assert_eq!(compare_all(&a, &b).unwrap().groups.is_empty(), found.is_none());
        if let Some(found) = found {
            assert_eq!(found.answers, [a.apply(&found.input), b.apply(&found.input)]);
        }
    }
}

#[test]
fn comparing_all_keeps_to_shared_inputs_and_names_the_rest() {
    let machine = |inputs: &[&str], outputs: [u32; 2]| {
        let table = Table::new(1, (0..2).map(|symbol| (StateId(0), Symbol(symbol), StateId(0))).collect());
        Model::new(Mealy::new(table, outputs.map(Symbol).to_vec()), stepwise(inputs))
    };
    let all = compare_all(&machine(&["a", "b"], [0, 0]), &machine(&["b", "c"], [1, 0])).unwrap();
    assert_eq!(all.unshared, [["a"], ["c"]]);
    let answers = [Some("x".into()), Some("y".into())];
    assert_eq!(
        all.groups,
        [DifferenceGroup {
            witness: "b".into(),
            last: Some("b".into()),
            answers,
            places: 1,
            follows_another: false
        }]
    );
}

#[test]
fn consequences_of_a_difference_come_last() {
    // `b` leads from state 0 to 1 to 2, and `a` to state 3.
    let arcs = [(0, 0, 3), (0, 1, 1), (1, 1, 2), (2, 1, 2), (3, 0, 3)];
    let table = Table::new(4, arcs.map(|(s, a, t)| (StateId(s), Symbol(a), StateId(t))).to_vec());
    let [first, second] = [[0, 0, 0, 0, 1], [1, 0, 0, 1, 0]].map(|outputs| {
        Model::new(Mealy::new(table.clone(), outputs.map(Symbol).to_vec()), stepwise(&["a", "b"]))
    });
    let groups = compare_all(&first, &second).unwrap().groups;
    let found: Vec<_> = groups.iter().map(|group| (&group.witness[..], group.follows_another)).collect();
    assert_eq!(found, [("a", false), ("bbb", false), ("aa", true)]);
}

#[test]
fn an_unseen_event_is_milder_if_a_peer_saw_it() {
    // Two paths, a c d and b c e, whose states after c are peers, and f alone.
    let arcs = [(0, 0, 1), (0, 1, 2), (0, 5, 5), (1, 2, 3), (2, 2, 4), (3, 3, 5), (4, 4, 5)];
    let table = Table::new(6, arcs.map(|(s, a, t)| (StateId(s), Symbol(a), StateId(t))).to_vec());
    let pdfa = Pdfa::new(table, vec![50.0; 7], vec![0.0, 0.0, 0.0, 0.0, 0.0, 150.0], 6);
    let traces = [&[0, 2, 3][..], &[0, 2, 4], &[0, 2, 5], &[0, 2]]
        .map(|ids| Vec::from_iter(ids.iter().copied().map(Symbol)));
    let lifts = pdfa.least_lifts(traces.iter().map(Vec::as_slice), Ends::Any);
    assert!(lifts.is_sorted_by(|a, b| a > b), "{lifts:?}");
    let tolerant = pdfa.with_alarm(Alarm { level: lifts[1], ends: Ends::Any }).accepted().unwrap();
    assert_eq!(traces.map(|trace| tolerant.classify(&trace).is_some()), [true, true, false, false]);
}

#[test]
fn smoothed_probabilities_are_positive_and_sum_to_one() {
    let pdfa = trace_model();
    let each: Vec<f64> = words(12).map(|word| pdfa.score(&Example::string(&word)).exp()).collect();
    assert!(each.iter().all(|&probability| probability > 0.0));
    assert!((each.iter().sum::<f64>() - 1.0).abs() < 1e-6);
}

#[test]
fn a_rejected_trace_says_where_it_left_the_model() {
    let model = Model::new(trace_model(), signature(None));
    let remark = |text| model.apply_with(text, "", &Default::default()).remark;
    assert_eq!(remark("aba"), None);
    assert_eq!(remark("aa").unwrap(), r#"event 2 is "a"; expected the end or "b""#);
    assert_eq!(remark("ab").unwrap(), r#"it ends after event 2; expected "a""#);
    let strict =
        Model::new(trace_model().with_alarm(Alarm { level: 1.8, ends: Ends::Seen }), signature(None));
    assert_eq!(compare(&model, &strict).unwrap().unwrap().input, "aba");
}

#[test]
fn every_kind_survives_its_file_its_graph_and_its_own_samples() {
    let rng = &mut Rng::seed_from_u64(4);
    let classes = Classes::Named(Alphabet::new(["p", "q", "r"]));
    let by_class = [0, 2, 1].map(|class| Some(Class(class))).to_vec();
    let shown = [1, 0, 1].map(|output| Some(Symbol(output))).to_vec();
    for model in [
        Model::new(random_dfa(5, rng), signature(Some(Classes::Binary))),
        Model::new(
            Dfa::classifier(random_table(3, 1, rng), by_class.clone()),
            signature(Some(classes.clone())),
        ),
        Model::new(Nfa::new(random_table(3, 2, rng), by_class), signature(Some(classes))),
        Model::new(trace_model(), signature(None)),
        Model::new(random_mealy(4, rng), stepwise(&["a", "b"])),
        Model::new(Mealy::moore(random_table(3, 1, rng), shown).unwrap(), stepwise(&["a", "b"])),
    ] {
        let (machine, signature) = (model.machine(), model.signature());
        assert_eq!(compare(&model, &Model::from_bytes(&model.to_bytes()).unwrap()).unwrap(), None);
        if let Some(import) = kinds().find(|kind| kind.name == machine.kind()).unwrap().import {
            let imported = import(&machine.graph(signature).unwrap()).unwrap();
            assert_eq!(compare(&model, &Model::boxed(imported, signature.clone())).unwrap(), None);
        }
        for _ in 0..30 {
            let drawn = machine.sample(rng, signature).unwrap();
            let expected = match (&signature.output, &signature.classes) {
                (Some(output), _) => output.decode(&drawn.output),
                (_, Some(classes)) => classes.name(drawn.class.unwrap()).to_owned(),
                _ => "accept".to_owned(),
            };
            assert_eq!(model.apply(&signature.input.decode(&drawn.input)), Some(expected));
        }
    }
}
