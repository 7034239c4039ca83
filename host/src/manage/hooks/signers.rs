//! Trusting a signer, and withdrawing that.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, bail, ensure};

use super::LoadedHooks;
use crate::audit::{Action, ActionName};
use crate::files::{self, MIB};
use crate::signature::Signer;
use crate::text;
use crate::trust::Accepted;

/// What became of one key.
#[derive(Debug)]
pub(crate) enum SignerChange {
    Trusted(Signer),
    AlreadyTrusted(Signer),
    Removed(Signer),
    /// An administrator trusts it, which the user cannot undo.
    StillManaged(Signer),
    /// It has this fingerprint.
    WasNotTrusted(String),
}

/// Trusts each public key in `file`.
pub(crate) fn add(loaded: &LoadedHooks, file: &Path) -> anyhow::Result<Vec<SignerChange>> {
    let keys = read_keys(file)?;
    let changes = loaded.review.store.clone()?.change_signers(|own| {
        let add = |key: Signer| {
            if own.iter().any(|it| it.fingerprint() == key.fingerprint()) {
                return SignerChange::AlreadyTrusted(key);
            }
            own.push(key.clone());
            SignerChange::Trusted(key)
        };
        keys.into_iter().map(add).collect::<Vec<_>>()
    })?;
    log(loaded, &changes);
    Ok(changes)
}

/// Withdraws each public key in `file`. A fingerprint may stand for a file that is lost.
pub(crate) fn remove(loaded: &LoadedHooks, file: &Path) -> anyhow::Result<Vec<SignerChange>> {
    let fingerprints = match file.to_str().filter(|it| it.starts_with("SHA256:")) {
        Some(fingerprint) => vec![fingerprint.to_owned()],
        None => {
            let keys = read_keys(file)?;
            keys.iter().map(|key| key.fingerprint().into()).collect()
        }
    };
    let changes = loaded.review.store.clone()?.change_signers(|own| {
        let mut changes = Vec::new();
        for fingerprint in fingerprints {
            let is_meant = |signer: &Signer| signer.fingerprint() == fingerprint;
            let removed = own.iter().position(is_meant).map(|at| own.remove(at));
            let managed = loaded.config.trusted_signers.iter().find(|it| is_meant(it));
            if removed.is_none() && managed.is_none() {
                changes.push(SignerChange::WasNotTrusted(fingerprint));
            }
            changes.extend(removed.map(SignerChange::Removed));
            changes.extend(managed.cloned().map(SignerChange::StillManaged));
        }
        changes
    })?;
    log(loaded, &changes);
    Ok(changes)
}

/// Takes as current each of the project's signatures that has another id, or is an older one.
pub(crate) fn accept_refused(loaded: &LoadedHooks) -> anyhow::Result<Vec<Accepted>> {
    let (review, search) = (&loaded.review, loaded.search());
    let accepted = review.accept_refused_signatures(&loaded.config, search)?;
    ensure!(
        !accepted.is_empty(),
        "no trusted signer's signature here is refused for its id or its time: `hookbox doctor` \
         shows what each counts for"
    );
    for signature in &accepted {
        loaded.log(signature.into());
    }
    Ok(accepted)
}

fn log(loaded: &LoadedHooks, changes: &[SignerChange]) {
    for change in changes {
        let (name, signer) = match change {
            SignerChange::Trusted(signer) => (ActionName::Trust, signer),
            SignerChange::Removed(signer) => (ActionName::RemoveSigner, signer),
            _ => continue,
        };
        loaded.log(Action::new(name).with_signer(signer));
    }
}

/// The keys in a `.pub` file, of which there is at least one.
fn read_keys(file: &Path) -> anyhow::Result<Vec<Signer>> {
    let name = file.display();
    let bytes = match files::read(file, MIB) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            // Somebody may have pasted a private key in place of a file's name.
            let is_pasted = file.to_string_lossy().contains("PRIVATE KEY");
            ensure!(!is_pasted, "give the name of a `.pub` file, and no key");
            bail!("{name} does not exist: give the name of a file that holds the public key")
        }
        read => read.with_context(|| format!("cannot read {name}"))?,
    };
    let text = text::decode(bytes).with_context(|| format!("{name} is not a public key"))?;
    let mut keys = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if !line.is_empty() && !line.starts_with('#') {
            keys.push(line.parse().with_context(|| format!("{name}:{number}"))?);
        }
    }
    ensure!(
        !keys.is_empty(),
        "{name} holds no key: give the signer's `.pub` file"
    );
    Ok(keys)
}
