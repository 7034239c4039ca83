//! The log of decisions and of what a person changed: one JSON line for each.

mod action;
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
mod run;

#[cfg(feature = "cli")]
pub(crate) use action::AllowedCall;
pub(crate) use action::{Action, ActionName, AffectedHook, HookChange};
#[cfg(feature = "cli")]
pub(crate) use compare::Comparison;
pub(crate) use file::LogFile;
#[cfg(feature = "cli")]
pub(crate) use loss::Loss;
#[cfg(feature = "cli")]
pub(crate) use read::{Reader, last_seen};
pub(crate) use record::{Context, Record, Role};
pub(crate) use redact::Detail;
#[cfg(feature = "cli")]
pub(crate) use run::HookRun;
