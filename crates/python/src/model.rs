//! A model: its files, its descriptions and its measures.

use std::path::PathBuf;

use fsinfer::evaluate::{anomaly_rates, evaluate};
use fsinfer::graph::{Export, Format, GraphFile, ImportOptions, inner_ngram};
use fsinfer::machine::Description;
use fsinfer::machine::acceptor::{compare, compare_all};
use fsinfer::symbols::Split;
use fsinfer::{Error, Result, file};
use fsinfer_report::{DrawOptions, Medium, draw};
use pyo3::prelude::*;
use serde_json::json;

use crate::data::{Data, log};
use crate::error::OrRaise;
use crate::plain;
use crate::run::Run;

#[pyclass(frozen, module = "fsinfer._core")]
pub(crate) struct Model(pub fsinfer::Model);

fn described(py: Python, Description { lines, fields }: Description) -> PyResult<(Vec<String>, Py<PyAny>)> {
    Ok((lines, plain(py, &fields)?))
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| fsinfer::Model::load(path)).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| fsinfer::Model::from_bytes(bytes)).map(Self).or_raise()
    }

    #[staticmethod]
    fn import_file(
        py: Python,
        path: PathBuf,
        said: [Option<String>; 3],
        tables: [Option<PathBuf>; 2],
        splits: [Option<String>; 2],
    ) -> PyResult<Self> {
        let [format, encoding, epsilon] = said;
        let format = format.as_deref().map(str::parse).transpose().or_raise()?;
        let splits = splits.map(|how| how.as_deref().map(Split::named));
        let options = ImportOptions { format, encoding, epsilon, tables, splits };
        Run::default().complete(py, |_| GraphFile::import(&path, &options)).map(Self)
    }

    fn ngram(&self) -> PyResult<Self> {
        inner_ngram(&self.0).map(Self).or_raise()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).or_raise()
    }

    fn to_bytes(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    /// What stands between the symbols of its inputs, outputs and features, where it has those.
    fn joiners(&self) -> [Option<&str>; 3] {
        let signature = self.0.signature();
        let spellings = [Some(&signature.input), signature.output.as_ref(), signature.features.as_ref()];
        spellings.map(|spelling| Some(spelling?.split.joiner()))
    }

    fn summary(&self) -> Vec<String> {
        self.0.summary()
    }

    fn describe(&self, py: Python) -> PyResult<(Vec<String>, Py<PyAny>)> {
        described(py, Run::default().complete(py, |_| Ok(self.0.describe()))?)
    }

    fn explain(&self, py: Python, input: &str) -> PyResult<(Vec<String>, Py<PyAny>)> {
        described(py, py.detach(|| self.0.explain(input)).or_raise()?)
    }

    fn sample(&self, py: Python, count: usize, seed: u64) -> PyResult<Vec<Vec<String>>> {
        Run::on(Some(1)).complete(py, |control| {
            self.0.samples(seed).take(count).take_while(|_| !control.is_cancelled()).collect()
        })
    }

    fn characteristic_sample(&self, py: Python) -> PyResult<Vec<Vec<String>>> {
        Run::default().complete(py, |_| self.0.characteristic_sample())
    }

    fn evaluate(&self, py: Python, data: Data, threads: Option<usize>) -> PyResult<Py<PyAny>> {
        let evaluation = Run::on(threads).complete(py, |_| Ok(evaluate(&self.0, &data.rows(&self.0)?)))?;
        let mut fields = json!(evaluation);
        fields["mistakes"] = json!(evaluation.mistakes);
        plain(py, &fields)
    }

    fn anomaly_rates(
        &self,
        py: Python,
        normal: Data,
        abnormal: Data,
        train: Option<Data>,
    ) -> PyResult<Py<PyAny>> {
        let read = |data: &Data| data.rows(&self.0).map(|file| file.rows);
        let job = |_: &_| {
            let train = train.as_ref().map(read).transpose()?;
            Ok(anomaly_rates(&self.0, &read(&normal)?, &read(&abnormal)?, train.as_ref()))
        };
        plain(py, &Run::default().complete(py, job)?)
    }

    fn compare(&self, py: Python, other: &Self) -> PyResult<Option<(String, [Option<String>; 2])>> {
        let difference = Run::default().complete(py, |_| compare(&self.0, &other.0))?;
        Ok(difference.map(|difference| (difference.input, difference.answers)))
    }

    fn compare_all(&self, py: Python, other: &Self) -> PyResult<Py<PyAny>> {
        plain(py, &Run::default().complete(py, |_| compare_all(&self.0, &other.0))?)
    }

    /// Writes it to `path`, or else returns it. The notes come second.
    fn export(
        &self,
        py: Python,
        path: Option<PathBuf>,
        to: Option<&str>,
    ) -> PyResult<(Vec<u8>, Vec<String>)> {
        Run::default().complete(py, |_| {
            let format = to.map(str::parse).transpose()?.or_else(|| Format::of_path(path.as_ref()?));
            let export = Export::new(
                &self.0,
                format.ok_or_else(|| Error::Usage("name the format with `to`".into()))?,
            )?;
            match path {
                Some(path) => export.save(&path).map(|_| (Vec::new(), export.notes)),
                None => Ok((export.bytes, export.notes)),
            }
        })
    }

    /// Returns the drawing, and writes it to `path` if there is one.
    fn draw(
        &self,
        py: Python,
        path: Option<PathBuf>,
        max_states: Option<usize>,
        data: Option<Data>,
    ) -> PyResult<String> {
        let job = |_: &_| -> Result<String> {
            let medium = path.as_deref().map_or(Ok(Medium::Svg), Medium::of_path)?;
            let title = path.as_ref().and_then(|path| path.file_stem()?.to_str());
            let data = data.map(|data| data.rows(&self.0)).transpose()?;
            let drawing = draw(&self.0, medium, &DrawOptions { max_states, data: data.as_ref(), title })?;
            log(&drawing.notes);
            path.iter()
                .try_for_each(|path| file::write(path, |out| out.write_all(drawing.text.as_bytes())))?;
            Ok(drawing.text)
        };
        Run::default().complete(py, job)
    }
}
