//! Alignment of pairs by EM: each input symbol emits a chunk of output symbols, perhaps empty.
//!
//! Every path through a pair has one step for each input symbol, so EM has no bias towards long
//! chunks. The result depends neither on the order of the pairs nor on the number of threads.
//!
//! ```
//! use fsinfer::{Control, Sample, align, symbols::Split};
//!
//! let rows = [("ax", "A K S"), ("a", "A"), ("xa", "K S A")];
//! let sample = Sample::from_pairs(&rows, Split::Chars, Split::Spaces);
//! let steps = align::steps(&sample, &Control::default())?;
//! assert_eq!(steps[0].iter().map(|step| step.outputs).collect::<Vec<_>>(), [1, 2]);
//! # Ok::<(), fsinfer::Error>(())
//! ```

mod edit;
mod em;
mod grid;
#[cfg(test)]
mod tests;

pub(crate) use edit::{Edit, cheapest_edits};
use rayon::prelude::*;
use serde::Serialize;

use crate::sample::{Step, write_alignment};
use crate::symbols::{Form, Strings};
use crate::{Control, Error, Result, Sample};

/// The most symbols on either side of a pair.
pub const MAX_PAIR_LENGTH: usize = 10_000;
/// The pairs whose text is written at a time.
const BATCH: usize = 1 << 14;

/// A pair and its alignment, as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Aligned {
    /// The input.
    pub input: String,
    /// The output.
    pub output: String,
    /// The steps, as [`write_alignment`] spells them.
    pub alignment: String,
}

/// The [`steps`] of every pair of `sample`, as text, in the sample's order. Unlike that
/// function, it fails if `control` says to stop before every pair is reached.
pub fn aligned<'a>(sample: &'a Sample, control: &Control) -> Result<impl Iterator<Item = Aligned> + use<'a>> {
    let steps = steps_until(sample, control, control)?;
    let (inputs, outputs) = sample.pairs()?;
    let text = move |row: usize| Aligned {
        input: inputs.text(row),
        output: outputs.text(row),
        alignment: write_alignment(
            &steps[row],
            (&inputs[row], inputs.alphabet()),
            (&outputs[row], outputs.alphabet()),
        ),
    };
    let batch = move |first: usize| -> Vec<Aligned> {
        (first..sample.len().min(first + BATCH)).into_par_iter().map(&text).collect()
    };
    Ok((0..sample.len()).step_by(BATCH).flat_map(batch))
}

/// How every pair of `sample` lines up, over the sample's own symbols.
///
/// Each step reads one input symbol, except that an empty input with a non-empty output has one
/// step that reads nothing. Characters are aligned through their decomposed letters and marks.
/// When `control` says to stop, the remaining rounds of EM are skipped, and every pair is still aligned.
pub fn steps(sample: &Sample, control: &Control) -> Result<Strings<Step>> {
    steps_until(sample, control, &Control::default())
}

/// EM heeds `control`, and the search for each pair's path heeds `deadline`.
fn steps_until(sample: &Sample, control: &Control, deadline: &Control) -> Result<Strings<Step>> {
    check_lengths(sample)?;
    let (inputs, outputs) = sample.pairs()?;
    let decomposed = inputs.decomposed();
    let aligner = em::Aligner { inputs: &decomposed.strings, outputs: &outputs.strings };
    let lengths = aligner.best_paths(&aligner.estimate(control), deadline);
    if lengths.items().len() < decomposed.strings.items().len() {
        return Err(Error::Stopped);
    }
    let pieces: Vec<usize> =
        inputs.alphabet().names().map(|name| Form::Nfd.apply(name).chars().count()).collect();
    let mut steps = Strings::default();
    for (row, mut lengths) in lengths.iter().enumerate() {
        steps.push_with(|steps| {
            if inputs[row].is_empty() && !outputs[row].is_empty() {
                steps.push(Step { inputs: 0, outputs: outputs[row].len() as u32 });
            }
            let is_whole = lengths.len() == inputs[row].len();
            for symbol in &inputs[row] {
                let (own, rest) = lengths.split_at(if is_whole { 1 } else { pieces[symbol.index()] });
                steps.push(Step { inputs: 1, outputs: own.iter().sum() });
                lengths = rest;
            }
        });
    }
    Ok(steps)
}

/// Fails if a pair of `sample` is longer than [`MAX_PAIR_LENGTH`].
pub(crate) fn check_lengths(sample: &Sample) -> Result<()> {
    let (inputs, outputs) = sample.pairs()?;
    let length = |row: usize| inputs[row].len().max(outputs[row].len());
    match (0..sample.len()).find(|&row| length(row) > MAX_PAIR_LENGTH) {
        Some(row) => Err(Error::Limit(format!(
            "{}: a side of this pair has {} symbols, and alignment takes at most {MAX_PAIR_LENGTH}; \
             cut it into shorter pairs",
            sample.place(&[row]),
            length(row)
        ))),
        None => Ok(()),
    }
}

/// For each symbol of each input, the length of the chunk that it emits.
///
/// A row's lengths add up to its output's, unless its input is empty. When time is short, rounds of
/// EM are skipped, and then some rows of a large sample get no lengths.
pub(crate) fn chunk_lengths(inputs: &Strings, outputs: &Strings, control: &Control) -> Strings<u32> {
    let aligner = em::Aligner { inputs, outputs };
    let weights = aligner.estimate(control);
    // Learning from the paths takes a little longer than finding them.
    aligner.best_paths(&weights, &control.share(0.45))
}
