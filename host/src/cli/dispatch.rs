//! `hookbox dispatch`

use std::fs::File;
use std::io::{self, IsTerminal as _};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use serde::Serialize;

use super::format::{fuel_suffix, label_if, one_line, printed_lines, short_duration};
use super::options::{GlobalArgs, LoadArgs};
use super::runtime;
use super::terminal::{self, hanging, say};
use crate::files;
use crate::protocol::{
    Decision, EntryKind, Event, MAX_EVENT_BYTES, Outcome, Run, SkipReason, Status,
};
use crate::session::BackgroundOutput;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A file that holds the event as JSON [default: stdin]
    event: Option<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    /// Print the outcome as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub(super) struct Report {
    #[serde(flatten)]
    pub outcome: Outcome,
    pub background: BackgroundOutput,
}

/// How much is shown of each hook that ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Verdicts,
    /// Also all that it said.
    Reasons,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let file = args.event.as_deref().filter(|path| *path != Path::new("-"));
    let source = file.map_or_else(|| "stdin".into(), |path| path.display().to_string());
    let payload =
        read_event(file).with_context(|| format!("cannot read the event from {source}"))?;
    // If the working directory has been deleted, a relative path stays as it is.
    let dir = global.start_dir();
    let dir = path::absolute(&dir).unwrap_or(dir);
    let event = Event::parse_from(args.load.agent, payload, dir).context(source)?;
    let builder = args.load.builder(global).exceptions(true);
    let host = builder.one_shot().build();
    let session = host.load(global.start_dir())?.open_session()?;

    let report = runtime::block_on(async {
        let outcome = session.dispatch(&event).await;
        session.wait_for_background().await;
        let background = session.take_background();
        session.end().await;
        Ok(Report {
            outcome,
            background,
        })
    })?;
    if args.json {
        print_prints_to_stderr(&report);
        terminal::print_json(&report)?;
    } else {
        print_hooks(&event, &report, Detail::Verdicts)?;
        say!()?;
        print_decision(&report)?;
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

/// Shows what the policies printed, where stdout is taken by JSON.
pub(super) fn print_prints_to_stderr(report: &Report) {
    for run in report.outcome.runs.iter().chain(&report.background.runs) {
        for line in printed_lines(&run.details.prints) {
            terminal::print_to_stderr(&format!("{} {line}", one_line(&run.name)));
        }
    }
}

/// Prints the event, and a line for each hook that is registered for it.
pub(super) fn print_hooks(event: &Event, report: &Report, detail: Detail) -> anyhow::Result<()> {
    let (outcome, background) = (&report.outcome, &report.background);
    let subject = event.subject().unwrap_or_default();
    say!("{}", hanging(&format!("{} {subject}", outcome.event), 2))?;

    let runs = outcome.runs.iter().chain(&background.runs);
    let skipped_names = outcome.skipped.iter().map(|hook| &hook.name);
    let names = runs.map(|run| &run.name).chain(skipped_names);
    let Some(width) = names.map(|name| one_line(name).chars().count()).max() else {
        return say!("  no hook is registered for this event");
    };
    for run in &outcome.runs {
        print_run(run, width, detail)?;
    }
    for hook in &outcome.skipped {
        let why = match (hook.reason, &hook.matcher) {
            (SkipReason::NoMatch, Some(matcher)) => {
                format!("its matcher {matcher:?} does not match")
            }
            (reason, _) => reason.to_string(),
        };
        say!("  {:width$}  not run: {why}", one_line(&hook.name))?;
    }
    if !background.runs.is_empty() {
        say!("In the background")?;
    }
    for run in &background.runs {
        print_run(run, width, detail)?;
    }
    Ok(())
}

fn print_run(run: &Run, name_width: usize, detail: Detail) -> anyhow::Result<()> {
    let verdict = match (run.status, &run.decision) {
        (Status::Failed, _) => "failed",
        (Status::Blocked, _) if run.texts(EntryKind::Error).next().is_some() => "broken",
        (_, Decision::None) => "pass",
        (_, decision) => decision.name(),
    };
    say!(
        "  {:name_width$}  {verdict:7}  {:>8}{}{}{}{}",
        one_line(&run.name),
        short_duration(run.duration),
        fuel_suffix(run.fuel),
        label_if(run.rejudged, "on the rewritten input"),
        label_if(run.observed, "observed only"),
        label_if(run.overridden.is_some(), "passed by `hookbox allow`"),
    )?;
    for line in printed_lines(&run.details.prints) {
        say!("      {line}")?;
    }
    for entry in &run.entries {
        // What a hook in observe mode says is not part of the outcome, so it is always shown here.
        if detail == Detail::Reasons || (run.observed && entry.kind != EntryKind::Error) {
            say!("      {}", hanging(&entry.text, 6))?;
        }
    }
    if let Some(note) = run.note.as_ref().filter(|_| detail == Detail::Reasons) {
        say!("      for the log: {}", hanging(note, 6))?;
    }
    Ok(())
}

pub(super) fn print_decision(report: &Report) -> anyhow::Result<()> {
    let outcome = &report.outcome;
    for warning in outcome.warnings.iter().chain(&report.background.warnings) {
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
    if let Some(command) = &outcome.allow_command {
        say!("allow it: {command}")?;
    }
    Ok(())
}
