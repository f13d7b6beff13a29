use rand::RngExt;

use super::*;
use crate::machine::Example;
use crate::machine::weighted::{Edit, EditWeights, Grammar, Rules, WeightedTransducer, Weights};
use crate::sample::Step;
use crate::symbols::Split;
use crate::{Control, Error, Learner, Machine, Sample, Symbol, choose};

fn edits() -> Vec<Edit> {
    let sides = [None, Some(Symbol(0)), Some(Symbol(1))];
    sides.iter().flat_map(|&input| sides.map(|output| Edit { input, output })).skip(1).collect()
}

/// A machine of two states, each with a few strong arcs.
fn target(labels: usize, seed: u64) -> Weights {
    let mut rng = Control::default().rng(seed);
    let arcs: Vec<f64> = (0..labels * 4).map(|_| rng.random::<f64>().powi(4) * 8.0 / labels as f64).collect();
    em::start::normalised(Weights { initial: vec![0.8, 0.2], arcs, stops: vec![1.5, 0.8] })
}

/// Every sequence of up to `length` digits below `base`.
fn sequences(base: usize, length: u32) -> impl Iterator<Item = Vec<usize>> + Clone {
    (0..=length).flat_map(move |n| {
        (0..base.pow(n)).map(move |code| (0..n).map(|at| code / base.pow(at) % base).collect())
    })
}

fn symbols(digits: &[usize]) -> Vec<Symbol> {
    digits.iter().map(|&digit| Symbol::new(digit)).collect()
}

fn text(string: &[Symbol]) -> String {
    string.iter().map(|symbol| ['a', 'b'][symbol.index()]).collect()
}

fn pairs(size: u32) -> Vec<Example<Vec<Symbol>>> {
    let with = |s: Vec<usize>| {
        sequences(2, size - s.len() as u32).map(move |t| Example::pair(symbols(&s), symbols(&t)))
    };
    sequences(2, size).flat_map(with).collect()
}

fn probability(machine: &dyn Machine, example: &Example<Vec<Symbol>>) -> f64 {
    machine.score(&Example::pair(&example.input, &example.output)).exp()
}

fn distance(model: &Model, truth: &dyn Machine, examples: &[Example<Vec<Symbol>>]) -> f64 {
    examples
        .iter()
        .map(|example| (probability(model.machine(), example) - probability(truth, example)).abs())
        .sum()
}

fn pair_sample(examples: &[Example<Vec<Symbol>>]) -> Sample {
    let rows: Vec<_> = examples.iter().map(|example| (text(&example.input), text(&example.output))).collect();
    Sample::from_pairs(&rows, Split::Chars, Split::Chars)
}

fn string_sample(examples: &[Example<Vec<Symbol>>]) -> Sample {
    Sample::from_strings(&Vec::from_iter(examples.iter().map(|example| text(&example.input))), Split::Chars)
}

fn draws(machine: &dyn Machine, count: usize) -> Vec<Example<Vec<Symbol>>> {
    let mut rng = Control::default().rng(7);
    (0..count).map(|_| machine.sample(&mut rng, &Default::default()).unwrap()).collect()
}

fn transducer() -> WeightedTransducer {
    WeightedTransducer::new(EditWeights::new(&edits(), &target(8, 1)), None).unwrap()
}

fn learn(learner: impl Learner, sample: &Sample) -> Model {
    learner.learn(sample, &Control::default()).unwrap()
}

#[test]
fn spectral_recovers_a_transducer_and_its_rank_from_exact_aligned_statistics() {
    let (edits, weights, paths) = (edits(), target(8, 1), sequences(8, 3));
    let side = |path: &[usize], pick: fn(Edit) -> Option<Symbol>| {
        path.iter().filter_map(|&at| pick(edits[at])).collect()
    };
    let spelled = paths
        .clone()
        .map(|path| Example::pair(side(&path, |edit| edit.input), side(&path, |edit| edit.output)));
    let step = |&at: &usize| Step {
        inputs: edits[at].input.is_some().into(),
        outputs: edits[at].output.is_some().into(),
    };
    let sample = Sample {
        alignments: Some(paths.clone().map(|path| Vec::from_iter(path.iter().map(step))).collect()),
        counts: paths.map(|path| weights.weight(path.into_iter())).collect(),
        ..pair_sample(&Vec::from_iter(spelled))
    };
    let model = learn(Spectral::default(), &sample);
    assert_eq!(model.machine().size().states, 2);
    assert!(distance(&model, &transducer(), &pairs(7)) < 1e-9);
}

