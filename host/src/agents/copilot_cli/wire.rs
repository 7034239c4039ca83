//! Copilot reads one flat JSON object, after any lines of progress.
//!
//! hookbox never approves a call here: Copilot lets that override the user's own deny rules.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::{CopilotCli, event};
use crate::agents::Adapter as _;
use crate::agents::wire::{FlatReply, Response, Stdout, Wire, dir_in_variable, non_blank_reason};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome};
use crate::session::Carries;

pub(super) const PROJECT_DIR_VARIABLE: &str = "COPILOT_PROJECT_DIR";
const NOT_REPLACED: &str = "a hook wanted to replace the output of a tool that failed, which \
    Copilot CLI cannot do, so the model sees the original";

impl Wire for CopilotCli {
    fn start_dir(&self) -> Option<PathBuf> {
        dir_in_variable(PROJECT_DIR_VARIABLE)
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        let payload = JsonObject::parse(stdin.to_vec()).ok()?;
        let has = |field: &str| payload.json(field).is_some();
        event::name(payload.text("hook_event_name").as_deref(), has)
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        self.parse_event(JsonObject::parse(stdin)?, dir)
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        let mut reply = FlatReply::new("Copilot CLI", event, outcome);
        let answer = answer(kind, outcome, &mut reply);
        let stdout = match reply.warning() {
            Some(text) => {
                Stdout::JsonLines(vec![json!({"type": "progress", "message": text}), answer])
            }
            None if answer == json!({}) => Stdout::Nothing,
            None => Stdout::Json(answer),
        };
        Response {
            stdout,
            ..Response::default()
        }
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        Carries {
            context: kind.rules().takes_context,
            warnings: kind.reads_stdout(),
            held_context: false,
        }
    }

    fn default_timeout(&self, _kind: Option<EventKind>) -> Duration {
        Duration::from_secs(30)
    }
}

fn answer(kind: EventKind, outcome: &Outcome, reply: &mut FlatReply) -> Value {
    let only_context =
        |text: Option<String>| FlatReply::object([("additionalContext", text.into())]);
    match (kind, &outcome.decision, reply.refusal_with_context()) {
        (EventKind::PreToolUse, Decision::Ask { reason, .. }, _) => FlatReply::object([
            ("permissionDecision", "ask".into()),
            ("permissionDecisionReason", non_blank_reason(reason).into()),
            ("modifiedArgs", reply.input.take().into()),
            ("additionalContext", reply.context.take().into()),
        ]),
        (EventKind::PreToolUse, _, None) => FlatReply::object([
            ("modifiedArgs", reply.input.take().into()),
            ("additionalContext", reply.context.take().into()),
        ]),
        (_, _, None) => only_context(reply.context.take()),
        (EventKind::PostToolUseFailure, _, _) if outcome.updated_output.is_some() => {
            reply.warnings.push(NOT_REPLACED.into());
            only_context(reply.context.take())
        }
        (EventKind::PostToolUseFailure, _, reason) => only_context(reason),
        // The turn ends anyway, and a block would continue it.
        (EventKind::Stop | EventKind::SubagentStop, Decision::Stop { .. }, _) => json!({}),
        (_, _, Some(reason)) if kind.rules().takes_block => refusal(kind, &reason),
        // Nothing that a hook prints stops a session's start or a compaction.
        (_, _, Some(_)) => {
            reply.warnings.extend(reply.refusal.take());
            only_context(reply.context.take())
        }
    }
}

/// Each of these events ignores the others' form. A permission request is sent even where no prompt
/// would follow, so there an ask has to be refused too.
pub(super) fn refusal(kind: EventKind, reason: &str) -> Value {
    match kind {
        EventKind::PreToolUse => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        EventKind::PermissionRequest => json!({"behavior": "deny", "message": reason}),
        _ => json!({"decision": "block", "reason": reason}),
    }
}
