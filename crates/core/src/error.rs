//! The one error type. Its message says where, what, and what to do next.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A line of a file cannot be read.
    #[error("{file}, line {line}: {cause}")]
    Line {
        /// The file's name.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and the remedy.
        cause: String,
    },
    /// The examples cannot be used: there are none, or they contradict the method.
    #[error("{0}")]
    Data(String),
    /// A model file is damaged, foreign or too new.
    #[error("{0}")]
    Model(String),
    /// An option is unknown, out of range, or means nothing for this model.
    #[error("{0}")]
    Usage(String),
    /// The job is past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// The run was cancelled, or its time passed, before there was any result.
    #[error("stopped before there was any result; allow more time")]
    Stopped,
    /// The system refused a read or a write.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried, such as "read".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

/// Some `lines` of `file`, for a message: "rules.tsv, lines 3 and 7".
pub(crate) fn place(file: &str, lines: impl Iterator<Item = usize>) -> String {
    match &lines.map(|line| line.to_string()).collect::<Vec<_>>()[..] {
        [] => file.to_owned(),
        [only] => format!("{file}, line {only}"),
        [rest @ .., last] => format!("{file}, lines {} and {last}", rest.join(", ")),
    }
}

impl Error {
    /// An error at `line` (from 1) of `file`.
    pub fn at(file: &str, line: usize, cause: impl Display) -> Self {
        Self::Line { file: file.to_owned(), line, cause: cause.to_string() }
    }

    /// Wraps a failure to `action` the file at `path`, for `map_err`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
