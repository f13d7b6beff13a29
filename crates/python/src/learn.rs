//! The verbs that take examples and no model.

use fsinfer::catalog::{self, OptionSpec, OptionType};
use fsinfer::learn::semidet::SdtLearner;
use fsinfer::sample::DataKind;
use fsinfer::{Control, Error, Learner, Result, Sample, choose};
use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use crate::data::Data;
use crate::error::OrRaise;
use crate::model::Model;
use crate::plain;
use crate::run::{Finished, Run};

/// The model, and the exception of a signal that cut learning short; at least one of them.
#[pyfunction]
pub(crate) fn learn(
    py: Python,
    data: Data,
    method: Option<&str>,
    options: &Bound<PyAny>,
    oracle: Option<Py<PyAny>>,
    run: Run,
) -> PyResult<(Option<Model>, Option<PyErr>)> {
    let options: Map<String, Value> = pythonize::depythonize(options)?;
    let method = method.map(catalog::method).transpose().or_raise()?;
    method.iter().try_for_each(|method| method.check_options(&options)).or_raise()?;
    let mut raised = None;
    let Finished { result, signal } = run.attend(py, |control| {
        let sample = data.sample(method.map_or(&[], |method| method.takes))?;
        match (method, &oracle) {
            (_, Some(oracle)) => learn_by_asking(oracle, options, &sample, control, &mut raised),
            (Some(method), None) => method.learn(&options, &sample, control),
            (None, None) => choose::learn(&sample, control),
        }
    })?;
    match (raised, signal) {
        (Some(raised), _) => Err(raised),
        (None, None) => Ok((Some(Model(result.or_raise()?)), None)),
        (None, signal) => Ok((result.ok().map(Model), signal)),
    }
}

/// Learns with a Python function as the oracle. Its exception ends the run, and is left in `raised`.
fn learn_by_asking(
    oracle: &Py<PyAny>,
    options: Map<String, Value>,
    sample: &Sample,
    control: &Control,
    raised: &mut Option<PyErr>,
) -> Result<fsinfer::Model> {
    let learner: SdtLearner = serde_json::from_value(options.into())
        .map_err(|cause| Error::Usage(format!("an option of {}: {cause}", SdtLearner::NAME)))?;
    learner.learn_with_oracle(sample, control, |input, output| {
        Python::attach(|py| oracle.call1(py, (input, output))?.is_truthy(py)).map_err(|exception| {
            *raised = Some(exception);
            Error::Data("the oracle raised an exception".into())
        })
    })
}

#[pyfunction]
pub(crate) fn methods(py: Python) -> PyResult<Py<PyAny>> {
    let option = |OptionSpec { name, help, value_type, default, min, max }| {
        let (kind, choices) = match value_type {
            OptionType::Flag => ("bool", Vec::new()),
            OptionType::Integer => ("int", Vec::new()),
            OptionType::Number => ("float", Vec::new()),
            OptionType::Text => ("str", Vec::new()),
            OptionType::Choice(choices) => ("str", choices),
        };
        (
            name,
            json!({ "help": help, "type": kind, "choices": choices, "default": default, "min": min, "max": max }),
        )
    };
    let method = |method: &catalog::Method| {
        let takes: Vec<String> = method.takes.iter().map(DataKind::to_string).collect();
        let options: Map<_, _> = method.options().into_iter().map(option).collect();
        (method.name.to_owned(), json!({ "summary": method.summary(), "takes": takes, "options": options }))
    };
    plain(py, &catalog::methods().map(method).collect::<Map<_, _>>())
}

#[pyfunction]
pub(crate) fn align(py: Python, data: Data, run: Run) -> PyResult<Py<PyAny>> {
    let job = |control: &Control| {
        Ok(Vec::from_iter(fsinfer::align::aligned(&data.sample(&[DataKind::Pairs])?, control)?))
    };
    plain(py, &run.complete(py, job)?)
}

#[pyfunction]
pub(crate) fn audit(py: Python, data: Data, run: Run) -> PyResult<Py<PyAny>> {
    plain(
        py,
        &run.complete(py, |control| fsinfer::dictionary::audit(&data.sample(&[DataKind::Pairs])?, control))?,
    )
}
