//! `hookbox allow`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use humantime::{format_duration, format_rfc3339_seconds};

use super::options::GlobalArgs;
use super::terminal::{self, hanging, say};
use crate::exceptions::{Guard, Refusal};
use crate::manage::allow::{self, ONE_USE_WITHIN, RefusedCall};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The id that came with the refusal [default: this project's last refused call or prompt]
    id: Option<String>,
    /// Let it through any number of times for this long, such as 2h [default: once, within 15m]
    #[arg(long = "for", value_name = "TIME", value_parser = allow::parse_period)]
    period: Option<Duration>,
    /// Why, for the audit log
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    allow::require_person("allow")?;
    let call = RefusedCall::find(global.builder(), &global.start_dir(), args.id.as_deref())?;
    let id = call.refusal.id();
    let details = describe(&call.refusal);
    if args.yes {
        say!("{details}")?;
    } else {
        terminal::show(&details);
    }
    call.check()?;

    let how_often = match args.period {
        Some(period) => format!("any number of times for {}", format_duration(period)),
        None => format!("once within {}", format_duration(ONE_USE_WITHIN)),
    };
    if !args.yes {
        ensure!(
            terminal::is_interactive(),
            "there is no terminal to ask on: to allow this, run `hookbox allow {id} --yes`"
        );
        let is_confirmed = terminal::confirm(&format!("Let it through {how_often}?"))?;
        ensure!(is_confirmed, "nothing was allowed");
    }
    call.allow(args.period, args.reason.as_deref())?;
    say!("Allowed {id} {how_often}. Have the agent try again.")?;
    Ok(ExitCode::SUCCESS)
}

fn describe(refusal: &Refusal) -> String {
    let time = format_rfc3339_seconds(refusal.time);
    let dir = refusal.dir.as_deref().unwrap_or(&refusal.project);
    let mut guards: Vec<String> = refusal.guards.iter().map(describe_guard).collect();
    // One pack in two layers says the same twice.
    guards.dedup();
    let guards = guards.concat();
    format!(
        "Refused at {time}, in {}:\n    {}\n{guards}",
        hanging(dir, 4),
        hanging(&refusal.description, 4)
    )
}

fn describe_guard(guard: &Guard) -> String {
    let (name, reason) = (hanging(&guard.name, 4), hanging(&guard.reason, 4));
    format!("By `{name}`:\n    {reason}\n")
}
