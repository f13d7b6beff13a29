//! Finding the tier on which a word list has the most surprising gaps.
//!
//! Each real word gets a decoy of its length, strung together from the real words' own windows.
//! Decoys obey every local restriction and no other. A tier is good if many more decoys have a
//! window on it that no real word has than chance would give.

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use rand::seq::IndexedRandom;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::machine::formula::phonotactics::Windows;
use crate::symbols::Strings;
use crate::{Control, Result, Rng, Symbol};

/// The most symbols of the words that the search looks at.
const MAX_SYMBOLS: usize = 24_000;
/// The fewest decoys; short lists get several for each word.
const MIN_DECOYS: usize = 1000;
/// The most symbols that may be put on a tier or taken off: the commonest.
const MAX_ALPHABET: usize = 200;
/// The tries at a decoy that ends as some word does.
const TRIES: usize = 30;
/// The small tiers that are climbed from.
const STARTS: usize = 3;
/// The most pairs, commonest first, for which blockers are sought.
const BLOCKED_PAIRS: usize = 60;
/// The score that a tier needs, and what each of its symbols costs, in words.
const MIN_SCORE: f64 = 3.0;
const SYMBOL: f64 = 0.3;
const TABLE_BITS: u32 = 18;

/// The best tier for windows of `width`, if any does better than adjacency alone.
pub(super) fn find(
    words: &Strings,
    symbols: usize,
    width: usize,
    control: &Control,
) -> Result<Option<Vec<Symbol>>> {
    Windows::new(symbols, width, None)?;
    let words = fair_share(words);
    let decoys = decoys(&words, width, &mut control.rng(0));
    let mut uses = vec![0_usize; symbols];
    words.items().iter().for_each(|symbol| uses[symbol.index()] += 1);
    let mut alphabet: Vec<Symbol> =
        (0..symbols).map(Symbol::new).filter(|symbol| uses[symbol.index()] > 0).collect();
    alphabet.sort_by_key(|symbol| std::cmp::Reverse(uses[symbol.index()]));
    alphabet.truncate(MAX_ALPHABET);

    let seeds = alphabet.iter().map(|&symbol| vec![symbol]).chain(missing_pairs(&words, &decoys, &alphabet));
    let seeds: Vec<Vec<Symbol>> = seeds.chain(blocked_pairs(&words, &alphabet)).collect();
    let mut judge =
        Judge { words, decoys, symbols, width, table: vec![0; 1 << TABLE_BITS], used: Vec::new() };
    let mut starts: Vec<(f64, Vec<Symbol>)> =
        seeds.into_iter().map(|tier| (judge.score(&tier), tier)).collect();
    starts.sort_by(|a, b| b.0.total_cmp(&a.0));
    starts.truncate(STARTS);
    starts.push((judge.score(&alphabet), alphabet.clone()));
    let peaks = starts.into_iter().map(|start| judge.climb(start, &alphabet, control));
    let best = peaks.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 >= MIN_SCORE);
    Ok(best.map(|(_, mut tier)| {
        tier.sort_unstable();
        tier
    }))
}

/// Distinct words, up to [`MAX_SYMBOLS`], chosen by their hashes so that their order is no matter.
fn fair_share(words: &Strings) -> Strings {
    let hashed =
        words.iter().map(|word| (FxBuildHasher.hash_one(word).wrapping_mul(0x9e37_79b9_7f4a_7c15), word));
    let mut hashed: Vec<(u64, &[Symbol])> = hashed.collect::<FxHashSet<_>>().into_iter().collect();
    if hashed.len() > MAX_SYMBOLS {
        hashed.select_nth_unstable(MAX_SYMBOLS);
        hashed.truncate(MAX_SYMBOLS);
    }
    hashed.sort_unstable();
    let mut total = 0;
    let fits = |word: &&[Symbol]| {
        total += word.len();
        total <= MAX_SYMBOLS
    };
    hashed.into_iter().map(|word| word.1).take_while(fits).collect()
}

fn decoys(words: &Strings, width: usize, rng: &mut Rng) -> Strings {
    // A context that is shorter than the others is at the start of a word.
    let context = |word: &[Symbol]| word.len().saturating_sub(width - 1);
    let mut followers: FxHashMap<&[Symbol], Vec<Symbol>> = FxHashMap::default();
    let mut firsts = Vec::new();
    for word in words.iter() {
        firsts.push(&word[..word.len().min(width - 1)]);
        word.windows(width)
            .for_each(|window| followers.entry(&window[..width - 1]).or_default().push(window[width - 1]));
    }
    let endings: FxHashSet<&[Symbol]> = words.iter().map(|word| &word[context(word)..]).collect();
    let mut attempt = |length: usize| {
        let mut decoy = firsts.choose(rng).filter(|first| first.len() == length.min(width - 1))?.to_vec();
        while decoy.len() < length {
            decoy.push(*followers.get(&decoy[context(&decoy)..])?.choose(rng)?);
        }
        endings.contains(&decoy[context(&decoy)..]).then_some(decoy)
    };
    let mut decoys = Strings::default();
    let count = words.len().max(MIN_DECOYS.min(MAX_SYMBOLS * words.len() / words.items().len().max(1)));
    for word in words.iter().cycle().take(count) {
        decoys.push((0..TRIES).find_map(|_| attempt(word.len())).as_deref().unwrap_or(word));
    }
    decoys
}

