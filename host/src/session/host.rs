//! Setting up: a host, and the hooks that it loads.

use std::ffi::OsString;
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Session;
use crate::config::{self, Config, ConfigError, Hook, Layer, Search};
use crate::diagnostic::Diagnostic;
use crate::dirs::Dirs;
use crate::handlers::command::Shell;
use crate::handlers::mcp::{McpConnections, Supplied};
use crate::protocol::Agent;
use crate::sandbox::{Sandbox, Usage};
use crate::{platform, trust};

/// Loads hooks and holds compiled components. Keep one for the life of the program; clones share
/// it.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    search: Search,
    /// Looking up the user's shell reads the account database, so it waits for the first command.
    shell: OnceLock<Shell>,
    sandbox: Sandbox,
    mcp: Option<Supplied>,
    audit_log: bool,
}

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
}

impl HostBuilder {
    /// Whose files to read beside hookbox's own, and which agent components are told of.
    pub fn agent(mut self, agent: Agent) -> Self {
        self.search.agent = agent;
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

    /// The directory that stands for `/etc`.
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
    pub fn audit_log(mut self, keep: bool) -> Self {
        self.audit_log = keep;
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
            codex_home: Some(dir.join("home/.codex")),
        };
        self
    }

    /// For a process that handles one event and exits.
    pub(crate) fn one_shot(mut self) -> Self {
        self.usage = Usage::OneShot;
        self
    }

    /// For hookbox as a hook of the agent, which runs its own layers itself.
    pub(crate) fn inside_agent(mut self) -> Self {
        self.search.agents_layers = false;
        self
    }

    /// Makes the host. It reads nothing until [`Host::load`].
    pub fn build(self) -> Host {
        Host(Arc::new(Shared {
            sandbox: Sandbox::new(self.search.dirs.cache.clone(), self.usage),
            shell: self.shell.map(OnceLock::from).unwrap_or_default(),
            search: self.search,
            mcp: self.mcp,
            audit_log: self.audit_log,
        }))
    }
}

impl Host {
    /// Starts from the defaults.
    pub fn builder() -> HostBuilder {
        HostBuilder {
            search: Search {
                agent: Agent::default(),
                agents_layers: true,
                discover: true,
                layers: Vec::new(),
                project: None,
                bypass_trust: false,
                dirs: Dirs::from_env(),
            },
            shell: None,
            usage: Usage::Resident,
            mcp: None,
            audit_log: false,
        }
    }

    /// Reads configuration and trust as they are now, for an agent that started in `dir`. Command
    /// hooks run there.
    ///
    /// # Errors
    ///
    /// A supplied layer is broken, or a file of the agent's that would keep it from starting.
    pub fn load(&self, dir: impl AsRef<Path>) -> Result<Hooks, ConfigError> {
        self.load_with(self.search(), absolute(dir.as_ref()))
    }

    /// As [`load`](Self::load), for a project that is already known.
    pub(crate) fn load_project(&self, project: PathBuf) -> Result<Hooks, ConfigError> {
        let mut search = self.search().clone();
        search.project = Some(project.clone());
        self.load_with(&search, project)
    }

    fn load_with(&self, search: &Search, dir: PathBuf) -> Result<Hooks, ConfigError> {
        let mut config = config::load(search, &dir)?;
        trust::apply(&mut config, search);
        Ok(self.hooks_from(config, dir))
    }

    pub(crate) fn hooks_from(&self, mut config: Config, dir: PathBuf) -> Hooks {
        config.diagnostics.splice(0..0, config.error_diagnostics());
        Hooks {
            warnings: config.diagnostics.iter().map(ToString::to_string).collect(),
            host: self.clone(),
            config: Arc::new(config),
            dir: dir.into(),
        }
    }

    pub(crate) fn search(&self) -> &Search {
        &self.0.search
    }

    pub(super) fn mcp_connections(&self) -> Option<&Supplied> {
        self.0.mcp.as_ref()
    }

    pub(super) fn keeps_log(&self) -> bool {
        self.0.audit_log
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.0.sandbox
    }

    pub(crate) fn shell(&self) -> &Shell {
        (self.0.shell).get_or_init(|| Shell::from_platform(platform::users_shell()))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(self.search()).finish()
    }
}

/// Configuration and trust as they were at one moment. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Hooks {
    pub(crate) host: Host,
    pub(crate) config: Arc<Config>,
    /// Where commands run.
    pub(crate) dir: Arc<Path>,
    /// The diagnostics as text.
    warnings: Arc<[String]>,
}

impl Hooks {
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

    pub(super) fn inside_agent(&self) -> bool {
        !self.host.search().agents_layers
    }
}

/// A working directory that has been deleted leaves a relative path as it is.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
