//! In Claude Code, `allow` skips the permission prompt, and a block after a tool does not hide the
//! tool's result unless the hook also replaces it.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::ClaudeCode;
use crate::agents::Adapter as _;
use crate::agents::wire::{JsonReply, Response, Wire, scan_event_name};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome, parse_lossy};

pub(super) const PROJECT_DIR_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const WITHHELD: &str = "[A hook withheld this result.]";

impl Wire for ClaudeCode {
    /// The hook's working directory will not do, as it follows the model's `cd`.
    fn start_dir(&self) -> Option<PathBuf> {
        let dir = env::var_os(PROJECT_DIR_VARIABLE).filter(|dir| !dir.is_empty())?;
        Some(dir.into())
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        scan_event_name(stdin)
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        self.parse_event(JsonObject::parse(stdin)?, dir)
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        if !kind.reads_stdout() {
            return Response::warnings_only(outcome);
        }
        let mut reply = JsonReply::new(kind, outcome);
        match (kind, &outcome.decision) {
            (EventKind::PreToolUse, decision) => pre_tool_use(&mut reply, decision),
            (EventKind::PermissionRequest, decision) => reply.permission_request(decision),
            (EventKind::PreCompact, Decision::Stop { reason }) => {
                return Response::block_by_exit_code(
                    reason.as_deref().unwrap_or("A hook prevented compaction"),
                );
            }
            // A failed tool's output cannot be hidden, and only context is known to follow it.
            (EventKind::PostToolUseFailure, Decision::Block { reason }) => {
                reply.context.push(reason.clone());
            }
            // At start-up `continue: false` stops nothing, so the person has to be told.
            (EventKind::SessionStart | EventKind::SubagentStart, Decision::Stop { reason }) => {
                reply.stop(reason.as_deref());
                reply.warnings.extend(reason.clone());
            }
            (EventKind::UserPromptSubmit, Decision::Stop { reason }) => {
                reply.block(reason.as_deref().unwrap_or_default());
                reply.stop(reason.as_deref());
            }
            (_, Decision::Stop { reason }) => reply.stop(reason.as_deref()),
            (_, Decision::Block { reason }) => reply.block(reason),
            _ => {}
        }
        if kind == EventKind::PostToolUse
            && outcome.decision != Decision::None
            && let Some(event) = event
        {
            match withheld_result(event) {
                Ok(Some(result)) => reply.set_specific("updatedToolOutput", result),
                Ok(None) => {}
                Err(error) => reply.warnings.push(format!(
                    "hookbox could not withhold this result, as it cannot read it: {error}"
                )),
            }
        }
        reply.finish()
    }

    fn default_timeout(&self, kind: Option<EventKind>) -> Duration {
        match kind {
            Some(EventKind::UserPromptSubmit) => Duration::from_secs(30),
            Some(kind) if kind.rules().short_timeout => Duration::from_secs(1),
            _ => Duration::from_secs(600),
        }
    }
}

fn pre_tool_use(reply: &mut JsonReply, decision: &Decision) {
    match decision {
        Decision::Block { .. } | Decision::Stop { .. } => {
            reply.permission("deny", decision.reason().unwrap_or_default());
        }
        Decision::Ask { reason, .. } => reply.permission("ask", reason),
        Decision::Allow { .. } => reply.set_specific("permissionDecision", "allow"),
        // Without a `permissionDecision`, permissions are checked on the new input.
        Decision::None | Decision::Rewrite { .. } => {}
    }
    if let Some(input) = decision.updated_input() {
        reply.set_specific("updatedInput", input.clone());
    }
}

/// The tool's result without its content. Claude Code ignores a replacement that is not in the
/// tool's own shape, so this is `None` for a shape that hookbox does not know.
fn withheld_result(event: &Event) -> serde_json::Result<Option<Value>> {
    let tool = event.text("tool_name").unwrap_or_default();
    if tool.starts_with("mcp__") {
        return Ok(Some(WITHHELD.into()));
    }
    let Some(original) = event.json("tool_response").map(parse_lossy) else {
        return Ok(None);
    };
    Ok(match (tool.as_ref(), original) {
        ("Read", original) => {
            // The path is only a label, so the result is withheld even if that cannot be read.
            let path = original
                .as_ref()
                .ok()
                .and_then(|result| result["file"]["filePath"].as_str());
            let file = json!({
                "filePath": path.unwrap_or_default(),
                "content": WITHHELD, "numLines": 1, "startLine": 1, "totalLines": 1,
            });
            Some(json!({"type": "text", "file": file}))
        }
        (_, Ok(Value::Object(fields))) if !fields.is_empty() => without_content(fields),
        ("Bash", _) => Some(json!({"stdout": WITHHELD, "stderr": "", "interrupted": false})),
        (_, Ok(_)) => None,
        (_, Err(error)) => return Err(error),
    })
}

fn without_content(mut result: serde_json::Map<String, Value>) -> Option<Value> {
    let mut changed = false;
    for (field, value) in &mut result {
        *value = match (field.as_str(), &*value) {
            ("stdout" | "content" | "result", Value::String(_)) => WITHHELD.into(),
            ("content", Value::Array(_)) => json!([{"type": "text", "text": WITHHELD}]),
            ("stderr", Value::String(_)) => "".into(),
            ("filenames" | "results", Value::Array(_)) => json!([]),
            _ => continue,
        };
        changed = true;
    }
    changed.then(|| result.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_keep_a_result_from_being_withheld() {
        let event = r#"{"hook_event_name": "PostToolUse", "tool_name": "Grep",
            "tool_response": {"mode": "content", "content": "secret \ud83d"}}"#;
        assert_eq!(
            withheld_result(&Event::parse(event).unwrap()).unwrap(),
            Some(json!({"mode": "content", "content": WITHHELD}))
        );
    }
}
