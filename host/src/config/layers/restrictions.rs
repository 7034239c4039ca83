//! Taking out the loaded hooks that must not run.

use super::self_call::{DEPTH_VARIABLE, MAX_DEPTH, is_installed_line, nesting_depth};
use crate::config::{Allowed, Config, Hook, Owner};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};

/// Sets aside the entries that `install` wrote, which would run hookbox's layers a second time.
pub(super) fn set_aside_calls_to_hookbox(config: &mut Config) {
    let is_call = |hook: &mut Hook| hook.command().is_some_and(is_installed_line);
    for hook in config.hooks.extract_if(.., is_call) {
        if matches!(hook.owner, Owner::Hookbox(_)) {
            let message = "this hook will not run, because hookbox would call itself in a loop";
            config
                .diagnostics
                .push(skipped(&hook, DiagnosticCode::CallsItself, message).with_fix("remove it"));
        } else {
            config.calls_to_hookbox.push(hook);
        }
    }
}

/// Ends a loop in which a hook runs hookbox, which runs that hook again.
///
/// A project can set variables for its agent. So a depth that is too great blocks calls, and never
/// lets one pass unguarded.
pub(super) fn end_loop(config: &mut Config) {
    if nesting_depth() < MAX_DEPTH {
        return;
    }
    let message = format!(
        "hookbox is running inside its own hooks, {MAX_DEPTH} deep or more: remove the hook that \
         runs hookbox, or whatever else sets {DEPTH_VARIABLE}"
    );
    config.lockdown = Some(ConfigError::new(&config.project, None, message));
    config.hooks.retain(|hook| hook.wasm().is_some());
    config.allowed = config.allowed.max(Allowed::ManagedAndComponents);
}

/// Drops the hooks that the managed layer rules out.
pub(super) fn drop_what_is_not_allowed(config: &mut Config) {
    const ASK: &str = "ask for it to be made a managed hook, or remove it";
    let allowed = config.allowed;
    let (cause, fix) = match allowed {
        Allowed::Everything => return,
        Allowed::ManagedAndComponents => (
            "an administrator allows only managed hooks and components",
            ASK,
        ),
        Allowed::Managed => ("an administrator allows only managed hooks", ASK),
        Allowed::Unknown => (
            "the managed layer is broken",
            "ask an administrator to fix it",
        ),
    };
    for hook in config.hooks.extract_if(.., |hook| !allowed.admits(hook)) {
        let message = format!("the hook `{}` will not run, because {cause}", hook.name());
        config
            .diagnostics
            .push(skipped(&hook, DiagnosticCode::NotAllowed, &message).with_fix(fix));
    }
}

fn skipped(hook: &Hook, code: DiagnosticCode, message: &str) -> Diagnostic {
    Diagnostic::new(code, Effect::HooksSkipped, message)
        .at(&hook.origin)
        .for_hook(&hook.key)
}
