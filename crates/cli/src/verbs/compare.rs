//! `fsinfer compare`.

use std::path::PathBuf;

use fsinfer::machine::acceptor::{compare, compare_all};
use fsinfer::sample::read::counted;
use fsinfer::{Model, Result};
use serde_json::json;

use crate::common::{Common, Status, print_json, print_lines};

/// Print a shortest input on which two models differ, and each one's answer
#[derive(clap::Args)]
pub struct Args {
    /// A model
    first: PathBuf,
    /// The model to compare it with
    second: PathBuf,
    /// Group all differences on the inputs that both know, each with a shortest witness
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let models = [Model::load(&args.first)?, Model::load(&args.second)?];
    let differ = if args.all { print_all(&args, &models, common)? } else { print_shortest(&models, common)? };
    if models.iter().any(|model| model.machine().kind() == "pdfa") {
        common.say("compared the traces that are accepted, not their probabilities");
    }
    Ok(if differ { Status::Failed } else { Status::Done })
}

fn row(input: &str, answers: &[Option<String>; 2]) -> String {
    let [first, second] = answers.each_ref().map(|answer| answer.as_deref().unwrap_or("(no answer)"));
    format!("{input}\t{first}\t{second}")
}

fn print_shortest([first, second]: &[Model; 2], common: &Common) -> Result<bool> {
    let found = compare(first, second)?;
    match &found {
        None if common.json => print_json(&json!({ "equivalent": true }))?,
        None => print_lines(["equivalent"])?,
        Some(found) if common.json => {
            print_json(&json!({ "equivalent": false, "witness": found.input, "answers": found.answers }))?;
        }
        Some(found) => {
            print_lines([row(&found.input, &found.answers)])?;
            if found.input.is_empty() {
                common.say("they differ on the empty string");
            }
            let has_more = |a: &Model, b: &Model| {
                a.signature()
                    .input
                    .alphabet
                    .names()
                    .any(|name| b.signature().input.alphabet.get(name).is_none())
            };
            let are_stepwise =
                [first, second].iter().all(|model| ["mealy", "moore"].contains(&model.machine().kind()));
            if are_stepwise && (has_more(first, second) || has_more(second, first)) {
                common.say("their inputs differ; --all keeps to those that both know");
            }
        }
    }
    Ok(found.is_some())
}

fn print_all(args: &Args, [first, second]: &[Model; 2], common: &Common) -> Result<bool> {
    let all = compare_all(first, second)?;
    if common.json {
        print_json(&all)?;
        return Ok(!all.groups.is_empty());
    }
    print_lines(
        all.groups.iter().map(|group| format!("{}\t{}", row(&group.witness, &group.answers), group.places)),
    )?;
    for (path, names) in [&args.first, &args.second].into_iter().zip(&all.unshared) {
        if !names.is_empty() {
            common.say(format!("left out inputs that only {} has: {}", path.display(), names.join(", ")));
        }
    }
    let kinds = format!("{} of difference on the shared inputs", counted(all.groups.len(), "kind"));
    common.say(match all.groups.iter().filter(|group| group.follows_another).count() {
        0 => kinds,
        later => format!("{kinds}; the last {later} may be consequences of others"),
    });
    Ok(!all.groups.is_empty())
}
