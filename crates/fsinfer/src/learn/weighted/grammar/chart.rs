//! Inside-outside over a chart that strings share.
//!
//! Each distinct substring is a node, computed once in each part of the chart.
//! A string that is too long to afford is replaced by wildcards, so that its length still counts
//! and short strings are not favoured.

use fearless_simd::{Level, dispatch, f64x4, f64x8, prelude::*};
use fsinfer_numeric::dot;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::learn::weighted::tally::Tally;
use crate::machine::weighted::Rules;
use crate::machine::weighted::scaled::{logarithm, power_of_two, rescale};
use crate::symbols::Strings;
use crate::{Control, Symbol};

/// About how many splits make one part of a chart. Threads take a part each.
const PART_SPLITS: f64 = 4e5;
/// The nodes of a pass between looks at the clock.
const POLL: usize = 1024;

/// The number of splits of all the spans of a string.
pub(super) fn splits(length: usize) -> f64 {
    let length = length as f64;
    (length.powi(3) - length) / 6.0
}

/// The strings that rules are fitted to.
pub(super) struct Chart {
    parts: Vec<Part>,
}

impl Chart {
    /// The chart of every `stride`-th string of up to `longest` symbols, and of the lengths of
    /// the rest. A length past `longest_counted` counts as the last one within it, if there is one.
    pub fn new(tally: &Tally, letters: usize, stride: usize, longest: usize, longest_counted: usize) -> Self {
        let (first, exact, counted) = (tally.up_to(0), tally.up_to(longest), tally.up_to(longest_counted));
        let (parsed, mut room) = (Vec::from_iter((first..exact).step_by(stride)), PART_SPLITS);
        let is_last = |&index: &usize| {
            room = if room < 0.0 { PART_SPLITS } else { room } - splits(tally.size(index));
            room < 0.0
        };
        let hands: Vec<&[usize]> = parsed.split_inclusive(is_last).collect();
        let parts = hands.into_par_iter().map(|hand| {
            let mut part = Part::new(letters);
            for &index in hand {
                let weight = tally.weights[index..exact.min(index + stride)].iter().sum();
                let prefixes = part.insert(&tally.inputs[index]);
                part.roots.push((prefixes[prefixes.len() - 1] as usize, weight));
            }
            part
        });
        let mut parts: Vec<Part> = parts.collect();
        if counted > exact {
            let mut part = Part::new(letters);
            let prefixes = part.insert(&vec![Symbol::new(letters); tally.size(counted - 1)]);
            let length = |index: usize| tally.size(index.min(counted - 1));
            for same in Vec::from_iter(exact..tally.len()).chunk_by(|&a, &b| length(a) == length(b)) {
                let weight = same.iter().map(|&index| tally.weights[index]).sum();
                part.roots.push((prefixes[length(same[0]) - 1] as usize, weight));
            }
            parts.push(part);
        }
        Self { parts }
    }

    /// About how many multiplications one round costs.
    pub fn work(&self, states: usize) -> f64 {
        let width = states.next_power_of_two().max(4);
        let work = |Part { splits, .. }: &Part| {
            4 * states * width * (splits.items().len() + splits.len() * states) + 100 * splits.items().len()
        };
        self.parts.iter().map(work).sum::<usize>() as f64
    }

    /// The weight of its strings.
    pub fn weight(&self) -> f64 {
        self.parts.iter().flat_map(|part| &part.roots).map(|root| root.1).sum()
    }

    /// The mean log-likelihood under `rules` and the expected count of each rule, unless it is stopped.
    pub fn expect(&self, rules: &Rules, control: &Control) -> Option<(f64, Rules)> {
        let expect = |part: &Part| match rules.states() {
            ..=4 => dispatch!(Level::new(), simd => part.inside_outside::<_, 4>(simd, rules, control)),
            5..=8 => dispatch!(Level::new(), simd => part.inside_outside::<_, 8>(simd, rules, control)),
            9..=16 => dispatch!(Level::new(), simd => part.inside_outside::<_, 16>(simd, rules, control)),
            _ => dispatch!(Level::new(), simd => part.inside_outside::<_, 32>(simd, rules, control)),
        };
        let (mut log_likelihood, mut counts) = (0.0, rules.clone());
        counts.all_mut().for_each(|count| *count = 0.0);
        for (own, part) in self.parts.par_iter().map(expect).collect::<Option<Vec<_>>>()? {
            log_likelihood += own;
            counts.all_mut().zip(part.all()).for_each(|(count, own)| *count += own);
        }
        Some((log_likelihood / self.weight().max(f64::MIN_POSITIVE), counts))
    }
}

