//! The built-in component.

use std::sync::LazyLock;

use crate::digest::Digest;

pub(crate) static COMPONENT: &[u8] = include_bytes!("../../assets/packs.wasm");

pub(super) fn digest() -> Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        let recorded = include_str!("../../assets/packs.sha256").parse();
        recorded.expect("scripts/assets.py writes a digest")
    });
    *DIGEST
}
