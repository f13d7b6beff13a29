//! `fsinfer watch`.

use fsinfer::{Error, Result};

use crate::common::{Common, Status};

/// Not built yet
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _common: &Common) -> Result<Status> {
    Err(Error::Usage("watch is not built yet".into()))
}
