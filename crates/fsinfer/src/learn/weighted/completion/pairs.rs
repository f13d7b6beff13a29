//! The Hankel matrix of unaligned pairs.
//!
//! Rows are pairs u and (u, σ), and columns v and (τ, v). An entry is the weight of the alignments
//! of uσ τv that pass between the two, by those edits. Only sums of entries can be observed.

use fsinfer_numeric::{Matrix, Svd, add_scaled};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::constraints::{Block, Builder, Constraints, Numbering, check_size};
use super::pattern::Cell;
use super::{Factors, Hankel};
use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::{Edit, EditWeights, Weights};
use crate::{Control, Result, Symbol};

/// The most entries of a basis that is chosen unasked.
const USUAL_ENTRIES: usize = 400_000;

type Pair<'a> = (&'a [Symbol], &'a [Symbol]);
type Point = (usize, usize);

/// Which matrix to complete.
#[derive(Clone, Copy, Debug)]
pub(super) struct Basis {
    /// The most symbols of u and of v.
    pub size: usize,
    /// Whether there are columns (τ, v).
    pub is_two_sided: bool,
    /// The sizes of the alphabets, if every pair over them has entries. Otherwise only the pairs
    /// that occur do, and the rest are zero.
    pub alphabets: Option<[usize; 2]>,
    /// Whether only the pairs that lie wholly in the basis have entries. The machine then describes
    /// those alone, but it needs no very short or repeated pairs to connect its rows.
    pub is_whole: bool,
}

impl Basis {
    /// The richest basis that is cheap, with pairs of this `size` if it is given.
    pub fn choose(tally: &Tally, alphabets: [usize; 2], size: Option<usize>, may_be_two_sided: bool) -> Self {
        let is_table = tally.listed.is_some();
        let sizes = size.map_or(if is_table { vec![3, 2, 1] } else { vec![3] }, |size| vec![size]);
        let mut full = sizes.into_iter().flat_map(|size| {
            [true, false].map(|is_two_sided| Self {
                size,
                is_two_sided,
                alphabets: Some(alphabets),
                is_whole: false,
            })
        });
        let is_connected = |size: usize| tally.repeats() && tally.size_holding(0.05) <= size;
        let is_cheap = |basis: &Self| basis.entries(tally).0 <= USUAL_ENTRIES;
        let suits = |basis: &Self| {
            (may_be_two_sided || !basis.is_two_sided)
                && (!is_table || basis.observed() <= tally.largest())
                && is_connected(basis.size)
                && is_cheap(basis)
        };
        full.find(suits).unwrap_or_else(|| {
            let sparse =
                |size| Self { size, is_two_sided: false, alphabets: None, is_whole: !is_connected(size) };
            let wanted = (1..=tally.size_holding(0.15).clamp(3, 16)).map(sparse);
            size.map(sparse).or(wanted.rev().find(is_cheap)).unwrap_or(sparse(1))
        })
    }

    /// The most symbols of a pair whose probability is observed.
    pub fn observed(self) -> usize {
        if self.is_whole { self.size } else { 2 * self.size + 1 + usize::from(self.is_two_sided) }
    }

    /// The most symbols of a pair that has entries.
    fn reach(self) -> usize {
        if self.is_whole { self.size } else { self.observed() + 1 + usize::from(self.is_two_sided) }
    }

    /// The factor on the probability of a pair of this size, so that longer pairs still count.
    fn boost(self, size: usize) -> f64 {
        if self.is_whole { 1.0 } else { 1.3f64.powi(size as i32) }
    }

    /// The number of entries, and the most for one pair.
    fn entries(self, tally: &Tally) -> (usize, usize) {
        let lengths = (0..=self.reach()).flat_map(|size| (0..=size).map(move |m| (m, size - m)));
        let mut counts: FxHashMap<Point, usize> = FxHashMap::default();
        match self.alphabets {
            Some([x, y]) => counts.extend(lengths.map(|(m, n)| {
                ((m, n), x.saturating_pow(m as u32).saturating_mul(y.saturating_pow(n as u32)))
            })),
            None => (0..tally.up_to(self.reach())).for_each(|index| {
                *counts.entry((tally.inputs[index].len(), tally.outputs[index].len())).or_default() += 1;
            }),
        }
        counts.into_iter().fold((0, 0), |(all, most), ((m, n), count)| {
            let blank = vec![Symbol(0); m.max(n)];
            let grid = Grid { pair: (&blank[..m], &blank[..n]), basis: self };
            let block: usize =
                grid.points().map(|point| grid.rows(point).len() * grid.columns(point).len()).sum();
            (block.saturating_mul(count).saturating_add(all), most.max(block))
        })
    }
}

/// A row or a column: a pair, and perhaps an edit beside it.
type Key<'a> = (Pair<'a>, Option<Edit>);

