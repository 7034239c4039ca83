//! Withholding or replacing a tool's result. In Claude Code a block alone does neither.

use serde_json::{Value, json};

use crate::agents::wire::JsonReply;
use crate::protocol::{Decision, Event, Outcome, parse_lossy, tool_result};

const WITHHELD: &str = "[A hook withheld this result.]";

/// Encodes the decision of a `PostToolUse` event.
pub(super) fn encode(reply: &mut JsonReply, event: Option<&Event>, outcome: &Outcome) {
    let text = match (&outcome.updated_output, &outcome.decision) {
        (Some(Value::String(text)), _) => text,
        (Some(output), _) => return reply.set_specific("updatedToolOutput", output.clone()),
        (None, Decision::Block { reason }) => {
            reply.block(reason);
            WITHHELD
        }
        (None, Decision::Stop { reason }) => {
            reply.stop(reason.as_deref());
            WITHHELD
        }
        (None, _) => return,
    };
    let Some(event) = event.filter(|_| !tool_result::is_kept(&outcome.runs)) else {
        return;
    };
    match result_with(text, event) {
        Ok(Some(result)) => reply.set_specific("updatedToolOutput", result),
        Ok(None) if outcome.updated_output.is_some() => {
            reply.set_specific("updatedToolOutput", text)
        }
        Ok(None) => {}
        Err(error) => reply.warnings.push(format!(
            "hookbox could not withhold this result, as it cannot read it: {error}"
        )),
    }
}

/// The tool's result with `text` in place of its content. Claude Code ignores a replacement that is
/// not in the tool's own shape, so this is `None` for a shape that hookbox does not know.
fn result_with(text: &str, event: &Event) -> serde_json::Result<Option<Value>> {
    let tool = event.text("tool_name").unwrap_or_default();
    if tool.starts_with("mcp__") {
        return Ok(Some(text.into()));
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
            let lines = text.lines().count();
            let file = json!({
                "filePath": path.unwrap_or_default(),
                "content": text, "numLines": lines, "startLine": 1, "totalLines": lines,
            });
            Some(json!({"type": "text", "file": file}))
        }
        (_, Ok(Value::Object(fields))) if !fields.is_empty() => with_content(text, fields),
        ("Bash", _) => Some(json!({"stdout": text, "stderr": "", "interrupted": false})),
        (_, Ok(_)) => None,
        (_, Err(error)) => return Err(error),
    })
}

fn with_content(text: &str, mut result: serde_json::Map<String, Value>) -> Option<Value> {
    let mut changed = false;
    for (field, value) in &mut result {
        *value = match (field.as_str(), &*value) {
            ("stdout" | "content" | "result", Value::String(_)) => text.into(),
            ("content", Value::Array(_)) => json!([{"type": "text", "text": text}]),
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
            result_with(WITHHELD, &Event::parse(event).unwrap()).unwrap(),
            Some(json!({"mode": "content", "content": WITHHELD}))
        );
    }
}
