//! What the user is told about a hook that does not run as it is written.

use std::time::{Duration, SystemTime};

use super::format::Pause;
use super::restore;
use super::review::{Review, ReviewedHook, TrustState};
use super::signed::needs_person;
use super::stored::StoredDefinition;
use crate::config::{Hook, HookboxLayer, Owner};
use crate::diagnostic::{Diagnostic, DiagnosticCode as Code, Effect};
use crate::text::{excerpt, shell_word};

/// Says why the hook is disabled or not approved, and which command fixes that.
pub(super) fn about_state(review: &Review, reviewed: &ReviewedHook) -> Option<Diagnostic> {
    const COPY_RUNS: &str = "so its last approved copy keeps running";
    let hook = &reviewed.hook;
    if let Some(pause) = reviewed.pause {
        let key = shell_word(&hook.key);
        let problem = format!("is disabled{}", time_left(pause));
        let diagnostic = about(hook, Code::Disabled, Effect::Advisory, &problem);
        return Some(diagnostic.with_fix(format!("switch it on with `hookbox enable {key}`")));
    }
    if !hook.enabled && matches!(hook.owner, Owner::Agent(_) | Owner::Plugin(_)) {
        let problem = format!("is disabled under {}", review.agent_disable_setting);
        let diagnostic = about(hook, Code::Disabled, Effect::Advisory, &problem);
        return Some(diagnostic.with_fix("switch it on there"));
    }

    let key = || shell_word(&hook.key);
    let review_it = || {
        let unsignable = needs_person(hook).filter(|_| review.is_in_signed_layer(reviewed));
        match (review.no_store(reviewed), unsignable) {
            (Some(no_store), _) => no_store.to_string(),
            (None, Some(cause)) => format!(
                "{cause}, which no signature can approve, so review it with `hookbox trust {}`",
                key()
            ),
            (None, None) => format!("review it with `hookbox trust {}`", key()),
        }
    };
    let fetch_it = || "run `hookbox fetch`".to_owned();
    let (code, effect, problem, fix) = match &reviewed.state {
        TrustState::NotRequired | TrustState::Approved => return None,
        // The store's own error explains why nothing is approved.
        TrustState::New if review.store_error.is_some() => return None,
        TrustState::New if review.awaits_download(reviewed) => (
            Code::Signature,
            Effect::HooksSkipped,
            "is signed, but has not been downloaded, so it will not run".into(),
            fetch_it(),
        ),
        TrustState::Changed if review.awaits_download(reviewed) => (
            Code::Signature,
            Effect::ApprovedCopyRuns,
            format!("has a signed update that has not been downloaded, {COPY_RUNS}"),
            fetch_it(),
        ),
        TrustState::New => (
            Code::Untrusted,
            Effect::HooksSkipped,
            "is not trusted, so it will not run".into(),
            review_it(),
        ),
        TrustState::Changed if hook.wasm().is_none() && !hook.is_approved_copy => (
            Code::Modified,
            Effect::HooksSkipped,
            "has changed since it was trusted, so it will not run".into(),
            review_it(),
        ),
        TrustState::Changed => (
            Code::Modified,
            Effect::ApprovedCopyRuns,
            format!("has changed since it was trusted, {COPY_RUNS}"),
            review_it(),
        ),
        TrustState::ComponentUnreadable(cause) => (
            Code::ComponentMissing,
            Effect::ApprovedCopyRuns,
            format!("cannot load its component ({cause}), {COPY_RUNS}"),
            format!("restore the file, or run `hookbox remove {}`", key()),
        ),
        TrustState::Removed => (
            Code::Removed,
            Effect::ApprovedCopyRuns,
            format!("is no longer in the configuration, {COPY_RUNS}"),
            format!(
                "to stop it, run `hookbox trust {0}` or `hookbox remove {0}`",
                key()
            ),
        ),
        TrustState::InBrokenFile => (
            Code::Removed,
            Effect::ApprovedCopyRuns,
            format!("is in a file that has an error, {COPY_RUNS}"),
            "fix the file, then run `hookbox trust`".into(),
        ),
    };
    Some(about(hook, code, effect, &problem).with_fix(fix))
}

/// For an enabled hook whose approved entry comes from a newer release.
pub(super) fn unsupported(hook: &Hook) -> Option<Diagnostic> {
    let cause = hook.wasm()?.unsupported.as_ref().filter(|_| hook.enabled)?;
    let problem = format!("fails on every call that it matches, because {cause}");
    let fix = format!(
        "upgrade hookbox, or run `hookbox remove {}`",
        shell_word(&hook.key)
    );
    Some(about(hook, Code::TrustStore, Effect::HooksSkipped, &problem).with_fix(fix))
}

/// For an approved hook that cannot be restored at all.
pub(super) fn unknown_event(layer: &HookboxLayer, stored: &StoredDefinition) -> Diagnostic {
    let message = format!(
        "the approved hook `{}` will not run, because this version of hookbox cannot run it on \
         the event `{}`",
        restore::name(stored),
        excerpt(&stored.event, 64)
    );
    Diagnostic::new(Code::TrustStore, Effect::HooksSkipped, message)
        .in_file(&layer.dir)
        .with_fix("upgrade hookbox")
}

fn about(hook: &Hook, code: Code, effect: Effect, problem: &str) -> Diagnostic {
    let what = hook.rule().map_or("hook", |_| "rule");
    Diagnostic::new(
        code,
        effect,
        format!("the {what} `{}` {problem}", hook.name()),
    )
    .at(&hook.origin)
    .for_hook(&hook.key)
}

/// Such as " for about 15m more", or nothing for a pause without an end.
fn time_left(pause: Pause) -> String {
    let Some(Ok(left)) = pause.end().map(|end| end.duration_since(SystemTime::now())) else {
        return String::new();
    };
    let minutes = (left.as_secs().saturating_add(30) / 60).max(1);
    format!(
        " for about {} more",
        humantime::format_duration(Duration::from_mins(minutes))
    )
}
