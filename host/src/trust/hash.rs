//! The hash of a hook's definition, computed as Codex computes it.

use serde_json::{Value, json};

use super::stored::StoredDefinition;
use crate::config::{HandlerEntry, Hook, Owner};
use crate::digest::Digest;

/// Codex leaves this `additionalContextLimit` out of a hash, as it is the default. It is
/// written out here because stored hashes depend on it.
const DEFAULT_CONTEXT_LIMIT: usize = 2500;

/// The hash that is listed and approved: that of the definition, and for a plugin's hook that of
/// its files after a `/`. A component's bytes are not in it. AX Code's own hooks have none.
pub(crate) fn of(hook: &Hook) -> Option<String> {
    let declaration = declaration(hook)?;
    Some(match &hook.owner {
        Owner::Plugin(plugin) => format!("{declaration}/{}", plugin.content_hash.get()?),
        _ => declaration.to_string(),
    })
}

/// The hash of a hook's definition, which does not depend on where it is written.
pub(crate) fn declaration(hook: &Hook) -> Option<Digest> {
    let definition = hook.definition.as_ref()?;
    let mut fields = StoredDefinition::from(definition).handler;
    match &definition.handler {
        HandlerEntry::Command(entry) if entry.command_windows.is_some() => {
            fields.remove("commandWindows");
            fields.insert("command".into(), entry.for_this_platform().into());
        }
        HandlerEntry::McpTool(entry) => {
            if let Some(input) = &entry.hashed_input {
                fields.insert("input".into(), input.clone());
            }
        }
        HandlerEntry::Command(_) | HandlerEntry::Wasm(_) | HandlerEntry::Rule(_) => {}
    }
    if hook.wasm().is_none() {
        fields.insert("timeout".into(), hook.timeout.as_secs().into());
    }
    match hook.context_limit {
        None | Some(DEFAULT_CONTEXT_LIMIT) => fields.remove("additionalContextLimit"),
        Some(limit) => fields.insert("additionalContextLimit".into(), limit.into()),
    };
    let mut whole = json!({"event_name": definition.event.rules().snake_name});
    whole["hooks"] = Value::Array(vec![fields.into()]);
    if let Some(matcher) = &definition.matcher {
        whole["matcher"] = matcher.as_str().into();
    }
    whole.sort_all_objects();
    Some(Digest::of(whole.to_string()))
}
