//! A regular expression for an acceptor, by state elimination (Brzozowski and McCluskey).
//!
//! The state whose removal adds the least text goes first. The expression of a deterministic
//! machine is unambiguous, but it can be exponentially longer than the machine.

use std::collections::{BTreeMap, BTreeSet};

use super::{Export, Flavour, Graph};
use crate::{Error, Result};

/// The most bytes of expression held at once.
const MAX_LENGTH: usize = 1_000_000;
/// The deepest nesting of groups, within what Python and PCRE compile.
const MAX_DEPTH: usize = 200;
const MAX_STATES: usize = 10_000;

/// How tightly an expression holds together.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    #[default]
    Sequence,
    Atom,
}

/// An expression. The default matches the empty string.
#[derive(Clone, Default)]
struct Expression {
    text: String,
    binding: Binding,
    depth: usize,
}

impl Expression {
    /// Any one of `names`.
    fn any_of(names: &[&str]) -> Option<Self> {
        let (letters, words): (Vec<&str>, Vec<&str>) =
            names.iter().partition(|name| name.chars().count() == 1);
        let class = match letters[..] {
            [] => None,
            [letter] => Some(Self::literal(letter)),
            _ => {
                let text = format!("[{}]", escape(&letters.concat(), r"\[]^-&~|"));
                Some(Self { text, binding: Binding::Atom, depth: 0 })
            }
        };
        class.into_iter().chain(words.into_iter().map(Self::literal)).reduce(Self::or)
    }

    fn literal(text: &str) -> Self {
        let binding = if text.chars().count() == 1 { Binding::Atom } else { Binding::Sequence };
        Self { text: escape(text, r"\[]^$.|?*+(){}"), binding, depth: 0 }
    }

    /// This expression, grouped if it binds less tightly than `needed`.
    fn grouped(self, needed: Binding) -> Self {
        if self.binding >= needed {
            return self;
        }
        Self { text: format!("(?:{})", self.text), binding: Binding::Atom, depth: self.depth + 1 }
    }

    fn repeated(self, operator: &str) -> Self {
        if self.text.is_empty() {
            return self;
        }
        let atom = self.grouped(Binding::Atom);
        Self { text: atom.text + operator, binding: Binding::Sequence, ..atom }
    }

    fn then(self, next: Self) -> Self {
        if self.text.is_empty() || next.text.is_empty() {
            return if self.text.is_empty() { next } else { self };
        }
        let [first, next] = [self, next].map(|part| part.grouped(Binding::Sequence));
        Self { text: first.text + &next.text, binding: Binding::Sequence, depth: first.depth.max(next.depth) }
    }

    fn or(self, other: Self) -> Self {
        if self.text.is_empty() || other.text.is_empty() {
            return self.then(other).repeated("?");
        }
        Self {
            text: self.text + "|" + &other.text,
            binding: Binding::Choice,
            depth: self.depth.max(other.depth),
        }
    }
}

fn escape(text: &str, special: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        _ if special.contains(letter) => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    escaped.collect()
}

/// A machine with an expression on each edge.
struct Network {
    edges: Vec<BTreeMap<usize, Expression>>,
    sources: Vec<BTreeSet<usize>>,
    length: usize,
}

impl Network {
    /// The useful part of `graph`, then an entry state and an exit state. A `joiner` precedes
    /// each symbol but the first, so the entry has copies of the arcs that leave the starts.
    fn new(graph: &Graph, joiner: &str) -> Result<Self> {
        let (entry, exit) = (graph.nodes.len(), graph.nodes.len() + 1);
        let mut network = Self {
            edges: vec![BTreeMap::new(); exit + 1],
            sources: vec![BTreeSet::new(); exit + 1],
            length: 0,
        };
        let useful = useful_states(graph);
        let starts: BTreeSet<usize> = graph.starts.iter().map(|start| start.0.index()).collect();
        let mut names: BTreeMap<(usize, usize), Vec<&str>> = BTreeMap::new();
        for arc in graph.arcs.iter().filter(|arc| useful[arc.source.index()] && useful[arc.target.index()]) {
            let name = arc.input.map(|symbol| graph.inputs.name(symbol));
            names.entry((arc.source.index(), arc.target.index())).or_default().extend(name);
        }
        for ((source, target), names) in names {
            let symbols = Expression::any_of(&names).unwrap_or_default();
            if !joiner.is_empty() && starts.contains(&source) {
                network.add(entry, target, symbols.clone())?;
            }
            network.add(source, target, Expression::literal(joiner).then(symbols))?;
        }
        let accepts = |state: &usize| useful[*state] && !graph.nodes[*state].stops.is_empty();
        (0..entry).filter(accepts).try_for_each(|state| network.add(state, exit, Expression::default()))?;
        if joiner.is_empty() {
            starts.iter().try_for_each(|&start| network.add(entry, start, Expression::default()))?;
        } else if starts.iter().any(accepts) {
            network.add(entry, exit, Expression::default())?;
        }
        Ok(network)
    }

