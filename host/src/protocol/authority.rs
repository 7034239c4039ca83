//! What a component may do, and what it may spend.

use serde::{Deserialize, Serialize};

/// Authority beyond blocking, asking, stopping, warning and adding context.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Grants {
    /// Approve a call, so that the user is not asked.
    pub approve: bool,
    /// Change a call's input.
    pub rewrite: bool,
    /// See the real time.
    pub clock: bool,
    /// Read these directories, which are relative to the project.
    pub read: Vec<String>,
    /// See these environment variables.
    pub env: Vec<String>,
}

impl Grants {
    /// Whether the verdict depends on the event alone.
    pub fn repeatable(&self) -> bool {
        !self.clock && self.read.is_empty() && self.env.is_empty()
    }
}

/// An entry's `fuel` and `memory` keys, as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub fuel: Option<u64>,
    /// In MiB.
    pub memory: Option<u64>,
}

impl Limits {
    /// The default grows with the event, because so does the work of an honest parser.
    pub fn fuel_for(self, event_bytes: usize) -> u64 {
        self.fuel
            .unwrap_or(500_000_000 + 1_000 * event_bytes as u64)
    }

    pub fn memory_mib(self) -> u64 {
        self.memory.unwrap_or(256)
    }
}
