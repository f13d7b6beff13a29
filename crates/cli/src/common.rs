//! What all verbs share: their common options, their exit status, and the standard streams.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fsinfer::sample::DataKind;
use fsinfer::sample::read::{self, Document, Format, ReadOptions};
use fsinfer::symbols::Split;
use fsinfer::{Control, Error, Progress, Result, Sample, file};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// Bad data or a failed write; also a difference or a contradiction that was looked for.
    Failed = 1,
    BadUsage = 2,
    /// Every line was printed, but some inputs have no answer.
    Unanswered = 3,
}

/// The status with which shells report Ctrl-C.
const INTERRUPTED: i32 = 130;

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// The options of every verb.
#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The random seed
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The number of threads [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// End learning or searching after this long, with the best result so far
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no progress and no summary
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("give a positive number of seconds")
}

/// Parses an option whose value is one of `names`.
pub fn one_of<T>(names: &'static [&str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

impl Common {
    pub fn start_threads(&self) -> Result<()> {
        let Some(threads) = self.threads else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).use_current_thread();
        pool.build_global().map_err(|cause| Error::Usage(format!("cannot start {threads} threads: {cause}")))
    }

    /// The control of a run that starts now. It draws a progress bar if standard error is a terminal.
    pub fn control(&self) -> Control {
        let mut control = Control::default().with_seed(self.seed);
        if let Some(limit) = self.time_limit {
            control = control.with_time_limit(limit);
        }
        if self.quiet || !io::stderr().is_terminal() { control } else { control.with_progress(draw_progress) }
    }

    /// Tells the user something on standard error, unless they asked for quiet.
    pub fn say(&self, message: impl Display) {
        if !self.quiet {
            warn(message);
        }
    }
}

/// Makes the first Ctrl-C cancel `control`, so that the run ends with its best result, and the
/// second end the process. Call it once the input is read.
pub fn cancel_on_interrupt(control: &Control) {
    let control = control.clone();
    // Where no handler can be set, Ctrl-C simply ends the process, which damages no file.
    _ = ctrlc::set_handler(move || {
        if control.is_cancelled() {
            std::process::exit(INTERRUPTED);
        }
        control.cancel();
    });
}

fn draw_progress(Progress { stage, done, total }: Progress) {
    let bar = BAR.get_or_init(ProgressBar::no_length);
    if bar.message() != stage {
        let template =
            if total.is_some() { "{msg} {wide_bar} {pos}/{len} {elapsed}" } else { "{msg} {pos} {elapsed}" };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.reset();
        bar.set_message(stage.to_owned());
    }
    bar.set_length(total.unwrap_or(0));
    bar.set_position(done);
}

fn clear_progress() {
    if let Some(bar) = BAR.get() {
        bar.set_message("");
        bar.finish_and_clear();
    }
}

/// Writes a line to standard error, quiet or not.
pub fn warn(message: impl Display) {
    clear_progress();
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Gives `write` buffered standard output, and flushes it.
pub fn print<T>(write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    clear_progress();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = write(&mut out).and_then(|value| out.flush().map(|()| value));
    written.map_err(Error::io("write", Path::new("standard output")))
}

/// Prints each of `lines`.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    print(|out| lines.into_iter().try_for_each(|line| writeln!(out, "{line}")))
}

/// Prints `value` as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_lines([serde_json::to_string(value).expect("results are plain data")])
}

/// Fails before any work if `output` cannot be written, or is one of `inputs`.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let is_output = |input: &Path| match file::is_standard_input(input) {
        true => same_file::Handle::stdin().ok() == same_file::Handle::from_path(output).ok(),
        false => input.is_file() && same_file::is_same_file(input, output).unwrap_or(false),
    };
    if output.is_file() && inputs.into_iter().any(|input| is_output(input.as_ref())) {
        let output = output.display();
        return Err(Error::Data(format!(
            "{output} is an input, and writing would destroy it; give -o another path"
        )));
    }
    file::check_writable(output)
}

/// The options of every verb that reads examples.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading options")]
pub struct Reading {
    /// The file's format [default: recognised]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Format>(Format::NAMES))]
    format: Option<Format>,
    /// What the columns hold, as in input,output,skip,count or case=Order,event=3. The roles are
    /// input, output, features, label, count, alignment, case, event and skip
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true)]
    columns: Option<String>,
    /// Whether the first row is a header [default: recognised]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// Pass over this many lines at the top
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip_lines: usize,
    /// Read an empty row as the empty string, or a pair of them
    #[arg(long)]
    keep_empty: bool,
    /// The text encoding, such as latin1 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// How inputs split into symbols: chars, spaces, or a separator [default: recognised]
    #[arg(long, value_name = "HOW", allow_hyphen_values = true)]
    input_symbols: Option<String>,
    /// How outputs split into symbols: chars, spaces, or a separator [default: recognised]
    #[arg(long, value_name = "HOW", allow_hyphen_values = true)]
    output_symbols: Option<String>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            columns: self.columns.clone(),
            header: self.header,
            skip_lines: self.skip_lines,
            keep_empty: self.keep_empty,
            encoding: self.encoding.clone(),
            input_symbols: self.input_symbols.as_deref().map(Split::named),
            output_symbols: self.output_symbols.as_deref().map(Split::named),
            expect: Vec::new(),
        }
    }

    /// The examples in `path`, for a verb that can use `kinds` of data. Says what was read.
    pub fn sample(&self, path: &Path, kinds: &[DataKind], common: &Common) -> Result<Sample> {
        self.weighted_sample([(path, 1.0)], kinds, common)
    }

    /// As [`sample`](Self::sample), from several files with their weights.
    pub fn weighted_sample<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a Path, f64)>,
        kinds: &[DataKind],
        common: &Common,
    ) -> Result<Sample> {
        let options = self.options().expecting(kinds);
        let open = |(path, weight)| Ok(Document { weight, ..Document::open(path, &options)? });
        let documents = files.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let reading = read::read(documents, &options)?;
        reading.notes.iter().for_each(|note| common.say(note));
        Ok(reading.sample)
    }
}
