//! `hookbox import`

use std::process::ExitCode;

use anyhow::ensure;

use super::confirm::Answers;
use super::options::GlobalArgs;
use super::terminal::{self, hanging, say};
use super::{doctor, runtime};
use crate::agents::import::command_of;
use crate::config::Hook;
use crate::manage::import::Plan;
use crate::protocol::Agent;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The agent whose user settings hold the hooks. Only those of Codex and Claude Code can move
    #[arg(value_enum)]
    agent: Agent,
    /// Move and trust every hook that can move, without asking
    #[arg(long, short)]
    yes: bool,
    /// Say what would move, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let agent = args.agent;
    let host = global.builder().agent(agent).one_shot().build();
    let own = doctor::own_hooks(agent, global)?;
    let asks = !args.yes && !args.dry_run && terminal::is_interactive();
    let plan = runtime::block_on(async {
        let mut plan = Plan::new(agent, &host, &own).await?;
        if asks {
            plan.ask(&Answers::FromTerminal).await?;
        }
        Ok(plan)
    })?;

    let moving = plan.moving();
    if !asks {
        for hook in &moving {
            say!("{hook}\n")?;
        }
    }
    for (hook, reason) in plan.staying() {
        let (event, name, file) = (&hook.event, hook.name(), hook.file.display());
        let text = format!("The {event} hook `{name}` stays in {file}:\n{reason}.");
        say!("{}", hanging(&text, 2))?;
    }

    let count = match moving.len() {
        0 => {
            say!("There is nothing to import from {agent}.")?;
            return Ok(ExitCode::SUCCESS);
        }
        1 => "1 hook".to_owned(),
        count => format!("{count} hooks"),
    };
    let destination = plan.destination().display();
    if args.dry_run {
        say!("Would move {count} to {destination}.")?;
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(
        asks || args.yes,
        "nothing was imported, because there is no terminal to ask on: pass --yes"
    );
    for file in plan.apply()? {
        say!("Edited {}.", file.display())?;
    }
    say!("Moved {count} to {destination}, for every agent that has hookbox.")?;
    say!("Start a new session of the agent.")?;
    Ok(ExitCode::SUCCESS)
}

/// For `uninstall`: names the imported hooks that `agent` runs only through hookbox.
pub(super) fn print_stopped(agent: Agent, hooks: &[&Hook]) -> anyhow::Result<()> {
    if hooks.is_empty() {
        return Ok(());
    }
    say!("Without hookbox, these imported hooks will stop running in {agent}:")?;
    for hook in hooks {
        let command = command_of(hook).map_or_else(|| hook.name(), |command| command.to_line());
        let text = format!("{}: {command} ({})", hook.event, hook.origin);
        say!("  {}", hanging(&text, 4))?;
    }
    say!("To keep them, copy them into the agent's settings, or run `hookbox install {agent}`.")
}
