//! The verbs of an SDT, and its saved form.

use std::ops::ControlFlow;

use super::{KIND, Product, Sdt, State, factors};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::Graph;
use crate::machine::{
    Abilities, Answer, Description, Difference, Direction, Example, Query, Size, Translation,
};
use crate::symbols::Spelling;
use crate::{Error, Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) fn load(reader: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    let (probabilistic, initial, states): (bool, Product, Vec<State>) = reader.value()?;
    let outputs =
        &signature.output.as_ref().ok_or_else(|| damaged("a transducer has no output symbols"))?.alphabet;
    let is_spelled =
        |product: &Product| product.factors().iter().all(|set| set.members().all(|m| outputs.covers(m)));
    ensure(is_spelled(&initial), "an output symbol is unknown")?;
    for state in &states {
        ensure(state.edges.is_sorted_by(|a, b| a.0 < b.0), "transitions are out of order")?;
        for (step, next) in state.steps() {
            ensure(is_spelled(&step.output), "an output symbol is unknown")?;
            ensure(step.probability > 0.0 && step.probability <= 1.0, "a probability is out of range")?;
            let fits = |(letter, target): (Symbol, StateId)| {
                signature.input.alphabet.covers(&[letter]) && target.index() < states.len()
            };
            ensure(next.is_none_or(fits), "a transition is out of range")?;
        }
    }
    Ok(Box::new(Sdt { probabilistic, ..Sdt::new(initial, states) }))
}

pub(super) fn output_spelling(signature: &Signature) -> &Spelling {
    signature.output.as_ref().unwrap_or(&signature.input)
}

impl Sdt {
    /// The likeliest translations, or else the first in dictionary order.
    fn outputs(&self, input: &[Symbol], nbest: Option<usize>) -> Option<Vec<Translation>> {
        let Some(most) = nbest else {
            let steps = self.path(StateId(0), input).ok()?;
            let mut best = Vec::with_capacity(2 * input.len());
            self.initial
                .factors()
                .iter()
                .chain(factors(&steps))
                .for_each(|set| best.extend_from_slice(set.likeliest()));
            return Some(vec![best.into()]);
        };
        let translations = self.translations(input)?;
        if self.probabilistic {
            let scored = |(output, chance)| Translation { output, probability: Some(chance), certain: None };
            return Some(translations.likeliest(most.max(1)).into_iter().map(scored).collect());
        }
        let mut first = Vec::new();
        translations.each(|output| {
            first.push(output.to_vec().into());
            if first.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        Some(first)
    }

    /// The natural log of the joint probability of a pair, if it is accepted.
    fn log_probability(&self, input: &[Symbol], output: &[Symbol]) -> Option<f64> {
        let (mut rest, mut total) = self.initial.strip_scored(output)?;
        for step in self.path(StateId(0), input).ok()? {
            let (after, score) = step.output.strip_scored(rest)?;
            (rest, total) = (after, total + score + step.probability.ln());
        }
        rest.is_empty().then_some(total)
    }
}

impl Machine for Sdt {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn size(&self) -> Size {
        Size {
            states: self.states.len(),
            transitions: self.states.iter().map(|state| state.edges.len()).sum(),
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: self.probabilistic, reverse: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        out.value(&(self.probabilistic, &self.initial, &self.states));
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        match query.direction {
            Direction::Forward => match self.outputs(query.input, query.nbest) {
                Some(outputs) => Answer::Outputs(outputs),
                None => Answer::None(self.refusal(query.input, signature)),
            },
            Direction::Reverse => match self.inputs(query.input, query.nbest.unwrap_or(1)) {
                inputs if inputs.is_empty() => Answer::None("no input has this output".into()),
                inputs => Answer::Outputs(inputs),
            },
        }
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        let score = if self.probabilistic {
            self.log_probability(example.input, example.output)
        } else {
            self.accepts(example.input, example.output).then_some(0.0)
        };
        score.unwrap_or(f64::NEG_INFINITY)
    }

    fn sample(&self, rng: &mut Rng, _signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        if self.states.is_empty() {
            return Err(Error::Data("the model accepts no pair, so there is nothing to draw".into()));
        }
        let mut output = Vec::new();
        self.initial.draw(rng, &mut output);
        let (input, rest) = self.draw_from(StateId(0), rng)?;
        output.extend(rest);
        Ok(Example::pair(input, output))
    }

    fn describe(&self, signature: &Signature) -> Description {
        self.description(signature)
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        Ok(self.to_graph(&signature.input.alphabet, &output_spelling(signature).alphabet))
    }

    fn each_output(
        &self,
        input: &[Symbol],
        visit: &mut dyn FnMut(&[Symbol]) -> ControlFlow<()>,
    ) -> Result<()> {
        if let Some(translations) = self.translations(input) {
            translations.each(visit);
        }
        Ok(())
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        Ok(self.explanation(input, signature))
    }

    fn characteristic_sample(&self, _signature: &Signature) -> Result<Vec<Example<Vec<Symbol>>>> {
        Ok(self
            .characteristic_pairs()?
            .into_iter()
            .map(|(input, output)| Example::pair(input, output))
            .collect())
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        self.differ(signature, other)
    }
}
