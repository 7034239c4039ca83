//! The flags that several commands share.

use std::env;
use std::path::PathBuf;

use super::terminal;
use crate::config::Layer;
use crate::diagnostic::ConfigError;
use crate::host::{Host, HostBuilder};
use crate::manage::hooks::LoadedHooks;
use crate::protocol::Agent;
use crate::session::Hooks;

const GLOBAL_HEADING: &str = "Global options";

/// The flags that every command takes.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct GlobalArgs {
    /// The project's directory [default: found from the working directory]
    #[arg(long, global = true, value_name = "DIR", help_heading = GLOBAL_HEADING)]
    pub project: Option<PathBuf>,
    /// Look for managed (administrator's) configuration under DIR instead of /etc
    #[arg(long, global = true, value_name = "DIR", help_heading = GLOBAL_HEADING)]
    pub system_dir: Option<PathBuf>,
}

impl GlobalArgs {
    pub fn builder(&self) -> HostBuilder {
        let mut builder = Host::builder().log_actions(|warning| terminal::warn(warning));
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
        if let Some(project) = &self.project {
            return project.clone();
        }
        // If the working directory has been deleted, the shell still knows its name.
        env::current_dir().unwrap_or_else(|_| env::var_os("PWD").unwrap_or(".".into()).into())
    }
}

/// The flags that choose which hooks are loaded.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct LoadArgs {
    /// The agent that this is for. With codex or ax-code, all but `hook` also load its own hooks
    #[arg(long, value_enum, default_value_t)]
    pub agent: Agent,
    /// Load only this JSON or TOML file, instead of the usual configuration files
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Also run hooks that nobody has trusted, for this command only
    #[arg(long)]
    pub dangerously_bypass_hook_trust: bool,
}

impl LoadArgs {
    pub fn builder(&self, global: &GlobalArgs) -> HostBuilder {
        let builder = global
            .builder()
            .agent(self.agent)
            .dangerously_bypass_hook_trust(self.dangerously_bypass_hook_trust);
        match &self.config {
            Some(file) => builder.discover(false).layer(Layer::file(file)),
            None => builder,
        }
    }

    /// Loads the hooks for a command that handles one event and exits.
    pub fn load(&self, global: &GlobalArgs) -> Result<Hooks, ConfigError> {
        self.builder(global)
            .one_shot()
            .build()
            .load(global.start_dir())
    }
}

/// Which agent's hooks a command manages.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct AgentArg {
    /// The agent that this is for. With codex or ax-code, all but `hook` also load its own hooks
    #[arg(long, value_enum, default_value_t)]
    pub agent: Agent,
}

impl AgentArg {
    pub fn host(self, global: &GlobalArgs) -> Host {
        global.builder().agent(self.agent).one_shot().build()
    }

    pub fn load(self, global: &GlobalArgs) -> anyhow::Result<LoadedHooks> {
        let loaded = LoadedHooks::load(&self.host(global), &global.start_dir())?;
        if let Some(error) = &loaded.agent_error {
            terminal::warn(format_args!("the agent's own hooks are left out: {error}"));
        }
        Ok(loaded)
    }
}
