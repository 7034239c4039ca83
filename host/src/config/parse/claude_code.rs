//! Entries that were written for Claude Code's settings, and are now in one of hookbox's layers.

use crate::document::Node;

const KEEP_THERE: &str = "keep it in Claude Code's settings";

const EVENTS: [&str; 21] = [
    "ConfigChange",
    "CwdChanged",
    "DirectoryAdded",
    "Elicitation",
    "ElicitationResult",
    "FileChanged",
    "InstructionsLoaded",
    "MessageDisplay",
    "Notification",
    "PermissionDenied",
    "PostModelSwitch",
    "PostToolBatch",
    "PreModelSwitch",
    "Setup",
    "StopFailure",
    "TaskCompleted",
    "TaskCreated",
    "TeammateIdle",
    "UserPromptExpansion",
    "WorktreeCreate",
    "WorktreeRemove",
];
const HANDLER_TYPES: [&str; 3] = ["agent", "http", "prompt"];
const HANDLER_KEYS: [&str; 4] = ["asyncRewake", "once", "rewakeMessage", "rewakeSummary"];
/// Keys that Claude Code takes on every kind of handler, and hookbox only on a command.
const COMMAND_KEYS: [&str; 2] = ["dialect", "if"];
const SETTINGS: [&str; 16] = [
    "allowManagedHooksOnly",
    "apiKeyHelper",
    "attribution",
    "cleanupPeriodDays",
    "disableAllHooks",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "enabledPlugins",
    "env",
    "extraKnownMarketplaces",
    "includeCoAuthoredBy",
    "model",
    "outputStyle",
    "permissions",
    "sandbox",
    "statusLine",
];

/// The error for an event that only Claude Code has.
pub(super) fn own_event(name: &str) -> Option<String> {
    EVENTS.contains(&name).then(|| {
        format!("`{name}` is one of Claude Code's own events, which hookbox runs no hook for: {KEEP_THERE}")
    })
}

/// The error for a type of handler that only Claude Code runs.
pub(super) fn own_handler_type(name: &str) -> Option<String> {
    HANDLER_TYPES
        .contains(&name)
        .then(|| format!("`{name}` handlers are not supported: use a command, or {KEEP_THERE}"))
}

/// The error for an unknown key of a handler, if it is one of Claude Code's.
pub(super) fn own_handler_key(name: &str) -> Option<String> {
    if COMMAND_KEYS.contains(&name) {
        return Some(format!(
            "only a command hook takes `{name}`: remove it, or keep the hook in Claude Code's settings"
        ));
    }
    HANDLER_KEYS.contains(&name).then(|| {
        format!(
            "`{name}` is a key of Claude Code's that hookbox does not have: remove it, or keep the \
             hook in Claude Code's settings"
        )
    })
}

/// The error for a key at the top of a file, if it is one of Claude Code's settings.
pub(super) fn own_setting(name: &str) -> Option<String> {
    SETTINGS.contains(&name).then(|| {
        format!("`{name}` is a setting of Claude Code's, which has no effect here: {KEEP_THERE}")
    })
}

/// Whether every handler of `group` has Claude Code's dialect.
pub(super) fn is_dialect_of(group: &Node<'_>) -> bool {
    let mut handlers = group.get("hooks").map_or(&[][..], Node::items).iter();
    handlers.all(|handler| handler.get("dialect").and_then(Node::text) == Some("claude-code"))
}

/// A matcher that means by Codex's rules what `text` means by Claude Code's, if the two differ.
/// Claude Code's lists of exact names may also have commas, spaces and hyphens.
pub(super) fn translate_matcher(text: &str) -> Option<String> {
    let is_in_list = |c: char| c.is_ascii_alphanumeric() || "_|, -".contains(c);
    if !text.contains([',', ' ', '-']) || !text.chars().all(is_in_list) {
        return None;
    }
    let names = text.split(['|', ',']).map(str::trim);
    let list = names
        .filter(|name| !name.is_empty())
        .collect::<Vec<_>>()
        .join("|");
    if list.is_empty() || list.contains([' ', '-']) {
        return Some(format!("^(?:{list})$"));
    }
    Some(list)
}
