//! Copies of one merger, so that threads can try different moves from the same point.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Merger, Rule};

/// A merger, and a copy of it for each further thread that has had work.
pub(super) struct Crew<R: Rule>(Vec<Merger<R>>);

impl<R: Rule<State: Send, Arc: Send> + Clone + Send> Crew<R> {
    pub fn new(merger: Merger<R>) -> Self {
        Self(vec![merger])
    }

    /// The first merger. It must be back where the others are before they are used again.
    pub fn first(&mut self) -> &mut Merger<R> {
        &mut self.0[0]
    }

    pub fn into_first(mut self) -> Merger<R> {
        self.0.swap_remove(0)
    }

    /// One merger for each thread, but at least one and no more than `most`.
    pub fn members(&mut self, most: usize) -> &mut [Merger<R>] {
        let threads = rayon::current_num_threads().min(most).max(1);
        while self.0.len() < threads {
            self.0.push(self.0[0].clone());
        }
        &mut self.0[..threads]
    }

    /// Gives each of `jobs` to the next free merger, and undoes its moves afterwards. The results are in
    /// the order of the jobs, and their work is added to `work`.
    pub fn each<J: Sync, T: Send>(
        &mut self,
        jobs: &[J],
        work: &mut u64,
        run: impl Fn(&mut Merger<R>, &J) -> T + Sync,
    ) -> Vec<T> {
        let next = AtomicUsize::new(0);
        let take_job = |merger: &mut Merger<R>| {
            let (index, start, before) = (next.fetch_add(1, Relaxed), merger.mark(), merger.work());
            let result = run(merger, jobs.get(index)?);
            merger.rewind(start);
            Some((index, result, merger.work() - before))
        };
        let members = self.members(jobs.len()).par_iter_mut();
        let mut done: Vec<_> =
            members.flat_map_iter(|merger| std::iter::from_fn(|| take_job(merger))).collect();
        done.sort_unstable_by_key(|job| job.0);
        *work += done.iter().map(|job| job.2).sum::<u64>();
        done.into_iter().map(|job| job.1).collect()
    }
}
