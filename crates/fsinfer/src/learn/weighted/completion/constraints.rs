//! A matrix known only through linear equations, and the projection onto their solutions.
//!
//! Every equation concerns the entries that spell one example, so the projection works block by
//! block. Blocks with the same equations share one null space.

use std::hash::Hash;

use fsinfer_numeric::{Matrix, Sparse, Svd, add_scaled};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// The most entries of a matrix to complete.
const MAX_ENTRIES: usize = 10_000_000;
/// The most entries that spell one example.
const MAX_BLOCK: usize = 3_000;

/// Fails if a matrix with this many `entries`, and a `block` this large, is too large.
pub(crate) fn check_size(entries: usize, block: usize) -> Result<()> {
    if entries <= MAX_ENTRIES && block <= MAX_BLOCK {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "this basis gives a Hankel matrix of {entries} entries, up to {block} for one example, and the \
         limits are {MAX_ENTRIES} and {MAX_BLOCK}; lower --basis-length"
    )))
}

/// A row and a column.
pub(crate) type Cell = (u32, u32);

/// Numbers keys in the order of their arrival.
#[derive(Debug)]
pub(crate) struct Numbering<K> {
    ids: FxHashMap<K, u32>,
    pub keys: Vec<K>,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self { ids: FxHashMap::default(), keys: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash> Numbering<K> {
    pub fn add(&mut self, key: K) -> u32 {
        *self.ids.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() as u32 - 1
        })
    }

    pub fn get(&self, key: &K) -> Option<u32> {
        self.ids.get(key).copied()
    }
}

/// Some entries add up to another, or without one, to the example's probability.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Equation {
    parts: Vec<u32>,
    total: Option<u32>,
}

/// The entries that spell one example, and the equations among them.
#[derive(Debug, Default)]
pub(crate) struct Block {
    cells: Numbering<Cell>,
    equations: Vec<Equation>,
}

impl Block {
    /// Makes `cell` an unknown, whether or not an equation mentions it.
    pub fn add(&mut self, cell: Cell) -> u32 {
        self.cells.add(cell)
    }

    /// Requires that `parts` add up to `total`.
    pub fn sum(&mut self, total: Cell, parts: impl IntoIterator<Item = Cell>) {
        let total = Some(self.add(total));
        let parts = parts.into_iter().map(|cell| self.add(cell)).collect();
        self.equations.push(Equation { parts, total });
    }

    /// Requires that `parts` add up to the example's probability.
    pub fn observe(&mut self, parts: impl IntoIterator<Item = Cell>) {
        let parts = parts.into_iter().map(|cell| self.add(cell)).collect();
        self.equations.push(Equation { parts, total: None });
    }
}

/// The blocks that share their equations.
struct Family {
    /// Orthonormal columns that span the solutions for a probability of zero.
    null: Matrix,
    /// The least solution for a probability of 1.
    particular: Vec<f64>,
    /// The positions of each block's entries, end to end.
    entries: Vec<u32>,
    /// Each block's example and the factor on its probability, unless it was never seen.
    examples: Vec<Option<(usize, f64)>>,
}

impl Family {
    /// Solves the normal equations of `equations` over this many `unknowns`.
    fn new(unknowns: usize, equations: &[Equation]) -> Self {
        let (mut normal, mut right) = (Matrix::zeros(unknowns, unknowns), Matrix::zeros(1, unknowns));
        for Equation { parts, total } in equations {
            let terms = parts
                .iter()
                .map(|&part| (part as usize, 1.0))
                .chain(total.map(|total| (total as usize, -1.0)));
            for (row, sign) in terms.clone() {
                terms.clone().for_each(|(column, other)| normal[row][column] += sign * other);
                right[0][row] += f64::from(total.is_none());
            }
        }
        let svd = Svd::of(&normal);
        let rank = svd.rank(1e-10);
        Self {
            null: Matrix::from_fn(unknowns, svd.values.len() - rank, |row, column| svd.v[row][rank + column]),
            particular: right.times(&svd.inverse()).values().to_vec(),
            entries: Vec::new(),
            examples: Vec::new(),
        }
    }
}

/// Collects the blocks of a [`Constraints`].
#[derive(Default)]
pub(crate) struct Builder {
    cells: Vec<Cell>,
    known: FxHashMap<(usize, Vec<Equation>), usize>,
    families: Vec<Family>,
}

impl Builder {
    /// Adds the block of an example: its position among the frequencies, and a factor on that.
    pub fn add(&mut self, block: Block, example: Option<(usize, f64)>) {
        let (cells, first) = (block.cells.keys, self.cells.len() as u32);
        if cells.is_empty() {
            return;
        }
        let family = *self.known.entry((cells.len(), block.equations)).or_insert_with_key(|key| {
            self.families.push(Family::new(key.0, &key.1));
            self.families.len() - 1
        });
        self.families[family].entries.extend(first..first + cells.len() as u32);
        self.families[family].examples.push(example);
        self.cells.extend(cells);
    }

    /// The constraints on a matrix of this shape. Entries that no block holds are zero.
    pub fn finish(mut self, rows: usize, columns: usize) -> Constraints {
        let mut order: Vec<usize> = (0..self.cells.len()).collect();
        order.sort_unstable_by_key(|&entry| self.cells[entry]);
        let mut positions = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&entry, position)| positions[entry] = position);
        let entries = self.families.iter_mut().flat_map(|family| &mut family.entries);
        entries.for_each(|entry| *entry = positions[*entry as usize]);
        let pattern = Sparse::new(
            rows,
            columns,
            order.iter().map(|&entry| (self.cells[entry].0, self.cells[entry].1, 0.0)),
        );
        Constraints { pattern, families: self.families }
    }
}

/// The matrices that satisfy all the equations.
pub(crate) struct Constraints {
    /// Zeros, at the entries that need not be zero.
    pub pattern: Sparse,
    families: Vec<Family>,
}

impl Constraints {
    /// Moves `values`, the entries of the pattern, to the nearest solution for these `frequencies`.
    /// Returns the square of the distance moved.
    pub fn project(&self, values: &mut [f64], frequencies: &[f64]) -> f64 {
        const BLOCKS_AT_ONCE: usize = 128;
        let mut moved = 0.0;
        for family in &self.families {
            let unknowns = family.particular.len();
            for (entries, examples) in
                family.entries.chunks(BLOCKS_AT_ONCE * unknowns).zip(family.examples.chunks(BLOCKS_AT_ONCE))
            {
                let given = Matrix::new(
                    examples.len(),
                    unknowns,
                    entries.iter().map(|&at| values[at as usize]).collect(),
                );
                let mut nearest = given.times(&family.null).times_transposed(&family.null);
                for (block, example) in examples.iter().enumerate() {
                    let probability = example.map_or(0.0, |(index, factor)| factor * frequencies[index]);
                    add_scaled(&mut nearest[block], probability, &family.particular);
                }
                for ((&at, old), new) in entries.iter().zip(given.values()).zip(nearest.values()) {
                    values[at as usize] = *new;
                    moved += (new - old) * (new - old);
                }
            }
        }
        moved
    }
}
