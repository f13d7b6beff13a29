use rand::{RngExt, SeedableRng};

use super::*;
use crate::symbols::Strings;
use crate::{Control, Rng, Symbol};

/// Counts the nodes that a fold removes, and keeps apart those marked differently.
#[derive(Clone)]
struct Marks;

impl Rule for Marks {
    type State = Option<bool>;
    type Arc = ();

    const HAS_LABELS: bool = true;

    fn label(state: Option<bool>) -> Option<u32> {
        state.map(u32::from)
    }

    fn join_states(&self, fold: Fold<Self>, kept: Node, gone: Node) -> Option<f64> {
        match (fold.states[kept], fold.states[gone]) {
            (Some(a), Some(b)) if a != b => return None,
            (a, b) => fold.states.set(kept, a.or(b)),
        }
        Some(1.0)
    }
}

fn random_problem(symbols: u32, rng: &mut Rng) -> (Strings, PrefixTree, Merger<Marks>) {
    let mut string = |_| -> Vec<Symbol> {
        (0..rng.random_range(0..6)).map(|_| Symbol(rng.random_range(0..symbols))).collect()
    };
    let strings: Strings = (0..30).map(&mut string).collect();
    let tree = PrefixTree::new(&strings);
    let (nodes, mut marks) = (tree.node_count(), vec![None; tree.node_count()]);
    tree.ends.iter().for_each(|&end| marks[end as usize] = Some(rng.random_bool(0.3)));
    let merger = Merger::new(&tree, Marks, marks, vec![(); nodes], tree.subtree_sums(vec![1; nodes]));
    (strings, tree, merger)
}

/// The slow twin: joins classes of nodes until the quotient is deterministic, and counts them.
fn quotient_size(tree: &PrefixTree, marks: &[Option<bool>], merges: &[(Node, Node)]) -> Option<usize> {
    let mut class: Vec<Node> = (0..tree.node_count() as Node).collect();
    let mut pending = merges.to_vec();
    while let Some((a, b)) = pending.pop() {
        let (from, to) = (class[a as usize], class[b as usize]);
        class.iter_mut().filter(|class| **class == from).for_each(|class| *class = to);
        if pending.is_empty() {
            let mut seen = std::collections::HashMap::new();
            for node in 1..class.len() {
                let key = (class[tree.parents[node] as usize], tree.symbols[node]);
                let twin: usize = *seen.entry(key).or_insert(node);
                pending.extend((class[twin] != class[node]).then_some((twin as Node, node as Node)));
            }
        }
    }
    let classes = |mark: Option<bool>| -> std::collections::HashSet<Node> {
        class.iter().zip(marks).filter(|node| mark.is_none() || *node.1 == mark).map(|node| *node.0).collect()
    };
    classes(Some(true)).is_disjoint(&classes(Some(false))).then(|| classes(None).len())
}

#[test]
fn folds_agree_with_the_quotient_and_are_undone_exactly() {
    let rng = &mut Rng::seed_from_u64(1);
    for symbols in [1, 2, 3, 12].repeat(5) {
        let (_, tree, mut merger) = random_problem(symbols, rng);
        let marks: Vec<_> = (0..tree.node_count()).map(|node| merger.state(node as Node)).collect();
        let (start, before, mut merges) = (merger.mark(), merger.table(), Vec::new());
        while let Some(blue) = merger.heaviest_blue() {
            let red = merger.reds()[rng.random_range(0..merger.reds().len())];
            let size = merger.table().0.state_count();
            merges.push((red, blue));
            let expected = quotient_size(&tree, &marks, &merges).map(|after| (size - after) as f64);
            assert_eq!(merger.score(red, blue), expected);
            assert_eq!(merger.apply(blue, Move::Merge(red)), expected);
            if expected.is_none() {
                merges.pop();
                merger.apply(blue, Move::Promote);
            }
        }
        merger.rewind(start);
        assert_eq!(merger.table(), before);
    }
}

#[test]
fn greedy_search_takes_the_heaviest_and_ends_with_a_machine_that_fits() {
    let rng = &mut Rng::seed_from_u64(2);
    for symbols in [2, 12].repeat(10) {
        let (strings, tree, mut merger) = random_problem(symbols, rng);
        let marks: Vec<_> = tree.ends.iter().map(|&end| merger.state(end)).collect();
        merger.greedy(Order::Heaviest, &Control::default(), |merger, blue| {
            assert_eq!(merger.heaviest_blue(), Some(blue));
            Some(merger.first_fit(blue))
        });
        let (table, nodes, _) = merger.table();
        assert_eq!(nodes.len(), merger.reds().len());
        for (string, mark) in strings.iter().zip(marks) {
            assert_eq!(merger.state(nodes[table.walk(string).unwrap().index()]), mark);
        }
    }
}

#[test]
fn the_sieve_drops_no_merge_that_fits() {
    let rng = &mut Rng::seed_from_u64(3);
    for symbols in [2, 3].repeat(20) {
        let (_, _, mut merger) = random_problem(symbols, rng);
        while let Some(blue) = merger.heaviest_blue() {
            let mut fits = Vec::new();
            merger.each_fit(blue, |red, _| fits.push(red));
            let mut folded = merger.reds().to_vec();
            folded.retain(|&red| merger.score(red, blue).is_some());
            assert_eq!(fits, folded);
            merger.apply(
                blue,
                fits.first().filter(|_| rng.random_bool(0.4)).map_or(Move::Promote, |&red| Move::Merge(red)),
            );
        }
    }
}

#[test]
fn a_proof_cut_into_branches_agrees_with_a_whole_one() {
    let rng = &mut Rng::seed_from_u64(4);
    for _ in 0..20 {
        let (_, _, merger) = random_problem(2, rng);
        let fewest = |turn| {
            let mut prover = Prover::new(merger.clone());
            prover.turn = turn;
            let (states, moves) = (1..)
                .find_map(|states| match prover.solve_within(states, u64::MAX, &Control::default()) {
                    Verdict::Found(moves) => Some((states, moves)),
                    _ => None,
                })
                .unwrap();
            assert_eq!(prover.finish(&moves).table().0.state_count(), states);
            states
        };
        assert_eq!(fewest(1), fewest(1 << 40));
    }
}
