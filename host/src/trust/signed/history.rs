//! What a clone remembers of one layer's signatures. These types are format 1: see docs/signing.md.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Signers, Standing};
use crate::diagnostic::ConfigError;
use crate::digest::Digest;
use crate::signature::{Signature, Time};
use crate::trust::format::ApprovedVersion;
use crate::trust::lock::Lock;
use crate::trust::store::{Store, StoreFile};

const SIGNED_DIR: &str = "signed";

/// Enough for the branches and worktrees in use. Any other is verified again when it is next seen.
const MAX_VERIFIED: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct History {
    version: u64,
    pub layer: String,
    /// The id in the first signature that was accepted.
    pub id: Option<String>,
    /// The last that `hookbox sign` made in this clone.
    pub signed_here: Option<Edition>,
    /// The last accepted signing of each signer, oldest first.
    pub signings: Vec<Signing>,
    /// The digests of the signatures that were verified last.
    pub verified: Vec<Digest>,
}

/// Which layer a signature is for, and where it stands among that layer's signatures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edition {
    pub id: String,
    pub time: Time,
}

/// What one signature approves. Policies are named by the ids of their records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Signing {
    /// The key's fingerprint.
    pub signer: String,
    pub time: Time,
    pub signature: Digest,
    pub policies: Vec<SignedPolicy>,
    /// The policies that the layer also had, and that only a person can approve.
    pub needs_person: BTreeSet<String>,
    /// The policies that the person has approved too, and that a signer has since taken out.
    pub removed: BTreeSet<String>,
    /// The policies that the person has approved or retired since. That decision comes first.
    pub overruled: BTreeSet<String>,
    /// The policies that were overruled, and whose signed entries have since come back. What the
    /// person approved runs where it is written, and the signed version everywhere else.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub reinstated: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignedPolicy {
    pub id: String,
    pub key: String,
    pub name: String,
    /// The fingerprint of the key that approved this version.
    pub signer: String,
    pub approved: ApprovedVersion,
    /// For an entry for a registry, the name that its bytes have once they are downloaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download: Option<Digest>,
    /// Set if this is from an earlier signing, and stands in for a successor that cannot run yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_until: Option<WaitsFor>,
}

/// What a signed entry lacks in order to run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WaitsFor {
    Person,
    Download(Digest),
}

impl StoreFile for History {
    const VERSION: u64 = 1;
    const TO_REDO: &'static str = "check out the latest signed layer";

    fn version(&self) -> u64 {
        self.version
    }

    fn layer(&self) -> Option<&str> {
        Some(&self.layer)
    }
}

impl History {
    pub fn empty(layer: &str) -> Self {
        Self {
            version: Self::VERSION,
            layer: layer.into(),
            id: None,
            signed_here: None,
            signings: Vec::new(),
            verified: Vec::new(),
        }
    }

    /// The latest signing whose signer is still trusted.
    pub fn current(&self, signers: &Signers) -> Option<&Signing> {
        self.signings.iter().rfind(|it| signers.has(&it.signer))
    }

    pub fn current_mut(&mut self, signers: &Signers) -> Option<&mut Signing> {
        self.signings.iter_mut().rfind(|it| signers.has(&it.signer))
    }

    /// `None` if `signature` would replace the current signing, once it is verified.
    pub fn standing_of(&self, signature: &Signature, signers: &Signers) -> Option<Standing> {
        let statement = &signature.statement;
        if !signers.has(signature.signer.fingerprint()) {
            return Some(Standing::UnknownSigner);
        }
        if self.id.as_ref().is_some_and(|id| *id != statement.id) {
            return Some(Standing::OtherId);
        }
        let current = self.current(signers)?;
        if current.signature == signature.digest {
            return Some(Standing::Current);
        }
        (statement.time <= current.time).then_some(Standing::Older(current.time))
    }

    pub fn note_verified(&mut self, signature: Digest) {
        self.verified.retain(|other| *other != signature);
        self.verified.push(signature);
        let surplus = self.verified.len().saturating_sub(MAX_VERIFIED);
        self.verified.drain(..surplus);
    }
}

impl Store {
    fn history_file(&self, layer: &str) -> PathBuf {
        let name = format!("{}.json", Digest::of(layer).hex());
        self.dir.join(SIGNED_DIR).join(name)
    }

    pub(super) fn read_history(&self, layer: &str) -> Result<Option<History>, ConfigError> {
        self.read_file(&self.history_file(layer), Some(layer))
    }

    /// Lets `change` edit the history as it is now, which may be newer than a review's.
    pub(super) fn change_history<T>(
        &self,
        layer: &str,
        lock: &Lock,
        change: impl FnOnce(&mut History) -> T,
    ) -> Result<T, ConfigError> {
        let before = self.read_history(layer)?;
        let before = before.unwrap_or_else(|| History::empty(layer));
        let mut history = before.clone();
        let result = change(&mut history);
        if history != before {
            self.write_file(&self.history_file(layer), &history, lock)?;
        }
        Ok(result)
    }
}
