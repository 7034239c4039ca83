//! `hookbox enable`

use std::process::ExitCode;

use super::options::{AgentArg, GlobalArgs};
use super::terminal::{self, say};
use crate::manage::hooks::pause;
use crate::text::shell_word;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The hook's key, its policy's name, or any part that is unique
    key: String,
    #[command(flatten)]
    agent: AgentArg,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let loaded = args.agent.load(global)?;
    for before in pause::enable(&loaded, &args.key)? {
        let key = &before.hook.key;
        match before.pause {
            Some(_) => say!("Enabled {key}.")?,
            None => say!("{key} is already enabled.")?,
        }
        if before.is_pending() {
            let key = shell_word(key);
            terminal::warn(format!(
                "its current version is not trusted: run `hookbox trust {key}`"
            ));
        }
    }
    Ok(ExitCode::SUCCESS)
}
