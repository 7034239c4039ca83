//! Switching hooks off and on.

use std::time::{Duration, SystemTime};

use super::error::{TrustError, TrustErrorKind};
use super::loaded::LoadedHooks;
use crate::audit::ActionName;
use crate::config::Trust;
use crate::trust::{Change, ReviewedHook, TrustState};

/// Disables the hooks that `key` means, for `period` or until they are enabled, and returns them.
pub(crate) fn disable<'a>(
    loaded: &'a LoadedHooks,
    key: &str,
    period: Option<Duration>,
) -> Result<Vec<&'a ReviewedHook>, TrustError> {
    let selected = loaded.select(key)?;
    for ReviewedHook { hook, state, .. } in &selected {
        if *state == TrustState::NotRequired {
            let what = match hook.trust {
                Trust::Managed => "a managed hook",
                _ => "not under hookbox's control",
            };
            return Err(not_allowed(format!(
                "`{}` is {what}, so it cannot be disabled: it can only be taken out of {}",
                hook.name(),
                hook.origin
            )));
        }
    }
    let end = period.map(end_after).transpose()?;
    let changes: Vec<_> = selected
        .iter()
        .map(|hook| (*hook, Change::Disable(end)))
        .collect();
    loaded.commit(ActionName::Disable, &changes)?;
    Ok(selected)
}

/// Enables the hooks that `key` means, and returns them as they were before.
pub(crate) fn enable<'a>(
    loaded: &'a LoadedHooks,
    key: &str,
) -> Result<Vec<&'a ReviewedHook>, TrustError> {
    let selected = loaded.select(key)?;
    let paused = selected.iter().filter(|hook| hook.pause.is_some());
    let changes: Vec<_> = paused.map(|hook| (*hook, Change::Enable)).collect();
    loaded.commit(ActionName::Enable, &changes)?;

    if let Some(still_off) = selected.iter().find(|reviewed| !reviewed.hook.enabled) {
        return Err(not_allowed(format!(
            "{} is disabled under {}, which hookbox only reads: switch it on there",
            still_off.hook.key, loaded.review.agent_disable_setting
        )));
    }
    Ok(selected)
}

fn end_after(period: Duration) -> Result<SystemTime, TrustError> {
    if period.is_zero() {
        return Err(not_allowed(
            "the time to disable a hook for must be above zero",
        ));
    }
    SystemTime::now().checked_add(period).ok_or_else(|| {
        not_allowed("that time is too long: leave it out to disable the hook until it is enabled")
    })
}

fn not_allowed(message: impl std::fmt::Display) -> TrustError {
    TrustError::new(TrustErrorKind::NotAllowed, message)
}
