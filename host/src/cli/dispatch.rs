//! `hookbox dispatch`

use std::fs::File;
use std::io::{self, IsTerminal as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, bail};
use serde::Serialize;

use super::options::{GlobalArgs, LoadArgs};
use super::runtime;
use super::terminal::{self, hanging, say};
use crate::protocol::MAX_EVENT_BYTES;
use crate::{
    BackgroundOutput, Decision, EntryKind, Event, Outcome, Run, SkipReason, Status, files,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A file that holds the event as JSON [default: stdin]
    event: Option<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    outcome: Outcome,
    background: BackgroundOutput,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let file = args.event.as_deref().filter(|path| *path != Path::new("-"));
    let source = file.map_or_else(|| "stdin".into(), |path| path.display().to_string());
    let payload =
        read_event(file).with_context(|| format!("cannot read the event from {source}"))?;
    let dir = std::path::absolute(global.start_dir()).unwrap_or_default();
    let event = Event::parse_from(args.load.agent, payload, dir).context(source)?;
    let session = args.load.load(global)?.open_session()?;

    let printed = runtime::block_on(async {
        let outcome = session.dispatch(&event).await;
        session.wait_for_background().await;
        let background = session.take_background();
        session.end().await;
        Ok(Printed {
            outcome,
            background,
        })
    })?;
    if args.json {
        terminal::print_json(&printed)?;
    } else {
        print_for_people(&event, &printed)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_event(file: Option<&Path>) -> anyhow::Result<Vec<u8>> {
    Ok(match file {
        Some(path) => files::read_to_limit(File::open(path)?, MAX_EVENT_BYTES, 4096)?,
        None if io::stdin().is_terminal() => bail!("name a file, or pipe the event in"),
        None => files::read_to_limit(io::stdin().lock(), MAX_EVENT_BYTES, 4096)?,
    })
}

fn print_for_people(
    event: &Event,
    Printed {
        outcome,
        background,
    }: &Printed,
) -> anyhow::Result<()> {
    let subject = event.subject().unwrap_or_default();
    say!("{}", hanging(&format!("{} {subject}", outcome.event), 2))?;
    let runs = outcome.runs.iter().chain(&background.runs);
    let names = runs
        .map(|run| &run.name)
        .chain(outcome.skipped.iter().map(|hook| &hook.name));
    let width = names.map(|name| name.chars().count()).max();
    if width.is_none() {
        say!("  no hook is registered for this event")?;
    }
    let width = width.unwrap_or_default();
    for run in &outcome.runs {
        print_run(run, width)?;
    }
    for hook in &outcome.skipped {
        let why = match (hook.reason, &hook.matcher) {
            (SkipReason::NoMatch, Some(matcher)) => {
                format!("its matcher {matcher:?} does not match")
            }
            (reason, _) => reason.to_string(),
        };
        say!("  {:width$}  not run: {why}", hook.name)?;
    }
    if !background.runs.is_empty() {
        say!("In the background")?;
    }
    for run in &background.runs {
        print_run(run, width)?;
    }

    say!()?;
    for warning in outcome.warnings.iter().chain(&background.warnings) {
        say!("warning:  {}", hanging(warning, 10))?;
    }
    for context in &outcome.context {
        say!("context:  {}", hanging(context, 10))?;
    }
    match &outcome.decision {
        Decision::None => say!("decision: none (no objection)")?,
        decision => say!("decision: {}", decision.name())?,
    }
    if let Some(reason) = outcome.decision.reason() {
        say!("reason:   {}", hanging(reason, 10))?;
    }
    if let Some(input) = outcome.decision.updated_input() {
        say!("input:    {input}")?;
    }
    Ok(())
}

fn print_run(run: &Run, width: usize) -> anyhow::Result<()> {
    let verdict = match (run.status, &run.decision) {
        (Status::Failed, _) => "failed",
        (Status::Blocked, _) if run.texts(EntryKind::Error).next().is_some() => "broken",
        (_, Decision::None) => "pass",
        (_, decision) => decision.name(),
    };
    let fuel = run
        .fuel
        .map(|fuel| format!("  {fuel} fuel"))
        .unwrap_or_default();
    let rejudged = if run.rejudged {
        "  (on the rewritten input)"
    } else {
        ""
    };
    let observed = if run.observed {
        "  (observed only)"
    } else {
        ""
    };
    let time = short_time(run.duration);
    say!(
        "  {:width$}  {verdict:7}  {time:>8}{fuel}{rejudged}{observed}",
        run.name
    )?;
    // An observer's reason appears nowhere else.
    let shown = run.entries.iter().filter(|_| run.observed);
    for entry in shown.filter(|entry| entry.kind != EntryKind::Error) {
        say!("      {}", hanging(&entry.text, 6))?;
    }
    Ok(())
}

pub(super) fn short_time(duration: Duration) -> String {
    match duration.as_micros() {
        micros @ ..1_000 => format!("{micros} µs"),
        ..1_000_000 => format!("{:.1} ms", duration.as_secs_f64() * 1e3),
        _ => format!("{:.2} s", duration.as_secs_f64()),
    }
}
