//! Running a model on text.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::Lexicon;
use super::reading::{self, Leniency};
use crate::machine::{Answer, Direction, Query, Translation};
use crate::sample::{Class, Classes};
use crate::symbols::{Spelling, Split, UnknownSymbol};
use crate::{Error, Model, Result, Symbol};

/// The most outputs that one query may ask for.
pub const MAX_NBEST: usize = 10_000;

/// What to ask of each input.
#[derive(Clone, Copy, Debug, Default)]
pub struct ApplyOptions<'a> {
    /// Up to this many outputs, with probabilities, in place of the best alone.
    pub nbest: Option<usize>,
    /// Which side is given.
    pub direction: Direction,
    /// Where to look an input up before guessing.
    pub lexicon: Option<&'a Lexicon>,
    /// Whether a letter that the model never saw may lose its accents.
    pub fold_accents: bool,
    /// Outputs after the best are kept only if they are at least this likely.
    pub min_probability: Option<f64>,
    /// Outputs are kept only until their probabilities add up to this.
    pub mass: Option<f64>,
}

/// One answer, as text.
pub type Prediction = Translation<String>;

/// What a model says of one input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The answers, likeliest first; none if the model has no answer.
    pub predictions: Vec<Prediction>,
    /// Why there is no answer, or why the input was rejected.
    pub remark: Option<String>,
    /// The letters whose accents were folded, and what was read for each.
    pub folded: Vec<(String, String)>,
}

impl Outcome {
    fn one(answer: &str, remark: Option<String>) -> Self {
        Self { predictions: vec![answer.to_owned().into()], remark, folded: Vec::new() }
    }

    fn none(reason: impl ToString) -> Self {
        Self { remark: Some(reason.to_string()), ..Self::default() }
    }

    /// The likeliest answer.
    pub fn best(&self) -> Option<&str> {
        self.predictions.first().map(|best| best.output.as_str())
    }

    fn prune(&mut self, options: &ApplyOptions) {
        let mut mass = 0.0;
        let worth_keeping = |prediction: &&Prediction| {
            let probability = prediction.probability.unwrap_or(1.0);
            let wanted = mass < options.mass.unwrap_or(f64::INFINITY);
            mass += probability;
            wanted && probability >= options.min_probability.unwrap_or(0.0)
        };
        let kept = self.predictions.iter().take_while(worth_keeping).count();
        self.predictions.truncate(kept.clamp(1, options.nbest.unwrap_or(1).max(1)));
    }
}

impl Model {
    /// The best answer for `input`, as `fsinfer apply` prints it.
    pub fn apply(&self, input: &str) -> Option<String> {
        let outcome = self.apply_with(input, "", &ApplyOptions::default());
        outcome.predictions.into_iter().next().map(|best| best.output)
    }

    /// Fails if `options` ask for what this model cannot do.
    pub fn check(&self, options: &ApplyOptions) -> Result<()> {
        let (machine, abilities) = (self.machine(), self.machine().abilities());
        if options.nbest.is_some_and(|nbest| !(1..=MAX_NBEST).contains(&nbest)) {
            return Err(Error::Usage(format!("--nbest must be from 1 to {MAX_NBEST}")));
        }
        if [options.mass, options.min_probability].into_iter().flatten().any(|p| !(0.0..=1.0).contains(&p)) {
            return Err(Error::Usage("--mass and --min-probability must be from 0 to 1".into()));
        }
        if options.direction == Direction::Reverse && !abilities.reverse {
            return Err(machine
                .cannot("run in reverse; learn a model with the columns swapped: --columns output,input"));
        }
        if self.signature.output.is_none() && (options.lexicon.is_some() || options.fold_accents) {
            return Err(machine.cannot("use --lexicon or --fold-accents, which are for models of pairs"));
        }
        Ok(())
    }

    /// The answers for `input` under `features`, which are empty for most models.
    ///
    /// To an acceptor, a symbol that it never saw means reject. A transducer tries the symbol's
    /// other case, and converts a phrase word by word if no training input had a space.
    pub fn apply_with(&self, input: &str, features: &str, options: &ApplyOptions) -> Outcome {
        if let Err(error) = self.check(options) {
            return Outcome::none(error);
        }
        let input = &*self.unspaced(input);
        let Some(output) = &self.signature.output else { return self.classify(input, options) };
        let sides = match options.direction {
            Direction::Forward => [&self.signature.input, output],
            Direction::Reverse => [output, &self.signature.input],
        };
        let listed = |text| options.lexicon.and_then(|lexicon| lexicon.look_up(text, features));
        let convert = |text| match listed(text) {
            Some(predictions) => Outcome { predictions: predictions.to_vec(), ..Outcome::default() },
            None => self.translate(text, features, sides, options),
        };
        let is_phrase = input.contains(' ')
            && sides[0].split == Split::Chars
            && sides[0].alphabet.get(" ").is_none()
            && self.signature.features.is_none()
            && listed(input).is_none();
        let mut outcome = match input.split(' ').filter(|word| !word.is_empty()) {
            words if is_phrase => {
                let joiner = if sides[1].split == Split::Chars { " " } else { sides[1].split.joiner() };
                let phrase =
                    words.map(convert).reduce(|left, right| concatenate(left, right, joiner, options));
                phrase.unwrap_or_else(|| convert(input))
            }
            _ => convert(input),
        };
        outcome.prune(options);
        outcome
    }

