//! Layers and plugins, read into one ordered list of hooks.

pub(crate) mod ax_code;
mod error;
mod hook;
mod layer;
mod matcher;
mod servers;
mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use error::ConfigError;
pub(crate) use hook::{
    Approved, AxCommand, CommandHandler, ComponentSource, Handler, McpHandler, Mode, Origin,
    WasmHandler,
};
pub use hook::{Hook, Source, Trust};
pub use layer::Layer;
pub(crate) use matcher::Matcher;
pub(crate) use servers::McpServer;
pub(crate) use settings::{Allowed, LogSettings};

use crate::dirs::Dirs;
use crate::protocol::Agent;

/// Where to look for hooks.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub agent: Agent,
    /// hookbox is the host, so it loads the agent's layers too. Inside an agent it loads its own.
    pub agents_layers: bool,
    /// Look in the usual places. Without this, only `layers` count.
    pub discover: bool,
    /// Layers from the caller, which come after the discovered ones.
    pub layers: Vec<Layer>,
    /// The project, where it was named. Otherwise it is found from the starting directory.
    pub project: Option<PathBuf>,
    /// Run enabled hooks without stored trust.
    pub bypass_trust: bool,
    pub dirs: Dirs,
}

/// Everything that the layers say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub project: PathBuf,
    /// In configuration order, untrusted and disabled ones included.
    pub hooks: Vec<Hook>,
    /// For the user: each says what will not run, why, and how to mend it.
    pub warnings: Vec<String>,
    /// hookbox's own user and project files that could not be read. They fail a listing, while
    /// the approved copies of their components go on running.
    pub broken: Vec<ConfigError>,
    /// A managed file or the trust store is unreadable, so the guarding events are blocked.
    pub lockdown: Option<ConfigError>,
    /// A required hook was skipped, so no session starts.
    pub refusal: Option<ConfigError>,
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub log: LogSettings,
}

/// Reads every layer. `start` is the directory in which the agent started.
pub(crate) fn load(search: &Search, start: &Path) -> Result<Config, ConfigError> {
    let project = search.project.as_deref().unwrap_or(start).to_owned();
    Ok(Config {
        project,
        ..Config::default()
    })
}
