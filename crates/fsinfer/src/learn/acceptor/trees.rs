//! The two machines that accept exactly the sample, from which state merging starts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::labelled::{LabelledTree, class_of, is_positive};
use crate::machine::acceptor::{Dfa, Nfa, Table};
use crate::sample::DataKind;
use crate::{Control, Learner, Model, Result, Sample, StateId};

/// The maximal canonical automaton: a separate path for each accepted string. It does not generalise.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mca {}

/// The prefix tree acceptor: a state for each prefix of an accepted string. It does not generalise.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pta {}

/// One row for each distinct string that is not rejected, in lexicographic order.
fn distinct_positives(sample: &Sample) -> Result<Vec<usize>> {
    let ends = LabelledTree::new(sample)?.tree.ends;
    let mut rows: Vec<usize> = (0..sample.len()).filter(|&row| is_positive(sample, row)).collect();
    rows.sort_unstable_by_key(|&row| ends[row]);
    rows.dedup_by_key(|row| ends[*row]);
    Ok(rows)
}

impl Learner for Mca {
    const NAME: &'static str = "mca";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled, DataKind::Unlabelled];

    fn fit(&self, sample: &Sample, _: &Control) -> Result<Model> {
        let (mut verdicts, mut arcs) = (vec![None], Vec::new());
        for row in distinct_positives(sample)? {
            let mut state = Table::START;
            for &symbol in &sample.inputs[row] {
                let next = StateId::new(verdicts.len());
                verdicts.push(None);
                arcs.push((std::mem::replace(&mut state, next), symbol, next));
            }
            verdicts[state.index()] = Some(class_of(sample, row));
        }
        Ok(Model::new(Nfa::new(Table::new(verdicts.len(), arcs), verdicts), sample.signature()))
    }
}

impl Learner for Pta {
    const NAME: &'static str = "pta";
    const TAKES: &'static [DataKind] = Mca::TAKES;

    fn fit(&self, sample: &Sample, _: &Control) -> Result<Model> {
        let LabelledTree { tree, labels } = LabelledTree::new(&sample.select(&distinct_positives(sample)?))?;
        let arc = |node: usize| (StateId(tree.parents[node]), tree.symbols[node], StateId::new(node));
        let table = Table::new(tree.node_count(), (1..tree.node_count()).map(arc).collect());
        let dfa = Dfa::classifier(table, labels.iter().map(|label| label.class()).collect());
        Ok(Model::new(dfa, sample.signature()))
    }
}
