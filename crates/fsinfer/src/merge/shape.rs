//! Which arcs leave which nodes, and where they lead.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use super::{Logged, Node, PrefixTree, ROOT};
use crate::Symbol;

/// No arc. The root is entered by none, so its number is free.
const NONE: Node = ROOT;
/// The most arcs of one node that a look-up scans.
const SCANNED: u32 = 6;
/// The most symbols for which an index has a slot for each.
const WIDEST_ROW: usize = 64;

/// The arcs of each node, in memory proportional to the tree whatever the alphabet.
#[derive(Clone, Debug)]
enum Children {
    /// For one or two symbols: a slot for each.
    Slots(Vec<[Node; 2]>),
    /// For more: a linked list, with an index for the nodes that are looked up most.
    Lists { lists: Vec<List>, next: Vec<Node>, index: Index },
}

#[derive(Clone, Copy, Debug, Default)]
struct List {
    head: Node,
    len: u32,
    /// Its row in the index, once it has been red or had many arcs.
    row: Option<NonZeroU32>,
}

/// The arc for a row and a symbol, or [`NONE`].
#[derive(Clone, Debug)]
enum Index {
    Dense { width: usize, slots: Vec<Node> },
    Hashed { rows: u32, arcs: FxHashMap<(NonZeroU32, Symbol), Node> },
}

impl Index {
    fn new(width: usize) -> Self {
        if width <= WIDEST_ROW {
            Self::Dense { width, slots: vec![NONE; width] }
        } else {
            Self::Hashed { rows: 0, arcs: FxHashMap::default() }
        }
    }

    fn add_row(&mut self) -> NonZeroU32 {
        let before = match self {
            Self::Dense { width, slots } => {
                slots.resize(slots.len() + *width, NONE);
                (slots.len() / *width - 2) as u32
            }
            Self::Hashed { rows, .. } => std::mem::replace(rows, *rows + 1),
        };
        NonZeroU32::MIN.saturating_add(before)
    }

    #[inline(always)]
    fn get(&self, row: NonZeroU32, symbol: Symbol) -> Node {
        match self {
            Self::Dense { width, slots } => slots[row.get() as usize * width + symbol.index()],
            Self::Hashed { arcs, .. } => arcs.get(&(row, symbol)).copied().unwrap_or(NONE),
        }
    }

    #[inline]
    fn set(&mut self, row: NonZeroU32, symbol: Symbol, arc: Node) {
        match self {
            Self::Dense { width, slots } => slots[row.get() as usize * *width + symbol.index()] = arc,
            Self::Hashed { arcs, .. } if arc == NONE => _ = arcs.remove(&(row, symbol)),
            Self::Hashed { arcs, .. } => _ = arcs.insert((row, symbol), arc),
        }
    }
}

/// The machine so far, with the trees that hang from it.
#[derive(Clone, Debug)]
pub struct Shape {
    children: Children,
    symbols: Vec<Symbol>,
    pub(super) targets: Logged<Node>,
    pub(super) red: Vec<bool>,
    /// Each arc that a fold moved: its new node, itself, and the arc that followed it before.
    pub(super) moved: Vec<(Node, Node, Node)>,
}

impl Shape {
    pub(super) fn new(tree: &PrefixTree) -> Self {
        let nodes = tree.node_count();
        let width = tree.symbols.iter().max().map_or(0, |symbol| symbol.index() + 1);
        let children = if width <= 2 {
            Children::Slots(vec![[NONE; 2]; nodes])
        } else {
            Children::Lists {
                lists: vec![List::default(); nodes],
                next: vec![NONE; nodes],
                index: Index::new(width),
            }
        };
        let targets = Logged::new((0..nodes as Node).collect());
        let mut shape = Self {
            children,
            symbols: tree.symbols.clone(),
            targets,
            red: vec![false; nodes],
            moved: Vec::new(),
        };
        for arc in (1..nodes).rev() {
            shape.attach(tree.parents[arc], arc as Node);
            shape.moved.clear();
        }
        shape
    }

    /// The number of nodes in the prefix tree.
    pub fn node_count(&self) -> usize {
        self.red.len()
    }

    /// Whether `node` is a state of the machine. Any other node is entered by one arc only.
    #[inline]
    pub fn is_red(&self, node: Node) -> bool {
        self.red[node as usize]
    }

    /// The symbol that `arc` reads.
    #[inline]
    pub fn symbol(&self, arc: Node) -> Symbol {
        self.symbols[arc as usize]
    }

    /// The node that `arc` enters: the one with its number, unless that was merged into a red one.
    #[inline]
    pub fn target(&self, arc: Node) -> Node {
        self.targets[arc]
    }

    /// The arc that reads `symbol`, which is one of the tree's, at `node`.
    #[inline(always)]
    pub fn find(&self, node: Node, symbol: Symbol) -> Option<Node> {
        present(match &self.children {
            Children::Slots(slots) => slots[node as usize][symbol.index()],
            Children::Lists { lists, next, index } => match lists[node as usize] {
                List { row: Some(row), .. } => index.get(row, symbol),
                List { head: mut arc, .. } => {
                    while arc != NONE && self.symbol(arc) != symbol {
                        arc = next[arc as usize];
                    }
                    arc
                }
            },
        })
    }

