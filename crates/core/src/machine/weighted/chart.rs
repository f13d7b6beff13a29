//! The inside pass over one string, for its weight or its best parse.

use super::Rules;
use super::scaled::{NOTHING, add_scaled, power_of_two, rescale};
use crate::Symbol;

/// How a chart combines the parses of a span.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parses {
    All,
    Best,
}

impl Parses {
    /// Combines `total` with `factor` times `term`.
    #[inline(always)]
    fn combine(self, total: &mut [f64], factor: f64, term: &[f64]) {
        match self {
            _ if factor == 0.0 => {}
            Self::All => add_scaled(total, factor, term),
            Self::Best => total.iter_mut().zip(term).for_each(|(best, term)| *best = best.max(factor * term)),
        }
    }
}

/// A span that has a parse.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub end: usize,
    pub exponent: i32,
    /// Where its vector lies.
    at: usize,
}

/// The scaled inside vectors of the spans that have a parse.
pub(super) struct Chart {
    states: usize,
    /// The spans from each position, shortest first.
    from: Vec<Vec<Span>>,
    vectors: Vec<f64>,
}

impl Chart {
    /// O(length³ × states²) at worst, and O(length²) when few spans have a parse.
    pub fn new(rules: &Rules, string: &[Symbol], parses: Parses) -> Self {
        let states = rules.states();
        let mut chart = Self { states, from: vec![Vec::new(); string.len()], vectors: Vec::new() };
        let (mut pairs, mut inside) = (vec![0.0; states * states], vec![0.0; states]);
        let mut ending: Vec<Option<Span>> = vec![None; string.len()];
        for (start, end) in (1..=string.len()).flat_map(|end| (0..end).rev().map(move |start| (start, end))) {
            let splits = chart.from[start].iter().filter_map(|left| Some((left, ending[left.end]?)));
            let mut top = splits.clone().map(|(left, right)| left.exponent + right.exponent).max();
            if start + 1 == end {
                inside.copy_from_slice(&rules.letters[string[start].index() * states..][..states]);
                top = Some(0);
            } else if let Some(top) = top {
                pairs.fill(0.0);
                for (left, right) in splits {
                    let factor = power_of_two(left.exponent + right.exponent - top);
                    let right = chart.vector(&right);
                    for (state, &weight) in chart.vector(left).iter().enumerate() {
                        parses.combine(&mut pairs[state * states..], factor * weight, right);
                    }
                }
                inside.fill(0.0);
                for (pair, &weight) in pairs.iter().enumerate() {
                    parses.combine(&mut inside, weight, &rules.binary[pair * states..]);
                }
            }
            let exponent = top.map(|top| rescale(&mut inside, top)).filter(|&exponent| exponent != NOTHING);
            ending[start] = exponent.map(|exponent| Span { end, exponent, at: chart.vectors.len() });
            if let Some(span) = ending[start] {
                chart.from[start].push(span);
                chart.vectors.extend_from_slice(&inside);
            }
        }
        chart
    }

    pub fn vector(&self, span: &Span) -> &[f64] {
        &self.vectors[span.at..][..self.states]
    }

    pub fn span(&self, start: usize, end: usize) -> Option<&Span> {
        let spans = self.from.get(start)?;
        spans.binary_search_by_key(&end, |span| span.end).ok().map(|at| &spans[at])
    }

    /// The ways to cut a span into two that have parses.
    pub fn splits(&self, start: usize, end: usize) -> impl Iterator<Item = (&Span, &Span)> {
        self.from[start].iter().filter_map(move |left| Some((left, self.span(left.end, end)?)))
    }
}
