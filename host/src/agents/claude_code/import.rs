//! Moving the hooks in Claude Code's `settings.json` into hookbox.

use anyhow::bail;

use super::ClaudeCode;
use super::checks::off_switch_key;
use crate::agents::import::{AgentHook, Entry, Import, WrittenHook, runs_for_tool};
use crate::agents::inspection::SettingsFile;
use crate::agents::settings::{Install as _, Scope, Settings};
use crate::config::Hook;
use crate::document::EditableFile;
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;

const KEYS: [&str; 8] = [
    "command",
    "args",
    "if",
    "shell",
    "timeout",
    "async",
    "onFailure",
    "statusMessage",
];

impl Import for ClaudeCode {
    fn translate(&self, own: &Hooks, hooks: Vec<WrittenHook>) -> anyhow::Result<Vec<AgentHook>> {
        check_switched_on(&Settings::new(Agent::ClaudeCode, own))?;
        let translate = |written: WrittenHook| AgentHook {
            entry: written.to_entry(self.events(), &KEYS).and_then(adapt),
            written,
            approved_by_position: false,
        };
        Ok(hooks.into_iter().map(translate).collect())
    }

    fn blind_spot(&self, hook: &Hook, code: &str) -> Option<String> {
        let patch_marks = ["apply_patch", "Begin Patch", "Update File", "Add File"];
        let reads_patch = patch_marks.iter().any(|mark| code.contains(mark));
        (reads_patch && !code.contains("file_path") && runs_for_tool(hook, "Edit")).then(|| {
            "seems to read a patch, so it will not see Claude Code's edits, which have a \
             `file_path` instead"
                .into()
        })
    }
}

/// A managed entry for hookbox runs even where the user's hooks do not. Moving them would then
/// switch them on, against the wish of the user or of the administrator.
fn check_switched_on(settings: &Settings<'_>) -> anyhow::Result<()> {
    for scope in [Scope::Managed, Scope::User] {
        for path in settings.files(scope) {
            let file = EditableFile::read(&path)?;
            if let Some(key) = off_switch_key(Scope::User, &SettingsFile { scope, file }) {
                let path = path.display();
                bail!("{path}: `{key}` switches off your hooks, and they must stay off");
            }
        }
    }
    Ok(())
}

/// Makes the entry mean to hookbox what it means to Claude Code.
fn adapt(mut entry: Entry) -> Result<Entry, String> {
    if entry.is_async() && entry.event == EventKind::SessionEnd {
        return Err("hookbox does not run a SessionEnd hook in the background".into());
    }
    // Claude Code ignores the key in these places, where hookbox would refuse it or act on it.
    if entry.is_async() || matches!(entry.event, EventKind::Stop | EventKind::SessionEnd) {
        entry.handler.shift_remove("onFailure");
    }
    if let Some(seconds) = entry.timeout() {
        if seconds <= 0.0 {
            return Err("its `timeout` is not above 0".into());
        }
        let whole_seconds = seconds.ceil() as u64;
        entry.handler.insert("timeout".into(), whole_seconds.into());
    }
    entry.handler.insert("dialect".into(), "claude-code".into());
    Ok(entry)
}
