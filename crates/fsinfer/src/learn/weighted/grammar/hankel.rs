//! The Hankel matrix of a context-free grammar, over the short strings that occur.
//!
//! Rows are contexts, which may also name the hole's sibling. Columns are substrings, which may
//! also name where they split. An entry is the weight of the parses that put the one in the other.

use fsinfer_numeric::{Matrix, Svd};
use rayon::prelude::*;

use crate::learn::weighted::completion::constraints::{Block, Builder, Constraints, Numbering, check_size};
use crate::learn::weighted::completion::{Factors, Hankel};
use crate::learn::weighted::tally::Tally;
use crate::machine::Example;
use crate::machine::weighted::{Grammar, Rules};
use crate::{Control, Machine, Result, Symbol};

/// The symbols left and right of a hole, and the length of its sibling: negative on the left,
/// positive on the right, and zero if none is named.
type Context<'a> = (&'a [Symbol], &'a [Symbol], isize);
/// A substring, and the length of its left part; zero if no split is named.
type Inside<'a> = (&'a [Symbol], usize);

fn spans(string: &[Symbol]) -> impl Iterator<Item = (usize, usize)> + use<> {
    let length = string.len();
    (0..length).flat_map(move |start| (start + 1..=length).map(move |end| (start, end)))
}

/// The rows around a span, the plain one first.
fn contexts(string: &[Symbol], (start, end): (usize, usize)) -> impl Iterator<Item = Context<'_>> + Clone {
    let siblings = (1..=start as isize).map(|length| -length).chain(1..=(string.len() - end) as isize);
    [0].into_iter().chain(siblings).map(move |sibling| (&string[..start], &string[end..], sibling))
}

/// The columns of a span, the plain one first.
fn insides(string: &[Symbol], (start, end): (usize, usize)) -> impl Iterator<Item = Inside<'_>> + Clone {
    (0..end - start).map(move |split| (&string[start..end], split))
}

pub(super) struct GrammarHankel<'a> {
    tally: &'a Tally,
    letters: usize,
    length: usize,
    /// Row 0 is the empty context.
    constraints: Constraints,
    columns: Numbering<Inside<'a>>,
}

impl<'a> GrammarHankel<'a> {
    /// The matrix over the contexts and substrings of the strings of up to `length` symbols.
    pub fn new(tally: &'a Tally, letters: usize, length: usize, control: &Control) -> Result<Self> {
        let entries = |string: &[Symbol]| {
            spans(string).map(|span| contexts(string, span).count() * (span.1 - span.0)).sum()
        };
        let sizes: Vec<usize> = tally.inputs.iter().take(tally.up_to(length)).map(entries).collect();
        check_size(sizes.iter().sum(), sizes.last().copied().unwrap_or(0))?;
        let (mut rows, mut columns, mut builder) =
            (Numbering::default(), Numbering::default(), Builder::default());
        rows.add((&[][..], &[][..], 0));
        for string in tally.inputs.iter().take(sizes.len()) {
            control.check()?;
            for span in spans(string) {
                contexts(string, span).for_each(|row| _ = rows.add(row));
                insides(string, span).for_each(|column| _ = columns.add(column));
            }
        }
        for (index, string) in tally.inputs.iter().enumerate().take(tally.up_to(2 * length - 1)) {
            control.check()?;
            builder.add(block(string, &rows, &columns), Some((index, 1.0)));
        }
        Ok(Self {
            tally,
            letters,
            length,
            constraints: builder.finish(rows.keys.len(), columns.keys.len(), control)?,
            columns,
        })
    }
}

/// Every equation among the entries that spell `string`.
fn block<'a>(string: &'a [Symbol], rows: &Numbering<Context<'a>>, columns: &Numbering<Inside<'a>>) -> Block {
    let mut block = Block::default();
    let cell = |(start, end): (usize, usize), sibling: isize, split: usize| {
        rows.get(&(&string[..start], &string[end..], sibling)).zip(columns.get(&(&string[start..end], split)))
    };
    for (start, end) in spans(string) {
        // K: a node with its two children is seen from itself and from either child.
        for middle in start + 1..end {
            let (left, right) = (middle - start, end - middle);
            let views = [
                cell((start, end), 0, left),
                cell((middle, end), -(left as isize), 0),
                cell((start, middle), right as isize, 0),
            ];
            let views: Vec<_> = views.into_iter().flatten().collect();
            views.windows(2).for_each(|views| block.sum(views[0], [views[1]]));
        }
        let Some(plain) = cell((start, end), 0, 0) else { continue };
        let around: Vec<u32> = contexts(string, (start, end)).filter_map(|row| rows.get(&row)).collect();
        let within: Vec<u32> =
            insides(string, (start, end)).filter_map(|column| columns.get(&column)).collect();
        // O: every parse has the whole string, and each letter, as a node.
        if around.len() == 1 || within.len() == 1 {
            block.observe([plain]);
        }
        // A substring sums its splits, and a context its siblings.
        for &row in around.iter().filter(|_| within.len() > 1) {
            block.sum((row, within[0]), within[1..].iter().map(|&column| (row, column)));
        }
        for &column in within.iter().filter(|_| around.len() > 1) {
            block.sum((around[0], column), around[1..].iter().map(|&row| (row, column)));
        }
    }
    block
}

impl Hankel for GrammarHankel<'_> {
    type Machine = Grammar;

    fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    fn observed(&self) -> usize {
        2 * self.length - 1
    }

    /// Some longer strings too: rules that fit the observed ones can still explode just beyond them.
    fn judged(&self) -> usize {
        self.tally.up_to(self.observed() + 5).min(self.tally.up_to(self.observed()) + 1000)
    }

    /// With U from the substring columns and Q = Uᵀ H: α is U's empty context, a letter's vector is
    /// its column of Q, and T solves Q(y, z) = T(Q(y) ⊗ Q(z)) by least squares.
    fn recover(&self, x: &Factors, rank: usize) -> Option<Grammar> {
        let keys = &self.columns.keys;
        let (plain, splits): (Vec<usize>, Vec<usize>) =
            (0..keys.len()).partition(|&column| keys[column].1 == 0);
        let svd = Svd::of_product(&x.left, &x.right.select(plain.into_iter())).truncated(rank);
        let u = Some(svd.u).filter(|u| u.columns() == rank)?;
        let q = x.right.times(&x.left.transposed_times(&u));
        let zeros = vec![0.0; rank];
        let vector = |string: &[Symbol]| {
            self.columns.get(&(string, 0)).map_or(&zeros[..], |column| &q[column as usize]).to_vec()
        };
        let products = splits.iter().flat_map(|&column| {
            let (left, right) = keys[column].0.split_at(keys[column].1);
            let (left, right) = (vector(left), vector(right));
            (0..rank * rank).map(move |at| left[at / rank] * right[at % rank])
        });
        let products = Matrix::new(splits.len(), rank * rank, products.collect());
        let empty = self.tally.empty_share();
        let rules = Rules {
            start: u[0].iter().map(|weight| weight / (1.0 - empty)).collect(),
            letters: (0..self.letters).flat_map(|letter| vector(&[Symbol::new(letter)])).collect(),
            binary: Svd::of(&products).inverse().times(&q.select(splits.into_iter())).values().to_vec(),
        };
        rules.is_finite().then(|| Grammar::new(rules, empty))
    }

    fn predict(&self, grammar: &Grammar) -> Vec<f64> {
        let observed = (0..self.judged()).into_par_iter().map(|index| &self.tally.inputs[index]);
        observed.map(|string| grammar.score(&Example::string(string)).exp()).collect()
    }
}