/// The substrings of some strings. The first nodes are the letters, and then the wildcard.
#[derive(Default)]
struct Part {
    letters: usize,
    /// The left and right node of each split of each node. They come before the whole.
    splits: Strings<[u32; 2]>,
    longer: FxHashMap<(u32, Symbol), u32>,
    /// The node and the weight of each string.
    roots: Vec<(usize, f64)>,
}

impl Part {
    fn new(letters: usize) -> Self {
        Self { letters, splits: vec![[[0; 2]; 0]; letters + 1].into_iter().collect(), ..Self::default() }
    }

    /// Adds the substrings of `string`, and returns the nodes of its prefixes.
    fn insert(&mut self, string: &[Symbol]) -> Vec<u32> {
        // `from[start][length - 1]` is the node of a span.
        let mut from: Vec<Vec<u32>> = string.iter().map(|symbol| vec![symbol.0]).collect();
        for (start, last) in
            (1..string.len()).flat_map(|last| (0..last).rev().map(move |start| (start, last)))
        {
            let node =
                *self.longer.entry((from[start][last - start - 1], string[last])).or_insert_with(|| {
                    let parts =
                        (start..last).map(|cut| [from[start][cut - start], from[cut + 1][last - cut - 1]]);
                    self.splits.push_with(|splits| splits.extend(parts));
                    self.splits.len() as u32 - 1
                });
            from[start].push(node);
        }
        from.swap_remove(0)
    }

    /// The log-likelihood and the expected counts, with vectors padded to `D`. The outside pass is
    /// the gradient.
    #[inline(always)]
    fn inside_outside<S: Simd, const D: usize>(
        &self,
        simd: S,
        rules: &Rules,
        control: &Control,
    ) -> Option<(f64, Rules)> {
        let is_stopped = |node: usize| node.is_multiple_of(POLL) && control.should_stop();
        let (states, nodes) = (rules.states(), self.splits.len());
        let (start, binary) = (padded::<D>(&rules.start, states)[0], padded::<D>(&rules.binary, states));
        let mut inside = padded::<D>(&rules.letters, states);
        inside.push(std::array::from_fn(|state| inside.iter().map(|letter| letter[state]).sum()));
        let mut exponents = vec![0; nodes];
        for node in self.letters + 1..nodes {
            if is_stopped(node) {
                return None;
            }
            let (pairs, top) = self.pairs(simd, node, &inside, &exponents);
            let mut vector = [0.0; D];
            for left in 0..states {
                for right in 0..states {
                    add_scaled(simd, &mut vector, pairs[left][right], &binary[left * states + right]);
                }
            }
            exponents[node] = rescale(&mut vector, top);
            inside.push(vector);
        }

        let (mut outside, mut starts, mut log_likelihood) = (vec![[0.0; D]; nodes], [0.0; D], 0.0);
        for &(node, weight) in &self.roots {
            let probability = dot(&start, &inside[node]).max(1e-200);
            log_likelihood += weight * logarithm(probability, exponents[node]).max(-1e9);
            add_scaled(simd, &mut outside[node], weight / probability, &start);
            add_scaled(simd, &mut starts, weight / probability, &inside[node]);
        }
        let mut slopes = vec![[0.0; D]; binary.len()];
        for node in (self.letters + 1..nodes).rev() {
            if is_stopped(node) {
                return None;
            }
            let (pairs, top) = self.pairs(simd, node, &inside, &exponents);
            // The slope on each pair of nonterminals below this node, by the left one and by the right.
            let (mut above, mut by_left, mut by_right) = ([0.0; D], [[0.0; D]; D], [[0.0; D]; D]);
            add_scaled(simd, &mut above, power_of_two((top - exponents[node]).min(1000)), &outside[node]);
            for left in 0..states {
                for right in 0..states {
                    add_scaled(simd, &mut slopes[left * states + right], pairs[left][right], &above);
                    let slope = dot(&binary[left * states + right], &above);
                    (by_left[left][right], by_right[right][left]) = (slope, slope);
                }
            }
            for &[left, right] in &self.splits[node] {
                let (left, right) = (left as usize, right as usize);
                let factor = power_of_two(exponents[left] + exponents[right] - top);
                let (mut to_left, mut to_right) = ([0.0; D], [0.0; D]);
                for state in 0..D {
                    add_scaled(simd, &mut to_left, inside[right][state], &by_right[state]);
                    add_scaled(simd, &mut to_right, inside[left][state], &by_left[state]);
                }
                add_scaled(simd, &mut outside[left], factor, &to_left);
                add_scaled(simd, &mut outside[right], factor, &to_right);
            }
        }
        let wildcard = outside[self.letters];
        for letter in &mut outside[..self.letters] {
            add_scaled(simd, letter, 1.0, &wildcard);
        }
        let counts = |weights: &[f64], slopes: &[[f64; D]]| {
            weights
                .iter()
                .zip(slopes.iter().flat_map(|row| &row[..states]))
                .map(|(weight, slope)| weight * slope)
                .collect()
        };
        let counts = Rules {
            start: counts(&rules.start, &[starts]),
            letters: counts(&rules.letters, &outside),
            binary: counts(&rules.binary, &slopes),
        };
        Some((log_likelihood, counts))
    }

