//! One pass over a set of right pairs: breadth-first peeling and merging.

use std::collections::BTreeMap;

use super::node::Node;
use crate::learn::semidet::pairs::Rest;
use crate::learn::semidet::teacher::Teacher;
use crate::learn::semidet::too_many_states;
use crate::machine::semidet::{OutputSet, Sdt, State, Step};
use crate::{Control, Result, StateId, Symbol};

pub(super) struct Hypothesis {
    pub sdt: Sdt,
    /// A merge can close a cycle whose only way out lay beyond it, and `sdt` then lacks the cycle.
    /// This machine keeps it, through stops that no pair matches, so that pairs can be followed.
    pub scaffold: Option<Sdt>,
}

/// The machine that `pairs` and queries point to. It is the canonical form of the target if they
/// include its characteristic sample.
pub(super) fn build(
    pairs: Vec<Rest>,
    teacher: &mut Teacher,
    max_states: usize,
    control: &Control,
) -> Result<Hypothesis> {
    let mut root = Node { input: Vec::new(), output: Vec::new(), pairs };
    let initial = root.peel(teacher)?;
    let mut sieve = Sieve { nodes: vec![root], tree: vec![Branch::Leaf(StateId(0))] };
    let mut states = Vec::new();
    while states.len() < sieve.nodes.len() {
        control.check()?;
        if sieve.nodes.len() > max_states {
            return Err(too_many_states(max_states));
        }
        let source = &sieve.nodes[states.len()];
        let mut by_letter: BTreeMap<Option<Symbol>, Vec<Rest>> = BTreeMap::new();
        for &(input, output) in &source.pairs {
            by_letter
                .entry(input.first().copied())
                .or_default()
                .push((input.get(1..).unwrap_or(input), output));
        }
        let (input, output) = (source.input.clone(), source.output.clone());
        let mut state = State::default();
        for (letter, pairs) in by_letter {
            let mut node =
                Node { input: input.iter().copied().chain(letter).collect(), output: output.clone(), pairs };
            let step = Step::new(node.peel(teacher)?);
            match letter {
                Some(letter) => state.edges.push((letter, step, sieve.place(node, teacher)?)),
                None => state.stop = Some(step),
            }
        }
        states.push(state);
    }
    let sdt = Sdt::new(initial.clone(), states.clone());
    let scaffold = (sdt.states().len() < states.len()).then(|| {
        let unwritable = OutputSet::new([[Symbol(u32::MAX)]]).expect("one string is prefix-free");
        states
            .iter_mut()
            .for_each(|state| _ = state.stop.get_or_insert_with(|| Step::new(unwritable.clone())));
        Sdt::new(initial, states)
    });
    Ok(Hypothesis { sdt, scaffold })
}

/// The node of each state, and a tree of pairs that tells them apart, so that a new node is compared
/// with one state and not with all.
struct Sieve<'a> {
    nodes: Vec<Node<'a>>,
    tree: Vec<Branch<'a>>,
}

#[derive(Clone, Copy)]
enum Branch<'a> {
    Leaf(StateId),
    /// A pair, and the branch for nodes that fail it. The next is for those that pass.
    Test(Rest<'a>, usize),
}

impl<'a> Sieve<'a> {
    /// The state where each of it and `node` passes all the other's pairs, or else a new one.
    fn place(&mut self, node: Node<'a>, teacher: &mut Teacher) -> Result<StateId> {
        let mut at = 0;
        let state = loop {
            match self.tree[at] {
                Branch::Leaf(state) => break state,
                Branch::Test((input, output), failing) => {
                    at = failing + usize::from(node.passes(input, &[], output, teacher)?);
                }
            }
        };
        let (known, new) = (&self.nodes[state.index()], StateId::new(self.nodes.len()));
        let (test, leaves) = if let Some(test) = known.objection(&node, teacher)? {
            (test, [state, new])
        } else if let Some(test) = node.objection(known, teacher)? {
            (test, [new, state])
        } else {
            return Ok(state);
        };
        self.tree[at] = Branch::Test(test, self.tree.len());
        self.tree.extend(leaves.map(Branch::Leaf));
        self.nodes.push(node);
        Ok(new)
    }
}
