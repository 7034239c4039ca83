//! Getting a component ready to be approved: its bytes in hand, compiled, and described.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, ensure};

use crate::config::WasmHandler;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::sandbox::{Code, Contents, Guest};
use crate::trust::{self, Reviewed};
use crate::{Host, files};

#[derive(Clone)]
pub(super) struct Component {
    /// `None` for the built-in packs.
    pub reviewed: Option<Reviewed>,
    pub contents: Contents,
    guest: Arc<Guest>,
}

impl Component {
    /// This fills the compile cache.
    pub async fn load(host: &Host, reviewed: Option<Reviewed>) -> anyhow::Result<Self> {
        let code = reviewed.as_ref().map_or(Code::Packs, |it| Code::Bytes {
            bytes: Arc::clone(&it.bytes),
            digest: it.digest,
        });
        let guest = host.sandbox().load(&code).await?;
        Ok(Self {
            contents: guest.describe().await?,
            reviewed,
            guest,
        })
    }

    pub fn digest(&self) -> Option<Digest> {
        Some(self.reviewed.as_ref()?.digest)
    }

    /// Whether an entry would run on these bytes. One that would not could block every call.
    pub async fn check(&self, entry: &WasmHandler) -> anyhow::Result<()> {
        if let (Some(pinned), Some(digest)) = (entry.sha256, self.digest()) {
            ensure!(
                pinned == digest,
                "its component is {digest}, but `sha256` allows only {pinned}"
            );
        }
        Ok(self.guest.check(entry.policy(), &entry.settings).await?)
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<Reviewed> {
    let before = trust::stamp(path);
    let bytes = files::read(path, MAX_COMPONENT_BYTES)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Reviewed {
        stamp: before.filter(|before| trust::stamp(path).as_ref() == Some(before)),
        ..downloaded(bytes)
    })
}

pub(super) fn downloaded(bytes: Vec<u8>) -> Reviewed {
    Reviewed {
        digest: Digest::of(&bytes),
        bytes: bytes.into(),
        stamp: None,
    }
}
