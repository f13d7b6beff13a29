//! Alignment of two strings over one alphabet, by edit distance.

use crate::Symbol;
use crate::lattice::{ArcList, Trellis};

/// How far a path may stray from the diagonal. It keeps long strings linear.
const BAND: usize = 48;

/// A symbol of the first string and the symbol of the second in its place. `None` is nothing.
pub(crate) type Edit = (Option<Symbol>, Option<Symbol>);

/// The steps from `from` to `to`, copies included, whose `cost`s add up to least. Of equal paths,
/// the one that deletes and inserts latest.
pub(crate) fn cheapest_edits(from: &[Symbol], to: &[Symbol], cost: impl Fn(Edit) -> usize) -> Vec<Edit> {
    let reach = BAND + to.len().div_ceil(from.len().max(1));
    let columns = |read: usize| {
        let diagonal = read * to.len() / from.len().max(1);
        diagonal.saturating_sub(reach)..to.len().min(diagonal + reach) + 1
    };
    let width = (to.len() + 1).min(2 * reach + 1);
    let node = |read: usize, written: usize| read * width + written - columns(read).start;
    let mut grid = ArcList::default();
    for read in 0..=from.len() {
        for written in columns(read) {
            for (down, across) in [(1, 1), (1, 0), (0, 1)] {
                if read + down <= from.len() && columns(read + down).contains(&(written + across)) {
                    let edit = ((down == 1).then(|| from[read]), (across == 1).then(|| to[written]));
                    grid.push(node(read, written), node(read + down, written + across), edit);
                }
            }
        }
    }
    let mut path = Vec::new();
    Trellis::default().best_path(&grid, |edit| -(cost(edit) as f64), &mut path);
    path
}
