//! Whether an agent's settings lead to hookbox: for every event, once, and with approval.

mod loaded;

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

pub(super) use loaded::LoadedLayers;

pub(crate) use super::settings::CommandLine;
use super::settings::{InstalledHook, SHELL_NAME, Scope, Settings, may_hold_hookbox};
use super::wire::PROBE_SESSION;
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::EditableFile;
use crate::handlers::command::Shell;
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;

/// What `hookbox doctor` needs to know about an agent. `own` is always hookbox's own layers.
pub(crate) trait Checks {
    /// What in the entry itself keeps the agent from sending it every event, or from acting on its
    /// answer. It completes a sentence that starts with "hookbox's entry".
    fn weakness(&self, hook: &InstalledHook) -> Option<String>;

    /// Adds to each installation whatever else would keep the agent from running it, and lists the
    /// agent's other hooks.
    fn check(
        &self,
        own: &Hooks,
        files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks;

    /// The variable in which the agent gives its hooks the project's directory.
    fn project_dir_variable(&self) -> Option<&'static str>;

    /// Whether the same handler in two files runs only once.
    fn runs_identical_handlers_once(&self) -> bool;

    /// Whether an entry in a project's file may be run. That file may be a stranger's, so this is
    /// true only if the user has told the agent to run it.
    fn may_probe_project(&self, installation: &Installation) -> bool;

    /// Starts `hook` as the agent would, with an event of the probe's session.
    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe;

    /// What to do when a probe does not reach hookbox.
    fn fix_for_failed_probe(&self, scope: Scope) -> String;
}

/// What one agent's settings say, as far as hookbox is concerned.
#[derive(Debug)]
pub(crate) struct Inspection {
    pub agent: Agent,
    pub installed: Vec<Installation>,
    pub unreadable: Vec<UnreadableFile>,
    native: NativeHooks,
}

/// One of hookbox's entries, and what would keep it from working.
#[derive(Debug)]
pub(crate) struct Installation {
    pub scope: Scope,
    pub file: PathBuf,
    pub hook: InstalledHook,
    pub problems: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct SettingsFile {
    pub scope: Scope,
    pub file: EditableFile,
}

#[derive(Debug)]
pub(crate) struct UnreadableFile {
    pub error: ConfigError,
    pub may_hold_hookbox: bool,
}

/// The hooks that an agent runs by itself, apart from hookbox.
#[derive(Debug, Default)]
pub(crate) struct NativeHooks {
    pub commands: Vec<NativeCommand>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct NativeCommand {
    pub event: EventKind,
    pub file: PathBuf,
    pub command: CommandLine,
    /// In hookbox's syntax. `None` also where the agent matches by other names than hookbox's.
    pub matcher: Option<String>,
}

/// A trial run of one of hookbox's entries.
#[derive(Debug)]
pub(crate) struct Probe {
    pub command: Command,
    pub stdin: String,
}

impl Inspection {
    pub fn read(agent: Agent, own: &Hooks) -> Self {
        let settings = Settings::new(agent, own);
        let (files, unreadable) = read_files(&settings);
        let mut installed = Vec::new();
        for SettingsFile { scope, file } in &files {
            installed.extend(
                settings
                    .installed_in(file)
                    .into_iter()
                    .map(|hook| Installation {
                        scope: *scope,
                        file: file.path.clone(),
                        hook,
                        problems: Vec::new(),
                    }),
            );
        }
        let native = agent.adapter().check(own, &files, &mut installed);
        for installation in &mut installed {
            let weakness = weakness(&settings, installation);
            installation.problems.extend(weakness);
        }
        Self {
            agent,
            installed,
            unreadable,
            native,
        }
    }

    pub fn is_installed(&self) -> bool {
        !self.installed.is_empty() || self.unreadable.iter().any(|file| file.may_hold_hookbox)
    }

    /// The entries for `event` that the agent would run and act on.
    pub fn working(&self, event: EventKind) -> impl Iterator<Item = &Installation> {
        self.installed
            .iter()
            .filter(move |entry| entry.hook.event == event && entry.problems.is_empty())
    }

    pub fn runs_twice(&self, event: EventKind) -> bool {
        let is_managed = self
            .working(event)
            .any(|entry| entry.scope == Scope::Managed);
        let mut handlers = self
            .working(event)
            .filter(|entry| !(is_managed && entry.hook.line.contains("--unless-managed")))
            .map(|entry| &entry.hook.handler);
        let first = handlers.next();
        if self.agent.adapter().runs_identical_handlers_once() {
            handlers.any(|handler| Some(handler) != first)
        } else {
            handlers.next().is_some()
        }
    }

