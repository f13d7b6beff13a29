//! SOSFIA, by Jardine, Chandlee, Eyraud and Heinz.

use std::collections::VecDeque;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tree::OutputTree;
use crate::machine::transducer::{Context, Subsequential};
use crate::merge::ROOT;
use crate::sample::DataKind;
use crate::solve::Shape;
use crate::{Control, Learner, Model, Result, Sample};

/// Fills in the outputs of a given structure from the shortest prefix that reaches each state.
///
/// A transition writes what the outputs after that prefix come to share by reading its symbol.
/// That takes linear time, and gives the target from a characteristic sample. Other pairs are
/// ignored, so the result need not fit them; the model says how many it gets wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sosfia {
    /// The k of k-ISL: how many input symbols an output may depend on. It is 2 unless a structure
    /// is given.
    #[schemars(range(min = 1, max = 16))]
    pub isl: Option<usize>,
    /// A deterministic machine whose outputs are to be found, as AT&T text, DOT or a model.
    pub structure: Option<PathBuf>,
}

impl Learner for Sosfia {
    const NAME: &'static str = "sosfia";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, _: &Control) -> Result<Model> {
        let isl = self.isl.or(self.structure.is_none().then_some(2));
        let mut signature = sample.signature();
        let structure = Shape { isl, structure: self.structure.clone(), ..Shape::default() }
            .build(&mut signature.input)?;
        let tree = OutputTree::onward(sample)?;
        let machine = fill(&tree, &tree.contexts(&structure, sample)?);
        let pairs = sample.inputs.strings.iter().zip(tree.outputs.iter());
        let wrong =
            pairs.filter(|&(input, output)| machine.translate(input).as_deref() != Some(output)).count();
        let mut model = Model::new(machine, signature);
        if wrong > 0 {
            model.note(format!(
                "it gets {wrong} of the {} pairs wrong: the sample is not characteristic for this structure; \
                 --method equations uses every pair",
                sample.len()
            ));
        }
        model.fact("wrong", wrong);
        Ok(model)
    }
}

/// Gives each state the outputs of the first node that has its context, breadth first.
fn fill(tree: &OutputTree, contexts: &[Context]) -> Subsequential {
    let mut children = vec![Vec::new(); contexts.len()];
    tree.nodes().skip(1).for_each(|node| children[tree.tree.parents[node as usize] as usize].push(node));
    let (mut firsts, mut queue) = (FxHashMap::default(), VecDeque::from([ROOT]));
    while let Some(node) = queue.pop_front() {
        firsts.entry(contexts[node as usize]).or_insert(node);
        queue.extend(&children[node as usize]);
    }
    let text = tree.outputs.items();
    let (machine, _) = Subsequential::explore(tree.arc(ROOT).of(text), Context::default(), |context, row| {
        let node = firsts[context];
        for &child in &children[node as usize] {
            row.arc(tree.tree.symbols[child as usize], tree.arc(child).of(text), contexts[child as usize]);
        }
        if let Some(stop) = tree.stop(node) {
            row.stop(stop.of(text));
        }
    });
    machine
}
