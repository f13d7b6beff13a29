//! A matrix known only through linear equations, and the projection onto their solutions.
//!
//! Every equation concerns the entries that spell one example, so the projection works block by
//! block. Blocks with the same equations share one null space.

use std::hash::Hash;
use std::ops::Range;

use fsinfer_numeric::{Matrix, Svd, add_scaled, dot};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pattern::{Cell, Pattern};
use crate::{Control, Error, Result};

/// The most entries of a matrix to complete.
const MAX_ENTRIES: usize = 10_000_000;
/// The most entries that spell one example.
const MAX_BLOCK: usize = 3_000;
/// About how many entries are projected at once.
const BATCH: usize = 4096;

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

/// A block's example and the factor on its probability, unless it was never seen.
type Observed = Option<(usize, f64)>;

/// The solutions of one block's equations.
struct Solutions {
    /// Orthonormal columns that span the solutions for a probability of zero.
    null: Matrix,
    /// The least solution for a probability of 1.
    particular: Vec<f64>,
}

impl Solutions {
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
        }
    }
}

/// Collects the blocks of a [`Constraints`], in families that share their equations.
#[derive(Default)]
pub(crate) struct Builder {
    /// The number of unknowns, and the equations.
    systems: Numbering<(usize, Vec<Equation>)>,
    /// For each system, the entries of its blocks, end to end, and their examples.
    families: Vec<(Vec<Cell>, Vec<Observed>)>,
}

impl Builder {
    /// Adds the block of an example: its position among the frequencies, and a factor on that.
    pub fn add(&mut self, block: Block, example: Observed) {
        let cells = block.cells.keys;
        if cells.is_empty() {
            return;
        }
        let family = self.systems.add((cells.len(), block.equations)) as usize;
        self.families.resize_with(self.systems.keys.len(), Default::default);
        self.families[family].0.extend(cells);
        self.families[family].1.push(example);
    }

    /// The constraints on a matrix of this shape. Entries that no block holds are zero.
    pub fn finish(self, rows: usize, columns: usize, control: &Control) -> Result<Constraints> {
        let solve =
            |system: &(usize, Vec<Equation>)| control.check().map(|()| Solutions::new(system.0, &system.1));
        let solutions: Vec<_> =
            self.systems.keys.par_iter().with_max_len(1).map(solve).collect::<Result<_>>()?;
        let (mut cells, mut batches) = (Vec::new(), Vec::new());
        for (family, (own, examples)) in self.families.into_iter().enumerate() {
            let (unknowns, mut start) = (solutions[family].particular.len(), cells.len());
            for examples in examples.chunks((BATCH / unknowns).max(16)) {
                let positions = start..start + examples.len() * unknowns;
                start = positions.end;
                batches.push(Batch { family, positions, examples: examples.to_vec() });
            }
            cells.extend(own);
        }
        Ok(Constraints { pattern: Pattern::new(rows, columns, cells), solutions, batches })
    }
}

/// Some blocks of one family, whose entries lie end to end at `positions`.
struct Batch {
    family: usize,
    positions: Range<usize>,
    examples: Vec<Observed>,
}

/// The matrices that satisfy all the equations.
pub(crate) struct Constraints {
    pub(super) pattern: Pattern,
    solutions: Vec<Solutions>,
    batches: Vec<Batch>,
}

impl Constraints {
    /// Sets `projected` to the solution for these `frequencies` that is nearest to the entries that
    /// `given` has at any positions. Returns the squares of their norm, and of the distance moved.
    pub(super) fn project(
        &self,
        given: impl Fn(Range<usize>) -> Vec<f64> + Sync,
        frequencies: &[f64],
        mut projected: &mut [f64],
    ) -> (f64, f64) {
        let parts = self.batches.iter().map_while(|batch| projected.split_off_mut(..batch.positions.len()));
        let squares = self.batches.par_iter().zip(Vec::from_iter(parts)).map(|(batch, projected)| {
            let Solutions { null, particular } = &self.solutions[batch.family];
            let mut given =
                Matrix::new(batch.examples.len(), particular.len(), given(batch.positions.clone()));
            let mut nearest = given.times(null).times_transposed(null);
            for (block, example) in batch.examples.iter().enumerate() {
                if let &Some((index, factor)) = example {
                    add_scaled(&mut nearest[block], factor * frequencies[index], particular);
                }
            }
            projected.copy_from_slice(nearest.values());
            let norm = dot(given.values(), given.values());
            add_scaled(given.values_mut(), -1.0, projected);
            (norm, dot(given.values(), given.values()))
        });
        squares.collect::<Vec<_>>().iter().fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }
}
