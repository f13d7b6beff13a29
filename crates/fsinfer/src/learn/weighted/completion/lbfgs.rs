//! Unconstrained minimisation by limited-memory BFGS.
//!
//! The two-loop recursion runs on the inner products of the past steps, not on the steps themselves.
//! An iteration then reads the history in two passes, which threads share, and reads half as much
//! because the history is in single precision.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch};
use fsinfer_numeric::dot;
use rayon::prelude::*;

use crate::Control;

/// The number of past steps that estimate the curvature.
const MEMORY: usize = 8;
const MOST_HALVINGS: usize = 30;
/// The coordinates in one task. Sums are taken by task and then in order, whatever the threads.
const TASK: usize = 4096;

/// A point, and the gradient there.
#[derive(Clone)]
struct Place {
    point: Vec<f64>,
    gradient: Vec<f64>,
}

/// One past step s, and the change y of the gradient over it.
#[derive(Default)]
struct Curvature {
    s: Vec<f32>,
    y: Vec<f32>,
    /// s·g and y·g, for the present gradient g.
    on_gradient: [f64; 2],
    /// s′·y and y′·y for this step itself, and then for each earlier one, newest first.
    on_y: Vec<[f64; 2]>,
}

/// Moves `point` downhill for at most `iterations` steps, or until one gains no more than `tolerance`
/// times the value, or it is told to stop. `objective` writes the gradient at a point, and returns the value.
pub(super) fn minimise(
    point: Vec<f64>,
    iterations: usize,
    tolerance: f64,
    mut objective: impl FnMut(&[f64], &mut [f64]) -> f64,
    control: &Control,
) -> Vec<f64> {
    let mut here = Place { gradient: vec![0.0; point.len()], point };
    let mut value = objective(&here.point, &mut here.gradient);
    let (mut next, mut history) = (here.clone(), VecDeque::new());
    for _ in 0..iterations {
        let mut slope = newton_step(&here, &history, &mut next.point);
        let accepted = (0..MOST_HALVINGS).take_while(|_| !control.should_stop()).find_map(|_| {
            let lower = objective(&next.point, &mut next.gradient);
            if lower <= value + 1e-4 * slope.min(0.0) {
                return Some(lower);
            }
            slope /= 2.0;
            next.point.iter_mut().zip(&here.point).for_each(|(far, near)| *far = 0.5 * (*far + near));
            None
        });
        let Some(lower) = accepted else { break };
        if value - lower <= tolerance * value.abs() {
            return next.point;
        }
        remember(&mut history, &here, &next);
        (here, next, value) = (next, here, lower);
    }
    here.point
}

/// The two-loop recursion: the gradient times the estimated inverse Hessian, as a factor on the
/// gradient and one on each s and y of the `history`, which is newest first.
fn two_loops(history: &VecDeque<Curvature>) -> (f64, Vec<[f64; 2]>) {
    let Some(newest) = history.front() else { return (1.0, Vec::new()) };
    let (count, scale) = (history.len(), newest.on_y[0][0] / newest.on_y[0][1]);
    let s_y = |older: usize, newer: usize| history[newer].on_y[older - newer][0];
    let y_y = |a: usize, b: usize| history[a.min(b)].on_y[a.abs_diff(b)][1];
    let mut alphas = vec![0.0; count];
    for i in 0..count {
        let taken: f64 = (0..i).map(|j| alphas[j] * s_y(i, j)).sum();
        alphas[i] = (history[i].on_gradient[0] - taken) / s_y(i, i);
    }
    let mut factors: Vec<[f64; 2]> = alphas.iter().map(|alpha| [0.0, -scale * alpha]).collect();
    for i in (0..count).rev() {
        let along_y: f64 = (0..count).map(|j| factors[j][1] * y_y(i, j)).sum();
        let along_s: f64 = (i + 1..count).map(|j| factors[j][0] * s_y(j, i)).sum();
        factors[i][0] = alphas[i] - (scale * history[i].on_gradient[1] + along_y + along_s) / s_y(i, i);
    }
    (scale, factors)
}

