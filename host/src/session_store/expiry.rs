//! Removing the stores of sessions that have not been used for a long time.
//!
//! A session's end is no sign that its store can go, because the session may be resumed. Errors are
//! ignored here: they leave some small files behind, and must not fail a call.

use std::fs::{self, File, Metadata};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use crate::platform;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEEP_FOR: Duration = DAY.saturating_mul(30);
/// A call is waiting meanwhile. The next new session goes on with what is left.
const TIME_LIMIT: Duration = Duration::from_millis(100);
/// A file whose time is that of the last complete search.
const SEARCHED: &str = "last-cleanup";

/// Searches `sessions` about once a day.
pub(super) fn remove_old_sessions(sessions: &Path) {
    let searched = sessions.join(SEARCHED);
    if fs::metadata(&searched).is_ok_and(|metadata| !is_older(&metadata, DAY)) {
        return;
    }
    let started = Instant::now();
    for session in fs::read_dir(sessions).into_iter().flatten().flatten() {
        if is_expired(&session) {
            let _ = fs::remove_dir_all(session.path());
            if started.elapsed() > TIME_LIMIT {
                return;
            }
        }
    }
    let mut options = platform::private_file();
    if let Ok(file) = options.write(true).create(true).open(searched) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Keeps a value that is only ever read from expiring.
pub(super) fn mark_as_used(file: &File, metadata: &Metadata) {
    if is_older(metadata, DAY) {
        let _ = file.set_modified(SystemTime::now());
    }
}

fn is_expired(session: &fs::DirEntry) -> bool {
    let is_old = |entry: &fs::DirEntry| entry.metadata().is_ok_and(|it| is_older(&it, KEEP_FOR));
    is_old(session)
        && fs::read_dir(session.path())
            .is_ok_and(|mut files| files.all(|file| file.is_ok_and(|file| is_old(&file))))
}

fn is_older(metadata: &Metadata, age: Duration) -> bool {
    let modified = metadata.modified();
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}
