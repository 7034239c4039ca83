//! The flags that several commands share.

use std::env;
use std::path::PathBuf;

use crate::agents::settings::Settings;
use crate::{Agent, ConfigError, Hooks, Host, HostBuilder, Layer};

/// Where things are. Every command takes these.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct GlobalArgs {
    /// The project's directory [default: found from the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Read managed configuration from DIR/hookbox and DIR/codex instead of /etc
    #[arg(long, global = true, value_name = "DIR")]
    pub system_dir: Option<PathBuf>,
}

impl GlobalArgs {
    pub fn builder(&self) -> HostBuilder {
        let mut builder = Host::builder();
        if let Some(dir) = &self.project {
            builder = builder.project(dir);
        }
        if let Some(dir) = &self.system_dir {
            builder = builder.system_dir(dir);
        }
        builder
    }

    /// The directory in which the agent counts as started.
    pub fn start_dir(&self) -> PathBuf {
        self.project.clone().unwrap_or_else(|| {
            // The shell still knows the name of a working directory that has been deleted.
            let remembered = |_| env::var_os("PWD").unwrap_or_else(|| ".".into()).into();
            env::current_dir().unwrap_or_else(remembered)
        })
    }
}

/// Which hooks to load as the host.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct LoadArgs {
    /// The agent whose files are read beside hookbox's own
    #[arg(long, value_enum, default_value_t)]
    pub agent: Agent,
    /// Use this JSON or TOML file instead of looking for configuration
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Run enabled hooks that nobody has approved, this once
    #[arg(long)]
    pub dangerously_bypass_hook_trust: bool,
}

impl LoadArgs {
    pub fn builder(&self, global: &GlobalArgs) -> HostBuilder {
        let builder = (global.builder().agent(self.agent))
            .dangerously_bypass_hook_trust(self.dangerously_bypass_hook_trust);
        match &self.config {
            Some(file) => builder.discover(false).layer(Layer::file(file)),
            None => builder,
        }
    }

    /// The hooks for a command that does one thing and exits.
    pub fn load(&self, global: &GlobalArgs) -> Result<Hooks, ConfigError> {
        self.builder(global)
            .one_shot()
            .build()
            .load(global.start_dir())
    }
}

/// Where `agent` keeps its settings, for the user and the project that `hooks` were loaded for.
pub(super) fn settings(agent: Agent, hooks: &Hooks) -> Settings<'_> {
    Settings {
        agent,
        dirs: &hooks.host.search().dirs,
        project: &hooks.config.project,
    }
}
