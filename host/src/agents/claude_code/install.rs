//! Registering hookbox in Claude Code's `settings.json` or its managed settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::ClaudeCode;
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, Scope, Settings, files_in, json_files_in,
    program_or_dir,
};
use crate::diagnostic::ConfigError;
use crate::document::{EditableFile, Syntax};
use crate::platform;
use crate::protocol::{Agent, Event, EventKind};

impl Install for ClaudeCode {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        program_or_dir("claude", user_dir(settings))
    }

    fn events(&self) -> &'static [EventKind] {
        &[
            EventKind::PreToolUse,
            EventKind::PermissionRequest,
            EventKind::PostToolUse,
            EventKind::PostToolUseFailure,
            EventKind::PreCompact,
            EventKind::PostCompact,
            EventKind::SessionStart,
            EventKind::SessionEnd,
            EventKind::UserPromptSubmit,
            EventKind::SubagentStart,
            EventKind::SubagentStop,
            EventKind::Stop,
        ]
    }

    /// An entry in a project's file would block a teammate who does not have hookbox.
    fn default_scope(&self) -> Scope {
        Scope::User
    }

    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf> {
        match scope {
            Scope::Managed => managed_files(&settings.dirs.system),
            Scope::User => files_in(user_dir(settings).as_deref(), &["settings.json"]),
            Scope::Project => files_in(
                Some(&settings.project.join(".claude")),
                &["settings.json", "settings.local.json"],
            ),
        }
    }

    fn choose_file(&self, _files: &[EditableFile]) -> usize {
        0
    }

    fn syntax(&self, _file: &Path) -> Syntax {
        Syntax::Standard
    }

    fn layout(&self) -> Layout {
        Layout::Grouped(EventKind::name)
    }

    fn uses_absolute_path(&self) -> bool {
        true
    }

    /// With `args` there is no shell: one process fewer, and nothing to quote.
    fn handler(&self, invocation: &Invocation, event: EventKind, _scope: Scope) -> Value {
        let args = invocation.args(Agent::ClaudeCode, event, &[]);
        Invocation::command_handler(event, &invocation.program, Some(&args))
    }

    fn listing(&self, _settings: &Settings<'_>, _scope: Scope) -> Option<Listing> {
        None
    }

    fn placeholder(&self, _scope: Scope) -> Option<Value> {
        None
    }

    fn reads_encoding(&self, _file: &EditableFile) -> bool {
        true
    }

    fn finish_install(
        &self,
        _file: &mut EditableFile,
        _scope: Scope,
        _record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        Ok(())
    }

    fn finish_uninstall(
        &self,
        _file: &mut EditableFile,
        _record: &InstallRecord,
    ) -> Result<(), ConfigError> {
        Ok(())
    }

    fn caveat(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    fn approval_advice(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    /// Claude Code runs identical entries once, so a user's entry never has to give way.
    fn managed_entry_gets(&self, _settings: &Settings<'_>, _event: &Event) -> bool {
        false
    }
}

fn user_dir(settings: &Settings<'_>) -> Option<PathBuf> {
    settings.dirs.agent_home("CLAUDE_CONFIG_DIR", ".claude")
}

/// `managed-settings.json`, and then the files in `managed-settings.d` in the order of their names.
fn managed_files(system_dir: &Path) -> Vec<PathBuf> {
    let dir = if system_dir == platform::system_dir() {
        platform::application_dir("ClaudeCode", "claude-code")
    } else {
        system_dir.join("claude-code")
    };
    let mut files = json_files_in(&dir.join("managed-settings.d"));
    files.insert(0, dir.join("managed-settings.json"));
    files
}
