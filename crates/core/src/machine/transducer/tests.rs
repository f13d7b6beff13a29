use rand::{RngExt, SeedableRng};

use super::compare::shortest_difference;
use super::*;
use crate::symbols::{Alphabet, Spelling};
use crate::{Machine, Model, Rng, Signature, StateId, Symbol};

/// A partial machine over two symbols, with short outputs so that chance agreements are common.
fn random_machine(rng: &mut Rng) -> Subsequential {
    let states = rng.random_range(1..5);
    let output = |rng: &mut Rng| {
        Vec::from_iter((0..rng.random_range(0..3)).map(|_| Symbol(rng.random_range(0..6) / 5)))
    };
    let initial = output(rng);
    let (machine, _) = Subsequential::explore(&initial, 0, |_, row| {
        for input in [Symbol(0), Symbol(1)] {
            if rng.random_bool(0.85) {
                row.arc(input, &output(rng), rng.random_range(0..states));
            }
        }
        if rng.random_bool(0.7) {
            row.stop(&output(rng));
        }
    });
    machine
}

/// Every word of up to eight symbols, shortest first.
fn words() -> impl Iterator<Item = Vec<Symbol>> {
    (0..=8)
        .flat_map(|len| (0..1u32 << len).map(move |bits| (0..len).map(|at| Symbol(bits >> at & 1)).collect()))
}

fn signature() -> Signature {
    let spelling = Spelling::from(Alphabet::new(["a", "b"]));
    Signature { input: spelling.clone(), output: Some(spelling), ..Signature::default() }
}

#[test]
fn onward_and_minimal_forms_keep_the_function() {
    let rng = &mut Rng::seed_from_u64(1);
    for _ in 0..300 {
        let machine = random_machine(rng);
        let (onward, minimal) = (machine.onward(), machine.minimal());
        for word in words() {
            assert_eq!(onward.translate(&word), machine.translate(&word));
            assert_eq!(minimal.translate(&word), machine.translate(&word));
        }
        let outputs = words().filter_map(|word| machine.translate(&word));
        if let Some(shared) = outputs.reduce(|a, b| a[..common_prefix(&a, &b)].to_vec()) {
            assert_eq!(onward.initial(), shared);
        }
        for (first, second) in
            minimal.states().flat_map(|a| minimal.states().take(a.index()).map(move |b| (a, b)))
        {
            assert!(shortest_difference([&minimal; 2], [first, second], [&[]; 2]).unwrap().is_some());
        }
    }
}

#[test]
fn a_machine_that_also_counts_parity_minimises_to_the_same_one() {
    let rng = &mut Rng::seed_from_u64(2);
    for _ in 0..100 {
        let machine = random_machine(rng);
        let (doubled, _) =
            Subsequential::explore(machine.initial(), (StateId(0), false), |&(state, odd), row| {
                machine
                    .arcs(state)
                    .iter()
                    .for_each(|arc| row.arc(arc.input, machine.output(arc), (arc.target, !odd)));
                machine.stop(state).into_iter().for_each(|output| row.stop(output));
            });
        assert_eq!(doubled.minimal(), machine.minimal());
    }
}

#[test]
fn differences_are_shortest() {
    let rng = &mut Rng::seed_from_u64(3);
    let mut longest = 0;
    for _ in 0..1000 {
        let ours = random_machine(rng);
        let mut graph = ours.onward().to_graph(&signature());
        if let Some(arc) = graph.arcs.last_mut() {
            arc.target = StateId::new(rng.random_range(0..graph.nodes.len()));
        }
        let theirs = Subsequential::import(&graph).unwrap();
        let found = ours.difference(&signature(), &Model::new(theirs.clone(), signature())).unwrap();
        let expected = words().find(|word| ours.translate(word) != theirs.translate(word));
        assert_eq!(found.as_ref().map(|found| found.input.len()), expected.map(|word| word.len()));
        if let Some(found) = found {
            assert_ne!(found.answers[0], found.answers[1]);
            longest = longest.max(found.input.len());
        }
        assert_eq!(ours.difference(&signature(), &Model::new(ours.minimal(), signature())).unwrap(), None);
    }
    assert!(longest >= 3);
}

#[test]
fn graphs_and_files_round_trip_and_samples_hold() {
    let rng = &mut Rng::seed_from_u64(4);
    for _ in 0..100 {
        let machine = random_machine(rng);
        let graph = machine.to_graph(&signature());
        assert_eq!(Subsequential::import(&graph).unwrap().to_graph(&signature()), graph);
        let loaded = Model::from_bytes(&Model::new(machine.clone(), signature()).to_bytes()).unwrap();
        assert_eq!(loaded.machine_as(), Some(&machine));
        match machine.sample(rng, &signature()) {
            Ok(pair) => assert_eq!(machine.translate(&pair.input), Some(pair.output)),
            Err(_) => assert!(words().all(|word| !machine.accepts(&word))),
        }
    }
}

#[test]
fn local_structures_have_the_size_that_they_state() {
    let tier = [Symbol(0), Symbol(2)];
    for (k, memory) in (1..5).flat_map(|k| [(k, Memory::Latest), (k, Memory::Earliest)]) {
        for tier in [None, Some(&tier[..])] {
            let structure = Structure::local(k, memory, tier, 4).unwrap();
            assert_eq!(structure.expand().0.size(), structure.size());
        }
    }
    assert!(Structure::isl(9, 70_000).is_err() && Structure::isl(0, 2).is_err());
}
