//! Reading text files, and writing files without ever damaging an earlier one.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::format::model_file::MAGIC;
use crate::{Error, Result};

/// The two bytes that start a gzip stream.
pub(crate) const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The whole content of the file at `path`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path.is_dir() {
        return Err(Error::Data(format!("{} is a folder; name a file inside it", path.display())));
    }
    std::fs::read(path).map_err(Error::io("read", path))
}

/// The text of the file at `path`. See [`decode`].
pub fn read_text(path: &Path, encoding: Option<&str>) -> Result<String> {
    decode(read(path)?, &path.display().to_string(), encoding)
}

/// The text in `bytes`, which may be gzipped. A byte order mark decides the encoding; without
/// one it is `encoding`, or UTF-8. Errors call the file `name`.
pub fn decode(mut bytes: Vec<u8>, name: &str, encoding: Option<&str>) -> Result<String> {
    if bytes.starts_with(&GZIP) {
        let mut plain = Vec::new();
        flate2::read::MultiGzDecoder::new(&bytes[..])
            .read_to_end(&mut plain)
            .map_err(Error::io("decompress", Path::new(name)))?;
        bytes = plain;
    }
    if bytes.starts_with(MAGIC) {
        return Err(Error::Data(format!("{name} is an fsinfer model, but a file of examples belongs here")));
    }
    let mut decoder = encoding_named(encoding)?.new_decoder();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or(bytes.len()));
    let (result, _) = decoder.decode_to_string_without_replacement(&bytes, &mut text, true);
    let failed_at = match result {
        DecoderResult::InputEmpty => memchr::memchr(0, text.as_bytes()),
        _ => Some(text.len()),
    };
    if let Some(offset) = failed_at {
        let line = 1 + text[..offset].matches('\n').count();
        return Err(undecodable(name, line, decoder.encoding()));
    }
    text.shrink_to_fit();
    Ok(text)
}

pub(crate) fn encoding_named(name: Option<&str>) -> Result<&'static Encoding> {
    let Some(name) = name else { return Ok(UTF_8) };
    let labels = [name.to_owned(), name.replace(['-', '_'], "")];
    labels.iter().find_map(|label| Encoding::for_label(label.as_bytes())).ok_or_else(|| {
        Error::Usage(format!("unknown encoding {name:?}; try utf-8, utf-16le, latin1 or shift_jis"))
    })
}

pub(crate) fn undecodable(name: &str, line: usize, encoding: &'static Encoding) -> Error {
    let cause = format!(
        "these bytes are not {} text; save the file as UTF-8, or name its encoding, as in --encoding latin1",
        encoding.name()
    );
    Error::at(name, line, cause)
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
