//! Pictures and HTML reports of models. Neither needs Graphviz or a network.
//!
//! ```
//! use fsinfer::graph::GraphFile;
//! use fsinfer_report::{DrawOptions, Medium, draw};
//!
//! let file = GraphFile::parse("0 1 a\n1 0 a\n0".into(), "even.att", &Default::default())?;
//! let model = file.to_model(&Default::default())?;
//! assert!(draw(&model, Medium::Svg, &DrawOptions::default())?.text.starts_with("<svg"));
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod chart;
mod label;
mod layout;
mod mistakes;
mod page;
mod scene;
mod svg;
#[cfg(test)]
mod tests;
mod tracer;
mod traffic;

use std::path::Path;

use fsinfer::graph::{Export, Graph, inner_ngram};
use fsinfer::sample::read::Rows;
use fsinfer::{Error, Model, Result};
use scene::Scene;
use traffic::Traffic;

/// The most states in one picture.
pub const MAX_STATES: usize = 200;

/// What to draw on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// A picture.
    Svg,
    /// The whole machine, for Graphviz to lay out.
    Dot,
    /// A self-contained page.
    Html,
}

impl Medium {
    /// The medium that the extension of `path` names.
    pub fn of_path(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("dot" | "gv") => Ok(Self::Dot),
            Some("html" | "htm") => Ok(Self::Html),
            _ => Err(Error::Usage(format!(
                "cannot draw {}; end its name in .svg, .dot or .html",
                path.display()
            ))),
        }
    }
}

/// What to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawOptions<'a> {
    /// Draw up to this many states. Otherwise a small machine is drawn whole, and a large one in part.
    pub max_states: Option<usize>,
    /// Examples. Their paths are drawn heavier, and a page lists the commonest errors on them.
    pub data: Option<&'a Rows>,
    /// The heading of a page.
    pub title: Option<&'a str>,
}

/// A finished picture or page.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// The content of its file.
    pub text: String,
    /// What it leaves out.
    pub notes: Vec<String>,
}

/// Draws `model`. One that has no states and arcs, such as a grammar, is shown as `show` describes it.
pub fn draw(model: &Model, medium: Medium, options: &DrawOptions) -> Result<Drawing> {
    if options.max_states.is_some_and(|states| !(1..=MAX_STATES).contains(&states)) {
        return Err(Error::Usage(format!(
            "--max-states must be from 1 to {MAX_STATES}; a .dot file holds the whole machine"
        )));
    }
    let mut notes = Vec::new();
    let graph = model.machine().graph(model.signature()).or_else(|refusal| {
        let ngram = inner_ngram(model).map_err(|_| refusal)?;
        notes.push("this is the n-gram inside the ensemble".to_owned());
        ngram.machine().graph(ngram.signature())
    });
    if medium == Medium::Dot {
        let bytes = Export::drawing(&graph?, model.signature()).bytes;
        return Ok(Drawing { text: String::from_utf8(bytes).expect("DOT is text"), notes });
    }
    let mut figure = graph.map(|graph| Figure::new(graph, model, options));
    match &mut figure {
        Ok(Figure { scene, .. }) => {
            scene.legend.splice(..0, notes.clone());
            notes.extend(scene.omission.clone());
        }
        Err(_) => notes.push("this model has no states and arcs to draw, so it is shown in words".to_owned()),
    }
    let text = match (medium, &figure) {
        (Medium::Html, _) => page::render(model, figure.as_ref().ok(), options),
        (_, Ok(figure)) => svg::machine(&figure.scene, &figure.scene.caption()),
        (_, Err(_)) => svg::card(&model.describe().lines),
    };
    Ok(Drawing { text, notes })
}

/// A graph, the use of its arcs, and the part that is drawn.
struct Figure {
    graph: Graph,
    traffic: Traffic,
    scene: Scene,
}

impl Figure {
    fn new(mut graph: Graph, model: &Model, options: &DrawOptions) -> Self {
        if let Some(data) = options.data {
            traffic::count(&mut graph, model, &data.rows);
        }
        let traffic = Traffic::of(&graph);
        Self { scene: Scene::new(&graph, model.signature(), &traffic, options.max_states), graph, traffic }
    }
}
