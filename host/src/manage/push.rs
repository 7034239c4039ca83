//! Publishing a component to a registry.

use std::path::Path;

use anyhow::Context as _;

use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files;
use crate::registry::{Reference, Transport};
use crate::sandbox::{Code, Sandbox};

/// Uploads the component in `file`, and returns its digest.
pub(crate) async fn push(
    sandbox: &Sandbox,
    file: &Path,
    reference: &Reference,
    transport: &impl Transport,
) -> anyhow::Result<Digest> {
    let bytes = files::read(file, MAX_COMPONENT_BYTES)
        .with_context(|| format!("cannot read {}", file.display()))?;
    // It is better to find a broken component here than on every teammate's machine.
    let code = Code::from_bytes(&*bytes);
    sandbox
        .load(&code)
        .await
        .with_context(|| format!("{} cannot run", file.display()))?;
    transport.push(reference, bytes).await?;
    Ok(code.digest())
}
