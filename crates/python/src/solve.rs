//! The solver of word equations, which takes pairs at any time.

use std::path::PathBuf;

use fsinfer::sample::DataKind;
use fsinfer::solve::{self, Counted, Options, Shape, Solution};
use fsinfer::symbols::{Alphabet, Spelling, Split};
use fsinfer::{Control, Result, Sample};
use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use crate::data::Data;
use crate::error::OrRaise;
use crate::model::Model;
use crate::plain;
use crate::run::{Run, collect};

/// The options of `solve`.
#[derive(FromPyObject)]
pub(crate) struct Solving {
    isl: Option<usize>,
    structure: Option<PathBuf>,
    tier: Option<String>,
    anchored: bool,
    right_to_left: bool,
    onward: bool,
    shifts: bool,
    ask: bool,
    trace: bool,
    exceptions: bool,
    budget: Option<u64>,
}

impl Solving {
    fn parts(&self) -> (Shape, Options) {
        let Self { isl, anchored, right_to_left, shifts, ask, .. } = *self;
        let counted = if self.onward { Counted::Onward } else { Counted::All };
        (
            Shape {
                isl,
                structure: self.structure.clone(),
                tier: self.tier.clone(),
                anchored,
                right_to_left,
            },
            Options { budget: self.budget.unwrap_or(solve::DEFAULT_BUDGET), counted, shifts, ask },
        )
    }
}

#[pyclass(module = "fsinfer._core")]
pub(crate) struct Solver {
    solver: solve::Solver,
    options: Options,
    run: Run,
    /// The pairs that it began with.
    sample: Option<Sample>,
    /// The number of pairs added since.
    added: usize,
    /// Their `trace` and `exceptions`, if those were asked for.
    findings: Map<String, Value>,
    /// What stands between the symbols of inputs, and of outputs.
    #[pyo3(get)]
    joiners: [String; 2],
}

impl Solver {
    fn solved<T: Send>(
        &mut self,
        py: Python,
        job: impl FnOnce(&mut Solution, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run.complete(py, |control| job(&mut self.solver.solve(&self.options, control), control))
    }
}

#[pymethods]
impl Solver {
    #[staticmethod]
    fn of(py: Python, pairs: Data, solving: Solving, run: Run) -> PyResult<Self> {
        let (shape, options) = solving.parts();
        run.complete(py, |control| {
            let mut sample = pairs.sample(&[DataKind::Pairs])?;
            let mut findings = Map::new();
            if solving.exceptions {
                let (aside, kept) = solve::exceptions(&sample, &shape, &options, control)?;
                findings.insert("exceptions".into(), json!(aside));
                sample = kept;
            }
            let solver = solve::Solver::of(&sample, &shape)?;
            if solving.trace {
                findings.insert("trace".into(), json!(solve::trace(&sample, &shape, &options, control)?));
            }
            let (inputs, outputs) = sample.pairs()?;
            let joiners = [inputs, outputs].map(|column| column.spelling.split.joiner().to_owned());
            Ok(Self { solver, options, run, sample: Some(sample), added: 0, findings, joiners })
        })
    }

    #[staticmethod]
    fn over(
        alphabet: Vec<String>,
        splits: [Option<String>; 2],
        solving: Solving,
        run: Run,
    ) -> PyResult<Self> {
        let (shape, options) = solving.parts();
        let [input, output] = splits.map(|how| how.as_deref().map(Split::named));
        let mut inputs = Spelling::from(Alphabet::new(alphabet));
        inputs.split = input.unwrap_or(inputs.split);
        let outputs = output.unwrap_or_else(|| inputs.split.clone());
        let joiners = [&inputs.split, &outputs].map(|split| split.joiner().to_owned());
        let solver = solve::Solver::new(&shape, inputs, outputs).or_raise()?;
        Ok(Self { solver, options, run, sample: None, added: 0, findings: Map::new(), joiners })
    }

    fn add(&mut self, input: &str, output: &str) -> PyResult<()> {
        self.solver.add(input, output).or_raise().map(|()| self.added += 1)
    }

    fn report(&mut self, py: Python) -> PyResult<Py<PyAny>> {
        let mut fields = json!(self.solved(py, |solution, _| solution.report())?);
        self.findings.iter().for_each(|(name, finding)| fields[name] = finding.clone());
        plain(py, &fields)
    }

    fn model(&mut self, py: Python) -> PyResult<Model> {
        let (mut model, control) =
            self.solved(py, |solution, control| Ok((solution.model()?, control.clone())))?;
        self.sample.iter().for_each(|sample| control.record(sample, &mut model));
        model.record.examples += self.added;
        Ok(Model(model))
    }

    /// The names of the edges, and their outputs in each of the first `limit` solutions.
    fn solutions(&mut self, py: Python, limit: usize) -> PyResult<(Vec<String>, Vec<Vec<String>>)> {
        self.solved(py, |solution, control| {
            let mut rows = Vec::new();
            solution.each(|outputs| collect(&mut rows, outputs.to_vec(), limit, control))?;
            Ok((solution.names(), rows))
        })
    }

    fn rank(&mut self, py: Python, words: Vec<String>) -> PyResult<Py<PyAny>> {
        plain(py, &self.solved(py, |solution, _| solution.rank_words(&words))?)
    }
}
