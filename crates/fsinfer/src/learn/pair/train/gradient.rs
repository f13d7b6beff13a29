//! The gradient of the cross-entropy of some paths.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rand::{RngExt, SeedableRng};

use super::layer::{Dropout, Parameters, Unrolled, map_backward};
use super::{Lessons, Recipe, Sums};
use crate::machine::pair::network::matrix::{Floats, add, add_scaled, load, rectify, row, row_mut, update};
use crate::machine::pair::network::{Network, WINDOW, exp};
use crate::machine::pair::{Moves, Side};
use crate::symbols::Strings;
use crate::{Rng, Symbol};

/// Slopes smaller than this, relative to the pair's weight, are not passed back.
const NEGLIGIBLE: f32 = 1e-3;

/// Where a part of a layer's input comes from, and so where its slope goes.
#[derive(Clone, Copy)]
enum Source {
    /// The parameters from this index: a symbol's or an action's vector.
    Vector(usize),
    /// This row of the look-ahead's outputs.
    Summary(usize),
    /// The features of this sequence.
    Features(usize),
}

/// One step of one path.
#[derive(Clone, Copy, Default)]
struct Target {
    sequence: usize,
    position: usize,
    choice: usize,
    weight: f32,
}

/// The buffers with which one thread computes a gradient.
pub(super) struct Shard {
    pub gradient: Floats,
    rng: Rng,
    disguise: f32,
    /// The inputs, in the network's direction.
    inputs: Strings,
    /// For each sequence, the sum of its features' vectors; later its slope.
    features: Floats,
    lookahead: Unrolled,
    decoder: Unrolled,
    /// For each of those two layers, where each part of its inputs lies and comes from.
    wiring: [Vec<(usize, Source)>; 2],
    targets: Vec<Target>,
    hidden: Floats,
    hidden_dropout: Dropout,
    scores: Floats,
    slopes: Floats,
}

impl Shard {
    pub fn new(recipe: &Recipe, rng: &mut Rng) -> Self {
        let [gradient, features, hidden, scores, slopes] = Default::default();
        Self {
            lookahead: Unrolled::new(Dropout::new(recipe.dropout / 2.0, rng)),
            decoder: Unrolled::new(Dropout::new(recipe.dropout, rng)),
            hidden_dropout: Dropout::new(recipe.dropout, rng),
            rng: Rng::from_rng(rng),
            disguise: recipe.disguise,
            inputs: Strings::default(),
            wiring: Default::default(),
            targets: Vec::new(),
            gradient,
            features,
            hidden,
            scores,
            slopes,
        }
    }

    /// Sets the gradient for `pairs`.
    pub fn compute(&mut self, parameters: Parameters, lessons: Lessons, pairs: &[usize], side: Side) -> Sums {
        let (network, transposed) = parameters;
        let layout = &network.layout;
        self.read(network, lessons, pairs, side);
        self.wire_lookahead(network, lessons.moves);
        self.wire_decoder(network, lessons, pairs, side);

        self.lookahead.inputs.reset(self.lookahead.packing.rows() * layout.lookahead.input.weights.rows);
        gather(&mut self.lookahead.inputs, &self.wiring[0], network, &[], &self.features);
        self.lookahead.forward(network, layout.lookahead, &mut self.rng);
        self.decoder.inputs.reset(self.decoder.packing.rows() * layout.decoder.input.weights.rows);
        gather(&mut self.decoder.inputs, &self.wiring[1], network, &self.lookahead.outputs, &self.features);
        self.decoder.forward(network, layout.decoder, &mut self.rng);
        self.hidden_dropout.draw(&mut self.decoder.outputs, &mut self.rng);
        network.map(layout.hidden, &self.decoder.outputs, &mut self.hidden);
        rectify(&mut self.hidden);

        self.gradient.reset(network.values.len());
        let sums = self.judge(network, lessons.moves);

        map_backward(transposed, layout.hidden, &mut self.decoder.outputs, &self.hidden, &mut self.gradient);
        self.hidden_dropout.repeat(&mut self.decoder.outputs);
        self.decoder.backward(parameters, layout.decoder, &mut self.gradient);
        self.lookahead.outputs.fill(0.0);
        self.features.fill(0.0);
        let sinks = [&mut self.gradient[..], &mut self.lookahead.outputs, &mut self.features];
        scatter(&self.decoder.inputs, &self.wiring[1], network, sinks);
        self.lookahead.backward(parameters, layout.lookahead, &mut self.gradient);
        scatter(
            &self.lookahead.inputs,
            &self.wiring[0],
            network,
            [&mut self.gradient, &mut [], &mut self.features],
        );
        for (sequence, &pair) in pairs.iter().enumerate() {
            for feature in &lessons.features[pair] {
                let slopes = row(&self.features, network.shape.features, sequence);
                add(&mut self.gradient[layout.features.row(feature.0)], slopes, 1.0);
            }
        }
        sums
    }

    /// Takes in the pairs' inputs and features. Under edits a few symbols pass for unknown ones,
    /// so that the network learns what to do with those.
    fn read(&mut self, network: &Network, lessons: Lessons, pairs: &[usize], side: Side) {
        self.inputs = lessons.inputs.select(pairs);
        self.features.reset(0);
        for (sequence, &pair) in pairs.iter().enumerate() {
            let span = self.inputs.span(sequence);
            side.orient(&mut self.inputs.items_mut()[span]);
            network.add_features(&lessons.features[pair], self.features.grow(network.shape.features));
        }
        if self.disguise > 0.0 {
            for symbol in self.inputs.items_mut() {
                if self.rng.random::<f32>() < self.disguise {
                    *symbol = Symbol(u32::MAX / 2);
                }
            }
        }
    }

