//! Finding the layers of configuration, and loading them in order.

#[cfg(feature = "cli")]
pub(super) mod edit;
pub(super) mod files;
pub(crate) mod git;
pub(super) mod locations;
mod misnamed;
pub(super) mod project;
mod restrictions;
pub(super) mod self_call;
pub(super) mod supplied;
pub(super) mod unapproved;

use std::fmt;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};

use self::project::{KnownLayers, Project};
use crate::config::{Config, HookboxLayer, Layer};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::dirs::Dirs;
use crate::protocol::Agent;

/// Finds the hooks in an agent's own files, by that agent's rules.
pub(crate) trait AgentDiscovery: fmt::Debug + Sync + RefUnwindSafe {
    /// Adds the hooks to `config`, each with the trust that the agent gives it. `start` is the
    /// directory in which the agent started. An error is one for which the agent would not start.
    fn load(&self, config: &mut Config, search: &Search, start: &Path) -> Result<(), ConfigError>;

    /// Where the agent's own settings can disable a single hook, as words for a message.
    fn disable_setting(&self) -> Option<&'static str>;
}

/// Where to look for hooks.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub agent: Agent,
    /// How to find the agent's own hooks, if hookbox reads them.
    pub agent_discovery: Option<&'static dyn AgentDiscovery>,
    /// hookbox is the host, so it loads the agent's layers too. Inside an agent it loads its own.
    pub agents_layers: bool,
    /// Look in the usual places. Without this, only `layers` count.
    pub discover: bool,
    /// Layers from the caller, which come after the discovered ones.
    pub layers: Vec<Layer>,
    /// The project, if it was named. Otherwise it is found from the starting directory.
    pub project: Option<PathBuf>,
    /// Run enabled hooks without stored trust.
    pub bypass_trust: bool,
    /// Read even a large layer of which nothing is approved, as a person is about to review it.
    pub for_review: bool,
    pub known_layers: &'static dyn KnownLayers,
    pub dirs: Dirs,
}

/// Reads every layer. `start` is the directory in which the agent started.
pub(crate) fn load(search: &Search, start: &Path) -> Result<Config, ConfigError> {
    let project = Project::find(search, start);
    let mut config = Config {
        project: project.dir,
        ..Config::default()
    };
    if search.discover && !start.is_dir() {
        let message = "this is not a directory, so its hooks will not run";
        config.diagnostics.push(
            Diagnostic::new(DiagnosticCode::Unreadable, Effect::HooksSkipped, message)
                .in_file(start)
                .with_fix("check its name"),
        );
    }
    if search.discover
        && search.agents_layers
        && let Some(discovery) = search.agent_discovery
    {
        discovery.load(&mut config, search, start)?;
    }
    let hookbox_layers = HookboxLayer::managed_and_user(search).chain(project.layers);
    files::load(&mut config, search, hookbox_layers);
    for layer in &search.layers {
        layer.load(&mut config)?;
    }
    restrictions::set_aside_calls_to_hookbox(&mut config);
    restrictions::drop_what_is_not_allowed(&mut config);
    restrictions::end_loop(&mut config);
    Ok(config)
}

/// Reads the project's own layers, and nothing that differs from one machine to the next.
#[cfg(feature = "cli")]
pub(crate) fn load_project_alone(search: &Search, start: &Path) -> Config {
    let Project { dir, layers } = Project::find(search, start);
    let project = dunce::canonicalize(&dir).unwrap_or(dir);
    let mut config = Config {
        project: project.clone(),
        ..Config::default()
    };
    let own_layers = layers
        .into_iter()
        .filter(|layer| layer.dir.starts_with(&project))
        .map(|layer| HookboxLayer {
            outer_project: None,
            ..layer
        });
    files::load(&mut config, search, own_layers);
    restrictions::set_aside_calls_to_hookbox(&mut config);
    restrictions::end_loop(&mut config);
    config
}