/// The alignment grid of one pair.
struct Grid<'a> {
    pair: Pair<'a>,
    basis: Basis,
}

impl<'a> Grid<'a> {
    fn end(&self) -> Point {
        (self.pair.0.len(), self.pair.1.len())
    }

    fn points(&self) -> impl Iterator<Item = Point> + use<> {
        let (m, n) = self.end();
        (0..=m).flat_map(move |i| (0..=n).map(move |j| (i, j)))
    }

    fn arriving(&self, point: Point) -> impl Iterator<Item = (Edit, Point)> + use<> {
        Edit::arriving(self.pair.0, self.pair.1, point)
    }

    fn leaving(&self, (i, j): Point) -> impl Iterator<Item = (Edit, Point)> {
        let (m, n) = self.end();
        let targets =
            [(i + 1, j + 1), (i + 1, j), (i, j + 1)].into_iter().filter(move |to| to.0 <= m && to.1 <= n);
        targets.filter_map(move |to| Some((self.arriving(to).find(|arc| arc.1 == (i, j))?.0, to)))
    }

    /// The pair before `point`, then `edit`, if that is a row.
    fn row(&self, (i, j): Point, edit: Option<Edit>) -> Option<Key<'a>> {
        (i + j <= self.basis.size).then(|| ((&self.pair.0[..i], &self.pair.1[..j]), edit))
    }

    /// `edit`, then the pair after `point`, if that is a column.
    fn column(&self, edit: Option<Edit>, (i, j): Point) -> Option<Key<'a>> {
        let rest = (&self.pair.0[i..], &self.pair.1[j..]);
        (rest.0.len() + rest.1.len() <= self.basis.size && (edit.is_none() || self.basis.is_two_sided))
            .then_some((rest, edit))
    }

    /// The rows that end at `point`, the plain one first.
    fn rows(&self, point: Point) -> Vec<Key<'a>> {
        self.row(point, None)
            .into_iter()
            .chain(self.arriving(point).filter_map(|(edit, from)| self.row(from, Some(edit))))
            .collect()
    }

    /// The columns that begin at `point`, the plain one first.
    fn columns(&self, point: Point) -> Vec<Key<'a>> {
        self.column(None, point)
            .into_iter()
            .chain(self.leaving(point).filter_map(|(edit, to)| self.column(Some(edit), to)))
            .collect()
    }

    /// The equations among this pair's entries. `cell` numbers a row and a column.
    fn block(&self, mut cell: impl FnMut(Key<'a>, Key<'a>) -> Cell) -> Block {
        let (mut block, mut crossing) = (Block::default(), Vec::new());
        for point in self.points() {
            let (rows, columns) = (self.rows(point), self.columns(point));
            let (plain_row, plain_column) = (self.row(point, None), self.column(None, point));
            for (&row, &column) in rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
            {
                block.add(cell(row, column));
                // F: a prefix sums the ways to arrive. B: a suffix sums the ways to leave.
                if Some(row) == plain_row && rows.len() > 1 {
                    block.sum(cell(row, column), rows[1..].iter().map(|&row| cell(row, column)));
                }
                if Some(column) == plain_column && columns.len() > 1 {
                    block.sum(cell(row, column), columns[1..].iter().map(|&column| cell(row, column)));
                }
                // O: the borders are probabilities.
                if (row.1, column.1) == (None, None) && [(0, 0), self.end()].contains(&point) {
                    block.observe([cell(row, column)]);
                }
            }
            let Some(row) = plain_row else { continue };
            let mut onward = Vec::new();
            for (edit, to) in self.leaving(point) {
                let extended = (row.0, Some(edit));
                // K: an edit weighs the same on either side.
                if let Some(column) = self.column(None, to) {
                    onward.push(cell(extended, column));
                    if let Some(other) = self.column(Some(edit), to) {
                        block.sum(cell(extended, column), [cell(row, other)]);
                    }
                }
                if self.row(to, None).is_none() {
                    let ahead = self.column(None, to).map_or_else(|| self.columns(to), |column| vec![column]);
                    crossing.extend(ahead.into_iter().map(|column| cell(extended, column)));
                }
            }
            // B again, through the rows, when there are no columns to state it with.
            if let Some(column) = plain_column.filter(|_| !self.basis.is_two_sided && !onward.is_empty()) {
                block.sum(cell(row, column), onward);
            }
        }
        // O again: every alignment of a longer pair leaves the basis by exactly one edit.
        if (self.basis.size + 1..=self.basis.observed()).contains(&(self.end().0 + self.end().1)) {
            block.observe(crossing);
        }
        block
    }
}

