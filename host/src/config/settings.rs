//! What hookbox's own layers set besides hooks.

use std::path::PathBuf;

use super::{Hook, Trust};
use crate::protocol::MIB;

/// The `[log]` table. An administrator's keys win over the user's, and a project has no say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LogSettings {
    pub enabled: bool,
    /// An absolute path. The default is in the state directory.
    pub path: Option<PathBuf>,
    /// The size at which the file is rotated, in bytes. The key is written in MiB.
    pub max_size: u64,
    /// How many rotated files to keep.
    pub keep: u32,
    /// Keep prompts, file contents and tool output too.
    pub full: bool,
}

impl Default for LogSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            path: None,
            max_size: 32 * MIB as u64,
            keep: 3,
            full: false,
        }
    }
}

/// Which hooks an administrator lets run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Allowed {
    #[default]
    Everything,
    ManagedAndComponents,
    Managed,
}

impl Allowed {
    pub fn admits(self, hook: &Hook) -> bool {
        match self {
            _ if hook.trust == Trust::Managed => true,
            Self::Everything => true,
            Self::ManagedAndComponents => hook.wasm().is_some(),
            Self::Managed => false,
        }
    }
}
