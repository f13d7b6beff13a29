//! Training networks by minibatch gradient descent.
//!
//! A batch is cut into shards whose gradients are computed in parallel and added in order, so the
//! result does not depend on the number of threads.

mod gradient;
mod layer;
mod optimiser;
mod recipe;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Instant;

use gradient::Shard;
use optimiser::Optimiser;
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
pub(super) use recipe::Recipe;

use crate::machine::pair::network::matrix::add;
use crate::machine::pair::network::{Network, Shape, Vocabulary};
use crate::machine::pair::{Moves, Side, Token};
use crate::symbols::Strings;
use crate::{Control, Rng};

/// The share of training over which the learning rate rises. It then falls in a line to zero.
const WARM_UP: f64 = 0.03;
/// The updates that each network makes before all of them meet again.
const ROUND: usize = 8;
/// The number of points on a learning curve.
const CURVE_POINTS: f64 = 50.0;

/// What the networks learn from. Every list has an entry for each pair.
#[derive(Clone, Copy)]
pub(super) struct Lessons<'a> {
    pub moves: &'a Moves,
    pub inputs: &'a Strings,
    pub features: &'a Strings,
    pub paths: &'a Strings<Token>,
    pub weights: &'a [f32],
}

impl Lessons<'_> {
    /// Whether some step of `pair` could have gone another way. If none could, it has no gradient.
    fn has_choice(&self, pair: usize) -> bool {
        let input = &self.inputs[pair];
        self.moves.edits().is_some()
            || (0..input.len()).any(|position| self.moves.menu(input, position).len() > 1)
    }
}

/// Several networks in training, from alternate sides.
pub(super) struct Training<'a> {
    lessons: Lessons<'a>,
    recipe: Recipe,
    trainers: Vec<Trainer>,
    /// The share of training that is done.
    done: f64,
    /// The mean log probability of a step of the training paths, as training went on.
    pub curve: Vec<f64>,
}

impl<'a> Training<'a> {
    /// Starts the networks with random parameters.
    pub fn new(lessons: Lessons<'a>, recipe: Recipe, vocabulary: Vocabulary, control: &Control) -> Self {
        let trainer =
            |index| Trainer::new(&recipe, vocabulary, Side::of_network(index), control.rng(1 + index as u64));
        Self {
            lessons,
            recipe,
            trainers: (0..recipe.networks).map(trainer).collect(),
            done: 0.0,
            curve: Vec::new(),
        }
    }

    /// The networks as they are now.
    pub fn networks(&self) -> Vec<Network> {
        self.trainers.iter().map(|trainer| trainer.network.clone()).collect()
    }

    /// Trains on `pairs` until the share `until` of all training is done. If time is too short,
    /// the learning rate follows the clock instead, so that the networks still settle.
    pub fn run(&mut self, pairs: &[usize], until: f64, control: &Control) {
        let (lessons, recipe) = (self.lessons, self.recipe);
        let pairs: Vec<usize> = pairs.iter().copied().filter(|&pair| lessons.has_choice(pair)).collect();
        self.trainers
            .iter_mut()
            .for_each(|trainer| (trainer.pairs, trainer.next) = (pairs.clone(), pairs.len()));
        let (start, from, allowed) = (Instant::now(), self.done, control.time_left());
        let (stride, mut is_hurried, mut sums) = (1.0 / recipe.updates as f64, false, Sums::default());
        while (self.done < until || is_hurried) && !pairs.is_empty() && !control.should_stop() {
            let rates: Vec<f32> = (0..ROUND)
                .map(|update| self.done + update as f64 * stride)
                .take_while(|&done| done < until)
                .map(|done| recipe.rate * ((done + stride) / WARM_UP).min(1.0 - done) as f32)
                .collect();
            let round = |trainer: &mut Trainer| {
                let in_time = rates.iter().take_while(|_| !control.should_stop());
                in_time.map(|&rate| trainer.update(lessons, &recipe, rate)).fold(Sums::default(), Sums::add)
            };
            sums =
                self.trainers.par_iter_mut().map(round).collect::<Vec<_>>().into_iter().fold(sums, Sums::add);

            let spent = allowed.map_or(0.0, |allowed| start.elapsed().div_duration_f64(allowed).min(1.0));
            let (by_work, by_clock) = (self.done + ROUND as f64 * stride, from + (until - from) * spent);
            // The first rounds say too little about the pace.
            is_hurried |= spent > 0.1 && by_clock > by_work;
            self.done = if is_hurried { by_clock } else { by_work.min(until) };
            if self.done * CURVE_POINTS >= (self.curve.len() + 1) as f64 && sums.weight > 0.0 {
                self.curve.push(sums.log_probability / sums.weight);
                sums = Sums::default();
            }
            control.progress("training", (100.0 * self.done) as u64, Some(100));
        }
    }
}

