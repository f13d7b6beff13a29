use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};

use super::*;
use crate::machine::{Answer, Direction, Example, Query};
use crate::symbols::Split;
use crate::{Machine, Model, Rng, Sample, Signature};

const A: Symbol = Symbol(0);
const B: Symbol = Symbol(1);

fn strings_signature() -> Signature {
    Sample::from_strings(&["ab"], Split::Chars).signature()
}

fn pairs_signature() -> Signature {
    Sample::from_pairs(&[("ab", "xy")], Split::Chars, Split::Chars).signature()
}

fn all_edits() -> Vec<Edit> {
    let sides = [None, Some(A), Some(B)];
    sides.iter().flat_map(|&input| sides.map(|output| Edit { input, output })).skip(1).collect()
}

/// Every string over two letters, up to `length`.
fn strings(length: usize) -> impl Iterator<Item = Vec<Symbol>> + Clone {
    (0..=length)
        .flat_map(|n| (0..1u32 << n).map(move |bits| (0..n).map(|at| Symbol(bits >> at & 1)).collect()))
}

/// A probabilistic machine whose states each stop with probability `stop`.
fn random(states: usize, labels: usize, stop: f64, seed: u64) -> Weights {
    let mut rng = Rng::seed_from_u64(seed);
    let mut arcs: Vec<f64> = (0..labels * states * states).map(|_| rng.random::<f64>().powi(3)).collect();
    let mut sums = vec![0.0; states];
    arcs.iter().enumerate().for_each(|(at, weight)| sums[at / states % states] += weight);
    arcs.iter_mut().enumerate().for_each(|(at, weight)| *weight *= (1.0 - stop) / sums[at / states % states]);
    Weights { initial: vec![1.0 / states as f64; states], arcs, stops: vec![stop; states] }
}

fn automaton(weights: Weights, share: f64) -> WeightedAutomaton {
    WeightedAutomaton::new(weights, Smoothing { share, background: vec![0.1, 0.1, 0.8], threshold: 1e-3 })
        .unwrap()
}

fn transducer(weights: &Weights) -> WeightedTransducer {
    WeightedTransducer::new(EditWeights::new(&all_edits(), weights), None).unwrap()
}

/// S → SS (0.2), aSb (0.4) or ab (0.4), with the nonterminals S, A, B and X → S B.
fn dyck() -> Grammar {
    let mut rules = Rules { start: vec![1.0, 0.0, 0.0, 0.0], letters: vec![0.0; 8], binary: vec![0.0; 64] };
    (rules.letters[1], rules.letters[4 + 2]) = (1.0, 1.0);
    for (head, left, right, weight) in [(0, 0, 0, 0.2), (0, 1, 3, 0.4), (0, 1, 2, 0.4), (3, 0, 2, 1.0)] {
        rules.binary[(left * 4 + right) * 4 + head] = weight;
    }
    Grammar::new(rules, 0.0)
}

fn nested() -> LinearGrammar {
    let weights = Weights { initial: vec![1.0], arcs: vec![0.5], stops: vec![0.5] };
    LinearGrammar::new(EditWeights::new(&[Edit { input: Some(A), output: Some(B) }], &weights)).unwrap()
}

fn probability(machine: &dyn Machine, input: &[Symbol], output: &[Symbol]) -> f64 {
    machine.score(&Example::pair(input, output)).exp()
}

#[test]
fn a_probabilistic_automaton_keeps_its_own_scores() {
    let weights = random(3, 2, 0.3, 1);
    let machine = automaton(weights.clone(), 0.0);
    for string in strings(5) {
        let expected = weights.weight(string.iter().map(|symbol| symbol.index()));
        assert!((probability(&machine, &string, &[]) / expected - 1.0).abs() < 1e-12);
    }
}

#[test]
fn signed_weights_still_give_a_distribution() {
    let mut weights = random(3, 2, 0.8, 2);
    weights.arcs[..3].fill(-0.1);
    assert!(strings(3).any(|string| weights.weight(string.iter().map(|symbol| symbol.index())) < 0.0));
    let machine = automaton(weights, 0.01);
    let probabilities: Vec<f64> = strings(11).map(|string| probability(&machine, &string, &[])).collect();
    assert!(probabilities.iter().all(|&probability| probability > 0.0));
    assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-4);
}

#[test]
fn a_pair_weighs_the_sum_of_its_alignments() {
    let flat = transducer(&Weights { initial: vec![1.0], arcs: vec![0.1; 8], stops: vec![0.2] });
    assert!((probability(&flat, &[A], &[A]) - 0.024).abs() < 1e-15);
    assert!((probability(&flat, &[A, B], &[A, B]) - 0.00332).abs() < 1e-15);

    let weights = random(3, 8, 0.3, 3);
    let edits = EditWeights::new(&all_edits(), &weights);
    let mut sums = BTreeMap::new();
    for (length, code) in (0..=4).flat_map(|length| (0..8usize.pow(length)).map(move |code| (length, code))) {
        let labels: Vec<usize> = (0..length).map(|at| code >> (3 * at) & 7).collect();
        *sums.entry(edits.spell(&labels)).or_insert(0.0) += weights.weight(labels.iter().copied());
    }
    for ((input, output), sum) in sums.iter().filter(|((input, output), _)| input.len() + output.len() <= 4) {
        assert!((edits.log_weight(input, output) - f64::ln(*sum)).abs() < 1e-12);
    }
}

