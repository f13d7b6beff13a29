//! What a caller tells a running learner, and hears from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rand::SeedableRng;

use crate::{Error, Model, Result, Rng, Sample};

/// How far a stage of learning has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress<'a> {
    /// What is being done, such as "aligning".
    pub stage: &'a str,
    /// The steps done.
    pub done: u64,
    /// The steps in all, if that is known.
    pub total: Option<u64>,
}

type Listener = dyn Fn(Progress) + Send + Sync;

/// The seed, the deadline, cancellation and progress of one run. Clones belong to the same run.
///
/// ```
/// use std::time::Duration;
///
/// let control = fsinfer::Control::default().with_seed(7).with_time_limit(Duration::from_secs(60));
/// let elsewhere = control.clone();
/// std::thread::spawn(move || elsewhere.cancel()).join().unwrap();
/// assert!(control.should_stop());
/// ```
#[derive(Clone, Default)]
pub struct Control {
    seed: u64,
    deadline: Option<Instant>,
    cancelled: Arc<AtomicBool>,
    stopped_early: Arc<AtomicBool>,
    listener: Option<Arc<Listener>>,
}

impl Control {
    /// This run with another seed.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// This run, ending within `limit` from now.
    #[must_use]
    pub fn with_time_limit(self, limit: Duration) -> Self {
        let deadline = Instant::now().checked_add(limit).into_iter().chain(self.deadline).min();
        Self { deadline, ..self }
    }

    /// This run, telling `listener` of its progress, from any thread.
    #[must_use]
    pub fn with_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// A stage of this run that may use `fraction` of the time left, if there is a limit.
    #[must_use]
    pub fn share(&self, fraction: f64) -> Self {
        match self.time_left() {
            Some(left) => self.clone().with_time_limit(left.mul_f64(fraction)),
            None => self.clone(),
        }
    }

    /// Asks the run to end soon, with the best result that it has.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The seed's generator number `stream`. Give each parallel task its own.
    pub fn rng(&self, stream: u64) -> Rng {
        let mut rng = Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }

    /// The time until the deadline. Without one, learners budget by work done.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Whether to stop now. Ask only while work remains: a yes marks the model as stopped early.
    pub fn should_stop(&self) -> bool {
        let stop = self.is_cancelled() || self.time_left() == Some(Duration::ZERO);
        if stop {
            self.stopped_early.store(true, Relaxed);
        }
        stop
    }

    /// Fails if it is time to stop, for work that has no partial result.
    pub fn check(&self) -> Result<()> {
        if self.should_stop() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Whether any part of this run was told to stop.
    pub fn stopped_early(&self) -> bool {
        self.stopped_early.load(Relaxed)
    }

    /// Records in `model` that this run made it from `sample`.
    pub fn record(&self, sample: &Sample, model: &mut Model) {
        model.record.layout.clone_from(&sample.layout);
        model.record.seed = self.seed;
        model.record.examples = sample.len();
        model.record.stopped_early = self.stopped_early();
    }

    /// Reports that `done` steps of `stage` are finished. Call it at most a few hundred times a second.
    pub fn progress(&self, stage: &str, done: u64, total: Option<u64>) {
        if let Some(listener) = &self.listener {
            listener(Progress { stage, done, total });
        }
    }
}
