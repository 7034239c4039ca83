//! Codex. Its events and hooks have the shape that the rest of hookbox uses.

#[cfg(feature = "cli")]
mod checks;
mod discovery;
mod exit_code;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "cli")]
mod install;
#[cfg(feature = "cli")]
mod wire;

use std::path::{Path, PathBuf};

use super::Adapter;
use crate::config::AgentDiscovery;
use crate::dirs::Dirs;
use crate::protocol::{Event, EventError, JsonObject};
use crate::session::AgentHooks;

#[derive(Debug)]
pub(super) struct Codex;

/// The directory of Codex's user layer.
fn codex_home(dirs: &Dirs) -> Option<PathBuf> {
    dirs.agent_home("CODEX_HOME", ".codex")
}

/// The directory of Codex's system layer and of the administrator's files.
fn system_home(dirs: &Dirs) -> PathBuf {
    let name = if cfg!(windows) {
        r"OpenAI\Codex"
    } else {
        "codex"
    };
    dirs.system.join(name)
}

impl Adapter for Codex {
    fn parse_event(&self, payload: JsonObject, _dir: &Path) -> Result<Event, EventError> {
        Event::from_object(payload)
    }

    fn discovery(&self) -> Option<&'static dyn AgentDiscovery> {
        Some(&Self)
    }

    fn agent_hooks(&self) -> Option<&'static dyn AgentHooks> {
        None
    }

    fn approves_on_permission_request(&self) -> bool {
        true
    }
}
