//! Collecting equations, all at once or one at a time.

use super::budget::Budget;
use super::domains::Domains;
use super::shape::extend;
use super::system::{System, Walker};
use super::{Options, Pair, Shape, Solution, conflict};
use crate::evaluate::edit_distance;
use crate::sample::DataKind;
use crate::symbols::{Spelling, Split, Strings};
use crate::{Control, Error, Result, Sample, Signature, Symbol};

/// The most symbols on either side of a pair.
pub const MAX_LENGTH: usize = 2_000;

/// The equations, and what they mean to the user.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub system: System,
    pub walker: Walker,
    pub inputs: Spelling,
    /// Its alphabet has the input symbols too, so that any of them can be copied.
    pub outputs: Spelling,
    /// The rows of the sample that state each equation.
    pub rows: Strings<usize>,
    /// The line of each row.
    pub lines: Vec<usize>,
}

impl Problem {
    /// The text of an input or an output that is in the order of reading.
    pub fn text(&self, spelling: &Spelling, string: &[Symbol]) -> String {
        spelling.join(self.walker.oriented(string).map(|symbol| spelling.alphabet.name(symbol)))
    }

    /// The first pair that states `equation`.
    pub fn pair(&self, equation: usize) -> Pair {
        let row = self.rows[equation][0];
        Pair {
            row,
            line: self.lines[row],
            input: self.text(&self.inputs, &Vec::from_iter(self.system.input(equation))),
            output: self.text(&self.outputs, &self.system.outputs[equation]),
        }
    }

    pub fn signature(&self) -> Signature {
        Signature { input: self.inputs.clone(), output: Some(self.outputs.clone()), ..Signature::default() }
    }

    /// Adds the equation that `rows` state, or says why it cannot be.
    fn add(&mut self, input: &[Symbol], output: &[Symbol], rows: &[usize]) -> Result<(), Refusal> {
        if input.len().max(output.len()) > MAX_LENGTH {
            return Err(Refusal::TooLong);
        }
        self.walker.add(&mut self.system, input, output).ok_or(Refusal::NoPath)?;
        self.rows.push(rows);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Refusal {
    TooLong,
    NoPath,
}

impl Refusal {
    fn error(self, place: &str, input: &str) -> Error {
        match self {
            Self::TooLong => Error::Limit(format!(
                "{place}: a side of the pair is longer than the solver's limit of {MAX_LENGTH} symbols; split it"
            )),
            Self::NoPath => Error::Data(format!(
                "{place}: the structure has no path for the input \"{input}\"; extend it or remove the pair"
            )),
        }
    }
}

/// Equations over one structure. Pairs may be added at any time, and each [`solve`](Self::solve)
/// goes on from the candidates that the earlier ones left.
#[derive(Clone, Debug)]
pub struct Solver {
    problem: Problem,
    domains: Domains,
    /// The number of equations that `domains` reflect.
    settled: usize,
}

impl Solver {
    /// A solver with no pairs yet, over the symbols of `inputs`. Outputs are cut by `outputs`.
    pub fn new(shape: &Shape, inputs: Spelling, outputs: Split) -> Result<Self> {
        Self::spelled(shape, inputs, Spelling { split: outputs, ..Spelling::default() })
    }

    pub(super) fn spelled(shape: &Shape, mut inputs: Spelling, mut outputs: Spelling) -> Result<Self> {
        let structure = shape.build(&mut inputs)?;
        extend(&mut outputs.alphabet, inputs.alphabet.names());
        let copies = inputs.alphabet.names().filter_map(|name| outputs.alphabet.get(name)).collect();
        let (system, walker) = (System::default(), Walker::new(structure, copies));
        let problem =
            Problem { system, walker, inputs, outputs, rows: Strings::default(), lines: Vec::new() };
        Ok(Self { problem, domains: Domains::default(), settled: 0 })
    }

    /// A solver with the pairs of `sample`. Their order makes no difference.
    pub fn of(sample: &Sample, shape: &Shape) -> Result<Self> {
        let (inputs, outputs) = sample.pairs()?;
        if sample.kind() == DataKind::Conditioned {
            return Err(Error::Data(
                "the solver cannot use a column of features; skip it with --columns".into(),
            ));
        }
        let mut solver = Self::spelled(shape, inputs.spelling.clone(), outputs.spelling.clone())?;
        solver.problem.lines = sample.origins.iter().map(|origin| origin.line as usize).collect();
        // Short pairs come first, because they leave the fewest candidates.
        let key = |row: usize| {
            let symbol = |at: usize| inputs[row].get(at).map_or(0, |symbol| u64::from(symbol.0 as u16));
            (0..3).fold(inputs[row].len() as u64, |key, at| key << 16 | symbol(at))
        };
        let mut keyed = Vec::from_iter((0..sample.len()).map(|row| (key(row), row)));
        let pair = |row: usize| (&inputs[row], &outputs[row]);
        keyed.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| (pair(a.1), a.1).cmp(&(pair(b.1), b.1))));
        let order = Vec::from_iter(keyed.into_iter().map(|(_, row)| row));
        let mut refused = Vec::new();
        for rows in order.chunk_by(|&a, &b| pair(a) == pair(b)) {
            let added = solver.problem.add(&inputs[rows[0]], &outputs[rows[0]], rows);
            refused.extend(added.err().map(|refusal| (rows[0], refusal)));
        }
        refused.sort_unstable_by_key(|refused| refused.0);
        let Some(&(first, refusal)) = refused.first() else { return Ok(solver) };
        let alike = refused.iter().filter(|other| other.1 == refusal).map(|other| other.0).take(10);
        Err(refusal.error(&sample.place(&Vec::from_iter(alike)), &inputs.text(first)))
    }

