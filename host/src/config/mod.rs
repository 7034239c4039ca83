//! Layers and plugins, read into one ordered list of hooks.

pub(crate) mod ax_code;
mod codex;
mod decode;
mod definition;
mod document;
mod error;
mod found;
mod git;
mod handler_entry;
mod hook;
mod layer;
mod matcher;
mod origin;
mod own_entry;
mod own_files;
mod own_layer;
mod packs;
mod reader;
mod resolve;
#[cfg(test)]
mod schema;
mod server_entry;
mod servers;
mod settings;
mod syntax;
mod top_level;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use codex::{CodexRecords, Plugin, RecordedState};
pub(crate) use definition::{Definition, HandlerEntry, WasmEntry};
pub(crate) use document::MAX_CONFIG_BYTES;
pub use error::ConfigError;
pub(crate) use hook::{
    Approved, AxCommand, CommandHandler, ComponentSource, Handler, McpHandler, Mode, Owner,
    WasmHandler,
};
pub use hook::{Hook, Source, Trust};
pub use layer::Layer;
pub(crate) use matcher::Matcher;
pub(crate) use origin::Origin;
pub(crate) use own_entry::calls_hookbox;
pub(crate) use own_layer::OwnLayer;
pub(crate) use packs::PACKS;
pub(crate) use servers::{HttpServer, McpServer, McpTransport, StdioServer};
pub(crate) use settings::{Allowed, LogSettings};

use self::found::Found;
use self::own_layer::Project;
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
    /// hookbox's own layers in configuration order, those that are gone or broken included, as
    /// their approved copies keep running. Without those that an administrator rules out.
    pub layers: Vec<Arc<OwnLayer>>,
    pub allowed: Allowed,
    pub log: LogSettings,
    pub codex_records: CodexRecords,
    /// The lines that `install` wrote into the agent's layers. They are never run from here.
    pub own_entries: Vec<Hook>,
    /// AX Code's file is read anew for each event, and takes the place of its part of `hooks`.
    pub rereads_ax_code: bool,
}

impl Config {
    /// The layer that `add` writes to: the managed one, the user's, or that of the project's top.
    pub fn layer(&self, source: Source) -> Option<&Arc<OwnLayer>> {
        let top = Project::layer_dir(&self.project);
        let mut layers = self.layers.iter().filter(|layer| layer.source == source);
        layers.find(|layer| source != Source::Project || layer.dir == top)
    }

    /// What is wrong with hookbox's own files and its store, the worst first.
    pub fn errors(&self) -> impl Iterator<Item = &ConfigError> {
        self.lockdown.iter().chain(&self.broken)
    }

    /// Adds a file's hooks and what there is to say about them.
    fn take(&mut self, found: Found) {
        self.warnings.extend(found.warnings());
        self.hooks.extend(found.hooks);
    }

    /// Sets aside the line that `install` wrote, which would run hookbox's layers a second time.
    fn set_aside_own_entries(&mut self) {
        let is_own = |hook: &mut Hook| hook.command().is_some_and(calls_hookbox);
        self.own_entries.extend(self.hooks.extract_if(.., is_own));
        let looping = (self.own_entries).extract_if(.., |it| matches!(it.owner, Owner::Hookbox(_)));
        self.warnings.extend(looping.map(|hook| {
            format!(
                "{}: this hook will not run, as hookbox would call itself for ever: remove it",
                hook.origin
            )
        }));
    }

    fn drop_what_is_not_allowed(&mut self) {
        let only = |what| {
            format!(
                "an administrator allows only {what}: ask for it to be made a managed hook, or \
                 remove it"
            )
        };
        let cause = match self.allowed {
            Allowed::Everything => return,
            Allowed::ManagedAndComponents => only("managed hooks and components"),
            Allowed::Managed => only("managed hooks"),
            Allowed::Unknown => {
                "the managed layer is broken: ask an administrator to mend it".into()
            }
        };
        let allowed = self.allowed;
        let dropped = self.hooks.extract_if(.., |hook| !allowed.admits(hook));
        self.warnings.extend(dropped.map(|hook| {
            format!(
                "{}: the hook `{}` will not run, as {cause}",
                hook.origin,
                hook.name()
            )
        }));
    }
}

/// Reads every layer. `start` is the directory in which the agent started.
pub(crate) fn load(search: &Search, start: &Path) -> Result<Config, ConfigError> {
    let project = Project::find(search.project.as_deref(), start);
    let mut config = Config {
        project: project.dir,
        ..Config::default()
    };
    if search.discover && !start.is_dir() {
        let start = start.display();
        let warning = format!("{start} is no directory, so its hooks will not run: check its name");
        config.warnings.push(warning);
    }
    if search.discover && search.agents_layers {
        match search.agent {
            Agent::Codex => codex::load(&mut config, search, start)?,
            Agent::AxCode => {
                let file = ax_code::load(start, search.bypass_trust);
                (config.hooks, config.warnings) = (file.hooks, file.warnings);
                config.own_entries = file.own_entries;
                config.rereads_ax_code = true;
            }
            Agent::ClaudeCode => {}
        }
    }
    let in_project = project.layers.into_iter().filter(|_| search.discover);
    let own_layers = OwnLayer::managed_and_user(search).chain(in_project);
    own_files::load(&mut config, search, own_layers);
    for layer in &search.layers {
        layer.load(&mut config)?;
    }
    config.set_aside_own_entries();
    config.drop_what_is_not_allowed();
    Ok(config)
}
