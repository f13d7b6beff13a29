//! An SDT from a graph whose parallel paths are the members of sets.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{NotPrefixFree, OutputSet, Product, Sdt, State, Step};
use crate::graph::{Effect, Flavour, Graph};
use crate::symbols::Spelling;
use crate::{Error, Result, StateId, Symbol};

/// The most symbols that spelling out a graph's sets may take.
const MAX_SYMBOLS: usize = 50_000_000;
/// How far the weights that leave a state may be from a sum of 1.
const TOLERANCE: f64 = 1e-3;

/// Effects, each with the node that it leads to. One node past the graph's own stands for a stop.
type Ways<'a> = Vec<(&'a Effect, usize)>;

impl Sdt {
    /// The machine with a graph's behaviour, or why the graph is not semi-deterministic.
    ///
    /// The paths that read one letter from a state must meet again before the next letter. They
    /// are cut into factors wherever they all meet, so a product is never multiplied out.
    pub fn from_graph(graph: &Graph) -> Result<Self> {
        if graph.flavour == Flavour::Acceptor {
            return Err(refusal("it writes nothing"));
        }
        let mut importer = Importer::new(graph);
        let starts: Ways = graph.starts.iter().map(|(node, effect)| (effect, node.index())).collect();
        let Some((initial, start)) = importer.step(&starts, "at the start")? else {
            return Ok(Self::default());
        };

        let mut numbers = FxHashMap::from_iter([(start, StateId(0))]);
        let (mut order, mut states) = (vec![start], Vec::new());
        while let Some(&node) = order.get(states.len()) {
            let mut state = State { stop: importer.stop(node)?, edges: Vec::new() };
            for (letter, ways) in std::mem::take(&mut importer.reading[node]) {
                let place = format!("on {:?} from state {}", graph.inputs.name(letter), importer.name(node));
                let Some((step, target)) = importer.step(&ways, &place)? else { continue };
                let target = *numbers.entry(target).or_insert_with(|| {
                    order.push(target);
                    StateId::new(order.len() - 1)
                });
                state.edges.push((letter, step, target));
            }
            states.push(state);
        }
        if !importer.weighted {
            return Ok(Self::new(initial.output, states));
        }
        let totals = states.iter().map(|state| state.steps().map(|step| step.0.probability).sum::<f64>());
        if !totals.chain([initial.probability]).all(|total| (total - 1.0).abs() <= TOLERANCE) {
            return Err(refusal("its weights are not probabilities that sum to 1 at each state"));
        }
        Ok(Self::with_probabilities(initial.output, states))
    }
}

fn refusal(cause: &str) -> Error {
    Error::Data(format!("the machine is not semi-deterministic: {cause}"))
}

struct Importer<'a> {
    graph: &'a Graph,
    weighted: bool,
    /// Each node's ways on that read a letter, until its state is built.
    reading: Vec<BTreeMap<Symbol, Ways<'a>>>,
    /// Each node's ways on that read nothing.
    writing: Vec<Ways<'a>>,
    /// Whether a node reads or is the stop, so that an output ends there.
    is_state: Vec<bool>,
    /// Each node's place in an order that `writing` follows, states last; `None` on or after a cycle.
    ranks: Vec<Option<usize>>,
    symbols: usize,
}

impl<'a> Importer<'a> {
    fn new(graph: &'a Graph) -> Self {
        let stop = graph.nodes.len();
        let mut reading = vec![BTreeMap::<Symbol, Ways>::new(); stop + 1];
        let mut writing: Vec<Ways> =
            graph.nodes.iter().map(|node| node.stops.iter().map(|effect| (effect, stop)).collect()).collect();
        writing.push(Vec::new());
        for arc in &graph.arcs {
            let source = arc.source.index();
            let ways = match arc.input {
                Some(letter) => reading[source].entry(letter).or_default(),
                None => &mut writing[source],
            };
            ways.push((&arc.effect, arc.target.index()));
        }
        let is_state: Vec<bool> = (0..=stop).map(|node| node == stop || !reading[node].is_empty()).collect();
        let effects =
            graph.arcs.iter().map(|arc| &arc.effect).chain(graph.starts.iter().map(|start| &start.1));
        let mut effects = effects.chain(graph.nodes.iter().flat_map(|node| &node.stops));
        let weighted = effects.any(|effect| effect.weight.is_some_and(|weight| weight != 1.0));
        Self { graph, weighted, ranks: ranks(&writing, &is_state), reading, writing, is_state, symbols: 0 }
    }