    fn add(&mut self, source: usize, target: usize, expression: Expression) -> Result<()> {
        let expression = match self.take(source, target) {
            Some(earlier) => earlier.or(expression),
            None => expression,
        };
        self.length += expression.text.len();
        if self.length > MAX_LENGTH || expression.depth > MAX_DEPTH {
            return Err(too_large());
        }
        self.edges[source].insert(target, expression);
        self.sources[target].insert(source);
        Ok(())
    }

    fn take(&mut self, source: usize, target: usize) -> Option<Expression> {
        self.sources[target].remove(&source);
        self.edges[source].remove(&target).inspect(|taken| self.length -= taken.text.len())
    }

    /// About how much text eliminating `state` adds.
    fn growth(&self, state: usize) -> i64 {
        let length =
            |source: usize, target: usize| self.edges[source].get(&target).map_or(0, |e| e.text.len() as i64);
        let others =
            |states: &mut dyn Iterator<Item = i64>| states.fold((0, 0), |(n, sum), x| (n + 1, sum + x));
        let (ins, entering) =
            others(&mut self.sources[state].iter().filter(|&&s| s != state).map(|&s| length(s, state)));
        let (outs, leaving) =
            others(&mut self.edges[state].keys().filter(|&&t| t != state).map(|&t| length(state, t)));
        entering * (outs - 1) + leaving * (ins - 1) + length(state, state) * (ins * outs - 1)
    }

    /// Bypasses `state`, and returns its neighbours.
    fn eliminate(&mut self, state: usize) -> Result<Vec<usize>> {
        let cycle = self.take(state, state).unwrap_or_default();
        let (sources, targets) =
            (self.sources[state].clone(), Vec::from_iter(self.edges[state].keys().copied()));
        let leaving: Vec<_> =
            targets.iter().filter_map(|&target| Some((target, self.take(state, target)?))).collect();
        for &source in &sources {
            let entering = self.take(source, state).unwrap_or_default();
            let through = if entering.text == cycle.text {
                entering.repeated("+")
            } else {
                entering.then(cycle.clone().repeated("*"))
            };
            for (target, rest) in &leaving {
                self.add(source, *target, through.clone().then(rest.clone()))?;
            }
        }
        Ok(sources.into_iter().chain(targets).collect())
    }
}

/// Which states lie on a path from a start to a stop.
fn useful_states(graph: &Graph) -> Vec<bool> {
    let reach = |mut pending: Vec<usize>, ends: fn(&super::Arc) -> [usize; 2]| {
        let mut next = vec![Vec::new(); graph.nodes.len()];
        graph.arcs.iter().map(ends).for_each(|[from, to]| next[from].push(to));
        let mut reached = vec![false; graph.nodes.len()];
        while let Some(state) = pending.pop() {
            reached[state] = true;
            pending.append(&mut next[state]);
        }
        reached
    };
    let starts = graph.starts.iter().map(|start| start.0.index()).collect();
    let stops = (0..graph.nodes.len()).filter(|&state| !graph.nodes[state].stops.is_empty()).collect();
    let entered = reach(starts, |arc| [arc.source.index(), arc.target.index()]);
    let leading_out = reach(stops, |arc| [arc.target.index(), arc.source.index()]);
    entered.into_iter().zip(leading_out).map(|(entered, leads_out)| entered && leads_out).collect()
}

fn too_large() -> Error {
    Error::Limit(format!(
        "a regular expression is limited to {MAX_STATES} states, {MAX_LENGTH} bytes and {MAX_DEPTH} nested \
         groups, and this machine needs more; use --to att or --to dot"
    ))
}

/// The expression that matches the text of exactly the strings that `graph` accepts.
pub(super) fn write(graph: &Graph, joiner: &str) -> Result<Export> {
    let reads_nothing = graph.arcs.iter().any(|arc| arc.input.is_none());
    if graph.flavour != Flavour::Acceptor || graph.is_weighted() || graph.has_classes() || reads_nothing {
        return Err(Error::Data(
            "a regular expression only accepts or rejects, and this model does more; use --to att or --to json".into(),
        ));
    }
    let states = graph.nodes.len();
    if states > MAX_STATES {
        return Err(too_large());
    }
    let mut network = Network::new(graph, joiner)?;
    let mut growths: Vec<i64> = (0..states).map(|state| network.growth(state)).collect();
    let mut queue: BTreeSet<(i64, usize)> = growths.iter().copied().zip(0..).collect();
    while let Some((_, state)) = queue.pop_first() {
        for neighbour in network.eliminate(state)?.into_iter().filter(|&neighbour| neighbour < states) {
            queue.remove(&(growths[neighbour], neighbour));
            growths[neighbour] = network.growth(neighbour);
            queue.insert((growths[neighbour], neighbour));
        }
    }
    let whole = network.take(states, states + 1).map(|whole| whole.grouped(Binding::Sequence).text);
    Ok(Export { bytes: format!("^{}$\n", whole.as_deref().unwrap_or("(?!)")).into(), ..Export::default() })
}
