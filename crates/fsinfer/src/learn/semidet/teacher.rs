//! Translation queries: cached, counted, and kept in a file so that a run can resume.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::dialogue::verdict;
use super::pairs::{Pairs, shortlex};
use crate::sample::read::counted;
use crate::{Control, Error, Model, Result, Symbol, file};

/// Whether the second text is a right output for the first.
pub(super) type Ask<'a> = dyn FnMut(&str, &str) -> Result<bool> + 'a;

/// The most training pairs that an oracle must confirm.
const CONFIRMED: usize = 1000;
/// Stands between the input and the output in a key.
const DIVIDER: Symbol = Symbol(u32::MAX);

pub(super) struct Teacher<'t> {
    pairs: &'t Pairs<'t>,
    oracle: &'t mut Ask<'t>,
    control: &'t Control,
    answers: FxHashMap<Box<[Symbol]>, bool>,
    key: Vec<Symbol>,
    /// The answers file, or else the lines that it would hold.
    log: Option<(PathBuf, File)>,
    transcript: String,
    asked: usize,
    resumed: usize,
}

impl<'t> Teacher<'t> {
    pub fn new(
        pairs: &'t Pairs,
        oracle: &'t mut Ask<'t>,
        answers: Option<&Path>,
        control: &'t Control,
    ) -> Result<Self> {
        let mut teacher = Self {
            pairs,
            oracle,
            control,
            answers: FxHashMap::default(),
            key: Vec::new(),
            log: None,
            transcript: String::new(),
            asked: 0,
            resumed: 0,
        };
        if let Some(path) = answers {
            teacher.resume(path)?;
        }
        Ok(teacher)
    }

    /// Whether the joined parts of `output` are a translation of those of `input`.
    pub fn accepts(&mut self, input: &[&[Symbol]], output: &[&[Symbol]]) -> Result<bool> {
        self.set_key(input, output);
        if let Some(&answer) = self.answers.get(&self.key[..]) {
            return Ok(answer);
        }
        self.control.check()?;
        let (input, output) = self.key.split_at(input.iter().map(|part| part.len()).sum());
        let (input, output) =
            (self.pairs.inputs.spelling.decode(input), self.pairs.outputs.spelling.decode(&output[1..]));
        let answer = (self.oracle)(&input, &output)?;
        self.answers.insert(self.key[..].into(), answer);
        self.asked += 1;
        if self.asked.is_multiple_of(4096) {
            self.control.progress("asking the oracle", self.asked as u64, None);
        }
        self.transcript.extend([input.as_str(), "\t", &output, if answer { "\tyes\n" } else { "\tno\n" }]);
        if let Some((path, file)) = &mut self.log {
            file.write_all(std::mem::take(&mut self.transcript).as_bytes())
                .map_err(Error::io("write", path))?;
        }
        Ok(answer)
    }

    /// Takes the training pairs as answers. Fails if the oracle has denied one.
    pub fn trust(&mut self, pairs: &Pairs) -> Result<()> {
        for item in &pairs.items {
            self.set_key(&[item.input], &[item.output]);
            if !*self.answers.entry(self.key[..].into()).or_insert(true) {
                return Err(Error::Data(format!(
                    "{}: the oracle contradicts the sample, since it answered no to {}; correct the line, \
                     or the oracle and its saved answer",
                    pairs.sample.place(&[pairs.row(item)]),
                    pairs.quote(item.input, item.output)
                )));
            }
        }
        Ok(())
    }

    /// Asks about the shortest training pairs, and about one that cannot be right as well, so that
    /// an oracle for another relation shows itself before any learning.
    pub fn confirm(&mut self, pairs: &Pairs) -> Result<()> {
        let mut shortest: Vec<_> = pairs.items.iter().map(|item| (item.input, item.output)).collect();
        shortest.sort_unstable_by_key(shortlex);
        for &(input, output) in shortest.iter().take(CONFIRMED) {
            if !self.accepts(&[input], &[output])? {
                return self.trust(pairs);
            }
        }
        let (input, output) = shortest[0];
        match pairs.outputs.alphabet().symbols().next() {
            Some(extra) if self.accepts(&[input], &[output, &[extra]])? => {
                Err(self.not_prefix_free(input, output))
            }
            _ => Ok(()),
        }
    }

