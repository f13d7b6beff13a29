//! Text as numbered lines, whole or as it arrives.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::file::{self, TextDecoder};
use crate::{Error, Result};

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 32 << 20;

/// A line without its ending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// The lines of `text` as every reader numbers them, each with its LF, CRLF or CR.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let after = |at: usize| at + 1 + usize::from(text[at..].starts_with("\r\n"));
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).map_or(text.len(), after);
        let (line, rest) = text.split_at(end);
        text = rest;
        (!line.is_empty()).then_some(line)
    })
}

/// The lines of `text`, numbered from `first`.
pub(super) fn split<'a>(name: &str, text: &'a str, first: usize) -> Result<Vec<Line<'a>>> {
    let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1);
    for (number, line) in (first..).zip(lines_with_ends(text)) {
        let line = line.trim_end_matches(['\n', '\r']);
        if line.len() > MAX_LINE_BYTES {
            return Err(too_long(name, number));
        }
        // Files that were joined end to end keep their byte order marks.
        lines.push(Line { number, text: line.trim_start_matches('\u{feff}') });
    }
    Ok(lines)
}

fn too_long(name: &str, line: usize) -> Error {
    let megabytes = MAX_LINE_BYTES >> 20;
    Error::at(
        name,
        line,
        format!("the line is over the limit of {megabytes} MiB; put one example on each line"),
    )
}

/// The text of a file in one block, or of a pipe in blocks of whole lines as they arrive.
pub struct Blocks {
    path: PathBuf,
    encoding: Option<String>,
    decoder: TextDecoder,
    /// Text after the last line end.
    unfinished: String,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Unread,
    Streaming,
    Finished,
}

impl Blocks {
    /// Starts on the file at `path`; `-` is standard input.
    pub fn open(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            encoding: encoding.map(str::to_owned),
            decoder: TextDecoder::new(&file::name(path), encoding)?,
            unfinished: String::new(),
            state: State::Unread,
        })
    }

    /// The lines of `text`, as one block.
    pub fn of_text(text: String) -> Result<Self> {
        Ok(Self { unfinished: text, state: State::Finished, ..Self::open(Path::new(""), None)? })
    }

    /// Whether the last block has been given.
    pub(super) fn is_finished(&self) -> bool {
        self.state == State::Finished
    }

    /// Waits for the next block.
    pub fn next_block(&mut self) -> Result<Option<String>> {
        if self.state == State::Unread && !file::is_standard_input(&self.path) {
            self.state = State::Finished;
            return file::read_text(&self.path, self.encoding.as_deref()).map(Some);
        }
        while self.state != State::Finished {
            let mut bytes = vec![0; 1 << 16];
            let read = io::stdin().read(&mut bytes).map_err(Error::io("read", &self.path))?;
            bytes.truncate(read);
            if self.state == State::Unread && file::is_binary(&bytes) {
                io::stdin().read_to_end(&mut bytes).map_err(Error::io("read", &self.path))?;
                self.state = State::Finished;
                return file::decode(bytes, &file::name(&self.path), self.encoding.as_deref()).map(Some);
            }
            self.state = if read == 0 { State::Finished } else { State::Streaming };
            let known = self.unfinished.len();
            self.decoder.push(&bytes, read == 0, &mut self.unfinished)?;
            if let Some(end) = self.unfinished[known..].rfind('\n') {
                let rest = self.unfinished.split_off(known + end + 1);
                return Ok(Some(std::mem::replace(&mut self.unfinished, rest)));
            }
            if self.unfinished.len() > MAX_LINE_BYTES {
                return Err(too_long(&file::name(&self.path), self.decoder.line()));
            }
        }
        Ok(Some(std::mem::take(&mut self.unfinished)).filter(|rest| !rest.is_empty()))
    }

    /// Appends all that is still to come to `text`.
    pub(super) fn read_to_end(&mut self, text: &mut String) -> Result<()> {
        while let Some(block) = self.next_block()? {
            text.push_str(&block);
        }
        Ok(())
    }
}