/// The pairs of symbols that no word has in some order, but the most decoys do.
fn missing_pairs(words: &Strings, decoys: &Strings, alphabet: &[Symbol]) -> Vec<Vec<Symbol>> {
    let ranks: FxHashMap<Symbol, usize> = alphabet.iter().copied().zip(0..).collect();
    let size = alphabet.len();
    let [real, decoy] = [words, decoys].map(|strings| {
        let (mut counts, mut before) = (vec![0_u32; size * size], Vec::new());
        for word in strings.iter() {
            before.clear();
            for &rank in word.iter().filter_map(|symbol| ranks.get(symbol)) {
                before.iter().for_each(|earlier| counts[earlier * size + rank] += 1);
                before.extend(Some(rank).filter(|rank| !before.contains(rank)));
            }
        }
        counts
    });
    let mut missing: Vec<usize> =
        (0..size * size).filter(|&at| real[at] == 0 && decoy[at] > 0 && at / size != at % size).collect();
    missing.sort_by_key(|&at| std::cmp::Reverse(decoy[at]));
    missing.iter().take(4 * STARTS).map(|at| vec![alphabet[at / size], alphabet[at % size]]).collect()
}

/// For common pairs that are never adjacent, a small tier on which they still are not.
fn blocked_pairs(words: &Strings, alphabet: &[Symbol]) -> Vec<Vec<Symbol>> {
    let adjacent: FxHashSet<&[Symbol]> = words.iter().flat_map(|word| word.windows(2)).collect();
    let mut ranks: Vec<(usize, usize)> = (0..alphabet.len())
        .flat_map(|first| (0..alphabet.len()).map(move |second| (first, second)))
        .collect();
    ranks.sort_by_key(|&(first, second)| first + second);
    let pairs = ranks.into_iter().map(|(first, second)| [alphabet[first], alphabet[second]]);
    let tier = |pair: [Symbol; 2]| {
        let mut gaps: Vec<&[Symbol]> = Vec::new();
        for word in words.iter() {
            let mut opened = None;
            for (at, &symbol) in word.iter().enumerate().filter(|own| pair.contains(own.1)) {
                gaps.extend(opened.filter(|_| symbol == pair[1]).map(|from| &word[from..at]));
                opened = (symbol == pair[0]).then_some(at + 1);
            }
        }
        gaps.sort_by_key(|gap| gap.len());
        let mut tier = pair.to_vec();
        tier.dedup();
        for gap in gaps {
            if !gap.iter().any(|symbol| tier.contains(symbol)) {
                tier.extend(gap.first());
            }
        }
        tier
    };
    pairs.filter(|pair| !adjacent.contains(&pair[..])).take(BLOCKED_PAIRS).map(tier).collect()
}

struct Judge {
    words: Strings,
    decoys: Strings,
    symbols: usize,
    width: usize,
    /// How often each window occurs, up to twice, by a hash that is exact for narrow windows.
    table: Vec<u8>,
    used: Vec<usize>,
}

impl Judge {
    /// The words that the grammar on `tier` rules out beyond chance, less twice their standard error.
    fn score(&mut self, tier: &[Symbol]) -> f64 {
        let windows = Windows::new(self.symbols, self.width, Some(tier)).expect("the width was checked");
        let slot = |window: u64| {
            ((window ^ (window >> TABLE_BITS).wrapping_mul(0x9e37_79b9) >> 8) % (1 << TABLE_BITS)) as usize
        };
        for word in self.words.iter() {
            let _ = windows.each::<()>(word, |window| {
                let seen = &mut self.table[slot(window)];
                self.used.extend((*seen == 0).then_some(slot(window)));
                *seen = 2.min(*seen + 1);
                ControlFlow::Continue(())
            });
        }
        let is_ruled_out = |decoy: &&[Symbol]| {
            let check = |window| {
                if self.table[slot(window)] == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            windows.each(decoy, check).is_break()
        };
        let share = self.decoys.iter().filter(is_ruled_out).count() as f64 / self.decoys.len().max(1) as f64;
        // Windows that occur once say how many new words would have an unseen one by chance.
        let by_chance =
            self.used.drain(..).filter(|&slot| std::mem::take(&mut self.table[slot]) == 1).count() as f64;
        let ruled_out = share * self.words.len() as f64;
        ruled_out - by_chance - 2.0 * (ruled_out + by_chance).sqrt() - SYMBOL * tier.len() as f64
    }

    /// Puts each symbol on the tier or takes it off, in turn, while that raises the score.
    fn climb(
        &mut self,
        mut best: (f64, Vec<Symbol>),
        alphabet: &[Symbol],
        control: &Control,
    ) -> (f64, Vec<Symbol>) {
        let mut idle = 0;
        for &symbol in alphabet.iter().cycle() {
            if idle == alphabet.len() || control.should_stop() {
                break;
            }
            let mut tier: Vec<Symbol> = best.1.iter().copied().filter(|&other| other != symbol).collect();
            if tier.len() == best.1.len() {
                tier.push(symbol);
            }
            let score = self.score(&tier);
            idle += 1;
            if score > best.0 {
                (best, idle) = ((score, tier), 1);
            }
        }
        best
    }
}
