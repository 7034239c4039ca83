//! What `install` records about a file, so that `uninstall` can leave it exactly as it was.
//!
//! Without a record `uninstall` still removes hookbox's entries, but it may also remove an empty
//! `"hooks": {}` that was there before.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::ConfigError;
use crate::digest::Digest;
use crate::document::EditableFile;
use crate::files;
use crate::files::MIB;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct InstallRecord {
    version: u32,
    /// There was no file.
    pub created: bool,
    /// The directories that had to be made, innermost first.
    pub directories: Vec<PathBuf>,
    /// `install` added the agent's setting that keeps hooks switched on.
    #[serde(rename = "pinned")]
    pub added_switch: bool,
    /// Kept only if removing the entries would not give back the same bytes.
    pub original: Option<Original>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Original {
    /// Any other digest means that someone has edited the file since.
    #[serde(rename = "bare")]
    pub digest_without_entries: Digest,
    #[serde(with = "hex_bytes")]
    pub bytes: Vec<u8>,
    /// Whether the digest comes from an editor that keeps all white space. That of release 0.1.0
    /// does not, so its digests cannot always be reproduced.
    #[serde(default)]
    pub exact: bool,
}

impl Original {
    /// Whether these bytes can be restored without losing an edit that someone has made since.
    /// `file` is the file as it is now, with hookbox's entries taken out.
    pub fn can_replace(&self, file: &EditableFile) -> bool {
        self.digest_without_entries == Digest::of(file.bytes())
            || (!self.exact && file.adds_nothing_to(&self.bytes))
    }
}

mod hex_bytes {
    use serde::de::Error as _;
    use serde::{Deserialize as _, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&hex::encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        hex::decode(String::deserialize(from)?).map_err(D::Error::custom)
    }
}

impl InstallRecord {
    /// Sets the agent's `switch` that keeps hooks on. If it is off, the error ends in `fix`.
    pub fn switch_on(
        &mut self,
        file: &mut EditableFile,
        switch: &str,
        fix: &str,
    ) -> Result<(), ConfigError> {
        match file.get(switch) {
            Some(value) if *value == true => Ok(()),
            Some(_) => Err(file.error(format_args!("switches hooks off for everyone: {fix}"))),
            None => {
                self.added_switch = true;
                file.set(switch, &true.into())
            }
        }
    }

    /// Undoes [`switch_on`](Self::switch_on).
    pub fn remove_switch(&self, file: &mut EditableFile, switch: &str) -> Result<(), ConfigError> {
        if self.added_switch && file.is_true(switch) {
            file.remove(switch)?;
        }
        Ok(())
    }

    /// The record in `dir` for the settings in `file`.
    pub fn path(dir: &Path, file: &Path) -> PathBuf {
        let name = Digest::of(file.as_os_str().as_encoded_bytes()).hex();
        dir.join(format!("{name:.32}.json"))
    }

    /// `None` if there is no record.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let bytes = match files::read(path, 16 * MIB) {
            Ok(bytes) => bytes,
            Err(error) if crate::document::is_absent(&error) => return Ok(None),
            Err(error) => return Err(error),
        };
        let record: Self = serde_json::from_slice(&bytes)?;
        if record.version != VERSION {
            return Err(io::Error::other("another version of hookbox wrote it"));
        }
        Ok(Some(record))
    }

    pub fn write(mut self, path: &Path) -> io::Result<()> {
        self.version = VERSION;
        files::write_private(path, &serde_json::to_vec(&self)?)
    }
}
