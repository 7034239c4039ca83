//! What `install` notes of a file, so that `uninstall` can leave it exactly as it was. Without a
//! receipt the entries still go, but an empty `"hooks": {}` goes with them.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::files;
use crate::files::MIB;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    version: u32,
    /// There was no file.
    pub created: bool,
    /// The directories that had to be made, innermost first.
    pub directories: Vec<PathBuf>,
    /// `install` added the switch that keeps Codex's hooks on.
    pub pinned: bool,
    /// Only where taking the entries out would not give back the same bytes.
    pub original: Option<Original>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Original {
    /// Of the file without the entries. Any other digest means that it has been edited since.
    pub bare: Digest,
    #[serde(with = "hex_bytes")]
    pub bytes: Vec<u8>,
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

impl Receipt {
    /// Where the receipt for the settings in `file` is kept.
    pub fn path(state: &Path, file: &Path) -> PathBuf {
        let name = Digest::of(file.as_os_str().as_encoded_bytes()).hex();
        state.join("installs").join(format!("{name:.32}.json"))
    }

    pub fn read(path: &Path) -> Option<Self> {
        let receipt: Self = serde_json::from_slice(&files::read(path, 16 * MIB).ok()?).ok()?;
        (receipt.version == VERSION).then_some(receipt)
    }

    pub fn write(mut self, path: &Path) -> io::Result<()> {
        self.version = VERSION;
        files::write_private(path, &serde_json::to_vec(&self)?)
    }
}
