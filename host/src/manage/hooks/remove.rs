//! Taking a hook out of its layer, and retiring its approved copy.

use anyhow::bail;

use super::LoadedHooks;
use crate::audit::ActionName;
use crate::config::{Hook, LayerFiles};
use crate::text::shell_word;
use crate::trust::{Change, ReviewedHook};

/// Removes the hooks that `key` means, and returns them as they were before. If the store cannot
/// be written, their files are put back.
pub(crate) fn remove<'a>(
    loaded: &'a LoadedHooks,
    key: &str,
) -> anyhow::Result<Vec<&'a ReviewedHook>> {
    let selected = loaded.select(key)?;
    // The selection is one hook, or one policy of one layer.
    let first = selected[0];
    let Some(layer) = first.layer() else {
        bail!(
            "{} is the agent's file, which hookbox only reads: edit it, or run `hookbox disable {}`",
            first.hook.origin,
            shell_word(&first.hook.key)
        );
    };
    if let Some(follower) = rule_that_awaits(first, loaded) {
        bail!(
            "the rule `{}` ({}) names `{}` in its `after`: change or remove that rule first",
            follower.name(),
            follower.origin,
            first.hook.name()
        );
    }
    let changes: Vec<_> = selected
        .iter()
        .filter(|hook| loaded.review.approved_version(hook).is_some())
        .map(|hook| (*hook, Change::Retire))
        .collect();
    // A hook that was never approved can be removed even where there is no store.
    let lock = if changes.is_empty() {
        None
    } else {
        Some(loaded.review.lock()?)
    };
    let retire = || match &lock {
        Some(lock) => Ok(loaded.review.commit(&changes, lock)?),
        None => anyhow::Ok(()),
    };

    if selected.iter().any(|hook| hook.is_written()) {
        let mut files = LayerFiles::open_locked(layer)?;
        for reviewed in selected.iter().filter(|hook| hook.is_written()) {
            files.remove(&reviewed.hook)?;
        }
        files.save_then(retire)?;
    } else {
        retire()?;
    }
    let removed: Vec<_> = selected.iter().map(|it| (*it, Change::Retire)).collect();
    loaded.log_changes(ActionName::Remove, &removed);
    Ok(selected)
}

/// Another rule whose entry would be an error without the rule `awaited`.
fn rule_that_awaits<'a>(awaited: &ReviewedHook, loaded: &'a LoadedHooks) -> Option<&'a Hook> {
    let name = &awaited.hook.rule()?.name;
    let follower = loaded.review.hooks.iter().find(|other| {
        let rule = other.hook.rule().filter(|rule| rule.name != *name);
        other.is_written()
            && other.layer() == awaited.layer()
            && rule.is_some_and(|rule| rule.awaited_rules().any(|it| it == name))
    })?;
    Some(&follower.hook)
}
