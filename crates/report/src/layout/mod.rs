//! Layered drawing from left to right, after Sugiyama, Tagawa and Toda.
//!
//! States are ranked into columns. Between two such columns lies one of labels, and a link has a
//! vertex in each column that it passes, so nothing can overlap. The vertices of each column are
//! [ordered](order) to cross few links, [placed](place) to keep links straight, and [joined](route).

mod order;
mod place;
mod rank;
mod route;

pub(crate) use route::Route;

/// `x` and `y`, or a width and a height.
pub(crate) type Point = [f64; 2];

/// How far a loop rises above its state.
const LOOP_HEIGHT: f64 = 24.0;
/// Links run level through a column that is this wide, so as to miss its other vertices.
const WIDE: f64 = 44.0;
/// A ranking that needs more vertices than this is not tried if there is another.
const MAX_VERTICES: usize = 3000;

/// A link between two nodes. Node 0 is the invisible source of the start arrows.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub ends: [usize; 2],
    /// The size of its label.
    pub label: Point,
    /// How much it matters that it be straight, from 1 up.
    pub weight: f64,
}

impl Edge {
    fn is_loop(&self) -> bool {
        self.ends[0] == self.ends[1]
    }
}

pub(crate) struct Layout {
    pub centres: Vec<Point>,
    pub routes: Vec<Route>,
    pub size: Point,
}

/// A node, a label, or a point that a link passes.
#[derive(Clone, Default)]
struct Vertex {
    column: usize,
    width: f64,
    /// How far it reaches above and below its centre.
    reach: [f64; 2],
    /// The vertices that it is joined to on the left and on the right, with the links' weights.
    neighbours: [Vec<(usize, f64)>; 2],
}

struct Layers {
    /// The nodes come first.
    vertices: Vec<Vertex>,
    nodes: usize,
    /// The vertices of each column, from the top.
    columns: Vec<Vec<usize>>,
    /// The vertices along each edge. The second holds the label.
    chains: Vec<Vec<usize>>,
}

/// Lays out elliptical nodes with these `radii`.
pub(crate) fn layout(radii: &[Point], edges: &[Edge]) -> Layout {
    let [shallow, deep] =
        [rank::by_distance, rank::by_longest_path].map(|ranking| ranking(radii.len(), edges));
    let length = |edge: &Edge| 2 * deep[edge.ends[0]].abs_diff(deep[edge.ends[1]]);
    let is_affordable = deep != shallow && edges.iter().map(length).sum::<usize>() <= MAX_VERTICES;
    let candidates = [Some(shallow), is_affordable.then_some(deep)].into_iter().flatten().map(|ranks| {
        let mut layers = Layers::new(radii, edges, &ranks);
        (order::untangle(&mut layers) as f64 + layers.clutter(edges), layers)
    });
    let (_, layers) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always one ranking");
    let grid = place::place(&layers);
    Layout {
        centres: (0..radii.len()).map(|node| grid.centre(&layers, node)).collect(),
        routes: edges
            .iter()
            .zip(&layers.chains)
            .map(|(edge, chain)| route::route(edge, chain, &layers, &grid, radii))
            .collect(),
        size: grid.size,
    }
}

impl Layers {
    fn new(radii: &[Point], edges: &[Edge], ranks: &[usize]) -> Self {
        let node = |(&[x, y], rank): (&Point, &usize)| Vertex {
            column: 2 * rank,
            width: 2.0 * x,
            reach: [y, y],
            ..Vertex::default()
        };
        let vertices = radii.iter().zip(ranks).map(node).collect();
        let mut layers = Self { vertices, nodes: radii.len(), columns: Vec::new(), chains: Vec::new() };
        edges.iter().for_each(|edge| layers.add(edge));
        layers.columns =
            vec![Vec::new(); layers.vertices.iter().map(|vertex| vertex.column + 1).max().unwrap_or(0)];
        for (index, vertex) in layers.vertices.iter().enumerate() {
            layers.columns[vertex.column].push(index);
        }
        layers
    }

    fn add(&mut self, edge: &Edge) {
        let ([source, target], [width, height]) = (edge.ends, edge.label);
        if edge.is_loop() {
            let vertex = &mut self.vertices[source];
            vertex.width = vertex.width.max(width);
            vertex.reach[0] += LOOP_HEIGHT + height;
            return self.chains.push(vec![source]);
        }
        let passed: Vec<usize> = match edge.ends.map(|end| self.vertices[end].column) {
            [from, to] if from < to => (from + 1..to).collect(),
            [from, to] if from > to => (to + 1..from).rev().collect(),
            [both, _] => vec![both + 1],
        };
        let first = self.vertices.len();
        self.vertices.extend(passed.into_iter().map(|column| Vertex {
            column,
            reach: [1.0; 2],
            ..Vertex::default()
        }));
        (self.vertices[first].width, self.vertices[first].reach) = (width, [height / 2.0; 2]);
        let chain: Vec<usize> =
            [source].into_iter().chain(first..self.vertices.len()).chain([target]).collect();
        for &[a, b] in chain.array_windows() {
            let [left, right] =
                if self.vertices[a].column < self.vertices[b].column { [a, b] } else { [b, a] };
            let weight = edge.weight * if a >= self.nodes && b >= self.nodes { 4.0 } else { 1.0 };
            self.vertices[left].neighbours[1].push((right, weight));
            self.vertices[right].neighbours[0].push((left, weight));
        }
        self.chains.push(chain);
    }

    /// What a wide picture, long links and links that do not lead right cost the reader, in crossings.
    fn clutter(&self, edges: &[Edge]) -> f64 {
        let detour = |edge: &Edge| match edge.ends.map(|end| self.vertices[end].column) {
            [from, to] if from < to || edge.is_loop() => 0.0,
            [from, to] => edge.weight * if from == to { 1.2 } else { 0.6 },
        };
        let width: f64 = self.columns.iter().map(|column| self.width(column) + 30.0).sum();
        edges.iter().map(detour).sum::<f64>() + 0.12 * self.vertices.len() as f64 + (width / 600.0).powi(2)
    }

    fn width(&self, column: &[usize]) -> f64 {
        column.iter().map(|&vertex| self.vertices[vertex].width).fold(0.0, f64::max)
    }
}
