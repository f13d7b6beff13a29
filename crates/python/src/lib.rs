//! `fsinfer._core`: the library, for the Python package that wraps it.
//!
//! Arguments arrive in the few shapes that `fsinfer/_data.py` gives them, and results leave as
//! plain lists and dictionaries. `fsinfer/_core.pyi` has the signatures.

mod apply;
mod data;
mod error;
mod learn;
mod model;
mod run;
mod solve;
mod watch;

use pyo3::prelude::*;

/// `value` as lists, dictionaries, numbers and strings.
fn plain(py: Python, value: &impl serde::Serialize) -> PyResult<Py<PyAny>> {
    Ok(pythonize::pythonize(py, value)?.unbind())
}

#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::learn::{align, audit, learn, methods};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::solve::Solver;
    #[pymodule_export]
    use crate::watch::Monitor;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| fsinfer_cli::run(words))
    }
}
