//! Prefix trees of labelled strings, the rule that labels agree, and the models that come of them.

use rustc_hash::FxHashMap;
use serde_json::json;

use crate::machine::acceptor::{Dfa, Table};
use crate::merge::{Bits, Coded, Fold, Merger, Move, Node, PrefixTree, Rule, structure_bits};
use crate::sample::{Class, Classes};
use crate::{Error, Model, Result, Sample};

/// The most entries of a list in a model's history.
const HISTORY: usize = 500;
/// The share of its surprise that an agreement of labels counts for, since wrong merges agree more
/// often than chance says.
pub(super) const EVIDENCE: f64 = 0.8;
/// The most states times symbols for which a classifier's missing arcs are filled in.
const LARGEST_COMPLETED: usize = 1_000_000;

/// A class, or none, in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub u32);

impl Label {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn class(self) -> Option<Class> {
        (self != Self::NONE).then_some(Class(self.0))
    }
}

/// The rule of RPNI and EDSM: labels must agree, and each agreement is evidence.
#[derive(Clone, Debug)]
pub(super) struct Agree {
    /// The gain from an agreement on each class.
    pub worth: Vec<f64>,
}

impl Rule for Agree {
    type State = Label;
    type Arc = ();

    const HAS_LABELS: bool = true;

    #[inline]
    fn label(state: Label) -> Option<u32> {
        state.class().map(|class| class.0)
    }

    #[inline]
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        match (fold.states[kept], fold.states[gone]) {
            (_, Label::NONE) => Some(0.0),
            (Label::NONE, label) => {
                fold.states.set(kept, label);
                Some(0.0)
            }
            (ours, theirs) => (ours == theirs).then(|| self.worth[ours.0 as usize]),
        }
    }
}

impl Coded for Agree {
    fn bits(&self, table: &Table, labels: &[Label], _: &[()]) -> Bits {
        let label_bits =
            labels.iter().filter_map(|label| label.class()).map(|class| self.worth[class.index()]);
        Bits { machine: structure_bits(table) + label_bits.sum::<f64>(), data: 0.0 }
    }
}

/// The class of example `row`. A string without a label is an accepted one.
pub(super) fn class_of(sample: &Sample, row: usize) -> Class {
    sample.labels.as_ref().map_or(Class::ACCEPT, |labels| labels.of[row])
}

/// Whether the labels are other than accept and reject.
pub(super) fn has_named_classes(sample: &Sample) -> bool {
    matches!(&sample.labels, Some(labels) if labels.classes != Classes::Binary)
}

/// Whether a machine for `sample` has to find a path for example `row`: any but a rejected one.
pub(super) fn is_positive(sample: &Sample, row: usize) -> bool {
    has_named_classes(sample) || class_of(sample, row) == Class::ACCEPT
}

/// `text`, quoted, and cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A prefix tree with the label of each string at its end.
pub(super) struct LabelledTree {
    pub tree: PrefixTree,
    pub labels: Vec<Label>,
}

impl LabelledTree {
    /// Fails if a string has two labels.
    pub fn new(sample: &Sample) -> Result<Self> {
        let tree = PrefixTree::new(&sample.inputs.strings);
        let mut labels = vec![Label::NONE; tree.node_count()];
        for (row, &end) in tree.ends.iter().enumerate() {
            let label = Label(class_of(sample, row).0);
            if ![Label::NONE, label].contains(&std::mem::replace(&mut labels[end as usize], label)) {
                let first = tree.ends.iter().position(|&other| other == end).unwrap_or(row);
                return Err(Error::Data(format!(
                    "{} give {} two labels; remove one, or learn without --method, which allows for wrong labels",
                    sample.place(&[first, row]),
                    quoted(&sample.inputs.text(row)),
                )));
            }
        }
        Ok(Self { tree, labels })
    }

    /// The number of distinct strings of each class.
    pub fn class_sizes(&self) -> Vec<f64> {
        let mut sizes = Vec::new();
        for class in self.labels.iter().filter_map(|label| label.class()) {
            sizes.resize(sizes.len().max(class.index() + 1), 0.0);
            sizes[class.index()] += 1.0;
        }
        sizes
    }

