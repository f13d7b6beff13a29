//! Which real words are worth asking a speaker for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Solution, Status};
use crate::Result;

/// A word to elicit, and what it would add to those ranked before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Suggestion {
    /// The word.
    pub input: String,
    /// How many unsettled edges it is the first to use.
    pub edges: usize,
    /// How often the words on the list use those edges.
    pub uses: usize,
    /// Whether the pairs already force its output.
    pub certain: bool,
    /// Why it cannot be asked: it has an unknown symbol, or no path.
    pub problem: Option<String>,
}

impl Solution<'_> {
    /// All of `words`, those that would settle most first.
    ///
    /// This is greedy set cover. An edge that is unseen or open is worth the number of words with
    /// an uncertain output that use it, and only the first word to use it earns that.
    pub fn rank_words<S: AsRef<str>>(&mut self, words: &[S]) -> Result<Vec<Suggestion>> {
        let (machine, problem) = (self.machine()?, self.problem);
        let mut worth = FxHashMap::<_, usize>::default();
        let (mut paths, mut suggestions) = (Vec::new(), Vec::new());
        for word in words.iter().map(S::as_ref) {
            let input = problem.inputs.encode(word).map_err(|unknown| unknown.to_string());
            let path = input.and_then(|input| match problem.walker.path(&input) {
                Some(_) if machine.is_certain(&input) => Ok(None),
                Some(path) => Ok(Some(path)),
                None => Err("the structure has no path for it".to_owned()),
            });
            let (certain, fault) = (path == Ok(None), path.clone().err());
            let mut path = path.ok().flatten().unwrap_or_default();
            path.retain(|at| {
                problem.walker.seen(at.0, at.1).is_none_or(|edge| self.edge(edge).0 != Status::Known)
            });
            path.sort_unstable();
            path.dedup();
            path.iter().for_each(|&edge| *worth.entry(edge).or_default() += 1);
            paths.push(path);
            suggestions.push(Suggestion {
                input: word.to_owned(),
                edges: 0,
                uses: 0,
                certain,
                problem: fault,
            });
        }

        let merit = |word: usize, worth: &FxHashMap<_, usize>| {
            let uses: usize = paths[word].iter().filter_map(|edge| worth.get(edge)).sum();
            let Suggestion { input, certain, problem, .. } = &suggestions[word];
            (uses, problem.is_none(), !certain, Reverse(input), word)
        };
        let mut heap = BinaryHeap::from_iter((0..words.len()).map(|word| merit(word, &worth)));
        let mut ranked = Vec::new();
        while let Some(stale @ (uses, .., word)) = heap.pop() {
            if merit(word, &worth) == stale {
                let edges = paths[word].iter().filter_map(|edge| worth.remove(edge)).count();
                ranked.push(Suggestion { edges, uses, ..suggestions[word].clone() });
            } else {
                heap.push(merit(word, &worth));
            }
        }
        Ok(ranked)
    }
}
