//! Turning the stored definition of an approved hook back into a hook.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::format::ApprovedVersion;
use super::stored::StoredDefinition;
use crate::config::{
    ComponentSource, Config, Definition, Handler, HandlerEntry, Hook, HookboxLayer, Mode, PACKS,
    ServerEntry, WasmEntry,
};
use crate::protocol::EventKind;
use crate::text::excerpt;

/// The hook that `stored` describes in `layer`.
///
/// A definition that this release cannot fully understand, such as one with a newer pack or grant,
/// gives a hook that fails whenever it matches. Running it without the unknown part could be
/// unsafe, and dropping it would lose a guard. `None` means that even its event is unknown.
pub(super) fn restore(layer: &Arc<HookboxLayer>, stored: &StoredDefinition) -> Option<Hook> {
    let event = EventKind::from_name(&stored.event)?;
    match read_hook(layer, event, stored) {
        Ok(hook) => Some(hook),
        Err(unknown) => {
            let mut hook = placeholder(layer, event, stored)?;
            mark_unsupported(&mut hook, &unknown);
            Some(hook)
        }
    }
}

/// The command or MCP hook that `version` describes, if it is a guard that this release fully
/// understands. The server that was approved with it is added to `config`.
pub(super) fn restore_guard(
    layer: &Arc<HookboxLayer>,
    version: &ApprovedVersion,
    config: &mut Config,
) -> Option<Hook> {
    let stored = Some(&version.definition).filter(|_| version.is_guard())?;
    let server: Option<ServerEntry> = known_field(stored, "projectServer");
    let mut definition = Definition {
        event: EventKind::from_name(&stored.event)?,
        matcher: stored.matcher.clone(),
        handler: serde_json::from_value(Value::Object(stored.handler.clone())).ok()?,
    };
    if let HandlerEntry::McpTool(entry) = &mut definition.handler {
        entry.project_server = server.clone().map(Box::new);
    }
    if StoredDefinition::from(&definition) != *stored {
        return None;
    }
    let mut hook = layer.hook(definition).ok()?;
    if let (Handler::Mcp(handler), Some(server)) = (&mut hook.handler, server) {
        // The layer's file may give the same name to a server that nobody has approved.
        handler.server_key = format!("{}@{}", handler.server, version.hash?);
        let key = handler.server_key.clone();
        config.mcp_servers.insert(key, server.resolve().ok()?);
    }
    hook.is_approved_copy = true;
    Some(hook)
}

/// Makes a component's hook fail whenever it would run. `cause` names what is not understood.
pub(super) fn mark_unsupported(hook: &mut Hook, cause: &str) {
    if let Handler::Wasm(wasm) = &mut hook.handler {
        wasm.unsupported = Some(format!(
            "its approved entry has {cause}, which this version of hookbox does not know"
        ));
    }
}

/// What to call a stored hook that cannot be restored.
pub(super) fn name(stored: &StoredDefinition) -> String {
    ["pack", "policy", "name", "component", "type"]
        .into_iter()
        .find_map(|key| known_field::<String>(stored, key))
        .map_or_else(|| "unknown".into(), |name| excerpt(&name, 64))
}

/// A stored handler is also valid configuration. The error names the part that is not understood.
fn read_hook(
    layer: &Arc<HookboxLayer>,
    event: EventKind,
    stored: &StoredDefinition,
) -> Result<Hook, String> {
    if known_field::<String>(stored, "type").as_deref() != Some("wasm") {
        return Err("a type of handler".into());
    }
    if stored.is_rule() {
        let rule = stored.rule().ok_or("a part of a rule")?;
        return layer.hook(rule.into()).map_err(|error| error.to_string());
    }
    let entry: WasmEntry = serde_json::from_value(Value::Object(stored.handler.clone()))
        .map_err(|error| format!("a grant or value ({})", excerpt(&error.to_string(), 200)))?;
    if let Some(pack) = entry.pack.as_deref().filter(|pack| !PACKS.contains(pack)) {
        return Err(format!("the pack `{}`", excerpt(pack, 64)));
    }

    // Parsing ignores unknown keys, so they are found by writing the entry again.
    let definition = definition(event, stored, entry);
    let understood = StoredDefinition::from(&definition).handler;
    let lost = stored
        .handler
        .keys()
        .filter(|key| !understood.contains_key(*key));
    if let Some(key) = lost.chain(stored.unknown.keys()).next() {
        return Err(format!("the key `{}`", excerpt(key, 64)));
    }
    layer
        .hook(definition)
        .map_err(|error| format!("a setting ({error})"))
}

/// A hook with only the keys that name it, and that decide whether its failure blocks a call.
fn placeholder(
    layer: &Arc<HookboxLayer>,
    event: EventKind,
    stored: &StoredDefinition,
) -> Option<Hook> {
    let entry = WasmEntry {
        component: known_field(stored, "component"),
        pack: known_field(stored, "pack"),
        policy: known_field(stored, "policy"),
        sha256: known_field(stored, "sha256"),
        on_failure: known_field(stored, "onFailure"),
        mode: known_field(stored, "mode").unwrap_or(Mode::Enforce),
        ..WasmEntry::default()
    };
    if let Ok(hook) = layer.hook(definition(event, stored, entry.clone())) {
        return Some(hook);
    }
    // A layer accepts only known packs, so the hook is made as a component and then renamed.
    let as_component = WasmEntry {
        component: Some("unknown".into()),
        pack: None,
        policy: Some(name(stored)),
        ..entry
    };
    let mut hook = layer.hook(definition(event, stored, as_component)).ok()?;
    if let Handler::Wasm(wasm) = &mut hook.handler {
        wasm.source = ComponentSource::Pack(name(stored));
    }
    Some(hook)
}

fn definition(event: EventKind, stored: &StoredDefinition, entry: WasmEntry) -> Definition {
    Definition {
        event,
        matcher: stored.matcher.clone(),
        handler: HandlerEntry::Wasm(entry),
    }
}

/// `None` also for a value that is not understood. The stored value itself is never changed.
fn known_field<T: DeserializeOwned>(stored: &StoredDefinition, key: &str) -> Option<T> {
    T::deserialize(stored.handler.get(key)?).ok()
}
