//! Sparse linear equations modulo the prime 2⁶¹ − 1.
//!
//! A row with one unsolved column solves it. When there is no such row, a column is set aside as
//! *inactive*. Only the inactive columns need dense elimination, and they are usually few.

use rand::{RngExt, SeedableRng};

use super::budget::{Budget, Spent};
use super::system::group;
use crate::Rng;
use crate::symbols::Strings;

pub(super) const PRIME: u64 = (1 << 61) - 1;
/// The most entries of the dense part: 800 MB.
const MAX_DENSE: usize = 100_000_000;

/// A column and its coefficient.
pub(super) type Term = (u32, u64);

/// `sum + a·b`.
#[inline]
fn add_product(sum: u64, a: u64, b: u64) -> u64 {
    let wide = u128::from(a) * u128::from(b) + u128::from(sum);
    let folded = (wide as u64 & PRIME) + (wide >> 61) as u64;
    folded.min(folded.wrapping_sub(PRIME))
}

/// `−1/a`, by Fermat's little theorem.
fn negative_inverse(a: u64) -> u64 {
    if a == 1 || a == PRIME - 1 {
        return PRIME - a;
    }
    let square_and_multiply = |power: u64, bit: u32| {
        add_product(0, add_product(0, power, power), if (PRIME - 2) >> bit & 1 == 1 { a } else { 1 })
    };
    PRIME - (0..61).rev().fold(1, square_and_multiply)
}

fn dot(terms: &[Term], values: &[u64]) -> u64 {
    terms.iter().fold(0, |sum, &(column, factor)| add_product(sum, factor, values[column as usize]))
}

/// A row that solves one column.
struct Pivot {
    row: usize,
    column: usize,
    /// The negative inverse of that column's coefficient.
    scale: u64,
}

/// Rows in echelon form. Each says that its terms sum to zero; the last column stands for 1.
pub(super) struct Echelon<'a> {
    rows: &'a Strings<Term>,
    columns: usize,
    /// Each of these uses only earlier ones and inactive columns.
    sparse: Vec<Pivot>,
    /// The inactive columns, and then the constant one.
    inactive: Vec<usize>,
    /// Rows over `inactive`, each with −1 at its pivot and 0 at earlier pivots.
    dense: Vec<(usize, Vec<u64>)>,
}

impl<'a> Echelon<'a> {
    /// Eliminates `rows`, over `columns` unknowns and the constant.
    pub fn new(rows: &'a Strings<Term>, columns: usize, budget: &mut Budget) -> Result<Self, Spent> {
        budget.spend(10 * rows.items().len())?;
        let mut echelon = Self { rows, columns, sparse: Vec::new(), inactive: Vec::new(), dense: Vec::new() };
        let spare = echelon.peel();
        let width = echelon.inactive.len();
        echelon.inactive.push(columns);
        let sparse: usize = echelon.sparse.iter().map(|pivot| rows[pivot.row].len()).sum();
        let height = width.min(spare.len());
        let row_cost = columns + sparse + width * height / 2;
        if width * height > MAX_DENSE || height.saturating_mul(row_cost) as u64 > budget.left() {
            return Err(Spent);
        }

        // A row that adds to the rank is almost never orthogonal to a random solution, and one
        // that does not always is. That test is far cheaper than reducing the row.
        let rng = &mut Rng::seed_from_u64(0);
        let mut probe = echelon.solution(0, || rng.random_range(0..PRIME));
        for row in spare {
            if dot(&rows[row], &probe) != 0 {
                budget.spend(row_cost)?;
                echelon.insert(row);
                probe = echelon.solution(0, || rng.random_range(0..PRIME));
            }
        }
        Ok(echelon)
    }