    fn name(&self, node: usize) -> String {
        self.graph.nodes.get(node).and_then(|node| node.name.clone()).unwrap_or_else(|| node.to_string())
    }

    fn stop(&mut self, node: usize) -> Result<Option<Step>> {
        if node == self.graph.nodes.len() {
            return Ok(Some(Step::default()));
        }
        let place = format!("without input from state {}", self.name(node));
        match self.step(&self.writing[node].clone(), &place)? {
            Some((_, end)) if end < self.graph.nodes.len() => {
                Err(refusal(&format!("{place}, it reaches a state that reads")))
            }
            found => Ok(found.map(|found| found.0)),
        }
    }

    /// What the paths that begin with `ways` write until they next read or stop, and where that is.
    fn step(&mut self, ways: &Ways<'a>, place: &str) -> Result<Option<(Step, usize)>> {
        let (mut factors, mut probability) = (Vec::new(), 1.0);
        let mut frontier = Frontier::new();
        self.advance(&mut frontier, &[(Vec::new(), 1.0)], ways, place)?;
        while let Some(((_, node), mut written)) = frontier.pop_first() {
            if frontier.is_empty() {
                probability *= written.iter().map(|member| member.1).sum::<f64>();
                let set = self.set(&std::mem::replace(&mut written, vec![(Vec::new(), 1.0)]), place)?;
                factors.extend((!set.member(0).is_empty()).then_some(set));
            } else if self.is_state[node] {
                return Err(refusal(&format!("{place}, its paths lead to different states")));
            }
            if self.is_state[node] {
                let probability = if self.weighted { probability } else { 1.0 };
                return Ok(Some((Step { output: Product::from_iter(factors), probability }, node)));
            }
            self.advance(&mut frontier, &written, &self.writing[node].clone(), place)?;
        }
        Ok(None)
    }

    fn advance(
        &mut self,
        frontier: &mut Frontier,
        written: &[(Vec<Symbol>, f64)],
        ways: &Ways,
        place: &str,
    ) -> Result<()> {
        for &(effect, node) in ways {
            let rank =
                self.ranks[node].ok_or_else(|| refusal(&format!("{place}, it can write without end")))?;
            let weight = effect.weight.unwrap_or(1.0);
            if !(weight > 0.0 && weight.is_finite()) {
                return Err(refusal(&format!("{place}, the weight {weight} is no probability")));
            }
            self.symbols +=
                written.iter().map(|(text, _)| text.len() + effect.output.len() + 8).sum::<usize>();
            if self.symbols > MAX_SYMBOLS {
                return Err(Error::Limit(format!("the machine's output sets exceed {MAX_SYMBOLS} symbols")));
            }
            let longer =
                written.iter().map(|(text, before)| ([text, &effect.output[..]].concat(), before * weight));
            frontier.entry((rank, node)).or_default().extend(longer);
        }
        Ok(())
    }

    fn set(&self, members: &[(Vec<Symbol>, f64)], place: &str) -> Result<OutputSet> {
        let set = if self.weighted {
            OutputSet::weighted(members)
        } else {
            OutputSet::new(members.iter().map(|m| &m.0))
        };
        set.map_err(|cause| match cause {
            NotPrefixFree::Prefix(short, long) => {
                let spelling = Spelling::from(self.graph.outputs.clone());
                let [short, long] = [short, long].map(|member| spelling.decode(&member));
                refusal(&format!("{place}, the output {short:?} begins the output {long:?}"))
            }
            NotPrefixFree::Empty => refusal(&cause.to_string()),
        })
    }
}

/// The strings written on the way to each node, with their weights, by the node's rank.
type Frontier = BTreeMap<(usize, usize), Vec<(Vec<Symbol>, f64)>>;

fn ranks(writing: &[Ways], is_state: &[bool]) -> Vec<Option<usize>> {
    let passing = || (0..writing.len()).filter(|&node| !is_state[node]);
    let mut waiting = vec![0_usize; writing.len()];
    passing().flat_map(|node| &writing[node]).for_each(|way| waiting[way.1] += 1);
    let mut ranks: Vec<Option<usize>> = is_state.iter().map(|&is| is.then_some(usize::MAX)).collect();
    let mut ready: Vec<usize> = passing().filter(|&node| waiting[node] == 0).collect();
    let mut rank = 0;
    while let Some(node) = ready.pop() {
        ranks[node] = Some(rank);
        rank += 1;
        for &(_, next) in &writing[node] {
            waiting[next] -= 1;
            if waiting[next] == 0 && !is_state[next] {
                ready.push(next);
            }
        }
    }
    ranks
}
