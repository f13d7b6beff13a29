//! A scene as SVG. It uses attributes and no style sheet, so that any editor or converter shows it alike.

use askama::Template;
use fsinfer::graph::Status;

use crate::label::{self, FONT_SIZE, LINE_HEIGHT, Label, Span, Tone};
use crate::layout::{Edge, Point, Route, layout};
use crate::scene::{Link, Scene, State};

pub(crate) const INK: &str = "#1c2430";
pub(crate) const BLUE: &str = "#1d5fb4";
pub(crate) const GREEN: &str = "#0b7a5c";
pub(crate) const ORANGE: &str = "#d4590a";
const FAINT: &str = "#6b7482";
const UNSEEN: &str = "#98a0ab";
const LINE: &str = "#566173";
/// The most lines, and characters a line, on a card.
const CARD: [usize; 2] = [80, 140];

#[derive(Template, Default)]
#[template(path = "machine.svg")]
struct Picture {
    size: Point,
    links: Vec<DrawnLink>,
    states: Vec<DrawnState>,
    caption: Vec<Text>,
}

struct DrawnLink {
    /// The ids of its ends, by which a page finds it.
    name: String,
    path: String,
    arrow: String,
    colour: &'static str,
    thickness: f64,
    is_dashed: bool,
    details: String,
    label: Vec<Text>,
    /// The corner and the size of the label's background.
    panel: [Point; 2],
}

struct DrawnState {
    id: u32,
    centre: Point,
    radii: Point,
    accepts: bool,
    label: Vec<Text>,
}

/// A line of text. `at` is on its baseline.
struct Text {
    at: Point,
    spans: Vec<Span>,
}

impl Span {
    fn colour(&self) -> &'static str {
        match self.tone {
            Tone::Plain => INK,
            Tone::Faint => FAINT,
            Tone::Output(status) => status.map_or(BLUE, colour),
        }
    }
}

fn colour(status: Status) -> &'static str {
    match status {
        Status::Known => GREEN,
        Status::Open => ORANGE,
        Status::Unseen => UNSEEN,
    }
}

/// The lines of `label`, centred on `centre`.
fn centred(label: &Label, [x, y]: Point) -> Vec<Text> {
    let first = y - (label.size()[1] - LINE_HEIGHT) / 2.0 + 0.35 * FONT_SIZE;
    let line = |(spans, row): (&Vec<Span>, u32)| Text {
        at: [x, first + f64::from(row) * LINE_HEIGHT],
        spans: spans.clone(),
    };
    label.lines.iter().zip(0..).map(line).collect()
}

fn radii(state: &State) -> Point {
    let [width, height] = state.label.size();
    let rim = if state.accepts { 3.0 } else { 0.0 };
    let tall = (height * 0.55 + 5.0 + rim).max(18.0);
    [(width * if height > LINE_HEIGHT { 0.62 } else { 0.53 } + 6.0 + rim).max(tall), tall]
}

fn points(points: &[Point]) -> String {
    points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

impl DrawnLink {
    fn new(link: &Link, mut route: Route, scene: &Scene) -> Self {
        let thickness = link.heft.map_or(1.2, |heft| 0.6 + 3.2 * heft.powf(0.7));
        // The line stops at the arrowhead's base.
        let last = route.curve.len() - 1;
        let ([x, y], from) = (route.curve[last], route.curve[last - 1]);
        let length = (7.0 + 1.4 * thickness) / (x - from[0]).hypot(y - from[1]).max(0.01);
        let [dx, dy] = [(x - from[0]) * length, (y - from[1]) * length];
        let wing = |side: f64| [x - dx + side * dy, y - dy - side * dx];
        route.curve[last] = [x - 0.9 * dx, y - 0.9 * dy];
        if length > 1.0 {
            route.curve[last - 1] = route.curve[last];
        }
        let source = link.source.map_or("start".to_owned(), |source| scene.states[source].id.0.to_string());
        let [width, height] = link.label.size();
        let size =
            if link.label.lines.len() > 1 { [width + 8.0, height + 4.0] } else { [width + 5.0, height] };
        let by_heft = match link.heft {
            Some(0.3..) => INK,
            Some(..0.03) => UNSEEN,
            _ => LINE,
        };
        Self {
            name: format!("{source}-{}", scene.states[link.target].id.0),
            path: format!("M{} C{}", points(&route.curve[..1]), points(&route.curve[1..])),
            arrow: points(&[[x, y], wing(0.38), wing(-0.38)]),
            colour: link.status.map_or(by_heft, colour),
            thickness,
            is_dashed: link.status == Some(Status::Unseen),
            details: link.details.clone(),
            label: centred(&link.label, route.label),
            panel: [[0, 1].map(|axis| route.label[axis] - size[axis] / 2.0), size],
        }
    }
}

impl Picture {
    /// Adds `lines` at the bottom, and renders.
    fn finish(mut self, lines: impl Iterator<Item = Span>) -> String {
        for span in lines {
            let width = label::width(&span.text);
            self.size = [self.size[0].max(width + 28.0), self.size[1] + LINE_HEIGHT + 3.0];
            self.caption.push(Text { at: [14.0, self.size[1] - 10.0], spans: vec![span] });
        }
        self.render().expect("writing to a string succeeds") + "\n"
    }
}

/// The picture of `scene`, over the lines of `caption`.
pub(crate) fn machine(scene: &Scene, caption: &[String]) -> String {
    let radii: Vec<Point> = [[0.0; 2]].into_iter().chain(scene.states.iter().map(radii)).collect();
    let edge = |link: &Link| Edge {
        ends: [link.source.map_or(0, |source| source + 1), link.target + 1],
        label: link.label.size(),
        weight: 1.0 + 6.0 * link.heft.unwrap_or(0.0),
    };
    let layout = layout(&radii, &Vec::from_iter(scene.links.iter().map(edge)));
    let states = scene.states.iter().zip(layout.centres.iter().zip(&radii).skip(1)).map(
        |(state, (&centre, &radii))| DrawnState {
            id: state.id.0,
            centre,
            radii,
            accepts: state.accepts,
            label: centred(&state.label, centre),
        },
    );
    let links = scene.links.iter().zip(layout.routes).map(|(link, route)| DrawnLink::new(link, route, scene));
    let picture =
        Picture { size: layout.size, links: links.collect(), states: states.collect(), caption: Vec::new() };
    picture.finish(caption.iter().map(|line| Span::new(line, Tone::Faint)))
}

/// A picture of `lines` of text.
pub(crate) fn card(lines: &[String]) -> String {
    let [most, widest] = CARD;
    let shown = lines
        .iter()
        .take(most)
        .map(|line| Span::new(label::clipped(&line.replace('\t', "    "), widest), Tone::Plain));
    let rest =
        (lines.len() > most).then(|| format!("`fsinfer show` prints {} more lines.", lines.len() - most));
    Picture { size: [0.0, 16.0], ..Picture::default() }
        .finish(shown.chain(rest.map(|text| Span::new(text, Tone::Faint))))
}
