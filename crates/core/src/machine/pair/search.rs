//! Beam search through an n-gram model. It builds a lattice one layer at a time, merging the
//! hypotheses of a layer that share a state, and then lists the lattice's paths, best first.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{ControlFlow, Range};

use super::backoff::{Backoff, Cost, NAT, ROOT, TokenSet, log_probability};
use super::{Token, Tokens};
use crate::StateId;
use crate::lattice::{Lattice, Log, Real, Trellis};

const NONE: u32 = u32::MAX;
/// The size of the table that finds a layer's node by its state.
const SLOT_BITS: u32 = 10;

/// How much of each layer survives.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beam {
    /// How far behind the layer's best a node may be.
    pub margin: Cost,
    /// The most nodes.
    pub width: usize,
}

impl Beam {
    pub const fn new(nats: f32, width: usize) -> Self {
        Self { margin: (nats * NAT as f32) as Cost, width }
    }
}

/// The surviving nodes of a layer, the best first.
#[derive(Clone, Debug)]
pub(super) struct Layer(Range<usize>);

impl Layer {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// Of the best path to here.
    cost: i64,
    state: StateId,
    /// The head of the list of edges into this node.
    last_edge: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    source: u32,
    target: u32,
    token: Token,
    cost: Cost,
    /// The edge before this one with the same target.
    previous: u32,
}

#[derive(Default)]
struct Explored {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

impl Explored {
    /// How much more the best path through `edge` costs than the best path to its target.
    #[inline]
    fn excess(&self, edge: Edge) -> Cost {
        let cost = |node: u32| self.nodes[node as usize].cost;
        (cost(edge.source) + i64::from(edge.cost) - cost(edge.target)) as Cost
    }
}

impl Lattice for Explored {
    type Label = Cost;

    fn nodes(&self) -> usize {
        self.nodes.len()
    }

    fn arcs(&self, mut visit: impl FnMut(usize, usize, Cost)) {
        self.edges
            .iter()
            .for_each(|&edge| visit(edge.source as usize, edge.target as usize, self.excess(edge)));
    }

    fn arcs_backwards(&self, mut visit: impl FnMut(usize, usize, Cost)) {
        for &edge in self.edges.iter().rev() {
            visit(edge.source as usize, edge.target as usize, self.excess(edge));
        }
    }
}

/// A path not yet listed: it takes `edge`, then the end of an earlier path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    excess: Cost,
    edge: u32,
    /// Where that end lies among the listed tokens.
    ending: (usize, usize),
}

/// The buffers of a search, which each thread reuses.
#[derive(Default)]
pub(super) struct Search {
    explored: Explored,
    survivors: Vec<u32>,
    /// The best cost in each layer.
    leaders: Vec<i64>,
    /// The first node of the open layer, the highest cost that it admits, and its beam's margin.
    first_open: usize,
    limit: i64,
    margin: i64,
    slots: Vec<u32>,
    /// For each token, the expansion that last took it, so that it is not taken again after backing off.
    taken: Vec<u64>,
    expansions: u64,
    /// The paths listed so far, each backwards.
    listed: Vec<Token>,
    detours: BinaryHeap<Reverse<Detour>>,
    trellis: Trellis<Real>,
}

