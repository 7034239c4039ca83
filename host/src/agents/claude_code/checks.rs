//! What in Claude Code's settings keeps hookbox's entries from running.

use super::wire::PROJECT_DIR_VARIABLE;
use super::{ClaudeCode, schema};
use crate::agents::inspection::{
    Checks, CommandLine, Installation, NativeCommand, NativeHooks, Probe, SettingsFile, problem,
    reinstall_advice, remove_key_or_install_managed, switched_off,
};
use crate::agents::is_switched_on;
use crate::agents::settings::{InstalledHook, Scope};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::document::EditableFile;
use crate::handlers::command::Shell;
use crate::platform;
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;

impl Checks for ClaudeCode {
    fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        hook.weakness_in_group(&["async", "asyncRewake", "if"])
    }

    fn check(
        &self,
        _own: &Hooks,
        files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        // Another file that is ignored costs the user its hooks and permission rules.
        let warnings = files
            .iter()
            .filter(|settings| installed.iter().all(|it| it.file != settings.file.path))
            .filter_map(|settings| ignored_file(&settings.file))
            .collect();
        for installation in installed {
            let Installation {
                scope,
                file: path,
                problems,
                ..
            } = installation;
            problems.extend(
                files
                    .iter()
                    .filter_map(|settings| off_switch(*scope, settings)),
            );
            if *scope != Scope::Managed {
                problems.extend(safe_mode());
            }
            let own_file = files.iter().find(|settings| settings.file.path == *path);
            problems.extend(own_file.and_then(|settings| ignored_file(&settings.file)));
        }
        NativeHooks {
            commands: files
                .iter()
                .flat_map(|settings| commands(&settings.file))
                .collect(),
            warnings,
        }
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        Some(PROJECT_DIR_VARIABLE)
    }

    fn runs_identical_handlers_once(&self) -> bool {
        true
    }

    fn may_probe_project(&self, _installation: &Installation) -> bool {
        false
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        let shell = Shell::from_platform(platform::system_shell());
        let mut probe = Probe::of_handler(hook, &shell, own);
        probe.command.env(PROJECT_DIR_VARIABLE, own.dir.as_os_str());
        probe
    }

    fn fix_for_failed_probe(&self, scope: Scope) -> String {
        reinstall_advice(Agent::ClaudeCode, scope)
    }
}

/// The command hooks in `file`, except hookbox's own.
fn commands(file: &EditableFile) -> Vec<NativeCommand> {
    let mut commands = Vec::new();
    for event in EventKind::ALL {
        for group in file.list(&format!("/hooks/{event}")) {
            let handlers = group["hooks"].as_array().into_iter().flatten();
            let others = handlers
                .filter_map(CommandLine::of)
                .filter(|command| !command.calls_hookbox());
            commands.extend(others.map(|command| NativeCommand {
                event,
                file: file.path.clone(),
                command,
                matcher: group["matcher"].as_str().map(with_bars),
            }));
        }
    }
    commands
}

/// Claude Code also takes commas and spaces between plain names.
fn with_bars(matcher: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '|' | ',' | ' ');
    if !matcher.chars().all(is_plain) {
        return matcher.into();
    }
    let names: Vec<_> = matcher.split(['|', ',']).map(str::trim).collect();
    names.join("|")
}

/// A key in `settings` that switches off the hooks of `scope`.
pub(super) fn off_switch_key(scope: Scope, settings: &SettingsFile) -> Option<&'static str> {
    let file = &settings.file;
    let keys: &[&str] = match (settings.scope, scope) {
        (Scope::Managed, Scope::User | Scope::Project) => &[
            "disableAllHooks",
            "allowManagedHooksOnly",
            "strictPluginOnlyCustomization",
        ],
        (Scope::User | Scope::Project, Scope::Managed) => &[],
        _ => &["disableAllHooks"],
    };
    keys.iter().copied().find(|key| {
        let pointer = format!("/{key}");
        file.is_true(&pointer) || file.list(&pointer).contains(&"hooks".into())
    })
}

fn off_switch(scope: Scope, settings: &SettingsFile) -> Option<Diagnostic> {
    let key = off_switch_key(scope, settings)?;
    let install_managed = reinstall_advice(Agent::ClaudeCode, Scope::Managed);
    let fix = match (settings.scope, key) {
        (Scope::Managed, "disableAllHooks") => "ask the administrator to remove that key".into(),
        (Scope::Managed, _) => format!("ask the administrator to {install_managed}"),
        _ => remove_key_or_install_managed(Agent::ClaudeCode),
    };
    Some(switched_off(format_args!("`{key}`"), fix).in_file(&settings.file.path))
}

fn safe_mode() -> Option<Diagnostic> {
    let variables = ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"];
    let name = variables.into_iter().find(|name| is_switched_on(name))?;
    let message = format!("{name} is set, which switches the user's hooks off");
    Some(problem(
        DiagnosticCode::HooksSwitchedOff,
        message,
        format!("run `unset {name}`"),
    ))
}

/// Claude Code says nothing when it ignores a file.
fn ignored_file(file: &EditableFile) -> Option<Diagnostic> {
    let mistake = schema::fatal_mistake(file.get("")?)?;
    let message = format!("Claude Code ignores this whole file, as {}", mistake.what);
    Some(problem(DiagnosticCode::Invalid, message, mistake.fix).in_file(&file.path))
}
