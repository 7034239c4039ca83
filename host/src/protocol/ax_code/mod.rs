//! AX Code's dialect: its events, and its reading of its own hooks.

mod event;
mod feedback;
mod reading;
mod tools;

pub(crate) use event::{Envelope, Heading, decode, enveloped, rewritten};
pub(crate) use feedback::{Feedback, cut_to_one_entry};
pub(crate) use reading::{EntryRules, Reader, confine};
pub(crate) use tools::in_own_words;

/// What AX Code keeps of a hook's stdout, and of its stderr.
pub(crate) const MAX_OUTPUT_BYTES: usize = crate::files::MIB;
