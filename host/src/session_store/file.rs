//! One value in one file. Each save appends a line, and the last complete line counts.
//!
//! Appending is some thirty times quicker than replacing the file, and a writer that is killed
//! leaves the previous value in force.

use std::fs::{File, TryLockError};
use std::io::{self, Seek as _, SeekFrom, Write as _};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{StoreError, expiry};
use crate::files::{self, MIB};
use crate::platform;

const FORMAT_VERSION: u64 = 1;
const LINE_START: &[u8] = br#"{"version":"#;

const MAX_LINE_BYTES: usize = 4 * MIB;
/// A file is compacted when it is larger than this, and than so many copies of its last line.
const COMPACT_ABOVE_BYTES: usize = 64 * 1024;
const COMPACT_ABOVE_LINES: usize = 8;
const MAX_FILE_BYTES: usize = (COMPACT_ABOVE_LINES + 2) * MAX_LINE_BYTES;

#[derive(Debug, Serialize, Deserialize)]
struct Line {
    version: u64,
    sequence: u64,
    value: Box<RawValue>,
}

/// A value that nobody else can read or change until this is dropped. Never hold one while
/// awaiting another hook.
#[derive(Debug)]
pub(crate) struct LockedValue {
    file: File,
    path: PathBuf,
    last: Option<Line>,
    /// Where the last complete line ends.
    end: usize,
    /// A writer was cut short, and left part of a line after `end`.
    has_torn_tail: bool,
}

impl LockedValue {
    pub(super) async fn new(
        file: File,
        path: PathBuf,
        timeout: Duration,
    ) -> Result<Self, StoreError> {
        let bytes = match wait_for_lock(&file, timeout).await {
            Ok(()) => read(&file),
            Err(TryLockError::WouldBlock) => return Err(StoreError::LockTimeout(path, timeout)),
            Err(TryLockError::Error(error)) => Err(error),
        };
        let bytes = bytes.map_err(|error| StoreError::Io(path.clone(), error))?;
        let end = after_last_newline(&bytes);
        let mut locked = Self {
            file,
            path,
            last: None,
            end,
            has_torn_tail: end < bytes.len(),
        };
        if let Some(lines) = bytes[..end].strip_suffix(b"\n") {
            locked.last = Some(locked.parse(&lines[after_last_newline(lines)..])?);
        } else if !bytes.starts_with(LINE_START) && !LINE_START.starts_with(&bytes) {
            return Err(locked.damaged("hookbox did not write what it holds"));
        }
        Ok(locked)
    }

    /// The value as JSON text. `None` if none has been saved.
    pub fn json(&self) -> Option<&str> {
        Some(self.last.as_ref()?.value.get())
    }

    /// The value, or the default if none has been saved.
    pub fn get<T: DeserializeOwned + Default>(&self) -> Result<T, StoreError> {
        match self.json() {
            Some(json) => serde_json::from_str(json).map_err(|error| self.damaged(error)),
            None => Ok(T::default()),
        }
    }

    /// How many times the value has been saved, changed or not.
    pub fn sequence(&self) -> u64 {
        self.last.as_ref().map_or(0, |line| line.sequence)
    }

    /// Replaces the value, and adds one to the [sequence](Self::sequence).
    pub fn save(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), StoreError> {
        self.append(value)
            .map_err(|error| StoreError::Io(self.path.clone(), error))
    }

    fn append(&mut self, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        // Raw JSON may have line breaks, though only as white space.
        let json = serde_json::to_string(value)?.replace('\n', " ");
        let line = Line {
            version: FORMAT_VERSION,
            sequence: self.sequence().saturating_add(1),
            value: RawValue::from_string(json)?,
        };
        let mut bytes = serde_json::to_vec(&line)?;
        bytes.push(b'\n');
        let new_end = self.end + bytes.len();
        // Writing past the process's limit would raise a signal.
        if bytes.len() > MAX_LINE_BYTES || new_end as u64 > platform::file_size_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if self.has_torn_tail {
            self.file.set_len(self.end as u64)?;
        }
        self.has_torn_tail = true;
        self.write_at(self.end, &bytes)?;
        (self.last, self.end, self.has_torn_tail) = (Some(line), new_end, false);
        if new_end > COMPACT_ABOVE_BYTES.max(COMPACT_ABOVE_LINES * bytes.len()) {
            self.compact(&bytes)?;
        }
        Ok(())
    }

    /// Copies the last line to the start and cuts off the rest, so it stays last at every step.
    /// Renaming a new file over this one would leave those who wait for the lock with the old one.
    fn compact(&mut self, last_line: &[u8]) -> io::Result<()> {
        self.write_at(0, last_line)?;
        self.file.sync_data()?;
        self.file.set_len(last_line.len() as u64)?;
        self.end = last_line.len();
        Ok(())
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset as u64))?;
        self.file.write_all(bytes)
    }

    fn parse(&self, line: &[u8]) -> Result<Line, StoreError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } =
            serde_json::from_slice(line).map_err(|error| self.damaged(error))?;
        if version > FORMAT_VERSION {
            return Err(StoreError::NewerFormat(self.path.clone(), version));
        }
        serde_json::from_slice(line).map_err(|error| self.damaged(error))
    }

    fn damaged(&self, cause: impl ToString) -> StoreError {
        StoreError::Damaged(self.path.clone(), cause.to_string())
    }
}

impl Drop for LockedValue {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the file.
        let _ = self.file.unlock();
    }
}

/// The system's own wait has no timeout, and would stall a task of this thread that has the lock.
async fn wait_for_lock(file: &File, timeout: Duration) -> Result<(), TryLockError> {
    const RETRY_AFTER: Duration = Duration::from_millis(1);
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < timeout => {
                tokio::time::sleep(RETRY_AFTER).await;
            }
            result => return result,
        }
    }
}

fn read(file: &File) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    expiry::mark_as_used(file, &metadata);
    let size = usize::try_from(metadata.len()).unwrap_or(MAX_FILE_BYTES);
    files::read_to_limit(file, MAX_FILE_BYTES, size.min(MAX_FILE_BYTES))
}

fn after_last_newline(bytes: &[u8]) -> usize {
    let newline = bytes.iter().rposition(|&byte| byte == b'\n');
    newline.map_or(0, |index| index + 1)
}