/// Sets `next` to the end of a full step from `here`, and returns the step times the gradient.
fn newton_step(here: &Place, history: &VecDeque<Curvature>, next: &mut [f64]) -> f64 {
    #[inline(always)]
    fn subtract(step: &mut [f64], [on_s, on_y]: [f64; 2], s: &[f32], y: &[f32]) {
        for ((step, &s), &y) in step.iter_mut().zip(s).zip(y) {
            *step -= on_s * f64::from(s) + on_y * f64::from(y);
        }
    }
    let (scale, factors) = two_loops(history);
    let slopes = next.par_chunks_mut(TASK).enumerate().map(|(task, step)| {
        let (at, level) = (task * TASK, Level::new());
        let gradient = &here.gradient[at..][..step.len()];
        step.iter_mut().zip(gradient).for_each(|(step, slope)| *step = -scale * slope);
        for (past, &factors) in history.iter().zip(&factors) {
            dispatch!(level, _simd => subtract(step, factors, &past.s[at..], &past.y[at..]));
        }
        let slope = dot(step, gradient);
        step.iter_mut().zip(&here.point[at..]).for_each(|(step, start)| *step += start);
        slope
    });
    slopes.collect::<Vec<_>>().iter().sum()
}

/// Adds the step from `here` to `next` to the `history`, unless its curvature is not positive, and
/// brings the inner products up to date.
fn remember(history: &mut VecDeque<Curvature>, here: &Place, next: &Place) {
    let mut new = history.split_off(history.len().min(MEMORY - 1)).pop_back().unwrap_or_default();
    new.s.resize(here.point.len(), 0.0);
    new.y.resize(here.point.len(), 0.0);
    let tasks = new.s.par_chunks_mut(TASK).zip(new.y.par_chunks_mut(TASK)).enumerate();
    let parts = tasks.map(|(task, (s, y))| {
        let span = task * TASK..task * TASK + s.len();
        let [before, after] = [here, next].map(|place| &place.gradient[span.clone()]);
        difference(s, &next.point[span.clone()], &here.point[span.clone()]);
        difference(y, after, before);
        let earlier =
            history.iter().map(|past| products(&past.s[span.clone()], &past.y[span.clone()], after));
        [products(s, y, before), products(s, y, after)].into_iter().chain(earlier).collect()
    });
    let parts: Vec<Vec<[f64; 2]>> = parts.collect();
    let total = |index: usize| [0, 1].map(|side| parts.iter().map(|part| part[index][side]).sum::<f64>());
    // y is a difference of gradients, so its products are differences of theirs.
    let change = |before: [f64; 2], after: [f64; 2]| [after[0] - before[0], after[1] - before[1]];
    (new.on_gradient, new.on_y) = (total(1), vec![change(total(0), total(1))]);
    for (past, after) in history.iter_mut().zip((2..).map(total)) {
        new.on_y.push(change(std::mem::replace(&mut past.on_gradient, after), after));
    }
    if new.on_y[0].iter().all(|&product| product > 0.0) {
        history.push_front(new);
    }
}

fn difference(out: &mut [f32], after: &[f64], before: &[f64]) {
    out.iter_mut()
        .zip(after.iter().zip(before))
        .for_each(|(out, (after, before))| *out = (after - before) as f32);
}

/// s·g and y·g.
fn products(s: &[f32], y: &[f32], g: &[f64]) -> [f64; 2] {
    #[inline(always)]
    fn product(a: &[f32], b: &[f64]) -> f64 {
        const LANES: usize = 32;
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += f64::from(a[lane]) * b[lane];
            }
        }
        a_rest.iter().zip(b_rest).map(|(&a, b)| f64::from(a) * b).chain(sums).sum()
    }
    dispatch!(Level::new(), _simd => [product(s, g), product(y, g)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_curved_valleys_to_the_bottom_in_few_steps() {
        let valleys = |point: &[f64], gradient: &mut [f64]| {
            let each = point.chunks(2).zip(gradient.chunks_mut(2)).map(|(point, gradient)| {
                let (along, across) = (1.0 - point[0], point[1] - point[0] * point[0]);
                gradient.copy_from_slice(&[-2.0 * along - 400.0 * point[0] * across, 200.0 * across]);
                along * along + 100.0 * across * across
            });
            each.sum()
        };
        for copies in [1, TASK + 3] {
            let point = minimise([-0.5, 0.5].repeat(copies), 60, 1e-10, valleys, &Control::default());
            assert!(point.iter().all(|value| (value - 1.0).abs() < 1e-6), "{:?}", &point[..2]);
        }
    }
}
