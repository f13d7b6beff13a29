//! `fsinfer audit`.

use std::path::PathBuf;

use fsinfer::Result;
use fsinfer::dictionary::{Suspect, audit};
use fsinfer::sample::DataKind;

use crate::common::{Common, Reading, Status, print_json, print_lines};

/// Rank a lexicon's rows by how likely they are to be wrong
///
/// Each line has the input, the output, the suspicion, a suggested output, the alignment, any rare
/// symbols, and the line number.
#[derive(clap::Args)]
pub struct Args {
    /// The pairs
    #[arg(default_value = "-")]
    pairs: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let control = common.control();
    let suspects = audit(&args.reading.sample(&args.pairs, &[DataKind::Pairs], common)?, &control)?;
    let line = |Suspect { line, input, output, suspicion, suggestion, alignment, rare_symbols }: &Suspect| {
        let (suggestion, rare) = (suggestion.as_deref().unwrap_or_default(), rare_symbols.join(" "));
        format!("{input}\t{output}\t{suspicion:.2}\t{suggestion}\t{alignment}\t{rare}\t{line}")
    };
    if common.json { print_json(&suspects) } else { print_lines(suspects.iter().map(line)) }?;
    Ok(Status::Done)
}
