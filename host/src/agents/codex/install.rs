//! Registering hookbox in Codex's `hooks.json`, `config.toml` or `requirements.toml`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use uuid::Uuid;

use super::Codex;
use crate::agents::settings::{
    Install, InstallRecord, Invocation, Layout, Listing, Scope, Settings, files_in, program_or_dir,
    windows_line,
};
use crate::diagnostic::ConfigError;
use crate::document::{EditableFile, Encoding, Syntax};
use crate::platform;
use crate::protocol::{Agent, Event, EventKind};
use crate::text::shell_word;

/// In `requirements.toml` this overrides a project's `hooks = false`, which would otherwise switch
/// off managed hooks too.
const HOOKS_SWITCH: &str = "/features/hooks";
const OLD_HOOKS_SWITCH: &str = "/features/codex_hooks";

impl Install for Codex {
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf> {
        program_or_dir("codex", super::codex_home(settings.dirs))
    }

    /// The two model-request events are left out: they would start a process for each request,
    /// and no answer to them has any effect.
    fn events(&self) -> &'static [EventKind] {
        &[
            EventKind::PreToolUse,
            EventKind::PermissionRequest,
            EventKind::PostToolUse,
            EventKind::PreCompact,
            EventKind::PostCompact,
            EventKind::SessionStart,
            EventKind::SessionEnd,
            EventKind::UserPromptSubmit,
            EventKind::SubagentStart,
            EventKind::SubagentStop,
            EventKind::Stop,
            EventKind::Interrupt,
        ]
    }

    /// An entry in a project's file would block a teammate who does not have hookbox.
    fn default_scope(&self) -> Scope {
        Scope::User
    }

    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf> {
        let dirs = settings.dirs;
        match scope {
            Scope::Managed => vec![super::system_home(dirs).join("requirements.toml")],
            Scope::User => files_in(
                super::codex_home(dirs).as_deref(),
                &["hooks.json", "config.toml"],
            ),
            Scope::Project => Vec::new(),
        }
    }

    /// Codex warns if a layer has hooks in both of its files, so hookbox's go with the user's.
    fn choose_file(&self, files: &[EditableFile]) -> usize {
        let has_hooks = |file: &EditableFile| {
            let is_used = |event| !file.list(&format!("/hooks/{event}")).is_empty();
            EventKind::ALL.into_iter().any(is_used)
        };
        files.iter().position(has_hooks).unwrap_or(0)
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

    fn handler(&self, invocation: &Invocation, event: EventKind, scope: Scope) -> Value {
        let args = invocation.args(Agent::Codex, event, scope.flags_to_run_once());
        let line = if cfg!(windows) {
            windows_line(&invocation.program, &args)
        } else {
            posix_line(&invocation.program, &args, event)
        };
        Invocation::command_handler(event, &line, None)
    }

    fn listing(&self, _settings: &Settings<'_>, _scope: Scope) -> Option<Listing> {
        None
    }

    fn placeholder(&self, scope: Scope) -> Option<Value> {
        let description =
            "hookbox was here. Removing this makes Codex ask again about later hooks.";
        (scope == Scope::User).then(|| json!({"description": description, "hooks": []}))
    }

    fn reads_encoding(&self, file: &EditableFile) -> bool {
        file.encoding == Encoding::Utf8
            || (file.encoding == Encoding::Utf8WithBom && file.is_toml())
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
        let uses_old_name =
            file.get(HOOKS_SWITCH).is_none() && file.get(OLD_HOOKS_SWITCH).is_some();
        let switch = if uses_old_name {
            OLD_HOOKS_SWITCH
        } else {
            HOOKS_SWITCH
        };
        record.switch_on(file, switch, "set `hooks = true` in [features]")
    }

    fn finish_uninstall(
        &self,
        file: &mut EditableFile,
        record: &InstallRecord,
    ) -> Result<(), ConfigError> {
        record.remove_switch(file, HOOKS_SWITCH)
    }

    fn caveat(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    fn approval_advice(&self, scope: Scope) -> Option<&'static str> {
        (scope == Scope::User)
            .then_some("Codex runs a new or changed entry only once you approve it, with /hooks.")
    }

    /// Codex reads its hooks when a session begins, so a session that is older than the managed
    /// file has only the user's entry.
    fn managed_entry_gets(&self, settings: &Settings<'_>, event: &Event) -> bool {
        let files = settings.files(Scope::Managed);
        files
            .iter()
            .all(|file| predates_session(file, event) == Some(true))
            && event.kind().is_some_and(|kind| settings.is_managed(kind))
    }
}

fn predates_session(file: &Path, event: &Event) -> Option<bool> {
    let metadata = fs::metadata(file).ok()?;
    let written = metadata.modified().ok().max(platform::created(file))?;
    // Codex's session ids are version 7 UUIDs, which begin with the time.
    let id = Uuid::parse_str(&event.text("session_id")?).ok()?;
    let (seconds, nanos) = id.get_timestamp()?.to_unix();
    Some(written.duration_since(UNIX_EPOCH).ok()? < Duration::new(seconds, nanos))
}

fn posix_line(program: &str, args: &[&str], event: EventKind) -> String {
    let program = shell_word(program);
    let args: Vec<_> = args.iter().map(|arg| shell_word(arg)).collect();
    let run = format!("exec {program} {}", args.join(" "));
    if !event.rules().guards {
        return run;
    }
    // `onFailure` alone would block too, but with no explanation except "exit 127".
    let missing = "hookbox has been moved or deleted. Ask the user to install it again.";
    format!("[ -x {program} ] || {{ echo '{missing}' >&2; exit 2; }}; {run}")
}
