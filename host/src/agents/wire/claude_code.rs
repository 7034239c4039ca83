//! Claude Code, where `allow` skips the permission prompt and a block leaves a result in sight.

use serde_json::{Value, json};

use super::{Answer, Reply};
use crate::protocol::{Decision, Event, EventKind, Outcome};

const WITHHELD: &str = "[A hook withheld this result.]";

pub(super) fn encode(kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Answer {
    if !kind.reads_stdout() {
        return Answer::unheard(outcome);
    }
    let mut reply = Reply::new(kind, outcome);
    match (kind, &outcome.decision) {
        (EventKind::PreToolUse, decision) => pre_tool_use(&mut reply, decision),
        (EventKind::PermissionRequest, decision) => reply.permission_request(decision),
        (EventKind::PreCompact, Decision::Stop { reason }) => {
            return Answer::exit_2(reason.as_deref().unwrap_or("A hook prevented compaction"));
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
        && let Some(result) = event.and_then(withheld_result)
    {
        reply.specify("updatedToolOutput", result);
    }
    reply.finish()
}

fn pre_tool_use(reply: &mut Reply, decision: &Decision) {
    match decision {
        Decision::Block { .. } | Decision::Stop { .. } => {
            reply.permission("deny", decision.reason().unwrap_or_default());
        }
        Decision::Ask { reason, .. } => reply.permission("ask", reason),
        Decision::Allow { .. } => reply.specify("permissionDecision", "allow"),
        // Without a `permissionDecision`, permissions are checked on the new input.
        Decision::None | Decision::Rewrite { .. } => {}
    }
    if let Some(input) = decision.updated_input() {
        reply.specify("updatedInput", input.clone());
    }
}

/// A result without its content. Claude Code ignores one that is not in the tool's own shape.
fn withheld_result(event: &Event) -> Option<Value> {
    let tool = event.text("tool_name")?;
    if tool.starts_with("mcp__") {
        return Some(WITHHELD.into());
    }
    let original = event.json("tool_response")?;
    let mut result: serde_json::Map<_, _> = serde_json::from_str(original).unwrap_or_default();
    if tool == "Read" {
        let path = result
            .get("file")
            .and_then(|file| file["filePath"].as_str());
        let file = json!({
            "filePath": path.unwrap_or_default(),
            "content": WITHHELD, "numLines": 1, "startLine": 1, "totalLines": 1,
        });
        return Some(json!({"type": "text", "file": file}));
    }
    if tool == "Bash" && result.is_empty() {
        return Some(json!({"stdout": WITHHELD, "stderr": "", "interrupted": false}));
    }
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
