//! `hookbox remove`

use std::process::ExitCode;

use super::options::{AgentArg, GlobalArgs};
use super::terminal::{self, say};
use crate::manage::hooks::remove::remove;
use crate::trust::TrustState;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The hook's key, its policy's name, or any part that is unique
    key: String,
    #[command(flatten)]
    agent: AgentArg,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let loaded = args.agent.load(global)?;
    for removed in remove(&loaded, &args.key)? {
        let key = &removed.hook.key;
        if removed.is_written() {
            say!(
                "Removed {key} from {}.",
                removed.hook.origin.file().display()
            )?;
        } else {
            say!("Retired the approved copy of {key}.")?;
        }
        if removed.state == TrustState::InBrokenFile {
            terminal::warn(
                "a file of its layer has an error, so it was not edited: take the entry out by \
                 hand, or it will run again once that file is fixed",
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}
