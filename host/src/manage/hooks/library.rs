//! What an agent needs to draw a screen on which its user manages hooks.

use std::path::Path;
use std::time::Duration;

use super::component::{self, Component};
use super::error::{TrustError, TrustErrorKind};
use super::loaded::LoadedHooks;
use super::pause;
use super::pending::{PendingHook, fingerprint};
use crate::audit::ActionName;
use crate::config::ComponentSource;
use crate::digest::Digest;
use crate::host::Host;
use crate::trust::{Change, ComponentBytes, ReviewedHook, TrustState};

/// Managing hooks. Each call reads the configuration for an agent that started in `dir`, as
/// [`load`](Self::load) does, and a change may wait for another writer of the trust store. Changes
/// apply to hooks that are loaded afterwards, not to sessions that are already open.
impl Host {
    /// The hooks that wait for a person's decision: new, changed and removed ones. Nothing is run
    /// or downloaded. See [`trust`](Self::trust) for an example.
    ///
    /// # Errors
    ///
    /// A supplied layer has an error, or the trust store cannot be read.
    pub fn pending(&self, dir: impl AsRef<Path>) -> Result<Vec<PendingHook>, TrustError> {
        let loaded = LoadedHooks::load(self, dir.as_ref())?;
        let cache = self.search().dirs.cache.as_deref();
        let describe = |hook| {
            // A file that cannot be read has no digest to show, and `trust` reports why.
            let digest =
                component_file(hook).and_then(|file| Digest::of_component(file, cache).ok());
            PendingHook::new(&loaded.review, hook, digest, None)
        };
        Ok(loaded
            .review
            .hooks
            .iter()
            .filter(|hook| hook.is_pending())
            .map(describe)
            .collect())
    }

    /// Approves a hook that a person has seen, or for a removed one, stops its approved copy.
    ///
    /// `key` and `fingerprint` come from the [`PendingHook`] that was shown. If the hook's entry or
    /// its component has changed since then, nothing is approved. A component is compiled and asked
    /// to check its settings first, which needs a Tokio runtime with timers.
    ///
    /// ```
    /// use hookbox::{Host, PendingStatus, TrustErrorKind};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # let project = project.path();
    /// # std::fs::create_dir(project.join(".hookbox"))?;
    /// let write_hook = |command: &str| std::fs::write(
    ///     project.join(".hookbox/config.toml"),
    ///     format!("[[hooks.Stop]]\nhooks = [{{ type = 'command', command = '{command}' }}]"),
    /// );
    /// let host = Host::builder().state_dir(state.path()).build();
    ///
    /// write_hook("./lint.sh")?;
    /// let shown = host.pending(project)?.pop().unwrap();
    /// assert_eq!((shown.name(), shown.status()), ("./lint.sh", PendingStatus::New));
    /// println!("{shown}");
    ///
    /// // The file changes while the person is reading.
    /// write_hook("./something-else.sh")?;
    /// let error = host.trust(project, shown.key(), shown.fingerprint()).await.unwrap_err();
    /// assert_eq!(error.kind(), TrustErrorKind::Changed);
    ///
    /// write_hook("./lint.sh")?;
    /// host.trust(project, shown.key(), shown.fingerprint()).await?;
    /// assert!(!host.pending(project)?.contains(&shown));
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// See [`TrustErrorKind`]. This never downloads, so a component from a registry needs a
    /// `sha256` and must have been fetched already.
    pub async fn trust(
        &self,
        dir: impl AsRef<Path>,
        key: &str,
        fingerprint: &str,
    ) -> Result<(), TrustError> {
        let loaded = LoadedHooks::load(self, dir.as_ref())?;
        let (hook, file_bytes) = find_shown(&loaded, key, fingerprint)?;
        if !hook.is_pending() {
            return Ok(());
        }
        loaded.check_can_decide(hook)?;
        let change = match hook.hook.wasm() {
            _ if !hook.is_written() => Change::Retire,
            None => Change::Approve(None),
            Some(wasm) => {
                let bytes = match &wasm.source {
                    ComponentSource::Oci(reference) => Some(fetched(&loaded, hook, reference)?),
                    ComponentSource::File(_) | ComponentSource::Pack(_) => file_bytes,
                };
                let component = Component::load(self, bytes).await?;
                component.check(wasm).await?;
                loaded.check_examples(self, hook).await?;
                Change::Approve(component.bytes)
            }
        };
        loaded.commit(ActionName::Trust, &[(hook, change)])
    }

