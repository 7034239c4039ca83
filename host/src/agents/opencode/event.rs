//! OpenCode's events, put into Codex's shape.

use std::path::Path;

use serde_json::Value;

use super::tools::{self, Call};
use crate::agents::translate::{Draft, first_of, text_of_parts};
use crate::protocol::{Agent, EventError, EventErrorKind, EventKind};

/// The event's name in Codex's shape. Without the plugin's word, the payload's fields tell.
pub(super) fn name(payload: &Value) -> Option<String> {
    if let Some(name) = payload["hook_event_name"].as_str() {
        return Some(name.into());
    }
    let foreign = |name| Some(Draft::foreign_name(Agent::OpenCode, name));
    let has = |pointer| payload.pointer(pointer).is_some();
    let kind = if has("/tool") {
        match payload["status"].as_str() {
            None => EventKind::PreToolUse,
            Some("error") => EventKind::PostToolUseFailure,
            Some(_) => EventKind::PostToolUse,
        }
    } else if has("/input/tool") && has("/input/args") {
        EventKind::PostToolUse
    } else if has("/input/tool") {
        EventKind::PreToolUse
    } else if has("/output/parts") || has("/prompt") {
        EventKind::UserPromptSubmit
    } else if has("/action") {
        return foreign("permission.evaluate");
    } else if has("/output/env") {
        return foreign("shell.env");
    } else {
        let is_subagent = has("/input/event/properties/info/parentID");
        match payload["input"]["event"]["type"].as_str()? {
            "session.created" if is_subagent => EventKind::SubagentStart,
            "session.created" => EventKind::SessionStart,
            "session.idle" => EventKind::Stop,
            other => return foreign(other),
        }
    };
    Some(kind.name().into())
}

pub(super) fn translate(payload: &Value, dir: &Path) -> Result<Draft, EventError> {
    let name = name(payload).ok_or_else(|| {
        let problem = "has neither a name nor the fields of any event of OpenCode";
        EventError::new(EventErrorKind::MissingField, problem)
    })?;
    let (session, parent) = sessions(payload);
    let mut draft = Draft::new(&name, parent.unwrap_or(session), &payload["cwd"], dir);
    if let Some(start_dir) = payload["startDirectory"].as_str() {
        draft.set_start_dir(start_dir);
    }
    if parent.is_some() {
        draft.set("agent_id", session.clone());
        let agent = bus_event(payload).pointer("/properties/info/agent");
        draft.set("agent_type", agent.unwrap_or(&payload["agent"]).clone());
    }
    match draft.kind() {
        Some(kind) if kind.is_tool_event() => {
            let call = Call::of(payload);
            tools::set_call(&mut draft, &call, &payload["mcpServers"])?;
            draft.set("tool_use_id", call.id.clone());
            match kind {
                EventKind::PostToolUse => set_result(&mut draft, payload),
                EventKind::PostToolUseFailure => {
                    draft.set("error", payload["error"]["message"].clone());
                }
                _ => {}
            }
        }
        Some(EventKind::UserPromptSubmit) => {
            // The parts include the text of any file that is attached.
            let prompt = payload
                .pointer("/output/parts")
                .unwrap_or(&payload["prompt"]);
            draft.set("prompt", text_of_parts(prompt));
        }
        Some(EventKind::SessionStart) => draft.set("source", "startup"),
        Some(EventKind::Stop | EventKind::SubagentStop) => {
            draft.set("stop_hook_active", payload["stop_hook_active"] == true);
        }
        _ => {}
    }
    Ok(draft)
}

/// The event's session, and for a subagent's the main one. What a policy remembers covers both.
fn sessions(payload: &Value) -> (&Value, Option<&Value>) {
    let properties = &bus_event(payload)["properties"];
    let sessions = [
        &payload["sessionID"],
        &payload["session"],
        &payload["session_id"],
        &payload["input"]["sessionID"],
        &properties["sessionID"],
    ];
    let parents = [&payload["mainSessionID"], &properties["info"]["parentID"]];
    let session = sessions.into_iter().find(|id| id.is_string());
    let parent = parents.into_iter().find(|id| id.is_string());
    (session.unwrap_or(&Value::Null), parent)
}

/// What version 1 has announced about a session, or else null.
fn bus_event(payload: &Value) -> &Value {
    match payload.get("tool") {
        // In a call of version 2, `input` is the model's arguments.
        Some(_) => &Value::Null,
        None => &payload["input"]["event"],
    }
}

fn set_result(draft: &mut Draft, payload: &Value) {
    let result = first_of(payload, &["result", "output", "tool_response"]);
    let exit_code = result["metadata"]["exit"].as_i64();
    let shown = first_of(result, &["content", "output"]);
    if shown.is_null() {
        return draft.set("tool_response", result.clone());
    }
    let text = text_of_parts(shown);
    // Version 2 adds a part about an exit code other than 0.
    let note = exit_code.map(|code| format!("\nExited with code {code}"));
    let output = note.and_then(|note| text.strip_suffix(&note));
    draft.set_result(output.unwrap_or(&text), exit_code);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::protocol::{Agent, Event};

    #[test]
    fn the_arguments_of_a_call_cannot_move_it_to_another_session() {
        let input = json!({"event": {"properties": {"info": {"parentID": "other"}}}});
        let call = json!({"tool": "notes_add", "sessionID": "s", "mcpServers": [], "input": input});
        let event = Event::parse_from(Agent::OpenCode, call.to_string(), "/repo").unwrap();
        assert_eq!(event.text("session_id").as_deref(), Some("s"));
        assert_eq!(event.json("agent_id"), None);
    }
}
