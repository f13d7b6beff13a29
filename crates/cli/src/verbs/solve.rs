//! `fsinfer solve`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use fsinfer::sample::DataKind;
use fsinfer::sample::read::{counted, lines};
use fsinfer::solve::{self, Counted, Options, Pair, Report, Shape, Solution, Solver, Step, Suggestion};
use fsinfer::{Result, file};
use serde::Serialize;

use crate::common::{Common, Reading, Status, cancel_on_interrupt, check_output, print, print_json, warn};

/// Find the hidden outputs of a given structure: what pairs settle, and what to ask next
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("shape").required(true))]
pub struct Args {
    /// The pairs; - is standard input
    #[arg(default_value = "-")]
    pairs: PathBuf,
    /// Use the k-ISL structure, whose states are the last k - 1 input symbols
    #[arg(long, value_name = "K", group = "shape", value_parser = clap::value_parser!(u8).range(1..=16))]
    isl: Option<u8>,
    /// Use the states and transitions of this machine: AT&T text, DOT or a model
    #[arg(long, value_name = "FILE", group = "shape")]
    structure: Option<PathBuf>,
    /// The only symbols that states remember, such as "a e i o u"
    #[arg(long, value_name = "SYMBOLS", conflicts_with = "structure", allow_hyphen_values = true)]
    tier: Option<String>,
    /// States remember the first k - 1 symbols rather than the last
    #[arg(long, conflicts_with = "structure")]
    anchored: bool,
    /// Read inputs from their last symbol
    #[arg(long)]
    right_to_left: bool,
    /// Save a model that fits the pairs
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Count and list only the solutions that write as early as they can
    #[arg(long)]
    onward: bool,
    /// On a sufficient sample, describe all solutions and not just the onward one
    #[arg(long)]
    shifts: bool,
    /// Print every solution, one a line, in place of the report
    #[arg(long, conflicts_with_all = ["trace", "candidates"])]
    all: bool,
    /// Also show what each pair settled, in file order
    #[arg(long)]
    trace: bool,
    /// Find the rank and list all that there is to ask next, however long that takes
    #[arg(long)]
    ask: bool,
    /// Rank these words, one a line, by how much eliciting them would settle
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    candidates: Option<PathBuf>,
    /// Set aside the fewest pairs found that make the rest consistent, and list them
    #[arg(long)]
    exceptions: bool,
    /// Millions of steps for each stage of the solver
    #[arg(long, value_name = "N", default_value_t = solve::DEFAULT_BUDGET)]
    budget: u64,
    #[command(flatten)]
    reading: Reading,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Findings {
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    exceptions: Option<Vec<Pair>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<Step>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<Vec<Suggestion>>,
}

pub fn run(args: Args, common: &Common) -> Result<Status> {
    let control = common.control();
    let Args { structure, tier, anchored, right_to_left, shifts, ask, budget, .. } = args;
    let shape = Shape { isl: args.isl.map(usize::from), structure, tier, anchored, right_to_left };
    let options =
        Options { budget, shifts, ask, counted: if args.onward { Counted::Onward } else { Counted::All } };
    if let Some(output) = &args.output {
        check_output(output, shape.structure.iter().chain(&args.candidates).chain([&args.pairs]))?;
    }
    let mut sample = args.reading.sample(&args.pairs, &[DataKind::Pairs], common)?;
    let encoding = args.reading.options().encoding;
    let words = args.candidates.map(|path| file::read_text(&path, encoding.as_deref())).transpose()?;
    cancel_on_interrupt(&control);

    let mut exceptions = None;
    if args.exceptions {
        let (aside, kept) = solve::exceptions(&sample, &shape, &options, &control)?;
        (exceptions, sample) = (Some(aside), kept);
    }
    let mut solver = Solver::of(&sample, &shape)?;
    let trace =
        args.trace.then(|| solve::trace(&sample, &shape, &options, &control.share(0.5))).transpose()?;
    let mut solution = solver.solve(&options, &control);
    let consistent = solution.is_consistent() != Some(false);
    if let Some(output) = args.output.filter(|_| consistent) {
        let mut model = solution.model()?;
        control.record(&sample, &mut model);
        model.save(&output)?;
        common.say(format_args!("saved {}", output.display()));
    }
    if args.all && consistent {
        exceptions.iter().flatten().for_each(|pair| warn(format_args!("set aside {pair}")));
        return print_solutions(&mut solution, common).map(|()| Status::Done);
    }

    let words = words.as_deref().filter(|_| consistent).map(listed_words);
    let candidates = words.map(|words| solution.rank_words(&words)).transpose()?;
    let findings = Findings { report: solution.report()?, exceptions, trace, candidates };
    if common.json { print_json(&findings) } else { print_findings(&findings, &options) }?;
    if consistent {
        return Ok(Status::Done);
    }
    Err(solve::contradiction(
        &sample,
        &Vec::from_iter(findings.report.conflict_pairs.iter().map(|pair| pair.row)),
    ))
}

/// The first column of each line that has one.
fn listed_words(text: &str) -> Vec<&str> {
    lines(text)
        .filter_map(|line| line.split('\t').next())
        .map(str::trim)
        .filter(|word| !word.is_empty())
        .collect()
}

fn print_findings(
    Findings { report, exceptions, trace, candidates }: &Findings,
    options: &Options,
) -> Result<()> {
    if let Some(candidates) = candidates {
        exceptions.iter().flatten().for_each(|pair| warn(format_args!("set aside {pair}")));
        return print(|out| {
            candidates.iter().try_for_each(
                |Suggestion { input, edges, uses, certain, problem }| match problem {
                    Some(problem) => writeln!(out, "{input}\t0\t0\t{problem}"),
                    None => writeln!(
                        out,
                        "{input}\t{edges}\t{uses}\t{}",
                        if *certain { "certain" } else { "guess" }
                    ),
                },
            )
        });
    }
    print(|out| {
        trace.iter().flatten().try_for_each(|step| writeln!(out, "{step}"))?;
        if options.ask { writeln!(out, "{report:#}") } else { writeln!(out, "{report}") }?;
        exceptions
            .iter()
            .try_for_each(|pairs| writeln!(out, "{} set aside", counted(pairs.len(), "exception")))?;
        exceptions.iter().flatten().try_for_each(|pair| writeln!(out, "  {pair}"))
    })
}

/// Streams the solutions: as columns under the edges' names, or as one JSON object a line.
fn print_solutions(solution: &mut Solution, common: &Common) -> Result<()> {
    let names = solution.names();
    print(|out| {
        let mut written = if common.json { Ok(()) } else { writeln!(out, "{}", names.join("\t")) };
        let listed = solution.each(|outputs| {
            written = match common.json {
                true => writeln!(
                    out,
                    "{}",
                    serde_json::Value::from_iter(names.iter().zip(outputs.iter().cloned()))
                ),
                false => writeln!(out, "{}", outputs.join("\t")),
            };
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        written.map(|()| listed)
    })?
}
