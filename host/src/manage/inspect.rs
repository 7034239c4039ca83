//! Loading a component to see which policies it holds.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, bail};

use super::catalog::{self, Pack};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::dirs::Dirs;
use crate::files;
use crate::sandbox::{Code, Contents, Description, Guest, Sandbox, Usage, packs};

/// A component that loads, and what it says that it holds.
pub(crate) struct InspectedComponent {
    pub name: String,
    pub digest: Digest,
    pub size: usize,
    pub guest: Arc<Guest>,
    pub contents: Contents,
    is_built_in: bool,
}

impl InspectedComponent {
    pub async fn new(name: String, code: &Code, size: usize) -> anyhow::Result<Self> {
        let sandbox = Sandbox::new(Dirs::from_env().cache, Usage::OneShot);
        let cannot_load = || format!("cannot load {name}");
        let guest = sandbox.load(code).await.with_context(cannot_load)?;
        let contents = guest.describe().await.with_context(cannot_load)?;
        Ok(Self {
            name,
            digest: code.digest(),
            size,
            guest,
            contents,
            is_built_in: matches!(code, Code::Packs),
        })
    }

    /// A pack's name, `recommended`, or else a file.
    pub async fn source(source: &str) -> anyhow::Result<Self> {
        let names = catalog::packs_named(source).unwrap_or_default();
        let is_file = source.contains(['.', '/', '\\']) || Path::new(source).is_file();
        if names.is_empty() && is_file {
            return Self::file(Path::new(source)).await;
        }
        let packs = Self::packs().await?;
        let mut meant = packs.policies().to_vec();
        meant.retain(|pack| names.contains(&pack.name.as_str()));
        if meant.is_empty() {
            let names: Vec<_> = packs.policies().iter().map(|pack| &*pack.name).collect();
            bail!(
                "{source} is neither a file nor one of the packs: {}",
                names.join(", ")
            );
        }
        let contents = Contents::Policies(meant);
        Ok(Self {
            name: source.into(),
            contents,
            ..packs
        })
    }

    pub async fn packs() -> anyhow::Result<Self> {
        Self::new(
            "the built-in packs".into(),
            &Code::Packs,
            packs::COMPONENT.len(),
        )
        .await
    }

    pub async fn file(path: &Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let bytes = files::read(path, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read {name}"))?;
        let size = bytes.len();
        Self::new(name, &Code::from_bytes(bytes), size).await
    }

    /// The rules and settings of `policy`, if it is a built-in pack.
    pub fn catalog_entry(&self, policy: &Description) -> Option<&'static Pack> {
        catalog::find(&policy.name).filter(|_| self.is_built_in)
    }

    /// Empty for a plain WASI command.
    pub fn policies(&self) -> &[Description] {
        match &self.contents {
            Contents::Policies(policies) => policies,
            Contents::Command => &[],
        }
    }
}

impl fmt::Display for InspectedComponent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kib = self.size.div_ceil(1024);
        write!(f, "{} ({kib} KiB, {})", self.name, self.digest)
    }
}