#[test]
fn the_likeliest_outputs_match_enumeration_in_both_directions() {
    for (seed, direction) in (0..6).zip([Direction::Forward, Direction::Reverse].into_iter().cycle()) {
        let (machine, input) = (transducer(&random(3, 8, 0.5, seed)), [A, B, B]);
        let joint = |other: &[Symbol]| match direction {
            Direction::Forward => probability(&machine, &input, other),
            Direction::Reverse => probability(&machine, other, &input),
        };
        let mut all: Vec<_> = strings(10).map(|output| (joint(&output), output)).collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let total: f64 = all.iter().map(|found| found.0).sum();
        let query = Query { input: &input, direction, nbest: Some(5), ..Query::default() };
        let Answer::Outputs(found) = machine.answer(&query, &pairs_signature()) else { panic!("no output") };
        assert_eq!(found.len(), 5);
        for (found, (joint, output)) in found.iter().zip(all) {
            assert_eq!(found.output, output);
            assert!((found.probability.unwrap() - joint / total).abs() < 1e-3);
        }
    }
}

#[test]
fn grammars_score_and_parse() {
    assert!((probability(&dyck(), &[A, B, A, B], &[]) - 0.032).abs() < 1e-15);
    assert_eq!(probability(&dyck(), &[B, A], &[]), 0.0);
    let model = Model::new(dyck(), strings_signature());
    assert_eq!(model.apply("aabb").unwrap(), "(S0 (S1 a) (S3 (S0 (S1 a) (S2 b)) (S2 b)))");
    assert_eq!(model.apply("abb").unwrap(), "reject");

    assert!((probability(&nested(), &[A, A, B, B], &[]) - 0.125).abs() < 1e-15);
    let model = Model::new(nested(), strings_signature());
    assert_eq!(model.apply("aabb").unwrap(), "(S0 a (S0 a (S0) b) b)");
    assert_eq!(model.apply("aab").unwrap(), "reject");
}

#[test]
fn long_strings_do_not_underflow() {
    let long = [[A; 1200], [B; 1200]].concat();
    assert!((dyck().score(&Example::string(&long)) - 1200.0 * 0.4f64.ln()).abs() < 1e-6);
    assert!((nested().score(&Example::string(&long)) - 1201.0 * 0.5f64.ln()).abs() < 1e-6);
    let weights = random(2, 8, 0.3, 4);
    assert!(automaton(random(2, 2, 0.3, 4), 0.0).score(&Example::string(&long)).is_finite());
    assert!(transducer(&weights).score(&Example::pair(&long, &long[..100])).is_finite());
    let query = Query { input: &long[900..1500], ..Query::default() };
    assert!(matches!(transducer(&weights).answer(&query, &pairs_signature()), Answer::Outputs(_)));
}

fn one_of_each() -> Vec<Model> {
    let part = |seed| Model::new(automaton(random(2, 2, 0.4, seed), 0.1), strings_signature());
    vec![
        part(1),
        Model::new(transducer(&random(2, 8, 0.4, 2)), pairs_signature()),
        Model::new(dyck(), strings_signature()),
        Model::new(nested(), strings_signature()),
        Model::new(Mixture::new(vec![(0.25, part(3)), (0.75, part(4))]), strings_signature()),
    ]
}

#[test]
fn draws_follow_the_scores_after_saving_and_loading() {
    for model in one_of_each() {
        let loaded = Model::from_bytes(&model.to_bytes()).unwrap();
        let (mut rng, mut counts) = (Rng::seed_from_u64(5), BTreeMap::new());
        for _ in 0..10_000 {
            *counts.entry(loaded.machine().sample(&mut rng, loaded.signature()).unwrap()).or_insert(0.0) +=
                1e-4;
        }
        for (example, frequency) in counts.iter().filter(|(_, frequency)| **frequency > 0.01) {
            let expected = probability(model.machine(), &example.input, &example.output);
            assert!((frequency - expected).abs() < 0.02, "{} {example:?}", model.machine().kind());
        }
    }
}

#[test]
fn graphs_import_with_the_same_scores() {
    let automaton = Model::new(automaton(random(3, 2, 0.4, 6), 0.0), strings_signature());
    for (model, kind) in [(&automaton, automaton::KIND), (&one_of_each()[1], transducer::KIND)] {
        let mut graph = model.machine().graph(model.signature()).unwrap();
        let imported = kind.import.unwrap()(&graph).unwrap();
        let [before, after] =
            [model.machine(), &*imported].map(|machine| probability(machine, &[A, B], &[B]));
        assert!((before - after).abs() < 1e-12);
        graph.arcs.truncate(1);
        assert!(kind.import.unwrap()(&graph).is_err());
    }
}

#[test]
fn damaged_tables_are_refused_or_harmless() {
    for model in one_of_each() {
        let bytes = model.to_bytes();
        for (at, flip) in (24..bytes.len()).zip([0x01, 0x40, 0x80].into_iter().cycle()) {
            let mut bytes = bytes.clone();
            bytes[at] ^= flip;
            let checksum = crc32fast::hash(&bytes[24..]).to_le_bytes();
            bytes[20..24].copy_from_slice(&checksum);
            let Ok(damaged) = Model::from_bytes(&bytes) else { continue };
            assert!(damaged.machine().score(&Example::pair(&[A, B], &[])) <= 0.0);
            damaged.apply("ab");
            damaged.machine().describe(damaged.signature());
        }
    }
}
