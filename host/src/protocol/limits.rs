//! How much fuel and memory a component may use.

use serde::{Deserialize, Serialize};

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
