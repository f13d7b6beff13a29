//! `fsinfer completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use fsinfer::Result;

use crate::common::{Status, print};
use crate::{Cli, method_options};

/// Print a script that completes this command in a shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> Result<Status> {
    let mut command = method_options::add_to(Cli::command(), &["completions".into()]);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "fsinfer", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Status::Done)
}
