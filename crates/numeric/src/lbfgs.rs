//! Unconstrained minimisation by limited-memory BFGS.

use std::collections::VecDeque;

use crate::{add_scaled, dot};

const MEMORY: usize = 8;
const MOST_HALVINGS: usize = 30;

/// One past step: the move, the change of gradient, and their inner product.
struct Curvature {
    step: Vec<f64>,
    change: Vec<f64>,
    product: f64,
}

/// Moves `point` downhill for at most `iterations` steps, or until no step helps or `stop` says
/// so. `objective` returns its value and gradient. Returns the last value.
pub fn minimise(
    point: &mut Vec<f64>,
    iterations: usize,
    mut objective: impl FnMut(&[f64]) -> (f64, Vec<f64>),
    stop: impl Fn() -> bool,
) -> f64 {
    let (mut value, mut gradient) = objective(point);
    let mut history = VecDeque::new();
    for _ in (0..iterations).take_while(|_| !stop()) {
        let uphill = newton_step(&gradient, &history);
        let slope = dot(&uphill, &gradient);
        let mut lengths = (0..MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings as i32));
        let accepted = lengths.find_map(|length| {
            let mut trial = point.clone();
            add_scaled(&mut trial, -length, &uphill);
            let (lower, gradient) = objective(&trial);
            (lower <= value - 1e-4 * length * slope).then_some((trial, lower, gradient))
        });
        let Some((next, lower, next_gradient)) = accepted else { break };
        let (step, change) = (difference(&next, point), difference(&next_gradient, &gradient));
        let product = dot(&step, &change);
        if product > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front(Curvature { step, change, product });
        }
        let settled = value - lower <= 1e-10 * value.abs();
        (*point, value, gradient) = (next, lower, next_gradient);
        if settled {
            break;
        }
    }
    value
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The gradient times the estimated inverse Hessian, by the two-loop recursion. Newest step first.
fn newton_step(gradient: &[f64], history: &VecDeque<Curvature>) -> Vec<f64> {
    let mut result = gradient.to_vec();
    let mut shares = Vec::with_capacity(history.len());
    for past in history {
        let share = dot(&past.step, &result) / past.product;
        add_scaled(&mut result, -share, &past.change);
        shares.push(share);
    }
    if let Some(last) = history.front() {
        let scale = last.product / dot(&last.change, &last.change);
        result.iter_mut().for_each(|value| *value *= scale);
    }
    for (past, share) in history.iter().zip(shares).rev() {
        let correction = share - dot(&past.change, &result) / past.product;
        add_scaled(&mut result, correction, &past.step);
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_follows_a_curved_valley_to_the_bottom() {
        let valley = |point: &[f64]| {
            let (along, across) = (1.0 - point[0], point[1] - point[0] * point[0]);
            let gradient = vec![-2.0 * along - 400.0 * point[0] * across, 200.0 * across];
            (along * along + 100.0 * across * across, gradient)
        };
        let mut point = vec![-1.2, 1.0];
        super::minimise(&mut point, 1000, valley, || false);
        assert!(point.iter().all(|value| (value - 1.0).abs() < 1e-6), "{point:?}");
    }
}
