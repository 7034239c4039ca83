//! The rules and settings of the built-in packs, and which of the packs are recommended.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::PACKS;

/// The name that stands for [`RECOMMENDED_PACKS`] on the command line.
pub(crate) const RECOMMENDED: &str = "recommended";

pub(crate) const RECOMMENDED_PACKS: [&str; 9] = [
    "block-force-push",
    "block-destructive",
    "block-pipe-to-shell",
    "protect-env-files",
    "protect-credentials",
    "protect-databases",
    "protect-infrastructure",
    "protect-hooks",
    "block-secrets",
];

#[derive(Deserialize)]
struct Catalog {
    packs: Vec<Pack>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Pack {
    pub name: String,
    pub matcher: Option<String>,
    pub rules: Vec<Rule>,
    pub settings: Vec<Setting>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Rule {
    pub name: String,
    pub action: String,
    pub summary: String,
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Setting {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// Null if it has none.
    pub default: Value,
    pub summary: String,
}

impl Pack {
    pub fn has_setting(&self, name: &str) -> bool {
        self.settings.iter().any(|setting| setting.name == name)
    }
}

/// The packs that `name` stands for on the command line. Ask this before looking for a file of that
/// name, which a repository could plant.
pub(crate) fn packs_named(name: &str) -> Option<Vec<&'static str>> {
    match name {
        RECOMMENDED => Some(RECOMMENDED_PACKS.into()),
        _ => Some(vec![PACKS.into_iter().find(|pack| *pack == name)?]),
    }
}

pub(crate) fn find(name: &str) -> Option<&'static Pack> {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../assets/pack-catalog.json"))
            .expect("the packs' tests write a valid catalog")
    });
    CATALOG.packs.iter().find(|pack| pack.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pack_is_in_the_catalog() {
        for name in PACKS.into_iter().chain(RECOMMENDED_PACKS) {
            assert!(find(name).is_some(), "{name}");
        }
    }
}
