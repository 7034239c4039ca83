//! The log of decisions: one JSON line for each, in files that only the user can read.

#[cfg(feature = "cli")]
mod compare;
mod file;
#[cfg(feature = "cli")]
mod loss;
mod mask;
mod payload;
#[cfg(feature = "cli")]
mod read;
mod record;
pub(crate) mod redact;

#[cfg(feature = "cli")]
pub(crate) use compare::Comparison;
pub(crate) use file::LogFile;
#[cfg(feature = "cli")]
pub(crate) use loss::Loss;
#[cfg(feature = "cli")]
pub(crate) use read::{Reader, last_seen};
#[cfg(feature = "cli")]
pub(crate) use record::HookRun;
pub(crate) use record::{Context, Record, Role};
pub(crate) use redact::Detail;
