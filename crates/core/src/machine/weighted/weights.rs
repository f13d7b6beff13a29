//! The linear representation that automata, transducers and linear grammars share.

use rand::RngExt;

use super::scaled::{add_product, add_scaled, dot, rescale, times_column};
use super::{MAX_DRAW, MAX_STATES, endless_draw};
use crate::format::wire::{Reader, Writer, ensure};
use crate::machine::Size;
use crate::{Result, Rng};

/// Vectors α and β and a square matrix for each label. The labels σ₁…σₙ weigh αᵀ M(σ₁)…M(σₙ) β.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// α: the weight of starting in each state. There is at least one.
    pub initial: Vec<f64>,
    /// The matrices, end to end, each by rows.
    pub arcs: Vec<f64>,
    /// β: the weight of stopping in each state.
    pub stops: Vec<f64>,
}

impl Weights {
    /// All weights zero.
    pub fn zeros(states: usize, labels: usize) -> Self {
        Self {
            initial: vec![0.0; states],
            arcs: vec![0.0; labels * states * states],
            stops: vec![0.0; states],
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.initial.len()
    }

    /// The matrix of `label`.
    pub fn matrix(&self, label: usize) -> &[f64] {
        let area = self.states().pow(2);
        &self.arcs[label * area..][..area]
    }

    /// The matrix of each label.
    pub fn matrices(&self) -> std::slice::ChunksExact<'_, f64> {
        self.arcs.chunks_exact(self.states().pow(2))
    }

    /// Every weight.
    pub fn all(&self) -> impl Iterator<Item = f64> {
        self.initial.iter().chain(&self.arcs).chain(&self.stops).copied()
    }

    /// Whether every weight is a finite number.
    pub fn is_finite(&self) -> bool {
        self.all().all(f64::is_finite)
    }

    /// Whether any weight is negative.
    pub(super) fn is_signed(&self) -> bool {
        self.all().any(|weight| weight < 0.0)
    }

    /// The sum of the matrices of `labels`.
    pub fn sum(&self, labels: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut sum = vec![0.0; self.states().pow(2)];
        labels.for_each(|label| add_scaled(&mut sum, 1.0, self.matrix(label)));
        sum
    }

    /// The weight of one sequence of labels. It is not scaled, so long ones underflow.
    pub fn weight(&self, labels: impl Iterator<Item = usize>) -> f64 {
        dot(&labels.fold(self.initial.clone(), |row, label| self.step(&row, label)), &self.stops)
    }

    /// `row` times the matrix of `label`.
    pub fn step(&self, row: &[f64], label: usize) -> Vec<f64> {
        let mut next = vec![0.0; self.states()];
        add_product(&mut next, 1.0, row, self.matrix(label));
        next
    }

    /// The sums over all sequences, unless they diverge. O(states³).
    pub fn totals(&self) -> Option<Totals> {
        let states = self.states();
        let closure = closure(self.sum(0..self.matrices().len()), states)?;
        let ahead: Vec<f64> = times_column(&closure, &self.stops).collect();
        let mut visits = vec![0.0; states];
        add_product(&mut visits, 1.0, &self.initial, &closure);
        let by_label = self.matrices().map(|matrix| times_column(matrix, &ahead).collect());
        let columns: Vec<Vec<f64>> = by_label.chain([self.stops.clone()]).collect();
        let next = (0..states).flat_map(|state| columns.iter().map(move |column| column[state])).collect();
        let totals = Totals { mass: dot(&self.initial, &ahead), ahead, visits, next };
        (totals.mass > 0.0 && totals.mass.is_finite()).then_some(totals)
    }

    /// The arcs that weigh anything: label, source, target and weight.
    pub(super) fn each_arc(&self) -> impl Iterator<Item = (usize, usize, usize, f64)> {
        let states = self.states();
        let arcs = self.arcs.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        arcs.map(move |(at, &weight)| (at / states / states, at / states % states, at % states, weight))
    }

    pub(super) fn size(&self) -> Size {
        Size { states: self.states(), transitions: self.each_arc().count() }
    }

