//! `fsinfer sample`.

use std::path::PathBuf;

use fsinfer::{Model, Result};
use serde_json::json;

use crate::common::{Common, Status, print};

/// Draw random examples from a model, in a form that `learn` reads back
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// How many examples to draw
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    count: usize,
    /// Print a sample from which the model's learner recovers it exactly
    #[arg(long, conflicts_with = "count")]
    characteristic: bool,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let rows: Box<dyn Iterator<Item = Result<Vec<String>>>> = match args.characteristic {
        true => Box::new(model.characteristic_sample()?.into_iter().map(Ok)),
        false => Box::new(model.samples(common.seed).take(args.count)),
    };
    let mut blank_lines = 0;
    print(|out| {
        for row in rows {
            let cells = match row {
                Ok(cells) => cells,
                Err(error) => return Ok(Err(error)),
            };
            blank_lines += usize::from(cells == [""]);
            if common.json {
                writeln!(out, "{}", json!(cells))
            } else {
                writeln!(out, "{}", cells.join("\t"))
            }?;
        }
        Ok(Ok(()))
    })??;
    if blank_lines > 0 && !common.json {
        common.say(format_args!(
            "{blank_lines} of the lines are the empty string; `learn --keep-empty` reads them"
        ));
    }
    Ok(Status::Done)
}
