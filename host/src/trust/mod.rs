//! Which hooks a person has approved.

mod change;
pub(crate) mod codex;
pub(crate) mod hash;
mod ledger;
mod notice;
mod pairing;
mod review;
mod store;

pub(crate) use change::{Change, Reviewed};
pub(crate) use ledger::Version;
pub(crate) use pairing::stamp;
pub(crate) use review::{Item, Review, Standing};
pub(crate) use store::{Lock, component_file};

use crate::config::{
    Approved, ComponentSource, Config, ConfigError, Handler, Hook, Owner, Search, Trust,
};
use crate::digest::Digest;

/// Settles each hook's `trust` and `enabled`, and puts approved copies in place of components.
pub(crate) fn apply(config: &mut Config, search: &Search) {
    let mut review = Review::new(config, search);
    config.hooks.reserve(review.items.len());
    for mut item in std::mem::take(&mut review.items) {
        if search.bypass_trust && runs_unreviewed(&review, &item, search) {
            (item.standing, item.pair) = (Standing::Approved, None);
        }
        config.diagnostics.extend(notice::of(&review, &item));
        match settle(&review, item, search) {
            Ok(hook) => config.hooks.push(hook),
            Err(error) => _ = review.damage.get_or_insert(error),
        }
    }
    config.lockdown = config.lockdown.take().or(review.damage);
}

/// Even a bypass keeps the approved copy where there is nothing to run in its place.
fn runs_unreviewed(review: &Review, item: &Item, search: &Search) -> bool {
    let hook = &item.hook;
    match item.standing {
        Standing::New => true,
        Standing::Changed => pin(hook).is_none() || fetched(review, hook, search).is_some(),
        _ => false,
    }
}

/// The hook as it runs.
fn settle(review: &Review, item: Item, search: &Search) -> Result<Hook, ConfigError> {
    let (copy, version) = (review.copy(&item), review.version(&item));
    let mut hook = item.hook;
    hook.trust = match item.standing {
        Standing::Settled => hook.trust,
        Standing::Approved => Trust::Trusted,
        Standing::New => Trust::Untrusted,
        _ => Trust::Modified,
    };
    if let (Trust::Modified, Owner::Hookbox(layer), Some(version)) =
        (hook.trust, &hook.owner, hook.wasm().and(version))
    {
        let approved = review.revive(layer, version)?;
        hook = Hook {
            key: hook.key,
            origin: hook.origin,
            trust: hook.trust,
            ..approved
        };
    }
    if let Some(pause) = item.pause.filter(|_| hook.enabled) {
        (hook.enabled, hook.disabled_until) = (false, pause.end());
    }
    let bytes = copy.or_else(|| fetched(review, &hook, search));
    if let Handler::Wasm(wasm) = &mut hook.handler {
        wasm.approved = bytes;
    }
    Ok(hook)
}

/// The digest that an entry for a registry is pinned to: the component's, or else its manifest's.
/// A download is kept under that name.
pub(crate) fn pin(hook: &Hook) -> Option<Digest> {
    let wasm = hook.wasm()?;
    let ComponentSource::Oci(reference) = &wasm.source else {
        return None;
    };
    (wasm.sha256).or_else(|| reference.split_once('@')?.1.parse().ok())
}

/// What `hookbox fetch` downloaded, for a hook that needs no approval.
fn fetched(review: &Review, hook: &Hook, search: &Search) -> Option<Approved> {
    let name = pin(hook)?;
    let shared = component_file(&search.dirs.system.join("hookbox"), name);
    // What a managed hook runs is not for the user to supply.
    let own = review.store.as_ref().ok().map(|it| it.component_file(name));
    let own = own.filter(|_| hook.trust != Trust::Managed);
    let path = [shared].into_iter().chain(own).find(|path| path.exists())?;
    let hashed = || Digest::of_component(&path, search.dirs.cache.as_deref()).ok();
    let digest = hook.wasm()?.sha256.or_else(hashed)?;
    Some(Approved { path, digest })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::{Duration, SystemTime};

    use crate::SkipReason;
    use crate::config::{OwnLayer, Source};

    #[test]
    fn a_pause_ends_for_hooks_that_are_loaded_already() {
        let layer = Arc::new(OwnLayer {
            source: Source::Supplied,
            dir: "layer".into(),
            id: "layer".into(),
        });
        let definition = r#"{"event": "Stop", "handler": {"type": "command", "command": "true"}}"#;
        let mut hook = layer
            .hook(serde_json::from_str(definition).unwrap())
            .unwrap();
        let (now, hour) = (SystemTime::now(), Duration::from_hours(1));
        (hook.enabled, hook.disabled_until) = (false, Some(now + hour));
        assert_eq!(hook.held_back(), Some(SkipReason::Disabled));
        hook.disabled_until = Some(now - hour);
        assert_eq!(hook.held_back(), None);
    }
}
