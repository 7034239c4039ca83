//! The trust store's files. Each layer has its own file, so a call reads only those of its project.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format::TrustFile;
use super::lock::Lock;
use crate::config::{Config, Search, Source};
use crate::diagnostic::{ConfigError, ConfigErrorKind};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::dirs::Dirs;
use crate::files::{self, MIB};

const STORE_DIR: &str = "trust";
pub(super) const LAYERS_DIR: &str = "layers";
const MAX_FILE_BYTES: usize = 64 * MIB;

/// One kind of JSON file in the store.
pub(super) trait StoreFile: Serialize + DeserializeOwned {
    /// The version of its format that this release reads and writes.
    const VERSION: u64;
    /// How to get back what a lost file held, as the end of a sentence.
    const TO_REDO: &'static str;

    fn version(&self) -> u64;

    /// The id of the layer that it is about, if it is about one.
    fn layer(&self) -> Option<&str>;
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub(super) dir: PathBuf,
    /// `dir` without symbolic links.
    pub(super) real_dir: PathBuf,
    /// The directory above `dir`.
    pub(super) state_dir: PathBuf,
}

/// Why nothing can be approved.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NoStore {
    #[error("there is no home directory for the trust store: set HOME or XDG_STATE_HOME")]
    NoHome,
    #[error(
        "the trust store {store} is inside {project}, which could use it to approve its own \
         hooks: run this in a project, use your own layer (`--user`), or set XDG_STATE_HOME to a \
         directory outside it"
    )]
    InsideProject { store: PathBuf, project: PathBuf },
}

impl Store {
    /// The user's store, wherever it is.
    pub(super) fn of(dirs: &Dirs) -> Result<Self, NoStore> {
        let state_dir = dirs.state.clone().ok_or(NoStore::NoHome)?;
        let dir = state_dir.join(STORE_DIR);
        Ok(Self {
            real_dir: without_links(&dir),
            dir,
            state_dir,
        })
    }

    /// The user's store, unless the project that is being loaded may have brought it along.
    ///
    /// A store inside a project never approves that project's own hooks: see [`Self::outside`].
    pub fn find(config: &Config, search: &Search) -> Result<Self, NoStore> {
        let store = Self::of(&search.dirs)?;
        // Only a project that was named can have a link in its path.
        let named_project = search.project.as_deref().map(without_links);
        let innermost_layer = config
            .layers
            .iter()
            .rfind(|layer| layer.source == Source::Project);
        let is_project = |dir: &Path| {
            let git = dir.join(".git");
            dir == config.project
                || named_project.as_deref() == Some(dir)
                || innermost_layer
                    .is_some_and(|layer| layer.id.starts_with(&*git.to_string_lossy()))
        };
        // Any directory in which an agent starts counts as a project, but few were cloned.
        let may_be_a_clone = |dir: &Path| {
            [".git", ".hookbox"]
                .iter()
                .any(|name| dir.join(name).exists())
        };
        // A project that contains the home directory also contains the user's shell profile, so
        // refusing the store would protect nobody.
        let home = search.dirs.home.as_deref();
        let contains_home = |dir: &Path| {
            home.is_some_and(|home| without_links(home).starts_with(without_links(dir)))
        };
        let is_users_own = || {
            home.is_some_and(|home| store.state_dir == home.join(".local/state/hookbox"))
                || store.was_made_here()
        };
        let mut parents = store.dir.ancestors().chain(store.real_dir.ancestors());
        let project = parents.find(|dir| {
            is_project(dir) && store.is_inside(dir) && may_be_a_clone(dir) && !contains_home(dir)
        });
        match project {
            Some(project) if !is_users_own() => Err(store.inside_project(project)),
            _ => Ok(store),
        }
    }

    /// The store, unless the project in `dir` could have written it to approve its own hooks.
    pub(super) fn outside(&self, dir: &Path) -> Result<&Self, NoStore> {
        if self.is_inside(dir) {
            return Err(self.inside_project(dir));
        }
        Ok(self)
    }

    /// A project can redirect a link inside it, so the path counts both with and without links.
    fn is_inside(&self, dir: &Path) -> bool {
        self.real_dir.starts_with(dir)
            || self
                .dir
                .strip_prefix(dir)
                .is_ok_and(|rest| !rest.starts_with(".."))
    }

    fn inside_project(&self, project: &Path) -> NoStore {
        NoStore::InsideProject {
            store: self.dir.clone(),
            project: project.to_owned(),
        }
    }

