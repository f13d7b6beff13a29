//! Hidden outputs from word equations.
//!
//! The states and transitions of a deterministic transducer are given, and its outputs are not.
//! Each *edge* (the initial output, a transition or a final output) holds an unknown string, and
//! each pair is an equation: the edges on the input's path concatenate to the output. A [`Solver`]
//! collects the equations, and its [`Solution`] says what they settle and what to ask next.
//!
//! The problem is NP-hard, so every stage has a budget of steps. What a budget leaves open is
//! reported as undecided, never as known. `docs/algorithms/equations.md` describes the method.
//!
//! ```
//! use fsinfer::Control;
//! use fsinfer::solve::{Options, Shape, Solver};
//! use fsinfer::symbols::{Alphabet, Split};
//!
//! let mut solver = Solver::new(&Shape::isl(2), Alphabet::new(["a", "b"]).into(), Split::Chars)?;
//! let mut counts = Vec::new();
//! for (input, output) in [("ba", "cbcac"), ("baba", "cbcbbbcac"), ("abba", "aabbcbbcac")] {
//!     solver.add(input, output)?;
//!     let report = solver.solve(&Options::default(), &Control::default()).report()?;
//!     counts.extend(report.solutions);
//! }
//! assert_eq!(counts, ["56", "16", "1"]);
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod budget;
mod certify;
mod classify;
mod conflict;
mod construct;
mod count;
mod domains;
mod elicit;
mod eliminate;
mod enumerate;
mod guess;
mod network;
mod partition;
mod prefer;
mod rank;
mod report;
mod search;
mod shape;
mod shift;
mod solution;
mod solver;
mod sweep;
mod system;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod trace;

pub use elicit::Suggestion;
pub use report::{EdgeReport, Pair, Report, Status, Tally};
pub use shape::Shape;
pub use solution::Solution;
pub use solver::{MAX_LENGTH, Solver, contradiction, exceptions};
pub use trace::{Step, trace};

/// The default of [`Options::budget`].
pub const DEFAULT_BUDGET: u64 = 50;

/// Which solutions are counted and listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counted {
    /// Every assignment to the seen edges.
    #[default]
    All,
    /// Those that write as early as the seen edges allow: one for each function on the seen paths.
    Onward,
}

/// How hard to try, and what to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Millions of steps for each stage. Stages whose work grows with the sample get more.
    pub budget: u64,
    /// Which solutions are counted and listed.
    pub counted: Counted,
    /// On a sufficient sample, describe all solutions, although they differ only by shifts.
    pub shifts: bool,
    /// Find the rank and the questions, however long that takes.
    pub ask: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { budget: DEFAULT_BUDGET, counted: Counted::All, shifts: false, ask: false }
    }
}
