//! The keys whose signatures count: the person's, in `signers.json`, and the administrator's.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::diagnostic::ConfigError;
use crate::signature::Signer;
use crate::trust::store::{Store, StoreFile};

#[derive(Clone, Debug, Default)]
pub(crate) struct Signers {
    /// From `hookbox trust --signer`.
    pub own: Vec<Signer>,
    /// From `trusted_signers`.
    pub managed: Vec<Signer>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SignersFile {
    version: u64,
    signers: Vec<Signer>,
}

impl StoreFile for SignersFile {
    const VERSION: u64 = 1;
    const TO_REDO: &'static str = "run `hookbox trust --signer` again for each signer";

    fn version(&self) -> u64 {
        self.version
    }

    fn layer(&self) -> Option<&str> {
        None
    }
}

impl Signers {
    pub fn read(store: Option<&Store>, managed: &[Signer]) -> Result<Self, ConfigError> {
        let own = store.map(Store::read_signers).transpose()?;
        Ok(Self {
            own: own.unwrap_or_default(),
            managed: managed.to_vec(),
        })
    }

    /// The trusted key with this fingerprint. Unlike the key in a signature, it has its comment.
    pub fn find(&self, fingerprint: &str) -> Option<&Signer> {
        let mut all = self.managed.iter().chain(&self.own);
        all.find(|signer| signer.fingerprint() == fingerprint)
    }

    pub fn has(&self, fingerprint: &str) -> bool {
        self.find(fingerprint).is_some()
    }
}

impl Store {
    fn signers_file(&self) -> PathBuf {
        self.dir.join("signers.json")
    }

    fn read_signers(&self) -> Result<Vec<Signer>, ConfigError> {
        let file = self.read_file::<SignersFile>(&self.signers_file(), None)?;
        Ok(file.map(|file| file.signers).unwrap_or_default())
    }

    /// Lets `change` edit the person's signers, while no other process can.
    #[cfg(feature = "cli")]
    pub fn change_signers<T>(
        &self,
        change: impl FnOnce(&mut Vec<Signer>) -> T,
    ) -> Result<T, ConfigError> {
        let lock = self.lock()?;
        let mut file = SignersFile {
            version: SignersFile::VERSION,
            signers: self.read_signers()?,
        };
        let result = change(&mut file.signers);
        self.write_file(&self.signers_file(), &file, &lock)?;
        self.remember_folders([]);
        Ok(result)
    }
}
