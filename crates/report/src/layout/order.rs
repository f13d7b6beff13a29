//! Ordering each column so that few links cross: barycentres, then swaps of neighbours.

use fsinfer::Rng;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::Layers;

const SWEEPS: usize = 8;
/// The tries from a shuffled order number this, divided by the vertices.
const EFFORT: usize = 8000;

struct Order<'a> {
    layers: &'a Layers,
    columns: Vec<Vec<usize>>,
    /// Each vertex's place in its column.
    places: Vec<usize>,
}

/// Orders the columns of `layers`, and returns how many crossings remain.
pub(super) fn untangle(layers: &mut Layers) -> usize {
    let mut order = Order { layers, columns: layers.columns.clone(), places: vec![0; layers.vertices.len()] };
    let mut rng = Rng::seed_from_u64(0);
    let mut best = (usize::MAX, Vec::new());
    for _ in 0..(EFFORT / layers.vertices.len()).clamp(1, 60) {
        (0..order.columns.len()).for_each(|column| order.number(column));
        for sweep in 0..SWEEPS {
            order.sweep(sweep % 2);
            let crossings = order.crossings();
            if crossings < best.0 {
                best = (crossings, order.columns.clone());
            }
        }
        order.columns.iter_mut().for_each(|column| column.shuffle(&mut rng));
    }
    layers.columns = best.1;
    best.0
}

impl Order<'_> {
    fn number(&mut self, column: usize) {
        self.columns[column].iter().enumerate().for_each(|(place, &vertex)| self.places[vertex] = place);
    }

    /// The places of the neighbours of `vertex` on one `side`.
    fn neighbours(&self, vertex: usize, side: usize) -> impl ExactSizeIterator<Item = usize> {
        self.layers.vertices[vertex].neighbours[side].iter().map(|&(other, _)| self.places[other])
    }

    /// Sorts each column by its neighbours on `side`, working away from that side.
    fn sweep(&mut self, side: usize) {
        let count = self.columns.len();
        for column in (0..count).map(|step| if side == 0 { step } else { count - 1 - step }) {
            let barycentre = |&vertex: &usize| {
                let places = self.neighbours(vertex, side);
                let count = places.len();
                (count > 0).then(|| (places.sum::<usize>() as f64 / count as f64, vertex))
            };
            let keys: Vec<_> = self.columns[column].iter().map(barycentre).collect();
            let mut sorted: Vec<_> = keys.iter().flatten().collect();
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
            // A vertex with no neighbour on that side keeps its place.
            let movable = self.columns[column].iter_mut().zip(&keys).filter(|(_, key)| key.is_some());
            movable.zip(sorted).for_each(|((slot, _), &(_, vertex))| *slot = vertex);
            self.number(column);
        }
        (0..count).for_each(|column| self.transpose(column));
    }

    /// Lets each vertex rise while that lessens the crossings.
    fn transpose(&mut self, column: usize) {
        for first in 1..self.columns[column].len() {
            for place in (1..=first).rev() {
                let [upper, lower] = [place - 1, place].map(|place| self.columns[column][place]);
                let crossings = |a, b| self.crossings_of(a, b, 0) + self.crossings_of(a, b, 1);
                if crossings(lower, upper) >= crossings(upper, lower) {
                    break;
                }
                self.columns[column].swap(place - 1, place);
                self.places.swap(upper, lower);
            }
        }
    }

    /// How often the links of `upper` cross those of `lower`, on one `side`.
    fn crossings_of(&self, upper: usize, lower: usize, side: usize) -> usize {
        self.neighbours(upper, side).map(|a| self.neighbours(lower, side).filter(|&b| b < a).count()).sum()
    }

    fn crossings(&self) -> usize {
        let mut crossings = 0;
        for column in &self.columns {
            // The far ends of the links of the vertices above, sorted.
            let mut ends: Vec<usize> = Vec::new();
            for &vertex in column {
                let further_down = |end| ends.len() - ends.partition_point(|&other| other <= end);
                crossings += self.neighbours(vertex, 1).map(further_down).sum::<usize>();
                self.neighbours(vertex, 1)
                    .for_each(|end| ends.insert(ends.partition_point(|&other| other <= end), end));
            }
        }
        crossings
    }
}
