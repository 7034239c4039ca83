//! The trust that Codex has recorded. Its files are only read.

use std::collections::BTreeSet;
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::hash;
use crate::config::{CodexRecords, Config, Hook, Owner, Plugin, RecordedState, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::files;

/// Sets `trust` and `enabled` of each of Codex's hooks as Codex would, and drops the hooks of a
/// plugin whose files cannot be hashed. It reads nothing unless a plugin has hooks.
pub(crate) fn apply(config: &mut Config) {
    let Config {
        hooks,
        own_entries,
        diagnostics,
        codex_records: records,
        ..
    } = config;
    let mut refused = BTreeSet::new();
    hooks.retain(|hook| match &hook.owner {
        Owner::Plugin(plugin) if refused.contains(&plugin.id) => false,
        Owner::Plugin(plugin) if plugin.content_hash.get().is_none() => {
            let hashed = hash::plugin_content(&plugin.root);
            let hashed = hashed.map(|digest| plugin.content_hash.get_or_init(|| digest));
            if let Err(error) = &hashed {
                diagnostics.push(Diagnostic::new(
                    DiagnosticCode::PluginUnusable,
                    Effect::HooksSkipped,
                    format!(
                        "the hooks of the plugin {} will not run, as its files cannot be checked \
                     ({error}): mend that, or install it again with `codex plugin add`",
                        plugin.id
                    ),
                ));
                refused.insert(plugin.id.clone());
            }
            hashed.is_ok()
        }
        _ => true,
    });
    for hook in hooks.iter_mut().chain(own_entries) {
        if matches!(hook.owner, Owner::Codex | Owner::Plugin(_))
            && hook.trust != Trust::Managed
            && let Some(state) = records.states.get(&hook.key)
        {
            hook.enabled = state.enabled.unwrap_or(true);
            hook.trust = recorded_trust(hook, state, records);
        }
    }
}

fn recorded_trust(hook: &Hook, state: &RecordedState, records: &CodexRecords) -> Trust {
    let Some(trusted) = &state.trusted_hash else {
        return Trust::Untrusted;
    };
    let same_files = || match &hook.owner {
        Owner::Plugin(plugin) => {
            let recorded = (state.trusted_content_hash.clone())
                .or_else(|| first_sight(plugin, records.file.as_deref()?));
            let current = plugin.content_hash.get().map(Digest::to_string);
            recorded.is_none() || recorded == current
        }
        _ => true,
    };
    match hash::declaration(hook) {
        Some(current) if current.to_string() == *trusted && same_files() => Trust::Trusted,
        _ => Trust::Modified,
    }
}

/// The content hash that Codex noted when it first listed a plugin that was trusted without one.
fn first_sight(plugin: &Plugin, config_file: &Path) -> Option<String> {
    const MAX_NOTE_BYTES: usize = 4096;
    let mut name = Sha256::new();
    hash::sized(&mut name, config_file.as_os_str().as_encoded_bytes());
    hash::sized(&mut name, plugin.id.as_bytes());
    let notes = config_file.with_file_name(".hook-trust");
    match files::read(&notes.join(Digest::from(name).hex()), MAX_NOTE_BYTES) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        // A note that cannot be read matches nothing.
        note => Some(String::from_utf8_lossy(note.unwrap_or_default().trim_ascii()).into_owned()),
    }
}
