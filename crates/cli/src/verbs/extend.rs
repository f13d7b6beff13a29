//! `fsinfer extend`.

use std::path::PathBuf;

use fsinfer::dictionary::extend;
use fsinfer::machine::Direction;
use fsinfer::sample::read::{Blocks, Document, Purpose, QueryReader, ReadOptions, Row, counted};
use fsinfer::{Model, Result, file};

use super::apply::{Variants, write_remarks};
use crate::common::{Common, Reading, Status, check_output, print, warn};

/// Add missing words to a dictionary, leaving its own rows as they are
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// The dictionary: Kaldi, MFA, CMUdict or a table
    dictionary: PathBuf,
    /// The words that it should have, one a line
    #[arg(default_value = "-")]
    words: PathBuf,
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write only the rows of the missing words
    #[arg(long)]
    only_missing: bool,
    #[command(flatten)]
    variants: Variants,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    if let Some(output) = &args.output {
        check_output(output, [&args.model, &args.dictionary, &args.words])?;
    }
    let model = Model::load(&args.model)?;
    let reading = args.reading.options();
    let dictionary = Document::open(&args.dictionary, &reading)?;
    let name = file::name(&args.words);
    let (mut words, mut lines) = (Vec::new(), Vec::new());
    let blocks = Blocks::open(&args.words, reading.encoding.as_deref())?;
    QueryReader::new(&model, Purpose::Apply(Direction::Forward), &name, &ReadOptions::default()).read(
        blocks,
        |rows| {
            words.extend(rows.iter().map(|(row, _)| row.input.to_string()));
            lines.extend(rows.iter().map(|(row, _)| row.line));
            Ok(())
        },
    )?;

    let extension = extend(&model, &dictionary, &words, &args.variants.options(), &reading)?;
    let write = |out: &mut dyn std::io::Write| match args.only_missing {
        true => extension.rows.iter().try_for_each(|row| writeln!(out, "{row}")),
        false => out.write_all(extension.text.as_bytes()),
    };
    match &args.output {
        Some(output) => file::write(output, write),
        None => print(write),
    }?;

    let mut remarks = String::new();
    for (place, outcome) in &extension.outcomes {
        let row = Row { line: lines[*place], input: words[*place].as_str().into(), ..Row::default() };
        write_remarks(&name, &row, outcome, &mut remarks);
    }
    remarks.lines().for_each(warn);
    let added = extension.outcomes.iter().filter(|(_, outcome)| outcome.best().is_some()).count();
    let missing = counted(extension.outcomes.len(), "missing word");
    common.say(format_args!("added {added} of {missing}, in {}", counted(extension.rows.len(), "row")));
    Ok(if added == extension.outcomes.len() { Status::Done } else { Status::Unanswered })
}
