//! What each agent sends its hooks, and the exact form in which it accepts an answer.
//!
//! The formats look alike and are not: one field too many makes Codex drop a deny, and Codex's
//! rewrite is an approval in Claude Code. A verdict that an agent cannot express becomes the
//! nearest stricter one.

mod ax_code;
mod claude_code;
mod codex;

use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::protocol::{Agent, Decision, Event, EventError, EventKind, Outcome};

/// An event of this session comes from `hookbox doctor`: it runs no hook and is not logged. The
/// mark is not a variable, as a project can set those for its agent and so switch every guard off.
pub(crate) const PROBE_SESSION: &str = "hookbox-doctor-probe";
/// The line that answers a probe.
pub(crate) const PROBE_ANSWER: &str = "hookbox: probe ok";

/// What hookbox leaves behind as a hook. The default is silence, which is no objection.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Answer {
    pub stdout: Option<Value>,
    pub stderr: Option<String>,
    /// Exit with 2.
    pub refuses: bool,
}

impl Answer {
    /// The one refusal that every agent understands, whatever the event.
    pub fn exit_2(reason: impl Into<String>) -> Self {
        Self {
            stdout: None,
            stderr: Some(reason.into()),
            refuses: true,
        }
    }

    /// For an event on which the agent shows nothing that a hook prints.
    fn unheard(outcome: &Outcome) -> Self {
        Self {
            stderr: joined(&outcome.warnings, "\n"),
            ..Self::default()
        }
    }
}

/// The event that `agent` handed to its hook. `dir` is where the agent started.
pub(crate) fn decode(agent: Agent, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
    match agent {
        Agent::AxCode => ax_code::decode(stdin, dir),
        Agent::Codex | Agent::ClaudeCode => Event::parse_from(agent, stdin, dir),
    }
}

/// The name of the event, found without parsing, for a payload that may turn out unreadable.
pub(crate) fn event_name(agent: Agent, stdin: &[u8]) -> Option<String> {
    if agent == Agent::AxCode {
        return ax_code::event_name();
    }
    // Agents write the name ahead of anything that the model chose.
    let head = String::from_utf8_lossy(&stdin[..stdin.len().min(16 * 1024)]);
    let (_, rest) = head.split_once("\"hook_event_name\"")?;
    let value = rest.trim_start().strip_prefix(':')?.trim_start();
    Some(value.strip_prefix('"')?.split_once('"')?.0.to_owned())
}

/// `event` is absent where it could not be read.
pub(crate) fn encode(agent: Agent, event: Option<&Event>, outcome: &Outcome) -> Answer {
    let Some(kind) = EventKind::from_name(&outcome.event) else {
        return Answer::unheard(outcome);
    };
    match agent {
        Agent::Codex => codex::encode(kind, outcome),
        Agent::ClaudeCode => claude_code::encode(kind, event, outcome),
        Agent::AxCode => ax_code::encode(kind, event, outcome),
    }
}

/// The answer when hookbox itself has failed on the event called `name`.
pub(crate) fn failure(agent: Agent, name: Option<&str>, cause: &str) -> Answer {
    let reason = format!(
        "Blocked because hookbox failed, not by a verdict: {cause}. Tell the user rather than \
         working around it. A person can run `hookbox doctor`."
    );
    let Some(name) = name else {
        return Answer::exit_2(reason);
    };
    let mut outcome = Outcome {
        event: name.to_owned(),
        ..Outcome::default()
    };
    // A block elsewhere prevents nothing, and at the end of a turn it would loop.
    if EventKind::from_name(name).is_some_and(|kind| kind.rules().guards) {
        outcome.decision = Decision::Block { reason };
    } else {
        let warning = format!("hookbox ran no hook for {name}: {cause}. Run `hookbox doctor`.");
        outcome.warnings.push(warning);
    }
    encode(agent, None, &outcome)
}

/// How long `agent` waits for a hook that sets no timeout.
pub(crate) fn patience(agent: Agent, kind: Option<EventKind>) -> Duration {
    match (agent, kind) {
        (Agent::AxCode, _) => crate::config::ax_code::timeout(),
        (Agent::ClaudeCode, Some(EventKind::UserPromptSubmit)) => Duration::from_secs(30),
        (_, Some(kind)) if kind.rules().hurried => Duration::from_secs(1),
        _ => Duration::from_secs(600),
    }
}

/// The JSON object that Codex and Claude Code read. Neither takes `null` for an absent field.
struct Reply {
    kind: EventKind,
    top: Map<String, Value>,
    specific: Map<String, Value>,
    warnings: Vec<String>,
    context: Vec<String>,
}

impl Reply {
    fn new(kind: EventKind, outcome: &Outcome) -> Self {
        Self {
            kind,
            top: Map::new(),
            specific: Map::new(),
            warnings: outcome.warnings.clone(),
            context: outcome.context.clone(),
        }
    }

    fn specify(&mut self, field: &str, value: impl Into<Value>) {
        self.specific.insert(field.into(), value.into());
    }

    fn permission(&mut self, decision: &str, reason: &str) {
        self.specify("permissionDecision", decision);
        self.specify("permissionDecisionReason", never_blank(reason));
    }

    /// Both agents answer a `PermissionRequest` alike. Silence leaves it to the person.
    fn permission_request(&mut self, decision: &Decision) {
        let behavior = match decision {
            Decision::Allow { .. } => serde_json::json!({"behavior": "allow"}),
            Decision::Ask { reason, .. } => return self.warnings.push(reason.clone()),
            Decision::None | Decision::Rewrite { .. } => return,
            Decision::Block { .. } | Decision::Stop { .. } => {
                let message = never_blank(decision.reason().unwrap_or_default());
                serde_json::json!({"behavior": "deny", "message": message})
            }
        };
        self.specify("decision", behavior);
    }

    fn block(&mut self, reason: &str) {
        self.top.insert("decision".into(), "block".into());
        self.top.insert("reason".into(), never_blank(reason).into());
    }

    fn stop(&mut self, reason: Option<&str>) {
        self.top.insert("continue".into(), false.into());
        let reason = reason.map(|reason| ("stopReason".into(), reason.into()));
        self.top.extend(reason);
    }

    fn finish(mut self) -> Answer {
        if let Some(context) = joined(&self.context, "\n\n")
            && self.kind.rules().takes_context
        {
            self.specify("additionalContext", context);
        }
        if !self.specific.is_empty() {
            let name = self.kind.name().into();
            self.specific.shift_insert(0, "hookEventName".into(), name);
            let specific = self.specific.into();
            self.top.insert("hookSpecificOutput".into(), specific);
        }
        if let Some(warnings) = joined(&self.warnings, "\n") {
            self.top.insert("systemMessage".into(), warnings.into());
        }
        Answer {
            stdout: (!self.top.is_empty()).then(|| self.top.into()),
            ..Answer::default()
        }
    }
}

/// Codex lets a call through when its refusal has no reason.
fn never_blank(reason: &str) -> &str {
    match reason.trim() {
        "" => "Blocked by a hook",
        _ => reason,
    }
}

fn joined(texts: &[String], separator: &str) -> Option<String> {
    Some(texts.join(separator)).filter(|text| !text.trim().is_empty())
}
