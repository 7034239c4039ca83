//! Whether Codex would run hookbox's entries. Its loader knows most of the rules.

use super::Codex;
use crate::agents::inspection::{
    Checks, Installation, LoadedLayers, NativeHooks, Probe, SettingsFile, problem, reinstall_advice,
};
use crate::agents::settings::{InstalledHook, Scope};
use crate::config::{Hook, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::protocol::{Agent, SkipReason};
use crate::session::Hooks;

impl Checks for Codex {
    fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        hook.weakness_in_group(&["async"])
    }

    fn check(
        &self,
        own: &Hooks,
        _files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        let Some(layers) = LoadedLayers::load(Agent::Codex, own, &own.dir, installed) else {
            return NativeHooks::default();
        };
        let mut native = layers.check(installed, not_approved);
        native
            .warnings
            .extend(layers.native_hooks().filter_map(will_not_run));
        native
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        None
    }

    fn runs_identical_handlers_once(&self) -> bool {
        false
    }

    fn may_probe_project(&self, _installation: &Installation) -> bool {
        false
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        let command = own.host.shell().command(&hook.line, &own.dir);
        Probe::in_codex_shape(command, hook.event)
    }

    fn fix_for_failed_probe(&self, scope: Scope) -> String {
        reinstall_advice(Agent::Codex, scope)
    }
}

/// Why Codex would skip one of hookbox's entries.
fn not_approved(entry: &Hook) -> Option<Diagnostic> {
    let approve = "start Codex, enter /hooks, and approve hookbox's entries";
    if !entry.enabled {
        let message = "hookbox's entry is disabled in Codex";
        let fix = "start Codex, enter /hooks, and enable it";
        return Some(problem(DiagnosticCode::Disabled, message, fix));
    }
    match entry.trust {
        Trust::Untrusted => {
            let message = "hookbox's entry is not trusted by Codex yet";
            Some(problem(DiagnosticCode::Untrusted, message, approve))
        }
        Trust::Modified => {
            let message = "hookbox's entry has changed or moved since Codex trusted it";
            Some(problem(DiagnosticCode::Modified, message, approve))
        }
        Trust::Managed | Trust::Trusted => None,
    }
}

/// Why Codex would skip one of its other hooks.
fn will_not_run(hook: &Hook) -> Option<Diagnostic> {
    let reason = hook.held_back()?;
    let code = match reason {
        SkipReason::Disabled => DiagnosticCode::Disabled,
        SkipReason::Modified => DiagnosticCode::Modified,
        _ => DiagnosticCode::Untrusted,
    };
    let message = format!("the hook `{}` will not run, as {reason}", hook.name());
    let diagnostic = problem(code, message, "review it in Codex, with /hooks");
    Some(diagnostic.at(&hook.origin).for_hook(&hook.key))
}