    /// Finds the sparse pivots and the inactive columns, and returns the other rows.
    fn peel(&mut self) -> Vec<usize> {
        let (rows, columns) = (self.rows, self.columns);
        let unknowns =
            move |row: usize| rows[row].iter().map(|term| term.0 as usize).filter(move |&c| c < columns);
        let uses =
            group(columns, (0..rows.len()).flat_map(|row| unknowns(row).map(move |c| (c, row as u32))));
        let mut active = vec![true; columns];
        let mut counts = Vec::from_iter((0..rows.len()).map(|row| unknowns(row).count()));
        // The rows by their number of active columns. Entries go stale as that number falls.
        let mut buckets = vec![Vec::new(); counts.iter().fold(2, |most, &count| most.max(count + 1))];
        (0..rows.len()).rev().for_each(|row| buckets[counts[row]].push(row));
        let mut is_pivot = vec![false; rows.len()];
        while let Some((count, row)) =
            (1..buckets.len()).find_map(|count| Some((count, buckets[count].pop()?)))
        {
            let busiest = || unknowns(row).filter(|&c| active[c]).max_by_key(|&column| uses[column].len());
            let Some(column) = (counts[row] == count).then(busiest).flatten() else { continue };
            if count == 1 {
                let factor = rows[row].iter().find(|term| term.0 as usize == column).map_or(1, |term| term.1);
                self.sparse.push(Pivot { row, column, scale: negative_inverse(factor) });
                is_pivot[row] = true;
            } else {
                self.inactive.push(column);
            }
            active[column] = false;
            for &other in &uses[column] {
                counts[other as usize] -= 1;
                buckets[counts[other as usize]].push(other as usize);
            }
        }
        (0..rows.len()).filter(|&row| !is_pivot[row]).collect()
    }

    /// Reduces `row` by all pivots, and makes what is left a dense row.
    fn insert(&mut self, row: usize) {
        let mut whole = vec![0; self.columns + 1];
        self.rows[row].iter().for_each(|&(column, factor)| whole[column as usize] = factor);
        for pivot in self.sparse.iter().rev() {
            let times = add_product(0, whole[pivot.column], pivot.scale);
            for &(column, factor) in if times == 0 { &[] } else { &self.rows[pivot.row] } {
                whole[column as usize] = add_product(whole[column as usize], times, factor);
            }
        }
        let mut rest = Vec::from_iter(self.inactive.iter().map(|&column| whole[column]));
        for (pivot, other) in &self.dense {
            let times = rest[*pivot];
            let pairs = rest.iter_mut().zip(other).skip(*pivot);
            pairs.for_each(|(entry, &factor)| *entry = add_product(*entry, times, factor));
        }
        if let Some(pivot) = rest[..rest.len() - 1].iter().position(|&entry| entry != 0) {
            let scale = negative_inverse(rest[pivot]);
            rest.iter_mut().for_each(|entry| *entry = add_product(0, *entry, scale));
            self.dense.push((pivot, rest));
        }
    }

    pub fn rank(&self) -> usize {
        self.sparse.len() + self.dense.len()
    }

    /// The columns that no row solves. Fixing them would fix all the others.
    pub fn free_columns(&self) -> impl Iterator<Item = usize> {
        let mut free = vec![true; self.columns];
        self.sparse.iter().for_each(|pivot| free[pivot.column] = false);
        self.dense.iter().for_each(|(pivot, _)| free[self.inactive[*pivot]] = false);
        (0..self.columns).filter(move |&column| free[column])
    }

    /// A solution of the pivot rows, given the constant column and a source of `free` values.
    pub fn solution(&self, constant: u64, free: impl FnMut() -> u64) -> Vec<u64> {
        let mut inactive = Vec::from_iter(std::iter::repeat_with(free).take(self.inactive.len() - 1));
        inactive.push(constant);
        for (pivot, row) in self.dense.iter().rev() {
            let later = row.iter().zip(&inactive).skip(pivot + 1);
            inactive[*pivot] = later.fold(0, |sum, (&factor, &value)| add_product(sum, factor, value));
        }
        let mut values = vec![0; self.columns + 1];
        self.inactive.iter().zip(inactive).for_each(|(&column, value)| values[column] = value);
        for pivot in &self.sparse {
            values[pivot.column] = add_product(0, dot(&self.rows[pivot.row], &values), pivot.scale);
        }
        values
    }
}
