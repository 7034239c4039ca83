//! The settings of a host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{Host, absolute};
use crate::config::{Layer, Search};
use crate::diagnostic::Diagnostic;
use crate::dirs::Dirs;
use crate::handlers::command::Shell;
use crate::handlers::mcp::{McpConnections, Supplied};
use crate::protocol::Agent;
use crate::sandbox::{Sandbox, Usage};
use crate::session::HostState;
use crate::trust::LayersInStore;

/// The settings of a [`Host`]. By default it finds what Codex would, and hookbox's own layers.
///
/// ```
/// use hookbox::{Host, Layer};
///
/// let host = Host::builder()
///     .discover(false)
///     .layer(Layer::file("hooks.toml"))
///     .shell("/bin/zsh", ["-c"])
///     .cache_dir("/var/cache/my-agent/hooks")
///     .build();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HostBuilder {
    search: Search,
    shell: Option<Shell>,
    usage: Usage,
    mcp: Option<Supplied>,
    audit_log: bool,
    log_warnings: Option<fn(&Diagnostic)>,
    exceptions: bool,
}

impl HostBuilder {
    pub(super) fn new() -> Self {
        let agent = Agent::default();
        Self {
            search: Search {
                agent,
                agent_discovery: agent.adapter().discovery(),
                agents_layers: true,
                discover: true,
                layers: Vec::new(),
                project: None,
                bypass_trust: false,
                for_review: false,
                known_layers: &LayersInStore,
                dirs: Dirs::from_env(),
            },
            shell: None,
            usage: Usage::Resident,
            mcp: None,
            audit_log: false,
            log_warnings: None,
            exceptions: false,
        }
    }

    /// The agent whose files are read beside hookbox's own. Components are told its name.
    pub fn agent(mut self, agent: Agent) -> Self {
        self.search.agent = agent;
        self.search.agent_discovery = agent.adapter().discovery();
        self
    }

    /// Whether to look for layers in the usual places. Without it, only supplied layers count.
    pub fn discover(mut self, discover: bool) -> Self {
        self.search.discover = discover;
        self
    }

    /// Adds a layer after the discovered ones.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.search.layers.push(layer);
        self
    }

    /// Names the project, which is otherwise found from the directory given to [`Host::load`].
    pub fn project(mut self, dir: impl AsRef<Path>) -> Self {
        self.search.project = Some(absolute(dir.as_ref()));
        self
    }

    /// The shell for command hooks, which gets the command as its last argument. The default is
    /// the account's own, as in Codex.
    pub fn shell(
        mut self,
        program: impl Into<PathBuf>,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        self.shell = Some(Shell {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
        });
        self
    }

    /// The directory to use in place of `/etc`.
    pub fn system_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.search.dirs.system = absolute(dir.as_ref());
        self
    }

    /// Where the trust store and the audit log are. Keep it out of every project.
    pub fn state_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.search.dirs.state = Some(absolute(dir.as_ref()));
        self
    }

    /// Where compiled components are kept. They are native code, so only the user may write there.
    pub fn cache_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.search.dirs.cache = Some(absolute(dir.as_ref()));
        self
    }

    /// Runs enabled hooks that nobody has approved, a cloned repository's included.
    pub fn dangerously_bypass_hook_trust(mut self, bypass: bool) -> Self {
        self.search.bypass_trust = bypass;
        self
    }

    /// The agent's own connections, for `mcp_tool` hooks. hookbox then starts no server itself.
    pub fn mcp_connections(mut self, connections: impl McpConnections) -> Self {
        self.mcp = Some(Supplied::new(connections));
        self
    }

    /// Appends each decision to the user's audit log, unless `[log]` turns that off. A failure to
    /// log is a warning in the outcome.
    ///
    /// What [`Host::trust`], [`Host::disable`] and [`Host::enable`] change is logged too. They have
    /// no outcome, so there a failure to log is a `tracing` warning.
    pub fn audit_log(mut self, keep: bool) -> Self {
        self.audit_log = keep;
        self
    }

    /// Logs what a person changes, whether or not decisions are logged. `warn` shows a failure to.
    #[cfg(feature = "cli")]
    pub(crate) fn log_actions(mut self, warn: fn(&Diagnostic)) -> Self {
        self.log_warnings = Some(warn);
        self
    }

    /// Lets the user pass a refusal with `hookbox allow`. Each refusal is then recorded in the
    /// state directory, and its outcome has the command to run in `allow_command`.
    pub fn exceptions(mut self, enable: bool) -> Self {
        self.exceptions = enable;
        self
    }

    /// For a process that handles one event and exits.
    #[cfg(feature = "cli")]
    pub(crate) fn one_shot(mut self) -> Self {
        self.usage = Usage::OneShot;
        self
    }

    /// For hookbox running as the agent's hook. The agent runs its own hooks, so they are not read.
    #[cfg(feature = "cli")]
    pub(crate) fn inside_agent(mut self) -> Self {
        self.search.agents_layers = false;
        self
    }

    /// The home that policies are told of. hookbox's own directories stay where they are.
    #[cfg(feature = "cli")]
    pub(crate) fn home(mut self, dir: &Path) -> Self {
        self.search.dirs.home = Some(dir.to_owned());
        self
    }

    /// Keeps a test away from the real user's files.
    #[cfg(test)]
    pub(crate) fn in_scratch_dir(mut self, dir: &Path) -> Self {
        self.search.dirs = Dirs {
            home: Some(dir.join("home")),
            system: dir.join("etc"),
            config: Some(dir.join("config")),
            state: Some(dir.join("state")),
            cache: Some(dir.join("cache")),
            follows_variables: false,
        };
        self
    }

    /// Makes the host. It reads nothing until [`Host::load`].
    pub fn build(self) -> Host {
        let adapter = self.search.agent.adapter();
        Host(Arc::new(HostState {
            agent_hooks: adapter.agent_hooks(),
            exit_codes: adapter,
            approves_on_permission_request: adapter.approves_on_permission_request(),
            joins_mcp_names: adapter.joins_mcp_names(),
            sandbox: Sandbox::new(self.search.dirs.cache.clone(), self.usage),
            shell: self.shell.map(OnceLock::from).unwrap_or_default(),
            search: self.search,
            mcp: self.mcp,
            audit_log: self.audit_log,
            log_warnings: self.log_warnings,
            exceptions: self.exceptions,
        }))
    }
}
