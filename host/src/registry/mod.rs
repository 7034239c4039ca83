//! Pushing and pulling components, in the CNCF's layout for Wasm OCI artifacts.

mod connection;
mod download;
mod error;
mod login;
mod reference;
mod upload;

use self::connection::{Access, Connection};
use self::error::Cause;
pub(crate) use self::error::RegistryError;
use self::login::Login;
pub(crate) use self::reference::Reference;
use crate::digest::Digest;

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// Use plain HTTP with any registry that has no TLS, and not only with one on this machine.
    pub plain_http: bool,
    pub progress: Progress<'a>,
}

/// Told how many bytes have been transferred, and of how many where that is known.
type Progress<'a> = &'a dyn Fn(u64, Option<u64>);

/// How the commands reach a registry. The program's implementation also shows progress.
pub(crate) trait Transport {
    /// See [`pull`].
    async fn pull(
        &self,
        reference: &Reference,
        pin: Option<Digest>,
    ) -> Result<Vec<u8>, RegistryError>;

    /// See [`push`].
    async fn push(&self, reference: &Reference, component: Vec<u8>) -> Result<(), RegistryError>;
}

/// Downloads a component. With a `pin` it is those bytes, wherever the tag points by now.
pub(crate) async fn pull(
    reference: &Reference,
    pin: Option<Digest>,
    options: Options<'_>,
) -> Result<Vec<u8>, RegistryError> {
    let login = Login::stored_for(reference);
    let transfer = async {
        let mut registry =
            Connection::open(reference, &login, Access::Pull, options.plain_http).await?;
        let digest = match pin {
            Some(pin) => pin,
            None => download::resolve(&mut registry, reference.image()).await?,
        };
        download::component(&mut registry, digest, options.progress).await
    };
    transfer
        .await
        .map_err(|cause| RegistryError::new("pull", reference, &login, cause))
}

/// Uploads a component, and moves the reference's tag to it.
pub(crate) async fn push(
    reference: &Reference,
    component: Vec<u8>,
    options: Options<'_>,
) -> Result<(), RegistryError> {
    let login = Login::stored_for(reference);
    let transfer = async {
        if reference.image().digest().is_some() {
            return Err(Cause::PushToDigest);
        }
        let mut registry =
            Connection::open(reference, &login, Access::Push, options.plain_http).await?;
        let tag = reference.image().tag().unwrap_or("latest");
        upload::component(&mut registry, tag, component, options.progress).await
    };
    transfer
        .await
        .map_err(|cause| RegistryError::new("push", reference, &login, cause))
}
