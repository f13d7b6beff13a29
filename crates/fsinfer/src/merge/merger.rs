//! The fold, the red and blue nodes, and undoing.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::sieve::Sieve;
use super::{Logged, Node, PrefixTree, ROOT, Shape};
use crate::StateId;
use crate::machine::acceptor::Table;

/// What nodes and arcs carry, when they conflict, and what joining them gains.
///
/// A fold goes depth first. For each pair of twin arcs it calls [`join_arcs`](Self::join_arcs), then
/// [`join_states`](Self::join_states) and [`join_twins`](Self::join_twins) on their targets, and then
/// finishes everything below them. An arc with no twin moves to the kept node with what it carries.
/// The `gone` side is never red. A rule may change any payload, as pushing outputs back does; the
/// changes are undone with the fold.
pub trait Rule: Sized {
    /// What a node carries.
    type State: Copy;
    /// What an arc carries.
    type Arc: Copy;

    /// Whether some nodes have a [label](Self::label).
    const HAS_LABELS: bool = false;

    /// A node's label, if it has one. Two labels that differ must be a conflict, now and after any fold.
    /// Searches use them to skip most folds.
    #[inline]
    fn label(_state: Self::State) -> Option<u32> {
        None
    }

    /// A fold is given up once its gain so far is below this.
    #[inline]
    fn hopeless(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// Makes node `kept` stand for `gone` too. Gives the gain, or `None` for a conflict.
    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64>;

    /// Finishes joining two nodes, once `kept` has the arcs that only `gone` had, for a rule whose gain
    /// depends on all their `twins` together.
    #[inline]
    fn join_twins(&self, _fold: Fold<Self>, _kept: Node, _gone: Node, _twins: &[(Node, Node)]) -> f64 {
        0.0
    }

    /// Makes arc `kept` stand for `gone` too. Gives the gain, or `None` for a conflict.
    #[inline]
    fn join_arcs(&self, _fold: Fold<Self>, _kept: Node, _gone: Node) -> Option<f64> {
        Some(0.0)
    }
}

/// What a [`Rule`] sees and may change.
pub struct Fold<'a, R: Rule> {
    /// The nodes and arcs.
    pub shape: &'a Shape,
    /// What each node carries.
    pub states: &'a mut Logged<R::State>,
    /// What each arc carries.
    pub arcs: &'a mut Logged<R::Arc>,
}

/// What to do with a blue node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Fold it into this red node.
    Merge(Node),
    /// Make it red.
    Promote,
}

/// A moment to which a [`Merger`] can return.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    states: usize,
    arcs: usize,
    moved: usize,
    targets: usize,
    pub(super) weights: usize,
    reds: usize,
    pub(super) fringe: usize,
}

/// A prefix tree on its way to becoming a machine.
#[derive(Clone, Debug)]
// Each thread's merger lies beside the next, and they must not write to one cache line.
#[repr(align(128))]
pub struct Merger<R: Rule> {
    rule: R,
    shape: Shape,
    states: Logged<R::State>,
    arcs: Logged<R::Arc>,
    pub(super) weights: Logged<u32>,
    reds: Vec<Node>,
    /// Every arc that leaves a red node, after that node.
    pub(super) fringe: Vec<(Node, Node)>,
    twins: Vec<(Node, Node)>,
    sieve: Sieve,
    work: u64,
}

impl<R: Rule> Merger<R> {
    /// Starts with the root red. The lists have an entry for each node of `tree`, `arcs` for the arc
    /// into it. A weight says how much data lies at and below a node; folds add them up. A node of
    /// weight 0 only constrains merges: it is never blue, and is left out of the machine.
    pub fn new(
        tree: &PrefixTree,
        rule: R,
        states: Vec<R::State>,
        arcs: Vec<R::Arc>,
        weights: Vec<u32>,
    ) -> Self {
        assert_eq!([states.len(), arcs.len(), weights.len()], [tree.node_count(); 3]);
        let mut merger = Self {
            rule,
            shape: Shape::new(tree),
            states: Logged::new(states),
            arcs: Logged::new(arcs),
            weights: Logged::new(weights),
            reds: Vec::new(),
            fringe: Vec::new(),
            twins: Vec::new(),
            sieve: Sieve::default(),
            work: 0,
        };
        merger.apply(ROOT, Move::Promote);
        merger
    }

    /// The rule.
    pub fn rule(&self) -> &R {
        &self.rule
    }

    /// The nodes and arcs as they are now.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// What `node` carries.
    pub fn state(&self, node: Node) -> R::State {
        self.states[node]
    }

    /// What `arc` carries.
    pub fn arc(&self, arc: Node) -> R::Arc {
        self.arcs[arc]
    }

    /// How much data lies at and below `node`.
    pub fn weight(&self, node: Node) -> u32 {
        self.weights[node]
    }

    /// The red nodes, in the order of their promotion.
    pub fn reds(&self) -> &[Node] {
        &self.reds
    }

    /// The pairs of nodes joined so far, undone or not: a measure of time that is the same in every run.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Whether `arc`, which leaves a red node, enters a blue one. That node has the arc's number.
    #[inline]
    pub(super) fn is_open(&self, arc: Node) -> bool {
        !self.shape.is_red(self.shape.target(arc)) && self.weights[arc] > 0
    }

    /// The blue nodes. O(arcs of the machine).
    pub fn blues(&self) -> impl Iterator<Item = Node> {
        self.fringe.iter().map(|entry| entry.1).filter(|&arc| self.is_open(arc))
    }

