//! Taking out the loaded hooks that must not run.

use crate::config::{Allowed, Config, Hook, Owner, calls_hookbox};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};

/// Sets aside the entries that `install` wrote, which would run hookbox's layers a second time.
pub(super) fn set_aside_calls_to_hookbox(config: &mut Config) {
    let is_call = |hook: &mut Hook| hook.command().is_some_and(calls_hookbox);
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
