//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman), over weighted paths.
//!
//! Two departures. A count may be a fraction: below 1 it is the chance that the n-gram was seen,
//! and discounts are interpolated between whole counts. And a context is left out when even its
//! suffix occurs only once, since it would merely repeat that suffix's one prediction.

use std::ops::Range;

use crate::Result;
use crate::machine::pair::{Backoff, BackoffBuilder, Token, Tokens};
use crate::symbols::Strings;

/// The count of a token that no path uses.
const UNSEEN: f32 = 1e-4;
/// Slightly larger discounts than the usual estimates make fewer word errors.
const DISCOUNT_SCALE: f64 = 1.1;
const ROOT: u32 = 0;
const START: u32 = 1;

/// A token after a context.
#[derive(Clone, Copy)]
struct Gram {
    token: Token,
    /// Its count; in the end, its probability.
    value: f32,
    /// The same token after the context's suffix.
    lower: u32,
    /// The longest context that it leaves.
    target: u32,
    is_repeated: bool,
    /// Whether its count is now the number of longer n-grams that end with it.
    is_continued: bool,
}

#[derive(Clone, Copy)]
struct Context {
    first_gram: u32,
    suffix: u32,
}

/// A place in the paths, and the token there.
#[derive(Clone, Copy)]
struct Occurrence {
    token: Token,
    at: u32,
}

/// The contexts and n-grams, shortest first.
#[derive(Default)]
struct Counts {
    contexts: Vec<Context>,
    grams: Vec<Gram>,
    /// The contexts of each length.
    levels: Vec<Range<usize>>,
}

/// The model of `order` for `paths`, each of which ends with a token that reads nothing.
/// Time and memory are at most proportional to the order times the number of tokens in all paths.
pub(super) fn estimate(
    tokens: &Tokens,
    paths: &Strings<Token>,
    weights: &[f32],
    order: usize,
) -> Result<Backoff> {
    let mut counts = Counter::new(tokens, paths, weights, order).count();
    let contexts = 0..counts.contexts.len();
    let mut builder = BackoffBuilder::new(contexts.map(|context| counts.span(context).len()))?;
    for (length, level) in counts.levels.clone().into_iter().enumerate() {
        // Every token is at the root, so there is nothing to smooth.
        let discounts =
            if length == 0 { Discounts([0.0; 4]) } else { Discounts::new(counts.grams_of(&level)) };
        for context in level {
            let weight = counts.interpolate(context, &discounts);
            let arcs =
                counts.grams[counts.span(context)].iter().map(|gram| (gram.token, gram.value, gram.target));
            builder.push(counts.contexts[context].suffix, weight, arcs);
        }
    }
    Ok(builder.finish(if order > 1 { START } else { ROOT }))
}

impl Counts {
    fn first_gram(&self, context: usize) -> usize {
        self.contexts.get(context).map_or(self.grams.len(), |context| context.first_gram as usize)
    }

    fn span(&self, context: usize) -> Range<usize> {
        self.first_gram(context)..self.first_gram(context + 1)
    }

    fn grams_of(&self, contexts: &Range<usize>) -> &[Gram] {
        &self.grams[self.first_gram(contexts.start)..self.first_gram(contexts.end)]
    }

    /// Turns the counts after `context` into probabilities, and returns its back-off weight.
    fn interpolate(&mut self, context: usize, discounts: &Discounts) -> f32 {
        let span = self.span(context);
        let counts = self.grams[span.clone()].iter().map(|gram| gram.value);
        let total = counts.clone().map(f64::from).sum::<f64>() as f32;
        let weight = counts.map(|count| discounts.of(count)).sum::<f32>() / total;
        for index in span {
            let Gram { value: count, lower, .. } = self.grams[index];
            self.grams[index].value =
                (count - discounts.of(count)) / total + weight * self.grams[lower as usize].value;
        }
        weight
    }
}

/// Counts one length of context at a time, by sorting the occurrences of each context.
struct Counter<'a> {
    paths: &'a Strings<Token>,
    first_end: Token,
    token_count: usize,
    order: usize,
    /// For each place in the paths: its path's weight, and the longest n-gram so far that ends there.
    places: Vec<(f32, u32)>,
    /// What follows the contexts of the next length, and how many belong to each.
    next: Vec<Occurrence>,
    next_sizes: Vec<u32>,
    counts: Counts,
}

impl<'a> Counter<'a> {
    fn new(tokens: &Tokens, paths: &'a Strings<Token>, weights: &[f32], order: usize) -> Self {
        let mut places = Vec::with_capacity(paths.items().len());
        for (path, &weight) in paths.iter().zip(weights) {
            places.extend(path.iter().map(|&token| (weight, token)));
        }
        Self {
            paths,
            first_end: tokens.of(tokens.end()).start,
            token_count: tokens.count(),
            order,
            next: Vec::with_capacity(places.len()),
            next_sizes: Vec::new(),
            places,
            counts: Counts::default(),
        }
    }

    fn occurrence(&self, at: usize) -> Occurrence {
        Occurrence { token: self.paths.items()[at], at: at as u32 }
    }

