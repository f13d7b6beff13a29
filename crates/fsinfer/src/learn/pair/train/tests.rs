use super::*;
use crate::learn::pair::corpus::{Corpus, Counts};
use crate::learn::pair::ensemble::Course;
use crate::learn::pair::tests::{ambiguous, inflected};
use crate::machine::Example;
use crate::machine::pair::{Mixture, PairEnsemble};
use crate::{Machine, Sample};

/// A random network for `sample`, and a function that gives a network's gradient and log likelihood.
fn with_gradient(
    sample: &Sample,
    side: Side,
    check: impl Fn(&Course, Network, &dyn Fn(&Network) -> (Vec<f32>, f64)),
) {
    let control = Control::default();
    let course = Course::new(Corpus::new(sample, Counts::Absolute).unwrap(), sample, &control).unwrap();
    let shape = Shape {
        embedding: 16,
        features: if sample.features.is_some() { 16 } else { 0 },
        state: 32,
        hidden: 48,
    };
    let recipe = Recipe {
        shape,
        updates: 1,
        shards: 1,
        shard_steps: 1,
        rate: 0.0,
        dropout: 0.0,
        networks: 1,
        disguise: 0.0,
    };
    let mut network =
        random_network(shape, course.moves.vocabulary(&course.corpus.signature), &mut control.rng(0));
    network.values[network.layout.actions.all()].iter_mut().for_each(|value| *value *= 10.0);
    let pairs: Vec<usize> = (0..course.paths.len()).collect();
    check(&course, network, &|network| {
        let (mut shard, optimiser) = (Shard::new(&recipe, &mut control.rng(0)), Optimiser::new(network));
        let sums = shard.compute((network, optimiser.transposed()), course.lessons(), &pairs, side);
        (shard.gradient.to_vec(), sums.log_probability)
    });
}

#[test]
fn gradients_match_finite_differences() {
    for (sample, side) in [(ambiguous(30), Side::Left), (inflected(12), Side::Right)] {
        with_gradient(&sample, side, |_, network, gradient_of| {
            let (gradient, _) = gradient_of(&network);
            let blocks =
                optimiser::matrices(&network.layout).into_iter().chain(optimiser::tables(&network.layout));
            for block in blocks.filter(|block| !block.all().is_empty()) {
                let slope = gradient[block.all()].iter().map(|slope| slope * slope).sum::<f32>().sqrt();
                let [up, down] = [0.002, -0.002].map(|distance| {
                    let mut moved = network.clone();
                    add(&mut moved.values[block.all()], &gradient[block.all()], distance / slope);
                    gradient_of(&moved).1
                });
                let measured = (down - up) / 0.004;
                assert!(
                    (measured / f64::from(slope) - 1.0).abs() < 0.02,
                    "{block:?}: {measured} against {slope}"
                );
            }
        });
    }
}

#[test]
fn training_and_decoding_compute_the_same_probabilities() {
    with_gradient(&inflected(12), Side::Left, |course, network, gradient_of| {
        let (_, in_training) = gradient_of(&network);
        let mixture = Mixture { weights: [0.0, 1.0], elsewhere: 0.0 };
        let ensemble = PairEnsemble::new(None, course.moves.clone(), vec![network], mixture);
        let Corpus { inputs, outputs, features, weights, .. } = &course.corpus;
        let score = |pair: usize| {
            let example =
                Example { features: &features[pair], ..Example::pair(&inputs[pair], &outputs[pair]) };
            f64::from(weights[pair]) * ensemble.score(&example)
        };
        let in_decoding: f64 = (0..inputs.len()).map(score).sum();
        assert!((in_training / in_decoding - 1.0).abs() < 1e-4, "{in_training} against {in_decoding}");
    });
}
