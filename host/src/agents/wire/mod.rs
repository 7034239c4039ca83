//! What each agent sends its hooks, and the exact form in which it accepts an answer.
//!
//! The formats look alike but differ: one field too many makes Codex ignore a deny, and Codex's
//! rewrite is an approval in Claude Code. A decision that an agent cannot express becomes the
//! nearest stricter one.

mod flat_reply;
mod json_reply;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

pub(super) use flat_reply::{FlatReply, cannot_ask};
pub(super) use json_reply::JsonReply;

use crate::digest::Digest;
use crate::protocol::{Agent, Event, EventError, EventKind, Outcome};
use crate::session::{Carries, Hooks};
use crate::trust::hash;

/// An event with this session id comes from `hookbox doctor`. It runs no hook and is not logged.
/// An environment variable would not do: a project can set those, and so switch every guard off.
pub(crate) const PROBE_SESSION: &str = "hookbox-doctor-probe";
/// The line that answers a probe.
pub(crate) const PROBE_ANSWER: &str = "hookbox: probe ok";

/// What a probe prints on stderr. Two processes give the same line only if they run the same hooks.
pub(crate) fn hooks_line(hooks: &Hooks) -> String {
    let running = hooks.iter().filter(|hook| hook.held_back().is_none());
    let running: Vec<_> = running.map(|it| json!([it.key(), hash::of(it)])).collect();
    let digest = Digest::of(Value::from(running).to_string());
    format!("hookbox: hooks {digest}")
}

/// The reason, if `stdout` is the JSON with which hookbox blocks a call in any agent.
pub(crate) fn reason_in(stdout: &str) -> Option<String> {
    let reply: Value = serde_json::from_str(stdout).ok()?;
    let places = [
        "/hookSpecificOutput/permissionDecisionReason",
        "/permissionDecisionReason",
        "/reason",
        "/message",
        "/block",
    ];
    let reason = places.iter().find_map(|place| reply.pointer(place))?;
    Some(reason.as_str()?.to_owned())
}

/// How an agent talks to `hookbox hook`.
pub(crate) trait Wire {
    /// The directory in which the agent started, if it says. Otherwise that is the hook's own.
    fn start_dir(&self) -> Option<PathBuf>;

    /// The event's name, found without parsing `stdin`, which may turn out to be unreadable.
    fn event_name(&self, stdin: &[u8]) -> Option<String>;

    /// The event in Codex's shape. `dir` is where the agent started.
    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError>;

    /// The outcome in the agent's format. `event` is `None` if it could not be read.
    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response;

    /// What the answer to an event of this kind can pass on, besides a decision.
    fn carries(&self, kind: EventKind) -> Carries;

    /// How long the agent waits for a hook that sets no timeout.
    fn default_timeout(&self, kind: Option<EventKind>) -> Duration;

    /// The variables that the agent sets for the commands that its model runs.
    fn shell_variables(&self) -> &'static [&'static str];
}

/// A variable of this process which shows that an agent started it.
pub(crate) fn variable_set_by_an_agent() -> Option<&'static str> {
    Agent::ALL
        .iter()
        .flat_map(|agent| agent.adapter().shell_variables())
        .copied()
        .find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// What `hookbox hook` prints and exits with. The default is silence, which means no objection.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Response {
    pub stdout: Stdout,
    pub stderr: Option<String>,
    pub exit_code: u8,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum Stdout {
    #[default]
    Nothing,
    Json(Value),
    /// Several values, each on a line of its own.
    JsonLines(Vec<Value>),
    Line(&'static str),
}

impl Response {
    /// The exit code that means "block".
    pub const BLOCK: u8 = 2;

    /// `outcome` as `agent` reads it. `event` is `None` if it could not be read.
    pub fn new(agent: Agent, event: Option<&Event>, outcome: &Outcome) -> Self {
        match EventKind::from_name(&outcome.event) {
            Some(kind) => agent.adapter().encode(kind, event, outcome),
            None => Self::warnings_only(outcome),
        }
    }

    pub fn json(value: Value) -> Self {
        Self {
            stdout: Stdout::Json(value),
            ..Self::default()
        }
    }

    /// The one refusal that every agent understands, whatever the event.
    pub fn block_by_exit_code(reason: impl Into<String>) -> Self {
        Self {
            stdout: Stdout::Nothing,
            stderr: Some(reason.into()),
            exit_code: Self::BLOCK,
        }
    }

    /// For an event on which the agent ignores stdout.
    pub(super) fn warnings_only(outcome: &Outcome) -> Self {
        Self {
            stderr: join_non_blank(&outcome.warnings, "\n"),
            ..Self::default()
        }
    }
}

/// The directory that the variable `name` holds.
pub(super) fn dir_in_variable(name: &str) -> Option<PathBuf> {
    Some(env::var_os(name).filter(|dir| !dir.is_empty())?.into())
}

/// The `hook_event_name` near the start of `stdin`. Agents write it ahead of any text that the
/// model chose.
pub(super) fn scan_event_name(stdin: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&stdin[..stdin.len().min(16 * 1024)]);
    let (_, rest) = start.split_once("\"hook_event_name\"")?;
    let value = rest.trim_start().strip_prefix(':')?.trim_start();
    let (name, _) = value.strip_prefix('"')?.split_once('"')?;
    Some(name.to_owned())
}

/// Codex lets a call through when its refusal has no reason.
pub(super) fn non_blank_reason(reason: &str) -> &str {
    match reason.trim() {
        "" => "Blocked by a hook",
        _ => reason,
    }
}

pub(super) fn join_non_blank(texts: &[String], separator: &str) -> Option<String> {
    Some(texts.join(separator)).filter(|text| !text.trim().is_empty())
}
