//! One line of the log. Within a version, fields are only ever added.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::payload::{self, Spacing};
use super::run::{HookRun, Skips, group_by_reason, logged_reason};
use super::{Action, Detail, redact};
use crate::platform;
use crate::protocol::fact::Answer;
use crate::protocol::{Agent, Decision, Event, Outcome};

pub(super) const VERSION: u32 = 1;
pub(super) const HOOKBOX_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where a decision was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context<'a> {
    pub agent: Agent,
    pub role: Role,
    pub project: &'a Path,
    /// The exit code that the event itself tells.
    pub exit_code: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// `serve` or the library.
    Host,
    /// `hook`, inside an agent.
    Hook,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub version: u32,
    #[serde(with = "rfc3339")]
    pub time: SystemTime,
    /// This and the next two are absent in a line of hookbox 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hookbox_version: Option<String>,
    pub agent: Agent,
    pub role: Role,
    pub project: String,
    pub session: Option<String>,
    pub event: String,
    /// Set if the line is about what a person did, and not about an agent's event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Box<Action>>,
    pub decision: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The input after a rewrite. The one before is in `payload`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_input: Option<Box<RawValue>>,
    /// Of the shell command whose end the event reports: from the event, or from the transcript if
    /// a policy asked. It is null if neither told it, and absent in a line of hookbox 0.1.0.
    #[serde(
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    pub exit_code: Option<Option<i32>>,
    pub runs: Vec<HookRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skips>,
    /// Something was masked or left out of the payload, or of a rewritten input.
    pub incomplete: bool,
    /// `[log] arguments` names the tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub arguments_kept: bool,
    payload: Box<RawValue>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spacing: Spacing,
}

impl Record {
    pub fn new(
        context: Context<'_>,
        event: &Event,
        outcome: &Outcome,
        detail: Detail,
    ) -> serde_json::Result<Self> {
        let kept = redact::payload(event, detail);
        let mut incomplete = matches!(kept, std::borrow::Cow::Owned(_));
        let (payload, spacing) = payload::fold(&kept)?;
        let mut rewrite_of = |decision: &Decision| {
            let Some(input) = decision.updated_input() else {
                return Ok(None);
            };
            let (json, lost) = redact::input(event, detail, input);
            incomplete |= lost;
            RawValue::from_string(json).map(Some)
        };
        let mut runs = Vec::with_capacity(outcome.runs.len());
        for run in &outcome.runs {
            runs.push(HookRun::new(run, rewrite_of(&run.decision)?));
        }
        Ok(Self {
            agent: context.agent,
            role: context.role,
            session: event.text("session_id").map(|id| redact::text(&id)),
            event: redact::text(&outcome.event),
            decision: outcome.decision.name().into(),
            reason: logged_reason(&outcome.decision, outcome.updated_output.as_ref()),
            exit_code: event
                .reports_end_of_command()
                .then(|| context.exit_code.or_else(|| exit_code_among(&runs))),
            runs,
            updated_input: rewrite_of(&outcome.decision)?,
            skipped: group_by_reason(&outcome.skipped),
            incomplete,
            arguments_kept: detail == Detail::Arguments,
            spacing: if incomplete { Vec::new() } else { spacing },
            ..Self::here_and_now(context.project, payload)
        })
    }

    /// The line has every field that hookbox 0.1.0 requires, or that would report it as damaged.
    /// Its payload is no event, so no version replays it. Its role is `host`, so no `doctor` takes
    /// it for a sign that an agent has called.
    pub fn of_action(project: &Path, action: Action) -> serde_json::Result<Self> {
        Ok(Self {
            event: action.name.as_str().into(),
            action: Some(Box::new(action)),
            ..Self::here_and_now(project, RawValue::from_string("{}".into())?)
        })
    }

    /// Who, where and when, with nothing decided.
    fn here_and_now(project: &Path, payload: Box<RawValue>) -> Self {
        Self {
            version: VERSION,
            time: SystemTime::now(),
            user: Some(platform::user_name().into()),
            host: platform::host_name(),
            hookbox_version: Some(HOOKBOX_VERSION.into()),
            agent: Agent::default(),
            role: Role::Host,
            project: project.to_string_lossy().into_owned(),
            session: None,
            event: String::new(),
            action: None,
            decision: Decision::None.name().into(),
            reason: None,
            updated_input: None,
            exit_code: None,
            runs: Vec::new(),
            skipped: Vec::new(),
            incomplete: false,
            arguments_kept: false,
            payload,
            spacing: Spacing::new(),
        }
    }

    /// The event as it was kept, or `None` if the line has been damaged.
    #[cfg(feature = "cli")]
    pub fn restore(&self) -> Option<Event> {
        if !self.rewrites_are_readable() {
            return None;
        }
        let event = Event::parse(payload::unfold(&self.payload, &self.spacing)?).ok()?;
        let batch = event.calls_for_further_targets();
        if batch.is_empty() {
            return Some(event);
        }
        Some(event.with_native(crate::protocol::NativeEvent {
            batch,
            ..Default::default()
        }))
    }

    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut line = Vec::with_capacity(self.payload.get().len() + 2048);
        serde_json::to_writer(&mut line, self)?;
        line.push(b'\n');
        Ok(line)
    }
}

/// Reads a field that is there as `Some`, even if it is null.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<i32>>, D::Error> {
    Option::deserialize(field).map(Some)
}

fn exit_code_among(runs: &[HookRun]) -> Option<i32> {
    let mut facts = runs.iter().flat_map(|run| &run.facts);
    facts.find_map(|fact| match fact.answer {
        Answer::ExitCode(code) => Some(code),
        _ => None,
    })
}

mod rfc3339 {
    use std::time::SystemTime;

    use serde::{Deserialize as _, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
        let time = SystemTime::UNIX_EPOCH.max(*time);
        serializer.collect_str(&humantime::format_rfc3339_millis(time))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
        humantime::parse_rfc3339(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
