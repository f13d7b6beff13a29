//! OSTIA, by Oncina, García and Vidal.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::aligned;
use super::pushback::Merging;
use super::tree::OutputTree;
use crate::sample::DataKind;
use crate::solve::Shape;
use crate::{Control, Error, Learner, Model, Result, Sample};

/// Learns a subsequential transducer by merging the states of the onward prefix tree.
///
/// The result fits every pair. Given a characteristic sample of a total subsequential function, or
/// of a partial one with its domain, it is the minimal onward machine for that function.
///
/// ```
/// use fsinfer::learn::transducer::Ostia;
/// use fsinfer::{Control, Learner, Sample, symbols::Split};
///
/// let pairs = [("", ""), ("a", "b"), ("aa", "bb")];
/// let sample = Sample::from_pairs(&pairs, Split::Chars, Split::Chars);
/// let model = Ostia::default().learn(&sample, &Control::default())?;
/// assert_eq!(model.apply("aaaa").as_deref(), Some("bbbb"));
/// # Ok::<(), fsinfer::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ostia {
    /// Start from aligned outputs rather than onward ones, which generalises far better when each
    /// output stays near its input, as in phonology.
    pub aligned: bool,
    /// A deterministic acceptor of the possible inputs, as AT&T text, DOT or a model.
    pub domain: Option<PathBuf>,
}

impl Ostia {
    /// As [`fit`](Learner::fit), but it fails once merging has joined more than `budget` pairs of nodes.
    pub(crate) fn fit_within(&self, sample: &Sample, budget: u64, control: &Control) -> Result<Model> {
        let (mut tree, mut signature) = (OutputTree::onward(sample)?, sample.signature());
        let shape = self.domain.clone().map(|path| Shape { structure: Some(path), ..Shape::default() });
        let domain = shape.map(|shape| shape.build(&mut signature.input)).transpose()?;
        let contexts = domain.map(|domain| tree.contexts(&domain, sample)).transpose()?;
        let merging = if self.aligned {
            tree.delay(&aligned::chunks(sample, control)?);
            aligned::merge(&tree, contexts.as_deref(), budget, control)
        } else {
            Merging::first_fit(&tree, contexts.as_deref(), budget, control)
        };
        if merging.merger.work() > budget {
            return Err(Error::Limit("merging states ran out of steps".into()));
        }
        let fills_gaps = self.aligned && contexts.is_none();
        let machine = if fills_gaps { aligned::completed(&merging) } else { merging.machine().0 };
        Ok(merging.model(machine, signature))
    }
}

impl Learner for Ostia {
    const NAME: &'static str = "ostia";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        self.fit_within(sample, u64::MAX, control)
    }
}
