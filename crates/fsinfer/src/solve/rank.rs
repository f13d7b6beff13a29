//! Whether the inputs determine every target, and which further ones would.
//!
//! The paths' count vectors span a space of dimension D, and the inputs suffice exactly when they
//! reach it. Each path is written over a basis of D short inputs, so the columns that elimination
//! leaves free are the questions to ask.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Budget, Spent};
use super::eliminate::{Echelon, PRIME, Term};
use super::system::{AFTER, BEFORE, System, Walker};
use crate::machine::transducer::{ShortestPaths, Structure, Subsequential};
use crate::symbols::Strings;
use crate::{Machine, StateId, Symbol};

/// D: transitions + final states − states + 1, unless the edges are too many to count.
pub(super) fn dimension(structure: &Structure) -> Option<usize> {
    (structure.edges() < usize::MAX).then(|| structure.edges() - structure.size().states)
}

/// A smallest sufficient sample. Each edge has a word: the way to it, the edge, and the way out.
struct Basis {
    table: Subsequential,
    paths: ShortestPaths,
    /// For each distinct word, an edge that has it, as a state and an input.
    words: Vec<(StateId, Option<Symbol>)>,
    /// The word of each arc.
    of_arc: Vec<u32>,
    /// The word that passes through each state.
    of_state: Vec<u32>,
}

impl Basis {
    /// The basis of `table`, whose states are numbered breadth first.
    fn new(table: Subsequential) -> Self {
        let paths = ShortestPaths::of(&table);
        let mut words = vec![(Subsequential::START, paths.exit(Subsequential::START))];
        let (mut of_arc, mut of_state) = (Vec::with_capacity(table.size().transitions), Vec::new());
        for state in table.states() {
            let entry = paths.entry(state).and_then(|(source, input)| table.arc_number(source, input));
            let own = entry.map_or(0, |arc| of_arc[arc]);
            of_state.push(own);
            for arc in table.arcs(state) {
                if paths.exit(state) == Some(arc.input) {
                    of_arc.push(own);
                } else {
                    of_arc.push(words.len() as u32);
                    words.push((state, Some(arc.input)));
                }
            }
        }
        Self { table, paths, words, of_arc, of_state }
    }
}

/// How far a system's inputs are from sufficient.
pub(super) struct Rank {
    pub rank: usize,
    /// The fewest inputs that would make them so, in the order of reading.
    pub questions: Strings,
    /// At full rank, lengths for the edges. If the equations have a solution, these are its
    /// lengths, up to an offset for each state.
    pub lengths: Option<Vec<i64>>,
}

/// The rank of `system` modulo a prime. It is a lower bound, so reaching D is proof.
pub(super) fn rank(system: &System, walker: &Walker, budget: &mut Budget) -> Result<Rank, Spent> {
    let (table, contexts) = walker.structure.expand();
    let basis = Basis::new(table);
    let states = FxHashMap::from_iter(contexts.into_iter().zip(basis.table.states()));
    let state = |node: usize| states[&walker.contexts[node]];
    // A path is the sum of its edges' words, less the words of the states between them.
    let words = system.edges.iter().map(|edge| {
        let arc = edge.input.and_then(|input| basis.table.arc_number(state(edge.source), input));
        let word = arc.map_or(basis.of_state[state(edge.source).index()], |arc| basis.of_arc[arc]);
        (word, (edge.target != AFTER).then(|| basis.of_state[state(edge.target).index()]))
    });
    let words = Vec::from_iter(words);

    let columns = basis.words.len();
    let (mut rows, mut terms) = (Strings::<Term>::default(), Vec::new());
    for (path, output) in system.paths.iter().zip(system.outputs.iter()) {
        budget.spend(10 * path.len())?;
        terms.clear();
        terms.push((columns as u32, -(output.len() as i64)));
        for &(added, taken) in path.iter().map(|&edge| &words[edge as usize]) {
            terms.extend([(added, 1)].into_iter().chain(taken.map(|taken| (taken, -1))));
        }
        terms.sort_unstable();
        let sums = terms
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|term| term.1).sum::<i64>()));
        let nonzero = sums.filter(|term| term.1 != 0);
        rows.push_with(|row| {
            row.extend(nonzero.map(|(column, sum)| (column, sum.rem_euclid(PRIME as i64) as u64)))
        });
    }

    let echelon = Echelon::new(&rows, columns, budget)?;
    let question =
        |column: usize| basis.paths.through(&basis.table, basis.words[column].0, basis.words[column].1);
    let lengths = (echelon.rank() == columns).then(|| {
        // A length that no output could have is clipped, and then fails its equations.
        let solution = echelon.solution(1, || 0);
        let length = |word: u32| solution[word as usize].min(1 << 40) as i64;
        words.iter().map(|&(added, taken)| length(added) - taken.map_or(0, length)).collect()
    });
    Ok(Rank { rank: echelon.rank(), questions: echelon.free_columns().map(question).collect(), lengths })
}

/// Whether each two edges that can follow each other do so in some equation. All must be seen.
pub(super) fn covers_pairs(system: &System) -> bool {
    let (entering, leaving) = (system.edges_by(|edge| edge.target), system.edges_by(|edge| edge.source));
    let possible: usize = (BEFORE..system.nodes).map(|node| entering[node].len() * leaving[node].len()).sum();
    let pairs = system.paths.iter().flat_map(|path| path.windows(2));
    possible <= system.paths.items().len() && FxHashSet::from_iter(pairs).len() == possible
}
