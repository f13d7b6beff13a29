//! `fsinfer show`.

use std::path::PathBuf;

use fsinfer::{Model, Result};

use crate::common::{Common, Status, print_json, print_lines};

/// Describe a model
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Show how the model treats this input instead
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let description = match &args.input {
        Some(input) => model.explain(input)?,
        None => model.describe(),
    };
    if common.json { print_json(&description.fields) } else { print_lines(description.lines) }?;
    Ok(Status::Done)
}
