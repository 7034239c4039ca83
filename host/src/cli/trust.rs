//! `hookbox trust`

use std::process::ExitCode;

use anyhow::bail;

use super::confirm::Answers;
use super::options::{AgentArg, GlobalArgs};
use super::signers::{self, SignerArgs};
use super::terminal::{self, say};
use super::transfer::TransferArgs;
use super::{exit_code, runtime};
use crate::manage::hooks::trust::{Report, pending, trust};

/// How many of the layers further down the project are named.
const MAX_NAMED_LAYERS: usize = 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A hook's key, its policy's name, or any part that is unique [default: ask about each]
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Approve everything as it now stands, deleted entries included
    #[arg(long, conflicts_with = "keys")]
    all: bool,
    /// Do not ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    signers: SignerArgs,
    #[command(flatten)]
    agent: AgentArg,
    #[command(flatten)]
    transfer: TransferArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    if args.signers.is_given() {
        return signers::run(&args.signers, global);
    }
    let loaded = args.agent.load(global)?;
    signers::print_accepted(&loaded.accepted)?;
    let signature_warnings = loaded.review.signature_warnings();
    signature_warnings.iter().for_each(terminal::warn);
    let host = args.agent.host(global);
    let named_hooks = args.all || !args.keys.is_empty();
    let answers = if terminal::is_interactive() && !(args.yes && named_hooks) {
        Answers::FromTerminal
    } else {
        Answers::AlwaysYes
    };
    if !named_hooks && !terminal::is_interactive() {
        let pending = pending(&loaded);
        for hook in &pending {
            say!("\n{hook}")?;
        }
        if !pending.is_empty() {
            bail!(
                "nothing was approved, because there is no terminal to ask on: name hooks, or pass --all"
            );
        }
    }
    let report = runtime::block_on(trust(&host, &loaded, &args.keys, &answers, &args.transfer))?;
    print(&report)?;
    Ok(exit_code(report.errors.is_empty()))
}

fn print(report: &Report) -> anyhow::Result<()> {
    report.errors.iter().for_each(terminal::error);
    for key in &report.trusted {
        say!("Trusted {key}.")?;
    }
    for key in &report.retired {
        say!(
            "Retired {key}: it was removed from the configuration, so its approved copy is stopped."
        )?;
    }
    for dir in report.other_layers.iter().take(MAX_NAMED_LAYERS) {
        say!(
            "Not reviewed: {}, which applies to an agent that starts in its folder. Run \
             `hookbox trust` there.",
            dir.display()
        )?;
    }
    if report.other_layers.len() > MAX_NAMED_LAYERS {
        let more = report.other_layers.len() - MAX_NAMED_LAYERS;
        say!("Not reviewed: {more} more such directories.")?;
    }
    match report.still_pending {
        0 if !report.other_layers.is_empty() => Ok(()),
        0 if !report.any_was_pending && report.errors.is_empty() => {
            say!("No hook is waiting to be trusted.")
        }
        0 => Ok(()),
        left if report.any_was_pending => say!("Still to review: {left}."),
        left => say!("That is trusted already. Still to review: {left}."),
    }
}
