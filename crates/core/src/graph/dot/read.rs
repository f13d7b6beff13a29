//! The machine that a digraph draws.

use rustc_hash::FxHashSet;

use super::syntax::{self, Attributes, Digraph, Edge};
use super::{CLASSIFIER, DEAD, FLAVOUR, STOP, STYLES, WEIGHTED, label};
use crate::graph::builder::Builder;
use crate::graph::style::Style;
use crate::graph::{Effect, Flavour, GraphFile};
use crate::{Error, Result, StateId};

/// What a node stands for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Start,
    Stop,
    Dead,
    State(StateId),
}

struct Reader {
    builder: Builder,
    roles: Vec<Role>,
    /// Whether fsinfer wrote the file, so that the labels of start edges have a meaning.
    is_ours: bool,
    weighted: bool,
}

pub(in crate::graph) fn read(text: &str, name: &str) -> Result<GraphFile> {
    let digraph = syntax::parse(text, name)?;
    let stated = digraph.attributes.get(FLAVOUR).copied();
    let mut reader = Reader {
        builder: Builder::default(),
        roles: Vec::new(),
        is_ours: stated.is_some(),
        weighted: digraph.attributes.contains_key(WEIGHTED),
    };
    reader.builder.styles = STYLES
        .map(|key| Style::from_text(&label::unescape(label::lines(digraph.attributes.get(key)?).first()?)));
    reader.find_roles(&digraph);
    if reader.builder.graph.nodes.is_empty() {
        return Err(Error::Data(format!("{name} has no states, so it holds no machine")));
    }
    reader.builder.graph.flavour = match stated {
        Some(CLASSIFIER) => Flavour::Acceptor,
        Some(stated) => serde_json::from_value(stated.into())
            .map_err(|cause| Error::Data(format!("{name}: {FLAVOUR}: {cause}")))?,
        None => reader.guess_flavour(&digraph),
    };
    reader.states(&digraph, stated == Some(CLASSIFIER));
    for edge in &digraph.edges {
        reader.edge(edge).map_err(|cause| Error::at(name, edge.line, cause))?;
    }
    let Builder { graph, notes, .. } = &mut reader.builder;
    if graph.starts.is_empty() {
        let first = graph.state_name(StateId(0));
        notes.push(format!("no edge from __start0 marks the start, so it is the first state, {first}"));
        graph.starts.push((StateId(0), Effect::default()));
    }
    if graph.flavour == Flavour::Mealy && graph.arcs.iter().any(|arc| arc.effect.output.is_empty()) {
        graph.flavour = Flavour::Transducer;
    }
    Ok(reader.builder.finish(name))
}

fn accepts(attributes: &Attributes) -> bool {
    attributes.shape.starts_with("double") || attributes.peripheries == "2"
}

/// The lines of a label. An HTML label of two lines lists inputs, and then their output.
fn label_lines(attributes: &Attributes) -> Vec<String> {
    let Some(label) = attributes.label else { return Vec::new() };
    if !label.is_html {
        return label::lines(label.text);
    }
    match &label::html_lines(label.text)[..] {
        [inputs, output] if !inputs.contains('/') => {
            inputs.split('|').map(|input| format!("{input}/{output}")).collect()
        }
        lines => lines.to_vec(),
    }
}

/// A state's name and output, from `s0|out` as AALpy has it, or LearnLib's `0 / out`.
fn name_and_output(attributes: &Attributes) -> Option<(String, Option<String>)> {
    let line = label_lines(attributes).into_iter().next()?;
    let bare = line.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(&line);
    let (name, output) = bare.split_once('|').or_else(|| bare.split_once('/'))?;
    Some((label::unescape(name), label::symbol(output)))
}

impl Reader {
    fn find_roles(&mut self, digraph: &Digraph) {
        let entered: FxHashSet<usize> = digraph.edges.iter().map(|edge| edge.ends[1]).collect();
        let labelled = digraph.edges.iter().filter(|edge| !label_lines(&edge.attributes).is_empty());
        let reading: FxHashSet<usize> = labelled.map(|edge| edge.ends[0]).collect();
        for (index, node) in digraph.nodes.iter().enumerate() {
            let Attributes { shape, style, .. } = node.attributes;
            let is_unseen =
                ["none", "point", "plaintext", "plain"].contains(&shape) || style.contains("invis");
            self.roles.push(match node.id {
                STOP => Role::Stop,
                DEAD => Role::Dead,
                id if id.starts_with("__start") => Role::Start,
                _ if is_unseen && !entered.contains(&index) && !reading.contains(&index) => Role::Start,
                id => Role::State(self.builder.state(Some(id.to_owned()))),
            });
        }
    }

