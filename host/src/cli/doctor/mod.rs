//! `hookbox doctor`: would each agent really reach its guards?

mod hooks;
mod probe;
mod program;
mod reach;
mod report;

use std::process::ExitCode;

use clap::ValueEnum as _;

use self::reach::Reach;
use self::report::{Level, Section};
use super::options::{GlobalArgs, settings};
use super::runtime;
use super::terminal::{hanging, say};
use crate::{Agent, ConfigError, Hooks};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Check this agent, and fail if hookbox is not in it [default: each that has hookbox]
    #[arg(long, value_enum)]
    agent: Option<Agent>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let own = own_hooks(args.agent.unwrap_or_default(), global)?;
    let agents = Agent::value_variants().iter().copied();
    let all: Vec<_> = (agents.filter(|agent| args.agent.is_none_or(|only| only == *agent)))
        .map(|agent| Reach::read(settings(agent, &own), &own, global))
        .collect();
    let installed = Vec::from_iter(all.iter().filter(|it| it.is_installed()).map(Reach::agent));

    let sections = runtime::block_on(async {
        let mut sections = Vec::new();
        for reach in &all {
            let mut section = Section::new(reach.agent().name());
            if reach.is_installed() {
                reach.check_settings(&own, &mut section);
                probe::check(reach, &own, &mut section).await;
                hooks::check_agents_own(reach, &own, &mut section);
            } else {
                reach.report_absence(installed.is_empty(), &mut section);
            }
            sections.push(section);
        }
        sections.push(hooks::check(&own, &installed).await);
        Ok(sections)
    })?;
    let healthy = report::print(&sections, args.json)?;
    Ok(ExitCode::from(u8::from(!healthy)))
}

/// What `hookbox hook` would load here.
pub(super) fn own_hooks(agent: Agent, global: &GlobalArgs) -> Result<Hooks, ConfigError> {
    let host = global.builder().agent(agent).one_shot().inside_agent();
    host.build().load(global.start_dir())
}

/// For `install`: what a person still has to do before the agent runs hookbox.
pub(super) fn print_steps_left(
    own: &Hooks,
    agent: Agent,
    global: &GlobalArgs,
) -> anyhow::Result<()> {
    let mut section = Section::new(agent.name());
    Reach::read(settings(agent, own), own, global).check_settings(own, &mut section);
    section.findings.retain(|it| it.level > Level::Note);
    if section.findings.is_empty() {
        say!("There is nothing to approve in the agent.")?;
    }
    for finding in section.findings {
        say!("Still to do: {}", hanging(&finding.message, 2))?;
        if let Some(fix) = &finding.fix {
            say!("  fix: {}", hanging(fix, 7))?;
        }
    }
    Ok(())
}
