//! Moving the hooks in the user's `hooks.json` and `config.toml` of Codex into hookbox.

use super::Codex;
use crate::agents::import::{AgentHook, Entry, Import, WrittenHook, runs_for_tool};
use crate::agents::inspection::LoadedLayers;
use crate::agents::settings::Install as _;
use crate::config::{Hook, Source, Trust};
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Agent, DEFAULT_CONTEXT_LIMIT, EventKind};
use crate::session::Hooks;

const KEYS: [&str; 8] = [
    "command",
    "commandWindows",
    "command_windows",
    "timeout",
    "async",
    "onFailure",
    "statusMessage",
    "additionalContextLimit",
];

/// The fields of Claude Code's editing tools, none of which a patch has.
const EDIT_FIELDS: [&str; 4] = ["file_path", "old_string", "new_string", "notebook_path"];

impl Import for Codex {
    fn translate(&self, own: &Hooks, hooks: Vec<WrittenHook>) -> anyhow::Result<Vec<AgentHook>> {
        // If Codex would not start, no hook is loaded, and the check of its calls gives the cause.
        let layers = LoadedLayers::load(Agent::Codex, own, &own.dir, &mut []);
        let translate = |written: WrittenHook| {
            let mut all_loaded = layers.iter().flat_map(LoadedLayers::native_hooks);
            let loaded = all_loaded.find(|hook| is_at_position_of(hook, &written));
            let entry = written.to_entry(self.events(), &KEYS);
            AgentHook {
                entry: entry.and_then(|entry| adapt(entry, loaded)),
                approved_by_position: written.calls_hookbox()
                    || loaded.is_some_and(|hook| hook.trust == Trust::Trusted || !hook.enabled),
                written,
            }
        };
        Ok(hooks.into_iter().map(translate).collect())
    }

    fn blind_spot(&self, hook: &Hook, code: &str) -> Option<String> {
        if runs_for_tool(hook, "apply_patch")
            && !code.contains("Update File")
            && let Some(field) = EDIT_FIELDS.iter().find(|field| code.contains(*field))
        {
            return Some(format!(
                "reads `{field}`, so it will not see Codex's edits: Codex sends one patch, \
                 `apply_patch`, with the files' names inside its `command`"
            ));
        }
        let is_missing =
            |tool: &str| matches!(tools::kind(tool), Some(ToolKind::ReadFile | ToolKind::Web));
        let missed: Vec<_> = tools::names()
            .filter(|tool| is_missing(tool) && runs_for_tool(hook, tool))
            .collect();
        (!missed.is_empty() && !runs_for_tool(hook, "Bash")).then(|| {
            format!(
                "will not see what Codex reads, because Codex has no {} tool",
                missed.join(" or ")
            )
        })
    }
}

fn is_at_position_of(hook: &Hook, written: &WrittenHook) -> bool {
    let position = format!(":{}:{}", written.group_index, written.handler_index);
    hook.source == Source::User
        && hook.origin.file().file_name() == written.file.file_name()
        && hook.event.name() == written.event
        && hook.key.ends_with(&position)
}

/// `loaded` is the hook as Codex would load it. Only a hook that Codex runs today may move.
fn adapt(mut entry: Entry, loaded: Option<&Hook>) -> Result<Entry, String> {
    let definition = entry.definition()?;
    let Some(hook) = loaded.filter(|hook| hook.definition.as_ref() == Some(&definition)) else {
        return Err("Codex does not load it: `hookbox list` says why".into());
    };
    if !hook.enabled {
        return Err("it is disabled in Codex".into());
    }
    let approve = "approve it in Codex, with /hooks, and import again";
    match hook.trust {
        Trust::Untrusted => return Err(format!("Codex has not approved it: {approve}")),
        Trust::Modified => return Err(format!("Codex has not approved it as it is: {approve}")),
        Trust::Managed | Trust::Trusted => {}
    }
    match hook.context_limit {
        // hookbox's own entry in Codex sets no limit, so it has the default.
        Some(limit) if limit == 0 || limit > DEFAULT_CONTEXT_LIMIT => {
            return Err(format!(
                "its `additionalContextLimit` allows more than the {DEFAULT_CONTEXT_LIMIT} tokens \
                 that Codex takes from hookbox"
            ));
        }
        Some(_) => {}
        None => drop(entry.handler.shift_remove("additionalContextLimit")),
    }
    // The entry gets the values that are in force, so that hookbox has nothing to warn about.
    if entry.timeout().is_some() {
        let seconds = hook.timeout.as_secs();
        entry.handler.insert("timeout".into(), seconds.into());
    }
    if entry.event == EventKind::SessionEnd {
        entry.handler.shift_remove("async");
    }
    entry.handler.insert("dialect".into(), "codex".into());
    Ok(entry)
}
