//! The machine as a page's script needs it, to follow the input that a reader types.

use fsinfer::Signature;
use fsinfer::graph::{Effect, Flavour};
use fsinfer::symbols::{Form, Split};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use crate::Figure;
use crate::label::empty_string;

/// A page holds the busiest states, until they have this many arcs.
const MAX_ARCS: usize = 200_000;

#[derive(Serialize)]
struct State<'a> {
    id: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    /// For each stop, its output and cost.
    stops: Vec<(usize, f32)>,
    /// For each arc, its input (-1 for none), target, output and cost.
    arcs: Vec<(i64, usize, usize, f32)>,
}

/// The machine in JSON that is safe inside a script element, and whether it is whole.
pub(crate) fn data(Figure { graph, traffic, .. }: &Figure, signature: &Signature) -> (String, bool) {
    let mut arcs = 0;
    let has_room = |state: &fsinfer::StateId| {
        let earlier = arcs;
        arcs += 1 + traffic.outgoing[state.index()].len();
        earlier < MAX_ARCS
    };
    let kept: Vec<_> = traffic.ranking(graph).map(|(state, _)| state).take_while(has_room).collect();
    let places: FxHashMap<_, usize> = kept.iter().copied().zip(0..).collect();

    let mut outputs: Vec<Vec<&str>> = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut effect = |Effect { output, weight, .. }: &Effect| {
        let number = *numbers.entry(output.clone()).or_insert_with(|| {
            outputs.push(output.iter().map(|&symbol| graph.outputs.name(symbol)).collect());
            outputs.len() - 1
        });
        let cost = -weight.map_or(1.0, f64::abs).max(f64::MIN_POSITIVE).ln();
        (number, (cost * 1000.0).round() as f32 / 1000.0 + 0.0)
    };
    let mut states = Vec::new();
    for state in &kept {
        let node = &graph.nodes[state.index()];
        let arcs = traffic.outgoing[state.index()].iter().map(|&arc| &graph.arcs[arc]).filter_map(|arc| {
            let (target, (output, cost)) = (*places.get(&arc.target)?, effect(&arc.effect));
            Some((arc.input.map_or(-1, |symbol| symbol.0.into()), target, output, cost))
        });
        let (arcs, stops) = (arcs.collect(), node.stops.iter().map(&mut effect).collect());
        states.push(State {
            id: state.0,
            name: node.name.as_deref(),
            label: node.label.as_deref(),
            stops,
            arcs,
        });
    }
    let starts = graph.starts.iter().filter_map(|(state, start)| Some((places.get(state)?, effect(start))));
    let starts: Vec<_> = starts.collect();

    let form = |form| if form == Form::Nfd { "NFD" } else { "NFC" };
    let written = signature.output.as_ref().unwrap_or(&signature.input);
    let header = json!({
        "writes": graph.flavour != Flavour::Acceptor,
        "weighted": graph.is_weighted(),
        "separator": signature.input.split.joiner(),
        "form": form(if signature.input.split == Split::Chars { signature.input.form } else { Form::Nfc }),
        "joiner": written.split.joiner(),
        "printed": form(written.printed),
        "empty": empty_string(graph),
        "inputs": graph.inputs,
        "outputs": outputs,
        "starts": starts,
    });
    let text = serde_json::to_string(&(header, &states)).expect("a machine is plain data");
    (text.replace('<', "\\u003c"), kept.len() == graph.nodes.len())
}
