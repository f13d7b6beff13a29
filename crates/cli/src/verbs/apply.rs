//! `fsinfer apply`.

use std::fmt::Write as _;
use std::ops::ControlFlow;
use std::path::PathBuf;

use fsinfer::dictionary::{DictionaryFormat, EntryStyle};
use fsinfer::machine::Direction;
use fsinfer::model::{ApplyOptions, Lexicon, Outcome, Prediction};
use fsinfer::sample::read::{Blocks, Document, Purpose, QueryReader, QueryRow, ReadOptions, Row};
use fsinfer::{Model, Result, file};
use rayon::prelude::*;
use serde_json::json;

use crate::common::{Common, Reading, Status, one_of, print, warn};

/// The number of inputs that one thread takes at a time.
const CHUNK: usize = 64;

/// Run a model on inputs
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Inputs, one a line, or a file in the training data's format
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    variants: Variants,
    /// Print every output, for a model that has finitely many
    #[arg(long, conflicts_with_all = ["nbest", "reverse", "lexicon", "certainty", "json", "fold_accents"])]
    all: bool,
    /// Find inputs for outputs
    #[arg(long)]
    reverse: bool,
    /// Look each input up in this file of pairs before guessing
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Mark each output certain, if the training data force it, or guess
    #[arg(long)]
    certainty: bool,
    /// Print the rows of a dictionary in this format
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["all", "reverse", "certainty"])]
    #[arg(value_parser = one_of::<DictionaryFormat>(&DictionaryFormat::NAMES))]
    to: Option<DictionaryFormat>,
    #[command(flatten)]
    reading: Reading,
}

/// The options that choose among an input's outputs.
#[derive(clap::Args)]
pub struct Variants {
    /// Give up to N outputs, likeliest first, with their probabilities
    #[arg(long, value_name = "N")]
    nbest: Option<usize>,
    /// Leave out outputs, after the best, that are less likely than this
    #[arg(long, value_name = "P", requires = "nbest")]
    min_probability: Option<f64>,
    /// Stop once the outputs' probabilities add up to this
    #[arg(long, value_name = "P", requires = "nbest")]
    mass: Option<f64>,
    /// Read a letter that the model never saw without its accents, and say so
    #[arg(long)]
    fold_accents: bool,
}

impl Variants {
    pub fn options(&self) -> ApplyOptions<'static> {
        let Self { nbest, min_probability, mass, fold_accents } = *self;
        ApplyOptions { nbest, min_probability, mass, fold_accents, ..ApplyOptions::default() }
    }
}

/// What a chunk of inputs prints.
#[derive(Default)]
struct Printed {
    answers: String,
    messages: String,
    unanswered: usize,
}

struct Job<'a> {
    model: &'a Model,
    options: ApplyOptions<'a>,
    style: Option<EntryStyle>,
    name: String,
    args: &'a Args,
    common: &'a Common,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let reading = args.reading.options();
    let direction = if args.reverse { Direction::Reverse } else { Direction::Forward };
    let read_lexicon = |path: &PathBuf| {
        let options = ReadOptions { encoding: reading.encoding.clone(), ..ReadOptions::default() };
        Lexicon::read(&model, &Document::open(path, &options)?, direction, &options)
    };
    let lexicon = args.lexicon.as_ref().map(read_lexicon).transpose()?;
    let options = ApplyOptions { direction, lexicon: lexicon.as_ref(), ..args.variants.options() };
    model.check(&options)?;
    if args.certainty && !model.machine().abilities().certainty {
        return Err(model.machine().cannot("say what is certain; learn with --method equations"));
    }

    if args.to.is_some() {
        EntryStyle::check(&model)?;
    }

    let job = Job {
        model: &model,
        options,
        style: args.to.map(EntryStyle::from),
        name: file::name(&args.file),
        args: &args,
        common,
    };
    let mut unanswered = 0;
    let blocks = Blocks::open(&args.file, reading.encoding.as_deref())?;
    QueryReader::new(&model, Purpose::Apply(direction), &job.name, &reading).read(blocks, |rows| {
        let chunks = match rows.len() {
            _ if args.all => rows.iter().map(|(row, _)| job.print_all(row)).collect::<Result<_>>()?,
            ..=CHUNK => vec![job.answer(rows)],
            _ => rows.par_chunks(CHUNK).map(|rows| job.answer(rows)).collect(),
        };
        unanswered += chunks.iter().map(|chunk| chunk.unanswered).sum::<usize>();
        print(|out| chunks.iter().try_for_each(|chunk| out.write_all(chunk.answers.as_bytes())))?;
        chunks.iter().filter_map(|chunk| chunk.messages.strip_suffix('\n')).for_each(warn);
        Ok(())
    })?;
    Ok(if unanswered == 0 { Status::Done } else { Status::Unanswered })
}

