//! The identity of a component's bytes.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::files::MIB;
use crate::{files, platform};

pub(crate) const MAX_COMPONENT_BYTES: usize = 128 * MIB;

/// A SHA-256, written as `sha256:` and hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of a component's file. Hashing a megabyte costs more than a whole call, so the
    /// result is kept in `cache` until the file's metadata changes.
    pub fn of_component(path: &Path, cache: Option<&Path>) -> io::Result<Self> {
        let stamp = || fs::metadata(path).map(|metadata| platform::change_stamp(&metadata));
        let before = stamp()?;
        let memo = cache.zip(before.as_ref()).map(|(cache, stamp)| {
            let name = Self::of(path.as_os_str().as_encoded_bytes()).hex();
            (cache.join("digests").join(name), format!("{stamp} "))
        });
        if let Some((file, prefix)) = &memo
            && let Ok(line) = fs::read_to_string(file)
            && let Some(Ok(digest)) = line.strip_prefix(prefix).map(str::parse)
        {
            return Ok(digest);
        }
        let digest = Self::of(files::read(path, MAX_COMPONENT_BYTES)?);
        if let Some((file, prefix)) = memo
            && stamp()? == before
        {
            // Without the memo the next call is slower, and no less right.
            let _ = files::write_private(&file, format!("{prefix}{digest}").as_bytes());
        }
        Ok(digest)
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    /// The `sha256:` is optional.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.strip_prefix("sha256:").unwrap_or(text), &mut bytes)
            .map_err(|_| "a SHA-256 is 64 hexadecimal digits")?;
        Ok(Self(bytes))
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}
