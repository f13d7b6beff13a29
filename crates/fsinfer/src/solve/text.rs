//! Reports for people.

use std::fmt::{self, Display, Formatter};

use super::{EdgeReport, Pair, Report, Status, Step, Tally};
use crate::sample::read::counted;

/// The most candidates or questions on one line.
const MAX_SHOWN: usize = 16;
/// Longer numbers are rounded.
const MAX_DIGITS: usize = 24;

fn shown(text: &str) -> &str {
    if text.is_empty() { "ε" } else { text }
}

fn list(texts: &[String]) -> String {
    let first = Vec::from_iter(texts.iter().take(MAX_SHOWN).map(|text| shown(text))).join(" | ");
    if texts.len() > MAX_SHOWN { format!("{first} | … ({} in all)", texts.len()) } else { first }
}

fn number(digits: &str) -> String {
    match digits.len() {
        ..=MAX_DIGITS => digits.to_owned(),
        len => format!("{}.{}e{}", &digits[..1], &digits[1..3], len - 1),
    }
}

fn solutions(digits: &str) -> String {
    format!("{} solution{}", number(digits), if digits == "1" { "" } else { "s" })
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Known => "known",
            Self::Ambiguous => "ambiguous",
            Self::Unseen => "unseen",
            Self::Undecided => "undecided",
        })
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} known, {} ambiguous, ", self.known, self.ambiguous)?;
        if self.undecided > 0 {
            write!(f, "{} undecided, ", self.undecided)?;
        }
        write!(f, "{} unseen", self.unseen)
    }
}

impl Display for Pair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {} → {}", self.line, shown(&self.input), shown(&self.output))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.pair)?;
        match (self.consistent, &self.solutions) {
            (Some(false), _) => return f.write_str("no solution"),
            (None, _) => return f.write_str("undecided"),
            (_, Some(count)) => write!(f, "{}; {}", solutions(count), self.tally)?,
            (_, None) => write!(f, "solutions not counted; {}", self.tally)?,
        }
        self.settled.iter().try_for_each(|edge| write!(f, "\n  {} = {}", edge.name, list(&edge.outputs)))
    }
}

impl Report {
    fn write_edges(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = self.transitions.iter().map(|edge| edge.name.chars().count()).max().unwrap_or(0);
        for EdgeReport { name, status, outputs, exact } in &self.transitions {
            let doubt = if *exact { "" } else { "among " };
            match outputs.len() {
                0 => writeln!(f, "{name:width$}  {status}")?,
                _ => writeln!(f, "{name:width$}  {status:9}  {doubt}{}", list(outputs))?,
            }
        }
        Ok(())
    }

    fn write_counts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.consistent, &self.solutions, &self.solution_bounds) {
            (None, ..) => f.write_str("undecided within the budget; raise --budget")?,
            (_, Some(count), _) => f.write_str(&solutions(count))?,
            (_, _, Some([least, most])) => write!(f, "from {} to {}", number(least), solutions(most))?,
            _ => f.write_str("consistent, solutions not counted")?,
        }
        if let Some(onward) =
            self.onward_solutions.as_ref().filter(|&count| Some(count) != self.solutions.as_ref())
        {
            write!(f, ", {onward} of them onward")?;
        }
        let scope = if self.onward { " in the onward solution" } else { "" };
        writeln!(f, "\noutputs{scope}: {}", self.tally)?;
        let Tally { known, ambiguous, undecided, unseen } = self.tally;
        let all = unseen.saturating_add(known + ambiguous + undecided);
        self.forced.iter().try_for_each(|forced| writeln!(f, "forced, up to shifts: {forced} of {all}"))
    }

    fn write_sufficiency(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let answer = |yes: bool| if yes { "yes" } else { "no" };
        writeln!(f, "covers all pairs of successive transitions: {}", answer(self.covers_pairs))?;
        write!(f, "sufficient for every target: {}", self.sufficient.map_or("undecided", answer))?;
        let Some(dimension) = self.dimension else { return Ok(()) };
        match (self.rank, &self.ask_next) {
            (Some(rank), Some(questions)) => {
                write!(f, " (rank {rank} of {dimension})")?;
                match questions.len() {
                    0 => Ok(()),
                    _ if f.alternate() => {
                        questions.iter().try_for_each(|input| write!(f, "\nask: {}", shown(input)))
                    }
                    _ => write!(f, "\nask next: {}", list(questions)),
                }
            }
            _ => write!(f, " (that takes rank {dimension}; --ask finds the rank and what to ask)"),
        }
    }
}

/// The alternate form, `{:#}`, gives every question a line.
impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_edges(f)?;
        write!(f, "{}, {}: ", self.structure, counted(self.pairs, "pair"))?;
        if let Some(minimal) = self.conflict_minimal {
            write!(
                f,
                "no solution\nthese pairs conflict{}:",
                if minimal { "" } else { " (not proved minimal)" }
            )?;
            return self.conflict_pairs.iter().try_for_each(|pair| write!(f, "\n  {pair}"));
        }
        self.write_counts(f)?;
        self.write_sufficiency(f)
    }
}
