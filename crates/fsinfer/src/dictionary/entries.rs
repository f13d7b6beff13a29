//! Predictions as the rows of a dictionary.

use std::str::FromStr;

use crate::Model;
use crate::model::{Outcome, Prediction};
use crate::sample::read::{Format, Layout, Role, Rows};
use crate::symbols::{Form, Split};

/// The least probability that is written: Kaldi and MFA refuse 0.
const FLOOR: f64 = 1e-4;
/// Neutral values of the silence probability and its two corrections.
const NEUTRAL_SILENCE: [&str; 3] = ["0.5", "1.0", "1.0"];
/// The words that Kaldi keeps for itself.
const KALDI_RESERVED: [&str; 4] = ["<s>", "</s>", "<eps>", "#0"];

/// A format for a new dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DictionaryFormat {
    /// Kaldi's `lexicon.txt`.
    Kaldi,
    /// Kaldi's `lexiconp.txt`, with probabilities.
    KaldiProb,
    /// The Montreal Forced Aligner's, without probabilities.
    Mfa,
    /// The Montreal Forced Aligner's, with probabilities.
    MfaProb,
}

impl DictionaryFormat {
    /// The name of each format.
    pub const NAMES: [&str; 4] = ["kaldi", "kaldi-prob", "mfa", "mfa-prob"];
}

impl FromStr for DictionaryFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut named = Self::NAMES.into_iter().zip([Self::Kaldi, Self::KaldiProb, Self::Mfa, Self::MfaProb]);
        let found = named.find(|(known, _)| *known == name).map(|(_, format)| format);
        found.ok_or_else(|| format!("{name:?} is none of {}", Self::NAMES.join(", ")))
    }
}

/// How the rows of one dictionary are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryStyle {
    format: Format,
    columns: Vec<Role>,
    separator: String,
    /// Whether three numbers on silence follow the probability.
    silence: bool,
    /// In CMUdict, the number in brackets after a word's second pronunciation.
    second_variant: usize,
}

impl From<DictionaryFormat> for EntryStyle {
    fn from(format: DictionaryFormat) -> Self {
        use DictionaryFormat::{Kaldi, KaldiProb, MfaProb};
        let count = matches!(format, KaldiProb | MfaProb).then_some(Role::Count);
        let (format, separator) =
            if matches!(format, Kaldi | KaldiProb) { (Format::Kaldi, " ") } else { (Format::Mfa, "\t") };
        let columns = [Some(Role::Input), count, Some(Role::Output)].into_iter().flatten().collect();
        Self { format, columns, separator: separator.to_owned(), silence: false, second_variant: 2 }
    }
}

impl EntryStyle {
    /// The style of `file`, whose text has `lines`.
    pub(super) fn of(file: &Rows, lines: &[&str]) -> Self {
        let Layout { format, columns, delimiter, .. } = file.layout.clone();
        let mut style =
            Self { format, columns, separator: delimiter.to_string(), silence: false, second_variant: 2 };
        if matches!(format, Format::Tsv | Format::Csv) {
            return style;
        }
        let entries = || file.rows.iter().map(|row| (row.clone(), lines[row.line - 1].trim()));
        let after_word =
            entries().next().and_then(|(_, line)| Some(&line[line.find([' ', '\t'])?..])).unwrap_or_default();
        style.separator = match format {
            Format::Cmudict if after_word.starts_with("  ") => "  ",
            _ if entries().any(|(_, line)| line.contains('\t')) => "\t",
            _ => " ",
        }
        .to_owned();
        if format == Format::Cmudict {
            style.second_variant = if entries().any(|(_, line)| line.contains("(1)")) { 1 } else { 2 };
            return style;
        }
        let tokens = |text: &str| text.split_ascii_whitespace().count();
        let numbers = || {
            entries().map(|(row, line)| tokens(line).saturating_sub(tokens(&row.input) + tokens(&row.output)))
        };
        if numbers().any(|numbers| numbers > 0) {
            style.columns = vec![Role::Input, Role::Count, Role::Output];
        }
        style.silence = numbers().all(|numbers| numbers == 4);
        style
    }

    /// Fails unless `model` gives words pronunciations.
    pub fn check(model: &Model) -> crate::Result<()> {
        if model.signature().output.is_none() || model.signature().features.is_some() {
            return Err(model
                .machine()
                .cannot("write a dictionary; learn one from words and pronunciations"));
        }
        Ok(())
    }

    /// The rows for `word` and the `outcome` that `model` gave it. If this style cannot hold them
    /// there are none, and the outcome becomes the reason. Probabilities are scaled so that the
    /// likeliest is 1, as Kaldi and MFA expect.
    pub fn rows(&self, model: &Model, word: &str, outcome: &mut Outcome) -> Vec<String> {
        self.try_rows(model, word, &outcome.predictions).unwrap_or_else(|reason| {
            *outcome = Outcome { remark: outcome.remark.take().or(Some(reason)), ..Outcome::default() };
            Vec::new()
        })
    }

    fn try_rows(&self, model: &Model, word: &str, predictions: &[Prediction]) -> Result<Vec<String>, String> {
        let is_table = matches!(self.format, Format::Tsv | Format::Csv);
        if word.is_empty() || self.separator != "\t" && !is_table && word.contains(' ') {
            return Err(format!("a {} dictionary cannot hold an empty word or one with spaces", self.format));
        }
        if self.format == Format::Kaldi && KALDI_RESERVED.contains(&word) {
            return Err("Kaldi reserves this word".to_owned());
        }
        let spoken: Vec<&Prediction> =
            predictions.iter().filter(|p| is_table || !p.output.is_empty()).collect();
        let best = spoken.first().ok_or("its pronunciation is empty")?.probability.unwrap_or(1.0);
        let split = model.signature().output.as_ref().map_or(&Split::Spaces, |spelling| &spelling.split);
        let row = |(variant, prediction): (usize, &&Prediction)| {
            let cell = |role: &Role| match role {
                Role::Input if self.format == Format::Cmudict && variant > 0 => {
                    format!("{word}({})", self.second_variant + variant - 1)
                }
                Role::Input => self.quoted(word),
                Role::Output if is_table => self.quoted(&prediction.output),
                Role::Output => spaced(&prediction.output, split),
                Role::Count => self.numbers(prediction.probability.unwrap_or(1.0) / best),
                _ => String::new(),
            };
            self.columns.iter().map(cell).collect::<Vec<_>>().join(&self.separator)
        };
        Ok(spoken.iter().enumerate().map(row).collect())
    }

    fn numbers(&self, probability: f64) -> String {
        let probability = format!("{:?}", (probability.max(FLOOR) / FLOOR).round() / (1.0 / FLOOR));
        let silence = NEUTRAL_SILENCE.into_iter().filter(|_| self.silence);
        [probability.as_str()].into_iter().chain(silence).collect::<Vec<_>>().join(&self.separator)
    }

    fn quoted(&self, cell: &str) -> String {
        let needs_quotes =
            self.format == Format::Csv && (cell.contains(&self.separator) || cell.contains('"'));
        if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.to_owned() }
    }
}

fn spaced(output: &str, split: &Split) -> String {
    let mut phones = Vec::new();
    split.each(output, Form::Nfc, |phone| phones.extend((phone != " ").then(|| phone.to_owned())));
    phones.join(" ")
}
