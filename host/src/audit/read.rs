//! Reading the log a line at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read as _, Seek as _, Take};
use std::path::Path;
use std::time::SystemTime;

use serde::Deserialize;

use super::record::{HOOKBOX_VERSION, VERSION};
use super::{Record, Role, file};
use crate::protocol::{Agent, MAX_EVENT_BYTES};

/// Room for the largest event and rewrites of it. A longer line is not ours.
const MAX_LINE_BYTES: u64 = 4 * MAX_EVENT_BYTES as u64;

/// The records that were in the log when it was opened, oldest first.
#[derive(Debug)]
pub(crate) struct Reader {
    files: Vec<BufReader<Take<File>>>,
    current: usize,
    line: Vec<u8>,
    pub total_bytes: u64,
    pub read_bytes: u64,
    /// Lines that were cut short, or that are not hookbox's.
    pub unreadable: usize,
    /// Lines in a later format.
    pub newer: usize,
}

/// What is read of a line that is not understood.
#[derive(Deserialize)]
struct Versions {
    version: u32,
    hookbox_version: Option<String>,
}

impl Versions {
    /// A later hookbox may know an agent or an action that this one does not.
    fn are_newer(&self) -> bool {
        let parse = |text: &str| semver::Version::parse(text).ok();
        self.version > VERSION
            || self.hookbox_version.as_deref().and_then(parse) > parse(HOOKBOX_VERSION)
    }
}

impl Reader {
    /// A log that does not exist is empty.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut files, mut total_bytes) = (Vec::new(), 0);
        for file in file::open_all(path)? {
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            total_bytes += metadata.len();
            files.push(BufReader::new(file.take(metadata.len())));
        }
        Ok(Self {
            files,
            current: 0,
            line: Vec::new(),
            total_bytes,
            read_bytes: 0,
            unreadable: 0,
            newer: 0,
        })
    }

    /// Goes back to the first of the same records.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.current = 0;
        self.read_bytes = 0;
        self.unreadable = 0;
        self.newer = 0;
        self.files.iter_mut().try_for_each(BufReader::rewind)
    }

    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        while self.next_line()? {
            let line = self.line.trim_ascii();
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            match serde_json::from_slice::<Record>(line) {
                Ok(record) if record.version == VERSION => return Ok(Some(record)),
                _ if line.is_empty() => {}
                _ => match serde_json::from_slice::<Versions>(line) {
                    Ok(versions) if versions.are_newer() => self.newer += 1,
                    _ => self.unreadable += 1,
                },
            }
        }
        Ok(None)
    }

    fn next_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        while let Some(file) = self.files.get_mut(self.current) {
            let mut read = file
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut self.line)? as u64;
            if read == MAX_LINE_BYTES {
                read += file.skip_until(b'\n')? as u64;
            }
            self.read_bytes += read;
            if read > 0 {
                return Ok(true);
            }
            self.current += 1;
        }
        Ok(false)
    }
}

/// When each agent last called `hookbox hook` with each event, by the event's name.
pub(crate) fn last_seen(path: &Path) -> io::Result<HashMap<(Agent, String), SystemTime>> {
    let mut reader = Reader::open(path)?;
    let mut seen = HashMap::new();
    while let Some(record) = reader.next_record()? {
        if record.role == Role::Hook {
            seen.insert((record.agent, record.event), record.time);
        }
    }
    Ok(seen)
}
