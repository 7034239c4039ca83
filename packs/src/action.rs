//! The values of the `action` setting.

use serde::{Deserialize, Serialize};

/// What a rule does when it applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Refuse the call.
    Block,
    /// Have the user decide.
    Ask,
    /// Tell the user, and let the call run.
    Warn,
}
