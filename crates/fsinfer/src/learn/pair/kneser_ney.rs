//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman), over weighted paths.
//!
//! Two departures. A count may be a fraction: below 1 it is the chance that the n-gram was seen,
//! and discounts are interpolated between whole counts. And a context is left out when even its
//! suffix occurs only once, since it would merely repeat that suffix's one prediction.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::machine::pair::{Backoff, BackoffBuilder, Token, Tokens};
use crate::symbols::Strings;

/// The count of a token that no path uses.
const UNSEEN: f32 = 1e-4;
/// Slightly larger discounts than the usual estimates make fewer word errors.
const DISCOUNT_SCALE: f64 = 1.1;
const ROOT: u32 = 0;
const START: u32 = 1;
/// The contexts that one parallel task interpolates.
const TASK: usize = 4096;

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
    /// Whether that context is the n-gram itself.
    is_context: bool,
    is_repeated: bool,
    /// Whether its count is now the number of longer n-grams that end with it.
    is_continued: bool,
}

#[derive(Clone, Copy)]
struct Context {
    first_gram: u32,
    suffix: u32,
}

/// A place in the paths, the token there, and the weight of its path.
#[derive(Clone, Copy)]
struct Occurrence {
    token: Token,
    at: u32,
    weight: f32,
}

impl Occurrence {
    fn next(self, text: &[Token]) -> Self {
        Self { token: text[self.at as usize + 1], at: self.at + 1, ..self }
    }
}

/// The contexts and n-grams, shortest first.
#[derive(Default)]
struct Counts {
    contexts: Vec<Context>,
    grams: Vec<Gram>,
    /// The contexts of each length.
    levels: Vec<Range<usize>>,
}

/// The contexts of one length that begin with the same token. Branches are counted in parallel.
struct Branch {
    /// Each context's suffix, and how many of the occurrences follow it.
    contexts: Vec<(u32, u32)>,
    occurrences: Vec<Occurrence>,
}

/// The model of `order` for `paths`, each of which ends with a token that reads nothing.
/// Time and memory are at most proportional to the order times the number of tokens in all paths.
pub(super) fn estimate(
    tokens: &Tokens,
    paths: &Strings<Token>,
    weights: &[f32],
    order: usize,
) -> Result<Backoff> {
    let counter = Counter { text: paths.items(), first_end: tokens.of(tokens.end()).start, order };
    let mut counts = Counts::default();
    let mut branches = counter.unigrams(&mut counts, tokens.count(), paths, weights);
    while !branches.is_empty() {
        let found: Vec<_> = branches.par_iter_mut().map(|branch| counter.grow(&counts, branch)).collect();
        counts.add_level(found);
        branches.retain(|branch| !branch.contexts.is_empty());
    }

    let contexts = 0..counts.contexts.len();
    let mut builder = BackoffBuilder::new(contexts.map(|context| counts.span(context).len()))?;
    for level in counts.levels.clone() {
        for (context, weight) in level.clone().zip(counts.interpolate(level)) {
            let arcs =
                counts.grams[counts.span(context)].iter().map(|gram| (gram.token, gram.value, gram.target));
            builder.push(counts.contexts[context].suffix, weight, arcs);
        }
    }
    Ok(builder.finish(if order > 1 { START } else { ROOT }))
}

/// Counts one length of context at a time, by sorting the occurrences of each context.
struct Counter<'a> {
    text: &'a [Token],
    first_end: Token,
    order: usize,
}

