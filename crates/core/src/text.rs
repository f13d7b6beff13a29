//! Bytes as text, piece by piece.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use flate2::read::MultiGzDecoder;

use crate::format::model_file::MAGIC;
use crate::{Error, Result, file};

/// The two bytes that start a gzip stream.
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The most bytes that are asked for at once.
const PIECE_BYTES: usize = 1 << 16;

/// Decodes a file that may be gzipped, counting its lines for errors.
pub(crate) struct TextReader {
    name: String,
    source: Box<dyn Read>,
    decoder: Decoder,
    bytes: Vec<u8>,
    text: String,
    line: usize,
    progress: Progress,
}

#[derive(PartialEq)]
enum Progress {
    Unread,
    Begun,
    Finished,
}

impl TextReader {
    /// A reader of `source`, which errors call `name`. A byte order mark decides the encoding;
    /// without one it is `encoding`, or UTF-8.
    pub fn new(source: Box<dyn Read>, name: String, encoding: Option<&str>) -> Result<Self> {
        let label = encoding.unwrap_or("utf-8");
        let spellings = [label.to_owned(), label.replace(['-', '_'], "")];
        let encoding =
            spellings.iter().find_map(|label| Encoding::for_label(label.as_bytes())).ok_or_else(|| {
                Error::Usage(format!("unknown encoding {label:?}; try utf-8, utf-16le, latin1 or shift_jis"))
            })?;
        let (bytes, text) = (vec![0; PIECE_BYTES], String::new());
        Ok(Self {
            name,
            source,
            decoder: encoding.new_decoder(),
            bytes,
            text,
            line: 1,
            progress: Progress::Unread,
        })
    }

    /// The line that the next byte belongs to.
    pub fn line(&self) -> usize {
        self.line
    }

    /// All the text that is left.
    pub fn read_all(mut self) -> Result<String> {
        let mut all = String::new();
        while let Some(piece) = self.next_piece()? {
            all.push_str(piece);
            file::check_size(all.len() as u64, &self.name)?;
        }
        Ok(all)
    }

    /// Waits for more bytes, and gives their text.
    pub fn next_piece(&mut self) -> Result<Option<&str>> {
        if self.progress == Progress::Finished {
            return Ok(None);
        }
        let read = match self.source.read(&mut self.bytes) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => return Ok(Some("")),
            read => read.map_err(Error::io("read", Path::new(&self.name)))?,
        };
        let (bytes, is_last) = (&self.bytes[..read], read == 0);
        let before =
            std::mem::replace(&mut self.progress, if is_last { Progress::Finished } else { Progress::Begun });
        if before == Progress::Unread && bytes.starts_with(MAGIC) {
            let name = &self.name;
            return Err(Error::Data(format!(
                "{name} is an fsinfer model, but a file of examples belongs here"
            )));
        }
        if before == Progress::Unread && bytes.starts_with(&GZIP) {
            let rest = std::mem::replace(&mut self.source, Box::new(io::empty()));
            self.source = Box::new(MultiGzDecoder::new(io::Cursor::new(bytes.to_vec()).chain(rest)));
            return self.next_piece();
        }
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(read).unwrap_or(0));
        let (result, _) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        // No text has a zero byte; UTF-16 without its mark and spreadsheets' own formats do.
        let text = self.text.as_bytes();
        let zero = memchr::memchr(0, text);
        self.line += memchr::memchr_iter(b'\n', &text[..zero.unwrap_or(text.len())]).count();
        if result == DecoderResult::InputEmpty && zero.is_none() {
            return Ok(Some(&self.text));
        }
        let cause = format!(
            "these bytes are not {} text; save the file as UTF-8 text, or name its encoding, as in --encoding {}",
            self.decoder.encoding().name(),
            if zero.is_some() { "utf-16le" } else { "latin1" }
        );
        Err(Error::at(&self.name, self.line, cause))
    }
}
