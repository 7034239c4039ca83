//! Every hook beside what the store says of it. Running hooks and the commands that change trust
//! both start here, so they cannot disagree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ledger::{Ledger, Pause, Version};
use super::pairing::{Pair, Subject, pair};
use super::store::{NoStore, Store};
use crate::config::{Approved, Config, ConfigError, Hook, OwnLayer, Owner, Search, Source, Trust};

#[derive(Debug)]
pub(crate) struct Review {
    /// In configuration order. An entry that has gone comes after the others of its layer.
    pub items: Vec<Item>,
    /// The first of the store's files that could not be read.
    pub damage: Option<ConfigError>,
    pub store: Result<Store, NoStore>,
    pub(super) scopes: Vec<Scope>,
    pub(super) cache: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Item {
    /// As written, or as last approved where the entry has gone.
    pub hook: Hook,
    pub standing: Standing,
    /// From `hookbox disable`, and not over yet.
    pub pause: Option<Pause>,
    pub(super) scope: Option<usize>,
    pub(super) pair: Option<Pair>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// The store has no say: the hook is an administrator's, the caller's or AX Code's.
    Settled,
    /// Here or in Codex.
    Approved,
    New,
    Changed,
    /// The component's file cannot be read, for this reason.
    Unreadable(String),
    /// The entry is no longer in its layer.
    Gone,
    /// The entry cannot be seen, as a file of its layer is broken.
    Hidden,
}

/// The hooks that share a file in the store.
#[derive(Debug)]
pub(super) struct Scope {
    pub ledger: Ledger,
    layer: Option<Arc<OwnLayer>>,
    pub refusal: Option<NoStore>,
}

impl Item {
    /// Whether the entry is in a file that was read.
    pub fn is_written(&self) -> bool {
        !matches!(self.standing, Standing::Gone | Standing::Hidden)
    }
}

impl Review {
    /// Takes the hooks out of `config`.
    pub fn new(config: &mut Config, search: &Search) -> Self {
        super::codex::apply(config);
        let mut review = Self {
            items: Vec::with_capacity(config.hooks.len()),
            damage: None,
            store: Store::find(config, search),
            scopes: Vec::new(),
            cache: search.dirs.cache.clone(),
        };
        for layer in (config.layers.iter()).filter(|layer| layer.source != Source::Managed) {
            let scope = review.open_scope(&layer.id, layer.source, &layer.dir);
            review.scopes[scope].layer = Some(Arc::clone(layer));
        }
        for hook in std::mem::take(&mut config.hooks) {
            let scope = review.scope_of(&hook);
            let standing = match hook.trust {
                _ if scope.is_none() => Standing::Settled,
                Trust::Managed | Trust::Trusted => Standing::Approved,
                Trust::Modified => Standing::Changed,
                Trust::Untrusted => Standing::New,
            };
            review.items.push(Item {
                hook,
                standing,
                pause: None,
                scope,
                pair: None,
            });
        }
        for scope in 0..review.scopes.len() {
            if !review.scopes[scope].ledger.hooks.is_empty() {
                review.judge(scope);
                review.add_missing(scope, &config.broken);
            }
        }
        review
    }

    fn scope_of(&mut self, hook: &Hook) -> Option<usize> {
        let dir = hook.origin.file().parent().unwrap_or(Path::new(""));
        Some(match &hook.owner {
            _ if hook.trust == Trust::Managed => return None,
            Owner::AxCode | Owner::Other => return None,
            Owner::Hookbox(layer) => self.open_scope(&layer.id, hook.source, &layer.dir),
            Owner::Codex => self.open_scope(&format!("codex:{}", dir.display()), hook.source, dir),
            Owner::Plugin(it) => self.open_scope(&format!("plugin:{}", it.id), hook.source, dir),
        })
    }

    fn open_scope(&mut self, id: &str, source: Source, dir: &Path) -> usize {
        if let Some(known) = self.scopes.iter().rposition(|it| it.ledger.layer == id) {
            return known;
        }
        let store = self.store.as_ref().map_err(Clone::clone);
        let store = match dir.parent() {
            Some(project) if source == Source::Project => store.and_then(|it| it.outside(project)),
            _ => store,
        };
        let ledger = store.as_ref().ok().and_then(|store| {
            let note = |error| _ = self.damage.get_or_insert(error);
            store.read(id).map_err(note).ok()
        });
        self.scopes.push(Scope {
            ledger: ledger.unwrap_or_else(|| Ledger::empty(id)),
            layer: None,
            refusal: store.err(),
        });
        self.scopes.len() - 1
    }

