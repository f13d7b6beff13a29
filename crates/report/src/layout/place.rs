//! Coordinates for ordered columns.

use super::{Layers, Point, WIDE};

const MARGIN: f64 = 14.0;
const SMOOTHING_SWEEPS: usize = 200;
const STRAIGHTENING_SWEEPS: usize = 60;
const ROUNDING_SWEEPS: usize = 5;

pub(super) struct Grid {
    /// The left and right edge of each column.
    pub spans: Vec<[f64; 2]>,
    /// The `y` of each vertex.
    pub heights: Vec<f64>,
    pub size: Point,
}

impl Grid {
    pub fn centre(&self, layers: &Layers, vertex: usize) -> Point {
        let [left, right] = self.spans[layers.vertices[vertex].column];
        [left.midpoint(right), self.heights[vertex]]
    }
}

pub(super) fn place(layers: &Layers) -> Grid {
    let mut heights = vec![0.0; layers.vertices.len()];
    for sweep in 0..SMOOTHING_SWEEPS + STRAIGHTENING_SWEEPS {
        for step in 0..layers.columns.len() {
            let column = if sweep % 2 == 0 { step } else { layers.columns.len() - 1 - step };
            settle(layers, &layers.columns[column], &mut heights, sweep >= SMOOTHING_SWEEPS);
        }
    }
    let top =
        layers.vertices.iter().zip(&heights).map(|(vertex, y)| y - vertex.reach[0]).fold(f64::MAX, f64::min);
    heights.iter_mut().for_each(|y| *y += MARGIN - top);
    let bottom =
        layers.vertices.iter().zip(&heights).map(|(vertex, y)| y + vertex.reach[1]).fold(0.0, f64::max);

    let mut spans = Vec::new();
    let mut right = MARGIN;
    for (index, column) in layers.columns.iter().enumerate() {
        let climb = |&vertex: &usize| {
            let neighbours = layers.vertices[vertex].neighbours[0].iter();
            neighbours.map(|&(other, _)| (heights[vertex] - heights[other]).abs()).fold(0.0, f64::max)
        };
        // Steep links need more room to turn.
        let least = [0.0, 4.0].get(index).copied().unwrap_or(18.0);
        let climb = column.iter().map(climb).fold(0.0, f64::max);
        let left = right + least + (4.0 * climb.sqrt()).min(160.0);
        right = left + layers.width(column);
        spans.push([left, right]);
    }
    let mut grid = Grid { spans, heights, size: [right + MARGIN, bottom + MARGIN] };
    (0..ROUNDING_SWEEPS).for_each(|_| round_corners(layers, &mut grid));
    grid
}

/// The least distance between the centres of two vertices of a column.
fn clearance(layers: &Layers, upper: usize, lower: usize) -> f64 {
    let gap = [8.0, 14.0, 26.0][usize::from(upper < layers.nodes) + usize::from(lower < layers.nodes)];
    layers.vertices[upper].reach[1] + gap + layers.vertices[lower].reach[0]
}

/// Moves each point of a link towards the line between its two neighbours, where there is room.
fn round_corners(layers: &Layers, grid: &mut Grid) {
    for column in layers.columns.iter().filter(|column| layers.width(column) < WIDE) {
        for (place, &vertex) in column.iter().enumerate().filter(|&(_, &vertex)| vertex >= layers.nodes) {
            let [&[(left, _)], &[(right, _)]] =
                layers.vertices[vertex].neighbours.each_ref().map(Vec::as_slice)
            else {
                continue;
            };
            let [a, point, b] = [left, vertex, right].map(|vertex| grid.centre(layers, vertex));
            let on_line = a[1] + (b[1] - a[1]) * (point[0] - a[0]) / (b[0] - a[0]);
            let highest =
                column[..place].last().map_or(MARGIN + layers.vertices[vertex].reach[0], |&upper| {
                    grid.heights[upper] + clearance(layers, upper, vertex)
                });
            let lowest = column
                .get(place + 1)
                .map_or(grid.size[1] - MARGIN - layers.vertices[vertex].reach[1], |&lower| {
                    grid.heights[lower] - clearance(layers, vertex, lower)
                });
            grid.heights[vertex] = point[1].midpoint(on_line).max(highest).min(lowest);
        }
    }
}

/// Moves the vertices of `column` as near to their neighbours as their order and sizes allow.
/// That is an isotonic regression, solved by pooling adjacent violators. When `straightening`,
/// long links pull no harder than short ones, so more of them end up level.
fn settle(layers: &Layers, column: &[usize], heights: &mut [f64], straightening: bool) {
    /// Vertices that touch, and so move together.
    struct Block {
        first: usize,
        weight: f64,
        moment: f64,
    }
    let mut offsets = vec![0.0];
    for &[upper, lower] in column.array_windows() {
        offsets.push(offsets[offsets.len() - 1] + clearance(layers, upper, lower));
    }
    let mut blocks: Vec<Block> = Vec::new();
    for (first, (&vertex, offset)) in column.iter().zip(&offsets).enumerate() {
        let mut block = Block { first, weight: 1e-6, moment: 1e-6 * (heights[vertex] - offset) };
        for &(other, weight) in layers.vertices[vertex].neighbours.iter().flatten() {
            let weight = weight
                / if straightening { (heights[other] - heights[vertex]).abs().max(1.0).sqrt() } else { 1.0 };
            block.weight += weight;
            block.moment += weight * (heights[other] - offset);
        }
        while let Some(above) =
            blocks.pop_if(|above| above.moment / above.weight > block.moment / block.weight)
        {
            block = Block {
                first: above.first,
                weight: above.weight + block.weight,
                moment: above.moment + block.moment,
            };
        }
        blocks.push(block);
    }
    let mut end = column.len();
    for block in blocks.iter().rev() {
        (block.first..end)
            .for_each(|place| heights[column[place]] = block.moment / block.weight + offsets[place]);
        end = block.first;
    }
}
