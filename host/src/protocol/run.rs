//! What an outcome reports about each hook that ran.

use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::component::RunDetails;
use super::{Decision, Effects, ToolOutput};

/// One hook's part in a dispatch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The hook's key, as `hookbox list` shows it.
    pub key: String,
    /// A short name for people: the policy, the MCP tool or the start of the command.
    pub name: String,
    /// The kind of handler.
    #[serde(rename = "type")]
    pub kind: HandlerKind,
    /// How it ended.
    pub status: Status,
    /// What this hook alone decided.
    #[serde(rename = "verdict", serialize_with = "decision_name")]
    pub decision: Decision,
    /// What it said, in full.
    pub entries: Vec<Entry>,
    /// How long it took.
    #[serde(rename = "duration_us", serialize_with = "microseconds")]
    pub duration: Duration,
    /// The fuel that a component used, unless a deadline left that unknown.
    pub fuel: Option<u64>,
    /// The SHA-256 of the component that ran, as `sha256:` and hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// What a component left for the audit log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// It judged a rewritten input.
    #[serde(skip_serializing_if = "is_false")]
    pub rejudged: bool,
    /// It is in observe mode, so its verdict was not acted on.
    #[serde(skip_serializing_if = "is_false")]
    pub observed: bool,
    /// It is a component with a `read`, `env` or `clock` grant, so the same event may get another
    /// verdict.
    #[serde(skip_serializing_if = "is_false")]
    pub unrepeatable: bool,
    /// A person let the call past it with `hookbox allow`, so its objection was not acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overridden: Option<Override>,
    #[serde(skip)]
    pub(crate) effects: Effects,
    #[serde(skip)]
    pub(crate) details: RunDetails,
}

/// The exception that let a call past a hook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Override {
    /// The id of the refusal that was allowed.
    pub id: String,
    /// What the person gave as `--reason`.
    pub reason: Option<String>,
}

impl Run {
    /// Whether its decision counts.
    pub(crate) fn is_enforced(&self) -> bool {
        !self.observed && self.overridden.is_none()
    }

    /// The result that this hook wants in place of the tool's own.
    pub(crate) fn updated_output(&self) -> Option<&Value> {
        match &self.effects.output {
            ToolOutput::Replaced(output) => Some(output),
            ToolOutput::Withheld | ToolOutput::Kept => None,
        }
    }

    pub(crate) fn texts(&self, kind: EntryKind) -> impl Iterator<Item = &str> {
        let entries = self.entries.iter().filter(move |entry| entry.kind == kind);
        entries.map(|entry| entry.text.as_str())
    }
}

/// A kind of handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HandlerKind {
    /// A shell command.
    Command,
    /// A tool of an MCP server.
    McpTool,
    /// A sandboxed component.
    Wasm,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It answered, and neither blocked nor stopped.
    Completed,
    /// It failed, and has no effect.
    Failed,
    /// It blocked, or it failed under `onFailure = "block"`.
    Blocked,
    /// It stopped the turn.
    Stopped,
}

/// One thing that a hook said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// What the text is for.
    pub kind: EntryKind,
    /// The text, never shortened.
    pub text: String,
}

/// What an [`Entry`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// For the user.
    Warning,
    /// Why the hook stopped the turn.
    Stop,
    /// Why the hook blocked or asked.
    Feedback,
    /// For the model.
    Context,
    /// Why the hook failed.
    Error,
}

fn decision_name<S: Serializer>(decision: &Decision, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(decision.name())
}

fn microseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_micros().try_into().unwrap_or(u64::MAX))
}

fn is_false(flag: &bool) -> bool {
    !flag
}
