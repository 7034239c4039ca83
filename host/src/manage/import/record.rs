//! The record of imported hooks, from which `uninstall` knows what the user is about to lose.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use crate::agents::inspection::{Inspection, Installation};
use crate::agents::settings::Scope;
use crate::config::{Hook, Source};
use crate::document::is_absent;
use crate::files::{self, MIB};
use crate::protocol::Agent;
use crate::session::Hooks;

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
struct ImportRecord {
    version: u32,
    hooks: Vec<ImportedHook>,
}

/// Enough to know a hook again after its matcher or its timeout has been edited. The names are
/// text, so that the record stays readable when a later release adds an agent or an event.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct ImportedHook {
    from: String,
    event: String,
    command: String,
}

impl ImportRecord {
    fn path(own: &Hooks) -> Option<PathBuf> {
        Some(own.host.search().dirs.state.as_ref()?.join("imports.json"))
    }

    fn read(path: &Path) -> io::Result<Self> {
        let bytes = match files::read(path, 16 * MIB) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => {
                return Ok(Self {
                    version: VERSION,
                    hooks: Vec::new(),
                });
            }
            Err(error) => return Err(error),
        };
        let record: Self = serde_json::from_slice(&bytes)?;
        if record.version != VERSION {
            return Err(io::Error::other("another version of hookbox wrote it"));
        }
        Ok(record)
    }

    /// Whether `hook` may have been imported. The record knows hooks by their commands, so if one
    /// of those is gone from `own`, any hook of the same event may be its edited form.
    fn may_have_imported(&self, hook: &Hook, own: &Hooks) -> bool {
        let is_same = |imported: &ImportedHook, hook: &Hook| {
            imported.event == hook.event.name() && hook.command() == Some(&imported.command)
        };
        let is_edited = |imported| !own.iter().any(|other| is_same(imported, other));
        let mut of_event = self.hooks.iter().filter(|it| it.event == hook.event.name());
        of_event.any(|imported| is_same(imported, hook) || is_edited(imported))
    }
}

/// Adds `hooks`, which come from `agent`. The caller holds the trust store's lock.
pub(super) fn add(agent: Agent, own: &Hooks, hooks: &[Hook]) -> anyhow::Result<()> {
    let path = ImportRecord::path(own).context("there is no state directory: set HOME")?;
    let mut record = ImportRecord::read(&path)
        .with_context(|| format!("{} cannot be read (fix or delete it)", path.display()))?;
    for hook in hooks {
        let imported = ImportedHook {
            from: agent.name().into(),
            event: hook.event.name().into(),
            command: hook.command().unwrap_or_default().into(),
        };
        if !record.hooks.contains(&imported) {
            record.hooks.push(imported);
        }
    }
    files::write_private(&path, &serde_json::to_vec(&record)?)
        .with_context(|| format!("{} cannot be written", path.display()))
}

/// The imported hooks that `agent` would no longer run without hookbox's entries in `scope`. Ask
/// before those are removed. If the record cannot be read, any of the user's command hooks counts.
pub(crate) fn stopped_by_uninstall(agent: Agent, own: &Hooks, scope: Scope) -> Vec<&Hook> {
    let record = ImportRecord::path(own).and_then(|path| ImportRecord::read(&path).ok());
    let inspection = Inspection::read(agent, own);
    let is_removed = |entry: &Installation| entry.scope == scope && !entry.hook.by_hand;
    let loses_its_entry = |hook: &Hook| {
        let mut installed = inspection.installed.iter();
        installed.any(|entry| entry.hook.event == hook.event && is_removed(entry))
            && inspection
                .working(hook.event)
                .all(|entry| is_removed(entry) || entry.scope == Scope::Project)
    };
    own.iter()
        .filter(|hook| hook.source == Source::User && hook.command().is_some())
        .filter(|hook| {
            record
                .as_ref()
                .is_none_or(|record| record.may_have_imported(hook, own))
        })
        .filter(|hook| hook.held_back().is_none() && loses_its_entry(hook))
        .collect()
}
