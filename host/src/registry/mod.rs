//! Pushing and pulling components, in the CNCF's layout for Wasm OCI artifacts.

mod error;
mod login;
mod reference;

use std::time::Duration;

use futures_util::{StreamExt as _, stream};
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{OciImageManifest, OciManifest};
use oci_client::{Client, RegistryOperation};
use oci_wasm::{
    ToConfig as _, WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE,
    WASM_MANIFEST_MEDIA_TYPE, WasmConfig,
};

use self::error::Cause;
pub(crate) use self::error::RegistryError;
use self::login::Login;
pub(crate) use self::reference::Reference;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files::MIB;

/// How long a registry may stay silent.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// A registry answers only after a whole chunk, so even a slow line must send one within
/// [`IDLE_TIMEOUT`].
const UPLOAD_CHUNK: usize = MIB;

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
        let registry = Registry::open(reference, &login, RegistryOperation::Pull, options).await?;
        let digest = match pin {
            Some(pin) => pin,
            None => registry.resolve().await?,
        };
        registry.download(digest, options.progress).await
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
        let registry = Registry::open(reference, &login, RegistryOperation::Push, options).await?;
        registry.upload(component, options.progress).await
    };
    transfer
        .await
        .map_err(|cause| RegistryError::new("push", reference, &login, cause))
}

struct Registry<'a> {
    client: Client,
    image: &'a oci_client::Reference,
    login: &'a Login,
}

impl<'a> Registry<'a> {
    async fn open(
        reference: &'a Reference,
        login: &'a Login,
        operation: RegistryOperation,
        options: Options<'_>,
    ) -> Result<Self, Cause> {
        // An error means that a provider is there already.
        #[allow(
            deprecated,
            reason = "the other provider needs a large C library to be built"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let open = async |protocol| {
            let client = Client::try_from(ClientConfig {
                protocol,
                connect_timeout: Some(IDLE_TIMEOUT),
                read_timeout: Some(IDLE_TIMEOUT),
                user_agent: concat!("hookbox/", env!("CARGO_PKG_VERSION")),
                ..ClientConfig::default()
            })?;
            // Left to itself, the client hides a refused login and goes on without one.
            client
                .auth(reference.image(), &login.auth, operation)
                .await?;
            Ok(client)
        };
        let client = match open(ClientProtocol::Https).await {
            Err(OciDistributionError::RequestError(error)) if error::is_not_tls(&error) => {
                if !options.plain_http && !reference.is_loopback() {
                    return Err(Cause::NoTls);
                }
                open(ClientProtocol::Http).await?
            }
            client => client?,
        };
        Ok(Self {
            client,
            image: reference.image(),
            login,
        })
    }

    /// The digest of the component that the reference names now.
    async fn resolve(&self) -> Result<Digest, Cause> {
        let (manifest, _) = self
            .client
            .pull_manifest(self.image, &self.login.auth)
            .await?;
        let OciManifest::Image(OciImageManifest { config, layers, .. }) = manifest else {
            return Err(Cause::NotWasm);
        };
        match layers.as_slice() {
            [layer]
                if layer.media_type == WASM_LAYER_MEDIA_TYPE
                    && config.media_type == WASM_MANIFEST_CONFIG_MEDIA_TYPE =>
            {
                check_size(layer.size.try_into().unwrap_or(u64::MAX))?;
                layer.digest.parse().map_err(|_| Cause::NotWasm)
            }
            _ => Err(Cause::NotWasm),
        }
    }

    async fn download(&self, wanted: Digest, progress: Progress<'_>) -> Result<Vec<u8>, Cause> {
        let name = wanted.to_string();
        let mut blob = self.client.pull_blob_stream(self.image, &*name).await?;
        let size = blob.content_length;
        check_size(size.unwrap_or(0))?;
        let mut bytes = Vec::new();
        while let Some(piece) = blob.stream.next().await {
            let piece = piece.map_err(|error| Cause::of_download(error, &bytes, wanted))?;
            check_size((bytes.len() + piece.len()) as u64)?;
            bytes.extend_from_slice(&piece);
            progress(bytes.len() as u64, size);
        }
        match Digest::of(&bytes) {
            got if got == wanted => Ok(bytes),
            got => Err(Cause::WrongDigest { wanted, got }),
        }
    }

    async fn upload(&self, component: Vec<u8>, progress: Progress<'_>) -> Result<(), Cause> {
        let Self { client, image, .. } = self;
        let (config, layer) = WasmConfig::from_raw_component(component, None)
            .and_then(|(config, layer)| Ok((config.to_config()?, layer)))
            .map_err(Cause::NotComponent)?;
        let mut manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, None);
        manifest.media_type = Some(WASM_MANIFEST_MEDIA_TYPE.into());

        let (size, digest) = (layer.data.len(), layer.sha256_digest());
        let pieces = (0..size).step_by(UPLOAD_CHUNK).map(|start| {
            progress(start as u64, Some(size as u64));
            Ok(layer.data.slice(start..size.min(start + UPLOAD_CHUNK)))
        });
        let pieces = stream::iter(pieces);
        if client
            .push_blob_stream(image, pieces, &digest)
            .await
            .is_err()
        {
            // Some registries take a blob only in one piece, or in larger ones.
            client.push_blob(image, layer.data, &digest).await?;
        }
        client
            .push_blob(image, config.data, &manifest.config.digest)
            .await?;
        // The tag moves last, so an upload that fails changes nothing.
        client.push_manifest(image, &manifest.into()).await?;
        Ok(())
    }
}

fn check_size(size: u64) -> Result<(), Cause> {
    if size > MAX_COMPONENT_BYTES as u64 {
        return Err(Cause::TooLarge);
    }
    Ok(())
}
