//! The log of decisions: one JSON line for each, in files that only the user can read.

mod compare;
mod file;
mod mask;
mod payload;
mod read;
mod record;
mod redact;

pub(crate) use compare::Comparison;
pub(crate) use file::LogFile;
pub(crate) use read::{Reader, last_seen};
pub(crate) use record::{Context, HookRun, Record, Role};
pub(crate) use redact::Detail;
