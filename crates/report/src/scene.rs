//! The part of a graph that a picture shows: some states, and one link for each bundle of parallel arcs.

use std::collections::BTreeMap;

use fsinfer::graph::{Arc, Effect, Flavour, Graph, Status};
use fsinfer::{Signature, StateId};
use rustc_hash::FxHashMap;

use crate::label::{Label, Labeller, empty_string};
use crate::traffic::{Traffic, magnitude};

/// How many states and links a picture has room for.
#[derive(Clone, Copy)]
struct Room {
    states: usize,
    links: usize,
}

/// A machine of up to this size is drawn whole.
const WHOLE: Room = Room { states: 40, links: 130 };
/// Of a larger one, this much is drawn. A weighted machine with more links counts as larger.
const PART: Room = Room { states: 20, links: 48 };
const LINKS_PER_STATE: usize = 8;

pub(crate) struct State {
    pub id: StateId,
    pub label: Label,
    pub accepts: bool,
}

pub(crate) struct Link {
    /// An index into the states; a start has none.
    pub source: Option<usize>,
    pub target: usize,
    pub label: Label,
    pub details: String,
    /// Its traffic as a share of the heaviest link's, if that is known.
    pub heft: Option<f64>,
    /// Open if any of its arcs is, and otherwise known if any is.
    pub status: Option<Status>,
}

pub(crate) struct Scene {
    pub states: Vec<State>,
    /// Lightest first.
    pub links: Vec<Link>,
    /// What is not drawn.
    pub omission: Option<String>,
    /// How to read it.
    pub legend: Vec<String>,
}

/// The indices of the parallel arcs, or of the starts, that make one link.
struct Bundle {
    source: Option<usize>,
    target: usize,
    members: Vec<usize>,
    flow: f64,
    /// Whether its target would be adrift without it.
    is_needed: bool,
}

impl Scene {
    pub fn new(graph: &Graph, signature: &Signature, traffic: &Traffic, max_states: Option<usize>) -> Self {
        let chosen = |states| traffic.ranking(graph).take(states).collect::<Vec<_>>();
        let most_links = if graph.is_weighted() { PART.links } else { WHOLE.links };
        let room = match max_states {
            Some(states) => Room { states, links: (states * LINKS_PER_STATE).max(WHOLE.links) },
            None if graph.nodes.len() > WHOLE.states => PART,
            None if bundles(graph, traffic, &chosen(WHOLE.states)).len() > most_links => PART,
            None => WHOLE,
        };
        let chosen = chosen(room.states);
        let mut bundles = bundles(graph, traffic, &chosen);
        let all_links = bundles.len();
        bundles.sort_by(|a, b| b.is_needed.cmp(&a.is_needed).then(b.flow.total_cmp(&a.flow)));
        bundles.truncate(room.links);
        bundles.sort_by(|a, b| a.flow.total_cmp(&b.flow));

        let labeller = Labeller {
            graph,
            spelling: signature.output.as_ref().unwrap_or(&signature.input),
            empty: empty_string(graph),
        };
        let marks_stops =
            matches!(graph.flavour, Flavour::Acceptor | Flavour::Transducer) && !graph.has_classes();
        let state = |&(id, _): &(StateId, _)| {
            let node = &graph.nodes[id.index()];
            State {
                id,
                label: labeller.state(&graph.state_name(id), node),
                accepts: marks_stops && !node.stops.is_empty(),
            }
        };
        let flows = bundles.iter().filter(|bundle| bundle.source.is_some()).map(|bundle| bundle.flow);
        let heaviest = Some(flows.fold(0.0, f64::max)).filter(|&flow| traffic.is_measured && flow > 0.0);
        Self {
            states: chosen.iter().map(state).collect(),
            links: bundles.iter().map(|bundle| bundle.link(&labeller, heaviest)).collect(),
            omission: omission(graph, traffic, chosen.len(), all_links - bundles.len()),
            legend: legend(&labeller, heaviest.is_some()),
        }
    }

