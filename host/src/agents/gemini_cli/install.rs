//! Registering hookbox in Gemini's `settings.json`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::GeminiCli;
use super::event::{EVENTS, native_name};
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, ManagedDir, NO_ANSWER, Scope, Settings,
    files_in, program_or_dir,
};
use crate::diagnostic::ConfigError;
use crate::dirs::Dirs;
use crate::document::{EditableFile, Encoding, Syntax};
use crate::protocol::{Agent, Event, EventKind};

pub(super) const MANAGED_DIR: ManagedDir = ManagedDir {
    in_etc: "gemini-cli",
    macos: "/Library/Application Support/GeminiCli",
    windows: "gemini-cli",
};
pub(super) const PROJECT_FILE: &str = ".gemini/settings.json";
/// In the administrator's file this overrides a project's `false`, which switches off every hook.
pub(super) const HOOKS_SWITCH: &str = "/hooksConfig/enabled";

impl Install for GeminiCli {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        program_or_dir("gemini", user_dir(settings.dirs))
    }

    fn events(&self) -> &'static [EventKind] {
        &EVENTS
    }

    fn default_scope(&self) -> Scope {
        Scope::User
    }

    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf> {
        match scope {
            Scope::Managed => vec![MANAGED_DIR.path(settings.dirs).join("settings.json")],
            Scope::User => files_in(user_dir(settings.dirs).as_deref(), &["settings.json"]),
            Scope::Project => files_in(Some(settings.project), &[PROJECT_FILE]),
        }
    }

    fn choose_file(&self, _files: &[EditableFile]) -> usize {
        0
    }

    fn syntax(&self, _file: &Path) -> Syntax {
        Syntax::Comments
    }

    fn layout(&self) -> Layout {
        Layout::Grouped(native_name)
    }

    fn uses_absolute_path(&self) -> bool {
        true
    }

    /// A failure blocks only with exit code 2 and some text that is not JSON. On other events it
    /// must exit with 1: at the end of a turn, the shell's 127 would keep the model working.
    fn handler(&self, invocation: &Invocation, event: EventKind, _scope: Scope) -> Value {
        let args = invocation.args_with_deadline(Agent::GeminiCli, event, &[]);
        let mut line = invocation.shell_line(&args, event.rules().guards.then_some(NO_ANSWER));
        if !cfg!(windows) {
            // Gemini expands `$NAME` as it loads the file, even inside the quotes around a path.
            line = line.replace('$', "$''");
        }
        json!({
            "type": "command",
            "name": "hookbox",
            "timeout": Invocation::timeout(event).as_secs() * 1000,
            "command": line,
        })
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
        scope: Scope,
        record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        if scope != Scope::Managed {
            return Ok(());
        }
        record.switch_on(file, HOOKS_SWITCH, "set `hooksConfig.enabled` to true")
    }

    fn finish_uninstall(
        &self,
        file: &mut EditableFile,
        record: &InstallRecord,
    ) -> Result<(), ConfigError> {
        record.remove_switch(file, HOOKS_SWITCH)
    }

    fn caveat(&self, scope: Scope) -> Option<&'static str> {
        Some(match scope {
            Scope::Managed => {
                "Gemini CLI can still switch off an administrator's hook: a project or a user can \
                 name it in `hooksConfig.disabled`, no hook runs in a folder that is not trusted, \
                 and GEMINI_CLI_SYSTEM_SETTINGS_PATH replaces this file. `hookbox doctor` finds \
                 all three."
            }
            Scope::User | Scope::Project => {
                "Gemini CLI runs no hook in a folder that you do not trust, but it still runs tools."
            }
        })
    }

    fn approval_advice(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    /// Gemini runs identical entries once, so a user's entry never has to give way.
    fn managed_entry_gets(&self, _settings: &Settings<'_>, _event: &Event) -> bool {
        false
    }
}

/// `GEMINI_CLI_HOME` stands for the home, and not for Gemini's directory in it.
pub(super) fn user_dir(dirs: &Dirs) -> Option<PathBuf> {
    Some(dirs.agent_home("GEMINI_CLI_HOME", "")?.join(".gemini"))
}
