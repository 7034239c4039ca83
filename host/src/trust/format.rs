//! The file that the store keeps for one layer. These types are format 1: see docs/trust.md.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::store::StoreFile;
use super::stored::StoredDefinition;
use crate::digest::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TrustFile {
    pub version: u64,
    pub layer: String,
    /// Records are only ever added, so an index stays valid when the file is read again.
    #[serde(rename = "hooks")]
    pub records: Vec<Record>,
}

/// The history of one hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    /// A component's identity, or the last position of a command or MCP hook in its file.
    pub id: String,
    /// Every version that was approved, the latest last.
    pub approved: Vec<ApprovedVersion>,
    /// A person accepted that the entry was removed, so no copy runs in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disabled: Option<Pause>,
}

/// A hook as it was when a person approved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApprovedVersion {
    pub definition: StoredDefinition,
    /// The hash of a command or MCP hook's definition. A component has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<Digest>,
    /// The digest of a component's bytes, or of a plugin's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Digest>,
    /// The metadata of the component's file. While it is the same, the file need not be hashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stamp: Option<String>,
    /// The fingerprint of the key that approved it, if the person did not. A layer's file has none.
    #[serde(skip)]
    pub(super) signer: Option<String>,
}

/// The effect of `hookbox disable`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pause {
    /// Seconds since 1970. Without it, the pause lasts until `hookbox enable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    /// The hash of a command or MCP hook, so that it stays disabled when it moves in its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<Digest>,
}

impl StoreFile for TrustFile {
    const VERSION: u64 = 1;
    const TO_REDO: &'static str = "run `hookbox trust` to approve its hooks again";

    fn version(&self) -> u64 {
        self.version
    }

    fn layer(&self) -> Option<&str> {
        Some(&self.layer)
    }
}

impl TrustFile {
    pub fn empty(layer: &str) -> Self {
        Self {
            version: Self::VERSION,
            layer: layer.into(),
            records: Vec::new(),
        }
    }
}

impl ApprovedVersion {
    pub(super) fn is_component(&self) -> bool {
        self.hash.is_none()
    }

    /// Whether it is a command or MCP hook with `onFailure = "block"`.
    pub(super) fn is_guard(&self) -> bool {
        let on_failure = self.definition.handler.get("onFailure");
        !self.is_component() && on_failure.is_some_and(|value| value == "block")
    }
}

impl Record {
    /// The version to fall back on when the entry has changed or was removed.
    pub fn latest(&self) -> Option<&ApprovedVersion> {
        self.approved.last().filter(|_| !self.retired)
    }

    pub fn active_pause(&self) -> Option<Pause> {
        self.disabled
            .filter(|pause| pause.end().is_none_or(|end| SystemTime::now() < end))
    }

    /// Makes `version` the latest, and keeps it only once.
    pub fn approve(&mut self, version: ApprovedVersion) {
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
    /// The end is rounded up to a whole second.
    pub(super) fn new(end: Option<SystemTime>, hash: Option<Digest>) -> Self {
        let until = end.map(|end| match end.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(time) if time.subsec_nanos() > 0 => time.as_secs() + 1,
            Ok(time) => time.as_secs(),
            Err(_before_1970) => 0,
        });
        Self { until, hash }
    }

    pub fn end(self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.until?))
    }
}
