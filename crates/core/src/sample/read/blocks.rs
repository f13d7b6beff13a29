//! Text as it arrives.

use std::path::Path;

use super::lines::{MAX_LINE_BYTES, too_long};
use crate::text::TextReader;
use crate::{Result, file};

/// A text in blocks of whole lines.
pub struct Blocks {
    name: String,
    /// Where the rest comes from, unless it is all pending.
    reader: Option<TextReader>,
    /// Text that no block has held yet.
    pending: String,
}

impl Blocks {
    /// A file in one block, or a pipe as its lines arrive; `-` is standard input.
    pub fn open(path: &Path, encoding: Option<&str>) -> Result<Self> {
        if file::is_standard_input(path) || file::is_stream(path) {
            return Self::streamed(path, encoding);
        }
        Ok(Self::of_text(&file::name(path), file::read_text(path, encoding)?))
    }

    /// A file or a pipe in small blocks, so that it is never held whole.
    pub fn streamed(path: &Path, encoding: Option<&str>) -> Result<Self> {
        let reader = TextReader::new(file::open(path)?, file::name(path), encoding)?;
        Ok(Self { name: file::name(path), reader: Some(reader), pending: String::new() })
    }

    /// `text` in one block, under the name `name`.
    pub fn of_text(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), reader: None, pending: text }
    }

    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the last block has been given.
    pub(super) fn is_finished(&self) -> bool {
        self.reader.is_none()
    }

    /// Waits for the next block.
    pub fn next_block(&mut self) -> Result<Option<String>> {
        while let Some(reader) = &mut self.reader
            && let Some(piece) = reader.next_piece()?
        {
            if let Some(end) = piece.rfind('\n') {
                let (lines, rest) = piece.split_at(end + 1);
                return Ok(Some(std::mem::replace(&mut self.pending, rest.to_owned()) + lines));
            }
            self.pending.push_str(piece);
            if self.pending.len() > MAX_LINE_BYTES {
                return Err(too_long(&self.name, reader.line()));
            }
        }
        self.reader = None;
        Ok(Some(std::mem::take(&mut self.pending)).filter(|rest| !rest.is_empty()))
    }

    /// Appends all that is still to come to `text`.
    pub(super) fn read_to_end(&mut self, text: &mut String) -> Result<()> {
        while let Some(block) = self.next_block()? {
            text.push_str(&block);
            file::check_size(text.len() as u64, &self.name)?;
        }
        Ok(())
    }
}
