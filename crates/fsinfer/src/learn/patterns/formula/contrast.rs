//! Near misses for a rare class.
//!
//! When the other strings are nothing like those of a rare class, any rough sign of it fits the
//! labels. Strings drawn from what the rules take for that class then serve as further examples of
//! the other one. Some are in truth of the rare class, so they only guide a new search, and the
//! real strings judge its result.

use std::rc::Rc;

use super::corpus::{Corpus, Known, restrict, shared};
use super::polish::{Polisher, Rated, Rules};
use super::search::Search;
use crate::machine::formula::{Literal, Test};
use crate::{Rng, Symbol};

/// The log of the greatest share of strings that a rare class takes up.
const RARE: f64 = -1.6;
const MAX_ROUNDS: usize = 6;
/// The strings drawn in a round, and how many of all rounds are kept.
const DRAWN: usize = 512;
const KEPT: usize = 1024;

/// `best`, or likelier rules that rounds of near misses lead to. A round's search may do `work`.
pub(super) fn sharpen(mut best: Rated, polisher: &mut Polisher, work: u64, rng: &mut Rng) -> Rated {
    let real = polisher.search.matcher.corpus;
    let (mut misses, mut has_failed) = (Vec::<Vec<Symbol>>::new(), false);
    for _ in 0..MAX_ROUNDS {
        let Some((product, census)) = polisher.measure(&best.rules) else { break };
        let shares = best.background.log_shares(&product, &census);
        let rare = shares[1] < shares[0];
        if shares[usize::from(rare)] > RARE || polisher.search.control.should_stop() {
            break;
        }
        let lengths: Vec<usize> =
            real.strings.iter().filter(|string| string.1 == rare).map(|string| string.0.len()).collect();
        let lengths: Vec<usize> =
            (0..DRAWN).filter_map(|at| lengths.get(at * lengths.len() / DRAWN).copied()).collect();
        misses = misses.into_iter().step_by(KEPT / DRAWN).collect();
        misses.extend(best.background.draw(&product, rare.into(), &lengths, rng));

        let strings = real.strings.iter().copied().chain(misses.iter().map(|miss| (&miss[..], !rare)));
        let corpus = Corpus::with_symbols(strings.collect(), real.alphabet, real.symbols.clone());
        let mut search = Search::new(&corpus, polisher.search.control.share(0.4), work);
        let found = search.run(best.rules.tests().cloned().collect(), rng);
        let tests = found.tests.iter().map(|known| known.test.clone());
        let rules = on_real_strings(tests, found.tree.leaves, rare, polisher);
        let rival = polisher.run(rules);
        let is_better = rival.errors <= polisher.max_errors() && rival.is_better_than(&best);
        let has_gained = is_better && rival.cost < best.cost - 1.0;
        let is_familiar = found.tests.iter().all(|known| best.rules.tests().any(|test| *test == known.test));
        if is_better {
            best = rival;
        }
        // A second failure ends it, and so does a first that found nothing new.
        if !has_gained && (has_failed || is_familiar) {
            break;
        }
        has_failed |= !has_gained;
    }
    best
}

/// The rules for those `leaves` where most real strings are of the `rare` class.
fn on_real_strings(
    tests: impl Iterator<Item = Test>,
    leaves: Vec<(Vec<Literal>, bool)>,
    rare: bool,
    polisher: &mut Polisher,
) -> Rules {
    let matcher = &mut polisher.search.matcher;
    let tests: Vec<Rc<Known>> = tests.map(|test| matcher.known(test)).collect();
    let sides = [rare, !rare].map(|side| restrict(&matcher.corpus.all, &matcher.corpus.marked, side));
    let is_rare = |rule: &Vec<Literal>| {
        let met = Rules::meeting(std::slice::from_ref(rule), &matcher.corpus.all, |test| &tests[test].truth);
        shared(&met, &sides[0]) > shared(&met, &sides[1])
    };
    let rules = leaves.into_iter().map(|leaf| leaf.0).filter(is_rare).collect();
    Rules::new(tests, rules, rare)
}
