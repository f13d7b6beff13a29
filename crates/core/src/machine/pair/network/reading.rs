//! A network at work on one input. Paths share a tree, so a common prefix is computed once.

use super::matrix::{Floats, add_product, rectify, row};
use super::{GATES, Network, WINDOW};
use crate::Symbol;
use crate::machine::pair::{Moves, Side, Token};

const NONE: u32 = u32::MAX;

/// A prefix of a path.
#[derive(Clone, Copy)]
struct Prefix {
    parent: u32,
    token: Token,
    /// How many input symbols it has read.
    position: u32,
    score: f32,
    first_child: u32,
    sibling: u32,
    /// Once the decoder has run here: its row of the states, and where its choices' scores begin.
    state: u32,
    scores: u32,
}

/// What a network has computed for one input. The buffers are kept for the next.
#[derive(Default)]
pub(in crate::machine::pair) struct Reading {
    /// The input, in the network's direction.
    input: Vec<Symbol>,
    /// For each position, its part of the decoder's gates.
    contexts: Floats,
    prefixes: Vec<Prefix>,
    cells: Floats,
    outputs: Floats,
    scores: Floats,
    inputs: Floats,
    gates: Floats,
    features: Floats,
}

/// A reading in progress.
pub(in crate::machine::pair) struct Reader<'a> {
    network: &'a Network,
    moves: &'a Moves,
    side: Side,
    at: &'a mut Reading,
}

impl Reading {
    /// Reads `input` from `side`.
    pub fn start<'a>(
        &'a mut self,
        (network, moves, side): (&'a Network, &'a Moves, Side),
        input: &[Symbol],
        features: &[Symbol],
    ) -> Reader<'a> {
        self.input.clear();
        self.input.extend_from_slice(input);
        side.orient(&mut self.input);
        self.features.reset(network.shape.features);
        network.add_features(features, &mut self.features);
        self.look_ahead(network, moves);
        self.find_contexts(network, moves);

        self.cells.reset(network.shape.state);
        self.outputs.reset(network.shape.state);
        self.scores.reset(0);
        self.prefixes.clear();
        let empty = Prefix {
            parent: NONE,
            token: 0,
            position: 0,
            score: 0.0,
            first_child: NONE,
            sibling: NONE,
            state: NONE,
            scores: 0,
        };
        self.prefixes.push(empty);
        Reader { network, moves, side, at: self }
    }

    /// Leaves in `outputs` the look-ahead's summary of each suffix, the empty one first.
    fn look_ahead(&mut self, network: &Network, moves: &Moves) {
        let (layout, width) = (&network.layout, network.shape.state);
        self.inputs.reset(0);
        for position in (0..self.input.len()).rev() {
            self.inputs.push(&network.values[layout.symbols.row(moves.row(&self.input, position))]);
            self.inputs.push(&self.features);
        }
        network.map(layout.lookahead.input, &self.inputs, &mut self.gates);
        self.cells.reset(width);
        self.outputs.reset((self.input.len() + 1) * width);
        for (step, gates) in self.gates.chunks_exact_mut(GATES * width).enumerate() {
            let (last, next) = self.outputs[step * width..][..2 * width].split_at_mut(width);
            next.copy_from_slice(last);
            network.advance(layout.lookahead, gates, &mut self.cells, next);
        }
    }

    fn find_contexts(&mut self, network: &Network, moves: &Moves) {
        let (layout, positions) = (&network.layout, moves.positions(self.input.len()));
        self.inputs.reset(0);
        for position in 0..positions {
            self.inputs.push(row(&self.outputs, network.shape.state, self.input.len() - position));
            for ahead in 0..WINDOW {
                self.inputs
                    .push(&network.values[layout.symbols.row(moves.row(&self.input, position + ahead))]);
            }
            self.inputs.push(&self.features);
        }
        let mut of_context = layout.decoder.input;
        of_context.weights.rows = network.shape.context();
        network.map(of_context, &self.inputs, &mut self.contexts);
    }
}

