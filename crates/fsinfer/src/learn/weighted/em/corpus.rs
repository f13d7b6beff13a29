//! Examples compiled into graphs that share their common prefixes.
//!
//! A node is a pair of prefixes, and an arc an edit that extends one. For strings this is a trie.
//! Arcs are ordered so that those with one label can be multiplied by its matrix together.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::Edit;
use crate::symbols::Strings;
use crate::{Control, Error, Result, Sample, Symbol};

/// The most points in the grids of all distinct examples.
const MAX_POINTS: usize = 40_000_000;
/// The nodes that a shard adds between looks at the clock.
const POLL: usize = 1 << 16;

/// How an example is written by edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A string, from left to right.
    Strings,
    /// A pair, in any alignment.
    Pairs,
    /// A string, from both ends inwards.
    Nested,
}

/// The labels of the machine to be learned.
#[derive(Debug)]
pub(crate) struct Labels {
    pub shape: Shape,
    /// Every deletion and insertion, and any substitutions; sorted.
    pub edits: Vec<Edit>,
    ids: FxHashMap<Edit, u32>,
}

impl Labels {
    /// The labels that the `tally` of `sample` allows, unless its grids are too large.
    pub fn new(shape: Shape, sample: &Sample, tally: &Tally) -> Result<Self> {
        let points: usize = (0..tally.len()).map(|index| points(shape, tally, index)).sum();
        if points > MAX_POINTS {
            return Err(Error::Limit(format!(
                "the examples need a chart of {points} points, and at most {MAX_POINTS} fit; use fewer \
                 examples, or cut the longest, which is at {}",
                sample.place(&[tally.rows[tally.len() - 1]])
            )));
        }
        let written = match shape {
            Shape::Strings => None,
            Shape::Pairs => Some(sample.pairs()?.1),
            Shape::Nested => Some(&sample.inputs),
        };
        let mut edits = FxHashSet::default();
        edits.extend(sample.inputs.alphabet().symbols().map(|x| Edit { input: Some(x), output: None }));
        if let Some(column) = written {
            edits.extend(column.alphabet().symbols().map(|y| Edit { input: None, output: Some(y) }));
            for (input, output) in (0..tally.len()).map(|index| tally.example(index)) {
                let output = if shape == Shape::Nested { input } else { output };
                let [xs, ys] = [input, output].map(|side| {
                    let mut distinct = side.to_vec();
                    distinct.sort_unstable();
                    distinct.dedup();
                    distinct
                });
                edits.extend(
                    xs.iter().flat_map(|x| ys.iter().map(|y| Edit { input: Some(*x), output: Some(*y) })),
                );
            }
        }
        let mut edits = Vec::from_iter(edits);
        edits.sort_unstable();
        Ok(Self::of(shape, edits))
    }

    pub fn of(shape: Shape, edits: Vec<Edit>) -> Self {
        Self { shape, ids: edits.iter().copied().zip(0..).collect(), edits }
    }
}

