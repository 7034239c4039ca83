//! A record, for a person.

use std::time::Duration;

use serde_json::value::RawValue;

use crate::audit::{HookRun, Record};
use crate::cli::dispatch::short_time;
use crate::cli::terminal::say;
use crate::protocol::JsonObject;
use crate::text::excerpt;

pub(super) fn record(record: &Record, verbose: bool) -> anyhow::Result<()> {
    headline(record, &record.decision)?;
    let in_full = verbose || record.runs.is_empty();
    for run in (record.runs.iter()).filter(|run| in_full || has_something_to_say(run)) {
        hook(run)?;
    }
    if record.runs.iter().all(|run| run.reason.is_none()) {
        detail("reason", record.reason.as_deref())?;
    }
    detail(
        "new input",
        record.updated_input.as_deref().map(RawValue::get),
    )?;
    for skips in record.skipped.iter().filter(|_| in_full) {
        let hooks = skips.hooks.iter().map(|hook| match &hook.matcher {
            Some(matcher) => format!("{} ({matcher})", hook.name),
            None => hook.name.clone(),
        });
        let hooks = one_line(&hooks.collect::<Vec<_>>().join(", "));
        match skips.count.saturating_sub(skips.hooks.len()) {
            0 => say!("    not run, as {}: {hooks}", skips.reason)?,
            more => say!("    not run, as {}: {hooks}, and {more} more", skips.reason)?,
        }
    }
    Ok(())
}

/// When, who, `verdict`, and what about.
pub(in crate::cli) fn headline(record: &Record, verdict: &str) -> anyhow::Result<()> {
    let time = humantime::format_rfc3339_seconds(record.time);
    let (agent, event) = (record.agent, &record.event);
    let line = format!("{time}  {agent}  {event}  {verdict}  {}", subject(record));
    let mark = if record.incomplete {
        "  (incomplete)"
    } else {
        ""
    };
    say!("{}{mark}", one_line(line.trim_end()))
}

/// A line under a hook's.
pub(in crate::cli) fn detail(label: &str, text: Option<&str>) -> anyhow::Result<()> {
    text.map_or(Ok(()), |text| say!("        {label}: {}", one_line(text)))
}

/// What sets a run apart, in parentheses.
pub(in crate::cli) fn marks(run: &HookRun) -> String {
    let marks = [
        (run.observed, "  (observed only)"),
        (run.rejudged, "  (on the rewritten input)"),
        (run.unrepeatable, "  (not deterministic)"),
    ];
    marks
        .iter()
        .filter(|mark| mark.0)
        .map(|mark| mark.1)
        .collect()
}

/// The start of `text`, in which no line break can make it pass for a line of ours.
pub(in crate::cli) fn one_line(text: &str) -> String {
    excerpt(text, 400).replace('\n', "\\n")
}

fn has_something_to_say(run: &HookRun) -> bool {
    run.word() != "pass" || run.note.is_some() || run.warning.is_some()
}

fn hook(run: &HookRun) -> anyhow::Result<()> {
    let time = short_time(Duration::from_micros(run.duration_us));
    let fuel = run.fuel.map(|fuel| format!("  {fuel} fuel"));
    let line = format!("{}  {}  {time}", run.name, run.word());
    say!(
        "    {}{}{}",
        one_line(&line),
        fuel.unwrap_or_default(),
        marks(run)
    )?;
    match &run.error {
        Some(error) => detail("error", Some(error))?,
        None => detail("reason", run.reason.as_deref())?,
    }
    detail("warning", run.warning.as_deref())?;
    detail("note", run.note.as_deref())
}

/// The tool with its command or its arguments, or else what matchers saw.
fn subject(record: &Record) -> String {
    let Some(event) = record.restore() else {
        return String::new();
    };
    let subject = event.subject().unwrap_or_default();
    let Some(input) = event.json("tool_input") else {
        return subject.into_owned();
    };
    let arguments = JsonObject::parse(input.into()).ok();
    let main = (["command", "file_path"].iter()).find_map(|name| arguments.as_ref()?.text(name));
    format!("{subject}: {}", main.as_deref().unwrap_or(input))
}
