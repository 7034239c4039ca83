//! What hookbox remembers from one event of a session to the next.
//!
//! Inside an agent each event is a new process, so this is on disk. Each agent, session and project
//! has a directory below `sessions/` in the state directory, with one file for each [`Slot`].

mod expiry;
mod file;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use file::LockedValue;

use crate::digest::Digest;
use crate::platform;
use crate::protocol::Agent;

/// The store of one session. Making one touches no file.
#[derive(Clone, Debug)]
pub(crate) struct SessionStore {
    /// `None` where the user has no state directory.
    dir: Option<PathBuf>,
    has_session_id: bool,
}

/// Names one JSON value of a session.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot<'a> {
    /// What `async` hooks have said, and no event has carried yet.
    AsyncOutput,
    /// How often in a row hooks have kept a turn from ending.
    StopBlocks,
    /// The state of the policy with this name, which may be any text.
    Policy(&'a str),
}

/// Why a value cannot be read or saved. The message says what to do.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("there is no directory for the session's state: set `HOME` or `XDG_STATE_HOME`")]
    NoDirectory,
    #[error(
        "the session's state in {} stayed locked for {:.1} s: try again, or end the hookbox \
         process that is stuck",
        .0.display(), .1.as_secs_f64()
    )]
    LockTimeout(PathBuf, Duration),
    #[error(
        "the session's state in {} is damaged ({}): start a new session, or delete that file",
        .0.display(), .1
    )]
    Damaged(PathBuf, String),
    #[error(
        "the session's state in {} is in format {}, from a newer release: upgrade hookbox, or \
         start a new session",
        .0.display(), .1
    )]
    NewerFormat(PathBuf, u64),
    #[error(
        "the session's state in {} cannot be used ({}): check its permissions, and that the disk \
         has room",
        .0.display(), .1
    )]
    Io(PathBuf, io::Error),
}

impl SessionStore {
    /// Events without a session id share one store, whose `session_id` is empty.
    pub fn new(state_dir: Option<&Path>, agent: Agent, session_id: &str, project: &Path) -> Self {
        // The id comes from the payload. As part of a digest it cannot name another directory.
        let identity = [
            agent.name().as_bytes(),
            project.as_os_str().as_encoded_bytes(),
            session_id.as_bytes(),
        ];
        let name = Digest::of(identity.join(&0)).hex();
        Self {
            dir: state_dir.map(|dir| dir.join("sessions").join(name)),
            has_session_id: !session_id.is_empty(),
        }
    }

    /// Locks and reads a value, waiting up to `timeout` for another process or task to release it.
    pub async fn lock(&self, slot: Slot<'_>, timeout: Duration) -> Result<LockedValue, StoreError> {
        let dir = self.dir.as_deref().ok_or(StoreError::NoDirectory)?;
        let path = dir.join(slot.file_name());
        let open = || {
            let mut options = platform::private_file();
            options.read(true).write(true).create(true).open(&path)
        };
        match open_in(dir, open) {
            Ok(file) => LockedValue::new(file, path, timeout).await,
            Err(error) => Err(StoreError::Io(path, error)),
        }
    }

    /// As [`lock`](Self::lock), if the slot has ever been locked. Otherwise this costs one failed
    /// `open`, and creates nothing.
    pub async fn lock_existing(
        &self,
        slot: Slot<'_>,
        timeout: Duration,
    ) -> Result<Option<LockedValue>, StoreError> {
        let Some(dir) = &self.dir else {
            return Ok(None);
        };
        let path = dir.join(slot.file_name());
        match File::options().read(true).write(true).open(&path) {
            Ok(file) => LockedValue::new(file, path, timeout).await.map(Some),
            Err(error) if crate::document::is_absent(&error) => Ok(None),
            Err(error) => Err(StoreError::Io(path, error)),
        }
    }

    /// Whether this is the session's first mention of `topic`, for a warning that is given once.
    ///
    /// Where that cannot be told it is true, as a repeated warning is better than a lost one.
    pub fn is_first_mention(&self, topic: &str) -> bool {
        let Some(dir) = self.dir.as_deref().filter(|_| self.has_session_id) else {
            return true;
        };
        let marker = dir.join(format!("mentioned-{}", Digest::of(topic).hex()));
        let create = || {
            let mut options = platform::private_file();
            options.write(true).create_new(true).open(&marker)
        };
        !open_in(dir, create).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }
}

impl Slot<'_> {
    fn file_name(self) -> String {
        match self {
            Self::AsyncOutput => "async-output.jsonl".into(),
            Self::StopBlocks => "stop-blocks.jsonl".into(),
            Self::Policy(name) => format!("policy-{}.jsonl", Digest::of(name).hex()),
        }
    }
}

/// Calls `open` for a file in the session's directory, making the directory if it is missing. Only
/// then, so once in a session, are old sessions removed.
fn open_in(dir: &Path, open: impl Fn() -> io::Result<File>) -> io::Result<File> {
    match open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            platform::create_private_dir(dir)?;
            if let Some(sessions) = dir.parent() {
                expiry::remove_old_sessions(sessions);
            }
            open()
        }
        opened => opened,
    }
}
