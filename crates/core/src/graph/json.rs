//! A graph in JSON, whole: `docs/interchange.md` lists the fields.

use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::style::{Style, Styles};
use super::{Effect, Export, Flavour, Graph, GraphFile, Status};
use crate::symbols::Alphabet;
use crate::{Error, Result, StateId};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Document {
    version: u32,
    flavour: Flavour,
    #[serde(default)]
    inputs: Vec<String>,
    #[serde(default)]
    outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_spelling: Option<Style>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_spelling: Option<Style>,
    starts: Vec<Start>,
    states: Vec<State>,
    arcs: Vec<Transition>,
}

#[derive(Serialize, Deserialize)]
struct Start {
    state: StateId,
    #[serde(flatten)]
    effect: NamedEffect,
}

#[derive(Serialize, Deserialize)]
struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(default)]
    stops: Vec<NamedEffect>,
}

#[derive(Serialize, Deserialize)]
struct Transition {
    source: StateId,
    target: StateId,
    input: Option<String>,
    #[serde(flatten)]
    effect: NamedEffect,
}

#[derive(Serialize, Deserialize)]
struct NamedEffect {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
}

impl NamedEffect {
    fn new(effect: &Effect, outputs: &Alphabet) -> Self {
        let output = effect.output.iter().map(|&symbol| outputs.name(symbol).to_owned()).collect();
        Self { output, weight: effect.weight, count: effect.count, status: effect.status }
    }

    fn build(&self, builder: &mut Builder) -> Effect {
        Effect { count: self.count, status: self.status, ..builder.effect(&self.output, self.weight) }
    }
}

pub(super) fn write(graph: &Graph, [input_spelling, output_spelling]: Styles) -> Export {
    let named = |effect| NamedEffect::new(effect, &graph.outputs);
    let states = graph.nodes.iter().map(|node| State {
        name: node.name.clone(),
        label: node.label.clone(),
        stops: node.stops.iter().map(named).collect(),
    });
    let arcs = graph.arcs.iter().map(|arc| Transition {
        source: arc.source,
        target: arc.target,
        input: arc.input.map(|symbol| graph.inputs.name(symbol).to_owned()),
        effect: named(&arc.effect),
    });
    let document = Document {
        version: VERSION,
        flavour: graph.flavour,
        inputs: graph.inputs.clone().into(),
        outputs: graph.outputs.clone().into(),
        input_spelling,
        output_spelling,
        starts: graph
            .starts
            .iter()
            .map(|(state, effect)| Start { state: *state, effect: named(effect) })
            .collect(),
        states: states.collect(),
        arcs: arcs.collect(),
    };
    let mut bytes = serde_json::to_vec(&document).expect("a graph is plain data");
    bytes.push(b'\n');
    Export { bytes, ..Export::default() }
}

pub(super) fn read(text: &str, name: &str) -> Result<GraphFile> {
    let document: Document = serde_json::from_str(text).map_err(|cause| {
        Error::at(
            name,
            cause.line(),
            format!("this is not a machine as `export --to json` writes it: {cause}"),
        )
    })?;
    if let Some(flaw) = document.flaw() {
        return Err(Error::Data(format!("{name}: {flaw}")));
    }
    let mut builder =
        Builder { styles: [document.input_spelling, document.output_spelling], ..Builder::default() };
    builder.graph.flavour = document.flavour;
    document.inputs.iter().for_each(|name| _ = builder.inputs.intern(name));
    document.outputs.iter().for_each(|name| _ = builder.outputs.intern(name));
    for State { name, label, stops } in document.states {
        let stops = stops.iter().map(|stop| stop.build(&mut builder)).collect();
        builder.graph.nodes.push(super::Node { name, label, stops });
    }
    for start in document.starts {
        let effect = start.effect.build(&mut builder);
        builder.graph.starts.push((start.state, effect));
    }
    for arc in document.arcs {
        let effect = arc.effect.build(&mut builder);
        builder.arc([arc.source, arc.target], arc.input.as_deref(), effect, 0);
    }
    Ok(builder.finish(name))
}

impl Document {
    /// What keeps it from being a graph.
    fn flaw(&self) -> Option<String> {
        let ends = self.arcs.iter().flat_map(|arc| [arc.source, arc.target]);
        let last = ends.chain(self.starts.iter().map(|start| start.state)).max();
        let effects = (self.starts.iter().map(|start| &start.effect))
            .chain(self.arcs.iter().map(|arc| &arc.effect))
            .chain(self.states.iter().flat_map(|state| &state.stops));
        let written = effects.flat_map(|effect| &effect.output);
        let read = self.arcs.iter().flat_map(|arc| &arc.input);
        let mut symbols = written.clone().chain(read).chain(&self.inputs).chain(&self.outputs);
        Some(match last {
            _ if self.version > VERSION => {
                format!("it has the newer version {}; upgrade fsinfer", self.version)
            }
            _ if self.starts.is_empty() => "`starts` is empty; list the start state".into(),
            Some(last) if last.index() >= self.states.len() => {
                format!("state {} is not in `states`, which counts from 0", last.0)
            }
            _ if self.flavour == Flavour::Acceptor && written.count() > 0 => {
                "an acceptor writes nothing; make its `flavour` \"transducer\"".into()
            }
            _ if symbols.any(String::is_empty) => {
                "a symbol is empty; an arc that reads nothing has a null input".into()
            }
            _ => return None,
        })
    }
}
