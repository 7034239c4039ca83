//! Events, what a hook may answer to each, and how answers merge. Nothing here does I/O.

mod agent;
pub(crate) mod component;
mod decision;
mod dialect;
mod event;
pub(crate) mod fact;
mod grants;
mod json;
mod kind;
mod limits;
pub(crate) mod merge;
mod outcome;
pub(crate) mod process;
mod reply;
mod run;
mod skipped;
pub(crate) mod tool_result;
pub(crate) mod tools;
mod verdict;

pub use agent::Agent;
pub use decision::Decision;
pub(crate) use dialect::{Dialect, judge_tool_text};
pub use event::{Event, EventError, EventErrorKind};
pub(crate) use event::{FURTHER_TARGETS, MAX_EVENT_BYTES, NativeEvent, ToNativeInput};
pub(crate) use grants::{Grant, Grants};
pub(crate) use json::{JsonObject, lossy_string, parse_lossy};
pub use kind::EventKind;
pub(crate) use limits::Limits;
pub use outcome::Outcome;
pub use run::{Entry, EntryKind, HandlerKind, Override, Run, Status};
pub use skipped::{SkipReason, Skipped};
pub(crate) use verdict::{Effects, OnFailure, ToolOutput, Verdict};

use crate::files::MIB;

/// The most that a hook may write to stdout or to stderr, and the largest answer of a component.
pub(crate) const MAX_OUTPUT_BYTES: usize = 16 * MIB;

/// The tokens of context that a hook may add, unless it sets `additionalContextLimit`.
pub(crate) const DEFAULT_CONTEXT_LIMIT: usize = 2_500;
