//! A machine from one solution, with what it needs to guess the edges that no example used.

use super::system::{AFTER, System, Value, Walker};
use crate::Symbol;
use crate::machine::transducer::{SeenEdge, Solved, Subsequential};
use crate::symbols::Strings;

/// The Boyer-Moore majority vote, over strings.
#[derive(Clone, Default)]
struct Vote {
    leader: Vec<Symbol>,
    lead: usize,
}

impl Vote {
    fn cast(&mut self, string: &[Symbol]) {
        if self.lead == 0 {
            string.clone_into(&mut self.leader);
        }
        self.lead = if self.leader == string { self.lead + 1 } else { self.lead - 1 };
    }
}

/// What each input symbol usually writes: itself, if it mostly turns up in the output, or else
/// what most of its edges write.
fn usual_outputs(system: &System, copies: &[Symbol], values: &[Value]) -> Strings {
    let mut survivals = vec![0i64; copies.len()];
    for (row, output) in system.outputs.iter().enumerate() {
        for input in system.input(row) {
            survivals[input.index()] += if output.contains(&copies[input.index()]) { 1 } else { -1 };
        }
    }
    let mut votes = vec![Vote::default(); copies.len()];
    for (edge, &value) in system.edges.iter().zip(values) {
        if let Some(input) = edge.input {
            votes[input.index()].cast(system.text(value));
        }
    }
    let usual =
        |symbol: usize| if survivals[symbol] >= 0 { &copies[symbol..=symbol] } else { &votes[symbol].leader };
    (0..copies.len()).map(usual).collect()
}

/// What each node usually holds back. A cut lags if less has been written before it, and more is
/// written after it, than the usual outputs would give.
fn held_outputs(system: &System, usual: &Strings, values: &[Value]) -> Vec<Vote> {
    let (mut votes, mut expected) = (vec![Vote::default(); system.nodes], Vec::new());
    for (row, output) in system.outputs.iter().enumerate() {
        let total: usize = system.input(row).map(|input| usual[input.index()].len()).sum();
        let lost = total.saturating_sub(output.len());
        let mut written = 0;
        expected.clear();
        for &edge in &system.paths[row] {
            let ends = system.edges[edge as usize];
            expected.extend_from_slice(ends.input.map_or(&[], |input| &usual[input.index()]));
            written += values[edge as usize].len as usize;
            votes[ends.target].cast(expected.get(written + lost..).unwrap_or_default());
        }
    }
    votes
}

/// The machine that writes `values`. `known` says which of them all solutions share.
pub(super) fn machine(
    system: &System,
    walker: &Walker,
    values: &[Value],
    known: impl Fn(usize) -> bool,
    certain: Option<Subsequential>,
) -> Solved {
    let usual = usual_outputs(system, &walker.copies, values);
    let held = held_outputs(system, &usual, values);
    let mut nodes = Vec::from_iter(AFTER + 1..system.nodes);
    nodes.sort_unstable_by_key(|&node| walker.contexts[node]);
    let leaving = system.edges_by(|edge| edge.source);
    let (mut edges, mut outputs) = (Strings::default(), Strings::default());
    for &node in &nodes {
        let mut seen = Vec::from_iter(leaving[node].iter().map(|&edge| edge as usize));
        seen.sort_unstable_by_key(|&edge| system.edges[edge].input);
        let describe = |&edge: &usize| SeenEdge { input: system.edges[edge].input, known: known(edge) };
        edges.push_with(|edges| edges.extend(seen.iter().map(describe)));
        seen.iter().for_each(|&edge| outputs.push(system.text(values[edge])));
    }
    Solved {
        structure: walker.structure.clone(),
        initial: values.first().map_or((Vec::new(), false), |&value| (system.text(value).to_vec(), known(0))),
        contexts: nodes.iter().map(|&node| walker.contexts[node]).collect(),
        held: nodes.iter().map(|&node| &held[node].leader).collect(),
        edges,
        outputs,
        usual,
        certain,
    }
}
