//! Arguments and presentation, a file to a command. Not part of the library's interface.

mod dispatch;
mod hook;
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
    /// Answer one event as an agent's command hook; `install` registers this
    Hook(hook::Args),
}

impl Command {
    fn run(self, places: &Places) -> anyhow::Result<ExitCode> {
        match self {
            Self::Dispatch(args) => dispatch::run(&args, places),
            Self::Hook(args) => hook::run(&args, places),
        }
    }
}

/// Runs the program. To an agent exit 2 means "block", so an error is always exit 1.
pub fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1).peekable();
    let result = match args.peek() {
        Some(command) if command == "hook" => hook::main(args),
        _ => parse_and_run(),
    };
    result.unwrap_or_else(|error| {
        terminal::complain("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn parse_and_run() -> anyhow::Result<ExitCode> {
    match Cli::try_parse() {
        Ok(cli) => cli.command.run(&cli.places),
        Err(usage) => {
            // There is nowhere left to report a closed stream.
            let _ = usage.print();
            Ok(ExitCode::from(u8::from(usage.use_stderr())))
        }
    }
}
