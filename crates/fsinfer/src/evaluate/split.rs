//! Splits that keep all variants of one input together, whatever the order of the examples.

use rand::seq::SliceRandom;

use crate::{Rng, Sample};

/// The rows of each distinct input, in an order that depends only on the inputs and `rng`.
fn shuffled_groups(sample: &Sample, rng: &mut Rng, mut visit: impl FnMut(usize, usize, &[usize])) {
    let mut rows: Vec<usize> = (0..sample.len()).collect();
    rows.sort_by_key(|&row| &sample.inputs[row]);
    let mut groups: Vec<&[usize]> = rows.chunk_by(|&a, &b| sample.inputs[a] == sample.inputs[b]).collect();
    groups.shuffle(rng);
    for (index, group) in groups.iter().enumerate() {
        visit(index, groups.len(), group);
    }
}

/// The rows to train on and the rows held out, which cover `fraction` of the distinct inputs
/// but at most `most` of them.
pub fn hold_out(sample: &Sample, fraction: f64, most: usize, rng: &mut Rng) -> (Vec<usize>, Vec<usize>) {
    let (mut train, mut held) = (Vec::new(), Vec::new());
    shuffled_groups(sample, rng, |index, groups, rows| {
        let is_held = index < most.min((groups as f64 * fraction) as usize);
        if is_held { &mut held } else { &mut train }.extend_from_slice(rows);
    });
    (train, held)
}

/// The rows of each of `count` folds.
pub fn folds(sample: &Sample, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let mut folds = vec![Vec::new(); count];
    shuffled_groups(sample, rng, |index, _, rows| folds[index % count].extend_from_slice(rows));
    folds
}