#[test]
fn exact_unaligned_statistics_give_the_transducer() {
    let (truth, listed) = (transducer(), pairs(6));
    let counts = listed.iter().map(|pair| probability(&truth, pair)).collect();
    let sample = Sample { counts, ..pair_sample(&listed) };
    let error = |model: Model| distance(&model, &truth, &pairs(8));
    let greedy = Completion { states: Some(2), ..Completion::default() };
    assert!(error(learn(Completion { solver: Solver::Fista, ..greedy.clone() }, &sample)) < 0.15);
    assert!(error(learn(greedy, &sample)) < 1e-4);
    assert!(error(learn(Em { states: Some(2), restarts: Some(2), ..Em::default() }, &sample)) < 0.01);
}

#[test]
fn em_learns_unaligned_pairs_better_than_one_state_can() {
    let (truth, tested) = (transducer(), pairs(6));
    let sample = pair_sample(&draws(&truth, 10_000));
    let error = |states| {
        distance(
            &learn(Em { states: Some(states), restarts: Some(2), ..Em::default() }, &sample),
            &truth,
            &tested,
        )
    };
    assert!(error(2) < 0.05 && error(1) > 0.1, "{} {}", error(2), error(1));
}

#[test]
fn every_learner_of_strings_nears_the_target() {
    let smoothing = crate::machine::weighted::Smoothing { background: vec![0.0; 3], ..Default::default() };
    let arcs = vec![0.6, 0.1, 0.0, 0.1, 0.05, 0.15, 0.1, 0.5];
    let weights = Weights { initial: vec![1.0, 0.0], arcs, stops: vec![0.1, 0.3] };
    let truth = crate::machine::weighted::WeightedAutomaton::new(weights, smoothing).unwrap();
    let sample = string_sample(&draws(&truth, 5_000));
    let tested: Vec<_> = sequences(2, 8).map(|string| Example::string(symbols(&string))).collect();
    let em = Em { restarts: Some(2), rounds: Some(100), ..Em::default() };
    let chosen = choose::learn(&sample, &Control::default()).unwrap();
    for model in [learn(em, &sample), learn(Spectral::default(), &sample), chosen] {
        let error = distance(&model, &truth, &tested);
        assert!(error < 0.06, "{}: {error}", model.record.method);
        assert!(model.machine().score(&Example::string(&[Symbol(1); 5_000])).is_finite());
    }
}

#[test]
fn the_dyck_grammar_is_learned_by_inside_outside_and_by_completion() {
    let mut rules = Rules { start: vec![1.0, 0.0, 0.0, 0.0], letters: vec![0.0; 8], binary: vec![0.0; 64] };
    (rules.letters[1], rules.letters[6], rules.binary[8 + 3]) = (1.0, 1.0, 1.0);
    (rules.binary[0], rules.binary[7 * 4], rules.binary[6 * 4]) = (0.2, 0.4, 0.4);
    let truth = Grammar::new(rules, 0.0);
    let sample = string_sample(&draws(&truth, 20_000));
    let tested: Vec<_> = sequences(2, 8).map(|string| Example::string(symbols(&string))).collect();
    for (solver, most) in [(GrammarSolver::InsideOutside, 0.03), (GrammarSolver::Greedy, 0.08)] {
        let model = learn(ContextFree { states: Some(4), solver, ..ContextFree::default() }, &sample);
        let error = distance(&model, &truth, &tested);
        assert!(error < most, "{solver:?}: {error}");
        assert!(model.apply("aabbab").unwrap().starts_with("(S"));
    }
}