/// The number of points in the grid of an example.
pub(super) fn points(shape: Shape, tally: &Tally, index: usize) -> usize {
    let (input, output) = tally.example(index);
    match shape {
        Shape::Nested => (input.len() + 1) * (input.len() + 2) / 2,
        _ => (input.len() + 1) * (output.len() + 1),
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Arc {
    /// The source and the target.
    pub nodes: [u32; 2],
    pub label: u32,
}

/// The graph of some examples. Node 0 is the empty prefix.
#[derive(Debug, Default)]
pub(super) struct Shard {
    /// By the size of their target, then by label.
    pub arcs: Vec<Arc>,
    /// Where the nodes of each size end, and the arcs into them.
    pub levels: Vec<(usize, usize)>,
    /// The positions of the arcs, by label.
    pub by_label: Vec<u32>,
    /// The nodes at which each example may end.
    pub ends: Strings<u32>,
    pub weights: Vec<f64>,
    pub nodes: usize,
}

/// Gives each distinct prefix of one side a number.
#[derive(Default)]
struct Trie(FxHashMap<(u32, Symbol), u32>);

impl Trie {
    fn prefixes(&mut self, string: &[Symbol]) -> Vec<u32> {
        let mut ids = vec![0];
        for &symbol in string {
            let fresh = self.0.len() as u32 + 1;
            ids.push(*self.0.entry((ids[ids.len() - 1], symbol)).or_insert(fresh));
        }
        ids
    }
}

impl Shard {
    /// The graph of `examples`, each with a weight, unless it is large and is told to stop.
    fn new(labels: &Labels, tally: &Tally, examples: &[(usize, f64)], control: &Control) -> Option<Self> {
        let (mut shard, mut trie, mut ids) = (Self::default(), Trie::default(), FxHashMap::default());
        let mut sizes: Vec<u32> = Vec::new();
        for &(index, weight) in examples {
            let (input, output) = tally.example(index);
            let reversed: Vec<Symbol>;
            let output = match labels.shape {
                Shape::Nested => {
                    reversed = input.iter().rev().copied().collect();
                    &reversed
                }
                _ => output,
            };
            let (left, right, size) = (trie.prefixes(input), trie.prefixes(output), tally.size(index));
            let (mut rows, mut ends) = (vec![0; 2 * right.len()], Vec::new());
            for (i, j) in
                (0..=input.len()).flat_map(|i| (0..=output.len().min(size - i)).map(move |j| (i, j)))
            {
                let node = *ids.entry((left[i], right[j])).or_insert(sizes.len() as u32);
                if node as usize == sizes.len() {
                    sizes.push((i + j) as u32);
                    if sizes.len().is_multiple_of(POLL) && control.should_stop() {
                        return None;
                    }
                    shard.arcs.extend(Edit::arriving(input, output, (i, j)).filter_map(|(edit, (i, j))| {
                        Some(Arc { nodes: [rows[2 * j + i % 2], node], label: *labels.ids.get(&edit)? })
                    }));
                }
                rows[2 * j + i % 2] = node;
                ends.extend((i + j == size).then_some(node));
            }
            shard.ends.push(&ends);
            shard.weights.push(weight);
        }
        shard.arrange(&sizes);
        Some(shard)
    }

    /// Numbers the nodes by their `sizes`, and orders the arcs.
    fn arrange(&mut self, sizes: &[u32]) {
        let size = |arc: &Arc| sizes[arc.nodes[1] as usize];
        self.arcs.sort_by_key(|arc| (size(arc), arc.label));
        let mut renamed = vec![0; sizes.len()];
        self.nodes = 1;
        self.levels = vec![(1, 0)];
        for level in self.arcs.chunk_by(|a, b| size(a) == size(b)) {
            for arc in level {
                if renamed[arc.nodes[1] as usize] == 0 {
                    renamed[arc.nodes[1] as usize] = self.nodes as u32;
                    self.nodes += 1;
                }
            }
            self.levels.push((self.nodes, self.levels[self.levels.len() - 1].1 + level.len()));
        }
        let mentions = self.arcs.iter_mut().flat_map(|arc| &mut arc.nodes).chain(self.ends.items_mut());
        mentions.for_each(|node| *node = renamed[*node as usize]);
        self.by_label = (0..self.arcs.len() as u32).collect();
        self.by_label.sort_by_key(|&arc| self.arcs[arc as usize].label);
    }
}

/// Shards that each resemble the whole sample, so that EM can learn from a few at a time.
#[derive(Debug)]
pub(crate) struct Corpus {
    pub(super) shards: Vec<Shard>,
    /// The weight of its examples.
    pub total: f64,
    /// The weight of all that a table of probabilities does not list.
    pub(super) unlisted: f64,
    pub arcs: usize,
    /// Whether there was time to build every shard.
    pub is_whole: bool,
}

impl Corpus {
    /// Deals the examples out in turn. One heavy enough to skew a shard is cut into pieces first.
    ///
    /// When told to stop it keeps the shards that are built, if there are any.
    pub fn new(labels: &Labels, tally: &Tally, control: &Control) -> Option<Self> {
        let points: usize = (0..tally.len()).map(|index| points(labels.shape, tally, index)).sum();
        let shard_points = if labels.shape == Shape::Strings { 3_000 } else { 8_000 };
        let count = points.div_ceil(shard_points).min(tally.len());
        let unlisted =
            tally.listed.filter(|&listed| listed < 1.0 - 1e-6).map_or(0.0, |listed| 1.0 / listed - 1.0);
        let piece = (tally.total / count as f64 / 100.0).max(1.0);
        let (mut hands, mut turn) = (vec![Vec::new(); count], 0);
        for (index, &weight) in tally.weights.iter().enumerate() {
            let pieces = if unlisted > 0.0 { 1 } else { ((weight / piece) as usize).clamp(1, count) };
            for _ in 0..pieces {
                hands[turn].push((index, weight / pieces as f64));
                turn = (turn + 1) % count;
            }
        }
        let wanted = hands.par_iter().enumerate().filter(|(index, _)| *index == 0 || !control.should_stop());
        let shards: Vec<Shard> =
            wanted.filter_map(|(_, hand)| Shard::new(labels, tally, hand, control)).collect();
        let (arcs, is_whole) = (shards.iter().map(|shard| shard.arcs.len()).sum(), shards.len() == count);
        let total = if is_whole { tally.total } else { shards.iter().flat_map(|shard| &shard.weights).sum() };
        let unlisted = if is_whole { unlisted * total } else { 0.0 };
        (!shards.is_empty()).then_some(Self { shards, total, unlisted, arcs, is_whole })
    }
}
