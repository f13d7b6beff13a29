//! The verbs, a file each. A verb parses and prints; its work is done in the library.

mod align;
mod apply;
mod audit;
mod compare;
mod completions;
mod draw;
mod eval;
mod export;
mod extend;
mod import;
mod learn;
mod sample;
mod score;
mod show;
mod solve;
mod watch;

use clap::ArgMatches;
use fsinfer::Result;

use crate::common::{Common, Status};

#[derive(clap::Subcommand)]
pub enum Verb {
    Learn(learn::Args),
    Apply(apply::Args),
    Score(score::Args),
    Eval(eval::Args),
    Show(show::Args),
    Draw(draw::Args),
    Sample(sample::Args),
    Compare(compare::Args),
    Watch(watch::Args),
    Align(align::Args),
    Audit(audit::Args),
    Extend(extend::Args),
    Solve(solve::Args),
    Export(export::Args),
    Import(import::Args),
    Completions(completions::Args),
}

impl Verb {
    pub fn run(self, common: &Common, matches: &ArgMatches) -> Result<Status> {
        match self {
            Self::Learn(args) => {
                learn::run(args, common, matches.subcommand().map_or(matches, |(_, learn)| learn))
            }
            Self::Apply(args) => apply::run(args, common),
            Self::Score(args) => score::run(args, common),
            Self::Eval(args) => eval::run(args, common),
            Self::Show(args) => show::run(args, common),
            Self::Draw(args) => draw::run(args, common),
            Self::Sample(args) => sample::run(args, common),
            Self::Compare(args) => compare::run(args, common),
            Self::Watch(args) => watch::run(args, common),
            Self::Align(args) => align::run(args, common),
            Self::Audit(args) => audit::run(args, common),
            Self::Extend(args) => extend::run(args, common),
            Self::Solve(args) => solve::run(args, common),
            Self::Export(args) => export::run(args, common),
            Self::Import(args) => import::run(args, common),
            Self::Completions(args) => completions::run(args),
        }
    }
}
