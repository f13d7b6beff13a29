//! Fitting an ensemble's mixture on held-out inputs.

use crate::machine::pair::{Candidate, Mixture};

/// How many inputs' worth of evidence the starting mixture counts for.
const PRIOR: f64 = 4.0;

/// The candidates for one held-out input, and which of them the data list.
pub(super) struct Trial {
    pub candidates: Vec<Candidate>,
    pub is_right: Vec<bool>,
}

impl Trial {
    /// The probability of the best candidate, and whether it is right.
    pub fn best(&self, mixture: &Mixture) -> (f64, bool) {
        let scores = self.candidates.iter().map(|candidate| mixture.score(candidate));
        let best = scores.zip(&self.is_right).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or((0.0, false), |(score, &is_right)| {
            ((f64::from(score) - mixture.total(&self.candidates)).exp(), is_right)
        })
    }

    /// The probability of the right candidates, if there are any.
    fn right(&self, mixture: &Mixture) -> Option<f64> {
        let total = mixture.total(&self.candidates);
        let right = self.candidates.iter().zip(&self.is_right).filter(|(_, is_right)| **is_right);
        right.map(|(candidate, _)| (f64::from(mixture.score(candidate)) - total).exp()).reduce(|a, b| a + b)
    }
}

/// First the balance between n-grams and networks, so that right candidates are likely. Then the
/// temperature and the share left over, so that the best one's probability is the chance that it is right.
pub(super) fn fit(trials: &[Trial], start: Mixture) -> Mixture {
    let loss = |probability: f64| -probability.max(1e-6).ln();
    let scaled = |[first, second]: [f64; 2], mixture: Mixture| Mixture {
        weights: [mixture.weights[0] * first.exp() as f32, mixture.weights[1] * second.exp() as f32],
        ..mixture
    };
    let balance = minimise(|point| {
        let mixture = scaled(point, start);
        trials.iter().filter_map(|trial| trial.right(&mixture)).map(loss).sum()
    });
    let tempered = |[heat, odds]: [f64; 2]| Mixture {
        elsewhere: (start.elsewhere * (3.0 * odds).exp() as f32).min(0.9),
        ..scaled([heat; 2], scaled(balance, start))
    };
    tempered(minimise(|point| {
        let mixture = tempered(point);
        let verdicts = trials.iter().map(|trial| trial.best(&mixture));
        verdicts
            .map(|(probability, is_right)| loss(if is_right { probability } else { 1.0 - probability }))
            .sum()
    }))
}

/// Compass search for the least `loss`, with a pull towards the origin, within 2 of it.
fn minimise(loss: impl Fn([f64; 2]) -> f64) -> [f64; 2] {
    let cost = |point: [f64; 2]| loss(point) + PRIOR * (point[0].powi(2) + point[1].powi(2));
    let (mut point, mut least, mut stride) = ([0.0f64; 2], cost([0.0; 2]), 0.25f64);
    while stride > 0.02 {
        let around = [[stride, 0.0], [-stride, 0.0], [0.0, stride], [0.0, -stride]]
            .map(|[x, y]| [point[0] + x, point[1] + y]);
        let allowed = around.into_iter().filter(|point| point.iter().all(|side| side.abs() <= 2.0));
        match allowed.map(|point| (point, cost(point))).find(|next| next.1 < least) {
            Some(better) => (point, least) = better,
            None => stride /= 2.0,
        }
    }
    point
}
