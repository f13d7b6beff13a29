//! `fsinfer align`.

use std::path::PathBuf;

use fsinfer::sample::DataKind;
use fsinfer::{Result, align};

use crate::common::{Common, Reading, Status, print_json, print_lines};

/// Line up each pair's output with its input
///
/// Prints each pair's input, output and steps, as in `p:F h:- x:K+S`. `learn` reads this back,
/// with any corrections.
#[derive(clap::Args)]
pub struct Args {
    /// A file of pairs; - is standard input
    #[arg(default_value = "-")]
    pairs: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let control = common.control();
    let sample = args.reading.sample(&args.pairs, &[DataKind::Pairs], common)?;
    let mut pairs = align::aligned(&sample, &control)?;
    if common.json {
        pairs.try_for_each(|pair| print_json(&pair))?;
    } else {
        print_lines(pairs.map(|pair| format!("{}\t{}\t{}", pair.input, pair.output, pair.alignment)))?;
    }
    Ok(Status::Done)
}
