//! Taking turns at writing to the trust store.

use std::fs::File;
use std::io;
use std::time::Duration;

use super::store::{Store, unwritable};
use crate::diagnostic::ConfigError;
use crate::{files, platform};

/// Held while writing. Readers need no lock, because each file is replaced in one step.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

impl Store {
    /// Waits for other writers. The system releases the lock when a process dies.
    pub fn lock(&self) -> Result<Lock, ConfigError> {
        self.lock_with(File::lock)
    }

    /// As [`Self::lock`], but gives up after about `patience`.
    pub(super) fn lock_within(&self, patience: Duration) -> Result<Lock, ConfigError> {
        self.lock_with(|file| files::lock_within(file, patience))
    }

    fn lock_with(&self, wait: impl FnOnce(&File) -> io::Result<()>) -> Result<Lock, ConfigError> {
        let path = self.dir.join("lock");
        let lock = || {
            platform::create_private_dir(&self.dir)?;
            let file = platform::private_file()
                .create(true)
                .append(true)
                .read(true)
                .open(&path)?;
            wait(&file)?;
            Ok(Lock { _file: file })
        };
        lock().map_err(|error| unwritable(&self.dir, &error))
    }
}
