//! Findings, and how they are printed.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::json;

use crate::EventKind;
use crate::cli::terminal::{self, hanging, say};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Ok,
    Note,
    Warning,
    /// A guard would not fire, or would block everything.
    Problem,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(super) struct Finding {
    pub level: Level,
    pub message: String,
    /// Absent where the message already says what to do, or nothing is wrong.
    pub fix: Option<String>,
}

/// What is known of one agent, or of hookbox's own hooks.
#[derive(Debug, Serialize)]
pub(super) struct Section {
    name: &'static str,
    pub findings: Vec<Finding>,
    pub events: Vec<EventStatus>,
}

#[derive(Debug, Serialize)]
pub(super) struct EventStatus {
    pub event: EventKind,
    /// `ok`, `failed`, or `skipped` for a line that the agent would not run.
    pub probe: &'static str,
    #[serde(serialize_with = "rfc3339")]
    pub last_seen: Option<SystemTime>,
}

fn rfc3339<S: serde::Serializer>(time: &Option<SystemTime>, to: S) -> Result<S::Ok, S::Error> {
    (time.map(|time| humantime::format_rfc3339_seconds(time).to_string())).serialize(to)
}

impl Level {
    pub fn problem_if(serious: bool) -> Self {
        if serious {
            Self::Problem
        } else {
            Self::Warning
        }
    }
}

impl Section {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            findings: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn state(&mut self, level: Level, message: impl ToString) {
        self.push(level, message.to_string(), None);
    }

    pub fn advise(&mut self, level: Level, message: impl ToString, fix: impl ToString) {
        self.push(level, message.to_string(), Some(fix.to_string()));
    }

    fn push(&mut self, level: Level, message: String, fix: Option<String>) {
        if self.findings.iter().all(|known| known.message != message) {
            self.findings.push(Finding {
                level,
                message,
                fix,
            });
        }
    }
}

/// Gives whether every guard would fire.
pub(super) fn print(sections: &[Section], as_json: bool) -> anyhow::Result<bool> {
    let findings = sections.iter().flat_map(|section| &section.findings);
    let problems = findings.filter(|it| it.level == Level::Problem).count();
    if as_json {
        terminal::print_json(&json!({"ok": problems == 0, "sections": sections}))?;
        return Ok(problems == 0);
    }
    for section in sections {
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
            let seen = status.last_seen.map_or_else(|| "never".into(), ago);
            say!("  {:8} {:18}  {:7}  {seen}", "", status.event, status.probe)?;
        }
        say!()?;
    }
    match problems {
        0 => say!("No problem found.")?,
        1 => say!("1 problem: a guard would not work as it should.")?,
        _ => say!("{problems} problems: guards would not work as they should.")?,
    }
    Ok(problems == 0)
}

fn ago(time: SystemTime) -> String {
    let seconds = time.elapsed().unwrap_or_default().as_secs();
    let unit = [86_400, 3_600, 60].into_iter().find(|it| seconds >= *it);
    let rounded = Duration::from_secs(seconds - seconds % unit.unwrap_or(1));
    format!("{} ago", humantime::format_duration(rounded))
}

/// Items that share a key, in the order of first appearance: one cause makes one finding.
pub(super) fn grouped<K: PartialEq>(
    items: impl IntoIterator<Item = (K, EventKind)>,
) -> Vec<(K, Vec<EventKind>)> {
    let mut groups: Vec<(K, Vec<EventKind>)> = Vec::new();
    for (key, event) in items {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, events)) if events.contains(&event) => {}
            Some((_, events)) => events.push(event),
            None => groups.push((key, vec![event])),
        }
    }
    groups
}

pub(super) fn names(events: &[EventKind]) -> String {
    match events {
        [first, second, rest @ ..] if rest.len() > 2 => {
            format!("{first}, {second} and {} more events", rest.len())
        }
        _ => Vec::from_iter(events.iter().map(|event| event.name())).join(", "),
    }
}
