//! Weights over substitutions, deletions and insertions, summed over the alignments of a pair.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Weights;
use super::scaled::{NOTHING, add_product, dot, logarithm, power_of_two, rescale};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::Arc;
use crate::symbols::Alphabet;
use crate::{Result, Symbol};

/// A bi-symbol: a substitution, a deletion or an insertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    /// The symbol read.
    pub input: Option<Symbol>,
    /// The symbol written.
    pub output: Option<Symbol>,
}

impl Edit {
    /// The edits that end after `i` symbols of `input` and `j` of `output`, each with the point
    /// where it starts.
    pub fn arriving(
        input: &[Symbol],
        output: &[Symbol],
        (i, j): (usize, usize),
    ) -> impl Iterator<Item = (Self, (usize, usize))> + use<> {
        let (x, y) = (input[..i].last().copied(), output[..j].last().copied());
        let edits = [x.and(y).map(|_| (x, y)), x.map(|_| (x, None)), y.map(|_| (None, y))];
        edits.into_iter().flatten().map(move |(input, output)| {
            (Self { input, output }, (i - usize::from(input.is_some()), j - usize::from(output.is_some())))
        })
    }

    /// How many symbols it takes, on both sides together.
    pub fn size(self) -> usize {
        self.input.iter().chain(&self.output).count()
    }

    pub(super) fn of(arc: &Arc) -> Self {
        Self { input: arc.input, output: arc.effect.output.first().copied() }
    }
}

/// [`Weights`] whose labels are edits. Edits that are not listed weigh nothing.
#[derive(Clone, Debug)]
pub struct EditWeights {
    pub(super) edits: Vec<Edit>,
    pub(super) weights: Weights,
    labels: FxHashMap<Edit, usize>,
}

impl EditWeights {
    /// `weights`, with one matrix for each of `edits`. Matrices of zeros are not kept.
    pub fn new(edits: &[Edit], weights: &Weights) -> Self {
        assert_eq!(edits.len(), weights.matrices().len());
        let used =
            edits.iter().zip(weights.matrices()).filter(|(_, matrix)| matrix.iter().any(|&w| w != 0.0));
        let (edits, matrices): (Vec<Edit>, Vec<&[f64]>) = used.unzip();
        let weights = Weights {
            initial: weights.initial.clone(),
            arcs: matrices.concat(),
            stops: weights.stops.clone(),
        };
        Self { labels: edits.iter().copied().zip(0..).collect(), edits, weights }
    }

    pub(super) fn matrix(&self, edit: Edit) -> Option<&[f64]> {
        self.labels.get(&edit).map(|&label| self.weights.matrix(label))
    }

    /// The logarithm of the sum over all alignments of a pair, clipped at zero.
    /// O(|input| × |output| × states²).
    pub fn log_weight(&self, input: &[Symbol], output: &[Symbol]) -> f64 {
        self.log_weight_of_size(input, output, input.len() + output.len())
    }

    /// The same sum over every pair of a prefix of `input` and one of `output` that has `size` symbols.
    pub(super) fn log_weight_of_size(&self, input: &[Symbol], output: &[Symbol], size: usize) -> f64 {
        let states = self.weights.states();
        // Two rows of the grid, each cell with its own exponent.
        let cell = |i: usize, j: usize| 2 * j + i % 2;
        let mut vectors = vec![0.0; 2 * (output.len() + 1) * states];
        let mut exponents = vec![NOTHING; 2 * (output.len() + 1)];
        let (mut vector, mut ends) = (vec![0.0; states], Vec::new());
        for (i, j) in (0..=input.len()).flat_map(|i| (0..=output.len().min(size - i)).map(move |j| (i, j))) {
            let mut sources = [None; 3];
            let live = Edit::arriving(input, output, (i, j))
                .filter(|(_, (i, j))| exponents[cell(*i, *j)] != NOTHING);
            for (source, (edit, (i, j))) in sources.iter_mut().zip(live) {
                *source = self.matrix(edit).map(|matrix| (cell(i, j), matrix));
            }
            let mut top = sources.iter().flatten().map(|source| exponents[source.0]).max().unwrap_or(NOTHING);
            vector.fill(0.0);
            if i + j == 0 {
                vector.copy_from_slice(&self.weights.initial);
                top = 0;
            }
            for (from, matrix) in sources.into_iter().flatten() {
                let factor = power_of_two(exponents[from] - top);
                add_product(&mut vector, factor, &vectors[from * states..][..states], matrix);
            }
            exponents[cell(i, j)] = rescale(&mut vector, top);
            vectors[cell(i, j) * states..][..states].copy_from_slice(&vector);
            if i + j == size {
                ends.push((dot(&vector, &self.weights.stops), exponents[cell(i, j)]));
            }
        }
        ends.retain(|end| end.0 != 0.0);
        let top = ends.iter().map(|end| end.1).max().unwrap_or(0);
        logarithm(ends.iter().map(|&(weight, exponent)| weight * power_of_two(exponent - top)).sum(), top)
    }

    /// The two sides that `labels` spell.
    pub(super) fn spell(&self, labels: &[usize]) -> (Vec<Symbol>, Vec<Symbol>) {
        let edits = labels.iter().map(|&label| self.edits[label]);
        (
            edits.clone().filter_map(|edit| edit.input).collect(),
            edits.filter_map(|edit| edit.output).collect(),
        )
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.value(&self.edits);
        self.weights.save(out);
    }

    pub(super) fn load(input: &mut Reader, inputs: &Alphabet, outputs: &Alphabet) -> Result<Self> {
        let edits: Vec<Edit> = input.value()?;
        let is_valid = |edit: &Edit| {
            edit.size() > 0 && inputs.covers(edit.input.as_slice()) && outputs.covers(edit.output.as_slice())
        };
        ensure(edits.iter().all(is_valid), "an arc has no symbol of its alphabets")?;
        let loaded = Self::new(&edits, &Weights::load(input, edits.len())?);
        ensure(loaded.labels.len() == edits.len(), "a label is repeated or unused")?;
        Ok(loaded)
    }
}
