//! From a review to the hooks that run.

use std::path::PathBuf;

use super::restore::{mark_unsupported, restore, restore_guard};
use super::review::{Review, ReviewedHook, TrustState};
use super::signed::Accepted;
use super::store::{Store, component_file};
use super::{summary, warning};
use crate::config::{Approved, ComponentSource, Config, Handler, Hook, Search, Trust};
use crate::digest::Digest;
use crate::dirs::Dirs;

/// Sets each hook's `trust` and `enabled`, and puts approved copies in place of components.
/// Returns the signatures that this has accepted.
pub(crate) fn apply(config: &mut Config, search: &Search) -> Vec<Accepted> {
    let mut review = Review::new(config, search);
    let mut accepted = Vec::new();
    if !search.bypass_trust {
        accepted = review.save_signatures(search);
        config.diagnostics.extend(review.signature_warnings());
    }
    config.hooks.reserve(review.hooks.len());
    for mut reviewed in std::mem::take(&mut review.hooks) {
        if search.bypass_trust && can_bypass(&review, &reviewed, search) {
            reviewed.state = TrustState::Approved;
            reviewed.matched = None;
        }
        tracing::debug!(key = ?reviewed.hook.key, state = ?reviewed.state, disabled = reviewed.pause.is_some(), "checked trust");
        use_approved_guard(&review, &mut reviewed, config);
        let about_state = warning::about_state(&review, &reviewed);
        if let Some(signer) = review.signer_of(&reviewed) {
            let key = reviewed.hook.key.clone();
            config.signed_by.insert(key, signer.clone());
        }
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
    accepted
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

/// What `hookbox fetch` downloaded, for a hook that is signed or needs no approval.
pub(crate) fn fetched(review: &Review, hook: &Hook, search: &Search) -> Option<Approved> {
    // The user must not be able to supply the bytes of a managed hook.
    let store = review.store.as_ref().ok();
    let store = store.filter(|_| hook.trust != Trust::Managed);
    let path = downloaded(pinned_digest(hook)?, store, &search.dirs)?;
    let digest = match hook.wasm()?.sha256 {
        Some(digest) => digest,
        None => Digest::of_component(&path, search.dirs.cache.as_deref()).ok()?,
    };
    Some(Approved { path, digest })
}

/// Where the download with this [`pinned_digest`] is, in the managed layer or in `store`.
pub(super) fn downloaded(name: Digest, store: Option<&Store>, dirs: &Dirs) -> Option<PathBuf> {
    let for_everyone = component_file(&dirs.system.join("hookbox"), name);
    let own = store.map(|store| store.component_file(name));
    let mut paths = [for_everyone].into_iter().chain(own);
    paths.find(|path| path.exists())
}
