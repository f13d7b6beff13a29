//! `fsinfer learn`.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use fsinfer::{Error, Result, catalog, choose};

use crate::common::{
    Common, Reading, Status, cancel_on_interrupt, check_output, print_json, print_lines, warn,
};
use crate::method_options;

/// Learn a model from examples
#[derive(clap::Args)]
pub struct Args {
    /// Files of examples; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the model [default: show it and save nothing]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The method; add --help to see its options [default: chosen on held-out examples]
    #[arg(short, long, value_name = "NAME")]
    method: Option<String>,
    /// How much each file's examples count, as in 1,0.25
    #[arg(long, value_name = "W,W", value_delimiter = ',')]
    weights: Vec<f64>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common, matches: &ArgMatches) -> Result<Status> {
    let control = common.control();
    let method = args.method.as_deref().map(catalog::method).transpose()?;
    let options = method_options::given(matches, method)?;
    if !args.weights.is_empty() && args.weights.len() != args.data.len() {
        return Err(Error::Usage(format!(
            "--weights needs one weight for each of the {} files",
            args.data.len()
        )));
    }
    match &args.output {
        Some(output) => {
            let named_by_options = options.values().filter_map(|value| value.as_str()).map(Path::new);
            check_output(output, args.data.iter().map(PathBuf::as_path).chain(named_by_options))?;
        }
        None => common.say("the model will not be saved; pass -o MODEL to keep it"),
    }

    let files = args
        .data
        .iter()
        .map(PathBuf::as_path)
        .zip(args.weights.iter().copied().chain(std::iter::repeat(1.0)));
    let sample = args.reading.weighted_sample(files, method.map_or(&[], |method| method.takes), common)?;
    cancel_on_interrupt(&control);
    let model = match method {
        Some(method) => method.learn(&options, &sample, &control),
        None => choose::learn(&sample, &control),
    }?;
    drop(sample);

    if let Some(mut output) = args.output.clone() {
        let interrupted = control.is_cancelled();
        // A model that was finished is worth more than one that was not.
        while interrupted && output.is_file() {
            output = output.with_extension("interrupted.fsi");
        }
        model.save(&output)?;
        model.summary().iter().for_each(|line| common.say(line));
        match interrupted {
            true => warn(format_args!("interrupted: saved the best model so far to {}", output.display())),
            false => common.say(format_args!("saved {}", output.display())),
        }
    }
    if common.json {
        print_json(&model.describe().fields)?;
    } else if args.output.is_none() {
        print_lines(model.describe().lines)?;
    }
    Ok(Status::Done)
}
