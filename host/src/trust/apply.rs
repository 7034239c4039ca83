//! From a review to the hooks that run.

use super::restore::{mark_unsupported, restore, restore_guard};
use super::review::{Review, ReviewedHook, TrustState};
use super::store::component_file;
use super::{summary, warning};
use crate::config::{Approved, ComponentSource, Config, Handler, Hook, Search, Trust};
use crate::digest::Digest;

/// Sets each hook's `trust` and `enabled`, and puts approved copies in place of components.
pub(crate) fn apply(config: &mut Config, search: &Search) {
    let mut review = Review::new(config, search);
    config.hooks.reserve(review.hooks.len());
    for mut reviewed in std::mem::take(&mut review.hooks) {
        if search.bypass_trust && can_bypass(&review, &reviewed, search) {
            reviewed.state = TrustState::Approved;
            reviewed.matched = None;
        }
        tracing::debug!(key = ?reviewed.hook.key, state = ?reviewed.state, disabled = reviewed.pause.is_some(), "checked trust");
        use_approved_guard(&review, &mut reviewed, config);
        let about_state = warning::about_state(&review, &reviewed);
        let hook = hook_to_run(&review, reviewed, search);
        config
            .diagnostics
            .extend(warning::unsupported(&hook).or(about_state));
        config.hooks.push(hook);
    }
    if config.lockdown.is_none() {
        config.lockdown = review.store_error;
    }
    summary::shorten(config, search);
}

/// Puts the last approved entry in place of a command or MCP guard that has changed.
fn use_approved_guard(review: &Review, reviewed: &mut ReviewedHook, config: &mut Config) {
    if reviewed.state == TrustState::Changed
        && let (Some(layer), Some(version)) = (reviewed.layer(), review.approved_version(reviewed))
        && let Some(approved) = restore_guard(layer, version, config)
    {
        reviewed.hook = Hook {
            key: reviewed.hook.key.clone(),
            origin: reviewed.hook.origin.clone(),
            ..approved
        };
    }
}

/// The digest that an entry for a registry is pinned to: the component's, or else its manifest's.
/// A download is kept under that name.
pub(crate) fn pinned_digest(hook: &Hook) -> Option<Digest> {
    let wasm = hook.wasm()?;
    let ComponentSource::Oci(reference) = &wasm.source else {
        return None;
    };
    // The configuration has checked that a digest in the reference is valid.
    wasm.sha256
        .or_else(|| reference.split_once('@')?.1.parse().ok())
}

/// Even when trust is bypassed, the approved copy runs if there is nothing to run in its place.
fn can_bypass(review: &Review, reviewed: &ReviewedHook, search: &Search) -> bool {
    let hook = &reviewed.hook;
    match reviewed.state {
        TrustState::New => true,
        TrustState::Changed => {
            pinned_digest(hook).is_none() || fetched(review, hook, search).is_some()
        }
        _ => false,
    }
}

fn hook_to_run(review: &Review, reviewed: ReviewedHook, search: &Search) -> Hook {
    let approved_copy = review.approved_copy(&reviewed);
    let approved_version = review.approved_version(&reviewed);
    let layer = reviewed.layer().filter(|_| reviewed.is_pending()).cloned();
    let ReviewedHook {
        mut hook,
        state,
        pause,
        ..
    } = reviewed;
    hook.trust = match state {
        TrustState::NotRequired => hook.trust,
        TrustState::Approved => Trust::Trusted,
        TrustState::New => Trust::Untrusted,
        TrustState::Changed
        | TrustState::ComponentUnreadable(_)
        | TrustState::Removed
        | TrustState::InBrokenFile => Trust::Modified,
    };

    // A modified component runs under its approved entry, never under the one that is written.
    if hook.trust == Trust::Modified
        && hook.wasm().is_some()
        && let (Some(layer), Some(version)) = (layer, approved_version)
    {
        match restore(&layer, &version.definition) {
            Some(approved) => {
                hook = Hook {
                    key: hook.key,
                    origin: hook.origin,
                    trust: hook.trust,
                    is_approved_copy: true,
                    ..approved
                };
            }
            None => mark_unsupported(&mut hook, "an event"),
        }
    }
    if let Some(pause) = pause
        && hook.enabled
    {
        hook.enabled = false;
        hook.disabled_until = pause.end();
    }
    let bytes = approved_copy.or_else(|| fetched(review, &hook, search));
    if let Handler::Wasm(wasm) = &mut hook.handler {
        wasm.approved = bytes;
    }
    hook
}

/// What `hookbox fetch` downloaded, for a hook that needs no approval.
pub(crate) fn fetched(review: &Review, hook: &Hook, search: &Search) -> Option<Approved> {
    let name = pinned_digest(hook)?;
    let mut paths = vec![component_file(&search.dirs.system.join("hookbox"), name)];
    // The user must not be able to supply the bytes of a managed hook.
    if let Ok(store) = &review.store
        && hook.trust != Trust::Managed
    {
        paths.push(store.component_file(name));
    }
    let path = paths.into_iter().find(|path| path.exists())?;
    let digest = match hook.wasm()?.sha256 {
        Some(digest) => digest,
        None => Digest::of_component(&path, search.dirs.cache.as_deref()).ok()?,
    };
    Some(Approved { path, digest })
}
