//! Reading files within a size limit, locking them, and replacing them atomically.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::platform;

pub(crate) const MIB: usize = 1 << 20;

/// Reads a regular file of at most `limit` bytes. A FIFO or a device is refused, never waited for.
pub(crate) fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = platform::open_without_waiting(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    match usize::try_from(metadata.len()) {
        Ok(size) if size <= limit => read_to_limit(file, limit, size),
        _ => Err(too_large(limit)),
    }
}

/// Reads to the end, or fails as soon as there is more than `limit`.
pub(crate) fn read_to_limit(from: impl Read, limit: usize, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    from.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: usize) -> io::Error {
    let message = format!("it is over the limit of {} MiB", limit / MIB);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Replaces one of hookbox's own files, which only the user may read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // The write would end an embedder's process with a signal.
    if bytes.len() as u64 > platform::file_size_limit() {
        let message = "File too large for `ulimit -f`";
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    platform::create_private_dir(parent(path))?;
    replace(path, bytes, &tempfile::Builder::new(), |_| Ok(()))
}

/// Replaces or creates a user's file. A symbolic link is followed, and permissions are kept.
#[cfg(feature = "cli")]
pub(crate) fn write_users_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = follow_links(path)?;
    fs::create_dir_all(parent(&path))?;
    let mut builder = tempfile::Builder::new();
    match fs::metadata(&path) {
        Ok(old) => replace(&path, bytes, &builder, |new| {
            platform::copy_access(&old, new)
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let builder = platform::as_umask_allows(&mut builder);
            replace(&path, bytes, builder, |_| Ok(()))
        }
        Err(error) => Err(error),
    }
}

/// Removes a file that [`write_users_file`] has created. A symbolic link to it stays.
#[cfg(feature = "cli")]
pub(crate) fn remove_users_file(path: &Path) -> io::Result<()> {
    fs::remove_file(follow_links(path)?)
}

/// Locks `file`, or gives up after about `patience`: the process that has the lock may be stopped.
pub(crate) fn lock_within(file: &File, patience: Duration) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() > patience => {
                return Err(io::Error::other("another process holds its lock"));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// Makes hookbox's processes take turns at editing the files in a directory. The directory itself
/// is locked, so that no lock file is left among the user's files.
#[cfg(feature = "cli")]
#[derive(Debug)]
pub(crate) struct DirLock {
    _dir: Option<File>,
}

#[cfg(feature = "cli")]
impl DirLock {
    /// Creates `dir` if it is missing, and waits for the lock.
    pub fn acquire(dir: &Path) -> io::Result<Self> {
        fs::create_dir_all(dir)?;
        // Windows and NFS cannot lock a directory. There an edit relies on its check that the file
        // is unchanged.
        let locked = File::open(dir).ok().filter(|dir| dir.lock().is_ok());
        Ok(Self { _dir: locked })
    }
}

/// Runs `write`, and lets every user read whatever it had to create on the way to `path`. Under an
/// administrator's strict umask, a managed file would otherwise lock everybody out.
#[cfg(feature = "cli")]
pub(crate) fn for_everyone<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce() -> Result<(), E>,
) -> Result<(), E> {
    let missing: Vec<_> = path.ancestors().take_while(|part| !part.exists()).collect();
    let written = write();
    let mut created = missing.into_iter().filter(|part| part.exists());
    created.try_for_each(platform::open_to_all)?;
    written
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = parent(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}

/// Where a write to `path` would go: every link on the way is followed, whether or not its target
/// exists yet.
pub(crate) fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let path = follow_links(path)?;
    match (dunce::canonicalize(&path), path.file_name()) {
        (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve_links(parent(&path))?.join(name))
        }
        (resolved, _) => resolved,
    }
}

fn replace(
    path: &Path,
    bytes: &[u8],
    builder: &tempfile::Builder<'_, '_>,
    prepare: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = builder.tempfile_in(parent(path))?;
    prepare(file.as_file())?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn parent(path: &Path) -> &Path {
    let parent = path.parent().filter(|dir| !dir.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("new").join("file");
        write_private(&path, b"four").unwrap();
        assert_eq!(read(&path, 4).unwrap(), b"four");
        assert_eq!(
            read(&path, 3).unwrap_err().kind(),
            io::ErrorKind::FileTooLarge
        );
    }

    #[test]
    fn an_endless_stream_is_refused() {
        let error = read_to_limit(io::repeat(0), MIB, 0).unwrap_err();
        assert_eq!(error.to_string(), "it is over the limit of 1 MiB");
    }
}
