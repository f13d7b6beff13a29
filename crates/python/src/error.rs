//! The library's errors as the exceptions of `fsinfer.errors`.

use fsinfer::Error;
use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, PyResult, import_exception};

import_exception!(fsinfer.errors, DataError);
import_exception!(fsinfer.errors, LimitError);
import_exception!(fsinfer.errors, ModelError);
import_exception!(fsinfer.errors, StoppedError);
import_exception!(fsinfer.errors, UsageError);

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for fsinfer::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Line { file, line, .. } => DataError::new_err((message, file, line)),
        Error::Model(_) => ModelError::new_err(message),
        Error::Usage(_) => UsageError::new_err(message),
        Error::Limit(_) => LimitError::new_err(message),
        Error::Stopped => StoppedError::new_err(message),
        // Python picks the subclass, such as `FileNotFoundError`, by the system's number.
        Error::Io { source, .. } => match source.raw_os_error() {
            Some(number) if cfg!(unix) => PyOSError::new_err((number, message)),
            _ => std::io::Error::new(source.kind(), message).into(),
        },
        _ => DataError::new_err(message),
    }
}
