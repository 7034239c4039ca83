//! The built-in component, and what is known about it without an engine.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Description;
use crate::digest::Digest;

pub(crate) static COMPONENT: &[u8] = include_bytes!("../../assets/packs.wasm");

pub(super) fn digest() -> Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        let recorded = include_str!("../../assets/packs.sha256").parse();
        recorded.expect("scripts/assets.py writes a digest")
    });
    *DIGEST
}

/// Every built-in policy.
pub(crate) fn descriptions() -> &'static [Description] {
    #[derive(Deserialize)]
    struct Record {
        policies: Vec<Description>,
    }
    static RECORD: LazyLock<Record> = LazyLock::new(|| {
        let record = serde_json::from_str(include_str!("../../assets/packs.json"));
        record.expect("scripts/assets.py writes this shape")
    });
    &RECORD.policies
}