/// Over some steps of paths: the weighted sum of their log probabilities, and their total weight.
#[derive(Clone, Copy, Default)]
struct Sums {
    log_probability: f64,
    weight: f64,
}

impl Sums {
    fn add(self, other: Self) -> Self {
        Self {
            log_probability: self.log_probability + other.log_probability,
            weight: self.weight + other.weight,
        }
    }
}

/// One network in training.
struct Trainer {
    network: Network,
    side: Side,
    optimiser: Optimiser,
    shards: Vec<Shard>,
    rng: Rng,
    /// The pairs in the order of this pass, and the first not yet seen.
    pairs: Vec<usize>,
    next: usize,
}

impl Trainer {
    fn new(recipe: &Recipe, vocabulary: Vocabulary, side: Side, mut rng: Rng) -> Self {
        let network = random_network(recipe.shape, vocabulary, &mut rng);
        let shards = (0..recipe.shards).map(|_| Shard::new(recipe, &mut rng)).collect();
        Self { optimiser: Optimiser::new(&network), pairs: Vec::new(), next: 0, network, side, shards, rng }
    }

    /// Where the next pairs that hold about `room` steps lie, longest first. A small remainder joins them.
    fn next_batch(&mut self, paths: &Strings<Token>, room: usize) -> Range<usize> {
        if self.next == self.pairs.len() {
            self.pairs.shuffle(&mut self.rng);
            self.next = 0;
        }
        let (unseen, mut steps) = (&mut self.pairs[self.next..], 0);
        let fills = |&pair: &usize| {
            steps += paths[pair].len();
            steps >= room
        };
        let len = unseen.iter().position(fills).map(|last| last + 1);
        let len = len.filter(|len| unseen.len() - len > len / 2).unwrap_or(unseen.len());
        unseen[..len].sort_by_key(|&pair| Reverse(paths[pair].len()));
        self.next += len;
        self.next - len..self.next
    }

    fn update(&mut self, lessons: Lessons, recipe: &Recipe, rate: f32) -> Sums {
        let batch = self.next_batch(lessons.paths, recipe.shards * recipe.shard_steps);
        let parts = self.pairs[batch.clone()].par_chunks(batch.len().div_ceil(recipe.shards));
        let (parameters, side) = ((&self.network, self.optimiser.transposed()), self.side);
        let shards = self.shards.par_iter_mut().zip(parts);
        let sums: Vec<Sums> =
            shards.map(|(shard, pairs)| shard.compute(parameters, lessons, pairs, side)).collect();
        let (first, others) = self.shards[..sums.len()].split_first_mut().expect("a batch is not empty");
        others.iter().for_each(|other| add(&mut first.gradient, &other.gradient, 1.0));
        let sums = sums.into_iter().fold(Sums::default(), Sums::add);
        self.optimiser.step(&mut self.network, &mut first.gradient, sums.weight as f32, rate);
        sums
    }
}

fn random_network(shape: Shape, vocabulary: Vocabulary, rng: &mut Rng) -> Network {
    let mut network = Network::zeroed(shape, vocabulary);
    let layout = network.layout;
    let tables =
        [(layout.symbols, 0.5), (layout.previous, 0.5), (layout.features, 0.25), (layout.actions, 0.05)];
    let matrices = optimiser::matrices(&layout).map(|block| (block, 0.7 / (block.rows as f32).sqrt()));
    for (block, deviation) in tables.into_iter().chain(matrices) {
        network.values[block.all()].fill_with(|| 3f32.sqrt() * deviation * rng.random_range(-1.0..1.0));
    }
    network
}
