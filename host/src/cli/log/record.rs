//! Printing one record of the log.

use std::time::Duration;

use serde_json::value::RawValue;

use crate::audit::{Action, HookRun, Record};
use crate::cli::format::{fuel_suffix, label_if, one_line, short_duration};
use crate::cli::terminal::say;
use crate::platform;
use crate::protocol::JsonObject;

pub(super) fn print(record: &Record, verbose: bool) -> anyhow::Result<()> {
    if let Some(action) = &record.action {
        return print_action(record, action);
    }
    print_heading(record, &record.decision)?;
    let show_all_hooks = verbose || record.runs.is_empty();
    for run in &record.runs {
        let passed_silently = run.word() == "pass" && run.note.is_none() && run.warning.is_none();
        if show_all_hooks || !passed_silently {
            print_run(run)?;
        }
    }
    if record.runs.iter().all(|run| run.reason.is_none()) {
        print_detail("reason", record.reason.as_deref())?;
    }
    let new_input = record.updated_input.as_deref().map(RawValue::get);
    print_detail("new input", new_input)?;
    if show_all_hooks {
        print_skipped_hooks(record)?;
    }
    Ok(())
}

/// Prints the time, the project, the agent, the event, `decision`, and what the event was about.
pub(in crate::cli) fn print_heading(record: &Record, decision: &str) -> anyhow::Result<()> {
    let (agent, event) = (record.agent, &record.event);
    let line = format!("{agent}  {event}  {decision}  {}", subject(record));
    let incomplete = label_if(record.incomplete, "incomplete");
    let start = time_and_place(record);
    say!("{start}  {}{incomplete}", one_line(line.trim_end()))
}

/// A record of another user or machine has those before its project, as in `ana@laptop:/shop`.
fn time_and_place(record: &Record) -> String {
    let time = humantime::format_rfc3339_seconds(record.time);
    let project = &record.project;
    let place = match (&record.user, &record.host) {
        (Some(user), Some(host))
            if user != platform::user_name() || record.host != platform::host_name() =>
        {
            format!("{user}@{host}:{project}")
        }
        _ => project.clone(),
    };
    format!("{time}  {}", one_line(&place))
}

fn print_action(record: &Record, action: &Action) -> anyhow::Result<()> {
    let mut line = format!("hookbox {}", action.name.as_str());
    if let Some(signer) = &action.signer {
        line += &format!("  signer {signer}");
    }
    if let Some(exception) = &action.exception {
        line += &format!(" {}{}", exception.id, label_if(exception.once, "once"));
    }
    if let Some(end) = &action.until {
        line += &format!("  until {end}");
    }
    say!("{}  {}", time_and_place(record), one_line(&line))?;
    for hook in &action.hooks {
        let key = hook.key.as_deref().unwrap_or_default();
        let line = format!("{}  {}  {key}", hook.name, hook.change.as_str());
        say!("    {}", one_line(line.trim_end()))?;
    }
    let exception = action.exception.as_ref();
    print_detail("call", exception.map(|it| &*it.call))?;
    print_detail("because", exception.and_then(|it| it.reason.as_deref()))
}

/// Prints `text`, if there is any, indented under a hook's line.
pub(in crate::cli) fn print_detail(label: &str, text: Option<&str>) -> anyhow::Result<()> {
    match text {
        Some(text) => say!("        {label}: {}", one_line(text)),
        None => Ok(()),
    }
}

/// What is unusual about a run, to append to its line.
pub(in crate::cli) fn run_labels(run: &HookRun) -> String {
    [
        label_if(run.observed, "observed only"),
        label_if(run.overridden.is_some(), "passed by `hookbox allow`"),
        label_if(run.rejudged, "on the rewritten input"),
        label_if(run.unrepeatable, "not deterministic"),
    ]
    .concat()
}

fn print_run(run: &HookRun) -> anyhow::Result<()> {
    let time = short_duration(Duration::from_micros(run.duration_us));
    let line = one_line(&format!("{}  {}  {time}", run.name, run.word()));
    say!("    {line}{}{}", fuel_suffix(run.fuel), run_labels(run))?;
    match &run.error {
        Some(error) => print_detail("error", Some(error))?,
        None => print_detail("reason", run.reason.as_deref())?,
    }
    let exception = run.overridden.as_ref();
    print_detail(
        "allowed because",
        exception.and_then(|it| it.reason.as_deref()),
    )?;
    print_detail("warning", run.warning.as_deref())?;
    print_detail("note", run.note.as_deref())
}

fn print_skipped_hooks(record: &Record) -> anyhow::Result<()> {
    for group in &record.skipped {
        let names = group.hooks.iter().map(|hook| match &hook.matcher {
            Some(matcher) => format!("{} ({matcher})", hook.name),
            None => hook.name.clone(),
        });
        let mut names = one_line(&names.collect::<Vec<_>>().join(", "));
        if group.count > group.hooks.len() {
            names += &format!(", and {} more", group.count - group.hooks.len());
        }
        say!("    not run, because {}: {names}", group.reason)?;
    }
    Ok(())
}

/// The tool with its command, path or arguments. For other events, the text that matchers see.
fn subject(record: &Record) -> String {
    let Some(event) = record.restore() else {
        return "(the logged event is damaged)".into();
    };
    let subject = event.subject().unwrap_or_default();
    let Some(input) = event.json("tool_input") else {
        return subject.into_owned();
    };
    if let Ok(arguments) = JsonObject::parse(input.into())
        && let Some(main) = arguments.text("command").or(arguments.text("file_path"))
    {
        return format!("{subject}: {main}");
    }
    format!("{subject}: {input}")
}
