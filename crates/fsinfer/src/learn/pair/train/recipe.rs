//! The sizes and rates of training, which follow the size of the data.

use super::Lessons;
use crate::learn::pair::Ensemble;
use crate::machine::pair::network::matrix::LANES;
use crate::machine::pair::network::{Layout, Shape, Vocabulary};

/// The steps in a lexicon of a few thousand words. Other sizes are scaled from its recipe.
const SMALL: f64 = 30_000.0;
const SMALL_WIDTH: f64 = 64.0;
const WIDEST: usize = 160;
/// The multiplications spent for each step of the paths, counting forward passes only.
const WORK_PER_STEP: f64 = 4.5e6;
/// Work follows the number of steps only within this range.
const PAID_STEPS: (f64, f64) = (10_000.0, 2_000_000.0);
/// Edits are harder to learn than chunks, and no n-gram helps, so they get this much more work.
const EDIT_FACTOR: f64 = 4.0;
/// A tiny sample is learned within this many passes.
const MOST_PASSES: f64 = 120.0;
const EMBEDDING: usize = 32;
const SHARD_STEPS: usize = 384;

/// How to train.
#[derive(Clone, Copy, Debug)]
pub(in crate::learn::pair) struct Recipe {
    pub networks: usize,
    pub shape: Shape,
    /// The number of updates of each network.
    pub updates: usize,
    /// The shards in a batch, and about how many steps of paths each holds.
    pub shards: usize,
    pub shard_steps: usize,
    /// The peak learning rate.
    pub rate: f32,
    /// The share of a layer's inputs that is dropped.
    pub dropout: f32,
    /// The share of input symbols that pass for unknown ones.
    pub disguise: f32,
}

impl Recipe {
    /// What suits `lessons`, where `options` leave it open. Little data gets several narrow
    /// networks and much dropout; much data gets two wide ones.
    pub fn new(options: &Ensemble, lessons: Lessons) -> Self {
        let pairs = (0..lessons.paths.len()).filter(|&pair| lessons.has_choice(pair));
        let steps = pairs.clone().map(|pair| lessons.paths[pair].len()).sum::<usize>().max(1) as f64;
        let (size, edits) = (steps / SMALL, lessons.moves.edits().is_some());
        let suited = SMALL_WIDTH * size.powf(0.2) * if edits { 1.15 } else { 1.0 };
        let suited = ((suited / LANES as f64).round() as usize * LANES).clamp(LANES, WIDEST);
        let state = options.width.map_or(suited, |width| width.next_multiple_of(LANES));
        let embedding = EMBEDDING.min(state);
        let shape =
            Shape { embedding, features: if edits { embedding } else { 0 }, state, hidden: 2 * state };
        let networks = if (0.02..2.5).contains(&size) { 4 } else { 2 };

        let work =
            WORK_PER_STEP * steps.clamp(PAID_STEPS.0, PAID_STEPS.1) * if edits { EDIT_FACTOR } else { 1.0 };
        let affordable = work / (networks as f64 * steps * multiplications(shape));
        let passes = options.passes.unwrap_or(affordable.clamp(1.0, MOST_PASSES));
        let (shards, shard_steps) = ((size.sqrt().clamp(1.0, 8.0) / 1.4).ceil() as usize, SHARD_STEPS);
        let batches = (steps / (shards * shard_steps) as f64).clamp(1.0, pairs.count().max(1) as f64);
        Self {
            networks: options.networks.unwrap_or(networks),
            shape,
            updates: (passes * batches).ceil() as usize,
            shards,
            shard_steps,
            rate: (0.015 * size.max(1.0).powf(-0.15)) as f32,
            dropout: (0.15 * size.powf(-0.4)).min(0.2) as f32,
            disguise: if edits { 0.03 } else { 0.0 },
        }
    }
}

/// What one step costs a network of `shape`.
fn multiplications(shape: Shape) -> f64 {
    let layout = Layout::new(shape, Vocabulary { symbols: 0, actions: 0, features: 0 });
    layout.parameters() as f64
}
