//! Loaded hooks, and what they need from the host that loaded them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{AgentHooks, Session};
use crate::config::{Config, Hook, Owner, Search};
use crate::diagnostic::{ConfigError, Diagnostic};
use crate::exceptions::Overrides;
use crate::facts::ExitCodes;
use crate::handlers::command::Shell;
use crate::handlers::mcp::Supplied;
use crate::platform;
use crate::protocol::Event;
use crate::sandbox::Sandbox;
use crate::session_store::SessionStore;

/// What all the sessions of one host share.
pub(crate) struct HostState {
    pub search: Search,
    /// Finding the user's shell reads the account database, so it waits for the first command.
    pub shell: OnceLock<Shell>,
    pub sandbox: Sandbox,
    pub mcp: Option<Supplied>,
    pub audit_log: bool,
    /// Shows that an action could not be logged. With it, actions are logged without `audit_log`.
    pub log_warnings: Option<fn(&Diagnostic)>,
    pub exceptions: bool,
    pub agent_hooks: Option<&'static dyn AgentHooks>,
    pub exit_codes: &'static dyn ExitCodes,
    /// An `allow` rule also has to answer `PermissionRequest`, to skip this agent's prompt.
    pub approves_on_permission_request: bool,
    /// The agent calls an MCP tool `SERVER_TOOL`.
    pub joins_mcp_names: bool,
}

impl HostState {
    pub fn search(&self) -> &Search {
        &self.search
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub fn shell(&self) -> &Shell {
        self.shell
            .get_or_init(|| Shell::from_platform(platform::users_shell()))
    }
}

impl fmt::Debug for HostState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.search).finish()
    }
}

/// Configuration and trust as they were at one moment. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Hooks {
    pub(crate) host: Arc<HostState>,
    pub(crate) config: Arc<Config>,
    /// Where commands run.
    pub(crate) dir: Arc<Path>,
    /// The diagnostics as text.
    warnings: Arc<[String]>,
}

impl Hooks {
    pub(crate) fn new(host: Arc<HostState>, mut config: Config, dir: PathBuf) -> Self {
        config.link_rules();
        let errors = config.error_diagnostics();
        config.diagnostics.splice(0..0, errors);
        Self {
            host,
            warnings: config.diagnostics.iter().map(ToString::to_string).collect(),
            config: Arc::new(config),
            dir: dir.into(),
        }
    }

    /// Every hook in configuration order, untrusted and disabled ones included.
    pub fn iter(&self) -> impl Iterator<Item = &Hook> {
        self.config.hooks.iter()
    }

    /// What the user should know: what will not run, why, and how to fix it.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.config.diagnostics.iter()
    }

    /// The [diagnostics](Self::diagnostics) as text, in the same order.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Opens a session that runs these hooks.
    ///
    /// # Errors
    ///
    /// A hook that an administrator requires could not be loaded.
    pub fn open_session(&self) -> Result<Session, ConfigError> {
        match &self.config.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(Session::new(self.clone())),
        }
    }

    /// The store of the session that `event` belongs to.
    pub(crate) fn store(&self, event: &Event) -> SessionStore {
        let Search { dirs, agent, .. } = &self.host.search;
        let id = event.text("session_id").unwrap_or_default();
        SessionStore::new(dirs.state.as_deref(), *agent, &id, &self.config.project)
    }

    /// The directory in which `hook` and its MCP server start.
    ///
    /// A layer above the agent's checkout keeps to its own folder. That checkout may be a
    /// stranger's, whose `./guard.sh` nobody has approved.
    pub(super) fn start_dir_of<'a>(&'a self, hook: &'a Hook) -> &'a Path {
        match &hook.owner {
            Owner::Hookbox(layer) if layer.outer_project.is_some() => {
                layer.dir.parent().unwrap_or(&self.dir)
            }
            _ => &self.dir,
        }
    }

    /// What `hookbox allow` needs of this event's dispatch, if the host takes part in that.
    pub(super) fn overrides<'a>(&'a self, event: &'a Event) -> Option<Overrides<'a>> {
        Overrides::new(&self.config, &self.host.search, event).filter(|_| self.host.exceptions)
    }

    /// Whether hookbox runs as the agent's hook, and not as the host of the agent's own hooks.
    pub(super) fn inside_agent(&self) -> bool {
        !self.host.search.agents_layers
    }
}
