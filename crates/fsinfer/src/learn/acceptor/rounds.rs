//! Learning several models side by side within one time limit.

use rayon::prelude::*;

use crate::{Control, Result};

/// Does `jobs` in rounds of one for each thread, and gives each round an equal share of the time left.
pub(crate) fn in_rounds<J: Sync, T: Send>(
    jobs: &[J],
    control: &Control,
    run: impl Fn(&J, &Control) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (rounds, mut results) = (jobs.chunks(rayon::current_num_threads()), Vec::new());
    for (left, round) in (1..=rounds.len()).rev().zip(rounds) {
        let control = control.share(1.0 / left as f64);
        results.extend(round.par_iter().map(|job| run(job, &control)).collect::<Result<Vec<T>>>()?);
    }
    Ok(results)
}