    pub fn may_probe(&self, installation: &Installation) -> bool {
        installation.scope != Scope::Project || self.agent.adapter().may_probe_project(installation)
    }

    /// The agent's own command hooks that would run.
    pub fn native_commands(&self) -> &[NativeCommand] {
        &self.native.commands
    }

    /// What is wrong with the agent's own hooks.
    pub fn native_warnings(&self) -> &[Diagnostic] {
        &self.native.warnings
    }
}

impl Probe {
    /// A probe of a handler that has either `args`, or a line for `shell`.
    pub(super) fn of_handler(hook: &InstalledHook, shell: &Shell, own: &Hooks) -> Self {
        let command = match CommandLine::of(&hook.handler) {
            Some(CommandLine::Exec { program, args }) => {
                let mut command = Command::new(program);
                command.args(args).current_dir(&own.dir);
                command
            }
            _ => shell.command(&hook.line, &own.dir),
        };
        Self::in_codex_shape(command, hook.event)
    }

    /// A probe of a handler whose line runs in bash, or on Windows in PowerShell.
    pub(super) fn of_shell_line(hook: &InstalledHook, own: &Hooks) -> Self {
        let shell = Shell::from_platform((SHELL_NAME.into(), &["-c"]));
        Self::of_handler(hook, &shell, own)
    }

    /// A probe whose event has Codex's shape.
    pub(super) fn in_codex_shape(command: Command, event: EventKind) -> Self {
        let payload = json!({
            "session_id": PROBE_SESSION, "hook_event_name": event,
            "tool_name": "Bash", "tool_input": {"command": "true"},
        });
        let stdin = payload.to_string();
        Self { command, stdin }
    }
}

pub(crate) fn reinstall_advice(agent: Agent, scope: Scope) -> String {
    match scope {
        Scope::Managed => format!("run `sudo hookbox install {agent} --managed`"),
        Scope::User | Scope::Project => format!("run `hookbox install {agent}`"),
    }
}

/// What to do about a key that switches off a user's entries, but not an administrator's.
pub(super) fn remove_key_or_install_managed(agent: Agent) -> String {
    let install_managed = reinstall_advice(agent, Scope::Managed);
    format!("remove that key, or {install_managed}, which it cannot switch off")
}

/// Something that keeps one of hookbox's entries from working.
pub(super) fn problem(
    code: DiagnosticCode,
    message: impl std::fmt::Display,
    fix: impl std::fmt::Display,
) -> Diagnostic {
    Diagnostic::new(code, Effect::HooksSkipped, message).with_fix(fix)
}

/// A setting that switches hookbox's entries off.
pub(super) fn switched_off(
    what: impl std::fmt::Display,
    fix: impl std::fmt::Display,
) -> Diagnostic {
    let message = format!("{what} switches hookbox off");
    problem(DiagnosticCode::HooksSwitchedOff, message, fix)
}

/// The environment variable `name`, whose value switches hookbox's entries off.
pub(super) fn switched_off_by_variable(name: &str) -> Diagnostic {
    switched_off(
        format_args!("the variable {name}"),
        format_args!("run `unset {name}`"),
    )
}

fn weakness(settings: &Settings<'_>, installation: &Installation) -> Option<Diagnostic> {
    let message = format!("hookbox's entry {}", settings.weakness(&installation.hook)?);
    let mut fix = reinstall_advice(settings.agent, installation.scope);
    if installation.hook.by_hand {
        fix.insert_str(0, "delete it, and ");
    }
    Some(problem(DiagnosticCode::Installation, message, fix).in_file(&installation.file))
}

/// Every file that the agent reads, the administrator's first.
fn read_files(settings: &Settings<'_>) -> (Vec<SettingsFile>, Vec<UnreadableFile>) {
    let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
    let mut seen = Vec::new();
    for scope in [Scope::Managed, Scope::User, Scope::Project] {
        for path in settings.files(scope) {
            // In the home directory, the project's file is the user's.
            if seen.contains(&path) {
                continue;
            }
            match settings.read_file(&path) {
                Ok(file) => readable.push(SettingsFile { scope, file }),
                Err(error) => unreadable.push(UnreadableFile {
                    error,
                    may_hold_hookbox: may_hold_hookbox(&path),
                }),
            }
            seen.push(path);
        }
    }
    (readable, unreadable)
}