impl Reader<'_> {
    /// The paths that a beam search finds: at most `width`, within `margin` nats of the best.
    pub fn search(&mut self, width: usize, margin: f32) -> Vec<Vec<Token>> {
        let end = self.moves.positions(self.at.input.len()) as u32;
        let (mut beam, mut finished, mut extensions) = (vec![0], Vec::<u32>::new(), Vec::new());
        let mut best_finished = f32::NEG_INFINITY;
        for depth in 0.. {
            for done in beam.extract_if(.., |&mut prefix| self.at.prefixes[prefix as usize].position == end) {
                best_finished = best_finished.max(self.at.prefixes[done as usize].score);
                finished.push(done);
            }
            if beam.is_empty() {
                break;
            }
            self.decode(&beam);
            let mut best = best_finished;
            for prefix in beam.drain(..) {
                let Prefix { position, score, scores, .. } = self.at.prefixes[prefix as usize];
                let may_insert = depth - position < self.moves.most_insertions();
                let menu = self.moves.menu(&self.at.input, position as usize);
                for (choice, step) in menu.iter().zip(&self.at.scores[scores as usize..]) {
                    let Some(token) = choice.token.filter(|_| score + step >= best - margin) else {
                        continue;
                    };
                    if may_insert || self.moves.advances(token) {
                        best = best.max(score + step);
                        extensions.push((score + step, prefix, token));
                    }
                }
            }
            extensions.retain(|extension| extension.0 >= best - margin);
            extensions.sort_by(|a, b| b.0.total_cmp(&a.0));
            beam.extend(extensions.drain(..).take(width).map(|(_, prefix, token)| self.child(prefix, token)));
        }
        let score = |&prefix: &u32| self.at.prefixes[prefix as usize].score;
        finished.sort_by(|a, b| score(b).total_cmp(&score(a)));
        finished.iter().take(width).map(|&prefix| self.path(prefix)).collect()
    }

    /// The log probability of each of `paths`, which all read the input.
    pub fn score<'p>(&mut self, paths: impl Iterator<Item = &'p [Token]>) -> Vec<f32> {
        let mut walkers: Vec<_> =
            paths.map(|path| (0, self.moves.steps(path, self.side).peekable())).collect();
        let mut unfinished = Vec::new();
        loop {
            unfinished.clear();
            unfinished.extend(walkers.iter_mut().filter_map(|(prefix, steps)| steps.peek().map(|_| *prefix)));
            if unfinished.is_empty() {
                return walkers.iter().map(|walker| self.at.prefixes[walker.0 as usize].score).collect();
            }
            self.decode(&unfinished);
            for (prefix, steps) in &mut walkers {
                *prefix = steps.next().map_or(*prefix, |token| self.child(*prefix, token));
            }
        }
    }

    fn path(&self, mut prefix: u32) -> Vec<Token> {
        let mut steps = Vec::with_capacity(self.at.input.len() + 1);
        while prefix != 0 {
            steps.push(self.at.prefixes[prefix as usize].token);
            prefix = self.at.prefixes[prefix as usize].parent;
        }
        steps.reverse();
        self.moves.path(steps, self.side)
    }

    /// The prefix that extends the decoded `parent` by `token`.
    fn child(&mut self, parent: u32, token: Token) -> u32 {
        let prefixes = &mut self.at.prefixes;
        let Prefix { position, score, scores, first_child, .. } = prefixes[parent as usize];
        let mut child = first_child;
        while child != NONE {
            if prefixes[child as usize].token == token {
                return child;
            }
            child = prefixes[child as usize].sibling;
        }
        let (choice, share) = self.moves.find(&self.at.input, position as usize, token);
        let score = score + self.at.scores[scores as usize + choice] + share;
        let position = position + u32::from(self.moves.advances(token));
        prefixes[parent as usize].first_child = prefixes.len() as u32;
        prefixes.push(Prefix {
            parent,
            token,
            position,
            score,
            first_child: NONE,
            sibling: first_child,
            state: NONE,
            scores: 0,
        });
        prefixes.len() as u32 - 1
    }

    /// Runs the decoder, in one batch, on those of `prefixes` where it has not yet run.
    fn decode(&mut self, prefixes: &[u32]) {
        let (network, at) = (self.network, &mut *self.at);
        let (layout, width) = (&network.layout, network.shape.state);
        let first = at.cells.len();
        at.inputs.reset(0);
        at.gates.reset(0);
        for &index in prefixes {
            let Prefix { parent, token, position, state: NONE, .. } = at.prefixes[index as usize] else {
                continue;
            };
            let before = at.prefixes.get(parent as usize).map(|parent| parent.state as usize);
            let action = before.map_or(layout.start(), |_| self.moves.action(token));
            at.inputs.push(&network.values[layout.previous.row(action)]);
            at.gates.push(row(&at.contexts, GATES * width, position as usize));
            at.prefixes[index as usize].state = (at.cells.len() / width) as u32;
            at.cells.push_again(before.unwrap_or(0) * width, width);
            at.outputs.push_again(before.unwrap_or(0) * width, width);
        }
        if at.gates.is_empty() {
            return;
        }
        let of_previous =
            &network.values[layout.decoder.input.weights.all()][network.shape.context() * GATES * width..];
        add_product(&mut at.gates, &at.inputs, of_previous, GATES * width);
        network.advance(layout.decoder, &mut at.gates, &mut at.cells[first..], &mut at.outputs[first..]);
        network.map(layout.hidden, &at.outputs[first..], &mut at.inputs);
        rectify(&mut at.inputs);

        let mut next = first / width;
        for &index in prefixes {
            let prefix = &mut at.prefixes[index as usize];
            if prefix.state as usize == next {
                let menu = self.moves.menu(&at.input, prefix.position as usize);
                let hidden = row(&at.inputs, network.shape.hidden, next - first / width);
                prefix.scores = network.choose(hidden, menu, &mut at.scores) as u32;
                next += 1;
            }
        }
    }
}
