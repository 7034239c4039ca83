//! Writing hookbox's plugin, which holds its entries as JSON.

use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::{OpenCode, user_dir};
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, ManagedDir, NO_ANSWER, Scope, Settings,
    files_in, program_or_dir,
};
use crate::diagnostic::ConfigError;
use crate::document::{EditableFile, Encoding, Syntax};
use crate::protocol::{Agent, Event, EventKind};

pub(super) const PLUGIN: &str = include_str!("plugin.js");
pub(super) const PLUGIN_ID: &str = "/id";
const PLUGIN_FILE: &str = "plugins/hookbox.js";
const CONFIG_FILE: &str = "opencode.json";
const MANAGED_DIR: ManagedDir = ManagedDir {
    in_etc: "opencode",
    macos: "/Library/Application Support/opencode",
    windows: "opencode",
};

impl Install for OpenCode {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        program_or_dir("opencode", user_dir(settings.dirs))
    }

    fn events(&self) -> &'static [EventKind] {
        &[
            EventKind::PreToolUse,
            EventKind::PostToolUse,
            EventKind::PostToolUseFailure,
            EventKind::SessionStart,
            EventKind::UserPromptSubmit,
            EventKind::SubagentStart,
            EventKind::SubagentStop,
            EventKind::Stop,
        ]
    }

    fn default_scope(&self) -> Scope {
        Scope::User
    }

    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf> {
        match scope {
            Scope::Managed => files_in(
                Some(&MANAGED_DIR.path(settings.dirs)),
                &[PLUGIN_FILE, CONFIG_FILE],
            ),
            Scope::User => files_in(user_dir(settings.dirs).as_deref(), &[PLUGIN_FILE]),
            Scope::Project => Vec::new(),
        }
    }

    fn choose_file(&self, _files: &[EditableFile]) -> usize {
        0
    }

    fn syntax(&self, file: &Path) -> Syntax {
        if file.ends_with(PLUGIN_FILE) {
            Syntax::InScript
        } else {
            Syntax::CommentsAndTrailingCommas
        }
    }

    fn layout(&self) -> Layout {
        Layout::Flat
    }

    fn uses_absolute_path(&self) -> bool {
        true
    }

    fn handler(&self, invocation: &Invocation, event: EventKind, scope: Scope) -> Value {
        json!({
            "event": event,
            "command": invocation.program,
            "args": invocation.args_with_deadline(Agent::OpenCode, event, scope.flags_to_run_once()),
            "timeout": Invocation::timeout(event).as_secs(),
        })
    }

    /// Version 2 finds an administrator's plugin in `plugins/`, and version 1 only in this list.
    fn listing(&self, settings: &Settings<'_>, scope: Scope) -> Option<Listing> {
        if scope != Scope::Managed {
            return None;
        }
        let plugin = path::absolute(MANAGED_DIR.path(settings.dirs).join(PLUGIN_FILE)).ok()?;
        Some(Listing {
            file_name: CONFIG_FILE,
            list: "/plugin",
            item: Url::from_file_path(plugin).ok()?.as_str().into(),
        })
    }

    fn placeholder(&self, _scope: Scope) -> Option<Value> {
        None
    }

    fn reads_encoding(&self, file: &EditableFile) -> bool {
        matches!(file.encoding, Encoding::Utf8 | Encoding::Utf8WithBom)
    }

    fn finish_install(
        &self,
        file: &mut EditableFile,
        scope: Scope,
        _record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        // In version 2 a user's plugin replaces an administrator's that has the same id.
        let id = match scope {
            Scope::Managed => "hookbox-managed",
            Scope::User | Scope::Project => "hookbox",
        };
        file.set_script(PLUGIN);
        file.set(PLUGIN_ID, &id.into())?;
        file.set("/noAnswer", &NO_ANSWER.into())
    }

    fn finish_uninstall(
        &self,
        file: &mut EditableFile,
        _record: &InstallRecord,
    ) -> Result<(), ConfigError> {
        file.clear();
        Ok(())
    }

    fn caveat(&self, scope: Scope) -> Option<&'static str> {
        (scope == Scope::Managed).then_some(
            "OpenCode can still switch off an administrator's plugin: `opencode --pure` and \
             OPENCODE_PURE skip every plugin. A project's plugin also runs inside the agent, where \
             it can change a call after hookbox has judged it.",
        )
    }

    fn approval_advice(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    /// The plugin decides that, as only it can see whether the managed one has been loaded.
    fn managed_entry_gets(&self, _settings: &Settings<'_>, _event: &Event) -> bool {
        false
    }
}
