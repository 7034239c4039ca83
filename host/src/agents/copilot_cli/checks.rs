//! What in Copilot's settings keeps hookbox's entries from running.

use serde_json::Value;

use super::CopilotCli;
use super::install::{VERSION, is_protected, is_settings_file};
use super::wire::PROJECT_DIR_VARIABLE;
use crate::agents::inspection::{
    Checks, CommandLine, Installation, NativeHooks, Probe, SettingsFile, problem, reinstall_advice,
    remove_key_or_install_managed, switched_off,
};
use crate::agents::settings::{InstalledHook, Scope, Settings};
use crate::agents::wire::Wire as _;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::document::EditableFile;
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;

const OFF_SWITCH: &str = "/disableAllHooks";

impl Checks for CopilotCli {
    fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        let handler = &hook.handler;
        let timeout = handler.get("timeoutSec").or(handler.get("timeout"));
        if timeout.is_some_and(|it| !it.is_number())
            || handler.get("type").is_some_and(|it| it != "command")
        {
            return Some("has a wrong `type` or timeout, so Copilot skips it".into());
        }
        if hook.has("exec") {
            return Some("uses `exec`, with which a warning makes Copilot ignore a denial".into());
        }
        hook.weakness_in_group(&[]).or_else(|| {
            hook.early_timeout(timeout.and_then(Value::as_f64), self.default_timeout(None))
        })
    }

    fn check(
        &self,
        own: &Hooks,
        files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        let settings = Settings::new(Agent::CopilotCli, own);
        let all_files = || files.iter().map(|it| &it.file);
        for entry in installed {
            let applies = |file: &&EditableFile| {
                file.path == entry.file
                    || (entry.scope != Scope::Managed && is_settings_file(&file.path))
            };
            let switches = all_files().filter(applies).filter_map(off_switch);
            let mut problems: Vec<_> = switches.collect();
            let own_file = all_files().find(|file| file.path == entry.file);
            problems.extend(own_file.and_then(|file| skipped_file(&settings, entry.scope, file)));
            if entry.hook.event == EventKind::PreToolUse {
                problems.extend(all_files().filter_map(entry_without_args));
            }
            entry.problems.extend(problems);
        }
        NativeHooks::default()
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        Some(PROJECT_DIR_VARIABLE)
    }

    fn runs_identical_handlers_once(&self) -> bool {
        false
    }

    fn may_probe_project(&self, _installation: &Installation) -> bool {
        false
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        Probe::of_shell_line(hook, own)
    }

    fn fix_for_failed_probe(&self, scope: Scope) -> String {
        reinstall_advice(Agent::CopilotCli, scope)
    }
}

fn off_switch(file: &EditableFile) -> Option<Diagnostic> {
    file.is_true(OFF_SWITCH).then(|| {
        let fix = if is_settings_file(&file.path) {
            remove_key_or_install_managed(Agent::CopilotCli)
        } else {
            "remove that key".into()
        };
        switched_off("`disableAllHooks`", fix).in_file(&file.path)
    })
}

/// Copilot says nothing when it skips a hooks file.
fn skipped_file(settings: &Settings<'_>, scope: Scope, file: &EditableFile) -> Option<Diagnostic> {
    let (cause, fix) = if file.get(VERSION).is_some_and(|version| *version != 1) {
        let fix = reinstall_advice(Agent::CopilotCli, scope);
        ("its `version` is not 1", fix)
    } else if scope == Scope::Managed && !is_protected(settings, &file.path) {
        let fix = "make root its owner, and give it mode 644".to_owned();
        ("someone other than root can write it", fix)
    } else {
        return None;
    };
    let message = format!("Copilot skips this whole file, as {cause}");
    Some(problem(DiagnosticCode::Invalid, message, fix).in_file(&file.path))
}

/// Copilot runs a project's entries for Claude Code without their `args`, and a failure blocks.
fn entry_without_args(file: &EditableFile) -> Option<Diagnostic> {
    file.path.parent().filter(|dir| dir.ends_with(".claude"))?;
    let groups = file.list("/hooks/PreToolUse").iter();
    let handlers = groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten();
    handlers
        .filter_map(CommandLine::of)
        .find(|command| matches!(command, CommandLine::Exec { .. }) && command.calls_hookbox())?;
    let message = "Copilot starts this entry for hookbox without its `args`, so every tool call \
        is denied";
    let fix = "delete the entry, and run `hookbox install claude-code` in its place";
    Some(problem(DiagnosticCode::Installation, message, fix).in_file(&file.path))
}
