//! The library's entry point, which puts configuration, trust and the agent's adapter together.

mod builder;

use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

pub use builder::HostBuilder;

use crate::audit::Action;
use crate::config::{self, Config, Search};
use crate::diagnostic::ConfigError;
use crate::sandbox::Sandbox;
use crate::session::{Hooks, HostState};
use crate::trust;

/// Loads hooks and holds compiled components. Keep one for the life of the program; clones share
/// it.
#[derive(Clone)]
pub struct Host(Arc<HostState>);

impl Host {
    /// Starts from the defaults.
    pub fn builder() -> HostBuilder {
        HostBuilder::new()
    }

    /// Reads configuration and trust as they are now, for an agent that started in `dir`. Command
    /// hooks run there.
    ///
    /// # Errors
    ///
    /// A supplied layer is broken, or one of the agent's files is so broken that the agent itself
    /// would not start.
    pub fn load(&self, dir: impl AsRef<Path>) -> Result<Hooks, ConfigError> {
        self.load_with(self.search(), absolute(dir.as_ref()))
    }

    /// As [`load`](Self::load), for a project that is already known.
    #[cfg(feature = "cli")]
    pub(crate) fn load_project(&self, project: PathBuf) -> Result<Hooks, ConfigError> {
        // Naming a project leaves out the layers above it, so that is the second choice.
        let found = self.load(&project)?;
        if found.config.project == project {
            return Ok(found);
        }
        let mut search = self.search().clone();
        search.project = Some(project.clone());
        self.load_with(&search, project)
    }

    /// The host that loaded `hooks`.
    #[cfg(feature = "cli")]
    pub(crate) fn of(hooks: &Hooks) -> Self {
        Self(Arc::clone(&hooks.host))
    }

    /// The hooks of `config` as they are, with no look at the trust store.
    #[cfg(feature = "cli")]
    pub(crate) fn with_config(&self, config: config::Config, dir: PathBuf) -> Hooks {
        Hooks::new(Arc::clone(&self.0), config, dir)
    }

    fn load_with(&self, search: &Search, dir: PathBuf) -> Result<Hooks, ConfigError> {
        let mut config = config::load(search, &dir)?;
        for accepted in trust::apply(&mut config, search) {
            self.log_action(&config, Action::from(&accepted));
        }
        // A host that keeps no log writes only what a guard depends on.
        if self.0.audit_log && !search.bypass_trust {
            trust::remember_folders(&config, search);
        }
        Ok(Hooks::new(Arc::clone(&self.0), config, dir))
    }

    /// Logs an action that has taken effect, as the `[log]` of `config` says.
    pub(crate) fn log_action(&self, config: &Config, action: Action) {
        self.0.log_action(config, action);
    }

    pub(crate) fn search(&self) -> &Search {
        self.0.search()
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        self.0.sandbox()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// If the working directory has been deleted, a relative path stays as it is.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