impl Counter<'_> {
    /// Fills the root. Returns a branch for the start of a path, and one for each token.
    fn unigrams(
        &self,
        counts: &mut Counts,
        tokens: usize,
        paths: &Strings<Token>,
        weights: &[f32],
    ) -> Vec<Branch> {
        let mut sizes = vec![0; tokens];
        self.text.iter().for_each(|&token| sizes[token as usize] += 1);
        let mut by_token = Vec::from_iter(sizes.into_iter().map(Vec::with_capacity));
        let mut starts = Vec::with_capacity(paths.len());
        for (path, &weight) in weights.iter().enumerate() {
            let occurrence = |at: usize| Occurrence { token: self.text[at], at: at as u32, weight };
            starts.push(occurrence(paths.span(path).start));
            paths.span(path).for_each(|at| by_token[self.text[at] as usize].push(occurrence(at)));
        }

        let branch =
            |occurrences: Vec<_>| Branch { contexts: vec![(ROOT, occurrences.len() as u32)], occurrences };
        let mut branches = Vec::from_iter((self.order > 1).then(|| branch(starts)));
        for (same, token) in by_token.into_iter().zip(0..) {
            let is_context = !same.is_empty() && token < self.first_end && self.order > 1;
            counts.grams.push(Gram {
                token,
                value: if same.is_empty() { UNSEEN } else { total_weight(&same) },
                lower: 0,
                target: if is_context { START + branches.len() as u32 } else { ROOT },
                is_context,
                is_repeated: same.len() > 1,
                is_continued: false,
            });
            branches.extend(is_context.then(|| branch(same)));
        }
        branches.par_iter_mut().skip(1).for_each(|branch| {
            branch.occurrences.iter_mut().for_each(|occurrence| *occurrence = occurrence.next(self.text));
        });
        counts.contexts.push(Context { first_gram: 0, suffix: ROOT });
        counts.levels.push(0..1);
        branches
    }

    /// The contexts of `branch` and their n-grams, numbered from 0. The branch then holds those
    /// n-grams that are contexts in turn.
    fn grow(&self, counts: &Counts, branch: &mut Branch) -> Counts {
        let (mut found, occurrences) = (Counts::default(), &mut branch.occurrences);
        let may_grow = counts.levels.len() + 1 < self.order;
        let (mut read, mut kept) = (0, 0);
        for (suffix, size) in std::mem::take(&mut branch.contexts) {
            found.contexts.push(Context { first_gram: found.grams.len() as u32, suffix });
            let (shorter, end) = (counts.span(suffix as usize), read + size as usize);
            occurrences[read..end].sort_unstable_by_key(|occurrence| occurrence.token);
            while read < end {
                let token = occurrences[read].token;
                let repeats = occurrences[read..end].iter().take_while(|other| other.token == token).count();
                let lower =
                    shorter.start + counts.grams[shorter.clone()].partition_point(|gram| gram.token < token);
                let below = counts.grams[lower];
                let is_context = may_grow && below.is_repeated && token < self.first_end;
                found.grams.push(Gram {
                    token,
                    value: total_weight(&occurrences[read..read + repeats]),
                    lower: lower as u32,
                    target: below.target,
                    is_context,
                    is_repeated: repeats > 1,
                    is_continued: false,
                });
                if is_context {
                    branch.contexts.push((below.target, repeats as u32));
                    occurrences.copy_within(read..read + repeats, kept);
                    kept += repeats;
                }
                read += repeats;
            }
        }
        occurrences.truncate(kept);
        occurrences.shrink_to_fit();
        occurrences.iter_mut().for_each(|occurrence| *occurrence = occurrence.next(self.text));
        found
    }
}

fn total_weight(occurrences: &[Occurrence]) -> f32 {
    occurrences.iter().map(|occurrence| f64::from(occurrence.weight)).sum::<f64>() as f32
}

impl Counts {
    fn first_gram(&self, context: usize) -> usize {
        self.contexts.get(context).map_or(self.grams.len(), |context| context.first_gram as usize)
    }

    fn span(&self, context: usize) -> Range<usize> {
        self.first_gram(context)..self.first_gram(context + 1)
    }

    /// Appends what each branch found, and turns the counts of the level before into continuation counts.
    fn add_level(&mut self, parts: Vec<Self>) {
        let first = self.contexts.len();
        let end = first + parts.iter().map(|part| part.contexts.len()).sum::<usize>();
        self.levels.push(first..end);
        let mut next_context = end as u32;
        for Self { contexts, grams, .. } in parts {
            let offset = self.grams.len() as u32;
            let moved = |context: Context| Context { first_gram: offset + context.first_gram, ..context };
            self.contexts.extend(contexts.into_iter().map(moved));
            for gram in grams {
                let below = &mut self.grams[gram.lower as usize];
                below.value = gram.value.min(1.0) + if below.is_continued { below.value } else { 0.0 };
                below.is_continued = true;
                self.grams
                    .push(Gram { target: if gram.is_context { next_context } else { gram.target }, ..gram });
                next_context += u32::from(gram.is_context);
            }
        }
    }

    /// Turns the counts after the contexts of `level` into probabilities, once those of the shorter
    /// ones are. Returns the back-off weight of each context.
    fn interpolate(&mut self, level: Range<usize>) -> Vec<f32> {
        let bounds = Vec::from_iter((level.start..=level.end).map(|context| self.first_gram(context) as u32));
        let (shorter, mut rest) = self.grams[..bounds[level.len()] as usize].split_at_mut(bounds[0] as usize);
        // Every token is at the root, so there is nothing to smooth.
        let discounts = if level.start == 0 { Discounts([0.0; 4]) } else { Discounts::new(rest) };
        let take = |pair: &[u32]| rest.split_off_mut(..(pair[1] - pair[0]) as usize).unwrap_or_default();
        let (mut contexts, mut weights) = (bounds.windows(2).map(take).peekable(), Vec::new());
        while contexts.peek().is_some() {
            let batch = Vec::from_iter(contexts.by_ref().take(64 * TASK));
            weights.par_extend(
                batch.into_par_iter().with_min_len(TASK).map(|grams| discounts.smooth(grams, shorter)),
            );
        }
        weights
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

    /// Turns the counts of one context's `grams` into probabilities, and returns its back-off weight.
    fn smooth(&self, grams: &mut [Gram], shorter: &[Gram]) -> f32 {
        let total = grams.iter().map(|gram| f64::from(gram.value)).sum::<f64>() as f32;
        let weight = grams.iter().map(|gram| self.of(gram.value)).sum::<f32>() / total;
        for gram in grams {
            let below = shorter.get(gram.lower as usize).map_or(0.0, |lower| lower.value);
            gram.value = (gram.value - self.of(gram.value)) / total + weight * below;
        }
        weight
    }

    fn of(&self, count: f32) -> f32 {
        let whole = (count as usize).min(2);
        self.0[whole] + (count.min(3.0) - whole as f32) * (self.0[whole + 1] - self.0[whole])
    }
}
