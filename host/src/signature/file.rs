//! The signature's file: a statement in JSON, and below it what `ssh-keygen -Y sign` made of that.

use std::path::Path;

use ssh_key::{PublicKey, SshSig};

use super::{Signer, Statement};
use crate::digest::Digest;
use crate::document::is_absent;
use crate::files::{self, MIB};
use crate::text::{self, excerpt};

/// Its name in a project's `.hookbox/`.
pub(crate) const FILE_NAME: &str = "signature";

/// Keeps a signature that was made for another purpose, such as a commit's, from counting here.
pub(crate) const NAMESPACE: &str = "hookbox";

const ARMOR_START: &str = "-----BEGIN SSH SIGNATURE-----";
const MAX_FILE_BYTES: usize = MIB;

/// A signature as its file has it. Nothing that it says is proven until [`Self::verify`] succeeds.
///
/// Each error completes the sentence "The signature approves nothing, because ...".
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub statement: Statement,
    pub signer: Signer,
    /// Of the whole file, whatever its line ends.
    pub digest: Digest,
    signed_text: String,
    ssh: SshSig,
}

impl Signature {
    /// The signature of the layer in `dir`. `None` if it has none.
    pub fn read(dir: &Path) -> Option<Result<Self, String>> {
        match files::read(&dir.join(FILE_NAME), MAX_FILE_BYTES) {
            Ok(bytes) => Some(Self::parse(bytes)),
            Err(error) if is_absent(&error) => None,
            Err(error) => Some(Err(format!("it cannot be read ({error})"))),
        }
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err("it is over the limit of 1 MiB".into());
        }
        let text = text::decode(bytes).map_err(|_| "it is not text")?;
        // Git and editors change line ends and the space around them, so those do not count.
        let lines = text.lines().map(str::trim_end);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        if lines.iter().any(|line| line.starts_with("<<<<<<<")) {
            return Err("it has a merge conflict".into());
        }
        let armor_start = lines.iter().position(|line| *line == ARMOR_START);
        let (statement, armor) = lines.split_at(armor_start.ok_or("it holds no SSH signature")?);
        let [signed_text, armor] = [statement, armor].map(|lines| lines.join("\n") + "\n");

        let statement = Statement::parse(&signed_text)?;
        let ssh = SshSig::from_pem(&armor)
            .map_err(|error| format!("it is damaged ({})", excerpt(&error.to_string(), 200)))?;
        let signer = Signer::new(ssh.public_key(), "")
            .map_err(|error| format!("its key cannot be used ({error})"))?;
        Ok(Self {
            statement,
            signer,
            digest: Digest::of(format!("{signed_text}{armor}")),
            signed_text,
            ssh,
        })
    }

    /// Checks that [`Self::signer`] signed this statement, and did so for hookbox.
    pub fn verify(&self) -> Result<(), String> {
        tracing::debug!(signer = %self.signer, "verifying a signature");
        if self.ssh.namespace() != NAMESPACE {
            return Err(format!(
                "it was made for the namespace `{}`, and not for `{NAMESPACE}`",
                excerpt(self.ssh.namespace(), 64)
            ));
        }
        PublicKey::from(self.ssh.public_key().clone())
            .verify(NAMESPACE, self.signed_text.as_bytes(), &self.ssh)
            .map_err(|_| "it is not valid: its key did not sign this text".into())
    }
}
