//! The `hookbox` program. Each command has a module that parses its arguments and prints its
//! result; the work itself is done elsewhere. None of this is part of the library's API.

mod add;
mod allow;
mod build;
mod check;
mod completions;
mod confirm;
mod debug_log;
mod disable;
mod dispatch;
mod doctor;
mod enable;
mod fetch;
mod format;
mod hook;
mod import;
mod init;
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
mod sign;
mod signers;
mod terminal;
mod test;
mod transfer;
mod trust;
mod update_sdk;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::options::GlobalArgs;

/// Guard rails for coding agents: runs sandboxed policies, and your existing hooks unchanged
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
    /// Guard the agents on this machine with the recommended packs. Start here
    Init(init::Args),
    /// Add hookbox to an agent's settings, so that the agent calls it
    Install(install::InstallArgs),
    /// Remove hookbox from an agent's settings
    Uninstall(install::Args),
    /// Move an agent's own hooks into hookbox, so that they serve every agent
    Import(import::Args),
    /// Check that each agent calls hookbox, and that your hooks would run
    Doctor(doctor::Args),
    /// Show how a command is parsed and what each guard says about it, without running it
    Check(check::Args),
    /// Run one event through the hooks, and print the outcome
    Dispatch(dispatch::Args),
    /// Answer one event from an agent. `install` makes the agent run this command
    Hook(hook::Args),
    /// Show every hook, where it comes from and whether it would run
    List(list::Args),
    /// Add and trust a policy: a built-in pack, a .wasm file or an oci:// reference
    Add(add::Args),
    /// Remove a hook from the configuration, and stop running its approved copy
    Remove(remove::Args),
    /// Review new, changed and deleted hooks, and approve them
    Trust(trust::Args),
    /// Sign the project's policies with an SSH key, for everyone who trusts that key
    Sign(sign::Args),
    /// Let a refused call or prompt past the guards that refused it
    Allow(allow::Args),
    /// Turn a hook off, for a set time or until you enable it
    Disable(disable::Args),
    /// Turn a disabled hook back on
    Enable(enable::Args),
    /// Download the components that managed and signed hooks name
    Fetch(fetch::Args),
    /// Create a Rust crate for a new policy
    New(new::Args),
    /// Build the current crate's policy into a WebAssembly component
    Build(build::Args),
    /// Run test cases against a policy, or against this project's guards
    Test(test::Args),
    /// Bring the current crate's copy of the SDK up to date, and keep your edits
    UpdateSdk,
    /// Show a component's policies, its digest and the grants that it needs
    Inspect(inspect::Args),
    /// Publish a component to an OCI registry
    Push(push::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
    /// Run hooks for an agent that you are building, over JSON-RPC on stdin and stdout
    Serve(serve::Args),
    /// Show past decisions from the audit log
    Log(log::Args),
    /// Run logged events through the policies again, and show what would change
    Replay(replay::Args),
}

impl Command {
    fn run(self, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
        match self {
            Self::Init(args) => init::run(&args, global),
            Self::Install(args) => install::install(&args, global),
            Self::Uninstall(args) => install::uninstall(&args, global),
            Self::Import(args) => import::run(&args, global),
            Self::Doctor(args) => doctor::run(&args, global),
            Self::Check(args) => check::run(&args, global),
            Self::Dispatch(args) => dispatch::run(&args, global),
            Self::Hook(args) => hook::run(&args, global),
            Self::List(args) => list::run(&args, global),
            Self::Add(args) => add::run(&args, global),
            Self::Remove(args) => remove::run(&args, global),
            Self::Trust(args) => trust::run(&args, global),
            Self::Sign(args) => sign::run(&args, global),
            Self::Allow(args) => allow::run(&args, global),
            Self::Disable(args) => disable::run(&args, global),
            Self::Enable(args) => enable::run(&args, global),
            Self::Fetch(args) => fetch::run(&args, global),
            Self::Push(args) => push::run(&args, global),
            Self::New(args) => new::run(&args),
            Self::Build(args) => build::run(&args),
            Self::Test(args) => test::run(&args, global),
            Self::UpdateSdk => update_sdk::run(),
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
    crate::platform::survive_file_size_limit();
    debug_log::start();
    let mut args = std::env::args_os().skip(1).peekable();
    let result = match args.peek() {
        Some(command) if command == "hook" => hook::main(args),
        None => match hook::warning_without_arguments() {
            Some(warning) => {
                terminal::print_to_stderr(warning);
                Ok(ExitCode::FAILURE)
            }
            None => parse_and_run(),
        },
        Some(_) => parse_and_run(),
    };
    result.unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn parse_and_run() -> anyhow::Result<ExitCode> {
    match Cli::try_parse() {
        Ok(cli) => run_until_unread(cli),
        Err(usage) => {
            // If the stream is closed, there is nowhere left to report that.
            let _ = usage.print();
            let asked_for_help = !usage.use_stderr();
            Ok(exit_code(asked_for_help))
        }
    }
}

/// Runs a command so that it ends quietly when nobody reads its output any more.
fn run_until_unread(Cli { command, global }: Cli) -> anyhow::Result<ExitCode> {
    match command {
        // `hook` must block if its answer is lost, and `log` stops reading by itself.
        Command::Hook(_) | Command::Log(_) => command.run(&global),
        // A decision that was not delivered is no success.
        Command::Check(_) | Command::Dispatch(_) | Command::Serve(_) => {
            match command.run(&global) {
                Err(error) if terminal::is_closed_pipe(&error) => Ok(ExitCode::FAILURE),
                result => result,
            }
        }
        _ => {
            terminal::ignore_closed_pipe();
            command.run(&global)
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

#[cfg(test)]
mod tests {
    use clap::CommandFactory as _;

    use crate::config::pack_settings::HOOKBOX_COMMANDS;

    #[test]
    fn a_packs_settings_can_name_each_command() {
        let cli = super::Cli::command();
        let names: Vec<_> = cli.get_subcommands().map(|it| it.get_name()).collect();
        assert_eq!(names.join(" "), HOOKBOX_COMMANDS);
    }
}
