//! The merge rule for transducers: twin arcs keep what they share, and push the rest back.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::tree::{OutputTree, Span};
use crate::machine::transducer::{Context, Subsequential, common_prefix};
use crate::merge::{Fold, Merger, Move, Node, Order, ROOT, Rule};
use crate::{Control, Model, Signature, Symbol};

/// The most merges that a model's history lists.
const MAX_HISTORY: usize = 500;
/// Under a time limit, what is kept back for each node, to list and save it if it is never merged.
const TIME_PER_NODE: Duration = Duration::from_nanos(500);

/// Outputs are stretches of `text`. What is pushed onto one is what precedes it there, because
/// its own pair wrote the same on the way down, so pushing back only moves a boundary.
#[derive(Clone, Debug)]
pub(super) struct Pushback<'a> {
    text: &'a [Symbol],
}

impl Pushback<'_> {
    /// Leaves `arc` its first `keep` symbols, and moves the rest onto all that follows it.
    #[inline]
    fn push(fold: &mut Fold<Self>, arc: Node, keep: usize) {
        let Span { start, end } = fold.arcs[arc];
        let moved = end - start - keep as u32;
        if moved == 0 {
            return;
        }
        let longer = |span: Span| Span { start: span.start - moved, ..span };
        fold.arcs.set(arc, Span { start, end: end - moved });
        fold.states.set(arc, fold.states[arc].map(longer));
        for next in fold.shape.arcs(arc) {
            fold.arcs.set(next, longer(fold.arcs[next]));
        }
    }
}

impl Rule for Pushback<'_> {
    /// The final output.
    type State = Option<Span>;
    type Arc = Span;

    #[inline]
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        match (fold.states[kept], fold.states[gone]) {
            (Some(ours), Some(theirs)) => return (ours.of(self.text) == theirs.of(self.text)).then_some(1.0),
            (None, stop @ Some(_)) => fold.states.set(kept, stop),
            (_, None) => {}
        }
        Some(0.0)
    }

    #[inline]
    fn join_arcs(&self, mut fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        let (ours, theirs) = (fold.arcs[kept].of(self.text), fold.arcs[gone].of(self.text));
        let shared = common_prefix(ours, theirs);
        // Other arcs enter a red state too, so nothing can be pushed into one.
        if shared < ours.len() && fold.shape.is_red(fold.shape.target(kept)) {
            return None;
        }
        Self::push(&mut fold, kept, shared);
        Self::push(&mut fold, gone, shared);
        Some(if shared == ours.len().max(theirs.len()) { 1.0 } else { 0.0 })
    }
}

/// A tree transducer being merged. Only nodes with equal contexts are ever merged.
pub(super) struct Merging<'a> {
    pub merger: Merger<Pushback<'a>>,
    tree: &'a OutputTree<'a>,
    moves: Vec<(Node, Move)>,
    /// How many contexts the red nodes have between them.
    pub contexts: usize,
}

impl<'a> Merging<'a> {
    /// Decides each blue node in `order`: `choose` picks from the red ones with its context.
    /// It ends early once the merger's work passes `budget`.
    pub fn run(
        tree: &'a OutputTree<'a>,
        contexts: Option<&[Context]>,
        order: Order,
        budget: u64,
        control: &Control,
        mut choose: impl FnMut(&mut Merger<Pushback<'a>>, &[Node], Node) -> Option<Node>,
    ) -> Self {
        let (stops, arcs) = tree.nodes().map(|node| (tree.stop(node), tree.arc(node))).unzip();
        let weights =
            tree.tree.subtree_sums(tree.nodes().map(|node| tree.stop(node).is_some().into()).collect());
        let mut merger =
            Merger::new(&tree.tree, Pushback { text: tree.outputs.items() }, stops, arcs, weights);
        let context = |node: Node| contexts.map(|contexts| contexts[node as usize]);
        let mut reds = FxHashMap::from_iter([(context(ROOT), vec![ROOT])]);
        let reserve = TIME_PER_NODE * tree.nodes().end;
        let sooner = control
            .time_left()
            .map(|left| control.clone().with_time_limit(left.saturating_sub(reserve).max(left / 4)));
        let moves = merger.greedy(order, sooner.as_ref().unwrap_or(control), |merger, blue| {
            if merger.work() > budget {
                return None;
            }
            let reds = reds.entry(context(blue)).or_default();
            let chosen = choose(merger, reds, blue);
            reds.extend(chosen.is_none().then_some(blue));
            Some(chosen.map_or(Move::Promote, Move::Merge))
        });
        Self { merger, tree, moves, contexts: reds.len() }
    }

    /// Merges each blue node, shortest first, into the first red one that fits.
    pub fn first_fit(
        tree: &'a OutputTree<'a>,
        contexts: Option<&[Context]>,
        budget: u64,
        control: &Control,
    ) -> Self {
        Self::run(tree, contexts, Order::Shortest, budget, control, |merger, reds, blue| {
            reds.iter().copied().find(|&red| merger.score(red, blue).is_some())
        })
    }

    /// The machine so far, which fits the sample, and the node of each state.
    pub fn machine(&self) -> (Subsequential, Vec<Node>) {
        let (merger, text) = (&self.merger, self.tree.outputs.items());
        Subsequential::explore(merger.arc(ROOT).of(text), ROOT, |&node, row| {
            for arc in merger.shape().arcs(node) {
                row.arc(merger.shape().symbol(arc), merger.arc(arc).of(text), merger.shape().target(arc));
            }
            if let Some(stop) = merger.state(node) {
                row.stop(stop.of(text));
            }
        })
    }

    /// A model of `machine`, with the first merges in its history.
    pub fn model(&self, machine: Subsequential, signature: Signature) -> Model {
        let name = |node: Node| {
            let mut prefix =
                Vec::from_iter(self.tree.tree.ancestry(node).map(|at| self.tree.tree.symbols[at as usize]));
            prefix.reverse();
            if node == ROOT { "ε".to_owned() } else { signature.input.decode(&prefix) }
        };
        let describe = |&(blue, action): &(Node, Move)| match action {
            Move::Merge(red) => format!("merge {} into {}", name(blue), name(red)),
            Move::Promote => format!("keep {}", name(blue)),
        };
        let merges = self.moves.iter().take(MAX_HISTORY).map(describe).collect();
        let mut model = Model::new(machine, signature);
        model.record.history.insert("merges".to_owned(), merges);
        model
    }
}
