//! Line charts of the course of learning.

use askama::Template;
use fsinfer::model::Record;
use serde::de::DeserializeOwned;

use crate::layout::Point;
use crate::svg::{BLUE, INK, ORANGE};

// The edges of the plotting area.
const LEFT: f64 = 66.0;
const RIGHT: f64 = 466.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 214.0;
const FRAME: [[f64; 2]; 2] = [[LEFT, RIGHT], [BOTTOM, TOP]];

#[derive(Template)]
#[template(path = "chart.svg")]
pub(crate) struct Chart {
    pub title: &'static str,
    pub remark: &'static str,
    axes: [&'static str; 2],
    /// The position and the text of each tick, on either axis.
    ticks: [Vec<(f64, String)>; 2],
    curves: Vec<Curve>,
}

struct Curve {
    name: &'static str,
    colour: &'static str,
    points: Vec<Point>,
}

/// A range that starts and ends at round numbers.
struct Scale {
    first: f64,
    step: f64,
    steps: f64,
}

impl Scale {
    fn over(values: impl Iterator<Item = f64> + Clone, least_step: f64) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let rough = ((high - low) / 5.0).max(least_step).max(high.abs() * 1e-6);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power;
        let first = (low / step).floor() * step;
        Self { first, step, steps: ((high - first) / step).ceil().clamp(1.0, 10.0) }
    }

    fn position(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        (10.0 * (from + (to - from) * (value - self.first) / (self.step * self.steps))).round() / 10.0
    }

    fn ticks(&self, frame: [f64; 2], text: impl Fn(f64, usize) -> String) -> Vec<(f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (0..=self.steps as u32).map(|tick| self.first + f64::from(tick) * self.step + 0.0);
        values.map(|value| (self.position(value, frame), text(value, decimals))).collect()
    }
}

fn plain(value: f64, decimals: usize) -> String {
    if value.abs() >= 1e7 { format!("{value:.2e}") } else { format!("{value:.decimals$}") }
}

fn power_of_ten(exponent: f64, _decimals: usize) -> String {
    if exponent.abs() > 3.0 {
        format!("1e{exponent}")
    } else {
        plain(10f64.powf(exponent), (-exponent).max(0.0) as usize)
    }
}

/// What a chart shows, besides its numbers.
struct Subject {
    title: &'static str,
    remark: &'static str,
    axes: [&'static str; 2],
    /// The `x` of the first value.
    first: u32,
    is_logarithmic: bool,
}

const CODE_LENGTHS: Subject = Subject {
    title: "Code length",
    remark: "A smaller machine takes fewer bits to describe, and the data given it take more. Learning lowers their sum.",
    axes: ["step", "bits"],
    first: 0,
    is_logarithmic: false,
};

const SINGULAR_VALUES: Subject = Subject {
    title: "Singular values",
    remark: "Of the Hankel matrix. A sharp drop after the n-th suggests a machine of n states.",
    axes: ["rank", "singular value"],
    first: 1,
    is_logarithmic: true,
};

const LEARNING_CURVE: Subject = Subject {
    title: "Learning curve",
    remark: "A curve that is still rising at its end would gain from more rounds.",
    axes: ["round", "log-likelihood"],
    first: 1,
    is_logarithmic: false,
};

impl Subject {
    fn chart(&self, series: Vec<(&'static str, Vec<f64>)>) -> Option<Chart> {
        let point = |(x, y): (u32, f64)| {
            let y = if self.is_logarithmic { y.log10() } else { y };
            (y.abs() < 1e300).then_some([f64::from(x), y])
        };
        let curve = |((name, values), colour): ((_, Vec<f64>), _)| Curve {
            name,
            colour,
            points: (self.first..).zip(values).filter_map(point).collect(),
        };
        let mut curves: Vec<Curve> = series.into_iter().zip([BLUE, ORANGE, INK]).map(curve).collect();
        let points = curves.iter().flat_map(|curve| &curve.points);
        curves.first()?.points.get(1)?;
        let least_steps = [1.0, if self.is_logarithmic { 1.0 } else { 1e-6 }];
        let scales =
            [0, 1].map(|axis| Scale::over(points.clone().map(|point| point[axis]), least_steps[axis]));
        for point in curves.iter_mut().flat_map(|curve| &mut curve.points) {
            *point = [0, 1].map(|axis| scales[axis].position(point[axis], FRAME[axis]));
        }
        let ticks = [
            scales[0].ticks(FRAME[0], plain),
            scales[1].ticks(FRAME[1], if self.is_logarithmic { power_of_ten } else { plain }),
        ];
        Some(Chart { title: self.title, remark: self.remark, axes: self.axes, ticks, curves })
    }
}

/// The list called `name` in the history of `record`; empty if there is none.
pub(crate) fn history<T: DeserializeOwned>(record: &Record, name: &str) -> Vec<T> {
    record.history.get(name).and_then(|list| serde_json::from_value(list.clone()).ok()).unwrap_or_default()
}

/// A chart for each list of two or more numbers in the history of `record`.
pub(crate) fn charts(record: &Record) -> Vec<Chart> {
    let lengths: Vec<[f64; 2]> = history(record, "code_lengths");
    let bits = |part: fn(&[f64; 2]) -> f64| lengths.iter().map(part).collect();
    let parts = vec![
        ("machine", bits(|bits| bits[0])),
        ("data", bits(|bits| bits[1])),
        ("total", bits(|bits| bits[0] + bits[1])),
    ];
    let charts = [
        CODE_LENGTHS.chart(parts),
        SINGULAR_VALUES.chart(vec![("", history(record, "singular_values"))]),
        LEARNING_CURVE.chart(vec![("", history(record, "learning_curve"))]),
    ];
    charts.into_iter().flatten().collect()
}
