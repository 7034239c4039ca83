//! Reading the audit log: selecting records from it, and adding them up.

mod selection;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::Context as _;

pub(crate) use self::selection::{Filter, Selection, SessionKey};
pub(crate) use self::summary::{Counts, HookTotals, Summary};
use crate::host::HostBuilder;

/// The log that the user's configuration names.
pub(crate) struct UserLog {
    pub path: PathBuf,
    /// Whether new decisions are written to it.
    pub enabled: bool,
}

impl UserLog {
    pub fn find(builder: HostBuilder, start_dir: &Path) -> anyhow::Result<Self> {
        let hooks = builder.inside_agent().one_shot().build().load(start_dir)?;
        let path = hooks.log_path().context(
            "cannot find the log, because there is no home directory: name the log with --file",
        )?;
        let enabled = hooks.config.log.enabled;
        Ok(Self { path, enabled })
    }
}

/// A log with five records, from two agents and two projects.
#[cfg(test)]
pub(super) fn sample_log() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/audit/version-1.jsonl")
}
