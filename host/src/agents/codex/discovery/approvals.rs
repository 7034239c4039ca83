//! The approvals that Codex keeps in the user's `config.toml`. hookbox only reads them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::Deserialize;
use sha2::{Digest as _, Sha256};

use super::plugin_hash::update_sized;
use crate::config::{Hook, Owner, Plugin, Trust};
use crate::digest::Digest;
use crate::files;
use crate::trust::hash;

/// The `[hooks.state]` table.
#[derive(Debug, Default)]
pub(super) struct Approvals {
    pub file: Option<PathBuf>,
    /// By the hook's key.
    pub states: BTreeMap<String, HookState>,
}

/// What Codex has recorded about one hook.
#[derive(Debug, Default, Deserialize)]
pub(super) struct HookState {
    enabled: Option<bool>,
    trusted_hash: Option<String>,
    trusted_content_hash: Option<String>,
}

impl Approvals {
    /// Sets `trust` and `enabled` of each of Codex's hooks as Codex would.
    pub fn apply(&self, hooks: &mut [Hook]) {
        for hook in hooks {
            if hook.trust != Trust::Managed
                && let Some(state) = self.states.get(&hook.key)
            {
                hook.enabled = state.enabled.unwrap_or(true);
                hook.trust = self.trust(hook, state);
            }
        }
    }

    fn trust(&self, hook: &Hook, state: &HookState) -> Trust {
        let Some(trusted) = &state.trusted_hash else {
            return Trust::Untrusted;
        };
        if hash::declaration(hook).is_none_or(|current| current.to_string() != *trusted) {
            return Trust::Modified;
        }
        match &hook.owner {
            Owner::Plugin(plugin) if !self.has_same_files(plugin, state) => Trust::Modified,
            _ => Trust::Trusted,
        }
    }

    fn has_same_files(&self, plugin: &Plugin, state: &HookState) -> bool {
        const MAX_NOTE_BYTES: usize = 4096;
        let Some(current) = plugin.content_hash.get().map(Digest::to_string) else {
            return false;
        };
        if let Some(trusted) = &state.trusted_content_hash {
            return *trusted == current;
        }
        // For an approval without a content hash, Codex notes the one that it first saw in a file.
        let Some(config_file) = &self.file else {
            return true;
        };
        let mut name = Sha256::new();
        update_sized(&mut name, config_file.as_os_str().as_encoded_bytes());
        update_sized(&mut name, plugin.id.as_bytes());
        let notes = config_file.with_file_name(".hook-trust");
        match files::read(&notes.join(Digest::from(name).hex()), MAX_NOTE_BYTES) {
            Ok(first_seen) => first_seen.trim_ascii() == current.as_bytes(),
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }
}
