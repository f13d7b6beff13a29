//! Oracles outside this process: a program on a pair of pipes, or a person at the terminal.
//!
//! A thread does the reading and writing, so that a silent oracle cannot outlast its time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Control, Error, Result};

/// How often a wait looks for an interrupt.
const POLL: Duration = Duration::from_millis(20);
/// How long a program may take to end once its input has closed.
const GRACE: Duration = Duration::from_millis(300);
/// The most bytes of a line that are read at once.
const MAX_LINE: u64 = 500;

/// What `answer` says, if it is a yes or a no.
pub(super) fn verdict(answer: &str) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(answer.trim()));
    if is(["yes", "y"]) { Some(true) } else { is(["no", "n"]).then_some(false) }
}

pub(super) struct Dialogue {
    // Fields drop in order, so the program's input closes before it is waited for.
    questions: Sender<String>,
    replies: Receiver<String>,
    program: Option<Program>,
}

struct Program {
    child: Child,
    patience: Duration,
    /// The last line of its standard error.
    complaint: Arc<Mutex<String>>,
}

impl Dialogue {
    pub fn with_person() -> Self {
        Self::over(io::stderr(), || io::stdin().lock(), None)
    }

    pub fn with_program(line: &str, patience: Duration) -> Result<Self> {
        let spawned =
            command(line)?.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.map_err(|cause| Error::Data(format!("cannot start the oracle {line:?}: {cause}")))?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.expect("all three are piped");
        let complaint = Arc::new(Mutex::new(String::new()));
        let last = Arc::clone(&complaint);
        thread::spawn(move || {
            let mut stderr = BufReader::new(stderr);
            while let (Some(line), Ok(mut last)) = (read_line(&mut stderr), last.lock()) {
                *last = line;
            }
        });
        Ok(Self::over(stdin, || BufReader::new(stdout), Some(Program { child, patience, complaint })))
    }

    fn over<R: BufRead>(
        mut writer: impl Write + Send + 'static,
        reader: impl FnOnce() -> R + Send + 'static,
        program: Option<Program>,
    ) -> Self {
        let ((questions, asked), (answered, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        thread::spawn(move || {
            let mut reader = reader();
            for question in asked {
                // A program that has gone may still have left an answer, or its last words.
                let _ = writer.write_all(question.as_bytes());
                if read_line(&mut reader).is_none_or(|reply| answered.send(reply).is_err()) {
                    return;
                }
            }
        });
        Self { questions, replies, program }
    }

    pub fn ask(&mut self, input: &str, output: &str, control: &Control) -> Result<bool> {
        let pair = || format!("{input:?} → {output:?}");
        if self.program.is_none() {
            loop {
                if let Some(answer) = verdict(&self.exchange(format!("{}? [y/n] ", pair()), pair, control)?) {
                    return Ok(answer);
                }
            }
        }
        if [input, output].iter().any(|text| text.contains(['\t', '\n', '\r'])) {
            return Err(Error::Data(format!(
                "{} holds a tab or a line end, so it fits no line of the oracle",
                pair()
            )));
        }
        let reply = self.exchange(format!("{input}\t{output}\n"), pair, control)?;
        verdict(&reply).ok_or_else(|| {
            Error::Data(format!(
                "the oracle answered {:?} to {}; it must answer yes or no",
                reply.trim_end(),
                pair()
            ))
        })
    }

    fn exchange(&mut self, question: String, pair: impl Fn() -> String, control: &Control) -> Result<String> {
        let asked = Instant::now();
        // If the thread has ended, the wait below says why.
        let _ = self.questions.send(question);
        loop {
            let waited = self.replies.recv_timeout(POLL);
            if let Ok(reply) = waited {
                return Ok(reply);
            }
            control.check()?;
            let cause = match (&mut self.program, waited == Err(RecvTimeoutError::Disconnected)) {
                (None, true) => format!("the input ended before an answer to {}", pair()),
                (Some(program), true) => {
                    format!("the oracle died before it answered {}{}", pair(), program.last_words())
                }
                (Some(program), false) if asked.elapsed() > program.patience => format!(
                    "the oracle stalled: it gave no answer to {} in {:?}; it must flush its output after each \
                     line, and a slow one needs a longer --oracle-timeout",
                    pair(),
                    program.patience
                ),
                _ => continue,
            };
            return Err(Error::Data(cause));
        }
    }
}

impl Program {
    fn wait(&mut self) -> Option<std::process::ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < GRACE && matches!(self.child.try_wait(), Ok(None)) {
            thread::sleep(Duration::from_millis(1));
        }
        self.child.try_wait().ok().flatten()
    }

    fn last_words(&mut self) -> String {
        let status =
            self.wait().map_or(" (it closed its output)".to_owned(), |status| format!(" ({status})"));
        let start = Instant::now();
        while Arc::strong_count(&self.complaint) > 1 && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        match self.complaint.lock().as_deref().map(|line| line.trim()) {
            Ok("") | Err(_) => status,
            Ok(line) => format!("{status}; it said {line:?}"),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if self.wait().is_none() && self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

/// A plain command is started directly, so that it can be stopped; any other goes to the shell.
fn command(line: &str) -> Result<Command> {
    let words = match shlex::split(line) {
        _ if cfg!(windows) => ["cmd", "/C", line].map(String::from).to_vec(),
        Some(words) if !line.contains(['|', '&', ';', '<', '>', '(', '$', '`', '*', '?', '~', '=', '\n']) => {
            words
        }
        _ => ["sh", "-c", line].map(String::from).to_vec(),
    };
    let (program, arguments) =
        words.split_first().ok_or_else(|| Error::Usage("--oracle needs a command".into()))?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

fn read_line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let length = reader.take(MAX_LINE).read_until(b'\n', &mut line).ok()?;
    (length > 0).then(|| String::from_utf8_lossy(&line).into_owned())
}