    /// The scope's hooks that are written in a file, by their places in `items`.
    pub(super) fn subjects(&self, scope: usize) -> (Vec<usize>, Vec<Subject<'_>>) {
        (self.items.iter().enumerate())
            .filter(|(_, item)| item.scope == Some(scope) && item.is_written())
            .map(|(place, item)| (place, Subject::new(&item.hook, self.cache.as_deref())))
            .unzip()
    }

    fn judge(&mut self, scope: usize) {
        let ledger = &self.scopes[scope].ledger;
        let (places, subjects) = self.subjects(scope);
        let pairs = pair(&subjects, ledger)
            .into_iter()
            .zip(&subjects)
            .zip(places);
        let verdicts: Vec<_> = (pairs.filter_map(|((pair, subject), place)| {
            let record = &ledger.hooks[pair?.record];
            let standing = match (pair?.version, record.latest()) {
                (Some(_), _) => Some(Standing::Approved),
                (None, None) => None,
                _ => Some((subject.unreadable()).map_or(Standing::Changed, Standing::Unreadable)),
            };
            Some((place, pair, standing, record.disabled.filter(Pause::is_on)))
        }))
        .collect();
        for (place, pair, standing, pause) in verdicts {
            let item = &mut self.items[place];
            (item.pair, item.pause) = (pair, pause);
            if let Some(standing) = standing.filter(|_| item.standing != Standing::Approved) {
                item.standing = standing;
            }
        }
    }

    /// Adds the approved components that no entry accounts for.
    fn add_missing(&mut self, scope: usize, broken: &[ConfigError]) {
        let Scope { ledger, layer, .. } = &self.scopes[scope];
        let Some(layer) = layer else { return };
        let mut seen = vec![false; ledger.hooks.len()];
        for item in self.items.iter().filter(|item| item.scope == Some(scope)) {
            item.pair.into_iter().for_each(|it| seen[it.record] = true);
        }
        let is_broken = broken.iter().any(|it| it.file().starts_with(&layer.dir));
        let mut missing = Vec::new();
        for (index, record) in ledger.hooks.iter().enumerate() {
            let is_lost = |version: &&Version| !seen[index] && version.hash.is_none();
            let Some(version) = record.latest().filter(is_lost) else {
                continue;
            };
            match self.revive(layer, version) {
                Ok(hook) => missing.push(Item {
                    hook,
                    standing: if is_broken {
                        Standing::Hidden
                    } else {
                        Standing::Gone
                    },
                    pause: record.disabled.filter(Pause::is_on),
                    scope: Some(scope),
                    pair: Some(Pair {
                        record: index,
                        version: None,
                    }),
                }),
                Err(error) => _ = self.damage.get_or_insert(error),
            }
        }
        if missing.is_empty() {
            return;
        }
        let mut keys: HashSet<_> = self.items.iter().map(|it| it.hook.key.clone()).collect();
        for Item { hook, .. } in &mut missing {
            let (key, mut count) = (hook.key.clone(), 1);
            while !keys.insert(hook.key.clone()) {
                count += 1;
                hook.key = format!("{key}:{count}");
            }
        }
        // Scopes were opened in the order of hookbox's layers, which come before supplied ones.
        let is_later = |item: &Item| match (&item.hook.owner, item.scope) {
            (Owner::Hookbox(_), Some(other)) => other > scope,
            _ => item.hook.source == Source::Supplied,
        };
        let last_own = self.items.iter().rposition(|it| it.scope == Some(scope));
        let place = (last_own.map(|last| last + 1))
            .or_else(|| self.items.iter().position(is_later))
            .unwrap_or(self.items.len());
        self.items.splice(place..place, missing);
    }

    /// The hook that `version` was.
    pub(super) fn revive(
        &self,
        layer: &Arc<OwnLayer>,
        version: &Version,
    ) -> Result<Hook, ConfigError> {
        (layer.hook(version.definition.clone())).map_err(|error| match &self.store {
            Ok(store) => store.damaged(&layer.id, &error.to_string()),
            Err(_) => error,
        })
    }

    /// The approved version that the hook is, or else the one that it last was.
    pub fn version(&self, item: &Item) -> Option<&Version> {
        let (scope, pair) = (&self.scopes[item.scope?], item.pair?);
        let record = &scope.ledger.hooks[pair.record];
        (pair.version).map_or(record.latest(), |index| record.approved.get(index))
    }

    /// The store's copy of the bytes of [`Self::version`].
    pub fn copy(&self, item: &Item) -> Option<Approved> {
        let digest = item.hook.wasm().and(self.version(item))?.content?;
        let path = self.store.as_ref().ok()?.component_file(digest);
        Some(Approved { path, digest })
    }

    /// Why the hook cannot be approved or disabled from here.
    pub fn refusal(&self, item: &Item) -> Option<&NoStore> {
        self.scopes[item.scope?].refusal.as_ref()
    }
}