/// Every pair of up to `size` symbols over alphabets of these sizes.
fn all_pairs(alphabets: [usize; 2], size: usize) -> Vec<[Vec<Symbol>; 2]> {
    let strings = |letters: usize, length: usize| {
        let spell = move |code: usize| {
            (0..length).map(|at| Symbol::new(code / letters.pow(at as u32) % letters)).collect::<Vec<_>>()
        };
        (0..letters.pow(length as u32)).map(spell)
    };
    let lengths = (0..=size).flat_map(|size| (0..=size).map(move |m| (m, size - m)));
    lengths
        .flat_map(|(m, n)| {
            strings(alphabets[0], m).flat_map(move |s| strings(alphabets[1], n).map(move |t| [s.clone(), t]))
        })
        .collect()
}

/// The constraints, and what the rows and columns mean. Row 0 and column 0 are the empty pair.
pub(super) struct PairHankel<'a> {
    tally: &'a Tally,
    basis: Basis,
    constraints: Constraints,
    /// The edits that some row has; sorted.
    pub edits: Vec<Edit>,
    plain_rows: Vec<usize>,
    plain_columns: Vec<usize>,
    /// Each row (u, σ): its number, the position of u among the plain rows, and that of σ.
    extended: Vec<[usize; 3]>,
}

impl<'a> PairHankel<'a> {
    pub fn new(tally: &'a Tally, basis: Basis, control: &Control) -> Result<Self> {
        let (entries, block) = basis.entries(tally);
        check_size(entries, block)?;
        let seen = (0..tally.up_to(basis.reach())).map(|index| tally.example(index));
        let positions: FxHashMap<Pair, usize> = seen.clone().zip(0..).collect();
        let every = basis.alphabets.map(|alphabets| all_pairs(alphabets, basis.reach()));
        let pairs: Vec<Pair> = every
            .as_ref()
            .map_or_else(|| seen.collect(), |every| every.iter().map(|[s, t]| (&s[..], &t[..])).collect());
        let (mut rows, mut columns, mut builder) =
            (Numbering::default(), Numbering::default(), Builder::default());
        let empty: Key = ((&[], &[]), None);
        let _ = (rows.add(empty), columns.add(empty));
        for pair in pairs {
            control.check()?;
            let block = Grid { pair, basis }.block(|row, column| (rows.add(row), columns.add(column)));
            builder.add(block, positions.get(&pair).map(|&index| (index, basis.boost(tally.size(index)))));
        }
        let plain = |keys: &[Key]| (0..keys.len()).filter(|&at| keys[at].1.is_none()).collect::<Vec<_>>();
        let (plain_rows, plain_columns) = (plain(&rows.keys), plain(&columns.keys));
        let mut edits: Vec<Edit> = rows.keys.iter().filter_map(|key| key.1).collect();
        edits.sort_unstable();
        edits.dedup();
        let extended = rows.keys.iter().enumerate().filter_map(|(row, &(pair, edit))| {
            let plain = plain_rows.binary_search(&(rows.get(&(pair, None))? as usize)).ok()?;
            Some([row, plain, edits.binary_search(&edit?).ok()?])
        });
        let (extended, constraints) =
            (extended.collect(), builder.finish(rows.keys.len(), columns.keys.len(), control)?);
        Ok(Self { tally, basis, constraints, edits, plain_rows, plain_columns, extended })
    }
}

impl Hankel for PairHankel<'_> {
    type Machine = Weights;

    fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    fn observed(&self) -> usize {
        self.basis.observed()
    }

    fn judged(&self) -> usize {
        self.tally.up_to(self.observed())
    }

    fn recover(&self, x: &Factors, rank: usize) -> Option<Weights> {
        let [left, right] = [(&x.left, &self.plain_rows), (&x.right, &self.plain_columns)]
            .map(|(side, plain)| side.select(plain.iter().copied()));
        let svd =
            Some(Svd::of_product(&left, &right).truncated(rank)).filter(|svd| svd.values.len() == rank)?;
        let past = svd.u.clone().scale_columns(&svd.reciprocals());
        let rows = x.left.times(&right.transposed_times(&svd.v));
        let border = left.times_transposed(&Matrix::new(1, right.columns(), right[0].to_vec()));
        let stops = past.transposed_times(&border).values().to_vec();
        let mut weights =
            Weights { initial: rows[0].to_vec(), stops, ..Weights::zeros(rank, self.edits.len()) };
        for &[row, plain, label] in &self.extended {
            let unboost = self.basis.boost(self.edits[label].size()).recip();
            for (line, weight) in weights.arcs[label * rank * rank..].chunks_exact_mut(rank).zip(&past[plain])
            {
                add_scaled(line, unboost * weight, &rows[row]);
            }
        }
        (weights.is_finite() && weights.totals().is_some()).then_some(weights)
    }

    fn predict(&self, weights: &Weights) -> Vec<f64> {
        let machine = EditWeights::new(&self.edits, weights);
        let observed = (0..self.judged()).into_par_iter().map(|index| self.tally.example(index));
        observed.map(|(input, output)| machine.log_weight(input, output).exp()).collect()
    }
}