    /// Whether an arc reads `symbol` at `node`, and if so where it leads. With two symbols, no branch.
    #[inline(always)]
    pub(super) fn step(&self, node: Node, symbol: Symbol) -> (bool, Node) {
        let arc = match &self.children {
            Children::Slots(slots) => slots[node as usize][symbol.index() & 1],
            Children::Lists { .. } => self.find(node, symbol).unwrap_or(NONE),
        };
        (arc != NONE, self.target(arc))
    }

    /// The arcs that leave `node`, in no particular order.
    #[inline]
    pub fn arcs(&self, node: Node) -> impl Iterator<Item = Node> {
        let mut cursor = self.first(node);
        std::iter::from_fn(move || cursor.inspect(|&arc| cursor = self.after(node, arc)))
    }

    #[inline]
    fn first(&self, node: Node) -> Option<Node> {
        match &self.children {
            Children::Slots(slots) => slots[node as usize].into_iter().find_map(present),
            Children::Lists { lists, .. } => present(lists[node as usize].head),
        }
    }

    #[inline]
    fn after(&self, node: Node, arc: Node) -> Option<Node> {
        match &self.children {
            Children::Slots(slots) => present(slots[node as usize][1]).filter(|&second| second != arc),
            Children::Lists { next, .. } => present(next[arc as usize]),
        }
    }

    /// Gives `kept` the arcs of `gone` whose symbols it lacks, and lists the others with their twins.
    #[inline(always)]
    pub(super) fn pair_arcs(&mut self, kept: Node, gone: Node, twins: &mut Vec<(Node, Node)>) {
        if let Children::Slots(slots) = &mut self.children {
            let offered = slots[gone as usize];
            for (slot, arc) in slots[kept as usize].iter_mut().zip(offered) {
                if arc != NONE && *slot != NONE {
                    twins.push((*slot, arc));
                } else if arc != NONE {
                    *slot = arc;
                    self.moved.push((kept, arc, NONE));
                }
            }
        } else {
            self.pair_listed_arcs(kept, gone, twins);
        }
    }

    #[inline]
    fn pair_listed_arcs(&mut self, kept: Node, gone: Node, twins: &mut Vec<(Node, Node)>) {
        let mut cursor = self.first(gone);
        while let Some(arc) = cursor {
            cursor = self.after(gone, arc);
            match self.find(kept, self.symbol(arc)) {
                Some(twin) => twins.push((twin, arc)),
                None => self.attach(kept, arc),
            }
        }
    }

    fn attach(&mut self, node: Node, arc: Node) {
        let symbol = self.symbol(arc);
        match &mut self.children {
            Children::Slots(slots) => slots[node as usize][symbol.index()] = arc,
            Children::Lists { lists, next, index } => {
                let list = &mut lists[node as usize];
                self.moved.push((node, arc, std::mem::replace(&mut next[arc as usize], list.head)));
                (list.head, list.len) = (arc, list.len + 1);
                if let Some(row) = list.row {
                    index.set(row, symbol, arc);
                } else if list.len > SCANNED {
                    self.add_to_index(node);
                }
            }
        }
    }

    /// Makes `node` red. Most folds pass through red nodes, so it gets a row if rows are quick to read.
    pub(super) fn redden(&mut self, node: Node) {
        self.red[node as usize] = true;
        if matches!(self.children, Children::Lists { index: Index::Dense { .. }, .. }) {
            self.add_to_index(node);
        }
    }

    fn add_to_index(&mut self, node: Node) {
        if let Children::Lists { lists, next, index } = &mut self.children
            && let List { head, row: row @ None, .. } = &mut lists[node as usize]
        {
            let row = *row.insert(index.add_row());
            for arc in std::iter::successors(present(*head), |&arc| present(next[arc as usize])) {
                index.set(row, self.symbols[arc as usize], arc);
            }
        }
    }

    /// Undoes all but the first `len` moves.
    #[inline]
    pub(super) fn rewind_moves(&mut self, len: usize) {
        for &(node, arc, followed_by) in self.moved[len..].iter().rev() {
            match &mut self.children {
                Children::Slots(slots) => {
                    let slots = &mut slots[node as usize];
                    slots[usize::from(slots[1] == arc)] = NONE;
                }
                Children::Lists { lists, next, index } => {
                    let list = &mut lists[node as usize];
                    list.head = std::mem::replace(&mut next[arc as usize], followed_by);
                    list.len -= 1;
                    if let Some(row) = list.row {
                        index.set(row, self.symbols[arc as usize], NONE);
                    }
                }
            }
        }
        self.moved.truncate(len);
    }
}

#[inline]
fn present(arc: Node) -> Option<Node> {
    (arc != NONE).then_some(arc)
}
