//! The names and matchers of the built-in policies, known without starting an engine.

use super::definition::{Definition, HandlerEntry};
use super::matcher::Matcher;
use crate::text::unknown_name;

pub(crate) const PACKS: [&str; 17] = [
    "block-destructive",
    "block-force-push",
    "block-pipe-to-shell",
    "block-secrets",
    "format-after-edit",
    "log-bash-commands",
    "protect-branches",
    "protect-credentials",
    "protect-databases",
    "protect-env-files",
    "protect-hooks",
    "protect-infrastructure",
    "protect-work",
    "redact-secrets",
    "require-tests",
    "require-tests-on-stop",
    "stop-loops",
];

const SHELLS: &str = "Bash|PowerShell|mcp__.*";
const CHANGES: &str = "Bash|PowerShell|Edit|Write|mcp__.*";
const FILES: &str = "Bash|PowerShell|Edit|Write|Read|Grep|view_image|mcp__.*";

/// For each pack that has a matcher, every one that a release of `add` has written, oldest first.
/// All of them stand for the last, so that a pack which was added long ago sees today's tools.
const MATCHERS: [(&str, &[&str]); 14] = [
    (
        "block-destructive",
        &["Bash", "Bash|PowerShell|ExitWorktree|mcp__.*"],
    ),
    ("block-force-push", &["Bash", SHELLS]),
    ("block-pipe-to-shell", &["Bash", SHELLS]),
    ("format-after-edit", &["Edit|Write"]),
    ("log-bash-commands", &["Bash", "Bash|PowerShell"]),
    ("protect-branches", &[SHELLS]),
    ("protect-credentials", &[FILES]),
    ("protect-databases", &[SHELLS]),
    ("protect-env-files", &["Bash|Read|Grep|Edit|Write", FILES]),
    ("protect-hooks", &["Bash|Edit|Write", CHANGES]),
    ("protect-infrastructure", &[SHELLS]),
    ("protect-work", &[SHELLS]),
    ("require-tests", &[CHANGES]),
    ("stop-loops", &[CHANGES]),
];

/// The first and the current text of a pack's own matcher.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackMatcher {
    /// What identifies the entry, so that its key never changes.
    pub first: &'static str,
    pub current: &'static str,
}

impl PackMatcher {
    /// `None` unless `definition` is a pack's entry, with a matcher that `add` has written for it.
    pub fn of(definition: &Definition) -> Option<Self> {
        let HandlerEntry::Wasm(entry) = &definition.handler else {
            return None;
        };
        let (pack, written) = (entry.pack.as_deref()?, definition.matcher.as_deref()?);
        let (_, texts) = MATCHERS
            .iter()
            .find(|(name, texts)| *name == pack && texts.contains(&written))?;
        Some(Self {
            first: texts.first()?,
            current: texts.last()?,
        })
    }

    pub fn in_force(self) -> Matcher {
        Matcher::of_pack(self.current)
    }
}

/// The grants that a pack has without its entry naming them.
pub(super) fn needs(pack: &str) -> &'static [&'static str] {
    match pack {
        "protect-branches" => &["facts"],
        "redact-secrets" => &["rewrite", "facts"],
        "require-tests" | "stop-loops" => &["facts", "state"],
        _ => &[],
    }
}

pub(crate) fn check(name: &str) -> Result<(), String> {
    if PACKS.contains(&name) {
        Ok(())
    } else {
        Err(unknown_name("pack", name, &PACKS))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn catalog() -> Value {
        serde_json::from_str(include_str!("../../../assets/pack-catalog.json")).unwrap()
    }

    #[test]
    fn each_pack_has_the_grants_that_it_asks_for() {
        for pack in catalog()["packs"].as_array().unwrap() {
            let mut asked_for = vec!["rewrite", "facts", "state"];
            asked_for.retain(|grant| pack[grant] == true);
            assert_eq!(needs(pack["name"].as_str().unwrap()), asked_for);
        }
    }

    #[test]
    fn the_last_matcher_of_each_pack_is_the_one_in_the_catalog() {
        let catalog = catalog();
        let described: Vec<_> = catalog["packs"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|pack| Some((pack["name"].as_str()?, pack["matcher"].as_str()?)))
            .collect();
        let current = MATCHERS.map(|(name, texts)| (name, *texts.last().unwrap()));
        assert_eq!(described, current);
    }
}
