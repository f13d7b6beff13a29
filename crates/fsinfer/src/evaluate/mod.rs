//! Held-out splits, and measures of a model on examples.

mod anomalies;
mod measure;
mod split;

pub use anomalies::{AnomalyRates, Rate, anomaly_rates};
pub use measure::{Evaluation, Mistake, edit_distance, evaluate};
pub use split::{folds, hold_out};