#[test]
fn the_weights_of_repeats_add_up_and_their_order_is_immaterial() {
    let repeated = Sample::from_strings(&["ab", "b", "ab", "abb", "ab"], Split::Chars);
    let counted =
        Sample { counts: vec![1.0, 3.0, 1.0], ..Sample::from_strings(&["abb", "ab", "b"], Split::Chars) };
    let score = |sample| learn(Em::default(), sample).machine().score(&Example::string(&symbols(&[0, 1])));
    assert_eq!(score(&repeated), score(&counted));
}

#[test]
fn jobs_too_large_are_refused_before_they_allocate() {
    let refusal = |result: crate::Result<Model>| match result {
        Err(Error::Limit(message)) => message,
        other => panic!("{other:?}"),
    };
    let control = Control::default();
    let long = Sample::from_strings(&["ab".repeat(5_000)], Split::Chars);
    assert!(refusal(ContextFree::default().learn(&long, &control)).contains("--max-length"));
    assert!(
        refusal(ContextFree { linear: true, ..ContextFree::default() }.learn(&long, &control))
            .contains("line 1")
    );
    let wide = Sample::from_strings(&Vec::from_iter((0..500).map(|n| n.to_string())), Split::Spaces);
    assert!(refusal(Em { states: Some(512), ..Em::default() }.learn(&wide, &control)).contains("--states"));
    let rows = Vec::from_iter((0..50_000).map(|n| (format!("{n:08}"), format!("{n:08}"))));
    let many = Sample::from_pairs(&rows, Split::Chars, Split::Chars);
    let completion = Completion { basis_length: Some(16), ..Completion::default() };
    assert!(refusal(completion.learn(&many, &control)).contains("--basis-length"));
}

#[test]
fn a_completion_with_no_short_example_is_refused() {
    let (control, long) = (Control::default(), "ab".repeat(20));
    let greedy = ContextFree { solver: GrammarSolver::Greedy, ..ContextFree::default() };
    assert!(matches!(
        greedy.learn(&Sample::from_strings(&[&long], Split::Chars), &control),
        Err(Error::Data(_))
    ));
    let pair = Sample::from_pairs(&[(&long, &long)], Split::Chars, Split::Chars);
    assert!(matches!(Completion::default().learn(&pair, &control), Err(Error::Data(_))));
}

#[test]
fn a_stopped_spectral_run_learns_from_a_part_and_says_so() {
    let (control, mut rng) = (Control::default(), Control::default().rng(3));
    let string = |_| (0..30).map(|_| if rng.random_bool(0.8) { 'a' } else { 'b' }).collect::<String>();
    let sample = Sample::from_strings(&Vec::from_iter((0..8_000).map(string)), Split::Chars);
    control.cancel();
    let model = Spectral::default().learn(&sample, &control).unwrap();
    assert!(model.record.notes.iter().any(|note| note.contains("only a part")), "{:?}", model.record.notes);
    let score = |digits: &[usize]| model.machine().score(&Example::string(&symbols(digits)));
    assert!(score(&[0; 30]) > score(&[1; 30]) + 20.0);
}

#[test]
fn threads_do_not_change_a_completion_or_a_chart_of_several_parts() {
    let mut rng = Control::default().rng(4);
    let string = |_| (0..30).map(|_| if rng.random_bool(0.7) { 'a' } else { 'b' }).collect::<String>();
    let strings = Sample::from_strings(&Vec::from_iter((0..120).map(string)), Split::Chars);
    let pairs = pair_sample(&draws(&transducer(), 2_000));
    let models = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let grammar = ContextFree { states: Some(2), restarts: Some(1), ..ContextFree::default() };
            let completion = Completion { states: Some(2), ..Completion::default() };
            [learn(grammar, &strings).to_bytes(), learn(completion, &pairs).to_bytes()]
        })
    };
    assert!(models(1) == models(3));
}
