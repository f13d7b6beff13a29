//! Worked examples. The tests on random machines are with the learners, which share a generator.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use rand::SeedableRng;

use super::*;
use crate::symbols::Alphabet;
use crate::{Machine, Signature};

fn word(text: &str) -> Vec<Symbol> {
    text.bytes().map(|letter| Symbol(u32::from(letter.to_ascii_uppercase() - b'A'))).collect()
}

fn set(members: &str) -> OutputSet {
    OutputSet::new(members.split(',').map(word)).unwrap()
}

fn looping(edge: &str, stop: &str) -> Sdt {
    let edges = vec![(Symbol(0), Step::new(set(edge)), StateId(0))];
    Sdt::new(Product::default(), vec![State { edges, stop: Some(Step::new(set(stop))) }])
}

fn listed(product: &Product) -> Vec<Vec<Symbol>> {
    let mut all = Vec::new();
    product.each(|text| {
        all.push(text.to_vec());
        ControlFlow::Continue(())
    });
    all
}

#[test]
fn translations_choose_one_member_at_each_step() {
    let translations = looping("AA,BB", "").translations(&word("aa")).unwrap();
    assert_eq!(listed(&translations), ["AAAA", "AABB", "BBAA", "BBBB"].map(word));
}

#[test]
fn a_set_must_be_prefix_free() {
    assert_eq!(OutputSet::new(["AB", "C", "A"].map(word)), Err(NotPrefixFree::Prefix(word("A"), word("AB"))));
    assert_eq!(OutputSet::new(Vec::<Vec<Symbol>>::new()), Err(NotPrefixFree::Empty));
}

#[test]
fn sets_factor_into_primes() {
    assert_eq!(set("ACA,ACB,BBCA,BBCB").primes().factors(), ["A,BB", "C", "A,B"].map(set));
    assert_eq!(set("AA,AB,BA").primes().factors(), [set("AA,AB,BA")]);
    assert_eq!(set("").primes(), Product::default());
}

#[test]
fn valid_antichains_are_linearly_ordered() {
    let whole = set("ACA,ACB,BBCA,BBCB");
    let antichains = whole.valid_antichains();
    assert_eq!(antichains, ["", "A,BB", "AC,BBC", "ACA,ACB,BBCA,BBCB"].map(set));
    for (i, first) in antichains.iter().enumerate() {
        assert!(whole.has_valid_antichain(first));
        for (j, second) in antichains.iter().enumerate() {
            assert_eq!(first.antichain_order(second), Some(i.cmp(&j)));
        }
    }
    assert!(!whole.has_valid_antichain(&set("A,B")));
    assert_eq!(set("A,BB").antichain_order(&set("AA,B")), None::<Ordering>);
}

#[test]
fn the_canonical_form_moves_shared_primes_round_a_cycle() {
    let canonical = looping("AC,BC", "A,B").canonical();
    assert_eq!(canonical.initial().factors(), [set("A,B")]);
    let [state] = canonical.states() else { panic!("one state is enough") };
    assert_eq!(state.edges[0].1.output.factors(), ["C", "A,B"].map(set));
    assert_eq!(state.stop, Some(Step::default()));
    let expected = [("", "A"), ("", "B"), ("a", "ACA"), ("a", "ACB")].map(|(x, y)| (word(x), word(y)));
    assert_eq!(canonical.characteristic_pairs().unwrap(), expected);
}

#[test]
fn two_to_the_200_translations_are_never_multiplied_out() {
    let link = |next| State { edges: vec![(Symbol(0), Step::new(set("A,B")), StateId(next))], stop: None };
    let states = (1..=200).map(link).chain([State { edges: vec![], stop: Some(Step::default()) }]);
    let sdt = Sdt::new(Product::default(), states.collect()).canonical();
    assert_eq!(sdt.initial().count(), dashu_int::UBig::ONE << 200);
    let drawn = sdt.sample(&mut Rng::seed_from_u64(0), &Signature::default()).unwrap();
    assert!(sdt.accepts(&drawn.input, &drawn.output));
    assert!(!sdt.accepts(&drawn.input, &drawn.output[1..]));

    let graph = sdt.to_graph(&Alphabet::new(["a"]), &Alphabet::new(["A", "B"]));
    assert_eq!(graph.arcs.len(), 600);
    assert_eq!(Sdt::from_graph(&graph).unwrap().compare(&sdt), None);
}

#[test]
fn the_likeliest_strings_match_a_sorted_list() {
    let weighted = |members: &[(&str, f64)]| {
        OutputSet::weighted(&members.iter().map(|m| (word(m.0), m.1)).collect::<Vec<_>>()).unwrap()
    };
    let factors = [
        weighted(&[("A", 1.0), ("B", 7.0), ("CA", 3.0)]),
        set("C"),
        weighted(&[("A", 5.0), ("B", 4.0)]),
        set("A,B,C"),
    ];
    let product = Product::from_iter(factors);
    let chance = |text: &[Symbol]| product.strip_scored(text).unwrap().1.exp();
    let mut expected: Vec<f64> = listed(&product).iter().map(|text| chance(text)).collect();
    expected.sort_by(|a, b| b.total_cmp(a));
    let found = product.likeliest(100);
    assert_eq!(found.iter().map(|found| &found.0).collect::<std::collections::HashSet<_>>().len(), 18);
    for ((text, probability), expected) in found.iter().zip(expected) {
        assert!((probability - expected).abs() < 1e-12 && (chance(text) - expected).abs() < 1e-12);
    }
}

#[test]
fn reverse_probabilities_sum_over_silent_cycles() {
    let step = |members, probability| Step { output: set(members).into(), probability };
    let edges = vec![(Symbol(0), step("", 0.25), StateId(0)), (Symbol(1), step("A,B", 0.25), StateId(0))];
    let sdt = Sdt::with_probabilities(Product::default(), vec![State { edges, stop: Some(step("", 0.5)) }]);
    let found = sdt.inputs(&word("A"), 3);
    assert_eq!(
        found.iter().map(|input| input.output.clone()).collect::<Vec<_>>(),
        ["b", "ab", "ba"].map(word)
    );
    assert!((found[0].probability.unwrap() - 0.75 * 0.75).abs() < 1e-9);
}

#[test]
fn a_graph_whose_paths_part_is_refused() {
    let mut graph = looping("A,B", "").to_graph(&Alphabet::new(["a"]), &Alphabet::new(["A", "B"]));
    graph.arcs[1].effect.output = word("AB");
    assert!(Sdt::from_graph(&graph).unwrap_err().to_string().contains(r#""A" begins the output "AB""#));
    graph.nodes.push(graph.nodes[0].clone());
    graph.arcs[1].target = StateId(1);
    assert!(Sdt::from_graph(&graph).unwrap_err().to_string().contains("different states"));
}
