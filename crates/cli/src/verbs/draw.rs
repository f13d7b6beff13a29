//! `fsinfer draw`.

use std::path::PathBuf;

use fsinfer::sample::read::{Document, read_examples};
use fsinfer::{Model, Result, file};
use fsinfer_report::{DrawOptions, Medium, draw};
use serde_json::json;

use crate::common::{Common, Reading, Status, check_output, print, print_json};

/// Draw a model as a picture, or as a page to explore
#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// picture.svg, machine.dot or report.html [default: SVG on standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Draw up to N states [default: a small machine whole, or the busiest part of a large one]
    #[arg(long, value_name = "N")]
    max_states: Option<usize>,
    /// Examples: their paths are drawn heavier, and a report lists the commonest errors on them
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let output = args.output.filter(|path| !file::is_standard_input(path));
    let medium = output.as_deref().map_or(Ok(Medium::Svg), Medium::of_path)?;
    output.iter().try_for_each(|output| check_output(output, args.data.iter().chain([&args.model])))?;
    let model = Model::load(&args.model)?;
    let reading = args.reading.options();
    let read = |path| read_examples(&model, &Document::open(path, &reading)?, &reading);
    let data = args.data.map(read).transpose()?;
    data.iter().flat_map(|data| &data.notes).for_each(|note| common.say(note));

    let title = args.model.file_name().and_then(|name| name.to_str());
    let drawing =
        draw(&model, medium, &DrawOptions { max_states: args.max_states, data: data.as_ref(), title })?;
    drawing.notes.iter().for_each(|note| common.say(note));
    let Some(output) = output else {
        return print(|out| out.write_all(drawing.text.as_bytes())).map(|()| Status::Done);
    };
    file::write(&output, |out| out.write_all(drawing.text.as_bytes()))?;
    common.say(format_args!("wrote {}", output.display()));
    if common.json {
        print_json(&json!({ "files": [file::name(&output)], "notes": drawing.notes }))?;
    }
    Ok(Status::Done)
}
