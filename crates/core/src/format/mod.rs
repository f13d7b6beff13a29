//! The model file. Other tools' formats are in [`graph`](crate::graph).

pub(crate) mod model_file;
pub mod wire;