    /// Draws labels one at a time, each by its probability after those before it.
    pub(super) fn draw(&self, totals: &Totals, rng: &mut Rng) -> Result<Vec<usize>> {
        let (mut row, mut labels, mut chances) = (self.initial.clone(), Vec::new(), Vec::new());
        while labels.len() < MAX_DRAW {
            totals.predict(&row, &mut chances);
            match choose(chances.iter().copied(), rng) {
                Some(label) if label + 1 < chances.len() => {
                    labels.push(label);
                    row = self.step(&row, label);
                    rescale(&mut row, 0);
                }
                _ => return Ok(labels),
            }
        }
        Err(endless_draw())
    }

    pub(super) fn save(&self, out: &mut Writer) {
        [&self.initial, &self.arcs, &self.stops].into_iter().for_each(|table| out.block(table));
    }

    pub(super) fn load(input: &mut Reader, labels: usize) -> Result<Self> {
        let weights = Self { initial: input.block()?, arcs: input.block()?, stops: input.block()? };
        let states = weights.states();
        ensure((1..=MAX_STATES).contains(&states), "its number of states is out of range")?;
        let fits = weights.stops.len() == states && weights.arcs.len() == labels * states * states;
        ensure(fits, "its tables differ in size")?;
        ensure(weights.is_finite(), "a weight is not a number")?;
        Ok(weights)
    }
}

/// Sums of [`Weights`] over all sequences, with M the sum of the matrices.
#[derive(Clone, Debug)]
pub struct Totals {
    /// The weight of all sequences together.
    pub mass: f64,
    /// (I − M)⁻¹ β: the weight of all ways to finish from each state.
    pub ahead: Vec<f64>,
    /// αᵀ (I − M)⁻¹: the weight of all ways to reach each state.
    pub visits: Vec<f64>,
    /// For each state, the weight of finishing by way of each label, and last of stopping at once.
    pub next: Vec<f64>,
}

impl Totals {
    /// Sets `chances` to the probability of each label, and last of stopping, after the forward
    /// vector `row`. Negative ones are clipped to zero; all are zero if nothing can follow.
    pub(super) fn predict(&self, row: &[f64], chances: &mut Vec<f64>) {
        chances.clear();
        chances.resize(self.next.len() / row.len(), 0.0);
        add_product(chances, dot(row, &self.ahead).signum(), row, &self.next);
        chances.iter_mut().for_each(|chance| *chance = chance.max(0.0));
        let total: f64 = chances.iter().sum();
        if total.is_normal() {
            chances.iter_mut().for_each(|chance| *chance /= total);
        } else {
            chances.fill(0.0);
        }
    }
}

/// Draws a position in proportion to its weight, if any weight is positive.
pub(super) fn choose(weights: impl Iterator<Item = f64> + Clone, rng: &mut Rng) -> Option<usize> {
    let positive = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
    let mut rest = rng.random::<f64>() * positive.clone().map(|(_, weight)| weight).sum::<f64>();
    let mut chosen = None;
    for (index, weight) in positive {
        (chosen, rest) = (Some(index), rest - weight);
        if rest < 0.0 {
            break;
        }
    }
    chosen
}

/// (I − `matrix`)⁻¹, the sum of its powers, by Gauss-Jordan elimination. `None` if it is singular.
pub(super) fn closure(matrix: Vec<f64>, side: usize) -> Option<Vec<f64>> {
    let unit = |row: usize| (0..side).map(move |column| f64::from(row == column));
    let mut rows: Vec<Vec<f64>> = (matrix.chunks_exact(side).enumerate())
        .map(|(row, line)| unit(row).zip(line).map(|(one, entry)| one - entry).chain(unit(row)).collect())
        .collect();
    for column in 0..side {
        let best = (column..side).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs()))?;
        rows.swap(column, best);
        let pivot: Vec<f64> = rows[column].iter().map(|entry| entry / rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column];
            add_product(row, -1.0, &[factor], &pivot);
        }
        rows[column] = pivot;
    }
    let inverse: Vec<f64> = rows.iter().flat_map(|row| &row[side..]).copied().collect();
    inverse.iter().all(|entry| entry.is_finite()).then_some(inverse)
}
