//! One line of the log. Within a version, fields are only ever added.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::payload::{self, Spacing};
use super::{Detail, mask, redact};
use crate::protocol::fact::{Answer, Fact, Question};
use crate::protocol::{
    Agent, Decision, EntryKind, Event, HandlerKind, Outcome, Override, Run, SkipReason, Skipped,
    Status,
};

pub(super) const VERSION: u32 = 1;

/// How many of the hooks that were skipped for one reason are named.
const NAMED_SKIPS: usize = 5;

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
    pub agent: Agent,
    pub role: Role,
    pub project: String,
    pub session: Option<String>,
    pub event: String,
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
    payload: Box<RawValue>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spacing: Spacing,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct HookRun {
    pub key: String,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: HandlerKind,
    pub status: Status,
    pub verdict: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_input: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    pub fuel: Option<u64>,
    pub duration_us: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejudged: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unrepeatable: bool,
    /// What the policy asked, and what it was told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// The run's place among those that have used the policy's state in this session, from 1. Lines
    /// are written after the state's lock is released, so their own order may differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overridden: Option<Override>,
}

/// The hooks that did not run for one reason.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Skips {
    pub reason: SkipReason,
    pub count: usize,
    /// The first few.
    pub hooks: Vec<SkippedHook>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SkippedHook {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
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
            version: VERSION,
            time: SystemTime::now(),
            agent: context.agent,
            role: context.role,
            project: context.project.to_string_lossy().into_owned(),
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
            payload,
            spacing: if incomplete { Vec::new() } else { spacing },
        })
    }

    /// The event as it was kept, or `None` if the line has been damaged.
    #[cfg(feature = "cli")]
    pub fn restore(&self) -> Option<Event> {
        if !self.rewrites_are_readable() {
            return None;
        }
        Event::parse(payload::unfold(&self.payload, &self.spacing)?).ok()
    }

    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut line = Vec::with_capacity(self.payload.get().len() + 2048);
        serde_json::to_writer(&mut line, self)?;
        line.push(b'\n');
        Ok(line)
    }
}

impl HookRun {
    fn new(run: &Run, updated_input: Option<Box<RawValue>>) -> Self {
        let first = |kind| run.texts(kind).next().map(redact::text);
        Self {
            key: run.key.clone(),
            name: redact::text(&run.name),
            kind: run.kind,
            status: run.status,
            verdict: run.decision.name().into(),
            reason: logged_reason(&run.decision, run.updated_output()),
            updated_input,
            error: first(EntryKind::Error),
            warning: first(EntryKind::Warning),
            note: run.note.as_deref().map(redact::text),
            digest: run.digest.clone(),
            fuel: run.fuel,
            duration_us: run.duration.as_micros().try_into().unwrap_or(u64::MAX),
            rejudged: run.rejudged,
            observed: run.observed,
            unrepeatable: run.unrepeatable,
            facts: run
                .details
                .facts
                .iter()
                .filter(|fact| !holds_secret(fact))
                .cloned()
                .collect(),
            sequence: run.details.sequence,
            overridden: run.overridden.clone(),
        }
    }

    /// The verdict in one word. A hook that failed is `failed`, or `broken` if that blocked the call.
    #[cfg(feature = "cli")]
    pub fn word(&self) -> &str {
        match (&self.error, &*self.verdict) {
            (Some(_), "none") => "failed",
            (Some(_), _) => "broken",
            (None, "none") => "pass",
            (None, verdict) => verdict,
        }
    }
}

/// Where a hook replaced a tool's result the reason is that result, which the log never holds.
fn logged_reason(decision: &Decision, updated_output: Option<&Value>) -> Option<String> {
    match updated_output {
        Some(_) => Some("The tool's result was replaced".into()),
        None => decision.reason().map(redact::text),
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

/// Such a fact is left out. If it were masked, a replay would give the policy a wrong answer.
fn holds_secret(fact: &Fact) -> bool {
    let is_secret = |text: &str| mask::secrets(text) != text;
    let in_question = match &fact.question {
        Question::Logged(name) => is_secret(name),
        question => question.path().is_some_and(is_secret),
    };
    let in_answer = match &fact.answer {
        Answer::Text(text) => is_secret(text),
        Answer::Checkout(Some(checkout)) => [&checkout.root, &checkout.repository]
            .into_iter()
            .chain(&checkout.branch)
            .any(|text| is_secret(text)),
        _ => false,
    };
    in_question || in_answer
}

fn group_by_reason(skipped: &[Skipped]) -> Vec<Skips> {
    let mut groups: Vec<Skips> = Vec::new();
    for hook in skipped {
        let index = groups.iter().position(|group| group.reason == hook.reason);
        let index = index.unwrap_or_else(|| {
            groups.push(Skips {
                reason: hook.reason,
                count: 0,
                hooks: Vec::new(),
            });
            groups.len() - 1
        });
        let group = &mut groups[index];
        group.count += 1;
        if group.count <= NAMED_SKIPS {
            let matcher = hook.matcher.as_deref();
            group.hooks.push(SkippedHook {
                name: redact::text(&hook.name),
                matcher: matcher
                    .filter(|_| hook.reason == SkipReason::NoMatch)
                    .map(redact::text),
            });
        }
    }
    groups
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
