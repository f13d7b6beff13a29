//! Long work: outside the interpreter lock, and stopped by Ctrl-C.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fsinfer::{Control, Error, Result};
use pyo3::prelude::*;

use crate::error::OrRaise;

/// How often a waiting call looks for signals.
const POLL: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;

/// The settings that the command calls common.
#[derive(Clone, Copy, Default, FromPyObject)]
pub(crate) struct Run {
    pub seed: u64,
    pub threads: Option<usize>,
    pub time_limit: Option<f64>,
}

/// What a job returned, and the exception of any signal that cut it short.
pub(crate) struct Finished<T> {
    pub result: Result<T>,
    pub signal: Option<PyErr>,
}

impl Run {
    pub fn on(threads: Option<usize>) -> Self {
        Self { threads, ..Self::default() }
    }

    fn control(self) -> Result<Control> {
        let control = Control::default().with_seed(self.seed);
        match self.time_limit.map(Duration::try_from_secs_f64) {
            None => Ok(control),
            Some(Ok(limit)) if !limit.is_zero() => Ok(control.with_time_limit(limit)),
            Some(_) => Err(Error::Usage("time_limit must be a positive number of seconds".into())),
        }
    }

    /// A pool for this call alone: a process that forks later inherits no dead threads.
    fn pool(self) -> Result<rayon::ThreadPool> {
        if self.threads.is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
            return Err(Error::Usage(format!("threads must be from 1 to {MAX_THREADS}")));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
        pool.map_err(|cause| Error::Usage(format!("cannot start the threads: {cause}")))
    }

    /// The result of `job`, unless a signal's handler raises first.
    pub fn complete<T: Send>(
        self,
        py: Python,
        job: impl FnOnce(&Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Finished { result, signal } = self.attend(py, job)?;
        signal.map_or_else(|| result.or_raise(), Err)
    }

    /// Runs `job` in other threads. This one handles signals, and cancels the job if a handler raises.
    pub fn attend<T: Send>(
        self,
        py: Python,
        job: impl FnOnce(&Control) -> Result<T> + Send,
    ) -> PyResult<Finished<T>> {
        let (control, pool) = (&self.control().or_raise()?, self.pool().or_raise()?);
        let mut signal = None;
        let result = py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| _ = sender.send(job(control)));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return result,
                        // The job panicked, and the scope passes that on.
                        Err(RecvTimeoutError::Disconnected) => return Err(Error::Stopped),
                        Err(RecvTimeoutError::Timeout) if signal.is_some() => {}
                        Err(RecvTimeoutError::Timeout) => {
                            signal = Python::attach(|py| py.check_signals())
                                .inspect_err(|_| control.cancel())
                                .err();
                        }
                    }
                }
            })
        });
        Ok(Finished { result, signal })
    }
}

/// Adds `item` to `items`, and ends the listing at `limit` of them or on cancellation.
pub(crate) fn collect<T>(items: &mut Vec<T>, item: T, limit: usize, control: &Control) -> ControlFlow<()> {
    items.extend((items.len() < limit).then_some(item));
    if items.len() < limit && !control.is_cancelled() {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}
