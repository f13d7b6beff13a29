//! The cheapest decision tree found over a few tests, and what they leave unexplained.

use std::rc::Rc;

use super::code::Code;
use super::corpus::{Bits, Corpus, Known, count, restrict, shared};
use crate::machine::formula::Literal;

/// The nats of a split, beyond naming its test.
const SPLIT: f64 = 1.4;
/// The most cells that a new test is judged on.
const MAX_CELLS: usize = 12;

/// The strings with one combination of results: those as bits, and how many have each label.
#[derive(Clone, Copy)]
struct Group {
    results: u32,
    marked: usize,
    others: usize,
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    /// The nats of the splits and the labels.
    pub cost: f64,
    /// The strings whose label is not the commoner one of their leaf.
    pub errors: usize,
    /// The conditions on the way to each leaf, and whether most of its strings are marked.
    pub leaves: Vec<(Vec<Literal>, bool)>,
}

impl Tree {
    /// Grows a tree on at most 32 `tests`, and prunes it.
    pub fn fit(tests: &[Rc<Known>], corpus: &Corpus, code: &Code) -> Self {
        let mut parts = vec![(0, corpus.all.clone())];
        for (test, known) in tests.iter().enumerate() {
            let halves = parts.iter().flat_map(|(results, strings)| {
                [false, true]
                    .map(|holds| (results | u32::from(holds) << test, restrict(strings, &known.truth, holds)))
            });
            parts = halves.filter(|half| half.1.iter().any(|&word| word != 0)).collect();
        }
        let group = |(results, strings): &(u32, Bits)| {
            let marked = shared(strings, &corpus.marked);
            Group { results: *results, marked, others: count(strings) - marked }
        };
        let lookahead = match tests.len() {
            0..=5 => 3,
            6..=8 => 2,
            _ => 1,
        };
        grow(&parts.iter().map(group).collect::<Vec<_>>(), tests.len(), lookahead, code)
    }

    pub fn uses(&self, test: usize) -> bool {
        self.leaves.iter().flat_map(|leaf| &leaf.0).any(|literal| literal.test == test)
    }
}

fn totals<'g>(groups: impl Iterator<Item = &'g Group>) -> (usize, usize) {
    groups.fold((0, 0), |(marked, others), group| (marked + group.marked, others + group.others))
}

/// Tries the four best-looking tests for the first `lookahead` levels, and only the best below them.
/// Each level uses up a test, which bounds the depth.
fn grow(groups: &[Group], tests: usize, lookahead: usize, code: &Code) -> Tree {
    let (marked, others) = totals(groups.iter());
    let leaves = vec![(Vec::new(), marked > others)];
    let mut best = Tree { cost: code.labels(marked, others), errors: marked.min(others), leaves };
    let split_cost = SPLIT + (tests as f64).ln();
    if best.cost <= split_cost {
        return best;
    }
    let mut splits: Vec<(f64, usize)> = (0..tests)
        .filter_map(|test| {
            let (hits, misses) = totals(groups.iter().filter(|group| group.results >> test & 1 == 1));
            let cost = code.labels(hits, misses) + code.labels(marked - hits, others - misses);
            (hits + misses > 0 && hits + misses < marked + others).then_some((cost, test))
        })
        .collect();
    splits.sort_by(|a, b| a.0.total_cmp(&b.0));
    for &(_, test) in splits.iter().take(if lookahead > 0 { 4 } else { 1 }) {
        let sides = [false, true].map(|holds| {
            let side: Vec<Group> =
                groups.iter().copied().filter(|group| (group.results >> test & 1 == 1) == holds).collect();
            let mut tree = grow(&side, tests, lookahead.saturating_sub(1), code);
            tree.leaves.iter_mut().for_each(|leaf| leaf.0.push(Literal { test, holds }));
            tree
        });
        let cost = split_cost + sides[0].cost + sides[1].cost;
        if cost < best.cost {
            let errors = sides[0].errors + sides[1].errors;
            best = Tree { cost, errors, leaves: sides.into_iter().flat_map(|side| side.leaves).collect() };
        }
    }
    best
}

/// The sets of strings that some tests cannot tell apart, but whose labels are mixed.
pub(super) struct Residue {
    cells: Vec<Cell>,
}

struct Cell {
    marked: Bits,
    others: Bits,
    counts: (usize, usize),
    cost: f64,
}

impl Cell {
    fn new(marked: Bits, others: Bits, code: &Code) -> Option<Self> {
        let counts = (count(&marked), count(&others));
        (counts.0 > 0 && counts.1 > 0).then(|| Self {
            marked,
            others,
            counts,
            cost: code.labels(counts.0, counts.1),
        })
    }
}

impl Residue {
    pub fn new(tests: &[Rc<Known>], corpus: &Corpus, code: &Code) -> Self {
        let whole = Cell::new(corpus.marked.clone(), restrict(&corpus.all, &corpus.marked, false), code);
        let mut cells: Vec<Cell> = whole.into_iter().collect();
        for known in tests {
            let mut room = MAX_CELLS.saturating_sub(cells.len());
            for cell in std::mem::take(&mut cells) {
                let half = |holds| {
                    Cell::new(
                        restrict(&cell.marked, &known.truth, holds),
                        restrict(&cell.others, &known.truth, holds),
                        code,
                    )
                };
                match [false, true].map(half) {
                    [Some(_), Some(_)] if room == 0 => cells.push(cell),
                    halves => {
                        room -= usize::from(halves.iter().all(Option::is_some));
                        cells.extend(halves.into_iter().flatten());
                    }
                }
            }
            cells.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        }
        Self { cells }
    }

    pub fn cells(&self) -> usize {
        self.cells.len()
    }

    /// The nats saved by splitting each cell that gains from the test with this `truth`.
    #[inline(always)]
    pub fn gain(&self, truth: &[u64], code: &Code) -> f64 {
        let mut gain = 0.0;
        for cell in &self.cells {
            let (hits, misses) = (shared(&cell.marked, truth), shared(&cell.others, truth));
            let split = code.labels(hits, misses) + code.labels(cell.counts.0 - hits, cell.counts.1 - misses);
            gain += (cell.cost - split - SPLIT).max(0.0);
        }
        gain
    }
}
