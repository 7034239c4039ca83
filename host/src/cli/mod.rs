//! The `hookbox` program. Each command has a module that parses its arguments and prints its
//! result; the work itself is done elsewhere. None of this is part of the library's API.

mod add;
mod build;
mod completions;
mod confirm;
mod disable;
mod dispatch;
mod doctor;
mod enable;
mod fetch;
mod format;
mod hook;
mod inspect;
mod install;
mod list;
mod log;
mod man;
mod new;
mod options;
mod push;
mod remove;
mod replay;
mod runtime;
mod serve;
mod terminal;
mod test;
mod transfer;
mod trust;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::options::GlobalArgs;

/// Guard rails for coding agents: sandboxed WASI policies beside unchanged Codex hooks
#[derive(Debug, Parser)]
#[command(name = "hookbox", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Register hookbox in an agent's settings
    Install(install::Args),
    /// Take hookbox out of an agent's settings
    Uninstall(install::Args),
    /// Check that each agent would really reach its guards
    Doctor(doctor::Args),
    /// Run one event through the hooks, and print the outcome
    Dispatch(dispatch::Args),
    /// Answer one event as an agent's command hook; `install` registers this
    Hook(hook::Args),
    /// Show every hook, where it comes from and whether it would run
    List(list::Args),
    /// Add a pack, a component's file or an oci:// reference to a layer, and trust it
    Add(add::Args),
    /// Take a hook out of its layer, and retire its approved copy
    Remove(remove::Args),
    /// Review new, changed and deleted hooks, and approve them
    Trust(trust::Args),
    /// Switch a hook off, for a while or for good
    Disable(disable::Args),
    /// Switch a disabled hook back on
    Enable(enable::Args),
    /// Download the components that managed hooks name, for every user
    Fetch(fetch::Args),
    /// Make a crate for a new policy
    New(new::Args),
    /// Build this crate's policy into a component
    Build(build::Args),
    /// Run a file of cases against a policy, in the sandbox
    Test(test::Args),
    /// Show a component's policies, its digest and the grants that it needs
    Inspect(inspect::Args),
    /// Publish a component to an OCI registry
    Push(push::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
    /// Be the host for an agent in another language: JSON-RPC on stdio
    Serve(serve::Args),
    /// Show past decisions
    Log(log::Args),
    /// Judge logged events again, and show what would change
    Replay(replay::Args),
}

impl Command {
    fn run(self, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
        match self {
            Self::Install(args) => install::install(&args, global),
            Self::Uninstall(args) => install::uninstall(&args, global),
            Self::Doctor(args) => doctor::run(&args, global),
            Self::Dispatch(args) => dispatch::run(&args, global),
            Self::Hook(args) => hook::run(&args, global),
            Self::List(args) => list::run(&args, global),
            Self::Add(args) => add::run(&args, global),
            Self::Remove(args) => remove::run(&args, global),
            Self::Trust(args) => trust::run(&args, global),
            Self::Disable(args) => disable::run(&args, global),
            Self::Enable(args) => enable::run(&args, global),
            Self::Fetch(args) => fetch::run(&args, global),
            Self::Push(args) => push::run(&args, global),
            Self::New(args) => new::run(&args),
            Self::Build(args) => build::run(&args),
            Self::Test(args) => test::run(&args),
            Self::Inspect(args) => inspect::run(&args),
            Self::Completions(args) => completions::run(&args),
            Self::Man(args) => man::run(&args),
            Self::Serve(args) => serve::run(&args, global),
            Self::Log(args) => log::run(&args, global),
            Self::Replay(args) => replay::run(&args, global),
        }
    }
}

/// Runs the program. An error always exits with 1, because agents read exit code 2 as "block".
pub fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1).peekable();
    let result = match args.peek() {
        Some(command) if command == "hook" => hook::main(args),
        _ => parse_and_run(),
    };
    result.unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn parse_and_run() -> anyhow::Result<ExitCode> {
    match Cli::try_parse() {
        Ok(cli) => cli.command.run(&cli.global),
        Err(usage) => {
            // If the stream is closed, there is nowhere left to report that.
            let _ = usage.print();
            let asked_for_help = !usage.use_stderr();
            Ok(exit_code(asked_for_help))
        }
    }
}

fn exit_code(success: bool) -> ExitCode {
    if success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
