//! Following a live log, an event at a time.

use fsinfer::machine::acceptor::{Monitor as Borrowing, MonitorLimits};
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::model::Model;
use crate::plain;

self_cell::self_cell!(
    struct Owning {
        owner: fsinfer::Model,
        #[not_covariant]
        dependent: Borrowing,
    }
);

#[pyclass(module = "fsinfer._core")]
pub(crate) struct Monitor(Owning);

#[pymethods]
impl Monitor {
    #[new]
    fn new(
        model: &Model,
        max_cases: Option<std::num::NonZeroUsize>,
        idle: Option<std::num::NonZeroU64>,
    ) -> PyResult<Self> {
        let cases = max_cases.map_or(MonitorLimits::default().cases, usize::from);
        let limits = MonitorLimits { cases, idle: idle.map(u64::from) };
        Owning::try_new(model.0.clone(), |model| Borrowing::new(model, limits)).map(Self).or_raise()
    }

    fn event(&mut self, py: Python, case: &str, event: &str) -> PyResult<Py<PyAny>> {
        let mut reports = Vec::new();
        self.0.with_dependent_mut(|_, monitor| monitor.event(case, event, &mut reports));
        plain(py, &reports)
    }

    fn finish(&mut self, py: Python) -> PyResult<Py<PyAny>> {
        plain(py, &self.0.with_dependent_mut(|_, monitor| monitor.finish()))
    }
}
