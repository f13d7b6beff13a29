//! Reading text files, and writing files without ever damaging an earlier one.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::format::model_file::MAGIC;
use crate::{Error, Result};

/// The two bytes that start a gzip stream.
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The most text that is read from one file.
const MAX_TEXT_BYTES: u64 = 2 << 30;

/// Whether `path` is `-`, which stands for standard input.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file at `path`.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// The whole content of the file at `path`; `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        return read_limited(io::stdin(), &name(path), "read");
    }
    if path.is_dir() {
        return Err(Error::Data(format!("{} is a folder; name a file inside it", path.display())));
    }
    std::fs::read(path).map_err(Error::io("read", path))
}

fn read_limited(source: impl Read, name: &str, action: &'static str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let len = source
        .take(MAX_TEXT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(Error::io(action, Path::new(name)))?;
    check_size(len as u64, name).map(|()| bytes)
}

fn check_size(bytes: u64, name: &str) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 30;
        return Err(Error::Limit(format!(
            "{name} is over the limit of {limit} GiB; split it into smaller files"
        )));
    }
    Ok(())
}

/// The text of the file at `path`. See [`decode`].
pub fn read_text(path: &Path, encoding: Option<&str>) -> Result<String> {
    check_size(path.metadata().map_or(0, |found| found.len()), &name(path))?;
    decode(read(path)?, &name(path), encoding)
}

/// The text in `bytes`, which may be gzipped. A byte order mark decides the encoding; without
/// one it is `encoding`, or UTF-8. Errors call the file `name`.
pub fn decode(mut bytes: Vec<u8>, name: &str, encoding: Option<&str>) -> Result<String> {
    if bytes.starts_with(&GZIP) {
        bytes = read_limited(flate2::read::MultiGzDecoder::new(&bytes[..]), name, "decompress")?;
    }
    if bytes.starts_with(MAGIC) {
        return Err(Error::Data(format!("{name} is an fsinfer model, but a file of examples belongs here")));
    }
    let mut text = String::new();
    TextDecoder::new(name, encoding)?.push(&bytes, true, &mut text)?;
    text.shrink_to_fit();
    Ok(text)
}

/// Whether a file that starts with `bytes` is gzipped or a model, and so cannot be read in pieces.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP) || bytes.starts_with(MAGIC)
}

/// Decodes a file piece by piece, counting its lines for errors.
pub(crate) struct TextDecoder {
    name: String,
    decoder: Decoder,
    line: usize,
}

impl TextDecoder {
    pub fn new(name: &str, encoding: Option<&str>) -> Result<Self> {
        let label = encoding.unwrap_or("utf-8");
        let spellings = [label.to_owned(), label.replace(['-', '_'], "")];
        let encoding =
            spellings.iter().find_map(|label| Encoding::for_label(label.as_bytes())).ok_or_else(|| {
                Error::Usage(format!("unknown encoding {label:?}; try utf-8, utf-16le, latin1 or shift_jis"))
            })?;
        Ok(Self { name: name.to_owned(), decoder: encoding.new_decoder(), line: 1 })
    }

    /// The line that the next byte belongs to.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Appends the text of `bytes`, which are the file's `last` or not.
    pub fn push(&mut self, bytes: &[u8], last: bool, text: &mut String) -> Result<()> {
        let start = text.len();
        text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
        let (result, _) = self.decoder.decode_to_string_without_replacement(bytes, text, last);
        let added = &text.as_bytes()[start..];
        // No text has a zero byte; UTF-16 without its mark and spreadsheets' own formats do.
        let zero = memchr::memchr(0, added);
        self.line += memchr::memchr_iter(b'\n', &added[..zero.unwrap_or(added.len())]).count();
        if result == DecoderResult::InputEmpty && zero.is_none() {
            return Ok(());
        }
        let cause = format!(
            "these bytes are not {} text; save the file as UTF-8 text, or name its encoding, as in --encoding {}",
            self.decoder.encoding().name(),
            if zero.is_some() { "utf-16le" } else { "latin1" }
        );
        Err(Error::at(&self.name, self.line, cause))
    }
}

/// Replaces the file at `path` with what `fill` writes. If anything fails, or the process dies,
/// the earlier file stays whole. A link is followed, and a device or pipe is written directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |file: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.flush()
    };
    let written = if is_stream(path) {
        std::fs::OpenOptions::new().append(true).open(path).and_then(|mut file| buffered(&mut file))
    } else {
        open_atomic(path).and_then(|mut file| {
            buffered(&mut file)?;
            file.commit()
        })
    };
    written.map_err(Error::io("write", path))
}

/// Fails now if [`write`] could not create `path`, so that no long run is wasted.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::Data(format!("cannot write {}: it is a folder; name a file", path.display())));
    }
    if is_stream(path) {
        return Ok(());
    }
    open_atomic(path).and_then(AtomicWriteFile::discard).map_err(Error::io("write", path))
}

fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn open_atomic(path: &Path) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))
}
