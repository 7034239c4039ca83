//! Compiled components on disk. They are native code, so an entry counts only if nobody but the
//! user can have written it, and nothing has written to it since hookbox did.

use std::cmp::Reverse;
use std::fs::{self, File, FileTimes};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::digest::Digest;
use crate::files::{self, MIB};
use crate::platform;

const MAX_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MAX_TOTAL_BYTES: u64 = 1024 * MIB as u64;

/// A process that holds a lock for longer has probably been suspended.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// The place of one component, compiled with one set of settings.
pub(super) struct CacheEntry<'a> {
    root: &'a Path,
    dir: PathBuf,
    path: PathBuf,
    digest: Digest,
}

/// Held by the process that is compiling an entry.
pub(super) struct CompileLock {
    path: PathBuf,
    _locked: File,
}

impl<'a> CacheEntry<'a> {
    pub fn new(root: &'a Path, digest: Digest, settings: &str) -> Self {
        let dir = root.join("components");
        let path = dir.join(format!("{}-{settings}.cwasm", digest.hex()));
        Self {
            root,
            dir,
            path,
            digest,
        }
    }

    pub fn root(&self) -> &Path {
        self.root
    }

    /// A directory of the cache that other users can write to, which makes it unsafe for code.
    pub fn writable_by_others(&self) -> Option<&Path> {
        let is_open =
            |dir: &&Path| fs::metadata(dir).is_ok_and(|it| !platform::only_user_writes(&it));
        [self.root, &self.dir].into_iter().find(is_open)
    }

    /// The file, if it is there and can be trusted.
    pub fn find(&self) -> Option<&Path> {
        let metadata = fs::symlink_metadata(&self.path).ok()?;
        let is_safe = metadata.is_file()
            && platform::only_user_writes(&metadata)
            && metadata.modified().ok()? == self.expected_mtime()
            && self.writable_by_others().is_none();
        is_safe.then_some(&self.path)
    }

    /// Waits until no other process is compiling this entry. `None` where it cannot be locked,
    /// which costs only some work done twice.
    pub fn lock(&self) -> Option<CompileLock> {
        self.prepare().ok()?;
        let path = self.path.with_extension("lock");
        let mut options = platform::private_file();
        let file = options.write(true).create(true).open(&path).ok()?;
        files::lock_within(&file, MAX_WAIT).ok()?;
        Some(CompileLock {
            path,
            _locked: file,
        })
    }

    /// Replaces the file by renaming, since another process may have the old one mapped.
    pub fn store(&self, code: &[u8]) -> io::Result<()> {
        // Writing past that limit raises a signal, which an embedder may not handle.
        if code.len() as u64 > platform::file_size_limit() {
            let message = "the compiled code is larger than `ulimit -f` allows";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        self.prepare()?;
        prune(&self.dir, MAX_TOTAL_BYTES);
        prune(&self.root.join("digests"), MAX_TOTAL_BYTES);
        let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
        file.write_all(code)?;
        let times = FileTimes::new().set_modified(self.expected_mtime());
        file.as_file().set_times(times)?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(())
    }

    fn prepare(&self) -> io::Result<()> {
        match self.writable_by_others() {
            Some(_) => Err(io::ErrorKind::PermissionDenied.into()),
            None => platform::create_private_dir(&self.dir),
        }
    }

    /// The modification time of an untouched entry: a moment in the past that follows from the
    /// digest. Wasmtime would run damaged code, and hashing it costs more than all the rest of a
    /// call. This detects a later write, or another entry under this name, at no cost.
    fn expected_mtime(&self) -> SystemTime {
        const YEAR_2001: u64 = 1_000_000_000;
        let offset = u64::from_str_radix(&self.digest.hex()[..7], 16).unwrap_or_default();
        // Some file systems count in steps of two seconds.
        SystemTime::UNIX_EPOCH + Duration::from_secs(YEAR_2001 + offset * 2)
    }
}

impl Drop for CompileLock {
    fn drop(&mut self) {
        // Those who wait have the file open already, and those who come later find the entry.
        let _ = fs::remove_file(&self.path);
    }
}

/// Removes files that have not been used for long, and the least recently used beyond `max_bytes`.
/// Whatever is removed too early is only made again.
fn prune(dir: &Path, max_bytes: u64) {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.accessed().ok()?, metadata.len(), entry.path()))
    };
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(describe).collect();
    files.sort_by_key(|(used, ..)| Reverse(*used));
    let mut total = 0;
    for (used, size, path) in files {
        total += size;
        if total > max_bytes || used.elapsed().is_ok_and(|unused| unused > MAX_UNUSED) {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_keeps_the_most_recently_used_that_fit() {
        let dir = tempfile::tempdir().unwrap();
        for (name, days) in [("new", 0), ("recent", 2), ("older", 3)] {
            let file = File::create(dir.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            let used = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
            file.set_times(FileTimes::new().set_accessed(used)).unwrap();
        }
        prune(dir.path(), 25);
        let kept = ["new", "recent", "older"].map(|name| dir.path().join(name).exists());
        assert_eq!(kept, [true, true, false]);
    }
}
