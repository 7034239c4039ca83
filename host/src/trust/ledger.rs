//! What the store holds for one layer. These types are its format: see docs/trust.md.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::config::Definition;
use crate::digest::Digest;

pub(super) const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ledger {
    pub version: u64,
    pub layer: String,
    /// Records are only ever added, so an index stays valid.
    pub hooks: Vec<Record>,
}

/// The history of one hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    /// A component's identity, or where a native hook last stood.
    pub id: String,
    /// Every version that was approved, the latest last.
    pub approved: Vec<Version>,
    /// A person accepted that the entry is gone, so no copy runs in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disabled: Option<Pause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Version {
    pub definition: Definition,
    /// Codex's hash of a native hook's definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<Digest>,
    /// Of a component's bytes, or of a plugin's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Digest>,
    /// The metadata of the file that had those bytes, which spares looking up its digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stamp: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pause {
    /// Seconds since 1970. Without it, the pause lasts until `hookbox enable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) until: Option<u64>,
    /// Of a native hook, so that the pause follows it when it moves, approved or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<Digest>,
}

impl Ledger {
    pub fn empty(layer: &str) -> Self {
        Self {
            version: FORMAT_VERSION,
            layer: layer.into(),
            hooks: Vec::new(),
        }
    }
}

impl Record {
    /// The version that stands in for an entry that has changed or gone.
    pub fn latest(&self) -> Option<&Version> {
        self.approved.last().filter(|_| !self.retired)
    }

    pub fn approve(&mut self, version: Version) {
        self.approved.retain(|old| {
            let same_entry = match version.hash {
                Some(hash) => old.hash == Some(hash),
                None => old.definition == version.definition,
            };
            !(same_entry && old.content == version.content)
        });
        self.approved.push(version);
        self.retired = false;
    }
}

impl Pause {
    pub fn end(self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.until?))
    }

    pub(super) fn is_on(&self) -> bool {
        self.end().is_none_or(|end| SystemTime::now() < end)
    }
}
