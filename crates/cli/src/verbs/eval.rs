//! `fsinfer eval`.

use std::path::{Path, PathBuf};

use fsinfer::evaluate::{Evaluation, Mistake, Rate, anomaly_rates, evaluate};
use fsinfer::sample::read::{Document, Rows, read_examples};
use fsinfer::{Model, Result};
use serde_json::json;

use crate::common::{Common, Reading, Status, print_json, print_lines};

/// Measure a model on examples
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// The examples; with --abnormal, the normal traces
    #[arg(default_value = "-")]
    file: PathBuf,
    /// List each example that is answered wrongly: input, expected, answer
    #[arg(long, conflicts_with = "abnormal")]
    mistakes: bool,
    /// The normal traces, in place of FILE
    #[arg(long, value_name = "FILE", requires = "abnormal", conflicts_with = "file")]
    normal: Option<PathBuf>,
    /// Abnormal traces: report false alarms and anomalies found
    #[arg(long, value_name = "FILE")]
    abnormal: Option<PathBuf>,
    /// The training traces: also report both rates on the traces not among them
    #[arg(long, value_name = "FILE", requires = "abnormal")]
    train: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let options = args.reading.options();
    let read = |path: &Path| -> Result<Rows> {
        let file = read_examples(&model, &Document::open(path, &options)?, &options)?;
        file.notes.iter().for_each(|note| common.say(format_args!("{}: {note}", file.source.name)));
        Ok(file)
    };
    let file = read(args.normal.as_ref().unwrap_or(&args.file))?;

    let Some(abnormal) = &args.abnormal else {
        report(&evaluate(&model, &file), &args, common)?;
        return Ok(Status::Done);
    };
    if model.signature().output.is_some() {
        return Err(model
            .machine()
            .cannot("judge traces normal or abnormal; learn from traces without outputs"));
    }
    let training = args.train.as_deref().map(read).transpose()?;
    let rates =
        anomaly_rates(&model, &file.rows, &read(abnormal)?.rows, training.as_ref().map(|file| &file.rows));
    let named = [
        ("false alarms", Some(rates.false_alarms)),
        ("anomalies found", Some(rates.found)),
        ("false alarms, unseen traces", rates.false_alarms_unseen),
        ("anomalies found, unseen traces", rates.found_unseen),
    ];
    let line = |(name, rate): (&str, Option<Rate>)| {
        let Rate { traces, rejected, rate } = rate?;
        Some(format!("{name}: {} ({rejected} of {traces})", rate.map_or("none".to_owned(), percent)))
    };
    if common.json { print_json(&rates) } else { print_lines(named.into_iter().filter_map(line)) }?;
    Ok(Status::Done)
}

fn percent(rate: f64) -> String {
    format!("{:.2}%", 100.0 * rate)
}

fn report(evaluation: &Evaluation, args: &Args, common: &Common) -> Result<()> {
    if common.json {
        let mut fields = json!(evaluation);
        if args.mistakes {
            fields["mistakes"] = json!(evaluation.mistakes);
        }
        return print_json(&fields);
    }
    let any = |count: Option<usize>| count.filter(|&count| count > 0).map(|count| count.to_string());
    let measures = [
        ("examples", Some(evaluation.examples.to_string())),
        ("accuracy", Some(percent(evaluation.accuracy))),
        ("accuracy on accept", evaluation.accept_accuracy.map(percent)),
        ("accuracy on reject", evaluation.reject_accuracy.map(percent)),
        ("word error rate", evaluation.word_error_rate.map(percent)),
        ("symbol error rate", evaluation.symbol_error_rate.map(percent)),
        ("inputs with no answer", any(evaluation.unanswered)),
        ("perplexity", evaluation.perplexity.map(|perplexity| format!("{perplexity:.4}"))),
        ("rows that the model cannot produce", any(evaluation.impossible)),
    ];
    let measures = measures.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
    if !args.mistakes {
        return print_lines(measures);
    }
    print_lines(evaluation.mistakes.iter().map(|Mistake { input, expected, answer, .. }| match answer {
        Some(answer) => format!("{input}\t{expected}\t{answer}"),
        None => format!("{input}\t{expected}"),
    }))?;
    measures.for_each(|line| common.say(line));
    Ok(())
}
