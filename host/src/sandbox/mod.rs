//! Runs components with no authority but what their entries grant.
//!
//! A [`Sandbox`] turns [`Code`] into a [`Guest`], through the compile `cache` and an `engine`. Each
//! call of a guest gets a fresh instance, which `call` holds to its budget and its deadline, and
//! which sees the world only through `wasi` and `questions`. `contract` has each version of the
//! guest interface. Only the built-in policies may share an instance, for one tool call: see
//! `shared`.

mod cache;
mod call;
mod clock;
mod contract;
mod description;
mod engine;
mod failure;
mod granted_file;
mod guest;
mod imports;
mod limiter;
mod loader;
mod output;
pub(crate) mod packs;
mod questions;
mod shared;
#[cfg(feature = "cli")]
mod snapshot;
#[cfg(test)]
#[cfg(feature = "cli")]
mod tests;
mod ticker;
mod wasi;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "cli")]
pub(crate) use description::Contents;
pub(crate) use description::Description;
pub(crate) use failure::Failure;
pub(crate) use guest::Guest;
pub(crate) use loader::Sandbox;
pub(crate) use shared::SharedInstance;
#[cfg(feature = "cli")]
pub(crate) use snapshot::snapshot;
#[cfg(feature = "cli")]
pub(crate) use wasi::check_grants;

use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::facts::FactSource;
use crate::files;
use crate::files::MIB;
use crate::protocol::component::{ComponentReply, RunDetails};
use crate::protocol::process::Finished;
use crate::protocol::{Agent, Event, Grants, Limits};

/// How long the process lives, which decides what is worth setting up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    OneShot,
    Resident,
}

/// The bytes of a component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    /// The built-in packs.
    Packs,
    /// A file, which is read only if `digest` has not been compiled yet, and then checked.
    File { path: PathBuf, digest: Digest },
    /// Bytes in memory, with their digest.
    Bytes { bytes: Arc<[u8]>, digest: Digest },
}

/// One event for one policy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call<'a> {
    pub event: &'a Event,
    pub agent: Agent,
    pub project: &'a Path,
    pub home: Option<&'a Path>,
    pub policy: Option<&'a str>,
    /// A JSON object.
    pub settings: &'a str,
    pub grants: &'a Grants,
    pub facts: &'a Arc<dyn FactSource>,
    /// JSON. `None` without the `state` grant.
    pub state: Option<&'a str>,
    pub limits: Limits,
    pub timeout: Duration,
    /// Where a built-in policy finds the call parsed already, if another has judged this event.
    pub shared: Option<&'a SharedInstance>,
}

#[derive(Debug)]
pub(crate) struct Report<T = GuestReply> {
    pub answer: Result<T, Failure>,
    /// Unknown after a deadline.
    pub fuel: Option<u64>,
    /// What it asked and printed.
    pub details: RunDetails,
}

#[derive(Debug)]
pub(crate) enum GuestReply {
    Typed(Box<ComponentReply>),
    /// From a plain WASI command.
    Process(Finished),
}

impl Code {
    #[cfg(feature = "cli")]
    pub fn from_bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        let digest = Digest::of(&bytes);
        Self::Bytes { bytes, digest }
    }

    pub fn digest(&self) -> Digest {
        match self {
            Self::Packs => packs::digest(),
            Self::File { digest, .. } | Self::Bytes { digest, .. } => *digest,
        }
    }

    /// The bytes, if they are the expected ones and have the form of a component.
    fn read(&self) -> Result<Cow<'_, [u8]>, Failure> {
        let refuse = |clause: String| match self {
            Self::File { path, .. } => Failure(format!("{} {clause}", path.display())),
            _ => Failure(format!("the file {clause}")),
        };
        let bytes = match self {
            Self::Packs => Cow::Borrowed(packs::COMPONENT),
            Self::Bytes { bytes, .. } => Cow::Borrowed(&**bytes),
            Self::File { path, digest } => {
                let bytes = files::read(path, MAX_COMPONENT_BYTES)
                    .map_err(|error| refuse(format!("cannot be read: {error}")))?;
                if Digest::of(&bytes) != *digest {
                    return Err(refuse(format!("has changed: it is no longer {digest}")));
                }
                Cow::Owned(bytes)
            }
        };
        match format_error(&bytes) {
            Some(clause) => Err(refuse(clause)),
            None => Ok(bytes),
        }
    }
}

/// Says what the bytes are, if they are not a component that can be loaded.
fn format_error(bytes: &[u8]) -> Option<String> {
    const FIX: &str = "build it with `hookbox build`, or for the target wasm32-wasip2";
    const COMPONENT_LAYER: [u8; 2] = [1, 0];
    if bytes.len() > MAX_COMPONENT_BYTES {
        Some(format!(
            "is over the limit of {} MiB",
            MAX_COMPONENT_BYTES / MIB
        ))
    } else if bytes.starts_with(b"\0asm") && bytes.get(6..8) == Some(&COMPONENT_LAYER) {
        None
    } else if bytes.starts_with(b"\0asm\x01\0\0\0") {
        Some(format!(
            "is a core WebAssembly module, not a component. From Rust, {FIX}. From Go, or another \
             compiler that stops at WASI 0.1, convert the module with \
             `wasm-tools component new FILE --adapt wasi_snapshot_preview1.command.wasm`"
        ))
    } else if bytes.starts_with(b"version https://git-lfs") {
        Some("is a Git LFS pointer, not the component itself: run `git lfs pull`".into())
    } else {
        Some(format!("is not a WebAssembly component: {FIX}"))
    }
}

impl<T> Report<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Report<U> {
        Report {
            answer: self.answer.map(change),
            fuel: self.fuel,
            details: self.details,
        }
    }
}

impl<T> From<Failure> for Report<T> {
    fn from(failure: Failure) -> Self {
        Self {
            answer: Err(failure),
            fuel: None,
            details: RunDetails::default(),
        }
    }
}
