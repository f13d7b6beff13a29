use rand::RngExt;

use super::*;
use crate::Symbol;
use crate::evaluate::edit_distance;
use crate::lattice::{ArcList, Posteriors};
use crate::symbols::Split;

fn lengths(rows: &[(String, String)]) -> Vec<Vec<u32>> {
    let sample = Sample::from_pairs(rows, Split::Chars, Split::Chars);
    let steps = steps(&sample, &Control::default()).unwrap();
    steps.iter().map(|steps| steps.iter().map(|step| step.outputs).collect()).collect()
}

#[test]
fn recovers_a_known_code_in_any_order() {
    let code = [('a', "A"), ('b', "B"), ('c', "C"), ('h', ""), ('x', "KS"), ('한', "HEN")];
    let mut rng = Control::default().rng(0);
    let words: Vec<Vec<_>> = (0..300)
        .map(|_| (0..rng.random_range(1..8)).map(|_| code[rng.random_range(0..6)]).collect())
        .collect();
    let mut rows: Vec<(String, String)> = words.iter().map(|word| word.iter().copied().unzip()).collect();
    let mut truth: Vec<Vec<u32>> =
        words.iter().map(|word| word.iter().map(|letter| letter.1.len() as u32).collect()).collect();
    assert_eq!(lengths(&rows), truth);
    rows.reverse();
    truth.reverse();
    assert_eq!(lengths(&rows), truth);
}

#[test]
fn every_shape_of_pair_is_covered() {
    let sizes = [0, 1, 2, 3, 7, 50, 333];
    let shapes: Vec<(usize, usize)> = sizes.iter().flat_map(|&n| sizes.map(|m| (n, m))).collect();
    let rows: Vec<_> = shapes.iter().map(|&(n, m)| ("a".repeat(n), "b".repeat(m))).collect();
    for (found, (n, m)) in lengths(&rows).iter().zip(shapes) {
        assert_eq!(found.len(), n.max(m.min(1)));
        assert_eq!(found.iter().sum::<u32>() as usize, m);
    }
}

#[test]
fn an_overlong_pair_is_refused_by_line() {
    let sample = Sample::from_pairs(&[("a", "b"), (&"a".repeat(10_001), "b")], Split::Chars, Split::Chars);
    let error = steps(&sample, &Control::default()).unwrap_err();
    assert!(matches!(&error, Error::Limit(cause) if cause.contains("line 2")), "{error}");
}

#[test]
fn rescaling_a_long_pair_changes_no_posterior() {
    let mut rng = Control::default().rng(1);
    let [input, output] =
        [400, 430].map(|len| Vec::from_iter((0..len).map(|_| Symbol(rng.random_range(0..4)))));
    let weight = |emission: grid::Emission| (1 + emission.fingerprint % 50) as f32 / 1e4;
    let (mut plain, mut scaled, mut rescaler) =
        (ArcList::default(), ArcList::default(), grid::Rescaler::default());
    rescaler.reset();
    grid::build(&mut plain, &input, &output, |emission, _, _| weight(emission));
    grid::build(&mut scaled, &input, &output, |emission, from, to| {
        rescaler.scaled(weight(emission), from, to)
    });
    let [(tiny, expected), (total, found)] = [plain, scaled].map(|lattice| {
        let mut posteriors = Vec::new();
        (
            Posteriors::default().each(&lattice, f64::from, |_, posterior| posteriors.push(posterior)),
            posteriors,
        )
    });
    assert!(tiny < -1000.0 && total.abs() < 20.0, "{tiny} and {total}");
    assert!(expected.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn cheapest_edits_match_the_edit_distance() {
    let mut rng = Control::default().rng(2);
    for round in 0..300 {
        let [from, to] = [12, if round % 10 == 0 { 300 } else { 12 }].map(|most| {
            Vec::from_iter((0..rng.random_range(0..most)).map(|_| Symbol(rng.random_range(0..3))))
        });
        let edits = cheapest_edits(&from, &to, |(a, b)| usize::from(a != b));
        assert_eq!(Vec::from_iter(edits.iter().filter_map(|edit| edit.0)), from);
        assert_eq!(Vec::from_iter(edits.iter().filter_map(|edit| edit.1)), to);
        assert_eq!(edits.iter().filter(|(a, b)| a != b).count(), edit_distance(&from, &to));
    }
}

#[test]
fn long_pairs_that_drift_are_lined_up() {
    let mut rng = Control::default().rng(3);
    let mut word = || String::from_iter((0..1500).map(|_| rng.random_range('a'..='h')));
    let rows = Vec::from_iter(
        (0..3).map(|_| word()).map(|word| (word.clone(), word.replace('h', "").replace('c', "KS"))),
    );
    for ((input, _), found) in rows.iter().zip(lengths(&rows)) {
        let truth = input.chars().map(|letter| u32::from(letter != 'h') + u32::from(letter == 'c'));
        assert!(truth.eq(found));
    }
}
