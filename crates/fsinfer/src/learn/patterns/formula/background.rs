//! How much of all strings each class takes up, which prices a formula by the size principle.
//!
//! Labels alone cannot tell a rare class's true condition from a looser one that no other string
//! happens to meet. But a string of a class that takes up a share p is 1/p times likelier to be
//! drawn as an example of that class, so the tighter condition gives the strings a shorter code.

use rand::seq::IndexedRandom;

use super::corpus::Corpus;
use crate::machine::formula::Product;
use crate::sample::Class;
use crate::{Rng, Symbol};

/// Longer strings count as having this length.
const MAX_LENGTH: usize = 100;

/// For each length, the number of strings that are not accepted, and that are.
pub(super) struct Census(Vec<[f64; 2]>);

impl Census {
    pub fn new(corpus: &Corpus, accepted: &[u64]) -> Self {
        let longest = corpus.strings.last().map_or(0, |string| string.0.len());
        let mut counts = vec![[0.0; 2]; longest.min(MAX_LENGTH) + 1];
        for (index, string) in corpus.strings.iter().enumerate() {
            counts[string.0.len().min(MAX_LENGTH)][(accepted[index / 64] >> (index % 64) & 1) as usize] +=
                1.0;
        }
        Self(counts)
    }

    /// The number of lengths.
    pub fn steps(&self) -> usize {
        self.0.len()
    }
}

/// Strings whose symbols are drawn independently.
#[derive(Clone)]
pub(super) struct Background {
    frequencies: Vec<f64>,
    /// The nats of the frequencies, and of a corpus's symbols under them.
    base: f64,
}

impl Background {
    /// Even frequencies, and those of either class and of both.
    pub fn candidates(corpus: &Corpus) -> Vec<Self> {
        let mut uses = vec![[0.0; 2]; corpus.alphabet];
        for &(string, is_marked) in &corpus.strings {
            string.iter().for_each(|symbol| uses[symbol.index()][usize::from(is_marked)] += 1.0);
        }
        let candidate = |[first, second]: [f64; 2]| {
            let weights = uses.iter().map(|uses| first * uses[0] + second * uses[1] + 0.5);
            let total: f64 = weights.clone().sum();
            let frequencies: Vec<f64> = weights.map(|weight| weight / total).collect();
            let symbols: f64 =
                uses.iter().zip(&frequencies).map(|(uses, share)| -(uses[0] + uses[1]) * share.ln()).sum();
            let parameters = f64::max(first, second)
                * 0.5
                * uses.len() as f64
                * (total / uses.len().max(1) as f64).ln_1p();
            Self { frequencies, base: symbols + parameters }
        };
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(candidate).into()
    }

    fn chances(&self, product: &Product) -> Vec<f64> {
        let mut chances = vec![0.0; product.width];
        product.kinds.iter().zip(&self.frequencies).for_each(|(&kind, frequency)| chances[kind] += frequency);
        chances
    }

    /// For each length below `lengths`, the shares of strings that `product` rejects and accepts.
    fn shares(&self, product: &Product, lengths: usize) -> Vec<[f64; 2]> {
        let chances = self.chances(product);
        let (mut now, mut next) = (vec![0.0; product.classes.len()], vec![0.0; product.classes.len()]);
        now[0] = 1.0;
        let step = |_| {
            let mut shares = [0.0; 2];
            next.fill(0.0);
            for (state, &mass) in now.iter().enumerate().filter(|state| *state.1 > 0.0) {
                shares[usize::from(product.classes[state] == Class::ACCEPT)] += mass;
                let targets = product.row(state).iter().zip(&chances);
                targets.for_each(|(&target, chance)| next[target as usize] += mass * chance);
            }
            std::mem::swap(&mut now, &mut next);
            shares
        };
        (0..lengths).map(step).collect()
    }

    /// For each side of `product`, the mean log of its share, at the lengths of its strings.
    pub fn log_shares(&self, product: &Product, census: &Census) -> [f64; 2] {
        self.sides(product, census).map(|(cost, strings)| cost / strings.max(1.0))
    }

    /// The nats of the strings, given the side of `product` that each is on.
    pub fn cost(&self, product: &Product, census: &Census) -> f64 {
        self.base + self.sides(product, census).iter().map(|side| side.0).sum::<f64>()
    }

    fn sides(&self, product: &Product, census: &Census) -> [(f64, f64); 2] {
        let shares = self.shares(product, census.steps());
        [0, 1].map(|side| {
            let lengths = shares.iter().zip(&census.0).filter(|length| length.0[side] > 0.0);
            lengths.fold((0.0, 0.0), |sum, (shares, counts)| {
                (sum.0 + counts[side] * shares[side].ln(), sum.1 + counts[side])
            })
        })
    }

    /// A string of `class` for each of `lengths` that has any, drawn by its chance.
    pub fn draw(
        &self,
        product: &Product,
        class: Class,
        lengths: &[usize],
        rng: &mut Rng,
    ) -> Vec<Vec<Symbol>> {
        let chances = self.chances(product);
        // For each number of further symbols and each state, the chance of ending in the class.
        let mut ahead: Vec<Vec<f64>> =
            vec![product.classes.iter().map(|&own| f64::from(own == class)).collect()];
        for left in 0..lengths.iter().copied().max().unwrap_or(0).min(MAX_LENGTH) {
            let sum = |state| {
                product
                    .row(state)
                    .iter()
                    .zip(&chances)
                    .map(|(&to, chance)| chance * ahead[left][to as usize])
                    .sum()
            };
            ahead.push((0..product.classes.len()).map(sum).collect());
        }
        let mut by_kind = vec![Vec::new(); product.width];
        product.kinds.iter().enumerate().for_each(|(symbol, &kind)| by_kind[kind].push(Symbol::new(symbol)));
        let kinds: Vec<usize> = (0..product.width).collect();
        let string = |&length: &usize| {
            let mut state = 0;
            let symbol = |left: usize| {
                let row = product.row(state);
                let kind = *kinds
                    .choose_weighted(rng, |&kind| chances[kind] * ahead[left][row[kind] as usize])
                    .ok()?;
                state = row[kind] as usize;
                by_kind[kind].choose_weighted(rng, |symbol| self.frequencies[symbol.index()]).ok().copied()
            };
            (0..length.min(MAX_LENGTH)).rev().map(symbol).collect()
        };
        lengths.iter().filter_map(string).collect()
    }
}
