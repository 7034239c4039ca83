//! Recording what a person decided.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{io, ptr};

use super::format::{ApprovedVersion, Pause, Record, TrustFile};
use super::lock::Lock;
use super::matching::{Candidate, match_records, stamp};
use super::review::{Review, ReviewedHook};
use super::store::NoStore;
use crate::diagnostic::ConfigError;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files;

#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// With the component's bytes as they were reviewed. Packs, commands and MCP hooks have none.
    Approve(Option<ComponentBytes>),
    /// Stops an approved copy from running without its entry.
    Retire,
    /// Until that time, or else until it is enabled.
    Disable(Option<SystemTime>),
    Enable,
}

/// A component's bytes, read once, so that the bytes that are approved are those that were shown.
#[derive(Clone, Debug)]
pub(crate) struct ComponentBytes {
    pub bytes: Arc<[u8]>,
    pub digest: Digest,
    /// The [`stamp`] of their file, if it was the same before and after the file was read.
    pub stamp: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommitError {
    #[error(transparent)]
    NoStore(#[from] NoStore),
    #[error(transparent)]
    File(#[from] ConfigError),
}

impl ComponentBytes {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            digest: Digest::of(&bytes),
            bytes: bytes.into(),
            stamp: None,
        }
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        let before = stamp(path);
        let mut component = Self::new(files::read(path, MAX_COMPONENT_BYTES)?);
        if stamp(path) == before {
            component.stamp = before;
        }
        Ok(component)
    }
}

impl Review {
    pub fn lock(&self) -> Result<Lock, CommitError> {
        Ok(self.store.clone()?.lock()?)
    }

    /// Records `changes` to hooks of this review. The store is read again, because others may have
    /// written to it while a person was deciding. The configuration is not read again.
    pub fn commit(
        &self,
        changes: &[(&ReviewedHook, Change)],
        lock: &Lock,
    ) -> Result<(), CommitError> {
        let store = self.store.clone()?;
        let (mut changed_files, mut overruled) = (Vec::new(), Vec::new());
        for (index, scope) in self.scopes.iter().enumerate() {
            let changes: Vec<_> = changes
                .iter()
                .filter(|(hook, _)| hook.scope == Some(index))
                .collect();
            if changes.is_empty() {
                continue;
            }
            if let Some(no_store) = &scope.no_store {
                return Err(no_store.clone().into());
            }
            let before = store.read(&scope.file.layer)?;
            let mut file = before.clone();
            let mut records = match &scope.signed {
                None => self.record_indexes(index, &file),
                Some(signed) => {
                    signed.overlay.make_room(&mut file);
                    let mut with_signed = file.clone();
                    signed.overlay.lay_over(&mut with_signed);
                    self.record_indexes(index, &with_signed)
                }
            };
            let mut decided = Vec::new();
            for (hook, change) in changes {
                let record = *records.entry(ptr::from_ref(*hook)).or_insert_with(|| {
                    file.records.push(Record::default());
                    file.records.len() - 1
                });
                let record = &mut file.records[record];
                let candidate = Candidate::new(&hook.hook, None);
                change.apply_to(record, &candidate);
                // A command or MCP hook may have moved in its file.
                if hook.is_written() {
                    record.id = candidate.id;
                }
                if matches!(change, Change::Approve(_) | Change::Retire) {
                    decided.push(record.id.clone());
                }
                // The bytes are stored first, so that no record ever names a missing copy.
                if let Change::Approve(Some(component)) = change {
                    store.save_component(component.digest, &component.bytes)?;
                }
            }
            if scope.signed.is_some() {
                overruled.push((&scope.file.layer, decided));
            }
            if file != before {
                changed_files.push(file);
            }
        }
        for file in &changed_files {
            store.write(file, lock)?;
        }
        for (layer, ids) in overruled {
            store.overrule_signatures(layer, &ids, lock)?;
        }
        let scopes: HashSet<_> = changes.iter().filter_map(|(hook, _)| hook.scope).collect();
        store.remember_folders(
            scopes
                .iter()
                .filter_map(|&scope| self.scopes[scope].layer.as_ref()),
        );
        Ok(())
    }

    /// Retires the command and MCP guards whose entries were deleted. They do not run, but would
    /// again if their file broke, because then a deleted entry looks like an unreadable one.
    #[cfg(feature = "cli")]
    pub fn retire_deleted_guards(&self) -> Result<(), CommitError> {
        for scope in self.scopes.iter().filter(|scope| !scope.deleted.is_empty()) {
            let (store, lock) = (self.store.clone()?, self.lock()?);
            let mut file = store.read(&scope.file.layer)?;
            for &index in &scope.deleted {
                // Somebody else may have approved it again meanwhile.
                if let Some(record) = file.records.get_mut(index)
                    && *record == scope.file.records[index]
                {
                    record.retired = true;
                }
            }
            store.write(&file, &lock)?;
        }
        Ok(())
    }

    /// The record in `file` of each hook in `scope` that has one. Keys are not always unique, so a
    /// hook is identified by its address.
    fn record_indexes(
        &self,
        scope: usize,
        file: &TrustFile,
    ) -> HashMap<*const ReviewedHook, usize> {
        let (written, missing): (Vec<_>, Vec<_>) = self
            .hooks
            .iter()
            .filter(|hook| hook.scope == Some(scope))
            .partition(|hook| hook.is_written());
        let hooks = written.iter().map(|reviewed| &reviewed.hook);
        let matches = match_records(hooks, &file.records, self.cache.as_deref());

        let mut records = HashMap::new();
        for (hook, matched) in written.into_iter().zip(matches) {
            if let Some(matched) = matched {
                records.insert(ptr::from_ref(hook), matched.record);
            }
        }
        // A hook without an entry was restored from its record. Stored records never move, but the
        // record of a signed policy may only now have been given its place.
        for hook in missing {
            let Some(matched) = &hook.matched else {
                continue;
            };
            let id = &self.scopes[scope].file.records[matched.record].id;
            let index = match file.records.get(matched.record) {
                Some(record) if record.id == *id => Some(matched.record),
                _ => file.records.iter().position(|record| record.id == *id),
            };
            records.extend(index.map(|index| (ptr::from_ref(hook), index)));
        }
        records
    }
}

impl Change {
    fn apply_to(&self, record: &mut Record, hook: &Candidate<'_>) {
        match self {
            Self::Approve(component) => {
                if let Some(definition) = &hook.definition {
                    let component = component.as_ref();
                    record.approve(ApprovedVersion {
                        definition: definition.clone(),
                        hash: hook.hash(),
                        content: component.map(|bytes| bytes.digest).or(hook.plugin_digest()),
                        stamp: component.and_then(|bytes| bytes.stamp.clone()),
                        signer: None,
                    });
                }
            }
            Self::Retire => record.retired = true,
            Self::Disable(end) => record.disabled = Some(Pause::new(*end, hook.hash())),
            Self::Enable => record.disabled = None,
        }
    }
}
