//! Finding, in the log, the hooks whose recent runs all failed.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};
use std::{fmt, fs, io};

use crate::audit::Reader;
use crate::config::Hook;
use crate::session::Hooks;
use crate::text::excerpt;

/// This many failures in a row count even if the hook worked before them.
const FAILURES_IN_A_ROW: usize = 3;

const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The latest runs of one hook.
#[derive(Debug, Default)]
pub(super) struct Failures {
    /// How many have failed since the last one that worked.
    count: usize,
    last_error: String,
    has_worked: bool,
}

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = excerpt(&self.last_error, 400);
        match self.count {
            1 => write!(f, "its last run failed: {error}"),
            count => write!(f, "its last {count} runs all failed: {error}"),
        }
    }
}

/// By each hook's key. Only runs in this project count, and only those since the hook's file or
/// component last changed.
pub(super) fn in_log(own: &Hooks) -> io::Result<HashMap<String, Failures>> {
    let mut by_key = HashMap::<String, Failures>::new();
    let Some(path) = own.log_path().filter(|_| own.config.log.enabled) else {
        return Ok(by_key);
    };
    let hooks: HashMap<_, _> = own
        .iter()
        .filter(|hook| hook.held_back().is_none())
        .map(|hook| (hook.key(), (hook, counts_from(hook))))
        .collect();
    let project = own.config.project.to_string_lossy();
    let mut reader = Reader::open(&path)?;
    while let Some(record) = reader.next_record()? {
        if record.project != project {
            continue;
        }
        for run in record.runs {
            let is_current = hooks.get(run.key.as_str()).is_some_and(|(hook, since)| {
                record.time >= *since && !is_replaced(hook, run.digest.as_deref())
            });
            if !is_current {
                continue;
            }
            let failures = by_key.entry(run.key).or_default();
            if let Some(error) = run.error {
                failures.count += 1;
                failures.last_error = error;
            } else {
                failures.count = 0;
                failures.has_worked = true;
            }
        }
    }
    by_key.retain(|_, failures| !failures.has_worked || failures.count >= FAILURES_IN_A_ROW);
    Ok(by_key)
}

fn counts_from(hook: &Hook) -> SystemTime {
    let oldest = SystemTime::now().checked_sub(MAX_AGE);
    let edited = fs::metadata(hook.file()).and_then(|file| file.modified());
    oldest.max(edited.ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// Whether another component has been approved since the one with the digest `logged` ran.
fn is_replaced(hook: &Hook, logged: Option<&str>) -> bool {
    let approved = hook.wasm().and_then(|wasm| wasm.approved.as_ref());
    approved
        .zip(logged)
        .is_some_and(|(approved, logged)| approved.digest.to_string() != logged)
}
