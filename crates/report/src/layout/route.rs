//! Smooth curves through the vertices of a link.

use super::place::Grid;
use super::{Edge, LOOP_HEIGHT, Layers, Point, WIDE};

pub(crate) struct Route {
    /// A point, then two control points and an end for each cubic segment.
    pub curve: Vec<Point>,
    /// The centre of the label.
    pub label: Point,
}

pub(super) fn route(edge: &Edge, chain: &[usize], layers: &Layers, grid: &Grid, radii: &[Point]) -> Route {
    let [source, target] = edge.ends.map(|end| grid.centre(layers, end));
    let (mut curve, label) = if edge.is_loop() {
        let [x, y] = source;
        let top = y - radii[edge.ends[0]][1] - LOOP_HEIGHT;
        (vec![source, [x - 22.0, top - 4.0], [x + 22.0, top - 4.0], source], [x, top - edge.label[1] / 2.0])
    } else if source[0] == target[0] {
        let apex = [grid.spans[layers.vertices[chain[1]].column][0] - 4.0, grid.heights[chain[1]]];
        (turn(source, apex, target), [apex[0] + 4.0 + edge.label[0] / 2.0, apex[1]])
    } else {
        let passed = chain[1..chain.len() - 1].iter().flat_map(|&vertex| {
            let ([left, right], y) = (grid.spans[layers.vertices[vertex].column], grid.heights[vertex]);
            match right - left {
                ..WIDE => vec![[left.midpoint(right), y]],
                _ if source[0] < target[0] => vec![[left, y], [right, y]],
                _ => vec![[right, y], [left, y]],
            }
        });
        (
            spline(&Vec::from_iter([source].into_iter().chain(passed).chain([target]))),
            grid.centre(layers, chain[1]),
        )
    };
    let last = curve.len() - 1;
    curve[0] = on_rim(source, radii[edge.ends[0]], curve[1]);
    curve[last] = on_rim(target, radii[edge.ends[1]], curve[last - 1]);
    Route { curve, label }
}

/// Where the ray from `centre` to `towards` leaves an ellipse.
fn on_rim(centre: Point, radii: Point, towards: Point) -> Point {
    let [dx, dy] = [0, 1].map(|axis| towards[axis] - centre[axis]);
    let scale = if radii[0] > 0.0 { (dx / radii[0]).hypot(dy / radii[1]).recip() } else { 0.0 };
    [centre[0] + dx * scale, centre[1] + dy * scale]
}

/// The control point by which a curve leaves the node at `centre` for `next`. It fans out a
/// little, but clears the nodes above and below.
fn departure(centre: Point, next: Point) -> Point {
    let [dx, dy] = [0, 1].map(|axis| 0.6 * (next[axis] - centre[axis]));
    let most = (1.2 * dx.abs()).min(64.0);
    [centre[0] + dx, centre[1] + most * (dy / most).tanh()]
}

/// A curve between two nodes of one column, which turns at `apex`.
fn turn(source: Point, apex: Point, target: Point) -> Vec<Point> {
    let downwards = (target[1] - source[1]).signum();
    let handle = |rise: f64| downwards * (0.4 * downwards * rise).max(5.0);
    let before = [apex[0], apex[1] - handle(apex[1] - source[1])];
    let after = [apex[0], apex[1] + handle(target[1] - apex[1])];
    vec![source, departure(source, before), before, apex, after, departure(target, after), target]
}

/// A curve through `points`. The slope at each is the geometric mean of the slopes to its
/// neighbours, or level where those differ in sign.
fn spline(points: &[Point]) -> Vec<Point> {
    let slope = |a: Point, b: Point| (b[1] - a[1]) / (b[0] - a[0]);
    let last = points.len() - 1;
    let mut curve = vec![points[0], departure(points[0], points[1])];
    for (index, &[before, point, after]) in points.array_windows().enumerate() {
        let (entering, leaving) = (slope(before, point), slope(point, after));
        let slope =
            if entering * leaving > 0.0 { (entering * leaving).sqrt().copysign(entering) } else { 0.0 };
        let handle = |other: Point, is_node: bool| {
            let dx = (other[0] - point[0]) * if is_node { 0.35 } else { 0.4 };
            [point[0] + dx, point[1] + dx * slope]
        };
        curve.extend([handle(before, index == 0), point, handle(after, index + 2 == last)]);
    }
    curve.extend([departure(points[last], points[last - 1]), points[last]]);
    curve
}
