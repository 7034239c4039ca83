//! `hookbox doctor`

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use super::options::GlobalArgs;
use super::terminal::{self, hanging, say};
use super::{exit_code, runtime};
use crate::diagnostic::ConfigError;
use crate::manage::doctor::{self, Level, Report, Section};
use crate::protocol::Agent;
use crate::session::Hooks;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Check only this agent, and fail if hookbox is not installed in it [default: every agent]
    #[arg(long, value_enum)]
    agent: Option<Agent>,
    /// Fail unless these guards are enforced here. Write managed:NAME to insist on that layer
    #[arg(long, value_name = "NAME", num_args = 1..)]
    require: Vec<String>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let own = own_hooks(args.agent.unwrap_or_default(), global)?;
    let agents = args.agent.map_or(Agent::ALL.to_vec(), |agent| vec![agent]);
    let report =
        runtime::block_on(async { Ok(doctor::check(&own, &agents, &args.require).await) })?;
    if args.json {
        terminal::print_json(&report)?;
    } else {
        print_report(&report)?;
    }
    Ok(exit_code(report.ok))
}

/// The hooks that `hookbox hook` would load here.
pub(super) fn own_hooks(agent: Agent, global: &GlobalArgs) -> Result<Hooks, ConfigError> {
    doctor::own_hooks(global.builder().agent(agent), &global.start_dir())
}

/// For `install`: prints what the user still has to do before the agent runs hookbox.
pub(super) fn print_steps_left(own: &Hooks, agent: Agent) -> anyhow::Result<()> {
    let steps = doctor::remaining_steps(own, agent);
    if steps.is_empty() {
        say!("There is nothing to approve in the agent.")?;
    }
    for step in steps {
        say!("Still to do: {}", hanging(&step.message, 2))?;
        if let Some(fix) = &step.fix {
            say!("  fix: {}", hanging(fix, 7))?;
        }
    }
    Ok(())
}

fn print_report(report: &Report) -> anyhow::Result<()> {
    for section in &report.sections {
        print_section(section)?;
        say!()?;
    }
    // Each agent's section has this problem, but one `install` solves it.
    if !report.is_installed {
        return say!("No guard would run until you install hookbox in an agent.");
    }
    match report.count(Level::Problem) {
        0 if !report.has_guard => say!("No guard is configured, so hookbox stops nothing here."),
        0 if report.count(Level::Warning) > 0 => {
            say!("The guards would run, but see the warnings above.")
        }
        0 => say!("No problem found."),
        1 => say!("1 problem: a guard would not work as it should."),
        count => say!("{count} problems: guards would not work as they should."),
    }
}

fn print_section(section: &Section) -> anyhow::Result<()> {
    say!("{}", section.name)?;
    for finding in &section.findings {
        let label = match finding.level {
            Level::Ok => "ok",
            Level::Note => "note",
            Level::Warning => "warning",
            Level::Problem => "PROBLEM",
        };
        say!("  {label:8} {}", hanging(&finding.message, 11))?;
        if let Some(fix) = &finding.fix {
            say!("  {:8} fix: {}", "", hanging(fix, 16))?;
        }
    }
    if !section.events.is_empty() {
        say!("  {:8} {:18}  {:7}  last seen", "", "event", "probe")?;
    }
    for status in &section.events {
        let (event, probe) = (status.event, status.probe.name());
        let last_seen = status.last_seen.map_or_else(|| "never".into(), time_ago);
        say!("  {:8} {event:18}  {probe:7}  {last_seen}", "")?;
    }
    Ok(())
}

/// Such as `3h ago`, rounded down to its largest unit.
fn time_ago(time: SystemTime) -> String {
    let Ok(elapsed) = time.elapsed() else {
        // The clock has been set back since.
        return humantime::format_rfc3339_seconds(time).to_string();
    };
    let seconds = elapsed.as_secs();
    let unit = [86_400, 3_600, 60].into_iter().find(|&it| seconds >= it);
    let rounded = Duration::from_secs(seconds - seconds % unit.unwrap_or(1));
    format!("{} ago", humantime::format_duration(rounded))
}
