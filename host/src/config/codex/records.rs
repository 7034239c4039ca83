//! The approvals that Codex keeps in the user's `config.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

/// The `[hooks.state]` of the user's `config.toml`.
#[derive(Clone, Debug, Default)]
pub(crate) struct CodexRecords {
    pub file: Option<PathBuf>,
    /// By the hook's key.
    pub states: BTreeMap<String, RecordedState>,
}

/// What Codex has recorded of one hook.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct RecordedState {
    pub enabled: Option<bool>,
    pub trusted_hash: Option<String>,
    pub trusted_content_hash: Option<String>,
}