    fn classify(&self, input: &str, options: &ApplyOptions) -> Outcome {
        if let Some(reason) = self.too_long(input, &self.signature.input) {
            return Outcome::none(reason);
        }
        match self.signature.input.encode(input) {
            Ok(input) => {
                let query = Query { input: &input, nbest: options.nbest, ..Query::default() };
                self.in_words(self.machine.answer(&query, &self.signature), &self.signature.input, &[])
            }
            Err(unknown) => Outcome::one(Classes::Binary.name(Class::REJECT), Some(unknown.to_string())),
        }
    }

    fn translate(
        &self,
        text: &str,
        features: &str,
        [from, to]: [&Spelling; 2],
        options: &ApplyOptions,
    ) -> Outcome {
        if let Some(reason) = self.too_long(text, from) {
            return Outcome::none(reason);
        }
        let leniency = Leniency { fold_accents: options.fold_accents, copy: self.machine.abilities().copies };
        let (read, features) = match (reading::read(from, text, leniency), self.read_features(features)) {
            (Ok(read), Ok(features)) => (read, features),
            (Err(unknown), _)
                if reading::read(from, text, Leniency { fold_accents: true, ..leniency }).is_ok() =>
            {
                return Outcome::none(format_args!(
                    "{unknown}; --fold-accents reads letters without their accents"
                ));
            }
            (Err(unknown), _) => return Outcome::none(unknown),
            (_, Err(unknown)) => return Outcome::none(format_args!("among its features, {unknown}")),
        };
        let query = Query {
            input: &read.symbols,
            features: &features,
            direction: options.direction,
            nbest: options.nbest,
        };
        let answer = self.machine.answer(&query, &self.signature);
        Outcome { folded: read.folded, ..self.in_words(answer, to, &read.copied) }
    }

    pub(super) fn read_features(&self, features: &str) -> Result<Vec<Symbol>, UnknownSymbol> {
        let Some(spelling) = &self.signature.features else { return Ok(Vec::new()) };
        Ok(reading::read(spelling, features, Leniency::default())?.symbols)
    }

    /// The symbols of `input`, as [`apply`](Self::apply) reads them.
    pub fn read_input(&self, input: &str) -> Result<Vec<Symbol>, UnknownSymbol> {
        let input = &*self.unspaced(input);
        match self.signature.output {
            Some(_) => Ok(reading::read(&self.signature.input, input, Leniency::default())?.symbols),
            None => self.signature.input.encode(input),
        }
    }

    /// Another tool's file does not say how strings are written, so an imported machine over single
    /// characters takes `0 1 1` as well as `011`.
    fn unspaced<'a>(&self, input: &'a str) -> Cow<'a, str> {
        let Spelling { alphabet, split, .. } = &self.signature.input;
        let is_spaced = self.record.method == "import"
            && *split == Split::Chars
            && alphabet.get(" ").is_none()
            && input.split(' ').all(|name| alphabet.get(name).is_some());
        if is_spaced { input.replace(' ', "").into() } else { input.into() }
    }

    fn in_words(&self, answer: Answer, spelling: &Spelling, copied: &[String]) -> Outcome {
        let name = |symbol: &Symbol| match symbol.index().checked_sub(spelling.alphabet.len()) {
            Some(index) => copied[index].as_str(),
            None => spelling.alphabet.name(*symbol),
        };
        let classes = self.signature.classes.as_ref().unwrap_or(&Classes::Binary);
        match answer {
            Answer::Class(class) => Outcome::one(classes.name(class), None),
            Answer::Rejected(reason) => Outcome::one(Classes::Binary.name(Class::REJECT), Some(reason)),
            Answer::Text(text) => Outcome::one(&text, None),
            Answer::None(reason) => Outcome::none(reason),
            Answer::Outputs(found) => {
                let text = |Translation { output, probability, certain }: Translation| Prediction {
                    output: spelling.join(output.iter().map(name)),
                    probability,
                    certain,
                };
                Outcome { predictions: found.into_iter().map(text).collect(), ..Outcome::default() }
            }
        }
    }

    /// Visits every output of `input` as text, lazily, until `visit` breaks.
    pub fn each_output(
        &self,
        input: &[Symbol],
        mut visit: impl FnMut(String) -> ControlFlow<()>,
    ) -> Result<()> {
        let spelling = self.signature.output.as_ref().unwrap_or(&self.signature.input);
        self.machine.each_output(input, &mut |output| visit(spelling.decode(output)))
    }
}

/// The likeliest ways to follow an answer in `left` with one in `right`.
fn concatenate(mut left: Outcome, right: Outcome, joiner: &str, options: &ApplyOptions) -> Outcome {
    if left.predictions.is_empty() || right.predictions.is_empty() {
        return if left.predictions.is_empty() { left } else { right };
    }
    let nbest = options.nbest.unwrap_or(1);
    let mut joined = Vec::new();
    for (rank, first) in left.predictions.iter().enumerate() {
        // Both lists are sorted, so a pair of ranks i and j has i·j pairs at least as likely.
        for second in right.predictions.iter().take(nbest / (rank + 1)) {
            let joiner = if first.output.is_empty() || second.output.is_empty() { "" } else { joiner };
            joined.push(Prediction {
                output: [&first.output, joiner, &second.output].concat(),
                probability: first.probability.zip(second.probability).map(|(a, b)| a * b),
                certain: first.certain.zip(second.certain).map(|(a, b)| a && b),
            });
        }
    }
    left.predictions = super::lexicon::merged(joined);
    left.predictions.truncate(nbest);
    left.folded.extend(right.folded);
    left
}
