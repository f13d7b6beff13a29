use super::corpus::{Corpus, Labels};
use super::kernel::Workspace;
use super::tables::Tables;
use super::*;
use crate::Symbol;
use crate::symbols::Split;

/// The log-likelihood by the machines' own scoring, in double precision.
fn slow_log_likelihood(labels: &Labels, weights: &Weights, tally: &Tally) -> f64 {
    let machine = EditWeights::new(&labels.edits, weights);
    let score = |(input, output): (&[Symbol], &[Symbol])| match labels.shape {
        Shape::Nested => {
            let cuts = (0..=input.len())
                .map(|cut| (&input[..cut], Vec::from_iter(input[cut..].iter().rev().copied())));
            cuts.map(|(left, right)| machine.log_weight(left, &right).exp()).sum::<f64>().ln()
        }
        _ => machine.log_weight(input, output),
    };
    (0..tally.len()).map(|index| tally.weights[index] * score(tally.example(index))).sum()
}

#[test]
fn the_kernel_matches_plain_scoring_and_finite_differences() {
    let long = "ab".repeat(100);
    let strings = ["", "a", "ab", "ab", "abba", "abab", "bab", "aab", "baa", "bba", "aaa", "bbb"];
    let pairs: Vec<_> =
        strings.iter().copied().zip(strings.iter().rev().copied()).chain([(&*long, "b")]).collect();
    let strings = Sample::from_strings(&strings, Split::Chars);
    let pairs = Sample::from_pairs(&pairs, Split::Chars, Split::Chars);
    for (shape, sample) in [(Shape::Strings, &strings), (Shape::Nested, &strings), (Shape::Pairs, &pairs)] {
        for states in [1, 3, 7, 16, 23, 70, 100] {
            let tally = Tally::of(sample);
            let labels = Labels::new(shape, sample, &tally).unwrap();
            let base = Weights { initial: vec![1.0], arcs: vec![0.1; labels.edits.len()], stops: vec![0.2] };
            let tables = Tables::new(&start::random(&base, states, &mut Control::default().rng(1)));
            let mut space = Workspace::new(tables.layout);
            let corpus = Corpus::new(&labels, &tally, &Control::default()).unwrap();
            let fast: f64 =
                corpus.shards.iter().map(|shard| space.learn(&tables, shard, 0.0).log_likelihood).sum();
            let slow = slow_log_likelihood(&labels, &tables.weights(), &tally);
            assert!((fast - slow).abs() < 1e-3, "{shape:?} {states}: {fast} {slow}");

            // Moves every third parameter at once, each in proportion to its size.
            let (mut weights, slopes) =
                (tables.weights(), Tables { forward: space.gradient, ..tables }.weights());
            let all = weights.initial.iter_mut().chain(&mut weights.arcs).chain(&mut weights.stops);
            let mut expected = 0.0;
            for (weight, slope) in all.zip(slopes.all()).step_by(3) {
                expected += *weight * slope;
                *weight *= 1.0 + 1e-6;
            }
            let measured = (slow_log_likelihood(&labels, &weights, &tally) - slow) / 1e-6;
            assert!((measured / expected - 1.0).abs() < 1e-3, "{shape:?} {states}: {measured} {expected}");
        }
    }
}

#[test]
fn a_corpus_that_is_stopped_keeps_a_fair_part_or_nothing() {
    let control = Control::default();
    control.cancel();
    let corpus = |pairs: &[(String, String)]| {
        let sample = Sample::from_pairs(pairs, Split::Chars, Split::Chars);
        let tally = Tally::of(&sample);
        Corpus::new(&Labels::new(Shape::Pairs, &sample, &tally).unwrap(), &tally, &control)
    };
    let part = corpus(&Vec::from_iter((0..5_000).map(|n| (n.to_string(), n.to_string())))).unwrap();
    assert_eq!((part.shards.len(), part.is_whole), (1, false));
    assert_eq!(part.total, part.shards[0].ends.len() as f64);
    assert!(corpus(&[("a".repeat(1_000), "b".repeat(1_000))]).is_none());
}
