//! Further solutions that cost no search: the pick, with one symbol moved across a junction.
//!
//! A junction is a set of edge ends that the equations join: the end of each edge lies against the
//! start of the next. It is part of a state, or all of one. A symbol that ends every edge into a
//! junction can start every edge out of it instead, and the other way round.

use super::network::Network;
use super::partition::Partition;
use super::system::group;
use crate::Symbol;

/// A symbol that crosses a junction, to be written later or earlier than it was.
#[derive(Clone, Copy)]
enum Shift {
    Later(Symbol),
    Earlier(Symbol),
}

impl Network<'_> {
    /// Marks the values of the solutions that are one shift from the pick.
    pub fn witness_shifts(&mut self) {
        // The start of edge `e` is `2e`, and its end is `2e + 1`.
        let mut ends = Partition::new(2 * self.system.edges.len());
        let mut outermost = Vec::new();
        for path in self.equations.iter().map(|equation| equation.path(self.system)) {
            path.windows(2).for_each(|pair| _ = ends.join(2 * pair[0] + 1, 2 * pair[1]));
            outermost.extend([2 * path[0], 2 * path[path.len() - 1] + 1]);
        }
        let junction_of = Vec::from_iter((0..ends.len() as u32).map(|end| ends.find(end) as usize));
        let mut is_fixed = vec![false; ends.len()];
        outermost.iter().for_each(|&end| is_fixed[junction_of[end as usize]] = true);

        let junctions = group(ends.len(), junction_of.iter().copied().zip(0..));
        for (junction, ends) in
            junctions.iter().enumerate().filter(|(at, ends)| ends.len() > 1 && !is_fixed[*at])
        {
            let pick = |end: &u32| self.system.text(self.domains.pick(*end as usize / 2).unwrap_or_default());
            let later = ends.iter().filter(|&end| end % 2 == 1).find_map(|end| pick(end).last());
            let earlier = ends.iter().filter(|&end| end % 2 == 0).find_map(|end| pick(end).first());
            for shift in [later.copied().map(Shift::Later), earlier.copied().map(Shift::Earlier)] {
                let shifted = |&end: &u32| {
                    let edge = end as usize / 2;
                    self.shifted(edge, [0, 1].map(|side| junction_of[2 * edge + side] == junction), shift?)
                };
                let places: Option<Vec<usize>> = ends.iter().map(shifted).collect();
                places.into_iter().flatten().for_each(|place| self.domains.pool[place].witnessed = true);
            }
        }
    }

    /// The place in the pool of the value that `edge` has after a shift, given whether its start
    /// and its end lie in the junction.
    fn shifted(&self, edge: usize, touches: [bool; 2], shift: Shift) -> Option<usize> {
        let (Shift::Later(symbol) | Shift::Earlier(symbol)) = &shift;
        let [before, after] = touches.map(|touches| if touches { std::slice::from_ref(symbol) } else { &[] });
        let pick = self.system.text(self.domains.pick(edge)?);
        self.domains.span(edge).find(|&place| {
            let value = self.system.text(self.domains.pool[place].value);
            let (longer_first, longer_last) = match shift {
                Shift::Later(_) => (pick, value),
                Shift::Earlier(_) => (value, pick),
            };
            before.iter().chain(longer_first).eq(longer_last.iter().chain(after))
        })
    }
}
