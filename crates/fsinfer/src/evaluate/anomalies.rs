//! How well a model of normal traces finds abnormal ones.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::measure::{accepts, ratio};
use crate::Model;
use crate::sample::read::{Row, RowList};

/// How many traces a model rejected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    /// The number of traces.
    pub traces: usize,
    /// The number rejected.
    pub rejected: usize,
    /// Their ratio, if there are any traces.
    pub rate: Option<f64>,
}

/// The false alarms and the anomalies found, on all traces and on those not seen in training.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AnomalyRates {
    /// The number of traces in both files.
    pub examples: usize,
    /// The share of them that were judged rightly.
    pub accuracy: f64,
    /// Among normal traces.
    pub false_alarms: Rate,
    /// Among abnormal traces.
    pub found: Rate,
    /// Among normal traces that the training data lack, if those were given.
    pub false_alarms_unseen: Option<Rate>,
    /// Among abnormal traces that the training data lack, if those were given.
    pub found_unseen: Option<Rate>,
}

/// Runs `model` on `normal` and `abnormal` traces, on all cores.
pub fn anomaly_rates(
    model: &Model,
    normal: &RowList,
    abnormal: &RowList,
    training: Option<&RowList>,
) -> AnomalyRates {
    let symbols = |row: &Row| model.read_input(&row.input).ok();
    let seen: Option<FxHashSet<_>> =
        training.map(|rows| rows.iter().filter_map(|row| symbols(&row)).collect());
    let [(false_alarms, false_alarms_unseen), (found, found_unseen)] = [normal, abnormal].map(|rows| {
        let rejected: Vec<bool> = rows.par_iter().map(|row| !accepts(model, &row.input)).collect();
        let rate = |counts: &dyn Fn(&Row) -> bool| {
            let counted = rows.iter().zip(&rejected).filter(|(row, _)| counts(row));
            let (traces, rejected) =
                counted.fold((0, 0), |sum, (_, &rejected)| (sum.0 + 1, sum.1 + usize::from(rejected)));
            Rate { traces, rejected, rate: ratio(rejected, traces) }
        };
        let unseen =
            seen.as_ref().map(|seen| rate(&|row| symbols(row).is_none_or(|trace| !seen.contains(&trace))));
        (rate(&|_| true), unseen)
    });
    let examples = normal.len() + abnormal.len();
    let accuracy = ratio(normal.len() - false_alarms.rejected + found.rejected, examples).unwrap_or(0.0);
    AnomalyRates { examples, accuracy, false_alarms, found, false_alarms_unseen, found_unseen }
}
