//! Judging the signature that a project's layer has now. Nothing is written here.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::accept::{Machine, Verified};
use super::history::History;
use super::overlay::Overlay;
use super::{SignedLayer, Signers, Standing};
use crate::config::{Config, Hook, HookboxLayer, Search, Source};
use crate::diagnostic::ConfigError;
use crate::signature::{Signature, Signer};
use crate::trust::format::TrustFile;
use crate::trust::review::{Review, ReviewedHook};
use crate::trust::store::Store;
use crate::trust::stored::StoredDefinition;

/// One layer as it was loaded.
pub(super) struct Loaded<'a> {
    layer: &'a HookboxLayer,
    pub hooks: Vec<&'a Hook>,
    config: &'a Config,
    pub machine: Machine<'a>,
}

impl Review {
    /// Adds what is signed to the records of `scope`, if that is a project's layer.
    pub(in crate::trust) fn open_signed(
        &mut self,
        scope: usize,
        config: &Config,
        search: &Search,
    ) -> Result<(), ConfigError> {
        let layer = self.scopes[scope].layer.as_ref();
        let Some(layer) = layer.filter(|it| it.source == Source::Project).cloned() else {
            return Ok(());
        };
        let history = match self.store_of(scope) {
            Some(store) => store.read_history(&layer.id)?,
            None => None,
        };
        let signature = Signature::read(&layer.dir);
        if history.is_none() && signature.is_none() {
            return Ok(());
        }
        let signers = Signers::read(self.store_of(scope), &config.trusted_signers)?;
        let history = history.unwrap_or_else(|| History::empty(&layer.id));
        let loaded = self.loaded(scope, &layer, config, search, &signers);
        let signed = SignedLayer::open(signature, history, &self.scopes[scope].file, &loaded);

        let scope = &mut self.scopes[scope];
        signed.overlay.lay_over(&mut scope.file);
        scope.signed = Some(signed);
        scope.signers = signers;
        Ok(())
    }

    pub(super) fn loaded<'a>(
        &'a self,
        scope: usize,
        layer: &'a Arc<HookboxLayer>,
        config: &'a Config,
        search: &'a Search,
        signers: &'a Signers,
    ) -> Loaded<'a> {
        let is_written_here = |it: &&ReviewedHook| it.scope == Some(scope) && it.is_written();
        let hooks = self.hooks.iter().filter(is_written_here);
        Loaded {
            layer,
            hooks: hooks.map(|reviewed| &reviewed.hook).collect(),
            config,
            machine: Machine {
                signers,
                store: self.store_of(scope),
                dirs: &search.dirs,
            },
        }
    }

    /// The store, unless it cannot be used for the hooks of `scope`.
    pub(super) fn store_of(&self, scope: usize) -> Option<&Store> {
        let is_usable = self.scopes[scope].no_store.is_none();
        self.store.as_ref().ok().filter(|_| is_usable)
    }

    /// Who signed [`Self::approved_version`]. `None` if the person approved that.
    pub fn signer_of(&self, hook: &ReviewedHook) -> Option<&Signer> {
        let fingerprint = self.approved_version(hook)?.signer.as_ref()?;
        self.scopes[hook.scope?].signers.find(fingerprint)
    }

    /// Whether a signature approves the hook as it is written, once its component is downloaded.
    pub fn awaits_download(&self, hook: &ReviewedHook) -> bool {
        let (Some(signed), Some(definition)) = (self.signed_layer(hook), &hook.hook.definition)
        else {
            return false;
        };
        let stored = || StoredDefinition::from(definition);
        hook.is_pending() && hook.is_written() && signed.overlay.awaits_download(&stored())
    }

    /// Whether a trusted signer has signed the hook's layer.
    pub fn is_in_signed_layer(&self, hook: &ReviewedHook) -> bool {
        self.signed_layer(hook)
            .is_some_and(|it| matches!(it.standing, Standing::Current | Standing::Older(_)))
    }

    pub(in crate::trust) fn signed_layer(&self, hook: &ReviewedHook) -> Option<&SignedLayer> {
        self.scopes[hook.scope?].signed.as_ref()
    }

    #[cfg(feature = "cli")]
    pub fn signed_layers(&self) -> impl Iterator<Item = &SignedLayer> {
        self.scopes.iter().filter_map(|scope| scope.signed.as_ref())
    }
}

