//! The `fsinfer` command, as a function, so that the Python package can carry it too.

mod common;
mod method_options;
mod verbs;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{CommandFactory, FromArgMatches, Parser};
use common::{Common, Status};
use fsinfer::Error;
use verbs::Verb;

/// Learn finite-state machines from examples.
#[derive(Parser)]
#[command(name = "fsinfer", bin_name = "fsinfer", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    common: Common,
}

/// Runs the command line `words`, which starts with the program's name, and returns its exit status.
pub fn run(words: Vec<OsString>) -> u8 {
    let parsed = method_options::add_to(Cli::command(), &words)
        .try_get_matches_from(&words)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (Cli { verb, common }, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => {
            _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let status = match common.start_threads().and_then(|()| verb.run(&common, &matches)) {
        Ok(status) => status,
        // Whoever was reading has all that they want.
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => Status::Done,
        Err(error) => {
            common::warn(format_args!("error: {error}"));
            if matches!(error, Error::Usage(_)) { Status::BadUsage } else { Status::Failed }
        }
    };
    status as u8
}
