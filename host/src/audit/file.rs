//! Appending to the log, and rotating it.
//!
//! A line is one `write` to a file in append mode, which the system keeps apart from every other.
//! So writers never wait for each other.
//!
//! A collector stops reading a file once it is renamed, and would miss a line that came later. So
//! when a rotation may be near, writers share the lock that a rotation needs for itself. Nobody
//! waits long for that lock, so a stopped process cannot hold up a decision.

#[cfg(feature = "cli")]
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::platform;

/// How many milliseconds a writer waits for a rotation to end.
const MAX_WAIT_MS: u32 = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LogFile<'a> {
    pub path: &'a Path,
    /// The directory above `path` in which all users have their logs, if there is one.
    pub shared_dir: Option<&'a Path>,
    pub max_bytes: u64,
    /// How many rotated files stay.
    pub keep: u32,
}

impl LogFile<'_> {
    pub fn append(&self, mut line: Vec<u8>) -> io::Result<()> {
        let (mut file, mut size) = self.open()?;
        let mut rotated = Ok(());
        if self.is_full(size, &line) {
            // A log that cannot be rotated still gets its line.
            rotated = self.rotate(&line);
        }
        let is_rotation_near = size > 0 && size + line.len() as u64 > self.max_bytes / 2;
        let _lock = is_rotation_near.then(|| self.put_off_rotation());
        if is_rotation_near {
            (file, size) = self.open()?;
        }
        if size > 0 && !ends_with_newline(&mut file)? {
            // A full disk or a crash cut the last line short. This one starts a line of its own.
            line.insert(0, b'\n');
        }
        // Writing past that limit would raise a signal, and the decision would be lost.
        if size + line.len() as u64 > platform::file_size_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all(&line)?;
        rotated.map_err(|error| io::Error::other(format!("it cannot be rotated: {error}")))
    }

    /// Creates the file if need be, and gives its size too.
    pub fn open(&self) -> io::Result<(File, u64)> {
        match (platform::open_private_log(self.path), self.path.parent()) {
            (Err(error), Some(dir)) if error.kind() == io::ErrorKind::NotFound => {
                self.shared_dir
                    .map_or(Ok(()), platform::create_shared_dir)?;
                if !dir.exists() {
                    platform::create_private_dir(dir)?;
                }
                platform::open_private_log(self.path)
            }
            (opened, _) => opened,
        }
    }

    fn is_full(&self, size: u64, line: &[u8]) -> bool {
        size > 0 && size + line.len() as u64 > self.max_bytes
    }

    /// No rotation starts while the result is held. Without the lock the line is still written.
    fn put_off_rotation(&self) -> Option<File> {
        let (lock, _) = platform::open_private_log(&sibling(self.path, "lock")).ok()?;
        for _ in 0..MAX_WAIT_MS {
            match lock.try_lock_shared() {
                Ok(()) => return Some(lock),
                Err(fs::TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
                Err(fs::TryLockError::Error(_)) => break,
            }
        }
        None
    }

    fn rotate(&self, line: &[u8]) -> io::Result<()> {
        let (lock, _) = platform::open_private_log(&sibling(self.path, "lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(fs::TryLockError::WouldBlock) => return Ok(()),
            Err(fs::TryLockError::Error(error)) => return Err(error),
        }
        // Another process may have rotated it since this one looked.
        if !fs::metadata(self.path).is_ok_and(|now| self.is_full(now.len(), line)) {
            return Ok(());
        }
        let numbered = |number: u32| match number {
            0 => self.path.to_owned(),
            _ => sibling(self.path, number),
        };
        let files = (0..).take_while(|&number| numbered(number).exists());
        for number in (0..=files.last().unwrap_or_default()).rev() {
            if number < self.keep {
                fs::rename(numbered(number), numbered(number + 1))?;
            } else {
                fs::remove_file(numbered(number))?;
            }
        }
        Ok(())
    }
}

/// Opens the log at `path` and its rotated files, oldest first, as they are at one moment.
#[cfg(feature = "cli")]
pub(super) fn open_all(path: &Path) -> io::Result<Vec<File>> {
    let lock = platform::open_without_waiting(&sibling(path, "lock"));
    if let Ok(lock) = &lock {
        lock.lock_shared()?;
    }
    let numbers = rotated_numbers(path)?;
    let rotated = numbers.iter().rev().map(|number| sibling(path, number));
    rotated
        .chain([path.to_owned()])
        .map(|path| platform::open_without_waiting(&path))
        .filter(|opened| !matches!(opened, Err(error) if error.kind() == io::ErrorKind::NotFound))
        .collect()
}

/// The `N` of each file `PATH.N`.
#[cfg(feature = "cli")]
fn rotated_numbers(path: &Path) -> io::Result<BTreeSet<u32>> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty());
    let entries = match fs::read_dir(dir.unwrap_or(Path::new("."))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
        // A directory that users share need not let them list it.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Ok((1..).take_while(|n| sibling(path, n).exists()).collect());
        }
        entries => entries?,
    };
    let prefix = format!("{}.", path.file_name().unwrap_or_default().display());
    let mut numbers = BTreeSet::new();
    for entry in entries {
        let name = entry?.file_name();
        if let Some(Ok(number)) = name.to_string_lossy().strip_prefix(&prefix).map(str::parse) {
            numbers.insert(number);
        }
    }
    Ok(numbers)
}

fn ends_with_newline(file: &mut File) -> io::Result<bool> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last == *b"\n")
}

fn sibling(path: &Path, suffix: impl ToString) -> PathBuf {
    path.with_added_extension(suffix.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(path: &Path) -> Vec<String> {
        let files = open_all(path).unwrap().into_iter();
        files
            .map(|file| io::read_to_string(file).unwrap())
            .collect()
    }

    #[test]
    fn rotation_keeps_the_newest_files_and_they_are_read_oldest_first() {
        let dir = tempfile::tempdir().unwrap();
        let path = &dir.path().join("new").join("audit.jsonl");
        assert!(contents(path).is_empty());
        let log = LogFile {
            path,
            shared_dir: None,
            max_bytes: 4,
            keep: 2,
        };
        for number in 1..=7 {
            log.append(format!("{number}\n").into()).unwrap();
        }
        assert_eq!(contents(path), ["3\n4\n", "5\n6\n", "7\n"]);
    }

    #[test]
    fn a_file_is_not_rotated_under_another_writer_and_nobody_waits_for_a_stopped_rotation() {
        let dir = tempfile::tempdir().unwrap();
        let path = &dir.path().join("audit.jsonl");
        let log = LogFile {
            path,
            shared_dir: None,
            max_bytes: 2,
            keep: 1,
        };
        let other_writer = log.put_off_rotation().unwrap();
        log.append("1\n".into()).unwrap();
        log.append("2\n".into()).unwrap();
        drop(other_writer);
        let stopped_rotation = File::open(sibling(path, "lock")).unwrap();
        stopped_rotation.lock().unwrap();
        log.append("3\n".into()).unwrap();
        drop(stopped_rotation);
        log.append("4\n".into()).unwrap();
        assert_eq!(contents(path), ["1\n2\n3\n", "4\n"]);
    }

    #[test]
    fn a_line_that_was_cut_short_does_not_spoil_the_next() {
        let dir = tempfile::tempdir().unwrap();
        let path = &dir.path().join("audit.jsonl");
        fs::write(path, "cut").unwrap();
        let log = LogFile {
            path,
            shared_dir: None,
            max_bytes: 100,
            keep: 0,
        };
        log.append("whole\n".into()).unwrap();
        assert_eq!(contents(path), ["cut\nwhole\n"]);
    }
}
