//! Signing a text with `ssh-keygen`, which knows about agents, passphrases and hardware keys.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail};

use crate::files::{self, MIB};
use crate::signature::{NAMESPACE, Signer};
use crate::text;

/// The armored signature of `text`. `ssh-keygen` has the terminal, so it can ask for a passphrase.
pub(super) fn sign(key_file: &Path, text: &str) -> anyhow::Result<String> {
    let name = key_file.display();
    let key = files::read(key_file, MIB).with_context(|| format!("cannot read the key {name}"))?;
    let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
    let statement = dir.path().join("statement");
    fs::write(&statement, text).context("cannot write a temporary file")?;

    let status = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
        .arg(readable_key_file(key_file, &key, dir.path())?)
        .arg(&statement)
        .stdout(Stdio::null())
        .status();
    let status = match status {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`ssh-keygen` is not on the PATH: install OpenSSH's client, 8.1 or later")
        }
        status => status.context("cannot run `ssh-keygen`")?,
    };
    if !status.success() {
        bail!(
            "`ssh-keygen` could not sign with {name}, so nothing was written: {}",
            advice(&key)
        );
    }
    fs::read_to_string(statement.with_extension("sig")).context("`ssh-keygen` wrote no signature")
}

/// `ssh-keygen` cannot read a public key after a byte order mark, so it gets a plain copy of that.
/// A private key is never copied.
fn readable_key_file(file: &Path, key: &[u8], temp_dir: &Path) -> anyhow::Result<PathBuf> {
    match public_key(key).filter(|_| has_byte_order_mark(key)) {
        Some(signer) => {
            let copy = temp_dir.join("key.pub");
            fs::write(&copy, String::from(signer)).context("cannot write a temporary file")?;
            Ok(copy)
        }
        None => Ok(file.to_owned()),
    }
}

fn advice(key: &[u8]) -> &'static str {
    if public_key(key).is_some() {
        "this is a public key, so add its private key to your agent with `ssh-add`"
    } else if key.contains(&b'\r') || has_byte_order_mark(key) {
        "the file has CRLF line ends or a byte order mark, so save it without them"
    } else {
        "give a private SSH key that only you can read, and its passphrase if it has one"
    }
}

fn public_key(bytes: &[u8]) -> Option<Signer> {
    text::decode(bytes.to_vec()).ok()?.parse().ok()
}

fn has_byte_order_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}
