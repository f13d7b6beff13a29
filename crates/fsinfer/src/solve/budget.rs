//! Work counted in steps, so that giving up is reproducible.

use crate::Control;

/// The clock is read once in this many steps.
const POLL_INTERVAL: u64 = 1 << 16;

/// The steps allowed ran out, or the run was told to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spent;

/// Counts steps, each roughly one look at a candidate.
#[derive(Clone)]
pub(super) struct Budget {
    control: Control,
    used: u64,
    limit: u64,
    next_poll: u64,
    stopped: bool,
}

impl Budget {
    pub fn new(steps: u64, control: &Control) -> Self {
        Self { control: control.clone(), used: 0, limit: steps, next_poll: POLL_INTERVAL, stopped: false }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Spent> {
        self.used += steps as u64;
        if self.used >= self.next_poll {
            self.next_poll = self.used + POLL_INTERVAL;
            self.stopped = self.control.should_stop();
        }
        if self.left() == 0 { Err(Spent) } else { Ok(()) }
    }

    #[inline]
    pub fn left(&self) -> u64 {
        if self.stopped { 0 } else { self.limit.saturating_sub(self.used) }
    }

    /// Starts a new stage of `steps`.
    pub fn renew(&mut self, steps: u64) {
        self.limit = self.used.saturating_add(steps);
    }

    /// Allows at most `steps` more, until the result is passed to [`widen`](Self::widen).
    pub fn narrow(&mut self, steps: u64) -> u64 {
        let narrowed = self.limit.min(self.used.saturating_add(steps));
        std::mem::replace(&mut self.limit, narrowed)
    }

    pub fn widen(&mut self, limit: u64) {
        self.limit = limit;
    }
}
