//! The bytes of a saved machine: small values through postcard, large tables as raw blocks.
//!
//! Postcard does not describe its fields, so changing what a machine saves changes the format.

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "model files hold little-endian tables");

/// The error for a model whose content breaks a rule: `what` is wrong.
pub fn damaged(what: &str) -> Error {
    Error::Model(format!("the model is damaged ({what}); learn it again or restore a copy"))
}

/// Fails with [`damaged`] unless `holds`.
pub fn ensure(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(what)) }
}

/// Collects a machine's bytes.
#[derive(Debug, Default)]
pub struct Writer {
    pub(crate) bytes: Vec<u8>,
}

impl Writer {
    /// Appends a small value.
    pub fn value<T: Serialize + ?Sized>(&mut self, value: &T) {
        postcard::to_io(value, &mut self.bytes).expect("saved values are plain data");
    }

    /// Appends a table, as it lies in memory.
    pub fn block<T: Pod>(&mut self, items: &[T]) {
        self.value(&(items.len() as u64));
        self.bytes.extend_from_slice(bytemuck::cast_slice(items));
    }
}

/// Reads what a [`Writer`] wrote, in the same order.
#[derive(Debug)]
pub struct Reader<'a> {
    pub(crate) rest: &'a [u8],
}

impl Reader<'_> {
    /// The next small value.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (value, rest) =
            postcard::take_from_bytes(self.rest).map_err(|_| damaged("a value is invalid"))?;
        self.rest = rest;
        Ok(value)
    }

    /// The next table.
    pub fn block<T: Pod>(&mut self) -> Result<Vec<T>> {
        let len = usize::try_from(self.value::<u64>()?).ok();
        let parts = len.and_then(|len| self.rest.split_at_checked(len.checked_mul(size_of::<T>())?));
        let (block, rest) = parts.ok_or_else(|| damaged("a table is longer than the file"))?;
        self.rest = rest;
        Ok(bytemuck::pod_collect_to_vec(block))
    }
}
