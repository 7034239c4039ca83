//! Runs components with no authority but what their entries grant.

mod description;
pub(crate) mod packs;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use description::{Contents, Description};

use crate::digest::Digest;
use crate::protocol::component::Output;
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
    /// Made by [`Code::from_bytes`].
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
    pub limits: Limits,
    pub timeout: Duration,
}

#[derive(Debug)]
pub(crate) struct Report {
    pub answer: Result<Answer, Failure>,
    /// Unknown after a deadline.
    pub fuel: Option<u64>,
}

#[derive(Debug)]
pub(crate) enum Answer {
    Typed(Output),
    /// From a plain WASI command.
    Process(Finished),
}

/// Why a component gave no answer. It reads as a clause: "it ran out of fuel ...".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(String);

/// The engine and the components that it has loaded. Making one costs nothing until a load.
pub(crate) struct Sandbox {}

/// A compiled component.
pub(crate) struct Guest {}

impl Code {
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
}

impl Sandbox {
    pub fn new(_cache: Option<PathBuf>, _usage: Usage) -> Self {
        Self {}
    }

    /// Loads from memory, from the compile cache, or by compiling.
    pub async fn load(&self, _code: &Code) -> Result<Arc<Guest>, Failure> {
        Err(Failure("there is no engine".into()))
    }

    /// Whether [`Self::load`] would find `code` in memory or in the compile cache.
    pub fn is_compiled(&self, _code: &Code) -> bool {
        false
    }
}

/// Runs a component's warm-up once, and gives a component that starts from the resulting state. A
/// plain WASI command comes back as it is.
#[cfg(feature = "cli")]
pub(crate) async fn snapshot(_component: &[u8]) -> Result<Vec<u8>, Failure> {
    Err(Failure("there is no engine".into()))
}

impl Guest {
    /// What the component says that it holds.
    pub async fn describe(&self) -> Result<Contents, Failure> {
        Err(Failure("there is no engine".into()))
    }

    /// Asks the component whether it takes this `policy` and these `settings` (a JSON object). Its
    /// objection comes back as it worded it. A plain WASI command takes any settings.
    pub async fn check(&self, _policy: Option<&str>, _settings: &str) -> Result<(), Failure> {
        Err(Failure("there is no engine".into()))
    }

    /// Judges one event in a fresh instance.
    pub async fn judge(&self, _call: Call<'_>) -> Report {
        Report {
            answer: Err(Failure("there is no engine".into())),
            fuel: None,
        }
    }
}
