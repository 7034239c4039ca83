//! An OpenSSH public key that may sign layers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, HashAlg, PublicKey};

use crate::text::excerpt;

const MAX_COMMENT_CHARS: usize = 100;

/// Written as the line of a `.pub` file. Only its fingerprint identifies it, not its comment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Signer {
    /// The type and the Base64, as a `.pub` file has them.
    key: String,
    comment: String,
    fingerprint: String,
}

/// No message quotes the text, which may be a private key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum KeyError {
    #[error(
        "this is a private key, which must stay secret: give the public key, from the `.pub` file"
    )]
    Private,
    #[error("this key is not in OpenSSH's format: convert it with `ssh-keygen -i -f FILE`")]
    OtherFormat,
    #[error("this is a certificate: use the key that it certifies")]
    Certificate,
    #[error("hookbox cannot verify this type of key: use Ed25519, ECDSA or RSA")]
    Unsupported,
    #[error(
        "this is not an OpenSSH public key: it must be one whole line that starts with the key's \
         type, as in `ssh-ed25519 AAAA... name`"
    )]
    Malformed,
}

impl Signer {
    pub(super) fn new(key: &KeyData, comment: &str) -> Result<Self, KeyError> {
        if key.is_certificate() {
            return Err(KeyError::Certificate);
        }
        match key.algorithm() {
            Algorithm::Ed25519
            | Algorithm::Ecdsa { .. }
            | Algorithm::Rsa { .. }
            | Algorithm::SkEd25519
            | Algorithm::SkEcdsaSha2NistP256 => {}
            _ => return Err(KeyError::Unsupported),
        }
        let line = PublicKey::from(key.clone()).to_openssh();
        Ok(Self {
            key: line.map_err(|_| KeyError::Malformed)?,
            comment: excerpt(comment, MAX_COMMENT_CHARS),
            fingerprint: key.fingerprint(HashAlg::Sha256).to_string(),
        })
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }
}

impl FromStr for Signer {
    type Err = KeyError;

    fn from_str(line: &str) -> Result<Self, KeyError> {
        let line = line.trim();
        let first_line = line.lines().next().unwrap_or_default();
        let has_armor = first_line.starts_with("----");
        if (has_armor && first_line.contains("PRIVATE KEY")) || line.starts_with("PuTTY-User-Key") {
            return Err(KeyError::Private);
        }
        if has_armor {
            return Err(KeyError::OtherFormat);
        }
        // A second key on a further line would pass for a comment, and be lost.
        let words: Vec<_> = line.split_whitespace().collect();
        let ([kind, base64, comment @ ..], true) = (words.as_slice(), first_line == line) else {
            return Err(KeyError::Malformed);
        };
        if kind.ends_with("-cert-v01@openssh.com") {
            return Err(KeyError::Certificate);
        }
        let key = PublicKey::from_openssh(&format!("{kind} {base64}"));
        let key = key.map_err(|_| KeyError::Malformed)?;
        Self::new(key.key_data(), &comment.join(" "))
    }
}

impl TryFrom<String> for Signer {
    type Error = KeyError;

    fn try_from(line: String) -> Result<Self, KeyError> {
        line.parse()
    }
}

impl From<Signer> for String {
    fn from(signer: Signer) -> Self {
        format!("{} {}", signer.key, signer.comment).trim().into()
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.comment.as_str() {
            "" => f.write_str(&self.fingerprint),
            comment => write!(f, "{} ({comment})", self.fingerprint),
        }
    }
}
