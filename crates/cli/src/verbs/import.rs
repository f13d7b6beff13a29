//! `fsinfer import`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fsinfer::Result;
use fsinfer::graph::{Format, GraphFile, ImportOptions};
use fsinfer::symbols::Split;

use crate::common::{Common, Status, check_output, print_json};

/// Make a model of another tool's machine: AT&T text, OpenFst binary, DOT or JSON
#[derive(clap::Args)]
pub struct Args {
    /// The machine; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The file's format [default: recognised]
    #[arg(long, value_name = "NAME", value_parser = formats(|format| format != Format::Regex))]
    format: Option<Format>,
    /// The label of the empty string in AT&T text [default: `@0@`, `<eps>` or `<epsilon>`]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    epsilon: Option<String>,
    /// OpenFst's table of input symbols [default: FILE.isyms, if it exists]
    #[arg(long, value_name = "FILE")]
    isymbols: Option<PathBuf>,
    /// OpenFst's table of output symbols [default: FILE.osyms, if it exists]
    #[arg(long, value_name = "FILE")]
    osymbols: Option<PathBuf>,
    /// The text encoding, such as latin1 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// How the model splits inputs: chars, spaces, or a separator [default: as suits the symbols]
    #[arg(long, value_name = "HOW", allow_hyphen_values = true)]
    input_symbols: Option<String>,
    /// How the model joins outputs: chars, spaces, or a separator [default: as suits the symbols]
    #[arg(long, value_name = "HOW", allow_hyphen_values = true)]
    output_symbols: Option<String>,
}

/// Parses the name of a format that is `wanted`.
pub fn formats(wanted: fn(Format) -> bool) -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.into_iter().filter(|&format| wanted(format)).map(Format::name);
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let Args { file, output, format, epsilon, encoding, .. } = args;
    let splits = [args.input_symbols, args.output_symbols].map(|how| how.as_deref().map(Split::named));
    let options = ImportOptions { format, encoding, epsilon, tables: [args.isymbols, args.osymbols], splits };
    check_output(&output, options.tables_of(&file).iter().flatten().chain([&file]))?;
    let model = GraphFile::import(&file, &options)?;
    model.save(&output)?;
    model.summary().iter().for_each(|line| common.say(line));
    common.say(format_args!("saved {}", output.display()));
    if common.json {
        print_json(&model.describe().fields)?;
    }
    Ok(Status::Done)
}
