//! Storing what signatures have changed, and what the person has decided about signed policies.

use std::time::Duration;

use super::accept::{Accepted, Machine, Verified};
use super::history::History;
#[cfg(feature = "cli")]
use super::{Edition, Standing};
use crate::config::Search;
#[cfg(feature = "cli")]
use crate::config::{Config, HookboxLayer};
use crate::diagnostic::ConfigError;
use crate::trust::change::{CommitError, ComponentBytes};
use crate::trust::format::TrustFile;
use crate::trust::lock::Lock;
use crate::trust::review::Review;
use crate::trust::store::Store;

/// A call waits no longer than this for another writer. The signature applies to it either way.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(5);

impl Review {
    /// Stores the signatures that this review was the first to verify, and returns those that took
    /// effect. Of several processes that find the same one, only one gets it here.
    ///
    /// A failure is reported by [`Self::signature_warnings`]. The caller must not hold the lock.
    pub fn save_signatures(&mut self, search: &Search) -> Vec<Accepted> {
        let mut accepted = Vec::new();
        for scope in 0..self.scopes.len() {
            if let Err(error) = self.save_reinstated(scope)
                && let Some(signed) = &mut self.scopes[scope].signed
            {
                signed.save_error = Some(error.to_string());
            }
            let signed = self.scopes[scope].signed.as_mut();
            let Some(verified) = signed.and_then(|signed| signed.unsaved.take()) else {
                continue;
            };
            let saved = self.save(scope, &verified, search, History::record);
            let Some(signed) = &mut self.scopes[scope].signed else {
                continue;
            };
            match saved {
                Ok(change) => {
                    let is_copied = |digest: &_| verified.components.contains_key(digest);
                    signed.uncopied.retain(|digest, _| !is_copied(digest));
                    accepted.extend(change);
                }
                Err(error) => signed.save_error = Some(error.to_string()),
            }
        }
        accepted
    }

    fn save_reinstated(&self, scope: usize) -> Result<(), CommitError> {
        let scope = &self.scopes[scope];
        let Some(signed) = scope.signed.as_ref().filter(|it| !it.returned.is_empty()) else {
            return Ok(());
        };
        let store = self.store.clone()?;
        let lock = store.lock_within(MAX_LOCK_WAIT)?;
        let reinstate = |history: &mut History| {
            if let Some(current) = history.current_mut(&scope.signers) {
                current.reinstate(&signed.returned);
            }
        };
        Ok(store.change_history(&scope.file.layer, &lock, reinstate)?)
    }

    fn save<T>(
        &self,
        scope: usize,
        verified: &Verified,
        search: &Search,
        change: impl FnOnce(&mut History, &Verified, &TrustFile, Machine<'_>) -> T,
    ) -> Result<T, CommitError> {
        let scope = &self.scopes[scope];
        if let Some(no_store) = &scope.no_store {
            return Err(no_store.clone().into());
        }
        let store = self.store.clone()?;
        let lock = store.lock_within(MAX_LOCK_WAIT)?;
        // The bytes are stored first, so that no approval ever names a missing copy.
        for (&digest, file) in &verified.components {
            let component = ComponentBytes::read(file);
            let component = component.map_err(|error| ConfigError::unreadable(file, error))?;
            if component.digest != digest {
                let cause = "it changed while it was being read";
                return Err(ConfigError::unreadable(file, cause).into());
            }
            store.save_component(digest, &component.bytes)?;
        }
        let layer = &scope.file.layer;
        let own = store.read(layer)?;
        // This file is how a folder is known to have approvals, when it moves or `.git` changes.
        if Store::layer_file_in(&search.dirs, layer).is_some_and(|file| !file.exists()) {
            store.write(&own, &lock)?;
        }
        let machine = Machine {
            signers: &scope.signers,
            store: Some(&store),
            dirs: &search.dirs,
        };
        let change = |history: &mut History| change(history, verified, &own, machine);
        let result = store.change_history(layer, &lock, change)?;
        store.remember_folders(&scope.layer);
        Ok(result)
    }
}

#[cfg(feature = "cli")]
impl Review {
    /// Accepts each signature that was refused only for its id or its time.
    pub fn accept_refused_signatures(
        &self,
        config: &Config,
        search: &Search,
    ) -> Result<Vec<Accepted>, CommitError> {
        let mut accepted = Vec::new();
        for (index, scope) in self.scopes.iter().enumerate() {
            if let (Some(layer), Some(signed)) = (&scope.layer, &scope.signed)
                && let Some(signature) = &signed.signature
                && matches!(signed.standing, Standing::OtherId | Standing::Older(_))
            {
                let loaded = self.loaded(index, layer, config, search, &scope.signers);
                let verified = loaded.verify(signature, &signed.history).map_err(|cause| {
                    let message = format!("this signature approves nothing, because {cause}");
                    ConfigError::new(&signed.file(), None, message)
                })?;
                accepted.push(self.save(index, &verified, search, History::accept)?);
            }
        }
        Ok(accepted)
    }

    /// The latest signature of `layer` that this clone has made or accepted.
    pub fn last_edition(&self, layer: &HookboxLayer) -> Option<Edition> {
        let scope = self.scopes.iter().find(|it| it.file.layer == layer.id)?;
        let history = &scope.signed.as_ref()?.history;
        let accepted = history.id.clone().zip(history.signings.last());
        let accepted = accepted.map(|(id, signing)| Edition {
            id,
            time: signing.time,
        });
        let editions = history.signed_here.clone().into_iter().chain(accepted);
        editions.max_by_key(|edition| edition.time)
    }

    /// Notes what `hookbox sign` has made, so that the next signing can follow it even if the
    /// signature's file is lost.
    pub fn remember_signing(
        &self,
        layer: &HookboxLayer,
        edition: Edition,
    ) -> Result<(), CommitError> {
        let (store, lock) = (self.store.clone()?, self.lock()?);
        let remember = |history: &mut History| history.signed_here = Some(edition);
        Ok(store.change_history(&layer.id, &lock, remember)?)
    }
}

impl Store {
    /// Notes that the person has approved or retired the policies with these `ids`.
    pub(in crate::trust) fn overrule_signatures(
        &self,
        layer: &str,
        ids: &[String],
        lock: &Lock,
    ) -> Result<(), ConfigError> {
        self.change_history(layer, lock, |history| {
            for signing in &mut history.signings {
                let signed = signing.policies.iter().map(|policy| &policy.id);
                let affected = signed.chain(&signing.removed).filter(|id| ids.contains(id));
                signing.overruled.extend(affected.cloned());
                signing.reinstated.retain(|id| !ids.contains(id));
            }
        })
    }
}
