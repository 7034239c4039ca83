//! What a line of the log says about each hook: how it ran, or why it did not.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{mask, redact};
use crate::protocol::fact::{Answer, Fact, Question};
use crate::protocol::{
    Decision, EntryKind, HandlerKind, Override, Run, SkipReason, Skipped, Status,
};

/// How many of the hooks that were skipped for one reason are named.
const NAMED_SKIPS: usize = 5;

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

impl HookRun {
    pub(super) fn new(run: &Run, updated_input: Option<Box<RawValue>>) -> Self {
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
pub(super) fn logged_reason(decision: &Decision, updated_output: Option<&Value>) -> Option<String> {
    match updated_output {
        Some(_) => Some("The tool's result was replaced".into()),
        None => decision.reason().map(redact::text),
    }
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

pub(super) fn group_by_reason(skipped: &[Skipped]) -> Vec<Skips> {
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