    /// Sentences to go under the picture.
    pub fn caption(&self) -> Vec<String> {
        let sentence = |text: &String| {
            let mut letters = text.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
        };
        self.omission.iter().chain(&self.legend).map(sentence).collect()
    }
}

/// The bundles among the `chosen` states, each of which comes with the state that leads to it.
fn bundles(graph: &Graph, traffic: &Traffic, chosen: &[(StateId, Option<StateId>)]) -> Vec<Bundle> {
    let places: FxHashMap<StateId, usize> = chosen.iter().map(|(state, _)| *state).zip(0..).collect();
    let starts =
        graph.starts.iter().zip(0..).map(|((state, effect), index)| (None, *state, index, magnitude(effect)));
    let arcs = chosen.iter().flat_map(|(state, _)| &traffic.outgoing[state.index()]);
    let arcs =
        arcs.map(|&arc| (Some(graph.arcs[arc].source), graph.arcs[arc].target, arc, traffic.arcs[arc]));
    let mut members = BTreeMap::<_, Vec<(usize, f64)>>::new();
    for (source, target, index, flow) in starts.chain(arcs) {
        if let Some(&target) = places.get(&target) {
            members.entry((source, target)).or_default().push((index, flow));
        }
    }
    let bundle = |((source, target), mut members): ((Option<StateId>, _), Vec<(_, f64)>)| {
        members.sort_by(|a, b| b.1.total_cmp(&a.1));
        Bundle {
            source: source.map(|source| places[&source]),
            target,
            flow: members.iter().map(|(_, flow)| flow).sum(),
            members: members.into_iter().map(|(index, _)| index).collect(),
            is_needed: source == chosen[target].1,
        }
    };
    members.into_iter().map(bundle).collect()
}

impl Bundle {
    fn link(&self, labeller: &Labeller, heaviest: Option<f64>) -> Link {
        let (source, target, graph) = (self.source, self.target, labeller.graph);
        if source.is_none() {
            let effects: Vec<&Effect> = self.members.iter().map(|&start| &graph.starts[start].1).collect();
            return Link {
                source,
                target,
                label: labeller.start(&effects),
                details: "start".into(),
                heft: None,
                status: None,
            };
        }
        let arcs: Vec<&Arc> = self.members.iter().map(|&arc| &graph.arcs[arc]).collect();
        let has = |status: &Status| arcs.iter().any(|arc| arc.effect.status == Some(*status));
        Link {
            source,
            target,
            label: labeller.link(&arcs),
            details: labeller.details(&arcs),
            heft: heaviest.map(|heaviest| self.flow / heaviest),
            status: [Status::Open, Status::Known, Status::Unseen].into_iter().find(has),
        }
    }
}

fn omission(graph: &Graph, traffic: &Traffic, states: usize, hidden_links: usize) -> Option<String> {
    let which = if traffic.is_measured { "busiest" } else { "most central" };
    let states = (states < graph.nodes.len())
        .then(|| format!("only the {states} {which} of {} states", graph.nodes.len()));
    match (states, hidden_links) {
        (None, 0) => None,
        (None, links) => Some(format!("all but the {links} lightest links are drawn")),
        (Some(states), 0) => Some(format!("{states} are drawn")),
        (Some(states), links) => {
            Some(format!("{states} are drawn, without the {links} lightest links among them"))
        }
    }
}

fn legend(labeller: &Labeller, has_heft: bool) -> Vec<String> {
    let graph = labeller.graph;
    let hints = [
        (has_heft, "heavier lines are used more".to_owned()),
        (
            graph.arcs.iter().any(|arc| labeller.copies(arc)),
            format!("a symbol without an output is copied, and {} is the empty string", labeller.empty),
        ),
        (
            graph.effects().any(|effect| effect.status.is_some_and(|status| status != Status::Known)),
            "green outputs are known, orange ones are open, and grey ones are unseen".to_owned(),
        ),
    ];
    hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)).collect()
}
