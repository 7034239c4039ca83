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
        let hash = || files::read(path, MAX_COMPONENT_BYTES).map(Self::of);
        let (Some(cache), Some(before)) = (cache, stamp()?) else {
            return hash();
        };
        // A cache entry is the file's stamp, a space, and its digest.
        let name = Self::of(path.as_os_str().as_encoded_bytes()).hex();
        let entry = cache.join("digests").join(name);
        let prefix = format!("{before} ");
        if let Ok(line) = fs::read_to_string(&entry)
            && let Some(Ok(digest)) = line.strip_prefix(&prefix).map(str::parse)
        {
            tracing::debug!(file = ?path, %digest, "found the component's digest in the cache");
            return Ok(digest);
        }
        let digest = hash()?;
        tracing::debug!(file = ?path, %digest, "hashed the component");
        if stamp()? == Some(before) {
            // If this fails, the next call only has to hash the file again.
            let _ = files::write_private(&entry, format!("{prefix}{digest}").as_bytes());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_parses_with_or_without_its_prefix() {
        let digest = Digest::of("text");
        assert_eq!(digest.to_string().parse(), Ok(digest));
        assert_eq!(digest.hex().to_uppercase().parse(), Ok(digest));
        assert!(digest.hex()[2..].parse::<Digest>().is_err());
    }

    #[test]
    fn the_cache_does_not_hide_a_change_of_the_same_size() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.wasm");
        for bytes in ["one", "two"] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(
                Digest::of_component(&path, Some(dir.path())).unwrap(),
                Digest::of(bytes)
            );
        }
    }
}
