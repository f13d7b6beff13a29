//! Learning by solving word equations. The solver is in [`crate::solve`].

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tree::OutputTree;
use super::{note_exceptions, rules};
use crate::sample::DataKind;
use crate::solve::{self, Options, Shape, Solver};
use crate::{Control, Error, Learner, Model, Result, Sample};

/// How many symbols each way a rule's context reaches when no k is given.
const DEFAULT_REACH: usize = 3;
/// The widest window that is tried when none is given.
const MAX_SOUGHT_K: usize = 8;
/// Past this k, a window is tried only while the pairs test it, or are very few.
const ALWAYS_TRIED_K: usize = 3;
/// A structure whose edges are used less often than this merely memorises the pairs.
const LEAST_USES_PER_EDGE: f64 = 2.5;
/// This many pairs are too few to tell a rule from a list, so every window is tried.
const FEW_PAIRS: usize = 100;

/// Solves for the outputs of a given structure, and marks each answer as certain or a guess.
///
/// The model fits every pair. A certain answer is the same in every solution.
///
/// ```
/// use fsinfer::learn::transducer::Equations;
/// use fsinfer::{Control, Learner, Sample, symbols::Split};
///
/// let pairs = [("ba", "cbcac"), ("baba", "cbcbbbcac"), ("abba", "aabbcbbcac")];
/// let sample = Sample::from_pairs(&pairs, Split::Chars, Split::Chars);
/// let model = Equations { isl: Some(2), ..Equations::default() }.learn(&sample, &Control::default())?;
/// assert_eq!(model.apply("aba").as_deref(), Some("aabbbcac"));
/// # Ok::<(), fsinfer::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Equations {
    /// The k of k-ISL: how many input symbols an output may depend on. Without it or a structure,
    /// the smallest k that fits is found.
    #[schemars(range(min = 1, max = 16))]
    pub isl: Option<usize>,
    /// A deterministic machine whose outputs are to be found, as AT&T text, DOT or a model.
    pub structure: Option<PathBuf>,
    /// The only symbols that states remember, such as "a e i o u".
    pub tier: Option<String>,
    /// States remember the first k − 1 symbols rather than the last.
    pub anchored: bool,
    /// Read inputs from their last symbol.
    pub right_to_left: bool,
    /// A table of each symbol's features. With it, the model is a list of rewrite rules over natural
    /// classes, whose contexts reach k − 1 symbols each way (3 without --isl).
    pub features: Option<PathBuf>,
    /// Set aside the fewest pairs found that make the rest consistent, and list them.
    pub exceptions: bool,
    /// Millions of steps for each stage of the solver.
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub budget: u64,
}

impl Default for Equations {
    fn default() -> Self {
        Self {
            isl: None,
            structure: None,
            tier: None,
            anchored: false,
            right_to_left: false,
            features: None,
            exceptions: false,
            budget: solve::DEFAULT_BUDGET,
        }
    }
}

impl Equations {
    fn shape(&self, isl: Option<usize>) -> Shape {
        let (structure, tier) = (self.structure.clone(), self.tier.clone());
        Shape { isl, structure, tier, anchored: self.anchored, right_to_left: self.right_to_left }
    }

    fn options(&self) -> Options {
        Options { budget: self.budget, ..Options::default() }
    }

    fn fit_given(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut solver = Solver::of(sample, &self.shape(self.isl))?;
        let mut solution = solver.solve(&self.options(), control);
        match solution.conflict() {
            Some((pairs, _)) => {
                Err(solve::contradiction(sample, &Vec::from_iter(pairs.iter().map(|pair| pair.row))))
            }
            None => solution.model(),
        }
    }

    fn fit_smallest(&self, sample: &Sample, control: &Control) -> Result<Model> {
        // No window helps if one input has two outputs, and this names the lines.
        OutputTree::onward(sample)?;
        let mut refuted = 0;
        for k in 1..=MAX_SOUGHT_K {
            let mut solver = Solver::of(sample, &self.shape(Some(k)))?;
            if k > ALWAYS_TRIED_K && sample.len() > FEW_PAIRS && solver.uses_per_edge() < LEAST_USES_PER_EDGE
            {
                break;
            }
            let mut solution = solver.solve(&self.options(), control);
            if solution.is_consistent() != Some(false) {
                let mut model = solution.model()?;
                model.note(format!("{k} is the smallest k that fits"));
                model.fact("isl", k);
                return Ok(model);
            }
            refuted = k;
        }
        Err(Error::Data(format!(
            "no k-ISL function with k up to {refuted} fits the pairs; `fsinfer solve --isl K` shows which \
             conflict, --isl K --exceptions sets those aside, --tier and --right-to-left reach distant \
             triggers, and --method pair-ngram needs no exact rule"
        )))
    }
}

impl Learner for Equations {
    const NAME: &'static str = "equations";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        if let Some(table) = &self.features {
            if self.shape(None) != Shape::default() {
                return Err(Error::Usage(
                    "--features takes no structure, tier or direction, only --isl".into(),
                ));
            }
            rules::learn(sample, table, self.isl.map_or(DEFAULT_REACH, |k| k - 1), self.exceptions, control)
        } else if self.exceptions && self.isl.is_none() && self.structure.is_none() {
            Err(Error::Usage(
                "--exceptions needs --isl K, --structure or --features, since a wide enough window has none; \
                 try --isl 2"
                    .into(),
            ))
        } else if self.exceptions {
            let (aside, kept) = solve::exceptions(sample, &self.shape(self.isl), &self.options(), control)?;
            let mut model = self.fit_given(&kept, control)?;
            note_exceptions(&mut model, &aside);
            Ok(model)
        } else if self.isl.is_some() || self.structure.is_some() {
            self.fit_given(sample, control)
        } else {
            self.fit_smallest(sample, control)
        }
    }
}