    /// The blue node with the most data below it.
    pub fn heaviest_blue(&self) -> Option<Node> {
        self.blues().max_by_key(|&blue| (self.weights[blue], Reverse(blue)))
    }

    /// The gain of merging `blue` into `red`, or `None` for a conflict. Changes nothing.
    pub fn score(&mut self, red: Node, blue: Node) -> Option<f64> {
        let mark = self.mark();
        let gain = self.fold::<false>(red, blue);
        self.rewind_fold(mark);
        gain
    }

    /// Visits each red node that `blue` can merge into, with the gain.
    #[inline]
    pub fn each_fit(&mut self, blue: Node, mut visit: impl FnMut(Node, f64)) {
        self.work += self.sieve.sift::<R>(&self.shape, &self.states, &self.reds, blue);
        for index in 0..self.reds.len() {
            let red = self.reds[index];
            if self.sieve.fits[index]
                && let Some(gain) = self.score(red, blue)
            {
                visit(red, gain);
            }
        }
    }

    /// Makes a move and gives its gain. A merge that conflicts gives `None` and changes nothing.
    pub fn apply(&mut self, blue: Node, action: Move) -> Option<f64> {
        let Move::Merge(red) = action else {
            self.shape.redden(blue);
            self.reds.push(blue);
            self.fringe.extend(self.shape.arcs(blue).map(|arc| (blue, arc)));
            return Some(0.0);
        };
        let mark = self.mark();
        let gain = self.fold::<true>(red, blue);
        if gain.is_none() {
            self.rewind(mark);
        }
        let gained = self.shape.moved[mark.moved..].iter().filter(|moved| self.shape.is_red(moved.0));
        self.fringe.extend(gained.map(|moved| (moved.0, moved.1)));
        gain
    }

    /// Makes `moves` again, from where they were first made.
    pub(super) fn replay(&mut self, moves: &[(Node, Move)]) {
        moves.iter().for_each(|&(blue, action)| _ = self.apply(blue, action));
    }

    /// Redirects the arc into `blue` to `red`, and folds the tree below it into the machine.
    #[inline]
    fn fold<const WEIGH: bool>(&mut self, red: Node, blue: Node) -> Option<f64> {
        let Self { rule, shape, states, arcs, weights, twins, work, .. } = self;
        shape.targets.set(blue, red);
        twins.clear();
        let (mut kept, mut gone, mut gain) = (red, blue, 0.0);
        loop {
            *work += 1;
            gain += rule.join_states(Fold { shape, states, arcs }, kept, gone)?;
            let pending = twins.len();
            shape.pair_arcs(kept, gone, twins);
            gain += rule.join_twins(Fold { shape, states, arcs }, kept, gone, &twins[pending..]);
            if gain < rule.hopeless() {
                return None;
            }
            if WEIGH {
                weights.set(kept, weights[kept].saturating_add(weights[gone]));
            }
            let Some((kept_arc, gone_arc)) = twins.pop() else { return Some(gain) };
            gain += rule.join_arcs(Fold { shape, states, arcs }, kept_arc, gone_arc)?;
            (kept, gone) = (shape.target(kept_arc), gone_arc);
        }
    }

    /// This moment.
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            states: self.states.log.len(),
            arcs: self.arcs.log.len(),
            moved: self.shape.moved.len(),
            targets: self.shape.targets.log.len(),
            weights: self.weights.log.len(),
            reds: self.reds.len(),
            fringe: self.fringe.len(),
        }
    }

    /// Frees the log, for a search that never goes back. Earlier marks lose their meaning.
    pub fn forget(&mut self) {
        self.states.log.clear();
        self.arcs.log.clear();
        self.weights.log.clear();
        self.shape.moved.clear();
        self.shape.targets.log.clear();
    }

    /// Undoes every move since `mark`.
    pub fn rewind(&mut self, mark: Mark) {
        self.rewind_fold(mark);
        self.weights.rewind(mark.weights);
        self.fringe.truncate(mark.fringe);
        for node in self.reds.drain(mark.reds..) {
            self.shape.red[node as usize] = false;
        }
    }

    #[inline]
    fn rewind_fold(&mut self, mark: Mark) {
        self.states.rewind(mark.states);
        self.arcs.rewind(mark.arcs);
        self.shape.rewind_moves(mark.moved);
        self.shape.targets.rewind(mark.targets);
    }

    /// The machine, numbered breadth first, with the node behind each state and the arc behind each of
    /// its arcs. Trees that still hang from it are part of it, so it always fits the sample.
    pub fn table(&self) -> (Table, Vec<Node>, Vec<Node>) {
        let shape = &self.shape;
        // Only a red node can be entered twice.
        let mut ids = FxHashMap::from_iter([(ROOT, Table::START)]);
        let (mut nodes, mut arcs, mut triples) = (vec![ROOT], Vec::new(), Vec::new());
        let mut source = Table::START;
        while let Some(&node) = nodes.get(source.index()) {
            let first = arcs.len();
            arcs.extend(shape.arcs(node).filter(|&arc| self.weights[shape.target(arc)] > 0));
            arcs[first..].sort_unstable_by_key(|&arc| shape.symbol(arc));
            for &arc in &arcs[first..] {
                let (target, fresh) = (shape.target(arc), StateId::new(nodes.len()));
                let id = if shape.is_red(target) { *ids.entry(target).or_insert(fresh) } else { fresh };
                nodes.extend((id == fresh).then_some(target));
                triples.push((source, shape.symbol(arc), id));
            }
            source.0 += 1;
        }
        (Table::new(nodes.len(), triples), nodes, arcs)
    }
}
