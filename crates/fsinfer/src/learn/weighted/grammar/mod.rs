//! Weighted context-free grammars from strings without brackets.

mod chart;
mod hankel;
mod inside_outside;

use hankel::GrammarHankel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::completion::{Solver, complete};
use super::em::{Em, Shape};
use super::tally::Tally;
use crate::machine::weighted::{MAX_NONTERMINALS, MAX_PARSE_LENGTH};
use crate::sample::DataKind;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// How a grammar's weights are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GrammarSolver {
    /// Expectation-maximisation. The most accurate, and its weights are probabilities.
    #[default]
    InsideOutside,
    /// Hankel completion, one rank at a time.
    Greedy,
    /// Hankel completion by the nuclear norm.
    Fista,
}

/// A weighted context-free grammar, by inside-outside or by Hankel completion.
///
/// The rules are in Chomsky normal form, unless the grammar is linear.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContextFree {
    /// The number of nonterminals. By default it is chosen on held-out examples.
    #[schemars(range(min = 1, max = MAX_NONTERMINALS))]
    pub states: Option<usize>,
    /// How the weights are found.
    pub solver: GrammarSolver,
    /// Learn nested sequences: each rule has at most one nonterminal, with a symbol on either side.
    pub linear: bool,
    /// The number of random starts of inside-outside. By default as many as their cost allows.
    #[schemars(range(min = 1, max = 1000))]
    pub restarts: Option<usize>,
    /// The longest string that inside-outside parses; longer ones count by their length. By
    /// default as long as the cost allows.
    #[schemars(range(min = 1, max = MAX_PARSE_LENGTH))]
    pub max_length: Option<usize>,
    /// The longest string whose parts form the basis of a completion. By default 6, or more when
    /// short strings are rare.
    #[schemars(range(min = 1, max = 16))]
    pub basis_length: Option<usize>,
}

impl Learner for ContextFree {
    const NAME: &'static str = "grammar";
    const TAKES: &'static [DataKind] = &[DataKind::Unlabelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let solver = match (self.solver, self.linear) {
            (GrammarSolver::InsideOutside, true) => {
                let em = Em { states: self.states, restarts: self.restarts, ..Em::default() };
                return em.fit_shape(Shape::Nested, sample, control);
            }
            (_, true) => {
                return Err(Error::Usage("--linear learns by inside-outside; leave out --solver".into()));
            }
            (GrammarSolver::InsideOutside, _) => {
                return inside_outside::learn(self, sample, &Tally::of(sample), control);
            }
            (GrammarSolver::Greedy, _) => Solver::Greedy,
            (GrammarSolver::Fista, _) => Solver::Fista,
        };
        let tally = Tally::of(sample);
        let length = self.basis_length.unwrap_or(tally.size_holding(0.1).clamp(6, 10));
        let hankel = GrammarHankel::new(&tally, sample.inputs.alphabet().len(), length, control)?;
        let found = complete(&hankel, &tally, solver, self.states, control)?;
        Ok(found.report.record(Model::new(found.machine, sample.signature())))
    }
}
