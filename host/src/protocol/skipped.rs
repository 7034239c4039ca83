//! What an outcome reports about each hook that did not run.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A hook of the event that did not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The hook's key.
    pub key: String,
    /// A short name for people.
    pub name: String,
    /// Why it did not run.
    pub reason: SkipReason,
    /// Its matcher, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
}

/// Why a hook did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// Its matcher does not match.
    NoMatch,
    /// Nobody has trusted it.
    Untrusted,
    /// It has changed since it was trusted.
    Modified,
    /// It is disabled.
    Disabled,
    /// It cannot run here. Logs of hookbox 0.1.0 have this for an MCP hook inside an agent.
    Unsupported,
    /// It runs in sequence, after a hook that blocked.
    AfterBlock,
    /// It is an `async` hook, and the call is only being tried out, as by `hookbox check`.
    Async,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoMatch => "its matcher does not match",
            Self::Untrusted => "it is not trusted",
            Self::Modified => "it has changed since it was trusted",
            Self::Disabled => "it is disabled",
            Self::Unsupported => "it cannot run here",
            Self::AfterBlock => "an earlier hook blocked",
            Self::Async => "it is `async`, so it decides nothing",
        })
    }
}
