use rand::RngExt;

use super::*;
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
