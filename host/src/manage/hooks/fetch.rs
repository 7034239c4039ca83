//! Downloading the components that entries name, without approving anything.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Context as _;

use super::LoadedHooks;
use crate::config::{ComponentSource, Trust, WasmHandler};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files;
use crate::host::Host;
use crate::registry::Transport;
use crate::trust::{self, ReviewedHook, TrustState};

/// What became of one component.
#[derive(Debug)]
pub(crate) enum Fetched {
    Downloaded {
        reference: String,
        path: PathBuf,
    },
    AlreadyHere {
        reference: String,
    },
    /// Nobody has approved the hook with this key, so its registry was not contacted.
    NotTrusted {
        key: String,
    },
    Failed(anyhow::Error),
}

/// Fetches each component once. With `untrusted`, also those of hooks that nobody has approved.
pub(crate) async fn fetch(
    host: &Host,
    loaded: &LoadedHooks,
    untrusted: bool,
    transport: &impl Transport,
) -> anyhow::Result<Vec<Fetched>> {
    if let Some(error) = &loaded.config.lockdown {
        return Err(error.clone().into());
    }
    let mut seen = HashSet::new();
    // A file that has an error may name components too.
    let errors = loaded.config.errors().cloned();
    let mut results: Vec<_> = errors.map(|error| Fetched::Failed(error.into())).collect();
    for reviewed in loaded.review.hooks.iter().filter(|hook| hook.is_written()) {
        let hook = &reviewed.hook;
        let (
            Some(pin),
            Some(WasmHandler {
                source: ComponentSource::Oci(reference),
                ..
            }),
        ) = (trust::pinned_digest(hook), hook.wasm())
        else {
            continue;
        };
        let is_unapproved = matches!(reviewed.state, TrustState::New | TrustState::Changed)
            && !loaded.review.awaits_download(reviewed);
        if is_unapproved && !untrusted {
            results.push(Fetched::NotTrusted {
                key: hook.key.clone(),
            });
            continue;
        }
        // Managed components are kept apart from the user's, so the same one may be needed twice.
        if seen.insert((pin, hook.trust == Trust::Managed)) {
            results.push(
                match fetch_one(host, loaded, reviewed, reference, pin, transport).await {
                    Ok(fetched) => fetched,
                    Err(error) => Fetched::Failed(error.context(hook.origin.to_string())),
                },
            );
        }
    }
    Ok(results)
}

async fn fetch_one(
    host: &Host,
    loaded: &LoadedHooks,
    hook: &ReviewedHook,
    reference: &str,
    pin: Digest,
    transport: &impl Transport,
) -> anyhow::Result<Fetched> {
    let expected = loaded.expected_digest(hook);
    // An approved copy is stored under its own digest, and any other download under its pin.
    let name = expected.unwrap_or(pin);
    let store = match hook.hook.trust {
        Trust::Managed => None,
        _ => Some(loaded.review.store.clone()?),
    };
    let path = match &store {
        Some(store) => store.component_file(name),
        None => trust::component_file(&host.search().dirs.system.join("hookbox"), name),
    };
    let reference = reference.to_owned();
    if files::read(&path, MAX_COMPONENT_BYTES)
        .is_ok_and(|bytes| expected == Some(Digest::of(bytes)))
    {
        return Ok(Fetched::AlreadyHere { reference });
    }
    let bytes = transport.pull(&reference.parse()?, expected).await?;
    match store {
        Some(store) => store.save_component(name, &bytes)?,
        None => files::for_everyone(&path, || files::write_users_file(&path, &bytes))
            .with_context(|| {
                format!(
                    "cannot write {}: run this as an administrator",
                    path.display()
                )
            })?,
    }
    Ok(Fetched::Downloaded { reference, path })
}
