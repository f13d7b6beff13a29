//! What each pair settles, in the order of the sample.

use serde::Serialize;

use super::{Counted, EdgeReport, Options, Pair, Shape, Solver, Status, Tally};
use crate::{Control, Error, Result, Sample};

/// Each pair costs a pass over all earlier ones, so longer samples are refused.
const MAX_TRACED: usize = 2_000;
/// Samples of more pairs than this share that many budgets between them.
const FULL_BUDGETS: u64 = 20;

/// The state of knowledge after one more pair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    /// The pair.
    #[serde(flatten)]
    pub pair: Pair,
    /// Whether there is still a solution; `None` if the budget ran out.
    pub consistent: Option<bool>,
    /// The number of counted solutions, in decimal.
    pub solutions: Option<String>,
    /// How many edges have each status.
    pub tally: Tally,
    /// The edges that this pair made known.
    pub settled: Vec<EdgeReport>,
}

/// Adds the pairs of `sample` one at a time, up to the first that contradicts the earlier ones.
pub fn trace(sample: &Sample, shape: &Shape, options: &Options, control: &Control) -> Result<Vec<Step>> {
    if sample.len() > MAX_TRACED {
        return Err(Error::Limit(format!(
            "--trace takes at most {MAX_TRACED} pairs; give it part of the file"
        )));
    }
    let (inputs, outputs) = sample.pairs()?;
    let mut solver = Solver::spelled(shape, inputs.spelling.clone(), outputs.spelling.clone())?;
    let steps =
        options.budget.saturating_mul(1_000_000 * FULL_BUDGETS / FULL_BUDGETS.max(sample.len() as u64));
    let (mut trace, mut known) = (Vec::new(), Vec::new());
    for row in (0..sample.len()).take_while(|_| !control.should_stop()) {
        let pair = Pair::of(sample, row);
        solver.add_symbols(&inputs[row], &outputs[row], pair.line)?;
        let mut solution = solver.solve_within(steps, options, control);
        let edges = solution.seen_in_order();
        known.resize(edges.len(), false);
        let is_new = |&edge: &usize| {
            solution.edge(edge).0 == Status::Known && !std::mem::replace(&mut known[edge], true)
        };
        let settled = edges.into_iter().filter(is_new).map(|edge| solution.edge_report(edge)).collect();
        let consistent = solution.is_consistent();
        let solutions = match options.counted {
            _ if consistent == Some(false) => Some("0".to_owned()),
            Counted::All => solution.count().and_then(|count| count.exact()),
            Counted::Onward => solution.count_onward().map(|count| count.to_string()),
        };
        trace.push(Step { pair, consistent, solutions, tally: solution.tally(), settled });
        if consistent == Some(false) {
            break;
        }
    }
    Ok(trace)
}
