//! Registering hookbox in a `hookbox.json` among Copilot's hooks files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::wire::refusal;
use super::{CopilotCli, user_dir};
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, ManagedDir, NO_ANSWER, SHELL_NAME, Scope,
    Settings, files_in, json_files_in, may_hold_hookbox, program_or_dir,
};
use crate::diagnostic::ConfigError;
use crate::document::{EditableFile, Encoding, Syntax};
use crate::platform;
use crate::protocol::{Agent, Event, EventKind};

const MANAGED_DIR: ManagedDir = ManagedDir {
    in_etc: "github-copilot/policy.d",
    macos: "/etc/github-copilot/policy.d",
    windows: r"GitHub\Copilot\policy.d",
};
const OWN_FILE: &str = "hookbox.json";
pub(super) const VERSION: &str = "/version";
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

impl Install for CopilotCli {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        program_or_dir("copilot", user_dir(settings.dirs))
    }

    fn events(&self) -> &'static [EventKind] {
        &[
            EventKind::PreToolUse,
            EventKind::PermissionRequest,
            EventKind::PostToolUse,
            EventKind::PostToolUseFailure,
            EventKind::PreCompact,
            EventKind::SessionStart,
            EventKind::SessionEnd,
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
            Scope::Managed => hooks_files(&MANAGED_DIR.path(settings.dirs)),
            Scope::User => user_dir(settings.dirs)
                .map(|dir| hooks_files(&dir.join("hooks")))
                .unwrap_or_default(),
            Scope::Project => {
                let mut files = files_in(Some(settings.project), &PROJECT_SETTINGS);
                files.extend(json_files_in(&settings.project.join(".github/hooks")));
                files
            }
        }
    }

    fn choose_file(&self, _files: &[EditableFile]) -> usize {
        0
    }

    fn syntax(&self, file: &Path) -> Syntax {
        if is_settings_file(file) {
            Syntax::CommentsAndTrailingCommas
        } else {
            Syntax::Standard
        }
    }

    fn layout(&self) -> Layout {
        Layout::Listed(event_key)
    }

    fn uses_absolute_path(&self) -> bool {
        true
    }

    /// The entry has to run in a shell: with `exec`, a warning makes Copilot ignore a denial.
    fn handler(&self, invocation: &Invocation, event: EventKind, scope: Scope) -> Value {
        let args =
            invocation.args_with_deadline(Agent::CopilotCli, event, scope.flags_to_run_once());
        let on_failure = event
            .rules()
            .guards
            .then(|| refusal(event, NO_ANSWER).to_string());
        json!({
            "type": "command",
            "timeoutSec": Invocation::timeout(event).as_secs(),
            SHELL_NAME: invocation.shell_line(&args, on_failure.as_deref()),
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
        _scope: Scope,
        _record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        file.set(VERSION, &1.into())
    }

    fn finish_uninstall(
        &self,
        file: &mut EditableFile,
        _record: &InstallRecord,
    ) -> Result<(), ConfigError> {
        if file.get("") == Some(&json!({"version": 1})) {
            file.remove(VERSION)?;
        }
        Ok(())
    }

    fn caveat(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    fn approval_advice(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    /// Copilot reads its hooks when a session begins, so a session that is older than the managed
    /// file has only the user's entry.
    fn managed_entry_gets(&self, settings: &Settings<'_>, event: &Event) -> bool {
        let was_read = |file: &PathBuf| {
            let written = fs::metadata(file).ok()?.modified().ok()?;
            let session = event.text("session_id").filter(|id| is_plain_name(id))?;
            let session_dir = user_dir(settings.dirs)?
                .join("session-state")
                .join(&*session);
            let started = platform::created(&session_dir)?;
            Some(written < started && is_protected(settings, file))
        };
        let own_file = MANAGED_DIR.path(settings.dirs).join(OWN_FILE);
        was_read(&own_file) == Some(true)
            && event.kind().is_some_and(|kind| settings.is_managed(kind))
    }
}

fn is_plain_name(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// The spelling for which Copilot sends the true names of its tools.
fn event_key(event: EventKind) -> &'static str {
    match event {
        EventKind::PreToolUse => "preToolUse",
        EventKind::PermissionRequest => "permissionRequest",
        EventKind::PostToolUse => "postToolUse",
        EventKind::PostToolUseFailure => "postToolUseFailure",
        EventKind::PreCompact => "preCompact",
        EventKind::SessionStart => "sessionStart",
        EventKind::SessionEnd => "sessionEnd",
        EventKind::UserPromptSubmit => "userPromptSubmitted",
        EventKind::SubagentStart => "subagentStart",
        EventKind::SubagentStop => "subagentStop",
        EventKind::Stop => "agentStop",
        other => other.name(),
    }
}

/// hookbox's own file in `dir`, and any other that mentions it. The rest are none of its business.
fn hooks_files(dir: &Path) -> Vec<PathBuf> {
    let mut files = files_in(Some(dir), &[OWN_FILE]);
    let others = json_files_in(dir).into_iter();
    files.extend(others.filter(|file| !file.ends_with(OWN_FILE) && may_hold_hookbox(file)));
    files
}

/// Whether `file` holds settings that apply to all hooks. Any other file holds only its own hooks.
pub(super) fn is_settings_file(file: &Path) -> bool {
    file.ends_with("settings.json") || file.ends_with("settings.local.json")
}

/// Copilot skips a managed file that anyone but root can write. Under `--system-dir`, whoever runs
/// hookbox stands in for root.
pub(super) fn is_protected(settings: &Settings<'_>, file: &Path) -> bool {
    let is_trial = settings.dirs.system != platform::system_dir();
    fs::metadata(file).is_ok_and(|metadata| {
        platform::only_root_writes(&metadata) || (is_trial && platform::only_user_writes(&metadata))
    })
}