    /// The number of distinct strings at and below each node.
    pub fn weights(&self) -> Vec<u32> {
        self.tree.subtree_sums(self.labels.iter().map(|&label| u32::from(label != Label::NONE)).collect())
    }

    /// A merger that gains `worth(share)` for an agreement on a class with that share of the strings.
    pub fn merger(self, worth: impl Fn(f64) -> f64) -> Merger<Agree> {
        let (sizes, weights) = (self.class_sizes(), self.weights());
        let rule =
            Agree { worth: sizes.iter().map(|size| worth(size.max(1.0) / f64::from(weights[0]))).collect() };
        Merger::new(&self.tree, rule, self.labels, vec![(); weights.len()], weights)
    }
}

/// The class that the most examples have.
fn commonest_class(sample: &Sample) -> Option<Class> {
    let labels = sample.labels.as_ref()?;
    let mut sizes = vec![0; labels.classes.count()];
    labels.of.iter().for_each(|class| sizes[class.index()] += 1);
    (0..sizes.len()).max_by_key(|&class| sizes[class]).map(|class| Class(class as u32))
}

/// The machine of `table`, whose states have these `classes` where the sample gave any.
///
/// What the sample leaves open is rejected. With named classes there is no rejecting, so an open state
/// takes the commonest class and a symbol that has no arc leaves the state as it is.
pub(super) fn classifier(sample: &Sample, table: Table, classes: impl Iterator<Item = Option<Class>>) -> Dfa {
    if !has_named_classes(sample) {
        return Dfa::acceptor(table, classes.map(|class| class == Some(Class::ACCEPT)));
    }
    let fallback = commonest_class(sample);
    let verdicts = classes.map(|class| class.or(fallback)).collect();
    let symbols = sample.inputs.alphabet().symbols();
    if table.state_count() * symbols.len() > LARGEST_COMPLETED {
        return Dfa::classifier(table, verdicts);
    }
    let grid = table.states().flat_map(|state| symbols.clone().map(move |symbol| (state, symbol)));
    let arcs = grid.map(|(state, symbol)| (state, symbol, table.next(state, symbol).unwrap_or(state)));
    Dfa::classifier(Table::new(table.state_count(), arcs.collect()), verdicts)
}

/// The model of the machine that `moves` made, in which `class` reads a state's class.
pub(super) fn model<R: Rule>(
    sample: &Sample,
    merger: &Merger<R>,
    moves: &[(Node, Move)],
    class: impl Fn(R::State) -> Option<Class>,
) -> Model {
    let (table, nodes, _) = merger.table();
    let dfa = classifier(sample, table, nodes.iter().map(|&node| class(merger.state(node))));
    let mut model = Model::new(dfa, sample.signature());
    record_moves(&mut model, merger, moves);
    model
}

/// Lists the first moves for the report, and says so if they left the machine unfinished.
pub(super) fn record_moves<R: Rule>(model: &mut Model, merger: &Merger<R>, moves: &[(Node, Move)]) {
    if merger.blues().next().is_some() {
        model.note("merging was cut short, so part of the machine is still a prefix tree");
        return;
    }
    let (table, _, arcs) = merger.table();
    let steps: FxHashMap<Node, _> = arcs.into_iter().zip(table.triples()).collect();
    let describe = |&(blue, action): &(Node, Move)| {
        let (source, symbol, target) = steps[&blue];
        let verb = if action == Move::Promote { "becomes" } else { "merges into" };
        let name = model.signature().input.alphabet.name(symbol);
        format!("{name:?} from state {} {verb} state {}", source.0, target.0)
    };
    let merges: Vec<String> = moves.iter().take(HISTORY).map(describe).collect();
    model.record.history.insert("merges".into(), json!(merges));
}

/// Records the last of `history` as the model's code length, and all of it for the report.
pub(super) fn record_bits(model: &mut Model, history: &[Bits]) {
    let pairs: Vec<[f64; 2]> = history.iter().map(|bits| [bits.machine, bits.data]).collect();
    if let Some(&[machine, data]) = pairs.last() {
        model.fact("machine_bits", machine);
        model.fact("data_bits", data);
    }
    model.record.history.insert("code_lengths".into(), json!(pairs));
}
