//! `hookbox disable`

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, ensure};

use super::options::GlobalArgs;
use super::selection::AgentArg;
use super::terminal::say;
use crate::trust::{Change, Standing};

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
    let selected = loaded.select(&args.key)?;
    for item in selected.iter().map(|place| loaded.item(*place)) {
        ensure!(
            item.standing != Standing::Settled,
            "`{}` is {} hook, which cannot be disabled: it can only be taken out of {}",
            item.hook.name(),
            if item.hook.trust == crate::Trust::Managed {
                "a managed"
            } else {
                "the agent's own"
            },
            item.hook.origin
        );
    }
    let end = args.period.map(|period| {
        ensure!(!period.is_zero(), "--for needs a time above zero");
        (SystemTime::now().checked_add(period)).context("--for is too long: leave it out")
    });
    let change = Change::Disable(end.transpose()?);
    let changes: Vec<_> = selected.iter().map(|it| (*it, change.clone())).collect();
    loaded.commit(&changes)?;

    let period = match args.period {
        Some(period) => format!("for {}", humantime::format_duration(period)),
        None => "until `hookbox enable`".into(),
    };
    for place in selected {
        say!("Disabled {} {period}.", loaded.item(place).hook.key)?;
    }
    Ok(ExitCode::SUCCESS)
}
