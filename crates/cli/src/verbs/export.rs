//! `fsinfer export`.

use std::path::PathBuf;

use fsinfer::graph::{Export, Format, inner_ngram};
use fsinfer::{Error, Model, Result, file};
use serde_json::json;

use super::import::formats;
use crate::common::{Common, Status, check_output, print, print_json};

/// Write a model for OpenFst, foma, AALpy, Graphviz or a regular expression engine
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// The format [default: by the extension of PATH]
    #[arg(long, value_name = "FORMAT", value_parser = formats(|_| true))]
    to: Option<Format>,
    /// Where to write; att also writes PATH.isyms and PATH.osyms [default: standard output]
    #[arg(short, long, value_name = "PATH", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Write the n-gram inside an ensemble, which is less accurate than the whole
    #[arg(long)]
    ngram: bool,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let format = args.to.or_else(|| Format::of_path(&args.output)).ok_or_else(|| {
        Error::Usage(format!("name the format with --to: {}", Format::ALL.map(Format::name).join(", ")))
    })?;
    let model = Model::load(&args.model)?;
    let export = Export::new(&if args.ngram { inner_ngram(&model)? } else { model }, format)?;
    export.notes.iter().for_each(|note| common.say(format_args!("note: {note}")));
    if file::is_standard_input(&args.output) {
        return print(|out| out.write_all(&export.bytes)).map(|()| Status::Done);
    }
    export.paths(&args.output).iter().try_for_each(|path| check_output(path, [&args.model]))?;
    let files: Vec<String> = export.save(&args.output)?.iter().map(|path| file::name(path)).collect();
    common.say(format_args!("wrote {}", files.join(", ")));
    if common.json {
        print_json(&json!({ "format": format.name(), "files": files, "notes": export.notes }))?;
    }
    Ok(Status::Done)
}