    /// Switches a hook off for this user, for `period` or until [`enable`](Self::enable).
    ///
    /// `key` is a hook's [key](crate::Hook::key), a policy's name, or any part of either that is
    /// unique. A policy's name means its hooks for all events. The result lists their keys.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # let project = project.path();
    /// # std::fs::create_dir(project.join(".hookbox"))?;
    /// # let hook = "[[hooks.Stop]]\nhooks = [{ type = 'command', command = './lint.sh' }]";
    /// # std::fs::write(project.join(".hookbox/config.toml"), hook)?;
    /// let host = hookbox::Host::builder().state_dir(state.path()).build();
    /// let keys = host.disable(project, "./lint.sh", Some(Duration::from_secs(15 * 60)))?;
    ///
    /// let hooks = host.load(project)?;
    /// let hook = hooks.iter().find(|hook| hook.key() == keys[0]).unwrap();
    /// assert_eq!(hook.held_back(), Some(hookbox::SkipReason::Disabled));
    ///
    /// assert_eq!(host.enable(project, &keys[0])?, keys);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// See [`TrustErrorKind`]. A managed hook and one from a supplied layer cannot be disabled.
    pub fn disable(
        &self,
        dir: impl AsRef<Path>,
        key: &str,
        period: Option<Duration>,
    ) -> Result<Vec<String>, TrustError> {
        let loaded = LoadedHooks::load(self, dir.as_ref())?;
        let disabled = pause::disable(&loaded, key, period)?;
        Ok(disabled
            .iter()
            .map(|reviewed| reviewed.hook.key.clone())
            .collect())
    }

    /// Undoes [`disable`](Self::disable), and lists the keys of the hooks that were off. It
    /// approves nothing.
    ///
    /// # Errors
    ///
    /// See [`TrustErrorKind`]. A hook that is disabled in the agent's own settings stays off.
    pub fn enable(&self, dir: impl AsRef<Path>, key: &str) -> Result<Vec<String>, TrustError> {
        let loaded = LoadedHooks::load(self, dir.as_ref())?;
        let mut enabled = pause::enable(&loaded, key)?;
        enabled.retain(|hook| hook.pause.is_some());
        Ok(enabled
            .iter()
            .map(|reviewed| reviewed.hook.key.clone())
            .collect())
    }
}

/// The hook that was shown, and the bytes of its component's file. These very bytes are compared
/// with the fingerprint, so the file is never read again.
fn find_shown<'a>(
    loaded: &'a LoadedHooks,
    key: &str,
    shown: &str,
) -> Result<(&'a ReviewedHook, Option<ComponentBytes>), TrustError> {
    let mut with_key: Vec<_> = loaded
        .review
        .hooks
        .iter()
        .filter(|reviewed| reviewed.hook.key == key)
        .collect();
    if with_key.is_empty() {
        return Err(loaded.no_such_hook(key));
    }
    // Two files of a layer can have the same entry, under the same key.
    with_key.sort_by_key(|hook| !hook.is_pending());
    for hook in with_key {
        if hook.state == TrustState::NotRequired {
            let message = format!("{key} needs no approval");
            return Err(TrustError::new(TrustErrorKind::NotAllowed, message));
        }
        let bytes = component_file(hook).map(component::read).transpose()?;
        if fingerprint(hook, bytes.as_ref().map(|bytes| bytes.digest)) == shown {
            return Ok((hook, bytes));
        }
    }
    let message = format!("{key} has changed since it was shown: review it again");
    Err(TrustError::new(TrustErrorKind::Changed, message))
}

/// The file that the hook's entry names, if it has an entry and that names a file.
fn component_file(hook: &ReviewedHook) -> Option<&Path> {
    match &hook.hook.wasm()?.source {
        ComponentSource::File(path) if hook.is_written() => Some(path),
        _ => None,
    }
}

fn fetched(
    loaded: &LoadedHooks,
    hook: &ReviewedHook,
    reference: &str,
) -> Result<ComponentBytes, TrustError> {
    let digest = loaded.expected_digest(hook);
    digest
        .and_then(|digest| loaded.stored_component(digest))
        .ok_or_else(|| {
            component::error(format!(
                "{reference} has not been downloaded: approve it with `hookbox trust`"
            ))
        })
}
