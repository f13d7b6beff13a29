use super::corpus::{Corpus, Labels};
use super::kernel::{Floats, Tables, Workspace};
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
        for states in [1, 3, 23, 70, 100] {
            let tally = Tally::of(sample);
            let labels = Labels::new(shape, sample, &tally).unwrap();
            let base = Weights { initial: vec![1.0], arcs: vec![0.1; labels.edits.len()], stops: vec![0.2] };
            let tables = Tables::new(&start::random(&base, states, &mut Control::default().rng(1)));
            let mut space = Workspace::default();
            space.gradient = Floats::zeros(tables.layout.len());
            let corpus = Corpus::new(&labels, &tally);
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
