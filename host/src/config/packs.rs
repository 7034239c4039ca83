//! The names of the built-in policies, known without starting an engine.

use std::sync::LazyLock;

use serde::Deserialize;

use super::decode::unknown;

#[derive(Default, Deserialize)]
struct Record {
    policies: Vec<Policy>,
}

#[derive(Deserialize)]
struct Policy {
    name: String,
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    static RECORD: LazyLock<Record> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../assets/packs.json")).unwrap_or_default()
    });
    RECORD.policies.iter().map(|policy| policy.name.as_str())
}

pub(super) fn check(name: &str) -> Result<(), String> {
    match names().any(|known| known == name) {
        true => Ok(()),
        false => Err(unknown("pack", name, names())),
    }
}
