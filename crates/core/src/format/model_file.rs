//! The container around every kind of machine. `docs/formats.md` gives the layout.

use super::wire::{Reader, Writer, damaged, ensure};
use crate::machine::kinds;
use crate::{Error, Model, Result};

/// The first bytes of every model file. The high byte and the line end catch transfers as text.
pub(crate) const MAGIC: &[u8; 8] = b"\x89fsinfr\n";
const VERSION: u32 = 1;
const HEADER: usize = 24;

pub(crate) fn encode(model: &Model) -> Vec<u8> {
    let mut out = Writer { bytes: vec![0; HEADER] };
    out.value(model.machine().kind());
    out.value(model.signature());
    out.value(&serde_json::to_string(&model.record).expect("a record is plain data"));
    model.machine().save(&mut out);

    let (header, body) = out.bytes.split_at_mut(HEADER);
    header[..8].copy_from_slice(MAGIC);
    header[8..12].copy_from_slice(&VERSION.to_le_bytes());
    header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[20..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    out.bytes
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Model> {
    let mut reader = Reader { rest: checked_body(bytes)? };
    let name: String = reader.value()?;
    let kind = kinds().find(|kind| kind.name == name).ok_or_else(|| {
        Error::Model(format!("the model is of kind {name:?}, which this release lacks; upgrade fsinfer"))
    })?;
    let signature = reader.value()?;
    let record =
        serde_json::from_str(&reader.value::<String>()?).map_err(|_| damaged("its record is invalid"))?;
    let machine = (kind.load)(&mut reader, &signature)?;
    ensure(reader.rest.is_empty(), "bytes follow the machine")?;
    let mut model = Model::boxed(machine, signature);
    model.record = record;
    Ok(model)
}

/// What follows the header, once its version, length and checksum hold.
fn checked_body(bytes: &[u8]) -> Result<&[u8]> {
    let refuse = |cause: String| Err(Error::Model(cause));
    if bytes.is_empty() {
        return refuse("the file is empty, so it is not an fsinfer model; learn the model again".into());
    }
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return refuse(
            "this is not an fsinfer model; `fsinfer learn` makes one from examples, \
             and `fsinfer import` from another tool's machine"
                .into(),
        );
    }
    let Some((header, body)) = bytes.split_at_checked(HEADER) else {
        return refuse("the model is truncated inside its header; copy or learn it again".into());
    };
    let version: u32 = bytemuck::pod_read_unaligned(&header[8..12]);
    if version > VERSION {
        return refuse(format!(
            "the model has the newer format {version}, and this release reads up to {VERSION}; upgrade fsinfer"
        ));
    }
    ensure(version > 0, "its format version is 0")?;
    let length: u64 = bytemuck::pod_read_unaligned(&header[12..20]);
    if (body.len() as u64) < length {
        return refuse(format!(
            "the model is truncated: it has {} of {length} bytes; copy or learn it again",
            body.len()
        ));
    }
    ensure(body.len() as u64 == length, "it is longer than its header says")?;
    ensure(header[20..] == crc32fast::hash(body).to_le_bytes(), "its checksum does not match")?;
    Ok(body)
}