    /// The sum over the splits of `node` of the outer product of their parts, and its exponent.
    #[inline(always)]
    fn pairs<S: Simd, const D: usize>(
        &self,
        simd: S,
        node: usize,
        inside: &[[f64; D]],
        exponents: &[i32],
    ) -> ([[f64; D]; D], i32) {
        let exponent = |parts: &[u32; 2]| exponents[parts[0] as usize] + exponents[parts[1] as usize];
        let top = self.splits[node].iter().map(exponent).max().unwrap_or(0);
        let mut pairs = [[0.0; D]; D];
        for parts in &self.splits[node] {
            let factor = power_of_two(exponent(parts) - top);
            let (left, right) = (&inside[parts[0] as usize], &inside[parts[1] as usize]);
            for state in 0..D {
                add_scaled(simd, &mut pairs[state], factor * left[state], right);
            }
        }
        (pairs, top)
    }
}

fn padded<const D: usize>(values: &[f64], states: usize) -> Vec<[f64; D]> {
    values
        .chunks_exact(states)
        .map(|row| std::array::from_fn(|at| row.get(at).copied().unwrap_or(0.0)))
        .collect()
}

/// `total += factor * term`. Left to itself, the compiler may vectorise across rows, by gathers.
#[inline(always)]
fn add_scaled<S: Simd, const D: usize>(simd: S, total: &mut [f64; D], factor: f64, term: &[f64; D]) {
    #[inline(always)]
    fn by_vectors<S: Simd, V: SimdFloat<S, Element = f64>>(
        simd: S,
        total: &mut [f64],
        factor: f64,
        term: &[f64],
    ) {
        for part in 0..total.len() / V::LEN {
            let (total, term) = (&mut total[part * V::LEN..][..V::LEN], &term[part * V::LEN..][..V::LEN]);
            V::from_slice(simd, term).mul_add(factor, V::from_slice(simd, total)).store_slice(total);
        }
    }
    match D {
        4 => by_vectors::<S, f64x4<S>>(simd, total, factor, term),
        _ => by_vectors::<S, f64x8<S>>(simd, total, factor, term),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::weighted::grammar::inside_outside::random;
    use crate::machine::Example;
    use crate::machine::weighted::Grammar;
    use crate::symbols::Split;
    use crate::{Machine, Sample};

    #[test]
    fn counts_match_finite_differences_and_wildcards_sum_over_letters() {
        let tally = Tally::of(&Sample::from_strings(&["a", "ab", "ab", "aba", "abab"], Split::Chars));
        let slow = |rules: &Rules| {
            let grammar = Grammar::new(rules.clone(), 0.0);
            let score = |string: &[Symbol]| grammar.score(&Example::string(string));
            let any_four: f64 =
                (0..16).map(|bits| score(&[0, 1, 2, 3].map(|at| Symbol(bits >> at & 1))).exp()).sum();
            (0..3).map(|index| tally.weights[index] * score(&tally.inputs[index])).sum::<f64>()
                + any_four.ln()
        };
        for states in [1, 3, 5] {
            let mut rules = random(states, 2, 0, &mut Control::default().rng(0));
            let (mean, counts) = Chart::new(&tally, 2, 1, 3, 9).expect(&rules, &Control::default()).unwrap();
            let before = slow(&rules);
            assert!((5.0 * mean - before).abs() < 1e-9);
            rules.all_mut().step_by(2).for_each(|weight| *weight *= 1.0 + 1e-7);
            let expected: f64 = counts.all().step_by(2).sum();
            assert!(((slow(&rules) - before) / 1e-7 - expected).abs() < 1e-4);
        }
    }
}
