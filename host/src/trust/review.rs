//! Every hook, with what the trust store says about it. Running hooks and the commands that change
//! trust both start here, so they cannot disagree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format::{ApprovedVersion, Pause, TrustFile};
use super::matching::{Match, match_records};
use super::signed::{SignedLayer, Signers};
use super::store::{NoStore, Store};
use crate::config::{Approved, Config, Hook, HookboxLayer, Owner, Search, Source, Trust};
use crate::diagnostic::ConfigError;

#[derive(Debug)]
pub(crate) struct Review {
    /// In configuration order. A removed entry comes after the others of its layer.
    pub hooks: Vec<ReviewedHook>,
    pub store: Result<Store, NoStore>,
    /// The first of the store's files that could not be read.
    pub store_error: Option<ConfigError>,
    /// Where the agent's own settings disable hooks, as words for a message.
    pub agent_disable_setting: &'static str,
    pub(super) scopes: Vec<Scope>,
    pub(super) cache: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct ReviewedHook {
    /// As it is written, or as it was last approved if its entry is missing.
    pub hook: Hook,
    pub state: TrustState,
    /// From `hookbox disable`, and not over yet.
    pub pause: Option<Pause>,
    /// An index into [`Review::scopes`]. `None` for a hook that needs no approval.
    pub(super) scope: Option<usize>,
    /// Its record in that scope's file.
    pub(super) matched: Option<Match>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TrustState {
    /// The store does not decide: the hook is an administrator's or the caller's, or its agent
    /// trusts the whole file.
    NotRequired,
    /// Approved exactly as it is, in hookbox, by a signature or in its agent.
    Approved,
    /// Never approved.
    New,
    /// Its entry or its component differs from every approved version.
    Changed,
    /// Approved once, but the component's file cannot be read, for this reason.
    ComponentUnreadable(String),
    /// An approved component whose entry is missing from its layer.
    Removed,
    /// An approved component or guard whose entry was not found, in a layer with a broken file.
    InBrokenFile,
}

/// The hooks that share one file of the store: those of a layer or of a plugin.
#[derive(Debug)]
pub(super) struct Scope {
    /// The person's approvals, with those of signatures laid over them.
    pub file: TrustFile,
    pub signed: Option<SignedLayer>,
    /// Read only if the layer is signed.
    pub signers: Signers,
    /// Only hookbox's own layers can hold components, whose approved copies outlive their entries.
    pub layer: Option<Arc<HookboxLayer>>,
    /// The records of command and MCP guards whose entries were deleted.
    pub deleted: Vec<usize>,
    /// Why the store cannot be used for these hooks.
    pub no_store: Option<NoStore>,
}

impl ReviewedHook {
    /// Whether its entry is in a file that was read.
    pub fn is_written(&self) -> bool {
        !matches!(self.state, TrustState::Removed | TrustState::InBrokenFile)
    }

    /// Whether it waits for a person's decision.
    pub fn is_pending(&self) -> bool {
        !matches!(self.state, TrustState::NotRequired | TrustState::Approved)
    }

    /// The layer that it is in, if that is one of hookbox's own.
    pub fn layer(&self) -> Option<&Arc<HookboxLayer>> {
        match &self.hook.owner {
            Owner::Hookbox(layer) => Some(layer),
            _ => None,
        }
    }
}

impl Review {
    /// Takes the hooks out of `config`. A new signature applies at once, but is stored only by
    /// [`Self::save_signatures`].
    pub fn new(config: &mut Config, search: &Search) -> Self {
        let mut review = Self {
            hooks: Vec::with_capacity(config.hooks.len()),
            store: Store::find(config, search),
            store_error: None,
            agent_disable_setting: search
                .agent_discovery
                .and_then(|agent| agent.disable_setting())
                .unwrap_or("the agent's own settings"),
            scopes: Vec::new(),
            cache: search.dirs.cache.clone(),
        };
        // A layer that has lost all its hooks may still have approved copies.
        for layer in config
            .layers
            .iter()
            .filter(|layer| layer.source != Source::Managed)
        {
            let scope = review.open_scope(&layer.id, layer.source, &layer.dir);
            review.scopes[scope].layer = Some(Arc::clone(layer));
        }
        for hook in std::mem::take(&mut config.hooks) {
            review.add_configured(hook);
        }
        for scope in 0..review.scopes.len() {
            if review.store_error.is_none() {
                review.store_error = review.open_signed(scope, config, search).err();
            }
            if !review.scopes[scope].file.records.is_empty() {
                review.compare_with_records(scope);
                review.add_missing(scope, config);
            }
        }
        review
    }

    /// The approved version that the hook is, or else the one that was approved last.
    pub fn approved_version(&self, hook: &ReviewedHook) -> Option<&ApprovedVersion> {
        let matched = hook.matched.as_ref()?;
        let record = &self.scopes[hook.scope?].file.records[matched.record];
        match matched.version {
            Some(version) => record.approved.get(version),
            None => record.latest(),
        }
    }

    /// The store's copy of the component of [`Self::approved_version`].
    pub fn approved_copy(&self, hook: &ReviewedHook) -> Option<Approved> {
        hook.hook.wasm()?;
        let digest = self.approved_version(hook)?.content?;
        let signed = self.signed_layer(hook);
        let path = match signed.and_then(|signed| signed.uncopied.get(&digest)) {
            Some(projects_file) => projects_file.clone(),
            None => self.store.as_ref().ok()?.component_file(digest),
        };
        Some(Approved { path, digest })
    }

    /// Whether an entry for this built-in pack was ever approved in `layer`, even one since removed.
    #[cfg(feature = "cli")]
    pub fn has_ever_approved_pack(&self, layer: &HookboxLayer, pack: &str) -> bool {
        let scopes = self.scopes.iter().filter(|it| it.file.layer == layer.id);
        let records = scopes.flat_map(|scope| &scope.file.records);
        records
            .flat_map(|record| &record.approved)
            .filter_map(|version| version.definition.handler.get("pack"))
            .any(|approved| approved == pack)
    }

    /// Why the hook cannot be approved or disabled from here.
    pub fn no_store(&self, hook: &ReviewedHook) -> Option<&NoStore> {
        self.scopes[hook.scope?].no_store.as_ref()
    }

    /// Adds a hook with the state that it has before the store is consulted.
    fn add_configured(&mut self, hook: Hook) {
        let scope = self.scope_of(&hook);
        let state = match (scope, hook.trust) {
            (None, _) => TrustState::NotRequired,
            (Some(_), Trust::Managed | Trust::Trusted) => TrustState::Approved,
            (Some(_), Trust::Modified) => TrustState::Changed,
            (Some(_), Trust::Untrusted) => TrustState::New,
        };
        self.hooks.push(ReviewedHook {
            hook,
            state,
            pause: None,
            scope,
            matched: None,
        });
    }

    fn scope_of(&mut self, hook: &Hook) -> Option<usize> {
        if hook.trust == Trust::Managed {
            return None;
        }
        let dir = hook.origin.file().parent().unwrap_or(Path::new(""));
        let source = hook.source;
        match &hook.owner {
            Owner::Adapter | Owner::Other => None,
            Owner::Hookbox(layer) => Some(self.open_scope(&layer.id, source, &layer.dir)),
            Owner::Agent(agent) => {
                Some(self.open_scope(&format!("{agent}:{}", dir.display()), source, dir))
            }
            Owner::Plugin(plugin) => {
                Some(self.open_scope(&format!("plugin:{}", plugin.id), source, dir))
            }
        }
    }

    /// Reads the store's file for `id`, unless it has been read already. A file that cannot be used
    /// approves nothing.
    fn open_scope(&mut self, id: &str, source: Source, dir: &Path) -> usize {
        if let Some(open) = self.scopes.iter().rposition(|scope| scope.file.layer == id) {
            return open;
        }
        let mut store = self.store.as_ref().map_err(NoStore::clone);
        if let (Source::Project, Some(project)) = (source, dir.parent()) {
            store = store.and_then(|store| store.outside(project));
        }
        let mut scope = Scope {
            file: TrustFile::empty(id),
            signed: None,
            signers: Signers::default(),
            layer: None,
            deleted: Vec::new(),
            no_store: None,
        };
        match store.map(|store| store.read(id)) {
            Ok(Ok(file)) => scope.file = file,
            Ok(Err(error)) => {
                self.store_error.get_or_insert(error);
            }
            Err(no_store) => scope.no_store = Some(no_store),
        }
        self.scopes.push(scope);
        self.scopes.len() - 1
    }

    /// Sets the state and the pause of each hook in `scope` that has a record.
    fn compare_with_records(&mut self, scope: usize) {
        let records = &self.scopes[scope].file.records;
        let in_scope: Vec<_> = self
            .hooks
            .iter_mut()
            .filter(|hook| hook.scope == Some(scope))
            .collect();
        let hooks = in_scope.iter().map(|reviewed| &reviewed.hook);
        let matches = match_records(hooks, records, self.cache.as_deref());

        for (hook, matched) in in_scope.into_iter().zip(matches) {
            let Some(matched) = matched else { continue };
            let record = &records[matched.record];
            // An approval in the hook's own agent holds whatever the record says.
            if matched.version.is_some() || hook.state == TrustState::Approved {
                hook.state = TrustState::Approved;
            } else if record.latest().is_some() {
                hook.state = match &matched.read_error {
                    Some(error) => TrustState::ComponentUnreadable(error.clone()),
                    None => TrustState::Changed,
                };
            }
            hook.pause = record.active_pause();
            hook.matched = Some(matched);
        }
    }
}
