//! Mealy and Moore machines, from traces with one output for each input.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::labelled::{self, Agree, Label, quoted};
use crate::machine::acceptor::{self, Table};
use crate::merge::{
    Bits, Coded, Fold, Merger, Move, Node, Order, PrefixTree, ROOT, Rule, Search, structure_bits,
};
use crate::sample::{Column, DataKind};
use crate::{Control, Error, Learner, Model, Result, Sample, Symbol};

/// What a step counts for when its input always has the same output. It only breaks ties.
const LEAST_SURPRISE: f32 = 0.01;
/// Folding one red node in this many is quicker than sifting them all.
const FEW_ALIKE: usize = 16;

/// Learns a Mealy machine from step-by-step traces: each output depends on the state and the input.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mealy {
    /// Search with this many hypotheses at once, then relearn parts of the machine. This is slower
    /// than greedy merging, and finds smaller machines from fewer traces.
    #[schemars(range(min = 1, max = 100_000))]
    pub width: Option<usize>,
}

/// Learns a Moore machine from step-by-step traces: each output belongs to the state just entered.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Moore {
    /// As for mealy: search with this many hypotheses at once, then relearn parts of the machine.
    #[schemars(range(min = 1, max = 100_000))]
    pub width: Option<usize>,
}

/// The tree of the inputs, and the output of the step into each node.
fn output_tree(sample: &Sample) -> Result<(PrefixTree, Vec<Label>)> {
    let (inputs, outputs) = sample.pairs()?;
    let tree = PrefixTree::new(&inputs.strings);
    let mut labels = vec![Label::NONE; tree.node_count()];
    for row in 0..sample.len() {
        if inputs[row].len() != outputs[row].len() {
            return Err(Error::Data(format!(
                "{}: the input has {} symbols and the output {}, but a step-by-step trace has as many of each; \
                 check --input-symbols and --output-symbols, or use --method ostia",
                sample.place(&[row]),
                inputs[row].len(),
                outputs[row].len()
            )));
        }
        for (node, output) in tree.ancestry(tree.ends[row]).zip(outputs[row].iter().rev()) {
            let label = Label(output.0);
            if ![Label::NONE, label].contains(&std::mem::replace(&mut labels[node as usize], label)) {
                return Err(two_outputs(sample, outputs, row));
            }
        }
    }
    Ok((tree, labels))
}

/// The error for `row`, which answers some inputs differently from an earlier row.
fn two_outputs(sample: &Sample, outputs: &Column, row: usize) -> Error {
    let inputs = &sample.inputs;
    let clash = |other: usize| {
        let shared = inputs[other].iter().zip(&inputs[row]).take_while(|(a, b)| a == b).count();
        (0..shared).find(|&step| outputs[other][step] != outputs[row][step]).map(|step| (other, step))
    };
    let (other, step) = (0..row).find_map(clash).expect("an earlier row set the output");
    let [first, second] = [other, row].map(|row| outputs.alphabet().name(outputs[row][step]));
    Error::Data(format!(
        "{} answer the inputs {} differently, with {first:?} and {second:?}; remove one, or learn without --method",
        sample.place(&[other, row]),
        quoted(&inputs.spelling.decode(&inputs[row][..=step])),
    ))
}

/// The number of steps at and below each node.
fn sizes(tree: &PrefixTree) -> Vec<u32> {
    tree.subtree_sums(vec![1; tree.node_count()])
}

/// Twin arcs must write the same. An arc carries its output, and how surprising that is for its input.
#[derive(Clone)]
struct SameOutput;

impl Rule for SameOutput {
    type State = ();
    type Arc = (Label, f32);

    #[inline]
    fn join_states(&self, _: Fold<Self>, _: Node, _: Node) -> Option<f64> {
        Some(0.0)
    }

    #[inline]
    fn join_arcs(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        let (output, surprise) = fold.arcs[gone];
        (fold.arcs[kept].0 == output).then_some(surprise.into())
    }
}