    /// The attributes of each state's node.
    fn nodes<'a>(&self, digraph: &Digraph<'a>) -> Vec<Attributes<'a>> {
        let nodes = digraph.nodes.iter().zip(&self.roles);
        nodes.filter(|(_, role)| matches!(role, Role::State(_))).map(|(node, _)| node.attributes).collect()
    }

    fn guess_flavour(&mut self, digraph: &Digraph) -> Flavour {
        let nodes = self.nodes(digraph);
        let arcs = digraph.edges.iter().filter(|edge| self.roles[edge.ends[0]] != Role::Start);
        let labels: Vec<String> = arcs.flat_map(|edge| label_lines(&edge.attributes)).collect();
        let with_slash = labels.iter().filter(|label| label.contains('/')).count();
        if nodes.iter().all(|node| name_and_output(node).is_some() && !accepts(node)) {
            return Flavour::Moore;
        }
        if with_slash == labels.len() && with_slash > 0 {
            if nodes.iter().all(accepts) || !nodes.iter().any(accepts) {
                return Flavour::Mealy;
            }
            self.builder.notes.push("every label has a slash, so this was read as a transducer; for a DFA, add the line fsinfer_flavour=acceptor".into());
            return Flavour::Transducer;
        }
        if with_slash > 0 {
            self.builder
                .notes
                .push("only some labels have a slash, so each whole label was read as an input".into());
        }
        Flavour::Acceptor
    }

    /// Gives the states their names, labels and plain stops.
    fn states(&mut self, digraph: &Digraph, has_classes: bool) {
        let nodes = self.nodes(digraph);
        let graph = &mut self.builder.graph;
        let mut names = Vec::new();
        for (node, attributes) in graph.nodes.iter_mut().zip(&nodes) {
            let both = name_and_output(attributes).filter(|_| has_classes || graph.flavour == Flavour::Moore);
            let whole = || label_lines(attributes).first().map(|line| label::unescape(line));
            let (name, label) = both.map_or_else(|| (whole(), None), |(name, label)| (Some(name), label));
            let in_step = matches!(graph.flavour, Flavour::Mealy | Flavour::Moore);
            if in_step || label.is_some() || accepts(attributes) {
                node.stops.push(Effect::default());
            }
            node.label = label;
            names.push(name.or(node.name.clone()));
        }
        // Labels are the better names, if they tell the states apart.
        if FxHashSet::from_iter(&names).len() == names.len() {
            graph.nodes.iter_mut().zip(names).for_each(|(node, name)| node.name = name);
        }
        graph
            .nodes
            .iter()
            .flat_map(|node| &node.label)
            .for_each(|label| _ = self.builder.outputs.intern(label));
    }

    fn edge(&mut self, edge: &Edge) -> Result<(), String> {
        let lines = label_lines(&edge.attributes);
        let effect = match lines.first().filter(|_| self.is_ours) {
            Some(line) => self.transition(line)?.1,
            None => Effect::default(),
        };
        match edge.ends.map(|end| self.roles[end]) {
            [Role::Start, Role::State(start)] => self.builder.graph.starts.push((start, effect)),
            [Role::State(state), Role::Stop] => self.builder.graph.nodes[state.index()].stops.push(effect),
            [_, Role::Dead] => {
                lines.iter().for_each(|line| _ = self.builder.inputs.intern(&label::unescape(line)))
            }
            [Role::State(_), Role::State(_)] if lines.is_empty() => {
                return Err("this edge has no label; give it one, such as [label=\"a\"]".into());
            }
            [Role::State(source), Role::State(target)] => {
                for line in lines {
                    let (input, mut effect) = self.transition(&line)?;
                    if self.builder.graph.flavour == Flavour::Moore {
                        let entered = self.builder.graph.nodes[target.index()].label.clone();
                        effect = self.builder.effect(entered, effect.weight);
                    }
                    self.builder.arc([source, target], input.as_deref(), effect, edge.line);
                }
            }
            _ => return Err("an edge from __start0 leads to a state, and no edge leads back to it".into()),
        }
        Ok(())
    }

    /// The input and the effect that one line of a label spells.
    fn transition(&mut self, mut line: &str) -> Result<(Option<String>, Effect), String> {
        let mut weight = None;
        if self.weighted {
            let (rest, number) = line.rsplit_once(':').unwrap_or_default();
            let number = number.trim().parse().ok().filter(|number: &f64| number.is_finite());
            (line, weight) = (rest, Some(number.ok_or("this label does not end in a weight, such as :0.5")?));
        }
        let flavour = self.builder.graph.flavour;
        let writes = matches!(flavour, Flavour::Mealy | Flavour::Transducer);
        let (input, output) = line.split_once('/').filter(|_| writes).unwrap_or((line, ""));
        let is_string = self.is_ours && flavour == Flavour::Transducer;
        let output = output.split(|letter| is_string && letter == ' ').filter_map(label::symbol);
        Ok((label::symbol(input), self.builder.effect(output, weight)))
    }
}
