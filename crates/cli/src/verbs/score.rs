//! `fsinfer score`.

use std::path::PathBuf;

use fsinfer::sample::read::{Blocks, Purpose, QueryReader, QueryRow};
use fsinfer::{Model, Result, file};
use rayon::prelude::*;
use serde_json::json;

use crate::common::{Common, Reading, Status, print_lines};

/// Print each row with its natural log probability
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Strings or pairs, one a line, or a file in the training data's format
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let options = args.reading.options();
    let line = |(row, text): &QueryRow| {
        // Adding zero turns -0 into 0.
        let score = model.score_row(row) + 0.0;
        match common.json {
            true => json!({ "line": row.line, "row": text, "log_probability": score }).to_string(),
            false => format!("{text}\t{score}"),
        }
    };
    let blocks = Blocks::open(&args.file, options.encoding.as_deref())?;
    let name = file::name(&args.file);
    QueryReader::new(&model, Purpose::Score, &name, &options).read(blocks, |rows| {
        rows.iter().try_for_each(|(row, _)| model.check_length(&name, row))?;
        print_lines(rows.par_iter().map(line).collect::<Vec<_>>())
    })?;
    Ok(Status::Done)
}