    fn layer_file(&self, layer: &str) -> PathBuf {
        self.dir.join(layer_file_name(layer))
    }

    /// Where the user's store would keep the approvals of `layer`.
    pub(super) fn layer_file_in(dirs: &Dirs, layer: &str) -> Option<PathBuf> {
        Some(
            dirs.state
                .as_ref()?
                .join(STORE_DIR)
                .join(layer_file_name(layer)),
        )
    }

    pub(super) fn read(&self, layer: &str) -> Result<TrustFile, ConfigError> {
        let file = self.read_file(&self.layer_file(layer), Some(layer))?;
        Ok(file.unwrap_or_else(|| TrustFile::empty(layer)))
    }

    /// `None` if there is no such file. `layer` is the one that it must belong to.
    pub(super) fn read_file<T: StoreFile>(
        &self,
        file: &Path,
        layer: Option<&str>,
    ) -> Result<Option<T>, ConfigError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let (known_version, to_redo) = (T::VERSION, T::TO_REDO);
        let bytes = match files::read(file, MAX_FILE_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            // A home such as /dev/null never had a store.
            Err(error) if error.kind() == ErrorKind::NotADirectory && !self.dir.exists() => {
                return Ok(None);
            }
            Err(error) => {
                let message = format!(
                    "the trust store cannot be read ({error}): make it readable, or move it away \
                     and {to_redo}"
                );
                return Err(store_error(file, message));
            }
        };
        let cause = match serde_json::from_slice::<T>(&bytes) {
            Ok(parsed) if parsed.version() != known_version => "its version is unknown".into(),
            Ok(parsed) if parsed.layer() != layer => "it belongs to another layer".into(),
            Ok(parsed) => return Ok(Some(parsed)),
            Err(error) => error.to_string(),
        };
        let message = match serde_json::from_slice(&bytes) {
            Ok(Header { version }) if version > known_version => format!(
                "the trust store has format version {version}, from a newer hookbox, and this one \
                 reads version {known_version}: upgrade hookbox"
            ),
            _ => format!(
                "the trust store is damaged ({cause}): restore this file from a backup, or move it \
                 away and {to_redo}"
            ),
        };
        Err(store_error(file, message))
    }

    pub(super) fn write(&self, contents: &TrustFile, lock: &Lock) -> Result<(), ConfigError> {
        self.write_file(&self.layer_file(&contents.layer), contents, lock)
    }

    pub(super) fn write_file<T: StoreFile>(
        &self,
        file: &Path,
        contents: &T,
        _: &Lock,
    ) -> Result<(), ConfigError> {
        let write = || {
            let mut bytes = serde_json::to_vec(contents)?;
            bytes.push(b'\n');
            // Never write what could not be read again: a file that is too large, or settings that
            // are nested more deeply than the JSON parser allows.
            let within_limit = files::read_to_limit(&*bytes, MAX_FILE_BYTES, 0)?;
            serde_json::from_slice::<T>(&within_limit)?;
            files::write_private(file, &bytes)
        };
        write().map_err(|error| unwritable(file, &error))
    }

    pub fn component_file(&self, name: Digest) -> PathBuf {
        component_file(&self.dir, name)
    }

    /// Stores a component's bytes, or repairs a damaged copy. By itself that approves nothing.
    pub fn save_component(&self, name: Digest, bytes: &[u8]) -> Result<(), ConfigError> {
        let file = self.component_file(name);
        if files::read(&file, MAX_COMPONENT_BYTES).is_ok_and(|kept| kept == bytes) {
            return Ok(());
        }
        files::write_private(&file, bytes).map_err(|error| unwritable(&file, &error))
    }
}

fn layer_file_name(layer: &str) -> PathBuf {
    match layer {
        "user" => "user.json".into(),
        _ => Path::new(LAYERS_DIR).join(format!("{}.json", Digest::of(layer).hex())),
    }
}

/// Where the store, or the managed layer, in `dir` keeps a component.
pub(crate) fn component_file(dir: &Path, name: Digest) -> PathBuf {
    dir.join(format!("components/{}.wasm", name.hex()))
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> ConfigError {
    let message = format!("the trust store cannot be written, so it was left unchanged: {error}");
    store_error(path, message)
}

fn store_error(path: &Path, message: String) -> ConfigError {
    ConfigError::new(path, None, message).with_kind(ConfigErrorKind::TrustStore)
}

/// A path that cannot be resolved stays as it is. No store can be read through it either.
fn without_links(path: &Path) -> PathBuf {
    files::resolve_links(path).unwrap_or_else(|_| path.to_owned())
}
