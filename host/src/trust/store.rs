//! The trust store's files. Each layer has its own, so other projects cost a call nothing.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::ledger::{FORMAT_VERSION, Ledger};
use crate::config::{Config, ConfigError, Search, Source};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files::MIB;
use crate::{files, platform};

const MAX_LEDGER_BYTES: usize = 64 * MIB;

#[derive(Clone, Debug)]
pub(crate) struct Store {
    dir: PathBuf,
    /// `dir` without symbolic links.
    real_dir: PathBuf,
}

/// Why nothing can be approved.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NoStore {
    #[error("there is no home directory for the trust store: set HOME or XDG_STATE_HOME")]
    NoHome,
    #[error(
        "the trust store {store} is inside {project}, which could so approve its own hooks: run \
         this in a project, use your own layer (`--user`), or set XDG_STATE_HOME to a directory \
         outside it"
    )]
    Exposed { store: PathBuf, project: PathBuf },
}

/// The right to write. Readers need none, as a file is replaced whole.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

impl Store {
    pub fn find(config: &Config, search: &Search) -> Result<Self, NoStore> {
        let dir = (search.dirs.state.as_ref().ok_or(NoStore::NoHome)?).join("trust");
        let store = Self {
            real_dir: resolved(&dir),
            dir,
        };
        // Only a project that was named can have a link in its path.
        let named = search.project.as_deref().map(resolved);
        let innermost = config
            .layers
            .iter()
            .rfind(|it| it.source == Source::Project);
        let is_project = |dir: &Path| {
            let git = dir.join(".git");
            dir == config.project
                || named.as_deref() == Some(dir)
                || innermost.is_some_and(|layer| layer.id.starts_with(&*git.to_string_lossy()))
        };
        // Whatever holds the home directory holds the user's shell profile too, so setting the
        // store aside would protect nobody. Its own hooks still cannot be approved.
        let holds_home = |dir: &Path| {
            let home = search.dirs.home.as_deref();
            home.is_some_and(|home| resolved(home).starts_with(resolved(dir)))
        };
        let mut around = store.dir.ancestors().chain(store.real_dir.ancestors());
        match around.find(|dir| is_project(dir) && !holds_home(dir) && store.is_inside(dir)) {
            Some(project) => Err(store.exposed_to(project)),
            None => Ok(store),
        }
    }

    /// The store as one that can vouch for the hooks that the project in `dir` brings.
    pub(super) fn outside(&self, dir: &Path) -> Result<&Self, NoStore> {
        match self.is_inside(dir) {
            true => Err(self.exposed_to(dir)),
            false => Ok(self),
        }
    }

    /// A link in a project is the project's to redirect, so both spellings count.
    fn is_inside(&self, dir: &Path) -> bool {
        let climbs = |rest: &Path| rest.starts_with("..");
        self.real_dir.starts_with(dir) || self.dir.strip_prefix(dir).is_ok_and(|it| !climbs(it))
    }

    fn exposed_to(&self, project: &Path) -> NoStore {
        NoStore::Exposed {
            store: self.dir.clone(),
            project: project.to_owned(),
        }
    }

    fn ledger_file(&self, layer: &str) -> PathBuf {
        match layer {
            "user" => self.dir.join("user.json"),
            _ => (self.dir.join("layers")).join(format!("{}.json", Digest::of(layer).hex())),
        }
    }

    pub(super) fn read(&self, layer: &str) -> Result<Ledger, ConfigError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let file = self.ledger_file(layer);
        let bytes = match files::read(&file, MAX_LEDGER_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Ledger::empty(layer)),
            // A home such as /dev/null never had a store.
            Err(error) if error.kind() == ErrorKind::NotADirectory && !self.dir.exists() => {
                return Ok(Ledger::empty(layer));
            }
            Err(error) => {
                let message = format!(
                    "the trust store cannot be read ({error}): make it readable, or move it away \
                     and run `hookbox trust` to approve its hooks again"
                );
                return Err(ConfigError::new(&file, None, message));
            }
        };
        let cause = match serde_json::from_slice::<Ledger>(&bytes) {
            Ok(ledger) if ledger.version != FORMAT_VERSION => "its version is unknown".into(),
            Ok(ledger) if ledger.layer != layer => "it belongs to another layer".into(),
            Ok(ledger) => return Ok(ledger),
            Err(error) => error.to_string(),
        };
        Err(match serde_json::from_slice(&bytes) {
            Ok(Header { version }) if version > FORMAT_VERSION => {
                let message = format!(
                    "the trust store has format version {version}, from a newer hookbox, and this \
                     one reads version {FORMAT_VERSION}: upgrade hookbox"
                );
                ConfigError::new(&file, None, message)
            }
            _ => self.damaged(layer, &cause),
        })
    }

    pub(super) fn damaged(&self, layer: &str, cause: &str) -> ConfigError {
        let message = format!(
            "the trust store is damaged ({cause}): restore this file from a backup, or move it \
             away and run `hookbox trust` to approve its hooks again"
        );
        ConfigError::new(&self.ledger_file(layer), None, message)
    }

    /// Waits for other writers. The system lets go of the lock when a process dies.
    pub fn lock(&self) -> Result<Lock, ConfigError> {
        let path = self.dir.join("lock");
        let lock = || {
            platform::create_private_dir(&self.dir)?;
            let file = (platform::private_file()
                .create(true)
                .append(true)
                .read(true))
            .open(&path)?;
            file.lock()?;
            Ok(Lock { _file: file })
        };
        lock().map_err(|error| unwritable(&self.dir, &error))
    }

    pub(super) fn write(&self, ledger: &Ledger, _: &Lock) -> Result<(), ConfigError> {
        let file = self.ledger_file(&ledger.layer);
        let write = || {
            let mut bytes = serde_json::to_vec(ledger)?;
            bytes.push(b'\n');
            // Whatever is written must open again, and settings can nest deeper than JSON is read.
            serde_json::from_slice::<Ledger>(&files::read_to_limit(&*bytes, MAX_LEDGER_BYTES, 0)?)?;
            files::write_private(&file, &bytes)
        };
        write().map_err(|error| unwritable(&file, &error))
    }

    pub fn component_file(&self, name: Digest) -> PathBuf {
        component_file(&self.dir, name)
    }

    /// Keeps a component's bytes, or mends a damaged copy. By itself that approves nothing.
    pub fn keep(&self, name: Digest, bytes: &[u8]) -> Result<(), ConfigError> {
        let file = self.component_file(name);
        if files::read(&file, MAX_COMPONENT_BYTES).is_ok_and(|kept| kept == bytes) {
            return Ok(());
        }
        files::write_private(&file, bytes).map_err(|error| unwritable(&file, &error))
    }
}

/// Where the store, or the managed layer, in `dir` keeps a component.
pub(crate) fn component_file(dir: &Path, name: Digest) -> PathBuf {
    dir.join(format!("components/{}.wasm", name.hex()))
}

fn unwritable(path: &Path, error: &io::Error) -> ConfigError {
    let message = format!("the trust store cannot be written, and is as it was: {error}");
    ConfigError::new(path, None, message)
}

/// `path` without symbolic links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let real = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(dunce::canonicalize(known).ok()?.join(rest))
    });
    real.unwrap_or_else(|| path.to_owned())
}
