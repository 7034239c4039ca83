//! `hookbox disable`

use std::process::ExitCode;
use std::time::Duration;

use super::options::{AgentArg, GlobalArgs};
use super::terminal::say;
use crate::manage::hooks::pause;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The hook's key, its policy's name, or any part that is unique
    key: String,
    /// Switch it back on after this long, such as 15m or 2h
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    period: Option<Duration>,
    #[command(flatten)]
    agent: AgentArg,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let loaded = args.agent.load(global)?;
    let period = match args.period {
        Some(period) => format!("for {}", humantime::format_duration(period)),
        None => "until `hookbox enable`".into(),
    };
    for disabled in pause::disable(&loaded, &args.key, args.period)? {
        say!("Disabled {} {period}.", disabled.hook.key)?;
    }
    Ok(ExitCode::SUCCESS)
}
