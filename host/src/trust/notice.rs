//! What the user is told of a hook that does not run as it is written.

use std::time::{Duration, SystemTime};

use super::review::{Item, Review, Standing};
use crate::config::Owner;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::text::shell_word;

/// Says which hook, why, and the command that mends it.
pub(super) fn of(review: &Review, item: &Item) -> Option<Diagnostic> {
    const COPY: &str = "so its last approved copy keeps running";
    let hook = &item.hook;
    if item.pause.is_none()
        && hook.enabled
        && matches!(item.standing, Standing::Approved | Standing::Settled)
    {
        return None;
    }
    let key = shell_word(&hook.key);
    let review_it = match review.refusal(item) {
        Some(refusal) => refusal.to_string(),
        None => format!("review it with `hookbox trust {key}`"),
    };
    let clause = match (&item.standing, item.pause) {
        (_, Some(pause)) => {
            let left = |end: SystemTime| end.duration_since(SystemTime::now()).ok();
            let period = pause.end().and_then(left).map(|left| {
                let minutes = Duration::from_mins((left.as_secs().saturating_add(30) / 60).max(1));
                format!(" for about {} more", humantime::format_duration(minutes))
            });
            let period = period.unwrap_or_default();
            format!("is disabled{period}: switch it on with `hookbox enable {key}`")
        }
        _ if !hook.enabled && matches!(hook.owner, Owner::Codex | Owner::Plugin(_)) => {
            "is disabled under `[hooks.state]` in Codex's config.toml: switch it on there".into()
        }
        (Standing::Settled | Standing::Approved, _) => return None,
        // The store's own message says all that there is to say.
        (Standing::New, _) if review.damage.is_some() => return None,
        (Standing::New, _) => format!("is not trusted, so it will not run: {review_it}"),
        (Standing::Changed, _) if hook.wasm().is_none() => {
            format!("has changed since it was trusted, so it will not run: {review_it}")
        }
        (Standing::Changed, _) => format!("has changed since it was trusted, {COPY}: {review_it}"),
        (Standing::Unreadable(cause), _) => format!(
            "has lost its component ({cause}), {COPY}: restore the file, or run \
             `hookbox remove {key}`"
        ),
        (Standing::Gone, _) => format!(
            "is no longer in the configuration, {COPY}: accept that with `hookbox trust {key}` \
             or `hookbox remove {key}`"
        ),
        (Standing::Hidden, _) => {
            format!("is in a file that is broken, {COPY}: mend the file, then run `hookbox trust`")
        }
    };
    let (code, effect) = match &item.standing {
        _ if item.pause.is_some() || !hook.enabled => (DiagnosticCode::Disabled, Effect::Advisory),
        Standing::Changed if hook.wasm().is_none() => {
            (DiagnosticCode::Modified, Effect::HooksSkipped)
        }
        Standing::Changed => (DiagnosticCode::Modified, Effect::ApprovedCopyRuns),
        Standing::Unreadable(_) => (DiagnosticCode::ComponentMissing, Effect::ApprovedCopyRuns),
        Standing::Gone | Standing::Hidden => (DiagnosticCode::Removed, Effect::ApprovedCopyRuns),
        _ => (DiagnosticCode::Untrusted, Effect::HooksSkipped),
    };
    let message = format!("the hook `{}` ({}) {clause}", hook.name(), hook.origin);
    Some(Diagnostic::new(code, effect, message).for_hook(&hook.key))
}
