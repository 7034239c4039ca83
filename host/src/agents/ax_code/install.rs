//! Registering hookbox in a project's `.ax-code/hooks.json`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::AxCode;
use super::discovery::MAX_ITEMS;
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, Scope, Settings, files_in, hook_args,
    program_or_dir,
};
use crate::config::{CMD_EXIT_2_ON_FAILURE, CMD_SEARCH_ONLY_PATH};
use crate::diagnostic::ConfigError;
use crate::document::{EditableFile, Encoding, Syntax};
use crate::protocol::{Agent, Event, EventKind};

const NOT_ON_PATH: &str = "This project is guarded by hookbox, which is not on PATH. Ask the user \
    to install it: cargo install --locked --path host, in a checkout of hookbox.";

impl Install for AxCode {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        let config = settings.dirs.agent_home("XDG_CONFIG_HOME", ".config");
        let home = settings.dirs.home.as_ref();
        let dirs = [
            config.map(|dir| dir.join("ax-code")),
            home.map(|dir| dir.join(".ax-code")),
            Some(settings.project.join(".ax-code")),
        ];
        program_or_dir("ax-code", dirs.into_iter().flatten())
    }

    fn events(&self) -> &'static [EventKind] {
        &[
            EventKind::PreToolUse,
            EventKind::PostToolUse,
            EventKind::PostToolUseFailure,
            EventKind::PreCompact,
            EventKind::PostCompact,
            EventKind::SessionStart,
            EventKind::SessionEnd,
            EventKind::UserPromptSubmit,
            EventKind::SubagentStop,
            EventKind::Stop,
            EventKind::Interrupt,
        ]
    }

    fn default_scope(&self) -> Scope {
        Scope::Project
    }

    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf> {
        match scope {
            Scope::Project => files_in(Some(&settings.project.join(".ax-code")), &["hooks.json"]),
            Scope::Managed | Scope::User => Vec::new(),
        }
    }

    fn choose_file(&self, _files: &[EditableFile]) -> usize {
        0
    }

    fn syntax(&self, _file: &Path) -> Syntax {
        Syntax::Standard
    }

    fn layout(&self) -> Layout {
        Layout::Flat
    }

    /// A team shares the file, so it cannot name a path on one person's machine.
    fn uses_absolute_path(&self) -> bool {
        false
    }

    fn handler(&self, _invocation: &Invocation, event: EventKind, _scope: Scope) -> Value {
        let args = hook_args(Agent::AxCode, event).join(" ");
        let command = if event.rules().guards {
            // AX Code has no `onFailure`, so the shell turns a crash into a block.
            let for_cmd = format!(
                "{CMD_SEARCH_ONLY_PATH}hookbox hook --agent {}{CMD_EXIT_2_ON_FAILURE}",
                Agent::AxCode
            );
            let for_sh = format!(
                "command -v hookbox >/dev/null || {{ echo '{NOT_ON_PATH}' >&2; exit 2; }}; \
                 hookbox {args} || exit 2"
            );
            // Teammates on Windows share this file, and there cmd.exe runs the line. To sh, what is
            // in single quotes is only text. cmd.exe runs it, and takes the rest for a remark.
            format!("set windows='& {for_cmd} & rem '; {for_sh}")
        } else {
            format!("hookbox {args}")
        };
        json!({"event": event, "protocol": "claude-code", "command": command})
    }

    fn listing(&self, _settings: &Settings<'_>, _scope: Scope) -> Option<Listing> {
        None
    }

    fn placeholder(&self, _scope: Scope) -> Option<Value> {
        None
    }

    fn reads_encoding(&self, file: &EditableFile) -> bool {
        file.encoding == Encoding::Utf8
    }

    fn finish_install(
        &self,
        file: &mut EditableFile,
        _scope: Scope,
        _record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        if file.list("/hooks").len() > MAX_ITEMS {
            return Err(file.error(format_args!(
                "would have more than {MAX_ITEMS} hooks, and AX Code would then ignore them all: \
                 move some to .hookbox/config.toml"
            )));
        }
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

    fn managed_entry_gets(&self, _settings: &Settings<'_>, _event: &Event) -> bool {
        false
    }
}
