//! Recognizing a folder whose hooks were approved, after it has moved or git's files have changed.
//!
//! A record is filed under the folder's inode number, which a rename keeps. The system reuses those
//! numbers, so the record also notes the inode and status-change time of a few files in the folder.
//! No program can choose these, so a clone or a copy never passes for the original.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::signed::Signers;
use super::store::{LAYERS_DIR, Store};
use crate::config::{
    Config, HookboxLayer, KnownLayers, Owner, Search, Source, Trust, possible_ids,
};
use crate::dirs::Dirs;
use crate::signature::{Signature, Signer};
use crate::{files, platform};

const FORMAT_VERSION: u64 = 1;
const MAX_RECORD_BYTES: usize = 16 * 1024;

/// One unchanged file is enough, and these rarely all change at once.
const PROJECT_FILES: [&str; 4] = [
    ".hookbox",
    ".hookbox/config.toml",
    ".hookbox/hooks.json",
    ".git/description",
];

/// In a linked worktree this file stays as it is. As a directory it changes all the time.
const WORKTREE_POINTER: &str = ".git";

/// The store's lock is created once, and never written to.
const STORE_FILES: [&str; 1] = ["lock"];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct FolderRecord {
    version: u64,
    /// The id of the folder's layer. For the store's own folder, its path.
    id: String,
    /// The [`platform::file_version`] of each file, by its path in the folder.
    files: BTreeMap<String, String>,
}

impl FolderRecord {
    fn new<'a>(folder: &Path, id: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        let files = names
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), file_version(folder, name)?)))
            .collect();
        Self {
            version: FORMAT_VERSION,
            id: id.to_owned(),
            files,
        }
    }

    fn describes(&self, folder: &Path) -> bool {
        self.files
            .iter()
            .any(|(name, version)| file_version(folder, name).as_ref() == Some(version))
    }
}

fn file_version(folder: &Path, name: &str) -> Option<String> {
    // The links of a clone could lead to the files of an approved project.
    let path = folder.join(name);
    if path.parent()? != folder && path.parent()?.is_symlink() {
        return None;
    }
    Some(platform::file_version(&path.symlink_metadata().ok()?))
}

/// Answers the configuration's questions from the user's store.
#[derive(Debug)]
pub(crate) struct LayersInStore;

impl KnownLayers for LayersInStore {
    fn has(&self, dirs: &Dirs, id: &str) -> bool {
        Store::layer_file_in(dirs, id).is_some_and(|file| file.exists())
    }

    fn has_any_project(&self, dirs: &Dirs) -> bool {
        Store::of(dirs).is_ok_and(|store| store.dir.join(LAYERS_DIR).exists())
    }

    fn is_signed(&self, dirs: &Dirs, dir: &Path, managed: &[Signer]) -> bool {
        let Some(Ok(signature)) = Signature::read(dir) else {
            return false;
        };
        let signers = Signers::read(Store::of(dirs).ok().as_ref(), managed);
        signers.is_ok_and(|signers| signers.has(signature.signer.fingerprint()))
            && signature.verify().is_ok()
    }

    fn id_of_folder(&self, dirs: &Dirs, folder: &Path) -> Option<String> {
        let record = read(dirs.state.as_deref()?, folder)?;
        let is_same = record.describes(folder) || possible_ids(folder).any(|id| id == record.id);
        (is_same && self.has(dirs, &record.id)).then_some(record.id)
    }
}

/// Keeps the records current for each layer of `config` that has an approved hook. That also covers
/// a new worktree, in which nobody has run `hookbox trust`.
pub(crate) fn remember_folders(config: &Config, search: &Search) {
    let has_approved_hook = |layer: &&Arc<HookboxLayer>| {
        config.hooks.iter().any(|hook| {
            matches!(hook.trust, Trust::Trusted | Trust::Modified)
                && matches!(&hook.owner, Owner::Hookbox(owner) if Arc::ptr_eq(owner, layer))
        })
    };
    let layers: Vec<_> = config.layers.iter().filter(has_approved_hook).collect();
    if !layers.is_empty()
        && let Ok(store) = Store::of(&search.dirs)
    {
        store.remember_folders(layers);
    }
}

impl Store {
    /// Notes which folders the store and `layers` are in, unless that is noted already.
    pub(super) fn remember_folders<'a>(
        &self,
        layers: impl IntoIterator<Item = &'a Arc<HookboxLayer>>,
    ) {
        let own = FolderRecord::new(&self.dir, &self.real_dir.to_string_lossy(), STORE_FILES);
        self.remember(&self.dir, &own);
        for layer in layers {
            if let (Source::Project, Some(folder)) = (layer.source, layer.dir.parent()) {
                let pointer = Some(WORKTREE_POINTER).filter(|name| folder.join(name).is_file());
                let names = PROJECT_FILES.into_iter().chain(pointer);
                self.remember(folder, &FolderRecord::new(folder, &layer.id, names));
            }
        }
    }

    /// A failure is no error: approvals hold without these records, as long as nothing moves.
    fn remember(&self, folder: &Path, record: &FolderRecord) {
        if let Err(error) = self.save(folder, record) {
            tracing::debug!(?folder, %error, "could not note which folder this is");
        }
    }

    /// Whether hookbox made the store where it is, so that it did not come with a clone.
    pub(super) fn was_made_here(&self) -> bool {
        read(&self.state_dir, &self.dir).is_some_and(|record| {
            Path::new(&record.id) == self.real_dir && record.describes(&self.dir)
        })
    }

    fn save(&self, folder: &Path, record: &FolderRecord) -> io::Result<()> {
        let is_current = read(&self.state_dir, folder).as_ref() == Some(record);
        if is_current || record.files.is_empty() {
            return Ok(());
        }
        let bytes = serde_json::to_vec(record)?;
        // This fails in another user's store, where root must leave no file of its own.
        platform::create_private_dir(&self.dir)?;
        files::write_private(&record_file(&self.state_dir, folder)?, &bytes)
    }
}

fn read(state_dir: &Path, folder: &Path) -> Option<FolderRecord> {
    let bytes = files::read(&record_file(state_dir, folder).ok()?, MAX_RECORD_BYTES).ok()?;
    let record: FolderRecord = serde_json::from_slice(&bytes).ok()?;
    (record.version == FORMAT_VERSION).then_some(record)
}

fn record_file(state_dir: &Path, folder: &Path) -> io::Result<PathBuf> {
    let number = platform::file_number(&fs::metadata(folder)?);
    Ok(state_dir.join("folders").join(format!("{number}.json")))
}
