//! Checking a layer before it is signed. A signed mistake would reach every clone at once.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};

use crate::config::{ComponentSource, HandlerEntry, Hook, check_inside_project};
use crate::digest::Digest;
use crate::host::Host;
use crate::manage::hooks::LoadedHooks;
use crate::manage::hooks::component::{self, Component};
use crate::trust::ReviewedHook;

/// Fails unless each of `hooks` could run. Returns the digests of their components' files, by their
/// paths as they are written.
pub(super) async fn check(
    host: &Host,
    loaded: &LoadedHooks,
    hooks: &[&ReviewedHook],
    warnings: &mut Vec<String>,
) -> anyhow::Result<BTreeMap<String, Digest>> {
    let mut components = BTreeMap::new();
    let mut errors = Vec::new();
    for reviewed in hooks {
        let hook = &reviewed.hook;
        match check_hook(host, loaded, reviewed, warnings).await {
            Ok(digest) => components.extend(path_as_written(hook).zip(digest)),
            Err(error) => errors.push(format!("`{}` ({}): {error:#}", hook.name(), hook.origin)),
        }
    }
    ensure!(
        errors.is_empty(),
        "nothing was signed, because of\n  {}",
        errors.join("\n  ")
    );
    Ok(components)
}

/// Returns the digest of the hook's component, if that is a file.
async fn check_hook(
    host: &Host,
    loaded: &LoadedHooks,
    reviewed: &ReviewedHook,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Option<Digest>> {
    let hook = &reviewed.hook;
    if let Some(error) = hook.matcher.error() {
        bail!("{error}");
    }
    let Some(wasm) = hook.wasm() else {
        return Ok(None);
    };
    let (bytes, file_digest) = match &wasm.source {
        ComponentSource::Pack(_) => (None, None),
        ComponentSource::File(file) => {
            let bytes = component::read(file)?;
            if check_inside_project(file, loaded.config.project_of(hook)).is_err() {
                warnings.push(format!(
                    "{} is not one of the project's files, and in a clone that lacks it the \
                     signature approves nothing: move it into .hookbox/",
                    file.display()
                ));
            }
            let digest = bytes.digest;
            (Some(bytes), Some(digest))
        }
        // Its entry pins its bytes, so they are not needed in order to sign.
        ComponentSource::Oci(reference) => {
            let digest = loaded.expected_digest(reviewed);
            let Some(bytes) = digest.and_then(|digest| loaded.stored_component(digest)) else {
                warnings.push(format!("{reference} is not here, so it was not checked"));
                return Ok(None);
            };
            (Some(bytes), None)
        }
    };
    Component::load(host, bytes).await?.check(wasm).await?;
    loaded.check_examples(host, reviewed).await?;
    Ok(file_digest)
}

fn path_as_written(hook: &Hook) -> Option<String> {
    match &hook.definition.as_ref()?.handler {
        HandlerEntry::Wasm(entry) => entry.component.clone(),
        _ => None,
    }
}
