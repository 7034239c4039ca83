//! The rules by which a command hook was written.

use serde::{Deserialize, Serialize};

/// Whose rules a command hook follows, whichever agent it runs under.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dialect {
    /// `allow` only carries a rewrite, and an unknown key fails the run.
    #[default]
    Codex,
    /// `allow` skips the permission prompt, and unknown keys are ignored.
    ClaudeCode,
}
