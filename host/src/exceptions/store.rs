//! The file of refusals and exceptions. Only the user can read it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::model::Contents;
use crate::config::{Config, Search};
use crate::files::{self, MIB};
use crate::{platform, trust};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: usize = 64 * MIB;

/// A process that was stopped while it held the lock must not hold up every refusal.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// The user's store, as one project uses it.
#[derive(Debug)]
pub(crate) struct Store {
    dir: PathBuf,
    /// The project's directory, without symbolic links.
    pub project: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub(crate) struct StoreError {
    file: PathBuf,
    cause: io::Error,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u32,
    #[serde(flatten)]
    contents: &'a Contents,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u32,
}

impl Store {
    /// `None` without a state directory, or if the project may have brought that directory along,
    /// with exceptions of its own.
    pub fn find(config: &Config, search: &Search) -> Option<Self> {
        trust::Store::find(config, search).ok()?;
        let project = dunce::canonicalize(&config.project);
        let project = project.as_deref().unwrap_or(&config.project);
        Some(Self {
            dir: search.dirs.state.as_ref()?.join("allow"),
            project: project.to_string_lossy().into_owned(),
        })
    }

    /// What has not expired. This needs no lock, because the file is replaced in one step.
    pub fn read(&self) -> Result<Contents, StoreError> {
        let file = self.file();
        let mut contents = read_file(&file).map_err(|cause| StoreError { file, cause })?;
        contents.drop_expired(SystemTime::now());
        Ok(contents)
    }

    /// Reads, changes and writes the store, while no other process can.
    pub fn update<T>(&self, change: impl FnOnce(&mut Contents) -> T) -> Result<T, StoreError> {
        let failed = |cause| StoreError {
            file: self.file(),
            cause,
        };
        let _lock = self.lock().map_err(failed)?;
        let mut contents = self.read()?;
        let result = change(&mut contents);
        self.write(&contents).map_err(failed)?;
        Ok(result)
    }

    fn file(&self) -> PathBuf {
        self.dir.join("calls.json")
    }

    fn lock(&self) -> io::Result<File> {
        platform::create_private_dir(&self.dir)?;
        let (lock, _) = platform::open_private_log(&self.dir.join("lock"))?;
        files::lock_within(&lock, LOCK_PATIENCE)?;
        Ok(lock)
    }

    fn write(&self, contents: &Contents) -> io::Result<()> {
        let bytes = serde_json::to_vec(&Versioned {
            version: VERSION,
            contents,
        })?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        files::write_private(&self.file(), &bytes)
    }
}

/// A damaged file counts as empty. That is safe, as it only withdraws exceptions.
fn read_file(file: &Path) -> io::Result<Contents> {
    let bytes = match files::read(file, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Contents::default()),
        bytes => bytes?,
    };
    match serde_json::from_slice(&bytes) {
        Ok(VersionOnly { version }) if version > VERSION => Err(io::Error::other(
            "a newer hookbox wrote it: upgrade hookbox, or delete the file",
        )),
        _ => Ok(serde_json::from_slice(&bytes).unwrap_or_default()),
    }
}
