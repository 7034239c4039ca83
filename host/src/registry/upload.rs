//! Uploading a component, its configuration and its manifest.

use oci_client::manifest::OciImageManifest;
use oci_wasm::{ToConfig as _, WASM_MANIFEST_MEDIA_TYPE, WasmConfig};
use reqwest::header::{CONTENT_RANGE, CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response};
use url::Url;

use super::Progress;
use super::connection::Connection;
use super::error::Cause;
use crate::digest::Digest;
use crate::files::MIB;

/// Chunks let an upload show its progress.
const CHUNK_BYTES: usize = MIB;

const BINARY: &str = "application/octet-stream";

pub(super) async fn component(
    registry: &mut Connection<'_>,
    tag: &str,
    component: Vec<u8>,
    progress: Progress<'_>,
) -> Result<(), Cause> {
    let (config, layer) = WasmConfig::from_raw_component(component, None)
        .and_then(|(config, layer)| Ok((config.to_config()?, layer)))
        .map_err(Cause::NotComponent)?;
    let mut manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, None);
    manifest.media_type = Some(WASM_MANIFEST_MEDIA_TYPE.into());
    let manifest =
        serde_json::to_vec(&manifest).map_err(|error| Cause::Other(error.to_string()))?;

    let location = begin(registry).await?;
    if in_chunks(registry, location, &layer.data, progress)
        .await
        .is_err()
    {
        // Some registries take a blob only in one piece, or in larger ones.
        in_one_piece(registry, &layer.data).await?;
    }
    in_one_piece(registry, &config.data).await?;
    // The tag moves last, so an upload that fails changes nothing.
    let request = registry
        .request(Method::PUT, registry.url(&format!("manifests/{tag}"))?)
        .header(CONTENT_TYPE, WASM_MANIFEST_MEDIA_TYPE)
        .body(manifest);
    registry.send(request).await.map(drop)
}

/// Gives the place to which a new blob goes.
async fn begin(registry: &mut Connection<'_>) -> Result<Url, Cause> {
    let request = registry.empty_request(Method::POST, registry.url("blobs/uploads/")?);
    next_location(&registry.send(request).await?)
}

async fn in_chunks(
    registry: &mut Connection<'_>,
    mut location: Url,
    blob: &[u8],
    progress: Progress<'_>,
) -> Result<(), Cause> {
    for (index, chunk) in blob.chunks(CHUNK_BYTES).enumerate() {
        let start = index * CHUNK_BYTES;
        progress(start as u64, Some(blob.len() as u64));
        let request = registry
            .request(Method::PATCH, location)
            .header(CONTENT_TYPE, BINARY)
            .header(
                CONTENT_RANGE,
                format!("{start}-{}", start + chunk.len() - 1),
            )
            .body(chunk.to_vec());
        location = next_location(&registry.send(request).await?)?;
    }
    let request = registry.empty_request(Method::PUT, with_digest(location, blob));
    registry.send(request).await.map(drop)
}

async fn in_one_piece(registry: &mut Connection<'_>, blob: &[u8]) -> Result<(), Cause> {
    let location = begin(registry).await?;
    let request = registry
        .request(Method::PUT, with_digest(location, blob))
        .header(CONTENT_TYPE, BINARY)
        .body(blob.to_vec());
    registry.send(request).await.map(drop)
}

fn with_digest(mut location: Url, blob: &[u8]) -> Url {
    let digest = Digest::of(blob).to_string();
    location.query_pairs_mut().append_pair("digest", &digest);
    location
}

fn next_location(response: &Response) -> Result<Url, Cause> {
    let header = response.headers().get(LOCATION);
    match header.and_then(|location| location.to_str().ok()) {
        Some(location) => Ok(response.url().join(location)?),
        None => Err(Cause::Other(
            "the registry did not say where to upload".into(),
        )),
    }
}
