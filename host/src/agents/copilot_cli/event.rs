//! Copilot's events, put into Codex's shape.
//!
//! An entry under `preToolUse` gets fields in camel case, and one under `PreToolUse` gets them in
//! snake case. `install` writes the first, and both are read.

use std::path::Path;

use serde_json::Value;

use super::tools;
use crate::agents::translate::{Draft, first_of};
use crate::protocol::{Agent, EventError, EventErrorKind, EventKind};

/// A payload in camel case does not name its event. The first row whose fields it has all tells.
const EVENTS_BY_FIELDS: &[(&[&str], &str)] = &[
    (&["toolName", "toolInput"], "PermissionRequest"),
    (&["toolName", "serverName", "arguments"], "preMcpToolCall"),
    (&["toolName", "toolResult"], "PostToolUse"),
    (&["toolName", "error"], "PostToolUseFailure"),
    (&["toolName"], "PreToolUse"),
    (&["transformedPrompt"], "userPromptTransformed"),
    (&["prompt"], "UserPromptSubmit"),
    (&["stopReason", "agentName"], "SubagentStop"),
    (&["stopReason"], "Stop"),
    (&["agentName"], "SubagentStart"),
    (&["source"], "SessionStart"),
    (&["reason"], "SessionEnd"),
    (&["trigger"], "PreCompact"),
    (&["errorContext"], "errorOccurred"),
];

/// The fields that need only another name: Codex's, and Copilot's in camel case.
const FIELDS: &[(&str, &str)] = &[
    ("transcript_path", "transcriptPath"),
    ("agent_id", "agentId"),
    ("agent_type", "agentType"),
    ("prompt", "prompt"),
    ("source", "source"),
    ("reason", "reason"),
    ("trigger", "trigger"),
    ("error", "error"),
    ("stop_hook_active", "stopHookActive"),
    ("last_assistant_message", "response"),
];

/// The event's name in Codex's shape. `has` tells whether the payload has a field.
pub(super) fn name(written: Option<&str>, has: impl Fn(&str) -> bool) -> Option<String> {
    let by_fields = || {
        let mut events = EVENTS_BY_FIELDS.iter();
        let (_, name) = events.find(|(fields, _)| fields.iter().all(|field| has(field)))?;
        Some(*name)
    };
    Some(match written.or_else(by_fields)? {
        // A subagent's end is also reported as `subagentStop`, and is not the end of the turn.
        "Stop" if has("agentId") || has("agent_id") => {
            Draft::foreign_name(Agent::CopilotCli, "agentStop")
        }
        name if written.is_none() && EventKind::from_name(name).is_none() => {
            Draft::foreign_name(Agent::CopilotCli, name)
        }
        name => name.to_owned(),
    })
}

pub(super) fn translate(payload: &Value, dir: &Path) -> Result<Draft, EventError> {
    let has = |field: &str| !payload[field].is_null();
    let name = name(payload["hook_event_name"].as_str(), has).ok_or_else(|| {
        let problem = "has neither a name nor the fields of any event of Copilot CLI";
        EventError::new(EventErrorKind::MissingField, problem)
    })?;
    // A subagent has a session of its own here, but what a policy remembers covers both.
    let sessions = [
        "parentAgentId",
        "parent_agent_id",
        "sessionId",
        "session_id",
    ];
    let mut draft = Draft::new(&name, first_of(payload, &sessions), &payload["cwd"], dir);
    draft.copy(payload, FIELDS);
    match draft.kind() {
        Some(kind) if kind.is_tool_event() => {
            tools::set_call(&mut draft, payload)?;
            set_result(&mut draft, payload);
        }
        Some(EventKind::SessionStart) if payload["source"] == "new" => {
            draft.set("source", "startup");
        }
        Some(EventKind::UserPromptSubmit) => draft.mark_possible_continuation(),
        _ => {}
    }
    Ok(draft)
}

fn set_result(draft: &mut Draft, payload: &Value) {
    let result = first_of(payload, &["toolResult", "tool_result"]);
    match first_of(result, &["textResultForLlm", "text_result_for_llm"]).as_str() {
        Some(text) => match split_off_exit_code(text) {
            Some((output, code)) => draft.set_result(output, Some(code)),
            None => draft.set_result(text, None),
        },
        None => draft.set("tool_response", result.clone()),
    }
}

/// Copilot ends a command's output with `<shellId: 0 completed with exit code 1>`.
fn split_off_exit_code(text: &str) -> Option<(&str, i64)> {
    let (output, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let inside = last_line.strip_prefix("<shellId: ")?.strip_suffix('>')?;
    let (_, code) = inside.rsplit_once(" completed with exit code ")?;
    Some((output, code.parse().ok()?))
}
