//! `hookbox add`

use std::process::ExitCode;

use serde_json::Value;

use super::confirm::Answers;
use super::options::GlobalArgs;
use super::runtime;
use super::terminal::{self, say};
use super::transfer::TransferArgs;
use crate::config::{Mode, Source};
use crate::manage::hooks::add::{Action, EntryOptions, Request, WrittenEntry, add};
use crate::protocol::{EventKind, Grant};
use crate::text;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// `recommended` for the usual packs, a pack's name, a component's file, or oci://REGISTRY/NAME:TAG
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Add to your own layer, for every project [default: this project's layer]
    #[arg(long)]
    user: bool,
    /// Add to the administrator's layer, for every user
    #[arg(long, conflicts_with = "user")]
    managed: bool,
    /// Only this policy of a component [default: all of them]
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// A setting. The value is JSON, or else text: --set 'hosts=["db"]' --set branch=main
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, Value)>,
    /// enforce, or observe to record verdicts without acting on them
    #[arg(long, value_parser = parse_mode)]
    mode: Option<Mode>,
    /// Run on this event [default: those that the policy names]
    #[arg(long = "event", value_name = "EVENT", value_parser = parse_event)]
    events: Vec<EventKind>,
    /// Run only where this matches, such as Bash [default: the policy's own]
    #[arg(long)]
    matcher: Option<String>,
    #[arg(long = "grant", value_name = "GRANT", help = format!("Give a grant: {}", Grant::syntax()))]
    grants: Vec<Grant>,
    /// Give the grants that the policies ask for, without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    transfer: TransferArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let layer = if args.managed {
        Source::Managed
    } else if args.user {
        Source::User
    } else {
        Source::Project
    };
    let request = Request {
        sources: args.sources.clone(),
        layer,
        options: EntryOptions {
            policy: args.policy.clone(),
            settings: args.settings.clone(),
            mode: args.mode,
            events: args.events.clone(),
            matcher: args.matcher.clone(),
            grants: args.grants.clone(),
        },
    };
    let answers = if args.yes {
        Answers::AlwaysYes
    } else if terminal::is_interactive() {
        Answers::FromTerminal
    } else {
        Answers::Unavailable {
            fix: "pass --yes to grant that, or name each --grant",
        }
    };
    let host = global.builder().one_shot().build();
    let dir = global.start_dir();
    let report = runtime::block_on(add(&host, &dir, &request, &answers, &args.transfer))?;
    report.entries.iter().try_for_each(print)?;
    report.notes.iter().for_each(terminal::note);
    report.warnings.iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}

fn print(entry: &WrittenEntry) -> anyhow::Result<()> {
    let action = match entry.action {
        Action::Added => "Added",
        Action::Updated => "Updated",
        Action::Unchanged => "Already there:",
    };
    let trigger = match &entry.matcher {
        Some(matcher) => format!("{} for {matcher}", entry.event),
        None => entry.event.to_string(),
    };
    say!(
        "{action} {} on {trigger} in {}",
        entry.name,
        entry.file.display()
    )?;
    for change in &entry.changes {
        let before = change
            .before
            .as_ref()
            .map_or("not set".into(), Value::to_string);
        say!("  {}: {before} -> {}", change.name, change.after)?;
    }
    for grant in entry.grants.iter() {
        say!("  It may {}.", grant.describe())?;
    }
    Ok(())
}

fn parse_setting(text: &str) -> Result<(String, Value), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or("write it as KEY=VALUE")?;
    match serde_json::from_str(value) {
        Ok(Value::Null) => Err("a setting cannot be null"),
        Ok(value) => Ok((key.into(), value)),
        Err(_) if value.starts_with(['[', '{']) => {
            Err(r#"a list or a table is written as JSON, such as 'hosts=["a","b"]'"#)
        }
        Err(_) => Ok((key.into(), value.into())),
    }
}

fn parse_mode(text: &str) -> Result<Mode, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "the mode is `enforce` or `observe`")
}

fn parse_event(name: &str) -> Result<EventKind, String> {
    EventKind::from_name(name)
        .ok_or_else(|| text::suggest(name, &EventKind::ALL.map(EventKind::name)))
}