    fn count(mut self) -> Counts {
        let mut current = self.count_unigrams();
        while !self.next_sizes.is_empty() {
            std::mem::swap(&mut current, &mut self.next);
            self.next.clear();
            let sizes = std::mem::take(&mut self.next_sizes);
            let level = self.counts.contexts.len() - sizes.len()..self.counts.contexts.len();
            self.counts.levels.push(level.clone());
            let mut rest = &mut current[..];
            for (context, size) in level.zip(sizes) {
                let (own, others) = rest.split_at_mut(size as usize);
                own.sort_unstable_by_key(|occurrence| occurrence.token);
                self.counts.contexts[context].first_gram = self.counts.grams.len() as u32;
                own.chunk_by(|a, b| a.token == b.token).for_each(|same| self.add_gram(same));
                rest = others;
            }
        }
        self.counts
    }

    /// Fills the root, and queues the start of a path and each token as contexts. Returns a spare buffer.
    fn count_unigrams(&mut self) -> Vec<Occurrence> {
        self.counts.contexts.push(Context { first_gram: 0, suffix: ROOT });
        self.counts.levels.push(0..1);
        if self.order > 1 {
            let paths = self.paths;
            self.add_context(ROOT, (0..paths.len()).map(|path| paths.span(path).start));
        }
        let mut all: Vec<Occurrence> = (0..self.places.len()).map(|at| self.occurrence(at)).collect();
        all.sort_unstable_by_key(|occurrence| occurrence.token);
        let mut rest = &all[..];
        for token in 0..self.token_count as Token {
            let (same, others) = rest.split_at(rest.partition_point(|occurrence| occurrence.token == token));
            let count: f64 =
                same.iter().map(|occurrence| f64::from(self.places[occurrence.at as usize].0)).sum();
            let value = if same.is_empty() { UNSEEN } else { count as f32 };
            let target = self.target(same, true, ROOT);
            self.counts.grams.push(Gram {
                token,
                value,
                lower: 0,
                target,
                is_repeated: same.len() > 1,
                is_continued: false,
            });
            rest = others;
        }
        all
    }

    /// Adds the n-gram that has these occurrences.
    fn add_gram(&mut self, same: &[Occurrence]) {
        let (id, lower) = (self.counts.grams.len() as u32, self.places[same[0].at as usize].1);
        let mut value = 0.0;
        for occurrence in same {
            let (weight, gram) = &mut self.places[occurrence.at as usize];
            (value, *gram) = (value + *weight, id);
        }
        let below = &mut self.counts.grams[lower as usize];
        below.value = value.min(1.0) + if below.is_continued { below.value } else { 0.0 };
        below.is_continued = true;
        let (is_wanted, suffix) = (below.is_repeated, below.target);
        let target = self.target(same, is_wanted, suffix);
        let is_repeated = same.len() > 1;
        self.counts.grams.push(Gram {
            token: same[0].token,
            value,
            lower,
            target,
            is_repeated,
            is_continued: false,
        });
    }

    /// The context after an n-gram: the n-gram itself if that is to be one, or else `suffix`.
    fn target(&mut self, same: &[Occurrence], is_wanted: bool, suffix: u32) -> u32 {
        let continues = same.first().is_some_and(|first| first.token < self.first_end);
        if is_wanted && continues && self.counts.levels.len() < self.order {
            self.add_context(suffix, same.iter().map(|occurrence| occurrence.at as usize + 1))
        } else {
            suffix
        }
    }

    fn add_context(&mut self, suffix: u32, places: impl ExactSizeIterator<Item = usize>) -> u32 {
        self.next_sizes.push(places.len() as u32);
        let text = self.paths.items();
        self.next.extend(places.map(|at| Occurrence { token: text[at], at: at as u32 }));
        self.counts.contexts.push(Context { first_gram: 0, suffix });
        self.counts.contexts.len() as u32 - 1
    }
}

/// What is taken from counts of 0, 1, 2, and 3 or more.
struct Discounts([f32; 4]);

impl Discounts {
    fn new(grams: &[Gram]) -> Self {
        // A few imagined n-grams keep the estimates sensible in a tiny sample.
        let mut having = [0.0, 4.0, 2.0, 1.2, 0.8, 0.0f64];
        for gram in grams.iter().filter(|gram| gram.value < 5.0) {
            let (whole, part) = (gram.value as usize, f64::from(gram.value.fract()));
            having[whole] += 1.0 - part;
            having[whole + 1] += part;
        }
        let y = having[1] / (having[1] + 2.0 * having[2]);
        Self(std::array::from_fn(|count| {
            let r = count as f64;
            let estimate = r - (r + 1.0) * y * having[count + 1] / having[count].max(1.0);
            (DISCOUNT_SCALE * estimate).clamp(0.1 * r, 0.95 * r) as f32
        }))
    }

    fn of(&self, count: f32) -> f32 {
        let whole = (count as usize).min(2);
        self.0[whole] + (count.min(3.0) - whole as f32) * (self.0[whole + 1] - self.0[whole])
    }
}
