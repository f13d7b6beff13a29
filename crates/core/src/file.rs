//! Reading text files, and writing files without ever damaging an earlier one.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::text::TextReader;
use crate::{Error, Result};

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

/// The bytes of the file at `path`, as they arrive; `-` is standard input.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_standard_input(path) {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        return Err(Error::Data(format!("{} is a folder; name a file inside it", path.display())));
    }
    Ok(Box::new(File::open(path).map_err(Error::io("read", path))?))
}

/// The whole content of the file at `path`; `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    Ok(bytes)
}

/// Fails if a text of this many `bytes`, called `name`, is too long to hold.
pub(crate) fn check_size(bytes: u64, name: &str) -> Result<()> {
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
    TextReader::new(open(path)?, name(path), encoding)?.read_all()
}

/// The text in `bytes`, which may be gzipped. A byte order mark decides the encoding; without
/// one it is `encoding`, or UTF-8. Errors call the file `name`.
pub fn decode(bytes: Vec<u8>, name: &str, encoding: Option<&str>) -> Result<String> {
    TextReader::new(Box::new(io::Cursor::new(bytes)), name.to_owned(), encoding)?.read_all()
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

/// Fails now if [`write()`] could not create `path`, so that no long run is wasted.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::Data(format!("cannot write {}: it is a folder; name a file", path.display())));
    }
    if is_stream(path) {
        return Ok(());
    }
    open_atomic(path).and_then(AtomicWriteFile::discard).map_err(Error::io("write", path))
}

/// Whether `path` is a device or a pipe.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn open_atomic(path: &Path) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))
}
