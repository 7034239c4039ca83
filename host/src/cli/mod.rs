//! Arguments and presentation, a file to a command. Not part of the library's interface.

mod dispatch;
mod options;
mod runtime;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::options::Places;

/// Guard rails for coding agents: sandboxed WASI policies beside unchanged Codex hooks
#[derive(Debug, Parser)]
#[command(name = "hookbox", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    places: Places,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run one event through the hooks, and print the outcome
    Dispatch(dispatch::Args),
}

impl Command {
    fn run(self, places: &Places) -> anyhow::Result<ExitCode> {
        match self {
            Self::Dispatch(args) => dispatch::run(&args, places),
        }
    }
}

/// Runs the program. To an agent exit 2 means "block", so an error is always exit 1.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            // There is nowhere left to report a closed stream.
            let _ = usage.print();
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    cli.command.run(&cli.places).unwrap_or_else(|error| {
        terminal::complain("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
