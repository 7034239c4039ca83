//! The names of the built-in policies, known without starting an engine.

use super::decode::unknown;

pub(crate) const PACKS: [&str; 9] = [
    "block-destructive",
    "block-force-push",
    "block-pipe-to-shell",
    "block-secrets",
    "format-after-edit",
    "log-bash-commands",
    "protect-env-files",
    "protect-hooks",
    "require-tests-on-stop",
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    PACKS.into_iter()
}

pub(super) fn check(name: &str) -> Result<(), String> {
    match names().any(|known| known == name) {
        true => Ok(()),
        false => Err(unknown("pack", name, names())),
    }
}
