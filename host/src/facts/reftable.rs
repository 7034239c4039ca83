//! Finds HEAD in a repository that keeps its references in reftables.
//!
//! The format is at <https://git-scm.com/docs/reftable>. A table is sorted by name, and `HEAD` comes
//! before `refs/`, so only the start of each table is read.

use std::io::{self, Read as _};
use std::path::Path;

use super::git::{Head, damaged};
use crate::{files, platform};

/// Room for over a thousand tables. Git merges them long before there are a hundred.
const MAX_LIST_BYTES: usize = 64 * 1024;
/// Only a handful of names, such as `AUTO_MERGE`, can come before `HEAD`.
const START_BYTES: u64 = 16 * 1024;

const DELETED: usize = 0;
const OBJECT_ID: usize = 1;
const TAG_AND_OBJECT_ID: usize = 2;
const SYMBOLIC: usize = 3;

pub(super) fn head(dir: &Path) -> io::Result<Head> {
    match head_in_listed_tables(dir) {
        // Git has merged some tables since the list was read.
        Err(error) if error.kind() == io::ErrorKind::NotFound => head_in_listed_tables(dir),
        result => result,
    }
}

fn head_in_listed_tables(dir: &Path) -> io::Result<Head> {
    let list = files::read(&dir.join("tables.list"), MAX_LIST_BYTES)?;
    // The newest table is listed last, and overrides the others.
    for name in String::from_utf8_lossy(&list).lines().rev() {
        if let Some(head) = head_in_table(&read_start(&dir.join(name))?)? {
            return Ok(head);
        }
    }
    Err(damaged())
}

fn read_start(table: &Path) -> io::Result<Vec<u8>> {
    let file = platform::open_without_waiting(table)?;
    if !file.metadata()?.is_file() {
        return Err(damaged());
    }
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// `None` if the table does not mention HEAD.
fn head_in_table(table: &[u8]) -> io::Result<Option<Head>> {
    let mut rest = Bytes(table);
    let id_bytes = rest.read_header()?;
    if rest.take(1)? != b"r" {
        // The table holds only logs.
        return Ok(None);
    }
    // The first block's length counts from the start of the file.
    let block_length = rest.read_integer(3)?;
    let records_start = table.len() - rest.0.len();
    let records = match table.get(records_start..block_length) {
        Some(block) => without_restart_points(block).ok_or_else(damaged)?,
        None => rest.0,
    };

    let mut records = Bytes(records);
    let mut name = Vec::new();
    while !records.0.is_empty() {
        // A name shares a prefix with the one before it.
        name.truncate(records.read_varint()?);
        let length_and_type = records.read_varint()?;
        name.extend(records.take(length_and_type >> 3)?);
        if name.as_slice() > b"HEAD".as_slice() {
            break;
        }
        let _update_index = records.read_varint()?;
        let value_type = length_and_type & 0b111;
        let value_length = match value_type {
            DELETED => 0,
            OBJECT_ID => id_bytes,
            TAG_AND_OBJECT_ID => 2 * id_bytes,
            SYMBOLIC => records.read_varint()?,
            _ => return Err(damaged()),
        };
        let value = records.take(value_length)?;
        if name == b"HEAD" {
            return match value_type {
                DELETED => Err(damaged()),
                SYMBOLIC => Ok(Some(Head::Symbolic(String::from_utf8_lossy(value).into()))),
                _ => Ok(Some(Head::Detached)),
            };
        }
    }
    Ok(None)
}

/// A block ends with a list of three-byte offsets, and then their number.
fn without_restart_points(block: &[u8]) -> Option<&[u8]> {
    let (rest, count) = block.split_last_chunk()?;
    let list_length = 3 * usize::from(u16::from_be_bytes(*count));
    rest.get(..rest.len().checked_sub(list_length)?)
}

/// The bytes that have not been read yet.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    /// Gives the length of an object id.
    fn read_header(&mut self) -> io::Result<usize> {
        let magic_and_version = self.take(5)?;
        let _block_size_and_update_indices = self.take(19)?;
        match magic_and_version {
            b"REFT\x01" => Ok(20),
            b"REFT\x02" => match self.take(4)? {
                b"sha1" => Ok(20),
                b"s256" => Ok(32),
                _ => Err(damaged()),
            },
            _ => Err(damaged()),
        }
    }

    fn take(&mut self, length: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(damaged)
    }

    fn read_integer(&mut self, length: usize) -> io::Result<usize> {
        let bytes = self.take(length)?.iter();
        Ok(bytes.fold(0, |value, &byte| (value << 8) | usize::from(byte)))
    }

    /// Seven bits to a byte. The high bit says that another byte follows, and adds one.
    fn read_varint(&mut self) -> io::Result<usize> {
        let mut value: usize = 0;
        loop {
            let byte = self.read_integer(1)?;
            value |= byte & 0x7f;
            if byte & 0x80 == 0 {
                return Ok(value);
            }
            let shifted = value.saturating_add(1).checked_mul(0x80);
            value = shifted.ok_or_else(damaged)?;
        }
    }
}
