//! Pairs as word equations: the edges on an input's path concatenate to its output.

use rustc_hash::FxHashMap;

use crate::Symbol;
use crate::machine::transducer::{Context, Structure};
use crate::symbols::Strings;

/// The node that the initial output leaves.
pub(super) const BEFORE: usize = 0;
/// The node that every final output enters. All other nodes are visited states.
pub(super) const AFTER: usize = 1;

/// An unknown: the initial output, a transition's output or a final output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub source: usize,
    pub target: usize,
    /// The symbol read, by a transition.
    pub input: Option<Symbol>,
    /// The output symbol of the same name.
    pub copy: Option<Symbol>,
}

/// A string, as a stretch of [`System::outputs`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Value {
    pub at: u32,
    pub len: u32,
}

/// The equations, over the edges that they use. Strings are in the order of reading.
#[derive(Clone, Debug, Default)]
pub(super) struct System {
    pub nodes: usize,
    pub edges: Vec<Edge>,
    /// The left side of each equation.
    pub paths: Strings<u32>,
    /// The right side of each equation.
    pub outputs: Strings,
    /// No output symbol reaches this id.
    pub symbols: usize,
}

impl System {
    /// The number of equations.
    pub fn len(&self) -> usize {
        self.paths.len()
    }

    #[inline]
    pub fn text(&self, value: Value) -> &[Symbol] {
        &self.outputs.items()[value.at as usize..][..value.len as usize]
    }

    /// The input of equation `row`.
    pub fn input(&self, row: usize) -> impl DoubleEndedIterator<Item = Symbol> {
        self.paths[row].iter().filter_map(|&edge| self.edges[edge as usize].input)
    }

    /// The edges that have each node at their `end`.
    pub fn edges_by(&self, end: impl Fn(&Edge) -> usize) -> Strings<u32> {
        group(self.nodes, self.edges.iter().map(&end).zip(0..))
    }

    /// The system of the equations at `rows`, with its edges numbered afresh.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut part = Self { outputs: self.outputs.select(rows), symbols: self.symbols, ..Self::default() };
        part.nodes = self.nodes;
        let mut numbers = FxHashMap::default();
        for &row in rows {
            let renumber = |&edge: &u32| {
                *numbers.entry(edge).or_insert_with(|| {
                    part.edges.push(self.edges[edge as usize]);
                    part.edges.len() as u32 - 1
                })
            };
            part.paths.push_with(|path| path.extend(self.paths[row].iter().map(renumber)));
        }
        part
    }

    /// Two equations with one input and different outputs, if there are any.
    pub fn clash(&self) -> Option<[usize; 2]> {
        let mut firsts = FxHashMap::with_capacity_and_hasher(self.len(), Default::default());
        self.paths.iter().enumerate().find_map(|(row, path)| {
            let first = *firsts.entry(path).or_insert(row);
            (first != row && self.outputs[first] != self.outputs[row]).then_some([first, row])
        })
    }
}

/// The items of each key below `keys`, in their order: a counting sort.
pub(super) fn group(keys: usize, items: impl Iterator<Item = (usize, u32)> + Clone) -> Strings<u32> {
    let mut bounds = vec![0; keys + 2];
    items.clone().for_each(|(key, _)| bounds[key + 2] += 1);
    for key in 1..bounds.len() {
        bounds[key] += bounds[key - 1];
    }
    let mut grouped = vec![0; bounds[keys + 1] as usize];
    items.for_each(|(key, item)| {
        grouped[bounds[key + 1] as usize] = item;
        bounds[key + 1] += 1;
    });
    bounds.pop();
    Strings::try_from((grouped, bounds)).expect("the bounds are running totals")
}

/// Turns pairs into equations, giving states and edges numbers as they are first visited.
#[derive(Clone, Debug)]
pub(super) struct Walker {
    pub structure: Structure,
    /// The state of each node.
    pub contexts: Vec<Context>,
    /// The output symbol that has each input symbol's name.
    pub copies: Vec<Symbol>,
    nodes: FxHashMap<Context, u32>,
    /// From a node and a symbol to the edge and its target.
    edges: FxHashMap<(u32, u32), (u32, u32)>,
}

impl Walker {
    pub fn new(structure: Structure, copies: Vec<Symbol>) -> Self {
        let contexts = vec![Context::default(); 2];
        Self { structure, contexts, copies, nodes: FxHashMap::default(), edges: FxHashMap::default() }
    }

    /// `string` in the order of reading, or back in the user's order.
    pub fn oriented(&self, string: &[Symbol]) -> impl Iterator<Item = Symbol> {
        let backwards = self.structure.is_right_to_left();
        (0..string.len()).map(move |at| string[if backwards { string.len() - 1 - at } else { at }])
    }

    /// The edges on the path of `input`, each as its source and symbol, if it has a path.
    pub fn path(&self, input: &[Symbol]) -> Option<Vec<(Context, Option<Symbol>)>> {
        let mut context = Context::default();
        let mut path = Vec::with_capacity(input.len() + 1);
        for symbol in self.oriented(input) {
            path.push((context, Some(symbol)));
            context = self.structure.step(context, symbol)?;
        }
        path.push((context, None));
        self.structure.is_final(context).then_some(path)
    }

    /// The number of the edge that reads `input` in `context`, if an equation uses it.
    pub fn seen(&self, context: Context, input: Option<Symbol>) -> Option<usize> {
        self.edges.get(&Self::key(*self.nodes.get(&context)?, input)).map(|found| found.0 as usize)
    }

    fn key(node: u32, input: Option<Symbol>) -> (u32, u32) {
        (node, input.map_or(u32::MAX, |symbol| symbol.0))
    }

    /// Adds the pair's equation to `system`, unless its input has no path.
    pub fn add(&mut self, system: &mut System, input: &[Symbol], output: &[Symbol]) -> Option<()> {
        let end =
            self.oriented(input).try_fold(Context::default(), |at, symbol| self.structure.step(at, symbol));
        end.filter(|&end| self.structure.is_final(end))?;
        let steps = Vec::from_iter([None].into_iter().chain(self.oriented(input).map(Some)).chain([None]));
        let mut node = BEFORE as u32;
        system.paths.push_with(|path| {
            for input in steps {
                let found = self.edges.get(&Self::key(node, input)).copied();
                let (edge, target) = found.unwrap_or_else(|| self.visit(&mut system.edges, node, input));
                path.push(edge);
                node = target;
            }
        });
        system.outputs.push_with(|text| text.extend(self.oriented(output)));
        system.symbols = output.iter().fold(system.symbols, |most, symbol| most.max(symbol.index() + 1));
        system.nodes = self.contexts.len();
        Some(())
    }

    /// Numbers an edge on its first use, and returns it with its target.
    fn visit(&mut self, edges: &mut Vec<Edge>, source: u32, input: Option<Symbol>) -> (u32, u32) {
        let context = match input {
            Some(symbol) => self.structure.step(self.contexts[source as usize], symbol),
            None => (source as usize == BEFORE).then(Context::default),
        };
        let target = context.map_or(AFTER as u32, |context| {
            *self.nodes.entry(context).or_insert_with(|| {
                self.contexts.push(context);
                self.contexts.len() as u32 - 1
            })
        });
        let copy = input.map(|symbol| self.copies[symbol.index()]);
        edges.push(Edge { source: source as usize, target: target as usize, input, copy });
        let found = (edges.len() as u32 - 1, target);
        self.edges.insert(Self::key(source, input), found);
        found
    }
}