impl Search {
    /// Runs `work` with this thread's search.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SEARCH: RefCell<Search> = RefCell::default());
        SEARCH.with_borrow_mut(work)
    }

    /// Starts afresh, and returns the layer that holds the start.
    pub fn begin(&mut self, model: &Backoff, tokens: &Tokens) -> Layer {
        self.explored.nodes.clear();
        self.explored.edges.clear();
        self.explored.nodes.push(Node { cost: 0, state: model.start(), last_edge: NONE });
        self.survivors.clear();
        self.survivors.push(0);
        self.leaders.clear();
        self.slots.resize(1 << SLOT_BITS, 0);
        self.taken.resize(self.taken.len().max(tokens.count()), 0);
        Layer(0..1)
    }

    /// Opens a layer. Its nodes must also be within the beam of the best node of `rival`.
    #[inline]
    pub fn open(&mut self, beam: Beam, rival: Option<&Layer>) {
        self.first_open = self.explored.nodes.len();
        self.margin = i64::from(beam.margin);
        let best = rival.and_then(|rival| self.survivors[rival.0.clone()].first());
        self.limit = best.map_or(i64::MAX, |&best| self.explored.nodes[best as usize].cost + self.margin);
    }

    /// Extends every node of `from` into the open layer by each of `tokens`.
    #[inline]
    pub fn extend(&mut self, model: &Backoff, from: &Layer, tokens: &(impl TokenSet + ?Sized)) {
        for survivor in from.0.clone() {
            let source = self.survivors[survivor];
            let Node { cost: base, mut state, .. } = self.explored.nodes[source as usize];
            let mut backed_off = 0;
            self.expansions += 1;
            // Backing off never makes a token cheaper, so what is pruned above is pruned below.
            while base + i64::from(backed_off) <= self.limit {
                let (back, arcs) = model.state(state);
                tokens.pick(arcs, |arc| {
                    let cost = backed_off + arc.cost();
                    if base + i64::from(cost) <= self.limit
                        && std::mem::replace(&mut self.taken[arc.token() as usize], self.expansions)
                            != self.expansions
                    {
                        self.add_edge(source, arc.token(), cost, arc.target());
                    }
                });
                if state == ROOT {
                    break;
                }
                (state, backed_off) = (back.target(), backed_off + back.cost());
            }
        }
    }

    /// As [`extend`](Self::extend) by a token that ends a path. The open layer then has one node.
    pub fn conclude(&mut self, model: &Backoff, from: &Layer, token: Token) {
        for survivor in from.0.clone() {
            let source = self.survivors[survivor];
            let (cost, _) = model.step(self.explored.nodes[source as usize].state, token);
            self.add_edge(source, token, cost, ROOT);
        }
    }

    #[inline]
    fn add_edge(&mut self, source: u32, token: Token, cost: Cost, state: StateId) {
        let Explored { nodes, edges } = &mut self.explored;
        let total = nodes[source as usize].cost + i64::from(cost);
        self.limit = self.limit.min(total + self.margin);
        // Two states that share a slot may each get a second node, which loses no path.
        let slot = &mut self.slots[(state.0.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize];
        let open = *slot as usize >= self.first_open;
        if !(open && nodes.get(*slot as usize).is_some_and(|node| node.state == state)) {
            *slot = nodes.len() as u32;
            nodes.push(Node { cost: total, state, last_edge: NONE });
        }
        let node = &mut nodes[*slot as usize];
        edges.push(Edge { source, target: *slot, token, cost, previous: node.last_edge });
        (node.cost, node.last_edge) = (node.cost.min(total), edges.len() as u32 - 1);
    }

    /// Prunes the open layer.
    #[inline]
    pub fn close(&mut self, beam: Beam) -> Layer {
        let (nodes, first) = (&self.explored.nodes, self.survivors.len());
        let open = self.first_open as u32..nodes.len() as u32;
        self.survivors.extend(open.filter(|&node| nodes[node as usize].cost <= self.limit));
        self.survivors[first..].sort_unstable_by_key(|&node| (nodes[node as usize].cost, node));
        self.survivors.truncate(first + beam.width);
        self.leaders.extend(self.survivors.get(first).map(|&best| nodes[best as usize].cost));
        Layer(first..self.survivors.len())
    }

    /// The log probability of the best path to the last node.
    pub fn best(&self) -> f64 {
        log_probability(self.explored.nodes[self.explored.nodes.len() - 1].cost as f64)
    }

    /// The most that the best cost rose from one layer to the next. A leap means that the
    /// leaders were misled, so a pruned path might have overtaken them.
    pub fn surprise(&self) -> Cost {
        self.leaders.windows(2).map(|costs| (costs[1] - costs[0]) as Cost).max().unwrap_or(0)
    }

    /// The log of the sum over all paths to the last node, relative to the best of them.
    pub fn spread(&mut self) -> f64 {
        let relative = |excess: Cost| if excess == 0 { 1.0 } else { (log_probability(excess) as f32).exp() };
        match self.trellis.total(&self.explored, |excess| Real(relative(excess).into())) {
            Real(total) if total.is_finite() => total.ln(),
            _ => Trellis::default().total(&self.explored, |excess| Log(log_probability(excess))).0,
        }
    }

    /// Lists paths to the last node, best first, each with its cost above the best. `visit`
    /// answers with the highest such cost that still interests it.
    pub fn each_path(
        &mut self,
        mut most: Cost,
        mut visit: impl FnMut(&[Token], Cost) -> ControlFlow<(), Cost>,
    ) {
        self.listed.clear();
        self.detours.clear();
        let mut path = Vec::new();
        let (mut node, mut excess, mut first) = (self.explored.nodes.len() as u32 - 1, 0, 0);
        loop {
            while node != 0 {
                node = self.step_back(node, excess, most, first);
            }
            path.clear();
            path.extend(self.listed[first..].iter().rev());
            let ControlFlow::Continue(wanted) = visit(&path, excess) else { return };
            most = wanted;
            let Some(Reverse(detour)) = self.detours.pop().filter(|next| next.0.excess <= most) else {
                return;
            };
            let edge = self.explored.edges[detour.edge as usize];
            (node, excess, first) = (edge.source, detour.excess, self.listed.len());
            self.listed.extend_from_within(detour.ending.0..detour.ending.1);
            self.listed.push(edge.token);
        }
    }

    /// Lists the best edge into `node` and returns its source. The other edges become detours.
    #[inline]
    fn step_back(&mut self, node: u32, excess: Cost, most: Cost, first: usize) -> u32 {
        let (mut at, mut best) = (self.explored.nodes[node as usize].last_edge, None);
        while at != NONE {
            let edge = self.explored.edges[at as usize];
            let further = excess.saturating_add(self.explored.excess(edge));
            if further == excess && best.is_none() {
                best = Some(edge);
            } else if further <= most {
                self.detours.push(Reverse(Detour {
                    excess: further,
                    edge: at,
                    ending: (first, self.listed.len()),
                }));
            }
            at = edge.previous;
        }
        let best = best.expect("a node's cost is that of one of its edges");
        self.listed.push(best.token);
        best.source
    }
}
