use rand::{RngExt, SeedableRng};

use super::*;
use crate::Rng;

/// A random lattice whose labels index its weights, and every path through it.
fn random(seed: u64, least_weight: f64) -> (ArcList<usize>, Vec<f64>, Vec<Vec<usize>>) {
    let mut rng = Rng::seed_from_u64(seed);
    let nodes = rng.random_range(1..8);
    let (mut lattice, mut weights) = (ArcList::default(), Vec::new());
    let mut paths = vec![Vec::<Vec<usize>>::new(); nodes];
    paths[0].push(Vec::new());
    for target in 1..nodes {
        for _ in 0..rng.random_range(1..4) {
            let source = rng.random_range(0..target);
            let longer: Vec<_> =
                paths[source].iter().map(|path| [path, &[weights.len()][..]].concat()).collect();
            paths[target].extend(longer);
            lattice.push(source, target, weights.len());
            weights.push(rng.random_range(least_weight..1.0));
        }
    }
    (lattice, weights, paths.swap_remove(nodes - 1))
}

fn sum<'a>(paths: impl IntoIterator<Item = &'a Vec<usize>>, weights: &[f64]) -> f64 {
    paths.into_iter().map(|path| path.iter().map(|&arc| weights[arc]).product::<f64>()).sum()
}

#[test]
fn signed_sums_match_enumerated_paths() {
    let mut trellis = Trellis::default();
    for seed in 0..200 {
        let (lattice, weights, paths) = random(seed, -1.0);
        let weight = |arc: usize| Real(weights[arc]);
        assert!((trellis.total(&lattice, weight).0 - sum(&paths, &weights)).abs() < 1e-9);
        trellis.through_arcs(&lattice, weight, |arc, through| {
            assert!(
                (through.0 - sum(paths.iter().filter(|path| path.contains(&arc)), &weights)).abs() < 1e-9
            );
        });
    }
}

#[test]
fn the_best_path_beats_every_other() {
    let (mut trellis, mut best) = (Trellis::default(), Vec::new());
    for seed in 0..200 {
        let (lattice, weights, paths) = random(seed, 0.01);
        let score = trellis.best_path(&lattice, |arc| weights[arc].ln(), &mut best);
        assert!(paths.contains(&best));
        assert!((score.exp() - sum([&best], &weights)).abs() < 1e-9);
        assert!(paths.iter().all(|path| sum([path], &weights) <= score.exp() + 1e-9));
    }
}

#[test]
fn posteriors_survive_underflow() {
    let mut lattice = ArcList::default();
    for node in 0..500 {
        lattice.push(node, node + 1, 0.001);
        lattice.push(node, node + 1, 0.003);
    }
    let mut visited = 0;
    let check = |weight: f64, posterior: f64| {
        assert!((posterior - weight / 0.004).abs() < 1e-6);
        visited += 1;
    };
    let total = Posteriors::default().each(&lattice, |weight| weight, check);
    assert!((total - 500.0 * 0.004f64.ln()).abs() < 1e-6);
    assert_eq!(visited, 1000);
}