impl Job<'_> {
    fn answer(&self, rows: &[QueryRow]) -> Printed {
        let mut printed = Printed::default();
        for (row, _) in rows {
            let mut outcome = self.model.apply_with(&row.input, self.model.features_of(row), &self.options);
            if let Some(style) = &self.style {
                let rows = style.rows(self.model, &row.input, &mut outcome);
                printed.answers.extend(rows.iter().flat_map(|row| [row, "\n"]));
            } else if self.common.json {
                _ = writeln!(printed.answers, "{}", self.json(row, &outcome));
            } else {
                self.write_lines(row, &outcome, &mut printed.answers);
            }
            printed.unanswered += usize::from(outcome.predictions.is_empty());
            if outcome.predictions.is_empty() || !outcome.folded.is_empty() || !self.common.quiet {
                write_remarks(&self.name, row, &outcome, &mut printed.messages);
            }
        }
        printed
    }

    fn write_lines(&self, row: &Row, outcome: &Outcome, text: &mut String) {
        let write_input = |text: &mut String| {
            text.push_str(&row.input);
            if self.model.signature().features.is_some() {
                text.extend(["\t", &row.tag]);
            }
        };
        if outcome.predictions.is_empty() {
            write_input(text);
            text.push('\n');
        }
        for Prediction { output, probability, certain } in &outcome.predictions {
            write_input(text);
            text.extend(["\t", output]);
            if let Some(probability) = probability.filter(|_| self.options.nbest.is_some()) {
                _ = write!(text, "\t{}", Probability(probability));
            }
            if self.args.certainty {
                text.push_str(if *certain == Some(true) { "\tcertain" } else { "\tguess" });
            }
            text.push('\n');
        }
    }

    fn json(&self, row: &Row, outcome: &Outcome) -> serde_json::Value {
        let answer = |p: &Prediction| json!({ "output": p.output, "probability": p.probability, "certain": p.certain });
        let answers: Vec<_> = outcome.predictions.iter().map(answer).collect();
        let mut fields =
            json!({ "line": row.line, "input": row.input, "answers": answers, "remark": outcome.remark });
        if !row.case.is_empty() {
            fields["case"] = json!(row.case);
        }
        if self.model.signature().features.is_some() {
            fields["features"] = json!(row.tag);
        }
        fields
    }

    /// Streams every output of one input, since there may be more than memory holds.
    fn print_all(&self, row: &Row) -> Result<Printed> {
        let mut any = false;
        if let Ok(input) = self.model.read_input(&row.input) {
            print(|out| {
                let mut written = Ok(());
                let listed = self.model.each_output(&input, |output| {
                    any = true;
                    written = writeln!(out, "{}\t{output}", row.input);
                    if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
                written.map(|()| listed)
            })??;
        }
        if any {
            return Ok(Printed::default());
        }
        let mut printed = self.answer(&[(row.clone(), "".into())]);
        print(|out| out.write_all(std::mem::take(&mut printed.answers).as_bytes()))?;
        Ok(printed)
    }
}

/// Says why `row` of the file `name` has no answer or was rejected, and which accents were folded.
pub fn write_remarks(name: &str, row: &Row, outcome: &Outcome, text: &mut String) {
    let Row { line, input, case, .. } = row;
    if let Some(remark) = &outcome.remark {
        _ = match &**case {
            _ if outcome.predictions.is_empty() => {
                writeln!(text, "{name}, line {line}: no answer for \"{input}\": {remark}")
            }
            "" => writeln!(text, "{name}, line {line}: rejected: {remark}"),
            case => writeln!(text, "{name}, line {line}: case {case} is rejected: {remark}"),
        };
    }
    for (letter, plain) in &outcome.folded {
        _ = match plain.as_str() {
            "" => writeln!(text, "{name}, line {line}: read \"{input}\" without the accent \"◌{letter}\""),
            _ => writeln!(text, "{name}, line {line}: read \"{letter}\" in \"{input}\" as \"{plain}\""),
        };
    }
}

/// A probability with six significant digits, rounded down so that no list adds up to more than 1.
struct Probability(f64);

impl std::fmt::Display for Probability {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 < 1e-4 {
            return write!(f, "{:.5e}", self.0);
        }
        let scale = 10f64.powi(5 - self.0.log10().floor() as i32);
        write!(f, "{}", (self.0 * scale + 1e-6).floor() / scale)
    }
}
