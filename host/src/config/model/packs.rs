//! The names of the built-in policies, known without starting an engine.

use crate::text::unknown_name;

pub(crate) const PACKS: [&str; 13] = [
    "block-destructive",
    "block-force-push",
    "block-pipe-to-shell",
    "block-secrets",
    "format-after-edit",
    "log-bash-commands",
    "protect-credentials",
    "protect-databases",
    "protect-env-files",
    "protect-hooks",
    "protect-infrastructure",
    "protect-work",
    "require-tests-on-stop",
];

pub(crate) fn check(name: &str) -> Result<(), String> {
    if PACKS.contains(&name) {
        Ok(())
    } else {
        Err(unknown_name("pack", name, &PACKS))
    }
}
