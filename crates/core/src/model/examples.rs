//! Whole examples as text: scoring them, and drawing them.

use rand::SeedableRng;

use super::reading::{self, Leniency};
use crate::machine::Example;
use crate::sample::Classes;
use crate::sample::read::Row;
use crate::symbols::Spelling;
use crate::{Error, Model, Result, Rng, Symbol};

impl Model {
    /// The natural log probability of a string, or the joint one of a pair; negative infinity if it
    /// is impossible. A model without probabilities gives 0 to what it accepts. Parts that the
    /// model lacks are ignored.
    pub fn score(&self, example: &Example<&str>) -> f64 {
        let scored = || {
            let input = self.read_input(example.input).ok()?;
            let output = match &self.signature.output {
                Some(spelling) => reading::read(spelling, example.output, Leniency::default()).ok()?.symbols,
                None => Vec::new(),
            };
            let features = self.read_features(example.features).ok()?;
            let class = example.class;
            Some(self.machine.score(&Example { input: &input, output: &output, features: &features, class }))
        };
        scored().unwrap_or(f64::NEG_INFINITY)
    }

    /// Fails if `row`, from the file `name`, is too long to score in reasonable time.
    pub fn check_length(&self, name: &str, row: &Row) -> Result<()> {
        let output = self.signature.output.as_ref().unwrap_or(&self.signature.input);
        let cause =
            self.too_long(&row.input, &self.signature.input).or_else(|| self.too_long(&row.output, output));
        cause.map_or(Ok(()), |cause| Err(Error::at(name, row.line, cause)))
    }

    /// Why `text` is past the machine's limit, if it is.
    pub(super) fn too_long(&self, text: &str, spelling: &Spelling) -> Option<String> {
        let limit = self.machine.longest();
        // Decomposing never gives more symbols than twice the bytes.
        let length =
            (2 * text.len() > limit).then(|| spelling.length(text)).filter(|&length| length > limit)?;
        let kind = self.machine.kind();
        Some(format!(
            "it has {length} symbols, and a model of kind {kind} takes at most {limit}; cut it into parts"
        ))
    }

    /// The [`score`](Self::score) of a row of a file. Two-way labels are ignored; a named class is
    /// part of the example.
    pub fn score_row(&self, row: &Row) -> f64 {
        let class = match &self.signature.classes {
            Some(classes @ Classes::Named(_)) if !row.tag.is_empty() => match classes.get(&row.tag) {
                None => return f64::NEG_INFINITY,
                class => class,
            },
            _ => None,
        };
        self.score(&Example { input: &row.input, output: &row.output, features: &row.tag, class })
    }

    /// The features in `row`, which are empty unless this model takes any.
    pub fn features_of<'a>(&self, row: &'a Row) -> &'a str {
        if self.signature.features.is_some() { &row.tag } else { "" }
    }

    /// An endless stream of random examples, each as the cells of a row that `learn` reads back.
    pub fn samples(&self, seed: u64) -> impl Iterator<Item = Result<Vec<String>>> {
        let mut rng = Rng::seed_from_u64(seed);
        std::iter::repeat_with(move || Ok(self.cells(&self.machine.sample(&mut rng, &self.signature)?)))
    }

    /// The rows of a sample from which the model's learner recovers it exactly.
    pub fn characteristic_sample(&self) -> Result<Vec<Vec<String>>> {
        let examples = self.machine.characteristic_sample(&self.signature)?;
        Ok(examples.iter().map(|example| self.cells(example)).collect())
    }

    fn cells(&self, example: &Example<Vec<Symbol>>) -> Vec<String> {
        let text =
            |spelling: &Option<Spelling>, symbols| spelling.as_ref().map(|spelling| spelling.decode(symbols));
        let classes = self.signature.classes.as_ref().unwrap_or(&Classes::Binary);
        let cells = [
            Some(self.signature.input.decode(&example.input)),
            text(&self.signature.output, &example.output),
            text(&self.signature.features, &example.features),
            example.class.map(|class| classes.name(class).to_owned()),
        ];
        cells.into_iter().flatten().collect()
    }
}
