//! `hookbox fetch`

use std::path::PathBuf;
use std::process::ExitCode;

use super::options::{GlobalArgs, LoadArgs};
use super::terminal::{self, say};
use super::transfer::TransferArgs;
use super::{exit_code, runtime};
use crate::manage::hooks::LoadedHooks;
use crate::manage::hooks::fetch::{Fetched, fetch};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Fetch what this JSON or TOML file names instead
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also fetch for hooks that nobody has approved, for --dangerously-bypass-hook-trust. This
    /// approves nothing
    #[arg(long)]
    untrusted: bool,
    #[command(flatten)]
    transfer: TransferArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let load = LoadArgs {
        config: args.config.clone(),
        ..LoadArgs::default()
    };
    let host = load.builder(global).build();
    let loaded = LoadedHooks::load_hookbox_layers(&host, &global.start_dir())?;
    let results = runtime::block_on(fetch(&host, &loaded, args.untrusted, &args.transfer))?;
    for result in &results {
        match result {
            Fetched::Downloaded { reference, path } => {
                say!("Fetched {reference} to {}.", path.display())?
            }
            Fetched::AlreadyHere { reference } => say!("{reference} is here already.")?,
            Fetched::NotTrusted { key } => {
                say!("Skipped {key}, which is not trusted: `hookbox trust` downloads it.")?
            }
            Fetched::Failed(error) => terminal::error(format_args!("{error:#}")),
        }
    }
    if results
        .iter()
        .all(|result| matches!(result, Fetched::NotTrusted { .. }))
    {
        say!("There is nothing to fetch.")?;
    }
    Ok(exit_code(
        !results
            .iter()
            .any(|result| matches!(result, Fetched::Failed(_))),
    ))
}