impl Coded for SameOutput {
    fn bits(&self, table: &Table, _: &[()], arcs: &[(Label, f32)]) -> Bits {
        Bits {
            machine: structure_bits(table) + arcs.iter().map(|arc| f64::from(arc.1)).sum::<f64>(),
            data: 0.0,
        }
    }
}

/// Merges by `greedily`, or searches if there is a `width`.
fn merge<R: Coded>(
    mut merger: Merger<R>,
    width: Option<usize>,
    control: &Control,
    greedily: impl FnOnce(&mut Merger<R>) -> Vec<(Node, Move)>,
) -> (Merger<R>, Vec<(Node, Move)>) {
    let Some(width) = width else {
        let moves = greedily(&mut merger);
        return (merger, moves);
    };
    let mut search = Search::new(merger, u64::MAX, control);
    search.improve(width, search.work.saturating_mul(8 * width as u64));
    search.finish()
}

/// Greedy merging for a Moore machine. With many outputs, few red nodes show that of a blue one, so they are
/// looked up by it. The root starts with none, and may take any.
fn merge_by_output(merger: &mut Merger<Agree>, control: &Control) -> Vec<(Node, Move)> {
    let (mut showing, mut listed) = (vec![vec![ROOT]; merger.rule().worth.len()], 1);
    merger.greedy(Order::Heaviest, control, |merger, blue| {
        merger.forget();
        for &red in &merger.reds()[listed..] {
            showing[merger.state(red).0 as usize].push(red);
        }
        listed = merger.reds().len();
        let alike = &showing[merger.state(blue).0 as usize];
        let are_few = alike.len() * FEW_ALIKE < listed;
        Some(if are_few { merger.best_among(alike, blue, -1.0) } else { merger.best_fit(blue, -1.0) })
    })
}

impl Learner for Mealy {
    const NAME: &'static str = "mealy";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let (tree, outputs) = output_tree(sample)?;
        let steps = || tree.symbols.iter().zip(&outputs);
        let (mut inputs, mut pairs) =
            (vec![0.0_f32; sample.inputs.alphabet().len() + 1], FxHashMap::default());
        for (input, output) in steps() {
            inputs[input.index()] += 1.0;
            *pairs.entry((input, output.0)).or_insert(0.0) += 1.0;
        }
        let arc = |(input, &output): (&Symbol, &Label)| {
            (output, LEAST_SURPRISE + (inputs[input.index()] / pairs[&(input, output.0)]).log2())
        };
        let merger =
            Merger::new(&tree, SameOutput, vec![(); outputs.len()], steps().map(arc).collect(), sizes(&tree));
        let (merger, moves) =
            merge(merger, self.width, control, |merger| merger.merge_greedily(-1.0, control));
        let (table, _, arcs) = merger.table();
        let written = arcs.iter().map(|&arc| Symbol(merger.arc(arc).0.0)).collect();
        let mut model = Model::new(acceptor::Mealy::new(table, written), sample.signature());
        labelled::record_moves(&mut model, &merger, &moves);
        Ok(model)
    }
}

impl Learner for Moore {
    const NAME: &'static str = "moore";
    const TAKES: &'static [DataKind] = &[DataKind::Pairs];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let (tree, outputs) = output_tree(sample)?;
        let rule = Agree { worth: vec![1.0; sample.pairs()?.1.alphabet().len()] };
        let merger = Merger::new(&tree, rule, outputs, vec![(); tree.node_count()], sizes(&tree));
        let (merger, moves) = merge(merger, self.width, control, |merger| merge_by_output(merger, control));
        let (table, nodes, _) = merger.table();
        let shown = nodes.iter().map(|&node| merger.state(node).class().map(|output| Symbol(output.0)));
        let machine = acceptor::Mealy::moore(table, shown.collect()).expect("every step has an output");
        let mut model = Model::new(machine, sample.signature());
        labelled::record_moves(&mut model, &merger, &moves);
        Ok(model)
    }
}
