//! `hookbox completions`

use std::process::ExitCode;

use clap::CommandFactory as _;
use clap_complete::Shell;

use super::Cli;
use super::terminal::say;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The shell to write a script for
    shell: Shell,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The generator panics when a write fails, so it writes to a buffer instead of stdout.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "hookbox", &mut script);
    say!("{}", String::from_utf8(script)?.trim_end())?;
    Ok(ExitCode::SUCCESS)
}
