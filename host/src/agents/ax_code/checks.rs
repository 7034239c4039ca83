//! Whether AX Code would run hookbox's entries.

use super::AxCode;
use crate::agents::inspection::{
    Checks, Installation, LoadedLayers, NativeHooks, Probe, SettingsFile, problem,
};
use crate::agents::settings::{InstalledHook, Scope};
use crate::agents::wire::PROBE_SESSION;
use crate::config::{Hook, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::handlers::command::Shell;
use crate::platform;
use crate::protocol::Agent;
use crate::session::Hooks;

impl Checks for AxCode {
    fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        hook.narrowing_matcher().or_else(|| {
            (!hook.has("protocol")).then(|| "lacks `protocol`, so its answer is not read".into())
        })
    }

    fn check(
        &self,
        own: &Hooks,
        _files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        match LoadedLayers::load(Agent::AxCode, own, &own.config.project, installed) {
            Some(layers) => layers.check(installed, not_trusted),
            None => NativeHooks::default(),
        }
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        None
    }

    fn runs_identical_handlers_once(&self) -> bool {
        false
    }

    /// An entry has no problems only if the user has told AX Code to trust projects.
    fn may_probe_project(&self, installation: &Installation) -> bool {
        installation.problems.is_empty()
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        let tool = if hook.event.is_tool_event() {
            "bash"
        } else {
            ""
        };
        let shell = Shell::from_platform(platform::system_shell());
        let mut command = shell.command(&hook.line, &own.dir);
        command.envs([
            ("HOOK_EVENT", hook.event.name()),
            ("HOOK_TOOL", tool),
            ("HOOK_SESSION_ID", PROBE_SESSION),
            ("HOOK_ARGS_STDIN", "1"),
        ]);
        let stdin = "{}".into();
        Probe { command, stdin }
    }

    fn fix_for_failed_probe(&self, _scope: Scope) -> String {
        "add hookbox's directory to the PATH of AX Code".into()
    }
}

fn not_trusted(entry: &Hook) -> Option<Diagnostic> {
    (entry.trust == Trust::Untrusted).then(|| {
        problem(
            DiagnosticCode::ProjectNotTrusted,
            "hookbox's entry is ignored, as AX Code is not set to trust projects",
            "review the file, then `export AX_CODE_TRUST_PROJECT_CONFIG=1`",
        )
    })
}