    /// The error for an oracle that accepts this pair, and another output that begins or extends it.
    pub fn not_prefix_free(&self, input: &[Symbol], output: &[Symbol]) -> Error {
        Error::Data(format!(
            "the oracle accepts {} and also an output that begins or extends that one, so its outputs are not \
             prefix-free; correct the oracle, or use --method pair-ngram, which takes any variants",
            self.pairs.quote(input, output)
        ))
    }

    /// Notes the number of queries in `model`.
    pub fn report(&self, model: &mut Model) {
        let resumed = if self.resumed > 0 {
            format!(", and reused {}", counted(self.resumed, "saved answer"))
        } else {
            String::new()
        };
        model.note(format!("asked the oracle {}{resumed}", counted(self.asked, "question")));
        model.fact("queries", self.asked);
    }

    /// Adds to `cause` where the answers so far are, saving them first if they are only in memory.
    pub fn keep_answers(&self, cause: Error) -> Error {
        let path = match &self.log {
            Some((path, _)) => path.clone(),
            None if self.asked == 0 => return cause,
            None => {
                let path = std::env::temp_dir().join(format!("fsinfer-answers-{}.tsv", std::process::id()));
                if File::create_new(&path)
                    .and_then(|mut file| file.write_all(self.transcript.as_bytes()))
                    .is_err()
                {
                    return cause;
                }
                path
            }
        };
        let kept = counted(self.asked + self.resumed, "answer");
        Error::Data(format!("{cause}\nkept {kept}; resume with --answers {}", path.display()))
    }

    fn set_key(&mut self, input: &[&[Symbol]], output: &[&[Symbol]]) {
        self.key.clear();
        input.iter().chain(&[&[DIVIDER][..]]).chain(output).for_each(|part| self.key.extend_from_slice(part));
    }

    /// Reads the answers at `path`, if it exists, and opens it for more.
    fn resume(&mut self, path: &Path) -> Result<()> {
        let saved = if path.exists() { file::read(path)? } else { Vec::new() };
        // A run that was killed may have left half a line after its last whole one.
        let whole = saved.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let is_answer = |line: &[u8]| str::from_utf8(line).ok().and_then(parse).is_some();
        let kept = if whole == 0 || is_answer(&saved[whole..]) { saved.len() } else { whole };
        let name = path.display().to_string();
        for (index, line) in file::decode(saved[..kept].to_vec(), &name, None)?.lines().enumerate() {
            let Some((input, output, answer)) = parse(line) else {
                let cause = "a saved answer is an input, an output and yes or no, separated by tabs; \
                             give --answers a file of its own";
                return Err(Error::at(&name, index + 1, cause));
            };
            // Questions use only the sample's symbols, so answers with others are not needed.
            if let (Ok(input), Ok(output)) =
                (self.pairs.inputs.spelling.encode(input), self.pairs.outputs.spelling.encode(output))
            {
                self.set_key(&[&input], &[&output]);
                self.answers.insert(self.key[..].into(), answer);
            }
        }
        self.resumed = self.answers.len();
        let open = || {
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            if kept < saved.len() {
                file.set_len(kept as u64)?;
            } else if kept > whole {
                file.write_all(b"\n")?;
            }
            Ok(file)
        };
        self.log = Some((path.to_owned(), open().map_err(Error::io("write", path))?));
        Ok(())
    }
}

fn parse(line: &str) -> Option<(&str, &str, bool)> {
    let (pair, answer) = line.rsplit_once('\t')?;
    let (input, output) = pair.split_once('\t')?;
    Some((input, output, verdict(answer)?))
}