    /// Adds one pair. Reports count it as the line after the last.
    pub fn add(&mut self, input: &str, output: &str) -> Result<()> {
        let Problem { inputs, outputs, lines, .. } = &mut self.problem;
        let line = lines.last().map_or(1, |last| last + 1);
        let unknown = |cause| Error::Data(format!("pair {line}: {cause}; give the solver all input symbols"));
        let read = inputs.encode(input).map_err(unknown)?;
        let mut names = Vec::new();
        outputs.split.each(output, outputs.form, |name| names.push(name.to_owned()));
        extend(&mut outputs.alphabet, names.iter().map(String::as_str));
        let written = outputs.encode(output).map_err(unknown)?;
        self.add_symbols(&read, &written, line)
    }

    pub(super) fn add_symbols(&mut self, input: &[Symbol], output: &[Symbol], line: usize) -> Result<()> {
        let problem = &mut self.problem;
        let added = problem.add(input, output, &[problem.lines.len()]);
        added.map_err(|refusal| refusal.error(&format!("line {line}"), &problem.inputs.decode(input)))?;
        problem.lines.push(line);
        Ok(())
    }

    /// How many times, on average, the pairs use each edge that they use at all.
    pub(crate) fn uses_per_edge(&self) -> f64 {
        self.problem.system.paths.items().len() as f64 / self.problem.system.edges.len().max(1) as f64
    }

    /// What the pairs so far settle.
    pub fn solve(&mut self, options: &Options, control: &Control) -> Solution<'_> {
        self.solve_within(options.budget.saturating_mul(1_000_000), options, control)
    }

    /// As [`solve`](Self::solve), with `steps` for each stage.
    pub(super) fn solve_within(&mut self, steps: u64, options: &Options, control: &Control) -> Solution<'_> {
        Solution::find(&self.problem, (&mut self.domains, &mut self.settled), steps, options, control)
    }
}

/// The rows of `sample` to set aside so that the others have a solution: as few as a greedy
/// search finds, in order. Also returns the sample without them.
pub fn exceptions(
    sample: &Sample,
    shape: &Shape,
    options: &Options,
    control: &Control,
) -> Result<(Vec<Pair>, Sample)> {
    let problem = Solver::of(sample, shape)?.problem;
    let cost = |equation: usize| {
        let copy =
            Vec::from_iter(problem.system.input(equation).map(|input| problem.walker.copies[input.index()]));
        (problem.rows[equation].len(), edit_distance(&copy, &problem.system.outputs[equation]))
    };
    let mut budget = Budget::new(options.budget.saturating_mul(100_000_000), control);
    let Ok(equations) = conflict::exceptions(&problem.system, cost, &mut budget) else {
        control.check()?;
        let remedy = "raise --budget, or try a structure that fits more of the pairs";
        return Err(Error::Limit(format!("the search for exceptions ran out of steps; {remedy}")));
    };
    let mut rows = Vec::from_iter(equations.iter().flat_map(|&equation| &problem.rows[equation]).copied());
    rows.sort_unstable();
    let kept = Vec::from_iter((0..sample.len()).filter(|row| rows.binary_search(row).is_err()));
    Ok((rows.iter().map(|&row| Pair::of(sample, row)).collect(), sample.select(&kept)))
}

/// The error for `rows` of `sample` that have no solution together.
pub fn contradiction(sample: &Sample, rows: &[usize]) -> Error {
    const MAX_NAMED: usize = 30;
    let place = sample.place(&rows[..rows.len().min(MAX_NAMED)]);
    let more = if rows.len() > MAX_NAMED { ", among others" } else { "" };
    Error::Data(match rows {
        &[first, second] if sample.inputs[first] == sample.inputs[second] => format!(
            "{place}: the input \"{}\" has two outputs; remove one, or learn with --method sdt or pair-ngram",
            sample.inputs.text(first)
        ),
        _ => format!(
            "{place}{more}: these pairs contradict each other under this structure; \
             correct one, use a wider structure, or pass --exceptions"
        ),
    })
}
