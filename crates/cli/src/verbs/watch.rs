//! `fsinfer watch`.

use std::path::PathBuf;

use fsinfer::machine::acceptor::{CaseReport, Monitor, MonitorLimits};
use fsinfer::sample::read::{Blocks, EventReader, counted};
use fsinfer::{Model, Result};
use serde_json::json;

use crate::common::{Common, Reading, Status, print_lines};

/// Follow a live log, and report each case as deviant, unfinished or complete
#[derive(clap::Args)]
pub struct Args {
    /// A model of traces, from mdl or alergia, or any DFA
    model: PathBuf,
    /// The log: a case and an event on each line
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Keep at most N cases open, closing the one that has been silent longest
    #[arg(long, value_name = "N", default_value_t = MonitorLimits::default().cases as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_cases: u32,
    /// Close a case after N events of other cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    idle: Option<u64>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let model = Model::load(&args.model)?;
    let mut monitor =
        Monitor::new(&model, MonitorLimits { cases: args.max_cases as usize, idle: args.idle })?;
    let options = args.reading.options();
    let mut blocks = Blocks::streamed(&args.file, options.encoding.as_deref())?;
    let mut reader = EventReader::new(blocks.name(), &options, model.record.layout.as_ref());
    let line = |report: CaseReport| match &report.reason {
        _ if common.json => json!(report).to_string(),
        Some(reason) => format!("{}\t{}\t{reason}", report.case, report.status),
        None => format!("{}\t{}", report.case, report.status),
    };
    while let Some(block) = blocks.next_block()? {
        let mut reports = Vec::new();
        for event in reader.events(&block)? {
            monitor.event(&event.case, &event.input, &mut reports);
        }
        print_lines(reports.into_iter().map(line))?;
    }
    print_lines(monitor.finish().into_iter().map(line))?;
    if monitor.evicted() > 0 {
        let cases = counted(monitor.evicted() as usize, "case");
        common.say(format!("closed {cases} early to make room; raise --max-cases if any was still running"));
    }
    Ok(Status::Done)
}
