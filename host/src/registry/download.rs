//! From a tag to a component's digest, and from that to its bytes.

use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use oci_wasm::{WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE};
use reqwest::Method;
use reqwest::header::ACCEPT;
use serde::Deserialize;

use super::Progress;
use super::connection::{Connection, read_body, read_document};
use super::error::Cause;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};

const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

/// How many manifests one reference may lead to.
const MAX_MANIFESTS: usize = 16;

/// An image's manifest, or an index of `manifests`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    config: Descriptor,
    layers: Vec<Descriptor>,
    manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
    platform: Option<Platform>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Platform {
    architecture: String,
    os: String,
}

/// The digest of the one component that `image` names now, directly or through an index.
pub(super) async fn resolve(
    registry: &mut Connection<'_>,
    image: &oci_client::Reference,
) -> Result<Digest, Cause> {
    let mut unread = vec![match image.digest() {
        Some(digest) => read_manifest(registry, digest).await?,
        None => read_tag(registry, image.tag().unwrap_or("latest")).await?,
    }];
    let (mut components, mut manifests) = (Vec::new(), 1);
    while let Some(manifest) = unread.pop() {
        components.extend(manifest.component());
        for entry in manifest.possible_components() {
            manifests += 1;
            if manifests > MAX_MANIFESTS {
                return Err(Cause::SeveralComponents);
            }
            unread.push(read_manifest(registry, &entry.digest).await?);
        }
    }
    components.dedup();
    match components[..] {
        [] => Err(Cause::NotWasm),
        [only] => Ok(only),
        _ => Err(Cause::SeveralComponents),
    }
}

pub(super) async fn component(
    registry: &mut Connection<'_>,
    digest: Digest,
    progress: Progress<'_>,
) -> Result<Vec<u8>, Cause> {
    let request = registry.request(Method::GET, registry.url(&format!("blobs/{digest}"))?);
    let response = registry.send(request).await?;
    let size = response.content_length();
    let show = |received: usize| progress(received as u64, size);
    let bytes = read_body(response, MAX_COMPONENT_BYTES, show).await?;
    verify(&bytes, digest)?;
    Ok(bytes)
}

impl Manifest {
    fn parse(bytes: &[u8]) -> Result<Self, Cause> {
        serde_json::from_slice(bytes)
            .map_err(|error| Cause::Other(format!("its manifest cannot be read: {error}")))
    }

    fn component(&self) -> Option<Digest> {
        let [layer] = self.layers.as_slice() else {
            return None;
        };
        let is_artifact = layer.media_type == WASM_LAYER_MEDIA_TYPE
            && self.config.media_type == WASM_MANIFEST_CONFIG_MEDIA_TYPE;
        layer.digest.parse().ok().filter(|_| is_artifact)
    }

    /// An index also lists images for real processors, attestations, and core modules for WASI 0.1.
    fn possible_components(&self) -> impl Iterator<Item = &Descriptor> {
        self.manifests.iter().filter(|entry| {
            let platform = entry.platform.as_ref();
            platform.is_none_or(|it| it.architecture.starts_with("wasm") && it.os != "wasip1")
        })
    }
}

async fn read_tag(registry: &mut Connection<'_>, tag: &str) -> Result<Manifest, Cause> {
    Manifest::parse(&manifest_bytes(registry, tag).await?)
}

async fn read_manifest(registry: &mut Connection<'_>, digest: &str) -> Result<Manifest, Cause> {
    let not_sha256 = |_| Cause::Other("its manifest's digest is not a SHA-256".into());
    let digest: Digest = digest.parse().map_err(not_sha256)?;
    let bytes = manifest_bytes(registry, &digest.to_string()).await?;
    verify(&bytes, digest)?;
    Manifest::parse(&bytes)
}

async fn manifest_bytes(registry: &mut Connection<'_>, name: &str) -> Result<Vec<u8>, Cause> {
    let request = registry
        .request(Method::GET, registry.url(&format!("manifests/{name}"))?)
        .header(ACCEPT, MANIFEST_TYPES.join(", "));
    read_document(registry.send(request).await?).await
}

fn verify(bytes: &[u8], wanted: Digest) -> Result<(), Cause> {
    match Digest::of(bytes) {
        got if got == wanted => Ok(()),
        got => Err(Cause::WrongDigest { wanted, got }),
    }
}