    fn wire_lookahead(&mut self, network: &Network, moves: &Moves) {
        let (layout, packing, wiring) = (&network.layout, &mut self.lookahead.packing, &mut self.wiring[0]);
        packing.arrange(self.inputs.iter().map(<[_]>::len));
        wiring.clear();
        for (sequence, input) in self.inputs.iter().enumerate() {
            for position in 0..input.len() {
                let at =
                    packing.row(sequence, input.len() - 1 - position) * layout.lookahead.input.weights.rows;
                wiring.push((at, Source::Vector(layout.symbols.row(moves.row(input, position)).start)));
                if network.shape.features > 0 {
                    wiring.push((at + network.shape.embedding, Source::Features(sequence)));
                }
            }
        }
    }

    fn wire_decoder(&mut self, network: &Network, lessons: Lessons, pairs: &[usize], side: Side) {
        let (layout, shape, moves) = (&network.layout, network.shape, lessons.moves);
        let (packing, wiring) = (&mut self.decoder.packing, &mut self.wiring[1]);
        packing.arrange(pairs.iter().map(|&pair| moves.steps(&lessons.paths[pair], side).count()));
        self.targets.resize(packing.rows(), Target::default());
        wiring.clear();
        for (sequence, (&pair, input)) in pairs.iter().zip(self.inputs.iter()).enumerate() {
            let (mut position, mut previous) = (0, layout.start());
            for (step, token) in moves.steps(&lessons.paths[pair], side).enumerate() {
                let row = packing.row(sequence, step);
                let at = row * layout.decoder.input.weights.rows;
                if position < input.len() {
                    wiring.push((
                        at,
                        Source::Summary(self.lookahead.packing.row(sequence, input.len() - 1 - position)),
                    ));
                }
                for ahead in 0..WINDOW {
                    let vector = layout.symbols.row(moves.row(input, position + ahead)).start;
                    wiring.push((at + shape.state + ahead * shape.embedding, Source::Vector(vector)));
                }
                if shape.features > 0 {
                    wiring.push((at + shape.context() - shape.features, Source::Features(sequence)));
                }
                wiring.push((at + shape.context(), Source::Vector(layout.previous.row(previous).start)));
                let (choice, _) = moves.find(input, position, token);
                self.targets[row] = Target { sequence, position, choice, weight: lessons.weights[pair] };
                (position, previous) = (position + usize::from(moves.advances(token)), moves.action(token));
            }
        }
    }

    /// The output layer, forwards and back: replaces the hidden layer's sums by their slopes.
    fn judge(&mut self, network: &Network, moves: &Moves) -> Sums {
        let (actions, width) = (network.layout.actions, network.shape.hidden);
        let mut sums = Sums::default();
        dispatch!(Level::new(), simd => for (index, target) in self.targets.iter().enumerate() {
            let (hidden, menu) = (row_mut(&mut self.hidden, width, index), moves.menu(&self.inputs[target.sequence], target.position));
            self.scores.reset(0);
            network.choose(hidden, menu, &mut self.scores);
            sums.log_probability += f64::from(target.weight * self.scores[target.choice]);
            sums.weight += f64::from(target.weight);

            update(simd, &mut self.scores, #[inline(always)] |score, _| exp(score));
            self.scores[target.choice] -= 1.0;
            self.slopes.reset(width);
            for (index, choice) in menu.iter().enumerate() {
                if self.scores[index].abs() > NEGLIGIBLE {
                    let (vector, slope) = (actions.row(choice.action), target.weight * self.scores[index]);
                    add_scaled(simd, &mut self.slopes, &network.values[vector.clone()], slope);
                    add_scaled(simd, &mut self.gradient[vector], hidden, slope);
                }
            }
            let zero = f32x16::splat(simd, 0.0);
            update(simd, hidden, #[inline(always)] |unit, at| unit.simd_gt(zero).select(load(simd, &self.slopes, at), zero));
        });
        sums
    }
}

impl Source {
    /// Which of the parameters, the look-ahead's outputs and the features holds it, and where.
    #[inline(always)]
    fn place(self, network: &Network) -> (usize, std::ops::Range<usize>) {
        let shape = network.shape;
        match self {
            Self::Vector(start) => (0, start..start + shape.embedding),
            Self::Summary(row) => (1, row * shape.state..(row + 1) * shape.state),
            Self::Features(row) => (2, row * shape.features..(row + 1) * shape.features),
        }
    }
}

fn gather(
    inputs: &mut [f32],
    wiring: &[(usize, Source)],
    network: &Network,
    summaries: &[f32],
    features: &[f32],
) {
    let stores = [&network.values[..], summaries, features];
    dispatch!(Level::new(), simd => for &(at, source) in wiring {
        let (store, place) = source.place(network);
        add_scaled(simd, &mut inputs[at..at + place.len()], &stores[store][place], 1.0);
    });
}

fn scatter(slopes: &[f32], wiring: &[(usize, Source)], network: &Network, stores: [&mut [f32]; 3]) {
    dispatch!(Level::new(), simd => for &(at, source) in wiring {
        let (store, place) = source.place(network);
        add_scaled(simd, &mut stores[store][place], &slopes[at..], 1.0);
    });
}