impl SignedLayer {
    fn open(
        file: Option<Result<Signature, String>>,
        history: History,
        own: &TrustFile,
        loaded: &Loaded<'_>,
    ) -> Self {
        let mut signed = Self {
            dir: loaded.layer.dir.clone(),
            signature: None,
            standing: Standing::Missing,
            overlay: Overlay::default(),
            history,
            unsaved: None,
            returned: BTreeSet::new(),
            save_error: None,
            uncopied: HashMap::new(),
        };
        let mut older = None;
        match file {
            None => {}
            Some(Err(cause)) => signed.standing = Standing::Invalid(cause),
            Some(Ok(signature)) => {
                match signed.judge(&signature, own, loaded) {
                    Ok(verified) => older = verified,
                    Err(cause) => signed.standing = Standing::Invalid(cause),
                }
                signed.signature = Some(signature);
            }
        }
        if let Some(current) = signed.history.current_mut(loaded.machine.signers) {
            signed.returned = loaded.returned_policies(current, own);
            current.reinstate(&signed.returned);
            signed.overlay = Overlay::new(current, loaded.machine);
        }
        if let Some(older) = older {
            signed.add_from_older(older, own, loaded.machine);
        }
        signed
    }

    /// Sets the standing, and accepts a newer signature. Returns an older one that is genuine.
    fn judge(
        &mut self,
        signature: &Signature,
        own: &TrustFile,
        loaded: &Loaded<'_>,
    ) -> Result<Option<Verified>, String> {
        let standing = self.history.standing_of(signature, loaded.machine.signers);
        self.standing = standing.clone().unwrap_or(Standing::Current);
        match standing {
            None => {
                let verified = loaded.verify(signature, &self.history)?;
                self.history.record(&verified, own, loaded.machine);
                self.uncopied.clone_from(&verified.components);
                self.unsaved = Some(verified);
                Ok(None)
            }
            Some(Standing::Older(_)) => loaded.verify(signature, &self.history).map(Some),
            Some(_) => Ok(None),
        }
    }

    /// Approves those policies of an older signature that have no counterpart among today's. They
    /// run only while their entries are there, so their components are not copied.
    fn add_from_older(&mut self, mut older: Verified, own: &TrustFile, machine: Machine<'_>) {
        let mut today = own.clone();
        self.overlay.lay_over(&mut today);
        let running = today.records.iter().filter(|it| it.latest().is_some());
        let ids: HashSet<_> = running.map(|record| &record.id).collect();
        let current = self.history.current(machine.signers);
        let signed = current.into_iter().flat_map(|signing| &signing.policies);
        let names: HashSet<_> = signed.map(|policy| &policy.name).collect();
        for policy in &older.policies {
            if !ids.contains(&policy.id) && !names.contains(&policy.name) {
                self.overlay.add(policy, machine);
            }
        }
        self.uncopied = std::mem::take(&mut older.components);
        if !self.history.verified.contains(&older.signature.digest) {
            self.unsaved = Some(older);
        }
    }
}

impl Loaded<'_> {
    /// Checks that `signature` is genuine, and that the layer is exactly what was signed.
    pub fn verify(&self, signature: &Signature, history: &History) -> Result<Verified, String> {
        let (statement, dir) = (&signature.statement, &self.layer.dir);
        if let Some(change) = statement.changed_file(&self.config.files_in(dir)) {
            return Err(change);
        }
        // An entry that this release cannot read would look as if the signer had removed it.
        if self.config.errors().any(|it| it.file().starts_with(dir)) {
            return Err("a file of its layer has an error".into());
        }
        if !history.verified.contains(&signature.digest) {
            signature.verify()?;
        }
        match statement.changed_component(dir, self.machine.dirs.cache.as_deref()) {
            Some(change) => Err(change),
            None => Ok(Verified::new(signature, &self.hooks, self.machine)),
        }
    }
}
